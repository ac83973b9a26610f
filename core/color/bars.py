"""Finding the picture inside black bars."""

from typing import NamedTuple

import numpy as np

from rehue.arrays import Floats

_BRIGHTEST_BAR, _ROUGHEST_BAR, _LOGO_SHARE = 0.14, 0.02, 0.2
_THINNEST_BAR, _WIDEST_BAR = 0.025, 0.36
"""Thinner borders weave from frame to frame, and do the model no harm."""


class Box(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left


def find_picture(lightness: Floats) -> Box:
    return Box(*_between_bars(lightness), *_between_bars(lightness.T))


def _between_bars(lines: Floats) -> tuple[int, int]:
    """Bars are dark, flat but for a logo, about equally thick, and end at an edge, unlike a dark scene."""
    count, level = len(lines), np.median(lines[0])
    if level > _BRIGHTEST_BAR:
        return 0, count
    differing = (np.abs(lines[:, ::2] - level) > _ROUGHEST_BAR).mean(axis=1)
    inside = np.flatnonzero(differing > _LOGO_SHARE)
    if len(inside) < 8:
        return 0, count
    before, after = int(inside[0]), count - 1 - int(inside[-1])
    thin = min(before, after)
    if max(before, after) - thin > 0.04 * count:  # One side of the picture is as dark as its bar.
        edges = [before + 1] if before == thin else [-after - 2]
        before = after = thin
    else:
        edges = [before + 1, -after - 2]
    if not _THINNEST_BAR <= thin / count <= _WIDEST_BAR or differing[edges].max() < 0.6:
        return 0, count
    return before, count - after
