import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rehue.auto.ring import Ring


def estimates(start, length):
    return np.random.default_rng(start + 100).normal(size=(length, 3, 4, 2)).astype(np.float32)


def ring_mean(ring, frame, length, ran):
    starts = [frame - position for position in range(length)]

    def run(position):
        ran.append(starts[position])
        return estimates(starts[position], length)

    return ring.mean(starts, run)


@given(st.integers(1, 7), st.integers(0, 5), st.lists(st.integers(0, 30), min_size=1, max_size=30))
def test_the_ring_gives_the_plain_mean_in_any_order(length, spare, frames):
    ring = Ring(length + spare)
    for frame in frames:
        plain = np.mean([estimates(frame - position, length)[position] for position in range(length)], axis=0)
        assert np.allclose(ring_mean(ring, frame, length, []), plain, atol=1e-6)


def test_playing_runs_each_window_once():
    ring, ran = Ring(6), []
    for frame in range(20):
        ring_mean(ring, frame, 3, ran)
    assert sorted(ran) == list(range(-2, 20))
