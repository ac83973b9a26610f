"""Finding dissolves, for the shot list. Rendering needs none: color follows the picture through them."""

from collections import deque

import numpy as np

from rehue.arrays import Floats
from rehue.auto.cuts import distance

_HALF_LENGTHS = (3, 4, 6, 9, 13, 18, 26, 36)
_UNLIKE = 0.3
_ALONG, _MOST_DETAIL = 0.12, 0.72
_MIXED, _LONG_MIXED, _LONG = 0.45, 0.3, 13
"""Over many frames, a zoom or a pan looks more like a mixture, so less may be left unexplained."""


class Dissolves:
    """A dissolve's middle frame is a mixture of the unlike frames at its ends, with half their detail."""

    def __init__(self) -> None:
        self._recent: deque[Floats] = deque(maxlen=2 * _HALF_LENGTHS[-1] + 1)
        self._details: deque[float] = deque(maxlen=self._recent.maxlen)
        self._found: list[tuple[float, range]] = []

    def see(self, index: int, thumbnail: Floats, starts_shot: bool) -> None:
        if starts_shot:
            self._recent.clear()
        self._recent.append(thumbnail)
        edges = sum(float(np.square(np.diff(thumbnail, axis=axis)).mean()) for axis in (0, 1))
        self._details.append(edges / (float(thumbnail.mean()) + 0.05) ** 2)  # Whatever the exposure.
        for half in _HALF_LENGTHS:
            if 2 * half < len(self._recent):
                pictures = self._recent[-1 - 2 * half], self._recent[-1 - half], thumbnail
                before, middle, after = (
                    self._details[-1 - 2 * half],
                    self._details[-1 - half],
                    self._details[-1],
                )
                if (kept := 2 * middle / (before + after + 1e-9)) > _MOST_DETAIL:
                    continue
                limit = _MIXED if half < _LONG else _LONG_MIXED
                if (rest := kept * _unmixed(*pictures)) < limit and distance(
                    pictures[0], thumbnail
                ) > _UNLIKE:
                    self._note(rest, range(index - 2 * half + 1, index))

    def ranges(self) -> list[range]:
        return [frames for _, frames in self._found]

    def _note(self, rest: float, frames: range) -> None:
        """Of overlapping finds, the cleanest mixture stands."""
        while self._found and self._found[-1][1].stop >= frames.start:
            rest, frames = min((rest, frames), self._found.pop(), key=lambda find: find[0])
        self._found.append((rest, frames))


def _unmixed(before: Floats, middle: Floats, after: Floats) -> float:
    """What the best mixture leaves of the middle, as a share of what the nearer end alone leaves."""
    rows = np.stack([before, after, middle]).reshape(3, -1)
    likeness = np.asarray(np.corrcoef(rows)) if rows.std(axis=1).min() > 0.01 else np.ones((3, 3))
    ends, first, second = likeness[0, 1], likeness[0, 2], likeness[1, 2]
    alone = 1 - max(first, second) ** 2
    if ends > 1 - _UNLIKE or alone < _ALONG or min(first - ends * second, second - ends * first) <= 0:
        return np.inf
    return float((1 - (first**2 + second**2 - 2 * first * second * ends) / (1 - ends**2)) / alone)
