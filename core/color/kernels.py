"""The per-pixel color maths, on bands of planar float RGB, written so that it vectorizes."""

from typing import Any

import numpy as np

from rehue.arrays import Floats, inline, kernel
from rehue.color.lab import KNEE, RGB_TO_XYZ, XYZ_TO_RGB

f32 = np.float32

# Least-squares fits on Chebyshev nodes. Both are good to about 1e-7, well inside 16 bits.
_NODES = np.cos(np.linspace(0, np.pi, 200)) / 2
_MANTISSAS = (_NODES + 0.5) * (2**0.5 - 0.5**0.5) + 0.5**0.5
_LOG2 = tuple(np.polyfit(_MANTISSAS - 1, np.log2(_MANTISSAS) / (_MANTISSAS - 1), 7).astype(f32))
_EXP2 = tuple(np.polyfit(_NODES, 2**_NODES, 5).astype(f32))
_ROOT_HALF_BITS = 0x3F3504F3
_TO_XYZ, _TO_RGB = (tuple(map(tuple, matrix)) for matrix in (RGB_TO_XYZ, XYZ_TO_RGB))
_KNEE, _KNEE_CUBED, _SLOPE, _FOOT = f32(KNEE), f32(KNEE**3), f32(3 * KNEE**2), f32(4 / 29)


@inline
def _power(base: Any, exponent: Any) -> Any:
    """For positive bases. The C library's pow would keep the loop from vectorizing."""
    bits = f32(base).view(np.int32)
    octave = np.int32(np.int32(bits - _ROOT_HALF_BITS) >> 23)
    m = np.int32(bits - (octave << 23)).view(f32) - f32(1)
    c = _LOG2
    series = ((((((c[0] * m + c[1]) * m + c[2]) * m + c[3]) * m + c[4]) * m + c[5]) * m + c[6]) * m + c[7]
    log = min(exponent * (f32(octave) + m * series), f32(100))
    whole = np.rint(log)
    t, e = log - whole, _EXP2
    fraction = ((((e[0] * t + e[1]) * t + e[2]) * t + e[3]) * t + e[4]) * t + e[5]
    return fraction * np.int32((np.int32(whole) + 127) << 23).view(f32)


@inline
def _decode(value: Any) -> Any:
    curved = _power((max(value, f32(0.04)) + f32(0.055)) * f32(1 / 1.055), f32(2.4))
    return curved if value > f32(0.04045) else value * f32(1 / 12.92)


@inline
def _encode(value: Any) -> Any:
    curved = f32(1.055) * _power(max(value, f32(0.003)), f32(1 / 2.4)) - f32(0.055)
    return curved if value > f32(0.0031308) else value * f32(12.92)


@inline
def _root(value: Any) -> Any:
    curved = _power(max(value, _KNEE_CUBED), f32(1 / 3))
    return curved if value > _KNEE_CUBED else value / _SLOPE + _FOOT


@inline
def _cube(root: Any) -> Any:
    return root * root * root if root > _KNEE else (root - _FOOT) * _SLOPE


@inline
def _dot(row: Any, x: Any, y: Any, z: Any) -> Any:
    return row[0] * x + row[1] * y + row[2] * z


@inline
def _decode_all(values: Floats) -> None:
    for at in range(values.size):
        values[at] = _decode(values[at])


@kernel
def to_lab(band: Floats, encoded: bool) -> None:
    """In place, from sRGB if `encoded` and from linear Rec.709 if not. Light outside 0..1 is clipped."""
    if encoded:
        _decode_all(band.ravel())
    first, second, third = band[0].ravel(), band[1].ravel(), band[2].ravel()
    for at in range(first.size):
        r = min(max(first[at], f32(0)), f32(1))
        g = min(max(second[at], f32(0)), f32(1))
        b = min(max(third[at], f32(0)), f32(1))
        y = _root(_dot(_TO_XYZ[1], r, g, b))
        first[at] = f32(116) * y - f32(16)
        second[at] = f32(500) * (_root(_dot(_TO_XYZ[0], r, g, b)) - y)
        third[at] = f32(200) * (y - _root(_dot(_TO_XYZ[2], r, g, b)))


@inline
def _widen(field: Floats, y: int, lefts: Any, rights: Any, shares: Floats, wide: Floats) -> None:
    for term in range(4):
        row, out = field[term, y], wide[term]
        for x in range(out.size):
            left = row[lefts[x]]
            out[x] = left + shares[x] * (row[rights[x]] - left)


@inline
def _blend(upper: Floats, lower: Floats, share: Any, out: Floats) -> None:
    for at in range(out.size):
        out[at] = upper[at] + share * (lower[at] - upper[at])


@inline
def _color_row(red: Floats, green: Floats, blue: Floats, terms: Floats, amount: Any, dark: Any) -> None:
    """Give a row of linear light the chroma of `terms` at its own luminance."""
    slope_a, slope_b, base_a, base_b = terms[0], terms[1], terms[2], terms[3]
    for x in range(red.size):
        y = _dot(_TO_XYZ[1], red[x], green[x], blue[x])
        root = _root(y)
        lightness = min(max(f32(1.16) * root - f32(0.16), f32(0)), f32(1))
        rise = min(lightness / dark, f32(1))
        strength = rise * (f32(2) - rise)
        dx = _cube(root + (slope_a[x] * lightness + base_a[x]) * strength * f32(1 / 500)) - y
        dz = _cube(root - (slope_b[x] * lightness + base_b[x]) * strength * f32(1 / 200)) - y
        r = _TO_RGB[0][0] * dx + _TO_RGB[0][2] * dz
        g = _TO_RGB[1][0] * dx + _TO_RGB[1][2] * dz
        b = _TO_RGB[2][0] * dx + _TO_RGB[2][2] * dz
        # Shrinking toward the grey of the same luminance brings a color into gamut.
        above = (f32(1) - y) / max(max(r, g), max(b, f32(1e-9)))
        below = y / max(max(-r, -g), max(-b, f32(1e-9)))
        fit = max(min(min(above, below), f32(1)), f32(0))
        red[x] += amount * (y + fit * r - red[x])
        green[x] += amount * (y + fit * g - green[x])
        blue[x] += amount * (y + fit * b - blue[x])


@kernel
def paint_band(
    band: Floats, top: int, height: int, field: Floats, amount: Any, dark: Any, encoded: bool
) -> None:
    """Upsample the chroma `field` along the band's own edges and join it to the band's luminance.

    The band starts at row `top` of a picture `height` high. Below lightness `dark`, color fades out.
    """
    rows, width = band.shape[1:]
    _, field_height, field_width = field.shape
    places = np.maximum((np.arange(width) + 0.5) * (field_width / width) - 0.5, 0)
    lefts = places.astype(np.uint32)
    rights = np.minimum(lefts + 1, field_width - 1).astype(np.uint32)
    shares = (places - lefts).astype(f32)
    upper, lower, terms = np.empty((4, width), f32), np.empty((4, width), f32), np.empty((4, width), f32)
    held = -2
    for line in range(rows):
        place = max((top + line + 0.5) * (field_height / height) - 0.5, 0)
        y = int(place)
        if y != held:
            upper, lower = lower, upper
            if y != held + 1:
                _widen(field, y, lefts, rights, shares, upper)
            _widen(field, min(y + 1, field_height - 1), lefts, rights, shares, lower)
            held = y
        _blend(upper.ravel(), lower.ravel(), f32(place - y), terms.ravel())
        if encoded:
            for channel in range(3):
                _decode_all(band[channel, line])
        _color_row(band[0, line], band[1, line], band[2, line], terms, amount, dark)
        if encoded:
            for channel in range(3):
                values = band[channel, line]
                for x in range(width):
                    values[x] = _encode(values[x])
