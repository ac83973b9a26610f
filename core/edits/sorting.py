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
_FEWEST_COLORS, _SCATTER = 5, 0.15
_MOST_STROKES, _MOST_DOTS = 128, 1000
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
    """Either strokes, each of which fills one object, or dots that sample the whole picture.

    Marks are samples if they are all dots, in several colors and scattered, or are too many for objects.
    """
    layer = cv2.resize(layer, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    index = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    found, parts, colors = list(blots(layer[..., 3] > 127)), [], []
    for window, blot in found[:: len(found) // _MOST_DOTS + 1]:
        lab = srgb_to_lab(layer[window][..., :3] / np.float32(255))
        for part in _paints(lab, blot):
            parts.append(index[window][part])
            colors.append(np.median(lab[part], axis=0))
    if len(parts) <= _MOST_STROKES and not _are_scattered_dots(parts, colors, shape):
        marks = (Mark(pixels, color[1:]) for pixels, color in zip(parts, colors, strict=True))
        return sorted(marks, key=lambda mark: -len(mark.pixels)), []
    dots = [
        (piece, color[1:])
        for pixels, color in zip(parts, colors, strict=True)
        for piece in _pieces(pixels, shape)
    ]
    return [], dots[:: len(dots) // _MOST_DOTS + 1]


def _extent(pixels: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(np.ptp(np.unravel_index(pixels, shape), axis=1))


def _are_scattered_dots(parts: list[Array], colors: list[Floats], shape: tuple[int, ...]) -> bool:
    if len(parts) < _FEWEST_COLORS:
        return False
    sizes = np.array([len(pixels) for pixels in parts])
    is_dot = [_extent(pixels, shape).max() <= _DOT_SIZE * max(shape) for pixels in parts]
    differences = np.abs(np.array(colors)[:, None] - colors).max(axis=2)
    distinct = (~np.tril(differences < 2, -1).any(axis=1)).sum()
    spread = np.prod(_extent(np.concatenate(parts), shape) / shape)
    return bool(sizes[is_dot].sum() > 0.8 * sizes.sum() and distinct >= _FEWEST_COLORS and spread > _SCATTER)


def _pieces(pixels: Array, shape: tuple[int, ...]) -> list[Array]:
    """A stroke, cut along a grid into samples."""
    side = round(_DOT_SIZE * max(shape))
    rows, columns = np.unravel_index(pixels, shape)
    cells = (rows - rows.min()) // side * shape[1] + (columns - columns.min()) // side
    return [pixels[cells == cell] for cell in np.unique(cells)]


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
