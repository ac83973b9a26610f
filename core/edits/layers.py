"""One frame's edits as layers: blended among keys, steadied, and laid over the automatic color."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.color.chroma import Chroma
from rehue.color.resize import resize
from rehue.edits import tracking
from rehue.solver.tracks import gather

_SURROUNDINGS = 25
_MISMATCH = 0.1
"""The squared difference of two tracking pictures at which a neighbor's weight has halved."""


class Layers(NamedTuple):
    """Premultiplied planes on the frame's proxy: a, b and cover, and for strokes also their claim."""

    base: Floats | None
    strokes: Floats | None
    confidence: Floats
    """From 0 to 1, on half the proxy's grid."""
    distance: float
    """In frames, from the nearest key."""
    tracking: Array


class Result(NamedTuple):
    chroma: Chroma
    matte: Floats
    confidence: Floats
    score: float | None


class Blend:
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


def steadied(own: Layers, neighbors: Sequence[Layers]) -> Layers:
    """Average out what matching decides anew in each frame. The finest detail stays the frame's own."""
    shape, strength = own.tracking.shape, np.float32(min(1, own.distance / 2))
    routes = []
    for other in neighbors:
        places = tracking.places_in(own.tracking, other.tracking)
        mismatch = cv2.blur(tracking.mismatch(own.tracking, other.tracking, places), (3, 3))
        routes.append(
            (np.array(cv2.split(places), np.float32), strength / (1 + np.square(mismatch / _MISMATCH)))
        )

    def halved(planes: Floats) -> Floats:
        return np.array([resize(plane, shape) for plane in planes])

    def steady(planes: Floats | None, others: list[Floats | None]) -> Floats | None:
        if planes is None:
            return None
        small = halved(planes)
        total, weights = small.copy(), np.ones(shape, np.float32)
        for other, (places, weight) in zip(others, routes, strict=True):
            if other is not None:
                gather(halved(other), places, weight, total)
                weights += weight
        change = total / weights - small
        return np.asarray(planes + [resize(plane, planes.shape[1:]) for plane in change])

    base = steady(own.base, [other.base for other in neighbors])
    return own._replace(base=base, strokes=steady(own.strokes, [other.strokes for other in neighbors]))


def compose(chroma: Chroma, lightness: Floats, layers: Layers) -> Result:
    ab, matte = chroma.terms[:2] * lightness + chroma.terms[2:], np.zeros_like(lightness)
    base, strokes, confidence = layers[:3]
    if strokes is not None:  # Steadying leaves a faint ring around a moving edge.
        strokes = strokes * (((strokes[3] - 0.1) * 1.25).clip(0, 1) / np.maximum(strokes[3], 0.1))
    for layer in (base, strokes):
        if layer is not None:
            ab = layer[:2] + (1 - layer[2]) * ab
            matte = layer[2].clip(0, 1) + (1 - layer[2].clip(0, 1)) * matte
    fitted = Chroma.fit(np.moveaxis(ab, 0, -1)[chroma.box.slices], lightness, chroma.box)
    is_touched = cv2.dilate((matte > 0).view(np.uint8), np.ones((3, 3))).view(bool)
    edited = Chroma(np.where(is_touched, fitted.terms, chroma.terms), chroma.box)
    # Strokes are judged on and around their objects, which may have grown. If those are lost, by the rest.
    matters: Array = np.ones_like(confidence)
    if strokes is not None:
        matters = cv2.dilate(resize(strokes[3], confidence.shape), np.ones((_SURROUNDINGS,) * 2)) + 0.002
    score = float((confidence * matters).sum() / matters.sum())
    return Result(edited, matte, confidence, score if base is None else min(score, float(confidence.mean())))
