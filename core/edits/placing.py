"""Which keys belong to a frame, and their tracks to it."""

import functools
import hashlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rehue.arrays import Array, Floats
from rehue.auto.automatic import Automatic
from rehue.cache import Cache
from rehue.color.proxy import Proxy
from rehue.edits import embedded, tracking
from rehue.edits.document import Edits, Key
from rehue.edits.likeness import SAME, signature
from rehue.edits.reach import TRACKED_FRAMES, candidates
from rehue.solver.tracks import at_rest

_HANDOVER = 30
_REALIGN_EVERY = 3
_REMEMBERED = 4 * TRACKED_FRAMES
_LOOKALIKES = 3


class Placed(NamedTuple):
    key: Key
    proxy: Proxy
    """The key's own picture."""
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

        @functools.lru_cache(_REMEMBERED)
        def frame(index: int) -> _Frame:
            proxy = automatic.proxy(index)
            picture = cache.get(("tracking", proxy.digest), lambda: tracking.half_picture(proxy.lightness))
            return _Frame(proxy.digest, picture)

        self._frame, self._cut_before = frame, functools.lru_cache(4096)(self._footage.cut_before)
        self._is_home: dict[int, bool] = {}

    def placed(self, index: int) -> list[Placed]:
        """Nearest first."""
        keys = candidates(self._edits, index)
        # In order of frames, because a video is slow to read backward.
        places = {key.frame: self._place(key, index) for key in sorted(keys, key=lambda key: key.frame)}
        if not any(self._at_home(key) for key in keys):
            for key in self._lookalikes(index):
                places.setdefault(key.frame, Placed(key, self._picture(key), 0, 0))
        return sorted(filter(None, places.values()), key=lambda place: abs(place.key.frame - index))

    def _picture(self, key: Key) -> Proxy:
        content = key.picture or b""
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

    def _lookalikes(self, index: int) -> list[Key]:
        """With no key at home, frame numbers mean nothing, and any key may be the right one."""
        proxy, keys = self._footage.proxy(index), self._edits.keys
        own = signature(proxy.lightness) if proxy else 0
        keys_with_pictures = (key for key in keys if key.picture and not key.is_empty)
        return sorted(keys_with_pictures, key=lambda key: -np.sum(self._signature(key) * own))[:_LOOKALIKES]

    def _place(self, key: Key, index: int) -> Placed | None:
        if not self._at_home(key):
            return Placed(key, self._picture(key), 0, 0) if key.picture else None
        if key.shot and not key.shot[0] <= index <= key.shot[1]:
            return None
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
        proxy = self._picture(key) if key.picture else self._footage.proxy(key.frame)
        return Placed(key, proxy, tracked, 1 if key.shot else tracked) if proxy else None

    def tracks(self, place: Placed, key_picture: Array, index: int) -> Floats:
        """From frame `index` to the key, by way of every frame between."""
        way = 1 if index >= place.key.frame else -1
        frames = [self._frame(frame) for frame in range(place.key.frame, index + way, way)]
        names, chain = [], hashlib.sha256(place.proxy.digest)
        for frame in frames:
            chain.update(frame.digest)
            names.append(("tracks", chain.digest()))

        def step(at: int) -> Array:
            picture = frames[at].tracking
            if at == 0:
                tracks = at_rest(picture.shape).copy()
                # After a small trim of a calm shot, the frame at the key's number is only nearly its picture.
                is_exact = np.abs(picture.astype(np.int16) - key_picture).max() < tracking.CONTRAST / 4
                return tracking.pack(tracks if is_exact else tracking.realign(tracks, picture, key_picture))
            previous = frames[at - 1]
            steps = self._cache.get(
                ("steps", frames[at].digest, previous.digest),
                lambda: tracking.flow(picture, previous.tracking).astype(np.float16),
            )
            tracks = tracking.advance(
                tracking.unpack(packed(at - 1)), previous.tracking, picture, steps.astype(np.float32)
            )
            return tracking.pack(
                tracks if at % _REALIGN_EVERY else tracking.realign(tracks, picture, key_picture)
            )

        def packed(at: int) -> Array:
            return self._cache.get(names[at], lambda: step(at))

        known = next((at for at in reversed(range(len(names))) if names[at] in self._cache), 0)
        for at in range(known, len(names)):  # Step by step, so that it can be cancelled between them.
            self._poll()
            packed(at)
        return tracking.unpack(packed(len(names) - 1))
