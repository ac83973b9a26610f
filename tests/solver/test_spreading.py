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


def check_matte(height, width, seed, count, **tolerance):
    """`count` steps reach the optimum of a random problem, as a linear program finds it."""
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
    matte = l1_matte(cost, right, down, count).ravel()
    assert cost.ravel() @ matte + weights @ np.abs(steps @ matte) == pytest.approx(best.fun, **tolerance)
    assert np.mean((matte > 0.5) == (best.x[: matte.size] > 0.5)) > 0.98


@settings(max_examples=8)
@given(st.integers(2, 60), st.integers(2, 60), st.integers(0, 2**16))
def test_matte_reaches_the_optimum_of_its_linear_program(height, width, seed):
    check_matte(height, width, seed, 40_000, rel=1e-4, abs=0.002)


@pytest.mark.parametrize("shape", [(2, 2), (2, 60), (31, 17), (49, 52), (60, 60)])
def test_a_usual_matte_is_near_its_optimum_early(shape):
    """About one random problem in twelve needs more steps, so these are fixed."""
    check_matte(*shape, 0, 400, rel=1e-3, abs=0.01)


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
