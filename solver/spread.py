"""Spreading values over a picture without crossing its edges."""

import numpy as np

from rehue.solver.arrays import Array, Floats, kernel


def smooth(planes: Floats, guide: Floats, reach: float, edge: float) -> Floats:
    """Blur `planes`, (count, height, width), over about `reach` pixels, by the recursive domain transform.

    A step of `edge` in the guide counts as a distance of `reach`.
    """
    down = np.float32(1) + np.abs(np.diff(guide, axis=0)) * np.float32(reach / edge)
    across = np.float32(1) + np.abs(np.diff(np.ascontiguousarray(guide.T), axis=0)) * np.float32(reach / edge)
    result = np.array(planes, np.float32, order="C")
    # A second, shorter round removes the stripes that the first leaves.
    for share in (0.89, 0.45):
        for steps in (down, across):
            _sweep(result, np.exp(steps * np.float32(-(2**0.5) / (share * reach))))
            result = _transposed(result)
    return result


@kernel
def _transposed(planes: Floats) -> Floats:
    count, height, width = planes.shape
    out = np.empty((count, width, height), np.float32)
    for plane in range(count):
        for top in range(0, height, 16):
            for x in range(width):
                for y in range(top, min(top + 16, height)):
                    out[plane, x, y] = planes[plane, y, x]
    return out


@kernel
def _sweep(planes: Floats, carry: Floats) -> None:
    count, height, width = planes.shape
    for plane in range(count):
        for turn in range(2 * height - 2):
            is_down = turn < height - 1
            gap = turn if is_down else 2 * height - 3 - turn
            row, source = planes[plane, gap + is_down], planes[plane, gap + 1 - is_down]
            share = carry[gap]
            for x in range(width):
                value = row[x] + share[x] * (source[x] - row[x])
                row[x] = value if abs(value) > np.float32(1e-20) else np.float32(0)  # Denormals are slow.


def geodesic(seeds: Array, right: Floats, down: Floats) -> Floats:
    """The length of the shortest path from any of `seeds`, given the length of each step right and down."""
    distance = np.where(seeds, np.float32(0), np.float32(1e9))
    _relax(distance, np.ascontiguousarray(right), np.ascontiguousarray(down))
    return distance


@kernel
def _relax(distance: Floats, right: Floats, down: Floats) -> None:
    """Three sweeps each way, which is exact for paths that double back at most that often."""
    height, width = distance.shape
    for sweep in range(6):
        for line in range(height):
            y = height - 1 - line if sweep % 2 else line
            row, across = distance[y], right[y]
            if line:
                before, steps = (distance[y + 1], down[y]) if sweep % 2 else (distance[y - 1], down[y - 1])
                for x in range(width):
                    row[x] = min(row[x], before[x] + steps[x])
            for x in range(1, width):
                row[x] = min(row[x], row[x - 1] + across[x - 1])
            for x in range(width - 2, -1, -1):
                row[x] = min(row[x], row[x + 1] + across[x])
