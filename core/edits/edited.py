"""The color of a frame under the keys that reach it."""

import functools
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from rehue import threads
from rehue.arrays import Array, Floats
from rehue.auto.automatic import Automatic
from rehue.cache import Cache
from rehue.color.bars import Box
from rehue.color.resize import resize
from rehue.edits import reach, tracking
from rehue.edits.carry import Carried, Plate, carry, make_plate
from rehue.edits.document import Edits
from rehue.edits.features import Features
from rehue.edits.layers import Blend, Layers, Result, compose, steadied
from rehue.edits.likeness import is_identical
from rehue.edits.matching import directions, match
from rehue.edits.painted import BASE_WARINESS, Painter
from rehue.edits.placing import Placed, Placer

_FOLLOWED = 3
"""The nearest keys are followed by flow. Farther strokes are only matched, and references drop out."""
_FADE_FRAMES = 10
_MOST_GAIN = 1.4


class _Arrival(NamedTuple):
    """One key's layers on a frame."""

    base: Floats | None
    strokes: Floats | None
    confidence: Floats
    distance: float
    followed: float


class _Begun(NamedTuple):
    """A frame whose nearest keys are being carried in the pool."""

    here: Plate
    nearest: list[Future[_Arrival] | None]
    farther: list[tuple[Placed, float]]
    """With how far each is followed. They must wait, since each depends on what is claimed before it."""


class _Total:
    """The keys that have reached one frame so far, nearest first."""

    def __init__(self, here: Plate) -> None:
        self._here, self._bases, self._strokes = here, Blend(), Blend()
        self._arrivals: list[_Arrival] = []
        self._claims: Floats | None = None

    def add(self, carrying: Future[_Arrival] | None) -> None:
        if carrying is None:
            return
        self._arrivals.append(arrival := carrying.result())
        nearness = 1 / (arrival.distance + 0.01) ** 1.5
        if arrival.base is not None:
            self._bases.add(arrival.base, nearness * arrival.followed, arrival.confidence + 0.1)
        if arrival.strokes is not None:
            self._strokes.add(arrival.strokes, nearness)
            self._claims = None

    @functools.cached_property
    def _directions(self) -> tuple[Floats, Floats]:
        origin = self._here.patches.mean()
        return origin, directions(self._here.patches, origin)

    def unmet(self, subjects: Array) -> float:
        """How far a distant key is needed: 0 if nearer ones claim all that shows of its `subjects`."""
        if self._strokes.claim is None or not len(subjects):
            return float(bool(len(subjects)))
        if self._claims is None:
            self._claims = self._here.patches.gather(self._strokes.claim)
        origin, own = self._directions
        similarity = (
            directions(self._here.patches._replace(tokens=subjects.astype(np.float32)), origin) @ own.T
        )
        is_unmet = (self._claims[similarity.argmax(axis=1)] < 0.25) & (similarity.max(axis=1) > 0.4)
        return float(np.interp(is_unmet.reshape(len(subjects), -1).mean(axis=1).max(), (0.3, 0.6), (0, 1)))

    def layers(self) -> Layers | None:
        if not self._arrivals:
            return None
        confidence = np.max([arrival.confidence for arrival in self._arrivals], axis=0)
        bases, strokes = self._bases.result(), self._strokes.result()
        return Layers(bases, strokes, confidence, self._arrivals[0].distance, self._here.tracking)


class Edited:
    def __init__(
        self, automatic: Automatic, cache: Cache, edits: Edits, quick: bool, poll: Callable[[], None]
    ) -> None:
        self._automatic, self._features = automatic, Features(automatic, cache)
        self._cache, self._poll = cache, poll
        self._placer, self._painter = (
            Placer(automatic, cache, edits, poll),
            Painter(automatic, cache, quick, poll),
        )
        self._radius = 0 if quick else reach.STEADY_RADIUS
        self._recent: dict[tuple[int, Box], _Begun | Layers | None] = {}
        self._latest: tuple[int, Result] | None = None

    def frame(self, index: int) -> Result:
        # A view or a slider asks for the same frame again.
        if (latest := self._latest) is None or latest[0] != index:
            self._latest = latest = index, self._frame(index)
        return latest[1]

    def _frame(self, index: int) -> Result:
        chroma, lightness = self._automatic.chroma(index), self._automatic.proxy(index).lightness
        if (own := self._layers(index, chroma.box)) is None:
            return Result(chroma, np.zeros_like(lightness), np.zeros_like(lightness), None)
        footage, radius = self._automatic.footage, self._radius if own.distance else 0
        beside = [near for near in footage.span(index, radius) if near != index]
        is_playing = self._radius and self._latest and self._latest[0] == index - 1
        for near in range(index + 1, footage.span(index, reach.AHEAD).stop) if is_playing else ():
            self._begun(near, chroma.box)
        neighbors = [layers for near in beside if (layers := self._layers(near, chroma.box))]
        return compose(chroma, lightness, steadied(own, neighbors) if neighbors else own)

    def _layers(self, index: int, box: Box) -> Layers | None:
        layers = self._begun(index, box)
        if isinstance(layers, _Begun):
            try:
                layers = self._finish(index, layers)
            except BaseException:
                self._recent = {}  # Or work that failed in the pool would never be tried again.
                raise
            self._remember(index, box, layers)
        return layers

    def _begun(self, index: int, box: Box) -> _Begun | Layers | None:
        recent = self._recent
        if (index, box) in recent:
            return recent[index, box]
        self._remember(index, box, begun := self._begin(index, box))
        return begun

    def _remember(self, index: int, box: Box, layers: _Begun | Layers | None) -> None:
        span = self._radius and self._radius + reach.AHEAD
        # Replaced whole, so that other threads need no lock.
        kept = {name: value for name, value in self._recent.items() if abs(name[0] - index) <= span}
        self._recent = kept | {(index, box): layers}

    def _begin(self, index: int, box: Box) -> _Begun | None:
        if not (places := self._placer.placed(index)):
            return None
        proxy = self._automatic.proxy(index)
        here = make_plate(proxy.lightness, self._features.usual(proxy, box))
        places = self._belonging(places, here)
        distances = [place.distance for place in places]
        shares = [(place, _followed(place.distance, distances)) for place in places]
        nearest = [
            self._started(place, index, here, followed, 1) for place, followed in shares if followed >= 0.5
        ]
        return _Begun(here, nearest, shares[len(nearest) :])

    def _finish(self, index: int, begun: _Begun) -> Layers | None:
        total = _Total(begun.here)
        for carrying in begun.nearest:
            total.add(carrying)
        for place, followed in begun.farther:
            self._poll()
            wanted = 2 * followed
            if place.key.strokes or place.key.marks:
                wanted = max(wanted, total.unmet(self._painter.subjects(place.key, place.picture)))
            if wanted:
                total.add(self._started(place, index, begun.here, followed, wanted))
        return total.layers()

    def _belonging(self, places: list[Placed], here: Plate) -> list[Placed]:
        """Without other scenes' keys among the nearest, where they would crowd out this shot's own."""
        if len(places) <= _FOLLOWED:
            return places
        kept: list[Placed] = []
        for place in places:
            is_known = len(kept) > _FOLLOWED or place.certain
            if is_known or match(here.patches, self._plate(place, here).patches).belonging():
                kept.append(place)
        return kept

    def _plate(self, place: Placed, here: Plate) -> Plate:
        """The key's picture on the grid of `here`."""
        proxy, shape = place.picture(), here.patches.shape
        return self._cache.get(
            ("plate", self._automatic.model.identity, proxy.digest, shape),
            lambda: make_plate(resize(proxy.lightness, shape), self._features.usual(proxy, proxy.box)),
        )

    def _started(
        self, place: Placed, index: int, here: Plate, followed: float, wanted: float
    ) -> Future[_Arrival] | None:
        """Start carrying a key to this frame, unless it does not belong here.

        Whatever reads the source or waits for the pool is done first, on this thread.
        """
        self._poll()
        shape, proxy = here.patches.shape, place.picture()
        is_same = is_identical(resize(resize(proxy.lightness, shape), here.half.shape), here.half)
        key = here if is_same else self._plate(place, here)
        matched = functools.cache(lambda: match(here.patches, key.patches))
        presence = 1 if is_same or place.certain == 1 else max(place.certain, matched().belonging())
        if not presence:
            return None
        base, strokes = self._painter.paint(place.key, proxy)
        base = base if followed else None
        if not (layers := [layer for layer in (base, strokes) if layer is not None]):
            return None
        share = 0 if is_same else followed * place.tracked
        tracked = self._placer.tracks(place, key.tracking, index) if share else None

        def arrive() -> _Arrival:
            planes = np.array([resize(plane, shape) for layer in layers for plane in layer])
            carried = Carried(planes, np.ones_like(here.half))
            if not is_same:
                matches, tracks = matched(), [(tracked(), share)] if tracked else []
                if followed:
                    camera, is_rough = matches.camera(here.half.shape), place.tracked == 1
                    tracks.append(
                        (tracking.register(here.tracking, key.tracking, camera, is_rough), followed)
                    )
                wariness = [BASE_WARINESS if layer is base else 1 for layer in layers for _ in layer]
                carried = carry(planes, wariness, key, here, matches, tracks, is_sparse=base is None)
            return _Arrival(
                None if base is None else _revived(carried.planes[:4], presence * min(1, 2 * followed)),
                None if strokes is None else _sharpened(carried.planes[-4:], presence * wanted),
                carried.confidence * np.float32(presence * wanted),
                place.distance,
                followed,
            )

        return threads.submit(arrive)


def _followed(distance: float, distances: list[float]) -> float:
    """1 for the nearest keys, fading to 0 before another key takes this one's place among them."""
    if len(distances) <= _FOLLOWED:
        return 1
    if (first_out := distances[_FOLLOWED]) == distances[0]:
        return float(distance == first_out)
    return min(max((first_out - distance) / min(_FADE_FRAMES, first_out - distances[0]), 0), 1)


def _revived(base: Floats, presence: float) -> Floats:
    """A mean of unlike hues is duller than any of them, so it gets back some of their strength."""
    a, b, length, cover = base
    gain = (length / (np.sqrt(a * a + b * b) + 1e-3)).clip(1, _MOST_GAIN)
    base = np.array([a * gain, b * gain, cover.clip(0, 1)])
    return base if presence == 1 else base * np.float32(presence)


def _sharpened(strokes: Floats, presence: float) -> Floats:
    """A pixel is the object or it is not, so doubt must not tint its surroundings."""
    claim = strokes[3]
    sharp = ((claim - 0.3) * 2.5).clip(0, 1) * np.float32(presence)
    strokes = strokes * (sharp / np.maximum(claim, 0.3))
    strokes[2] = strokes[2].clip(0, sharp)
    return np.asarray(strokes)
