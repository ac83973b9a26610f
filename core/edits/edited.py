"""The color of a frame under the keys that reach it."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from rehue.arrays import Floats
from rehue.auto.automatic import Automatic
from rehue.cache import Cache
from rehue.color.chroma import Chroma
from rehue.color.resize import resize
from rehue.edits import tracking
from rehue.edits.carry import Carried, Plate, carry, make_plate
from rehue.edits.document import Edits
from rehue.edits.features import Features
from rehue.edits.likeness import is_identical
from rehue.edits.matching import match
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
        self._layers: list[tuple[Floats, Floats | float]] = []

    def add(self, planes: Floats, weight: Floats | float) -> None:
        """`planes` are premultiplied by the last of them, the claim."""
        self._layers.append((planes, weight))

    def result(self) -> Floats | None:
        if len(self._layers) < 2:
            return self._layers[0][0] if self._layers else None
        total = np.asarray(sum(planes * weight for planes, weight in self._layers))
        claim = np.max([planes[-1] for planes, _ in self._layers], axis=0)
        return np.asarray(total * (claim / np.maximum(total[-1], 1e-30)))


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
        distances = [abs(place.key.frame - index) for place in places]
        for place, distance in zip(places, distances, strict=True):
            self._poll()
            followed = _followed(distance, distances) if place.certain else 1
            if (layers := self._carried(place, index, here, followed)) is None:
                continue
            base, stroke, confidence = layers
            nearness = 1 / (distance + 0.01 if place.tracked else distance + 1) ** 1.5
            if base is not None:
                bases.add(base, nearness * followed * resize(confidence + 0.1, lightness.shape))
            if stroke is not None:
                strokes.add(stroke, nearness)
            confidences.append(confidence)
        if not confidences:
            return Result(chroma, nothing, nothing, None)
        return _compose(chroma, lightness, bases.result(), strokes.result(), np.max(confidences, axis=0))

    def _carried(
        self, place: Placed, index: int, here: Plate, followed: float
    ) -> tuple[Floats | None, Floats | None, Floats] | None:
        """The key's base, strokes and confidence on this frame, or None if it does not belong here."""
        if not (followed or place.key.strokes or place.key.marks):
            return None
        shape = here.patches.shape
        lightness = resize(place.proxy.lightness, shape)
        is_same = is_identical(resize(lightness, here.half.shape), here.half)
        presence = 1.0
        if not is_same:
            key = make_plate(lightness, self._features.usual(place.proxy, place.proxy.box))
            matches = match(here.patches, key.patches)
            presence = max(place.certain, matches.belonging())
            if not presence:
                return None
        base, strokes = self._painter.paint(place.key, place.proxy)
        base = base if followed else None
        layers = [layer for layer in (base, strokes) if layer is not None]
        if not layers:
            return None
        planes = np.array([resize(plane, shape) for layer in layers for plane in layer])
        if is_same:
            carried = Carried(planes, np.ones_like(here.half))
        else:
            tracks = []
            if share := followed * place.tracked:
                tracks.append((self._placer.tracks(place, key.tracking, index), share))
            if followed:
                camera = matches.camera(here.half.shape)
                tracks.append((tracking.register(here.tracking, key.tracking, camera), followed))
            carried = carry(planes, key, here, matches, tracks)
        return (
            None if base is None else _bounded(carried.planes[:3], presence * min(1, 2 * followed)),
            None if strokes is None else _sharpened(carried.planes[-4:], presence),
            carried.confidence * np.float32(presence),
        )


def _followed(distance: int, distances: list[int]) -> float:
    """1 for the nearest keys, fading to 0 before another key takes this one's place among them."""
    if len(distances) <= _FOLLOWED:
        return 1
    first_out = distances[_FOLLOWED]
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
