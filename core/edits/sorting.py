"""Telling apart the strokes and dots of a layer of marks."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.color.lab import srgb_to_lab
from rehue.edits.document import DEFAULT_REACH
from rehue.edits.marks import blots, solid

Dot = tuple[Array, Floats]
"""Flat indices of pixels, and their a and b."""

_DOT_SIZE = 0.08
"""The largest dot, as a share of the picture's longer side."""
_FEWEST_COLORS = 5
_MOST_STROKES, _MOST_DOTS = 64, 1000
_SAME_PAINT = 6.0


class Mark(NamedTuple):
    pixels: Array
    """Flat indices on the proxy's grid."""
    color: Floats | None
    """a and b, or None to protect."""
    reach: float = DEFAULT_REACH

    def digest(self) -> tuple[bytes, float]:
        """Names the object that it finds, which its color does not change."""
        return hashlib.sha256(self.pixels.data).digest(), self.reach


def sort_marks(layer: Array, shape: tuple[int, ...]) -> tuple[list[Mark], list[Dot]]:
    """Strokes, each of which fills one object, and dots that sample the whole picture.

    Dots are samples only when they come in several colors. A few dabs of one paint are strokes.
    """
    layer = cv2.resize(layer, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    index = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    large: list[Dot] = []
    small: list[Dot] = []
    paints: set[tuple[float, ...]] = set()
    parts = list(blots(layer[..., 3] > 127))
    for window, blot in parts[:: len(parts) // _MOST_DOTS + 1]:
        lab = srgb_to_lab(layer[window][..., :3] / np.float32(255))
        for part in _paints(lab, blot):
            color = np.median(lab[part], axis=0)
            is_dot = max(part.any(axis=0).sum(), part.any(axis=1).sum()) <= _DOT_SIZE * max(shape)
            (small if is_dot else large).append((index[window][part], color[1:]))
            if is_dot and all(np.abs(color - other).max() > 2 for other in list(paints)[:_FEWEST_COLORS]):
                paints.add(tuple(color))
    if len(paints) < _FEWEST_COLORS and len(large) + len(small) <= _MOST_STROKES:
        large, small = large + small, []
    large.sort(key=lambda part: -len(part[0]))
    small += large[_MOST_STROKES:]
    return [Mark(*part) for part in large[:_MOST_STROKES]], small[:: len(small) // _MOST_DOTS + 1]


def _paints(lab: Floats, blot: Array) -> Iterator[Array]:
    """The parts of a blot that each have one paint, without the mixed seams between them."""
    for _ in range(_MOST_STROKES):
        _, firsts, counts = np.unique(
            np.rint(lab[blot] / 2) @ [1e6, 1e3, 1], return_index=True, return_counts=True
        )
        part = blot & (np.abs(lab - lab[blot][firsts[counts.argmax()]]).max(axis=2) < _SAME_PAINT)
        yield part
        blot = solid(blot & ~part, 2)
        if not blot.any():
            return
