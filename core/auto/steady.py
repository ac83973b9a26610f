"""Averaging chroma along the motion between frames, which removes flicker without leaving trails."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from rehue.arrays import Array, Floats, inline, kernel
from rehue.color.resize import resize

_MISMATCH = np.float32(0.06)
"""The change of lightness along a track at which a neighbor's weight has halved."""
_UNTRACKED = np.float32(0.02)
"""The weight of the color that was in the same place, which shows only where every track is lost."""


def tracking_picture(lightness: Floats) -> Array:
    """Bytes of a fixed mean and contrast, so that exposure flicker does not look like motion."""
    contrast = max(float(lightness.std()), 0.03)
    return np.asarray(((lightness - lightness.mean()) * (48 / contrast) + 128).clip(0, 255), np.uint8)


def flow(start: Array, end: Array, shape: tuple[int, ...]) -> Floats:
    """Where each cell of a `shape` grid over `start` is in `end`, as (x, y) steps in cells."""
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    tracker.setFinestScale(1)
    steps = resize(tracker.calc(start, end, None), shape)  # type: ignore[call-overload]
    return steps * np.array([shape[1] / start.shape[1], shape[0] / start.shape[0]], np.float32)


@inline
def _sample(grid: Floats, row: Any, column: Any, down: Any, across: Any, channel: int) -> Any:
    upper, lower = grid[row, column, channel], grid[row + 1, column, channel]
    upper += across * (grid[row, column + 1, channel] - upper)
    lower += across * (grid[row + 1, column + 1, channel] - lower)
    return upper + down * (lower - upper)


@kernel
def _follow(own: Floats, other: Floats, steps: Floats, weight: Any, tracks: Floats, total: Floats) -> None:
    """Move each track by `steps`, and add what it finds in `other` to `total` as far as it is trusted."""
    height, width = own.shape[:2]
    right, bottom = np.float32(width - 1.001), np.float32(height - 1.001)
    for y in range(height):
        for x in range(width):
            u, v, trust = tracks[y, x, 0], tracks[y, x, 1], tracks[y, x, 2]
            column, row = int(u), int(v)
            across, down = u - np.float32(column), v - np.float32(row)
            u += _sample(steps, row, column, down, across, 0)
            v += _sample(steps, row, column, down, across, 1)
            if not (-1 < u < width and -1 < v < height):
                trust = np.float32(0)
            u, v = min(max(u, np.float32(0)), right), min(max(v, np.float32(0)), bottom)
            column, row = int(u), int(v)
            across, down = u - np.float32(column), v - np.float32(row)
            mismatch = (_sample(other, row, column, down, across, 2) - own[y, x, 2]) / _MISMATCH
            trust = min(trust, np.float32(1) / (np.float32(1) + mismatch**4))
            tracks[y, x, 0], tracks[y, x, 1], tracks[y, x, 2] = u, v, trust
            total[y, x, 0] += trust * weight * _sample(other, row, column, down, across, 0)
            total[y, x, 1] += trust * weight * _sample(other, row, column, down, across, 1)
            total[y, x, 2] += trust * weight


def steady(own: Floats, sides: Sequence[Sequence[tuple[Floats, Floats]]], radius: int) -> Floats:
    """The frame's a and b averaged with its neighbors'.

    Frames are (h, w, 3): a, b and lightness. Each side lists, going outward, a neighbor and the flow
    that leads to it.
    """
    total = own.copy()
    total[..., 2] = 1
    for side in sides:
        tracks = _still_tracks(own)
        for away, (other, steps) in enumerate(side, 1):
            _follow(own, other, steps, np.float32(1 - (away / (radius + 1)) ** 4), tracks, total)
    return total[..., :2] / total[..., 2:]


def between(lightness: Floats, ends: Sequence[tuple[Floats, Floats]], share: float) -> Floats:
    """a and b for a frame `share` of the way from one colored frame to another, each with the flow to it."""
    own = np.dstack([lightness] * 3)
    total = (ends[0][0] * (1 - share) + ends[1][0] * share) * _UNTRACKED
    total[..., 2] = _UNTRACKED
    for (other, steps), weight in zip(ends, (1 - share, share), strict=True):
        _follow(own, other, steps, np.float32(weight), _still_tracks(own), total)
    return np.asarray(total[..., :2] / total[..., 2:])


def _still_tracks(frame: Floats) -> Floats:
    height, width = frame.shape[:2]
    tracks = np.ones((height, width, 3), np.float32)
    tracks[..., 0] = np.arange(width).clip(0, width - 1.001)
    tracks[..., 1] = np.arange(height).clip(0, height - 1.001)[:, None]
    return tracks
