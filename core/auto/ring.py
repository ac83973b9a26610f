"""The ring buffer in which the estimates of overlapping windows meet."""

import threading
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from rehue.arrays import Array, Floats, kernel


@kernel
def _mean(slots: Floats, holders: Array, out: Floats) -> None:
    """Average position p of the window in slot `holders[p]`, always in the same order."""
    out[:] = 0
    for position in range(holders.size):
        estimate = slots[holders[position], position]
        for at in range(out.size):
            out[at] += estimate[at]
    out /= np.float32(holders.size)


class Ring:
    """The latest windows' estimates, each tagged with its content, so any order of frames is safe."""

    def __init__(self, capacity: int) -> None:
        """`capacity` is in windows, and at least the window length."""
        self._tags: list[Hashable] = [None] * capacity
        self._slots = np.empty((0, 0, 0), np.float32)
        self._shape: tuple[int, ...] = ()
        self._next = 0
        self._lock = threading.Lock()

    def mean(self, windows: Sequence[Hashable], estimate: Callable[[int], Floats]) -> Floats:
        """The mean of one frame's estimates. `windows[p]` tags the window that has it at position p.

        `estimate(p)` runs that window, (C, ...), if it is not held. All windows have one shape.
        """
        with self._lock:
            for position, tag in enumerate(windows):
                if tag not in self._tags:
                    self._write(tag, estimate(position), keep=windows)
            out = np.empty(self._slots.shape[2], np.float32)
            _mean(self._slots, np.array([self._tags.index(tag) for tag in windows]), out)
            return out.reshape(self._shape[1:])

    def _write(self, tag: Hashable, estimates: Floats, keep: Sequence[Hashable]) -> None:
        if not self._shape:
            self._shape = estimates.shape
            self._slots = np.empty((len(self._tags), len(estimates), estimates[0].size), np.float32)
        while self._tags[self._next] in keep:
            self._next = (self._next + 1) % len(self._tags)
        self._slots[self._next], self._tags[self._next] = estimates.reshape(len(estimates), -1), tag
        self._next = (self._next + 1) % len(self._tags)
