import math

import footage
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.solver_highs import highs
from rehue.color.resize import resize
from rehue.solver.colorization import Colorization
from rehue.solver.neighbors import neighbor_filter


def scattered(shape, count, seed=0):
    marked = np.zeros(shape, bool)
    marked.ravel()[np.random.default_rng(seed).choice(marked.size, count, replace=False)] = True
    return marked


def objective(problem, channel, values, marked, mark_weight=math.inf):
    given_way = 0 if mark_weight == math.inf else mark_weight * np.abs(channel - values)[marked].sum()
    return np.abs(problem.filter @ channel.ravel()).sum() + given_way


@pytest.mark.parametrize(
    ("name", "count", "weights", "mark_weight"),
    [
        ("astronaut", 12, "levin", math.inf),
        ("coffee", 30, "levin", math.inf),
        ("rocket", 20, "soft", math.inf),
        ("chelsea", 25, "levin", 0.2),
        ("astronaut", 400, "levin", math.inf),  # Enough marks for the interior-point method.
        ("coffee", 400, "soft", 0.7),
    ],
)
def test_objective_and_picture_match_highs(name, count, weights, mark_weight):
    lab = resize(footage.lab(footage.photo(name)), (36, 40))
    marked, values = scattered(lab.shape[:2], count), lab[..., 1].astype(float)
    problem = Colorization(lab[..., 0] / 100, marked, weights)
    ours, theirs = problem.l1(values, mark_weight), highs(problem.filter, marked, values, mark_weight)
    scores = [objective(problem, channel, values, marked, mark_weight) for channel in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-4)
    assert np.sqrt(np.mean((ours - theirs) ** 2)) < 0.1
    assert objective(problem, problem.levin(values), values, marked, mark_weight) > 1.01 * scores[0]


@given(st.integers(1, 9), st.integers(2, 9), st.integers(0, 2**16), st.sampled_from([math.inf, 0.3]))
def test_any_small_problem_reaches_the_optimum(height, width, seed, mark_weight):
    random = np.random.default_rng(seed)
    luminance = random.integers(0, random.integers(1, 6), (height, width)) / 5
    marked = scattered((height, width), random.integers(1, height * width + 1), seed)
    values = random.uniform(-60, 60, (height, width))
    problem = Colorization(luminance, marked)
    ours, theirs = problem.l1(values, mark_weight), highs(problem.filter, marked, values, mark_weight)
    scores = [objective(problem, channel, values, marked, mark_weight) for channel in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-3, abs=1e-4)
    if mark_weight == math.inf:
        assert ours[marked] == pytest.approx(values[marked])


def test_filter_has_levins_weights():
    luminance = np.array([[0.1, 0.2, 0.3], [0.4, 0.5, 0.55], [0.7, 0.8, 0.9]])
    squares = np.delete((luminance.ravel() - 0.5) ** 2, 4)
    weights = np.exp(-squares / (0.6 * luminance.var()))
    assert neighbor_filter(luminance).toarray()[4] == pytest.approx(np.insert(-weights / weights.sum(), 4, 1))


def test_levin_stops_at_an_edge():
    luminance = np.repeat([[0.2] * 8 + [0.8] * 8], 10, axis=0)
    marked = np.zeros(luminance.shape, bool)
    marked[5, [1, 14]] = True
    result = Colorization(luminance, marked).levin(np.where(luminance > 0.5, 30, -30))
    assert (result[:, :8] < -25).all()
    assert (result[:, 8:] > 25).all()


def test_a_soft_stray_mark_gives_way():
    marked, values = scattered((20, 20), 30), np.full((20, 20), 10.0)
    values.ravel()[np.flatnonzero(marked)[15]] = -50
    problem = Colorization(np.full((20, 20), 0.5), marked)
    assert problem.l1(values).min() == pytest.approx(-50)
    assert problem.l1(values, mark_weight=0.1) == pytest.approx(10, abs=0.01)


def test_reweighting_lowers_the_concave_objective():
    lab = resize(footage.lab(footage.photo()), (40, 40))
    problem = Colorization(lab[..., 0] / 100, scattered((40, 40), 100))
    convex, concave = (problem.filter @ problem.l1(lab[..., 2], alpha=alpha).ravel() for alpha in (1, 0.5))
    assert np.sqrt(np.abs(concave)).sum() < 0.9995 * np.sqrt(np.abs(convex)).sum()
