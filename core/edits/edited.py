"""The color of a frame under the keys that reach it."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from rehue.arrays import Floats
from rehue.auto.automatic import Automatic
from rehue.cache import Cache
from rehue.color.chroma import Chroma
from rehue.color.proxy import Proxy
from rehue.color.resize import resize
from rehue.edits import tracking
from rehue.edits.carry import Carried, Plate, carry, make_plate
from rehue.edits.document import Edits
from rehue.edits.features import Features
from rehue.edits.likeness import is_identical
from rehue.edits.matching import Matches, directions, match
from rehue.edits.painted import Painter
from rehue.edits.placing import Placed, Placer

_FOLLOWED = 3
"""The nearest keys are followed by flow. Farther strokes are only matched, and references drop out."""
_FADE_FRAMES = 10


class Result(NamedTuple):
    chroma: Chroma
    matte: Floats
    confidence: Floats
    """From 0 to 1, on half the proxy's grid."""
    score: float | None


class _Blend:
    """One layer of several keys. The nearest in time wins, but only where it claims something."""

    def __init__(self) -> None:
        self.claim: Floats | None = None
        self._total: Floats | None = None

    def add(self, planes: Floats, weight: float, trust: Floats | None = None) -> None:
        """`planes` are premultiplied by the last of them, the claim. `trust` varies the weight by place."""
        weighted = planes * (
            np.float32(weight) if trust is None else resize(weight * trust, planes.shape[1:])
        )
        self.claim = planes[-1] if self.claim is None else np.maximum(self.claim, planes[-1])
        self._total = weighted if self._total is None else self._total + weighted

    def result(self) -> Floats | None:
        if self._total is None or self.claim is None:
            return None
        return np.asarray(self._total * (self.claim / np.maximum(self._total[-1], 1e-30)))


class Edited:
    def __init__(
        self, automatic: Automatic, cache: Cache, edits: Edits, quick: bool, poll: Callable[[], None]
    ) -> None:
        self._automatic, self._features, self._poll = automatic, Features(automatic, cache), poll
        self._placer, self._painter = (
            Placer(automatic, cache, edits, poll),
            Painter(automatic, cache, quick, poll),
        )
        self._latest: tuple[int, Result] | None = None

    def frame(self, index: int) -> Result:
        # A view or a slider asks for the same frame again.
        if (latest := self._latest) is None or latest[0] != index:
            self._latest = latest = index, self._frame(index)
        return latest[1]

    def _frame(self, index: int) -> Result:
        places = self._placer.placed(index)
        proxy, chroma = self._automatic.proxy(index), self._automatic.chroma(index)
        lightness = proxy.lightness
        nothing = np.zeros(lightness.shape, np.float32)
        if not places:
            return Result(chroma, nothing, nothing, None)
        here = make_plate(lightness, self._features.usual(proxy, chroma.box))
        bases, strokes, confidences = _Blend(), _Blend(), []
        places = self._belonging(places, here)
        distances, own = [place.distance for place in places], None
        for place in places:
            self._poll()
            followed = _followed(place.distance, distances)
            wanted = min(1, 2 * followed)
            if wanted < 1 and (place.key.strokes or place.key.marks):
                own = directions(here.patches, here.patches.mean()) if own is None else own
                wanted = max(wanted, self._unmet(place, here, own, strokes.claim))
            if not wanted or (layers := self._carried(place, index, here, followed, wanted)) is None:
                continue
            base, stroke, confidence = layers
            nearness = 1 / (place.distance + 0.01) ** 1.5
            if base is not None:
                bases.add(base, nearness * followed, confidence + 0.1)
            if stroke is not None:
                strokes.add(stroke, nearness)
            confidences.append(confidence)
        if not confidences:
            return Result(chroma, nothing, nothing, None)
        return _compose(chroma, lightness, bases.result(), strokes.result(), np.max(confidences, axis=0))

    def _belonging(self, places: list[Placed], here: Plate) -> list[Placed]:
        """Without other scenes' keys among the nearest, where they would crowd out this shot's own."""
        if len(places) <= _FOLLOWED:
            return places
        kept: list[Placed] = []
        for place in places:
            if len(kept) > _FOLLOWED or place.certain or self._matches(place.picture(), here).belonging():
                kept.append(place)
        return kept

    def _matches(self, proxy: Proxy, here: Plate) -> Matches:
        return match(here.patches, self._features.usual(proxy, proxy.box))

    def _unmet(self, place: Placed, here: Plate, own: Floats, claim: Floats | None) -> float:
        """How far a distant key is needed: 0 if nearer ones claim all that shows of its objects."""
        tokens = self._painter.subject(place.key, place.picture).astype(np.float32)
        if claim is None or not len(tokens):
            return float(bool(len(tokens)))
        similarity = directions(here.patches._replace(tokens=tokens), here.patches.mean()) @ own.T
        is_unmet = (here.patches.gather(claim)[similarity.argmax(axis=1)] < 0.3) & (
            similarity.max(axis=1) > 0.4
        )
        return float(np.interp(is_unmet.mean(), (0.1, 0.3), (0, 1)))

    def _carried(
        self, place: Placed, index: int, here: Plate, followed: float, wanted: float
    ) -> tuple[Floats | None, Floats | None, Floats] | None:
        """The key's base, strokes and confidence on this frame, or None if it does not belong here."""
        shape, proxy = here.patches.shape, place.picture()
        lightness = resize(proxy.lightness, shape)
        is_same = is_identical(resize(lightness, here.half.shape), here.half)
        matches = None if is_same else self._matches(proxy, here)
        if not (presence := max(place.certain, matches.belonging() if matches else 1)):
            return None
        base, strokes = self._painter.paint(place.key, proxy)
        base = base if followed else None
        if not (layers := [layer for layer in (base, strokes) if layer is not None]):
            return None
        planes = np.array([resize(plane, shape) for layer in layers for plane in layer])
        carried = Carried(planes, np.ones_like(here.half))
        if matches:
            key, tracks = make_plate(lightness, matches.there), []
            if share := followed * place.tracked:
                tracks.append((self._placer.tracks(place, key.tracking, index), share))
            if followed:
                camera, is_rough = matches.camera(here.half.shape), place.tracked == 1
                tracks.append((tracking.register(here.tracking, key.tracking, camera, is_rough), followed))
            carried = carry(planes, key, here, matches, tracks)
        return (
            None if base is None else _bounded(carried.planes[:3], presence * min(1, 2 * followed)),
            None if strokes is None else _sharpened(carried.planes[-4:], presence * wanted),
            carried.confidence * np.float32(presence * wanted),
        )


def _followed(distance: float, distances: list[float]) -> float:
    """1 for the nearest keys, fading to 0 before another key takes this one's place among them."""
    if len(distances) <= _FOLLOWED:
        return 1
    if (first_out := distances[_FOLLOWED]) == distances[0]:
        return float(distance == first_out)
    return min(max((first_out - distance) / min(_FADE_FRAMES, first_out - distances[0]), 0), 1)


def _bounded(base: Floats, presence: float) -> Floats:
    base[2] = base[2].clip(0, 1)
    return base if presence == 1 else base * np.float32(presence)


def _sharpened(strokes: Floats, presence: float) -> Floats:
    """A pixel is the object or it is not, so doubt must not tint its surroundings."""
    claim = strokes[3]
    sharp = ((claim - 0.3) * 2.5).clip(0, 1) * np.float32(presence)
    strokes = strokes * (sharp / np.maximum(claim, 0.3))
    strokes[2] = strokes[2].clip(0, sharp)
    return np.asarray(strokes)


def _compose(
    chroma: Chroma, lightness: Floats, base: Floats | None, strokes: Floats | None, confidence: Floats
) -> Result:
    ab, matte = chroma.terms[:2] * lightness + chroma.terms[2:], np.zeros_like(lightness)
    for layer in (base, strokes):
        if layer is not None:
            ab = layer[:2] + (1 - layer[2]) * ab
            matte = layer[2] + (1 - layer[2]) * matte
    fitted = Chroma.fit(np.moveaxis(ab, 0, -1)[chroma.box.slices], lightness, chroma.box)
    is_touched = cv2.dilate((matte > 0).view(np.uint8), np.ones((3, 3))).view(bool)
    edited = Chroma(np.where(is_touched, fitted.terms, chroma.terms), chroma.box)
    # Strokes are judged where they lie. If their object is lost, the rest of the frame decides.
    matters = np.ones_like(confidence) if strokes is None else resize(strokes[3], confidence.shape) + 0.002
    score = float((confidence * matters).sum() / matters.sum())
    return Result(edited, matte, confidence, score if base is None else min(score, float(confidence.mean())))
