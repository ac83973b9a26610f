"""Kernels that move rows between stored pixels and a band: planar float RGB, (3, rows, width).

Stored pixels come as a flat array and a row pitch, because numba vectorizes only contiguous arrays.
numba has no 16-bit float, so halves come as int16, which no picture uses for itself.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from rehue.arrays import Array, Floats, inline, kernel

_ZERO, _HALF, _ONE, _HUGE = np.float32(0), np.float32(0.5), np.float32(1), np.float32(1e30)
_LARGEST_HALF = np.float32(65504)
_SHORT_WHITE = np.float32(65535)
_CURVE_SHIFT = 15


@intrinsic  # type: ignore[untyped-decorator]
def _from_half(_context: Any, _bits: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())

    return types.float32(types.int16), emit


@intrinsic  # type: ignore[untyped-decorator]
def _to_half(_context: Any, _value: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.fptrunc(arguments[0], ir.HalfType()), ir.IntType(16))

    return types.int16(types.float32), emit


def _read(stored: Any) -> Any:
    """A stored sample as a finite float."""


def _stored(value: Any, target: Any, white: Any) -> Any:
    """`value`, with 1 at `white`, in the form that the array `target` stores."""


@inline
def _finite(value: Any) -> Any:
    return value if abs(value) < _HUGE else _ZERO


@overload(_read, inline="always")  # type: ignore[untyped-decorator]
def _read_by_type(stored: Any) -> Any:
    if stored == types.int16:
        return lambda stored: _finite(_from_half(stored))
    if stored == types.float32:
        return lambda stored: _finite(stored)
    return lambda stored: np.float32(np.int32(stored))


@overload(_stored, inline="always")  # type: ignore[untyped-decorator]
def _stored_by_type(value: Any, target: Any, white: Any) -> Any:
    if target.dtype == types.int16:
        return lambda value, target, white: _to_half(min(value, _LARGEST_HALF))
    if target.dtype == types.float32:
        return lambda value, target, white: value
    return lambda value, target, white: np.int32(min(max(value * white + _HALF, _ZERO), white))


_read_by_type.__annotations__ = _stored_by_type.__annotations__ = {}  # numba compares whole signatures.


@inline
def _load_row(row: Array, step: int, spread: int, gain: Any, band: Floats, line: int) -> None:
    red, green, blue = band[0, line], band[1, line], band[2, line]
    for x in range(red.size):
        red[x] = _read(row[x * step]) * gain
        green[x] = _read(row[x * step + spread]) * gain
        blue[x] = _read(row[x * step + 2 * spread]) * gain


@inline
def _load_rgba(row: Array, gain: Any, band: Floats, line: int, alpha: Array) -> None:
    """Alpha is unused, but skipping it makes LLVM gather, which is five times slower from memory."""
    red, green, blue = band[0, line], band[1, line], band[2, line]
    for x in range(red.size):
        r, g, b, a = row[4 * x], row[4 * x + 1], row[4 * x + 2], row[4 * x + 3]
        red[x], green[x], blue[x], alpha[x] = _read(r) * gain, _read(g) * gain, _read(b) * gain, a


@kernel
def load_packed(pixels: Array, pitch: int, channels: int, white: Any, top: int, band: Floats) -> None:
    gain, alpha = _ONE / white, np.empty(band.shape[2], pixels.dtype)
    for line in range(band.shape[1]):
        row = pixels[(top + line) * pitch :]
        if channels == 4:
            _load_rgba(row, gain, band, line, alpha)
        elif channels == 3:  # A literal step lets each copy of the loop vectorize.
            _load_row(row, 3, 1, gain, band, line)
        elif channels == 2:
            _load_row(row, 2, 0, gain, band, line)
        else:
            _load_row(row, 1, 0, gain, band, line)


@inline
def _store_rgb(row: Array, step: int, x: int, white: Any, red: Floats, green: Floats, blue: Floats) -> None:
    row[x * step] = _stored(red[x], row, white)
    row[x * step + 1] = _stored(green[x], row, white)
    row[x * step + 2] = _stored(blue[x], row, white)


@kernel
def store_packed(pixels: Array, pitch: int, channels: int, white: Any, top: int, band: Floats) -> None:
    alpha = np.empty(band.shape[2], pixels.dtype)
    for line in range(band.shape[1]):
        row, red, green, blue = pixels[(top + line) * pitch :], band[0, line], band[1, line], band[2, line]
        if channels == 3:
            for x in range(red.size):
                _store_rgb(row, 3, x, white, red, green, blue)
            continue
        for x in range(red.size):  # Writing alpha back as it is spares a scatter.
            alpha[x] = row[4 * x + 3]
        for x in range(red.size):
            _store_rgb(row, 4, x, white, red, green, blue)
            row[4 * x + 3] = alpha[x]


@kernel
def load_plane(plane: Array, pitch: int, shift_x: int, shift_y: int, top: int, out: Floats) -> None:
    """Code values of one plane, repeated where it is subsampled."""
    for line in range(out.shape[0]):
        row, values = plane[((top + line) >> shift_y) * pitch :], out[line]
        if shift_x == 0:
            for x in range(values.size):
                values[x] = _read(row[x])
        elif shift_x == 1:
            for x in range(values.size // 2):
                values[2 * x] = values[2 * x + 1] = _read(row[x])
            values[-1] = _read(row[(values.size - 1) >> 1])
        else:
            for x in range(values.size):
                values[x] = _read(row[x >> shift_x])


@kernel
def store_plane(
    plane: Array, pitch: int, shift_x: int, shift_y: int, peak: Any, top: int, rows: Floats
) -> None:
    """Store values in 0..1 as codes in 0..`peak`, averaged where the plane is subsampled."""
    height, width = rows.shape
    across, down = 1 << shift_x, 1 << shift_y
    count, gain = (width + across - 1) >> shift_x, _ONE / np.float32(across * down)
    total = np.empty(count * across, np.float32)
    for line in range(0, height, down):
        total[:] = 0
        for below in range(down):
            values = rows[min(line + below, height - 1)]
            for x in range(width):
                total[x] += values[x]
        total[width:] = total[width - 1]
        row = plane[((top + line) >> shift_y) * pitch :]
        if across == 1:
            for x in range(count):
                row[x] = _stored(total[x] * gain, row, peak)
        elif across == 2:
            for x in range(count):
                row[x] = _stored((total[2 * x] + total[2 * x + 1]) * gain, row, peak)
        else:
            for x in range(count):
                row[x] = _stored(total[x * across : (x + 1) * across].sum() * gain, row, peak)


@kernel
def transform(band: Floats, matrix: Floats) -> None:
    """Apply a (3, 4) affine matrix in place."""
    a, b, c, d = matrix[0]
    e, f, g, h = matrix[1]
    i, j, k, m = matrix[2]
    first, second, third = band[0].ravel(), band[1].ravel(), band[2].ravel()
    for at in range(first.size):
        x, y, z = first[at], second[at], third[at]
        first[at] = a * x + b * y + c * z + d
        second[at] = e * x + f * y + g * z + h
        third[at] = i * x + j * y + k * z + m


def curve_inputs() -> Floats:
    """Where a curve table is sampled: 256 floats in every octave, in the order of their bits."""
    leading_bits = np.arange(2 ** (32 - _CURVE_SHIFT) + 1, dtype=np.uint32)
    return np.nan_to_num((leading_bits << np.uint32(_CURVE_SHIFT)).view(np.float32))


@kernel
def apply_curves(band: Floats, table: Floats) -> None:
    """Map each channel in place through its row of `table`, the curve's values at `curve_inputs`."""
    for channel in range(3):
        values, curve = band[channel].ravel(), table[channel]
        for at in range(values.size):
            bits = np.float32(values[at]).view(np.uint32)
            entry = np.uint64(bits >> _CURVE_SHIFT)
            share = np.float32(np.int32(bits & (2**_CURVE_SHIFT - 1))) * np.float32(2.0**-_CURVE_SHIFT)
            values[at] = curve[entry] + share * (curve[entry + np.uint64(1)] - curve[entry])


@kernel
def shrink(band: Floats, top: int, height: int, first: int, last: int, small: Floats) -> None:
    """Fill rows `first` to `last` of `small` with area means of a picture `height` high.

    Values snap to 16-bit steps, so that one picture as bytes, shorts or floats gives the same bits:
    the 8-bit encoder would turn the smallest difference into a visible one.
    """
    width = band.shape[2]
    tall, wide = height / small.shape[1], width / small.shape[2]
    edges = np.arange(small.shape[2] + 1) * wide
    whole = np.minimum(edges.astype(np.uint32), np.uint32(width - 1))
    part, gain = (edges - whole).astype(np.float32), np.float32(1 / (tall * wide * _SHORT_WHITE))
    total = np.empty(width, np.float32)
    for channel in range(3):
        for y in range(first, last):
            total[:] = 0
            for line in range(int(y * tall), min(int(np.ceil((y + 1) * tall)), top + band.shape[1])):
                share = np.float32(min(line + 1, (y + 1) * tall) - max(line, y * tall))
                values = band[channel, line - top]
                for x in range(width):
                    total[x] += share * np.rint(values[x] * _SHORT_WHITE)
            row = small[channel, y]
            for x in range(row.size):
                left, right = whole[x], whole[x + 1]
                area = part[x + 1] * total[right] - part[x] * total[left]
                for column in range(left, right):
                    area += total[column]
                row[x] = area * gain
