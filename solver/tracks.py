"""Tracks: for every pixel of a frame, where it was in the key frame and how far that is in doubt.

Carrying places, not colors, keeps a key as sharp after a hundred frames as after one, and lets a
changed stroke reuse the tracks.
"""

import functools

import numpy as np

from rehue.solver.arrays import Floats, kernel

LOST = np.float32(60)
"""The doubt of a pixel that came from outside the frame."""
_TORN = np.float32(3)


@functools.lru_cache(8)
def at_rest(shape: tuple[int, ...]) -> Floats:
    """The key frame's own tracks, (height, width, 3): x, y and doubt."""
    rows, columns = np.indices(shape[:2], np.float32)
    tracks = np.dstack([columns, rows, np.zeros_like(rows)])
    tracks.flags.writeable = False
    return tracks


@kernel
def follow(tracks: Floats, flow: Floats, doubt: Floats) -> Floats:
    """The next frame's tracks. `flow` leads from it back to the frame of `tracks`, and adds `doubt`."""
    height, width = doubt.shape
    out = np.empty((height, width, 3), np.float32)
    one, right, bottom = np.float32(1), np.float32(width - 1), np.float32(height - 1)
    for y in range(height):
        for x in range(width):
            u, v = np.float32(x) + flow[y, x, 0], np.float32(y) + flow[y, x, 1]
            column, row = min(max(int(u), 0), width - 2), min(max(int(v), 0), height - 2)
            across = min(max(u, np.float32(0)), right) - np.float32(column)
            down = min(max(v, np.float32(0)), bottom) - np.float32(row)
            spread = np.float32(0)
            for axis in range(2):
                falling = abs(tracks[row, column, axis] - tracks[row + 1, column + 1, axis])
                spread = max(
                    spread, falling, abs(tracks[row + 1, column, axis] - tracks[row, column + 1, axis])
                )
            if spread > _TORN:  # Between two objects, a mean of their places would lie on neither.
                across, down = np.rint(across), np.rint(down)
            for part in range(3):
                upper = tracks[row, column, part] * (one - across) + tracks[row, column + 1, part] * across
                lower = (
                    tracks[row + 1, column, part] * (one - across)
                    + tracks[row + 1, column + 1, part] * across
                )
                out[y, x, part] = upper * (one - down) + lower * down
            beyond = max(-u, u - right, -v, v - bottom, np.float32(0))
            out[y, x, 2] = min(out[y, x, 2] + doubt[y, x] + beyond * beyond, LOST)
    return out


@kernel
def gather(planes: Floats, places: Floats, weight: Floats, total: Floats) -> None:
    """Add to `total` what each pixel finds in `planes` at its place, times its weight.

    `planes` is (count, height, width). The others share a grid of their own, and `places` is x, then y.
    """
    count, height, width = planes.shape
    rows, columns = weight.shape
    flat, one = planes.reshape(count, -1), np.float32(1)
    corners, across, down = (
        np.empty(columns, np.uint32),
        np.empty(columns, np.float32),
        np.empty(columns, np.float32),
    )
    below, beside = np.uint32(width), np.uint32(1)
    for y in range(rows):
        for x in range(columns):
            u = min(max(places[0, y, x], np.float32(0)), np.float32(width - 1.001))
            v = min(max(places[1, y, x], np.float32(0)), np.float32(height - 1.001))
            column, row = np.int32(u), np.int32(v)
            corners[x], across[x], down[x] = row * width + column, u - np.float32(column), v - np.float32(row)
        for plane in range(count):
            values, out, share = flat[plane], total[plane, y], weight[y]
            for x in range(columns):
                at = corners[x]
                upper = values[at] * (one - across[x]) + values[at + beside] * across[x]
                lower = values[at + below] * (one - across[x]) + values[at + below + beside] * across[x]
                out[x] += share[x] * (upper + down[x] * (lower - upper))
