"""The L1 matte: which pixels belong to a stroke.

It minimizes sum(cost * a) + sum(weight * |a - a of the neighbor|) over a in 0..1. A pixel's cost is
negative where it looks like the stroke's object. The L1 terms make the optimum all or nothing, with its
border on the cheapest edges, where a quadratic term would fade across the whole picture.
"""

from typing import Any

import numpy as np

from rehue.solver.arrays import Floats, inline, kernel

_ZERO, _ONE = np.float32(0), np.float32(1)
_COARSEST = 48
_STEP = 0.25
"""The primal step, for weights near 1. The dual step is the largest that is stable with it."""


def l1_matte(cost: Floats, right: Floats, down: Floats, steps: int = 150, halvings: int = 0) -> Floats:
    """Solve coarse to fine, with `steps` primal-dual steps at the finest grid and more at coarser ones.

    All arrays are (height, width). `right` and `down` weigh the difference to that neighbor.
    `halvings` leaves out that many of the finest grids, for a preview.
    """
    return np.asarray(_solve(cost, right, down, steps, halvings)[0])


def _solve(cost: Floats, right: Floats, down: Floats, steps: int, halvings: int) -> Floats:
    """The matte and the two dual variables: (3, height, width)."""
    height, width = cost.shape
    if min(height, width) > _COARSEST:
        # Halved costs keep the weights near 1. A coarse border may take the cheaper of two fine places.
        cells = [_quarters(values) for values in (cost, right, down)]
        coarse = _solve(
            cells[0].sum(axis=(0, 1)) / 2,
            cells[1].mean(axis=0).min(axis=0),
            cells[2].mean(axis=1).min(axis=0),
            min(2 * steps, max(steps, 600)),
            halvings - 1,
        )
        state = np.ascontiguousarray(coarse.repeat(2, axis=1).repeat(2, axis=2)[:, :height, :width])
    else:
        state = np.zeros((3, height, width), np.float32)
    if halvings <= 0 or min(height, width) <= _COARSEST:
        right, down = right.copy(), down.copy()
        right[:, -1], down[-1] = 0, 0
        _descend(np.ascontiguousarray(cost), right, down, steps, np.float32(_STEP), state)
    return state


def _quarters(values: Floats) -> Floats:
    even = np.pad(values, [(0, side % 2) for side in values.shape], mode="edge")
    return np.array([[even[y::2, x::2] for x in (0, 1)] for y in (0, 1)])


@inline
def _ascend(dual: Floats, here: Floats, there: Floats, weight: Floats, step: Any) -> None:
    for x in range(there.size):
        dual[x] = min(max(dual[x] + step * (there[x] - here[x]), -weight[x]), weight[x])


@kernel
def _descend(cost: Floats, right: Floats, down: Floats, steps: int, step: Any, state: Floats) -> None:
    """Chambolle and Pock's iteration."""
    height, width = cost.shape
    ahead, dual_step = state[0].copy(), np.float32(1 / (8 * step))
    across, nothing = np.zeros(width + 1, np.float32), np.zeros(width, np.float32)
    for _ in range(steps):
        for y in range(height):
            matte, dual, below, guess, price = state[0, y], state[1, y], state[2, y], ahead[y], cost[y]
            _ascend(dual, guess, guess[1:], right[y], dual_step)
            _ascend(below, guess, ahead[min(y + 1, height - 1)], down[y], dual_step)
            dual[-1] = 0
            above = state[2, y - 1] if y else nothing
            for x in range(width):
                across[x + 1] = dual[x]
            for x in range(width):
                slope = price[x] - dual[x] + across[x] - below[x] + above[x]
                moved = min(max(matte[x] - step * slope, _ZERO), _ONE)
                guess[x], matte[x] = moved + moved - matte[x], moved
