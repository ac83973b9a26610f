"""The paper's linear program, handed to HiGHS: the solver's oracle and its yardstick."""

import math

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from rehue.solver.arrays import Array
from rehue.solver.neighbors import Sparse


def highs(response: Sparse, marked: Array, values: Array, mark_weight: float = math.inf) -> Array:
    """The optimal channel."""
    count, is_marked, values = marked.size, marked.ravel(), values.ravel()
    target, costs, bounds = np.zeros(count), np.ones(count), np.tile([-np.inf, np.inf], (count, 1))
    if mark_weight == math.inf:
        bounds[is_marked] = values[is_marked, None]
    else:
        response = sparse.vstack([response, sparse.eye_array(count, format="csr")[is_marked]])
        target, costs = (
            np.append(target, values[is_marked]),
            np.append(costs, [mark_weight] * is_marked.sum()),
        )
    slack = sparse.eye_array(len(target))
    result = linprog(
        np.concatenate([np.zeros(count), costs, costs]),
        A_eq=sparse.hstack([response, slack, -slack]),
        b_eq=target,
        bounds=np.vstack([bounds, np.tile([0, np.inf], (2 * len(target), 1))]),
        method="highs-ipm",
    )
    if result.status:
        raise RuntimeError(result.message)
    return np.asarray(result.x[:count].reshape(marked.shape))
