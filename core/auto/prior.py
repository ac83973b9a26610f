"""The most probable color given a frame's estimates and a prior learnt from footage."""

import numpy as np

from rehue.arrays import Array, Floats

_ROUNDS = 8


def responsibilities(ab: Array, mixture: Array) -> Array:
    """How much each Gaussian, a row of (weight, a, b, variance), accounts for each color in `ab` (n, 2)."""
    weight, centers, variance = mixture[:, 0], mixture[:, 1:3], mixture[:, 3]
    logs = np.log(weight / variance) - np.square(ab[:, None] - centers).sum(axis=2) / (2 * variance)
    shares: Array = np.exp(logs - logs.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def most_probable(mean: Floats, variance: float, mixture: Array) -> Floats:
    """Climb from `mean`, (..., 2), which is off by `variance` per axis, to the posterior's nearest peak."""
    observed = ab = mean.reshape(-1, 2)
    for _ in range(_ROUNDS):
        pull = responsibilities(ab, mixture) / mixture[:, 3]
        ab = (observed / variance + pull @ mixture[:, 1:3]) / (1 / variance + pull.sum(axis=1, keepdims=True))
    return ab.reshape(mean.shape).astype(np.float32)
