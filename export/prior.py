"""Learning a color prior from the training material."""

import dataclasses

import numpy as np

from rehue.arrays import Array
from rehue.auto.prior import responsibilities
from rehue.model.info import ModelInfo

_GAUSSIANS, _ROUNDS, _COLORS = 8, 40, 20000


def with_prior(info: ModelInfo, true: Array, made: Array) -> ModelInfo:
    """`info` with a prior fitted to the `true` colors, (n, 2), and the scatter of the model's `made` ones."""
    random = np.random.default_rng(0)
    colors = random.choice(true, _COLORS).astype(np.float64)
    mixture = np.column_stack(
        [np.ones(_GAUSSIANS), colors[:_GAUSSIANS], np.full(_GAUSSIANS, colors.var() + 1)]
    )
    for _ in range(_ROUNDS):
        shares = responsibilities(colors, mixture) + 1e-12
        totals = shares.sum(axis=0)
        centers = shares.T @ colors / totals[:, None]
        variances = (shares * np.square(colors[:, None] - centers).sum(axis=2)).sum(axis=0) / (2 * totals)
        mixture = np.column_stack([totals / _COLORS, centers, variances + 1])
    prior = tuple((weight, a, b, variance) for weight, a, b, variance in mixture.tolist())
    return dataclasses.replace(
        info, prior=prior, estimate_variance=float(np.square(true - made).mean()) + 1e-3
    )
