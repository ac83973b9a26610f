"""Weighted L1 regression by a primal-dual interior-point method, with Mehrotra's corrector."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import splu

from rehue.solver.arrays import Array

_MOST_STEPS = 80
_TO_BOUNDARY = 0.99


def factor(matrix: Any) -> Callable[..., Array]:
    """The solver of a sparse system that needs no pivoting, which keeps the factors much smaller."""
    options = {"SymmetricMode": True}
    solve: Callable[..., Array] = splu(
        sparse.csc_array(matrix), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options
    ).solve
    return solve


def least_absolute(matrix: Any, target: Array, weights: Array, gap: float) -> tuple[Array, Array]:
    """Minimize sum(weights * |target - matrix @ x|) to within the share `gap`. The matrix may be sparse.

    Returns x and the dual y, for which matrix.T @ y = 0 and |y| <= weights.
    """
    x, y = np.zeros(matrix.shape[1]), np.zeros(len(target))
    floor = 1e-12 * (weights @ np.abs(target)) + 1e-300
    # The residual's positive and negative parts, paired with the dual's distances to its two bounds.
    margin = np.abs(target).mean() + 1e-300
    parts, signs = np.maximum([target, -target], 0) + margin, np.array([[1], [-1]])
    for _ in range(_MOST_STEPS):
        slacks, residual = weights - signs * y, target - matrix @ x
        objective = weights @ np.abs(residual)
        if not len(x) or objective - residual @ y <= gap * objective + floor:
            break
        scale = 1 / (parts / slacks).sum(axis=0)
        solve = _normal_solver(matrix, scale)
        wanted = np.zeros_like(parts)
        for is_corrector in (False, True):
            aim = residual - (signs * wanted / slacks).sum(axis=0)
            dx = solve(matrix.T @ (scale * aim + y))
            dy = scale * (aim - matrix @ dx)
            d_slacks = -signs * dy
            d_parts = (wanted - parts * d_slacks) / slacks - parts
            primal, dual = _longest_step(parts, d_parts), _longest_step(slacks, d_slacks)
            if not is_corrector:
                now = (parts * slacks).mean()
                then = ((parts + primal * d_parts) * (slacks + dual * d_slacks)).mean()
                wanted = now * (then / now) ** 3 - d_parts * d_slacks
        x, parts, y = x + primal * dx, parts + primal * d_parts, y + dual * dy
    return x, y


def _normal_solver(matrix: Any, scale: Array) -> Callable[..., Array]:
    """A hair more on the diagonal keeps the last steps, whose scales span many decades, definite."""
    if sparse.issparse(matrix):
        normal = matrix.T @ sparse.diags_array(scale) @ matrix
        return factor(normal + sparse.diags_array(1e-14 * normal.diagonal()))
    normal = (matrix.T * scale) @ matrix
    normal[np.diag_indices_from(normal)] *= 1 + 1e-12
    factors = cho_factor(normal, check_finite=False)
    return lambda vector: cho_solve(factors, vector, check_finite=False)


def _longest_step(values: Array, change: Array) -> float:
    return float(_TO_BOUNDARY / max((-change / values).max(), _TO_BOUNDARY))
