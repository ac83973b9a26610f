"""Coloring from marks alone: by Levin's method, and by minimizing the L1 norm of its filter's response."""

import functools
import math

import numpy as np
from scipy import ndimage, sparse

from rehue.solver.arrays import Array
from rehue.solver.interior import factor, least_absolute
from rehue.solver.neighbors import Weights, neighbor_filter

_MOST_ROWS_FOR_COLUMNS = 300
"""Column generation slows with the cube of the marks' outline, the interior point with the picture's size."""
_MOST_INFLUENCES = 2**25
_REWEIGHTINGS, _SMALLEST_RESPONSE = 4, 1e-3


class Colorization:
    """One picture and one set of marked pixels, factored once for any number of channels."""

    def __init__(self, luminance: Array, marked: Array, weights: Weights = "levin") -> None:
        """`luminance` is (height, width) in 0..1, and `marked` a mask of that shape with a pixel or more."""
        if luminance.shape != marked.shape or not marked.any() or not np.isfinite(luminance).all():
            raise ValueError("give finite luminance, and a mask of its shape with at least one marked pixel")
        self.filter = neighbor_filter(luminance, weights)
        self._shape, self._marked = luminance.shape, marked.ravel().astype(bool)
        self._influences: dict[int, Array] = {}
        is_marked = self._marked.astype(np.float64)
        self._solve = factor(sparse.diags_array(1 - is_marked) @ self.filter + sparse.diags_array(is_marked))

    def levin(self, values: Array) -> Array:
        """The channel that has `values` on the marks, and no response at any other pixel."""
        return self._solve(values.ravel() * self._marked.astype(np.float64)).reshape(self._shape)

    def l1(
        self, values: Array, mark_weight: float = math.inf, alpha: float = 1.0, gap: float = 1e-5
    ) -> Array:
        """Minimize sum(|response| ** alpha) + mark_weight * sum(|channel - values| on the marks).

        With alpha = 1 that is the optimum, to within the share `gap`. Below 1 the problem is not convex,
        and it is a local optimum, reached by reweighting from that one.
        """
        if not (0 < alpha <= 1 and mark_weight > 0):
            raise ValueError("give an alpha above 0 and up to 1, and a positive mark weight")
        values = values.ravel() * self._marked.astype(np.float64)
        # A marked pixel among marked neighbors has a response that only soft marks can change.
        is_row = self._marked & (abs(self.filter) @ ~self._marked > 0 if mark_weight == math.inf else True)
        is_few = is_row.sum() <= min(_MOST_ROWS_FOR_COLUMNS, _MOST_INFLUENCES / len(values))
        solve = functools.partial(self._by_columns, is_row) if is_few else self._by_interior_point
        channel = solve(values, np.ones(len(values)), mark_weight, gap)
        smallest = _SMALLEST_RESPONSE * (np.ptp(values[self._marked]) or 1)
        for _ in range(_REWEIGHTINGS if alpha < 1 else 0):
            costs = alpha * (np.abs(self.filter @ channel) + smallest) ** (alpha - 1)
            channel = solve(values, costs, mark_weight, gap)
        return channel.reshape(self._shape)

    def _by_columns(
        self, is_row: Array, values: Array, costs: Array, mark_weight: float, gap: float
    ) -> Array:
        """Column generation. The optimum is Levin's solution plus at most one source for each marked pixel.

        A source is a response at an unmarked pixel, or a soft mark that gives way. The responses at the
        marks are linear in the sources, so the dual of a small problem prices every source at once.
        """
        influence, row_costs = self._influence(is_row), costs[is_row]
        prices, target = np.where(self._marked, mark_weight, costs), -influence @ values
        chosen, strengths, dual = np.empty(0, np.intp), np.empty(0), row_costs * np.sign(target)
        before = math.inf
        while True:
            gain = np.abs(dual @ influence) / prices
            objective = row_costs @ np.abs(target - influence[:, chosen] @ strengths)
            objective += prices[chosen] @ np.abs(strengths)
            if objective - target @ dual / max(gain.max(), 1) <= gap * objective + 1e-12:
                break
            # Dropping idle sources only after progress rules out a cycle.
            is_kept = (gain[chosen] > 0.8) | (objective > before * (1 - gap))
            gain[chosen], before = 0, objective
            if not len(new := self._peaks(gain, 2 * len(target))):
                break
            chosen = np.append(chosen[is_kept], new)
            strengths, dual = least_absolute(
                np.vstack([influence[:, chosen], np.eye(len(chosen))]),
                np.append(target, np.zeros(len(chosen))),
                np.append(row_costs, prices[chosen]),
                gap / 10,
            )
            dual = dual[: len(target)]
        sources = values.copy()
        sources[chosen] += strengths
        return self._solve(sources)

    def _influence(self, is_row: Array) -> Array:
        """The response at each of these marked pixels to a unit source at every pixel."""
        if (count := int(is_row.sum())) not in self._influences:
            influence = self._solve(self.filter[is_row].T.toarray(), "T").T
            influence[np.abs(influence) < 1e-14] = 0  # Their products would be denormal, and very slow.
            self._influences[count] = influence
        return self._influences[count]

    def _peaks(self, gain: Array, count: int) -> Array:
        """The best sources that would lower the objective, leaving out those beside a better one."""
        is_peak = gain == ndimage.maximum_filter(gain.reshape(self._shape), 3).ravel()
        peaks = np.flatnonzero(is_peak & (gain > 1))
        return peaks[np.argsort(-gain[peaks], kind="stable")[:count]]

    def _by_interior_point(self, values: Array, costs: Array, mark_weight: float, gap: float) -> Array:
        start = self._solve(values)
        matrix, target = self.filter, -self.filter @ start
        is_free = ~self._marked if mark_weight == math.inf else np.ones_like(self._marked)
        if mark_weight < math.inf:
            marks = sparse.eye_array(len(values), format="csr")[self._marked]
            matrix, target = sparse.vstack([matrix, marks]), np.append(target, np.zeros(marks.shape[0]))
            costs = np.append(costs, np.full(marks.shape[0], mark_weight))
        start[is_free] += least_absolute(sparse.csc_array(matrix)[:, is_free], target, costs, gap)[0]
        return start
