"""A decoded picture with whatever else its file held for that frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rehue.arrays import Array
from rehue.color.picture import Picture, RgbPicture, YuvPicture

Painter = Callable[[Picture, Picture], object]
"""Fills the second picture from the first. They may be the same."""


@dataclass(frozen=True, eq=False)
class Frame:
    picture: Picture
    original: Any = None
    """The library's own frame or header, whose metadata the result takes over."""
    extra: Array | None = None
    """The alpha plane of a YUV picture, or an image's channels beyond color and alpha."""

    @property
    def has_alpha(self) -> bool:
        return self._alpha is not None

    @property
    def is_float(self) -> bool:
        return isinstance(self.picture, RgbPicture) and self.picture.pixels.dtype.kind == "f"

    @property
    def bits(self) -> int:
        picture = self.picture
        return (
            picture.bits if isinstance(picture, YuvPicture) else picture.bits or 8 * picture.pixels.itemsize
        )

    @property
    def nbytes(self) -> int:
        planes = self.picture.planes if isinstance(self.picture, YuvPicture) else [self.picture.pixels]
        return sum(plane.nbytes for plane in planes) + (0 if self.extra is None else self.extra.nbytes)

    def copy_alpha(self, out: Array, white: float) -> None:
        own = 1 if self.is_float else 2**self.bits - 1
        if self._alpha is None:
            out[:] = white
        elif own == white:
            out[:] = self._alpha
        else:
            scaled = self._alpha * np.float32(white / own)
            out[:] = scaled if out.dtype.kind == "f" else np.rint(scaled).clip(0, white)

    @property
    def _alpha(self) -> Array | None:
        return self.extra if isinstance(self.picture, YuvPicture) else self.picture.alpha
