"""Which keys belong to a frame, and their tracks to it."""

import functools
import hashlib
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from rehue import threads
from rehue.arrays import Array, Floats
from rehue.auto.automatic import Automatic
from rehue.cache import Cache
from rehue.color.proxy import Proxy
from rehue.edits import embedded, tracking
from rehue.edits.document import Edits, Key
from rehue.edits.likeness import SAME, signature
from rehue.edits.reach import AHEAD, TRACKED_FRAMES, candidates
from rehue.solver.tracks import at_rest

_HANDOVER = 30
_REALIGN_EVERY, _STEPS_AT_ONCE = 3, 4
_REMEMBERED = 4 * TRACKED_FRAMES
_LOOKALIKES, _WORTH_A_LOOK = 3, 0.5
_STEP_UNITS = np.float32(64)


class Placed(NamedTuple):
    key: Key
    picture: Callable[[], Proxy]
    """The key's own. It is unpacked only if it is needed."""
    distance: float
    """In frames."""
    tracked: float
    """The share of its full weight that tracking from the key has at this frame."""
    certain: float
    """How far the frame is known to be in the key's shot. Beyond that, it must look the part."""


class _Frame(NamedTuple):
    digest: bytes
    tracking: Array


class Placer:
    """Remembers what it has read, so that playback reads each frame once."""

    def __init__(self, automatic: Automatic, cache: Cache, edits: Edits, poll: Callable[[], None]) -> None:
        self._footage, self._cache, self._edits, self._poll = automatic.footage, cache, edits, poll
        self._automatic = automatic

        @functools.lru_cache(_REMEMBERED)
        def frame(index: int) -> _Frame:
            proxy = automatic.proxy(index)
            picture = cache.get(("tracking", proxy.digest), lambda: tracking.half_picture(proxy.lightness))
            return _Frame(proxy.digest, picture)

        self._frame, self._cut_before = frame, functools.lru_cache(4096)(self._footage.cut_before)
        self._is_home: dict[int, bool] = {}

    def placed(self, index: int) -> list[Placed]:
        """Nearest first."""
        keys, own = candidates(self._edits, index), signature(self._automatic.proxy(index).lightness)

        def likeness(key: Key) -> float:
            return float(self._signature(key) @ own) if key.picture else 0

        is_lost = bool(keys) and not self._at_home(keys[0])
        places = {}
        # A video is slow to read backward, so keys come in order, and the way to a key before the key.
        for key in sorted(keys, key=lambda key: key.frame):
            is_elsewhere = key.shot is not None and not key.shot[0] <= index <= key.shot[1]
            if is_elsewhere and not is_lost and likeness(key) < _WORTH_A_LOOK:
                continue
            may_lead_here = not is_elsewhere and (not is_lost or self._at_home(key))
            place = self._place(key, index) if may_lead_here else None
            if self._at_home(key):
                places[key.frame] = place
            elif key.picture:
                places[key.frame] = self._stray(key, index, likeness(key))
        if is_lost:  # Frame numbers may then mean nothing, and any key may be the right one.
            others = (key for key in self._edits.keys if key.picture and not key.is_empty)
            for key in sorted(others, key=likeness, reverse=True)[:_LOOKALIKES]:
                places.setdefault(key.frame, self._stray(key, index, likeness(key)))
        return sorted(filter(None, places.values()), key=lambda place: place.distance)

    def _stray(self, key: Key, index: int, likeness: float) -> Placed:
        """A key that lost its place, or whose frame the host withholds. Looking like it counts as near."""
        distance = (abs(key.frame - index) + 1) * min(max((1 - likeness) * 20, 0.01), 1)
        return Placed(key, functools.partial(self._picture, key), distance, 0, 0)

    def _picture(self, key: Key) -> Proxy:
        if not (content := key.picture):
            return self._automatic.proxy(key.frame)
        return self._cache.get(("key", key.digests[0]), lambda: Proxy(embedded.decode_lightness(content)))

    def _signature(self, key: Key) -> Floats:
        return self._cache.get(("signature", key.digests[0]), lambda: signature(self._picture(key).lightness))

    def _at_home(self, key: Key) -> bool:
        """Whether the key's frame number still shows its picture."""
        if key.frame not in self._is_home:
            proxy = self._footage.proxy(key.frame)
            self._is_home[key.frame] = proxy is not None and (
                not key.picture or float(np.sum(self._signature(key) * signature(proxy.lightness))) > SAME
            )
        return self._is_home[key.frame]

    def _place(self, key: Key, index: int) -> Placed | None:
        low, high = sorted((key.frame, index))
        if any(is_cut and low < frame <= high for frame, is_cut in self._edits.cuts):
            return None
        if high - low < TRACKED_FRAMES or not key.shot:
            low, high = max(low, key.frame - TRACKED_FRAMES), min(high, key.frame + TRACKED_FRAMES)
            for frame in range(low + 1, high + 1):
                self._poll()
                if self._cut_before(frame):
                    return None
                self._frame(frame - 1), self._frame(frame)
        tracked = min(max((TRACKED_FRAMES - abs(index - key.frame)) / _HANDOVER, 0), 1)
        picture = functools.partial(self._picture, key)
        return Placed(key, picture, abs(index - key.frame), tracked, 1 if key.shot else tracked)

    def tracks(self, place: Placed, key_picture: Array, index: int) -> Callable[[], Floats]:
        """From frame `index` to the key, by way of every frame between. Any thread may take the last step."""
        way = 1 if index >= place.key.frame else -1
        links: list[tuple[Hashable, _Frame]] = []
        chain = hashlib.sha256(place.picture().digest)
        for frame in map(self._frame, range(place.key.frame, index + way, way)):
            chain.update(frame.digest)
            links.append((("tracks", chain.digest()), frame))
        known = next((at for at in reversed(range(len(links))) if links[at][0] in self._cache), 0)
        for first in range(known + 1, len(links) - AHEAD, _STEPS_AT_ONCE):
            self._poll()
            batch = range(first, min(first + _STEPS_AT_ONCE, len(links)))
            threads.for_each(batch, lambda at: self._steps(links[at][1], links[at - 1][1]))
            self._packed(links, batch[-1], key_picture)
        return lambda: tracking.unpack(self._packed(links, len(links) - 1, key_picture))

    def _steps(self, frame: _Frame, before: _Frame) -> Array:
        def packed() -> Array:
            return np.asarray(np.rint(tracking.flow(frame.tracking, before.tracking) * _STEP_UNITS), np.int16)

        return self._cache.get(("steps", frame.digest, before.digest), packed)

    def _packed(self, links: list[tuple[Hashable, _Frame]], at: int, key_picture: Array) -> Array:
        name, frame = links[at]
        picture = frame.tracking

        def start() -> Array:
            tracks = at_rest(picture.shape).copy()
            # After a small trim of a calm shot, the frame at the key's number is only nearly its picture.
            is_exact = np.abs(picture.astype(np.int16) - key_picture).max() < tracking.CONTRAST / 4
            return tracking.pack(tracks if is_exact else tracking.realign(tracks, picture, key_picture))

        def step() -> Array:
            before = links[at - 1][1]
            steps = self._steps(frame, before)
            tracks = tracking.unpack(self._packed(links, at - 1, key_picture))
            tracks = tracking.advance(tracks, before.tracking, picture, np.asarray(steps / _STEP_UNITS))
            return tracking.pack(
                tracks if at % _REALIGN_EVERY else tracking.realign(tracks, picture, key_picture)
            )

        return self._cache.get(name, step if at else start)
