"""The filter I - W of Levin, Lischinski and Weiss: each pixel less a weighted mean of its eight neighbors."""

from typing import Any, Literal

import numpy as np
from scipy import sparse

from rehue.solver.arrays import Array

Weights = Literal["levin", "soft"]
Sparse = Any
_OFFSETS = [(down, across) for down in range(3) for across in range(3) if (down, across) != (1, 1)]


def neighbor_filter(luminance: Array, weights: Weights = "levin") -> Sparse:
    """A square sparse matrix over the pixels of `luminance`, (height, width) in 0..1.

    Levin's weights scale with the local variance, so grain steers them in flat areas. The soft ones do not.
    """
    luminance = np.asarray(luminance, np.float64)
    index = _around(np.arange(luminance.size).reshape(luminance.shape), -1)
    exists = index >= 0
    steps = np.where(exists, _around(luminance, 0) - luminance, 0)
    if weights == "soft":
        affinity = np.exp(-np.abs(steps) / 0.015) + 0.0001
    else:
        count = exists.sum(axis=0) + 1
        variance = (steps**2).sum(axis=0) / count - (steps.sum(axis=0) / count) ** 2
        nearest = np.where(exists, steps**2, 1).min(axis=0)
        affinity = np.exp(-(steps**2) / np.maximum(np.maximum(0.6 * variance, nearest / np.log(100)), 2e-6))
    affinity *= exists
    affinity /= np.maximum(affinity.sum(axis=0), 1e-300)
    rows = np.broadcast_to(np.arange(luminance.size).reshape(luminance.shape), index.shape)
    mean = sparse.csr_array((affinity[exists], (rows[exists], index[exists])), shape=(luminance.size,) * 2)
    return sparse.eye_array(luminance.size, format="csr") - mean


def _around(plane: Array, outside: int) -> Array:
    padded, (height, width) = np.pad(plane, 1, constant_values=outside), plane.shape
    return np.array([padded[down : down + height, across : across + width] for down, across in _OFFSETS])
