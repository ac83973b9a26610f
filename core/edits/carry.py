"""Carrying a key's planes to another picture: by tracks where they can be trusted, by matching elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.color.resize import resize
from rehue.edits import tracking
from rehue.edits.features import Patches
from rehue.edits.matching import Matches
from rehue.solver.spread import smooth
from rehue.solver.tracks import at_rest

# What each sign of trouble adds to a track's expected error. Fitted on the training clips.
_FINE, _BROAD, _STRETCH, _WRONG_THING, _NEW_THING = 6.0, 3.3, 0.33, 10.0, 4.5
_FLOOR, _SECOND_CHOICE = 0.25, 0.3
_MATCHED = 0.1
"""The weight of matching, against a track's one over its squared error."""


class Plate(NamedTuple):
    """A grey picture, in the forms that carrying needs."""

    half: Floats
    """Its lightness on half the proxy's grid."""
    tracking: Array
    patches: Patches


class Carried(NamedTuple):
    planes: Floats
    """(count, height, width) on the proxy's grid."""
    confidence: Floats
    """From 0 to 1, on half that grid."""


def make_plate(lightness: Floats, patches: Patches) -> Plate:
    picture = tracking.half_picture(lightness)
    return Plate(resize(lightness, picture.shape), picture, patches)


def carry(
    planes: Floats, key: Plate, here: Plate, matches: Matches, tracks: Sequence[tuple[Floats, float]]
) -> Carried:
    """`planes` lie over the key's proxy. `tracks` are (tracks, share of their full weight), best first."""
    half, full = here.half.shape, here.patches.shape
    small = np.array([resize(plane, key.half.shape) for plane in planes])
    novelty = here.patches.scatter((1 - matches.best) ** 2, half)
    trust, total = np.zeros(half, np.float32), _MATCHED * matches.fetch(small, key.half, here.half)
    weights, floor = [], _FLOOR
    for places, share in tracks:
        weights.append(share / (floor + _NEW_THING * novelty + _error(places, key, here, matches)) ** 2)
        floor += _SECOND_CHOICE * share
        trust += weights[-1]
        total += weights[-1] * np.array([tracking.sample(plane, places) for plane in small])
    # Trusted pixels fill their untrusted neighbors of the same tone.
    spread = smooth(np.concatenate([total, trust[None] + _MATCHED]), here.half, 4, 0.1)
    result = np.array([resize(plane, full) for plane in spread[:-1] / (spread[-1] * (1 + trust))])
    for (places, _), weight in zip(tracks, weights, strict=True):
        fine = _fine(places, full)
        fine_weight = resize(weight / (1 + trust), full)
        for plane, out in zip(planes, result, strict=True):
            out += fine_weight * tracking.sample(plane, fine)
    sure = spread[-1] / (spread[-1] + 0.5)
    return Carried(result, sure + (1 - sure) * (0.5 - 2 * novelty).clip(0))


def _error(tracks: Floats, key: Plate, here: Plate, matches: Matches) -> Floats:
    mismatch = tracking.mismatch(here.tracking, key.tracking, tracks)
    steps = tracks[..., :2] - at_rest(tracks.shape)[..., :2]
    slopes = cv2.Sobel(steps, -1, 0, 1, scale=1 / 8) ** 2 + cv2.Sobel(steps, -1, 1, 0, scale=1 / 8) ** 2
    return np.asarray(
        tracks[..., 2]
        + _FINE * cv2.blur(mismatch, (3, 3))
        + _BROAD * cv2.blur(mismatch, (11, 11))
        + _STRETCH * cv2.blur(np.minimum(slopes[..., 0] + slopes[..., 1], 4), (5, 5))
        + _WRONG_THING * matches.shortfall(tracks) ** 2
    )


def _fine(tracks: Floats, shape: tuple[int, ...]) -> Floats:
    """The places on the proxy's own grid."""
    steps = tracks[..., :2] - at_rest(tracks.shape)[..., :2]
    return resize(2 * steps, shape) + at_rest(shape)[..., :2]
