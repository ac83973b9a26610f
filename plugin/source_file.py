"""The clip's own file, as the source of neighbors in hosts that give effects one frame at a time.

Such a host counts time from the start of the trimmed clip, so the picture that it gives is looked for
in the file, and every later frame is checked against the offset found.
"""

import dataclasses
import functools
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from rehue.arrays import Floats
from rehue.color.picture import RgbPicture
from rehue.color.proxy import Proxy
from rehue.color.resize import resize
from rehue.engine import Cancelled
from rehue.errors import InputError
from rehue.plugin import stored

# Distances are between pictures scaled to unit contrast, so 1.4 means unrelated.
_CONVERSION_ERROR, _SAME_PICTURE, _SAME_SCENE = 0.012, 0.35, 0.8
_SHARP_DIP = 0.6
"""A frame whose distance is under this share of both its neighbors' is the one."""
_FINE, _COARSE, _FLAT = (144, 192), (12, 16), 0.01
_LEAP, _LIKELIEST, _OFFSETS = 12, 8, 16
_POLL_SECONDS = 0.2


def opened(path: str) -> "SourceFile":
    with _opening:
        return _opened(path, stored.stamp(path))


def purge() -> None:
    _opened.cache_clear()


_opening = threading.Lock()


@functools.lru_cache(4)
def _opened(path: str, _stamp: object) -> "SourceFile":
    return SourceFile(path)


def _standard(proxy: Proxy, shape: tuple[int, int]) -> Floats:
    small = resize(proxy.lightness, shape).ravel()
    return np.asarray((small - small.mean()) / math.hypot(small.std(), _FLAT), np.float32)


class SourceFile:
    """An engine source whose frames stand upright, as the host's do."""

    def __init__(self, path: str) -> None:
        from rehue.media import open_source

        self._file = open_source(path)
        self.rate, self._frames = self._file.rate, self._file.frames
        self._offsets: dict[tuple[int, int], float] = {}
        """(the user's offset, one found with it) and the distance at which it was found, the latest last."""
        self._glimpses = np.zeros((len(self._frames), math.prod(_COARSE)), np.float16)
        self._is_glimpsed = np.zeros(len(self._frames), bool)
        self._lock = threading.Lock()

    def proxy(self, index: int) -> Proxy | None:
        proxy = self._file.proxy(index)
        return dataclasses.replace(proxy, turns=0) if proxy and proxy.turns else proxy

    def without_padding(self, picture: RgbPicture, pixel_aspect: float) -> RgbPicture:
        """The file's part of a picture that the host has padded to the shape of its project."""
        aspect = self._file.shape[1] * self._file.pixel_aspect / self._file.shape[0]
        aspect = (1 / aspect if self._file.turns % 2 else aspect) / pixel_aspect
        height, width = picture.shape
        top, left = (max(0, round(spare / 2)) for spare in (height - width / aspect, width - height * aspect))
        return dataclasses.replace(picture, pixels=picture.pixels[top : height - top, left : width - left])

    def find(self, shown: Proxy, time: int, hint: int, aborted: Callable[[], bool]) -> int:
        """The file's frame that the host shows at `time`. `hint` is the offset to try first."""
        wanted = _standard(shown, _FINE)

        @functools.cache
        def distance(index: int) -> float:
            if aborted():
                raise Cancelled
            proxy = self._glimpse(index)
            return float(np.std(_standard(proxy, _FINE) - wanted)) if proxy else math.inf

        def is_certain(index: int, tolerance: float = 0) -> bool:
            if (own := distance(index)) > _SAME_PICTURE:
                return False
            beside = min(distance(index - 1), distance(index + 1))
            return own < _SHARP_DIP * beside or own <= min(beside, max(tolerance, _CONVERSION_ERROR))

        with self._turn(aborted):
            known = {
                offset: level for (given, offset), level in reversed(self._offsets.items()) if given == hint
            }
            known.setdefault(hint, 0)
            if shown.lightness.std() < _FLAT:  # Leader or the end of a fade, which no offset would color.
                return min(max(time + next(iter(known)), self._frames[0]), self._frames[-1])
            found = next(
                (time + at for at, level in known.items() if is_certain(time + at, 1.5 * level)), None
            )
            if found is None:
                found = self._search(shown, [time + at for at in known], distance, is_certain, aborted)
            self._offsets.pop((hint, found - time), None)
            self._offsets[hint, found - time] = distance(found)
            if len(self._offsets) > _OFFSETS:
                del self._offsets[next(iter(self._offsets))]
            return found

    @contextmanager
    def _turn(self, aborted: Callable[[], bool]) -> Iterator[None]:
        """Another render may search for minutes, and the shim takes a silent one for hung."""
        while not self._lock.acquire(timeout=_POLL_SECONDS):
            if aborted():
                raise Cancelled
        try:
            yield
        finally:
            self._lock.release()

    def _search(
        self,
        shown: Proxy,
        guesses: list[int],
        distance: Callable[[int], float],
        is_certain: Callable[[int], bool],
        aborted: Callable[[], bool],
    ) -> int:
        best = guesses[0]
        for center in self._leads(_standard(shown, _COARSE), guesses, aborted):
            nearest = min(range(center - _LEAP // 2, center + _LEAP // 2 + 1), key=distance)
            if is_certain(nearest):
                return nearest
            best = min(best, nearest, key=distance)
        if distance(best) > _SAME_PICTURE:
            raise InputError(
                f"{self._file.path.name} does not hold this picture; make Source File the clip's own file "
                "and put Colorize first among the filters, or clear it"
            )
        return best

    def _leads(self, wanted: Floats, guesses: list[int], aborted: Callable[[], bool]) -> Iterator[int]:
        """Frames near which the picture may be, the cheapest first: the whole file is read only at need."""

        def distances(places: slice) -> Floats:
            return np.asarray(np.std(self._glimpses[places] - wanted, axis=1))

        yield from (guess for guess in guesses[:1] if guess in self._frames)
        ranked = np.where(self._is_glimpsed, distances(slice(None)), np.inf)
        yield from (self._frames[at] for at in np.argsort(ranked)[:_LIKELIEST] if ranked[at] < _SAME_SCENE)
        for leap, threshold in ((_LEAP, _SAME_SCENE), (1, _SAME_PICTURE)):
            for at in range(0, len(self._frames), leap):
                if ranked[at] < np.inf:
                    continue
                if aborted():
                    raise Cancelled
                if not self._is_glimpsed[at]:
                    self._glimpse(self._frames[at])
                if distances(slice(at, at + 1))[0] < threshold:
                    yield self._frames[at]

    def _glimpse(self, index: int) -> Proxy | None:
        proxy = self._file.proxy(index)
        if index in self._frames:
            at = self._frames.index(index)
            self._glimpses[at], self._is_glimpsed[at] = _standard(proxy, _COARSE) if proxy else 0, True
        return proxy
