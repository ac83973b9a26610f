import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linprog

from rehue.solver.matte import l1_matte
from rehue.solver.spread import geodesic, smooth
from rehue.solver.tracks import at_rest, follow


def differences(height, width):
    def along(count):
        return sparse.eye_array(count - 1, count, k=1) - sparse.eye_array(count - 1, count)

    return sparse.vstack(
        [sparse.kron(np.eye(height), along(width)), sparse.kron(along(height), np.eye(width))]
    )


@settings(max_examples=8)
@given(st.integers(2, 60), st.integers(2, 60), st.integers(0, 2**16))
def test_matte_reaches_the_optimum_of_its_linear_program(height, width, seed):
    random = np.random.default_rng(seed)
    right, down = random.uniform(0.05, 1, (2, height, width)).astype(np.float32)
    cost = (random.normal(0, 0.5, (height, width)) + np.linspace(-0.4, 0.4, width)).astype(np.float32)
    steps, weights = differences(height, width), np.append(right[:, :-1], down[:-1])
    slack = sparse.eye_array(len(weights))
    best = linprog(
        np.concatenate([cost.ravel(), weights, weights]),
        A_eq=sparse.hstack([steps, slack, -slack]),
        b_eq=np.zeros(len(weights)),
        bounds=(0, 1),
    )

    def energy(matte):
        return cost.ravel() @ matte + weights @ np.abs(steps @ matte)

    early, matte = (l1_matte(cost, right, down, count).ravel() for count in (400, 40_000))
    assert energy(early) == pytest.approx(best.fun, rel=0.01, abs=0.1)
    assert energy(matte) == pytest.approx(best.fun, rel=1e-4, abs=0.002)
    assert np.mean((matte > 0.5) == (best.x[: matte.size] > 0.5)) > 0.98


def test_smoothing_spreads_within_a_tone_and_not_across_an_edge():
    guide = np.repeat(np.float32([[0.2] * 20 + [0.8] * 20]), 30, axis=0)
    planes = np.zeros((1, 30, 40), np.float32)
    planes[0, 10:20, 15:20] = 1
    result = smooth(planes, guide, 8, 0.05)[0]
    assert result[15, 10] > 0.05
    assert result[:, 20:].max() < 1e-3


def test_geodesic_goes_around_a_wall():
    right, down = np.ones((2, 9, 9), np.float32)
    right[:8, 4] = 100
    seeds = np.zeros((9, 9), bool)
    seeds[0, 0] = True
    assert geodesic(seeds, right, down)[0, 8] == 8 + 8 + 8


def test_tracks_add_up_and_doubt_what_enters():
    tracks, step = at_rest((12, 20)), np.broadcast_to(np.float32([1.5, 0]), (12, 20, 2)).copy()
    for _ in range(4):
        tracks = follow(tracks, step, np.zeros((12, 20), np.float32))
    assert tracks[5, 3] == pytest.approx([9, 5, 0])
    assert tracks[5, 18, 2] > 2
