"""Finding the picture inside black bars."""

from typing import NamedTuple

import numpy as np

from rehue.arrays import Floats

_BRIGHTEST_BAR, _ROUGHEST_BAR, _WIDEST_BAR = 0.14, 0.012, 0.36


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
    """Bars are dark, flat, about equally thick, and end at an edge, which a dark scene seldom all is."""
    count = len(lines)
    level = lines[0].mean()
    if level > _BRIGHTEST_BAR or lines[0].std() > _ROUGHEST_BAR:
        return 0, count
    inside = np.flatnonzero(np.abs(lines[:, ::2] - level).mean(axis=1) > _ROUGHEST_BAR)
    if len(inside) < 8:
        return 0, count
    first, last = int(inside[0]), int(inside[-1]) + 1
    thin, thick = sorted((first, count - last))
    if thin < 2 or thick > _WIDEST_BAR * count or thick - thin > 0.04 * count:
        return 0, count
    if max((lines[line] > level + 0.03).mean() for line in (first + 1, last - 2)) < 0.4:
        return 0, count
    return first, last
