"""The small, upright, square-pixel version of a frame, from which everything but the last pass works."""

import functools
import hashlib
import math
from dataclasses import dataclass

import cv2
import numpy as np

from rehue import threads
from rehue.arrays import Floats
from rehue.color import kernels, rows, spaces
from rehue.color.bars import Box, find_picture
from rehue.color.monochrome import color_content
from rehue.color.picture import Picture
from rehue.color.resize import resize

PROXY_PIXELS = 512 * 288
_BAND_PIXELS = 2**16


@dataclass(frozen=True, eq=False)
class Proxy:
    lightness: Floats
    """CIE L* / 100, of about PROXY_PIXELS whatever the frame's size."""
    color_content: float = 0.0
    turns: int = 0
    """Counter-clockwise quarter turns that stood the stored frame upright."""

    @property
    def nbytes(self) -> int:
        return self.lightness.nbytes

    @functools.cached_property
    def digest(self) -> bytes:
        """Names the content. Every cache is keyed on it, so none can go stale."""
        content = hashlib.sha256(np.ascontiguousarray(self.lightness).data)
        content.update(repr(self.lightness.shape).encode())
        return content.digest()[:16]

    @functools.cached_property
    def box(self) -> Box:
        return find_picture(self.lightness)

    @functools.cached_property
    def thumbnail(self) -> Floats:
        return resize(self.lightness[self.box.slices], (48, 64))


def make_proxy(picture: Picture, pixel_aspect: float = 1.0, turns: int = 0) -> Proxy:
    lab = np.rot90(_small_lab(picture, pixel_aspect), turns, axes=(1, 2))
    lightness = np.ascontiguousarray(lab[0]) / np.float32(100)
    inside = find_picture(lightness).slices  # A logo in a bar says nothing about the film.
    small = np.dstack([resize(plane[inside][::2, ::2], (72, 96)) for plane in lab])
    return Proxy(lightness, color_content(small), turns)


def proxy_lab(picture: Picture, pixel_aspect: float = 1.0, turns: int = 0) -> Floats:
    """The picture's Lab, (height, width, 3), on the grid of its proxy."""
    return np.ascontiguousarray(np.rot90(np.moveaxis(_small_lab(picture, pixel_aspect), 0, -1), turns))


def full_lab(picture: Picture) -> Floats:
    """The picture's Lab at its own size, (height, width, 3), as it is stored."""
    band = np.empty((3, *picture.shape), np.float32)
    picture.load(0, band)
    return np.dstack(list(_to_lab(band, picture.space)))


def _small_lab(picture: Picture, pixel_aspect: float) -> Floats:
    height, width = picture.shape
    aspect = min(max(width * pixel_aspect / height, 1 / 8), 8)
    # Multiples of 8 give a host's rounded half-size frame the same grid as the full one.
    shape = tuple(8 * round(math.sqrt(PROXY_PIXELS * share) / 8) for share in (1 / aspect, aspect))
    small = np.empty((3, min(shape[0], height), min(shape[1], width)), np.float32)
    ratio = height / small.shape[1]
    step = max(1, int(_BAND_PIXELS / width / ratio))

    def shrink_band(first: int) -> None:
        last = min(first + step, small.shape[1])
        top = int(first * ratio)
        band = np.empty((3, min(math.ceil(last * ratio), height) - top, width), np.float32)
        picture.load(top, band)
        rows.shrink(band, top, height, first, last, small)

    threads.for_each(range(0, small.shape[1], step), shrink_band)
    _to_lab(small, picture.space)
    if small.shape[1:] != shape:
        small = np.stack([cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_CUBIC) for plane in small])
        small[0] = small[0].clip(0, 100)
    return small


def _to_lab(band: Floats, space: str) -> Floats:
    encoded = spaces.is_display(space)
    if not encoded:
        spaces.to_linear(band, space)
    kernels.to_lab(band, encoded)
    return band
