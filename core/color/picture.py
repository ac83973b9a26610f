"""Full-size pictures as hosts and files store them. Row 0 is the top."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from rehue.arrays import Array, Floats
from rehue.color import rows
from rehue.color.spaces import DISPLAY
from rehue.errors import InputError

MAX_SIDE = 32768
MAX_PIXELS = 20000 * 16000
BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
_WHITE = {"uint8": 255, "uint16": 65535, "float16": 1, "float32": 1}


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1 or max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise InputError(
            f"a frame of {width}x{height} is outside the limit of {MAX_SIDE} a side and "
            f"{MAX_PIXELS // 10**6} megapixels; resize it"
        )


@dataclass(frozen=True, eq=False)
class RgbPicture:
    pixels: Array
    """(height, width, channels): grey, grey and alpha, RGB or RGBA, as uint8, uint16, float16 or float32."""
    space: str = DISPLAY
    premultiplied: bool = False
    bits: int | None = None
    """For integers that do not fill their type, such as 10 bits in uint16."""

    def __post_init__(self) -> None:
        if (
            self.pixels.ndim != 3
            or not 1 <= self.pixels.shape[2] <= 4
            or self.pixels.dtype.name not in _WHITE
        ):
            raise InputError(
                f"pixels of shape {self.pixels.shape} and type {self.pixels.dtype} are not a picture; "
                f"give 1 to 4 channels of {', '.join(_WHITE)}"
            )
        check_size(self.shape[1], self.shape[0])

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def white(self) -> np.float32:
        return np.float32(2**self.bits - 1 if self.bits else _WHITE[self.pixels.dtype.name])

    @property
    def alpha(self) -> Array | None:
        return self.pixels[..., -1] if self.pixels.shape[2] in (2, 4) else None

    def blank(self) -> "RgbPicture":
        """An unfilled picture of the same kind that can hold color."""
        channels = 3 if self.alpha is None else 4
        return dataclasses.replace(self, pixels=np.empty((*self.shape, channels), self.pixels.dtype.name))

    def load(self, top: int, band: Floats) -> None:
        part = self.pixels[top : top + band.shape[1]]
        rows.load_packed(*_flat(part), part.shape[2], self.white, 0, band)
        if self.premultiplied:
            band /= self._coverage(top, band)

    def store(self, top: int, band: Floats, source: "Picture") -> None:
        """Write the band, with the alpha of `source`."""
        if self.alpha is not None and source is not self:
            self._take_alpha(slice(top, top + band.shape[1]), source)
        if self.premultiplied:
            band *= self._coverage(top, band)
        rows.store_packed(*_flat(self.pixels, writable=True), self.pixels.shape[2], self.white, top, band)

    def _take_alpha(self, lines: slice, source: "Picture") -> None:
        if not isinstance(source, RgbPicture) or source.alpha is None:
            self.pixels[lines, :, -1] = self.white
        elif source.white != self.white:
            self.pixels[lines, :, -1] = (
                source.alpha[lines] * (self.white / source.white) + (self.white > 1) / 2
            )
        elif source.pixels.shape == self.pixels.shape:
            self.pixels[lines] = source.pixels[
                lines
            ]  # Whole rows copy several times faster than one channel.
        else:
            self.pixels[lines, :, -1] = source.alpha[lines]

    def _coverage(self, top: int, band: Floats) -> Floats:
        """Alpha, or 1 where there is none: light without coverage is kept as it is."""
        if self.alpha is None:
            return np.ones((), np.float32)
        alpha = self.alpha[top : top + band.shape[1]] / self.white
        return np.where(alpha > 1e-6, alpha, np.float32(1))


@dataclass(frozen=True, eq=False)
class YuvPicture:
    planes: tuple[Array, ...]
    """Y' alone, or Y', Cb and Cr, as uint8 or uint16. Their shapes give the subsampling."""
    bits: int = 8
    matrix: tuple[float, float] = BT709
    """The weights of red and blue in Y'."""
    full_range: bool = False
    space: str = DISPLAY

    def __post_init__(self) -> None:
        check_size(self.shape[1], self.shape[0])

    @property
    def shape(self) -> tuple[int, int]:
        return self.planes[0].shape[0], self.planes[0].shape[1]

    def blank(self) -> "YuvPicture":
        """An unfilled picture of the same kind that can hold color."""
        planes = self.planes if len(self.planes) == 3 else self.planes * 3
        return dataclasses.replace(self, planes=tuple(np.empty(plane.shape, plane.dtype) for plane in planes))

    def load(self, top: int, band: Floats) -> None:
        for plane, values in zip(self.planes, band, strict=False):
            rows.load_plane(*_flat(plane), *self._shifts(plane), top, values)
        band[len(self.planes) :] = 2 ** (self.bits - 1)
        rows.transform(band, _yuv_matrices(self.bits, self.matrix, self.full_range)[0])

    def store(self, top: int, band: Floats, source: "Picture") -> None:
        rows.transform(band, _yuv_matrices(self.bits, self.matrix, self.full_range)[1])
        peak = np.float32(2**self.bits - 1)
        for plane, values in zip(self.planes, band, strict=True):
            rows.store_plane(*_flat(plane, writable=True), *self._shifts(plane), peak, top, values)

    def _shifts(self, plane: Array) -> tuple[int, int]:
        down, across = (
            next(shift for shift in range(3) if -(-whole >> shift) == part)
            for whole, part in zip(self.shape, plane.shape, strict=True)
        )
        return across, down


Picture = RgbPicture | YuvPicture


@functools.cache
def _yuv_matrices(bits: int, matrix: tuple[float, float], full_range: bool) -> tuple[Floats, Floats]:
    """Affine matrices from codes to RGB, and from RGB to codes as a share of the highest."""
    red, blue = matrix
    luma = np.array([red, 1 - red - blue, blue])
    peak, unit = 2**bits - 1, 2 ** (bits - 8)
    luma_span, chroma_span, black = (peak, peak, 0) if full_range else (219 * unit, 224 * unit, 16 * unit)
    to_codes = np.array(
        [
            [*luma * luma_span, black],
            [*(np.eye(3)[2] - luma) * chroma_span / (2 - 2 * blue), 128 * unit],
            [*(np.eye(3)[0] - luma) * chroma_span / (2 - 2 * red), 128 * unit],
            [0, 0, 0, 1],
        ]
    )
    return np.linalg.inv(to_codes)[:3].astype(np.float32), (to_codes[:3] / peak).astype(np.float32)


def _flat(pixels: Array, *, writable: bool = False) -> tuple[Array, int]:
    """The samples as one flat view, padding included, and the samples from one row to the next."""
    if not (pixels[0].flags.c_contiguous and pixels.strides[0] > 0 and pixels.dtype.isnative):
        if writable:
            raise ValueError("an output picture needs contiguous rows that run downward")
        pixels = pixels.astype(pixels.dtype.name, order="C")
    if pixels.dtype == np.float16:
        pixels = pixels.view(np.int16)
    pitch = pixels.strides[0] // pixels.itemsize
    length = (len(pixels) - 1) * pitch + pixels[0].size
    return as_strided(pixels, (length,), (pixels.itemsize,), writeable=writable), pitch
