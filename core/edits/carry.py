"""Carrying a key's planes to another picture: by tracks where they can be trusted, by matching elsewhere."""

import functools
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
from rehue.solver.tracks import gather

# What each sign of trouble adds to a track's expected error. Fitted on the training clips.
_FINE, _BROAD, _STRETCH, _WRONG_THING, _NEW_THING = 6.0, 3.3, 0.33, 10.0, 4.5
_FLOOR, _SECOND_CHOICE = 0.25, 0.3
_MATCHED = 0.1
"""The weight of matching, against a track's one over its squared error."""
_FILL = 1.2
"""The weight of the surroundings, likewise."""
_FAINTEST = 0.05
"""On half the grid, where a dot of one pixel keeps a quarter of its strength."""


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
    planes: Floats,
    wariness: Sequence[float],
    key: Plate,
    here: Plate,
    matches: Matches,
    tracks: Sequence[tuple[Floats, float]],
    is_sparse: bool = False,
) -> Carried:
    """`planes` lie over the key's proxy. Each has a wariness, up to 1, of spreading to strange things.

    `tracks` are (tracks, share of their full weight). Of two, the first came frame by frame.
    Sparse planes matter only where the last of them is strong, and may be left at 0 elsewhere.
    """
    half = here.half.shape
    small = np.array([resize(plane, half) for plane in planes])
    novelty = here.patches.scatter((1 - matches.best) ** 2, half)
    trust, total = np.zeros(half, np.float32), _MATCHED * matches.fetch(small, key.half, here.half)
    routes, floor = [], _FLOOR
    for track, share in tracks:
        places = np.ascontiguousarray(np.moveaxis(track[..., :2], -1, 0))
        steps = places - _grid(half)
        weight = share / (floor + _NEW_THING * novelty + _error(track, steps, key, here, matches)) ** 2
        floor += _SECOND_CHOICE * share
        trust += weight
        gather(small, places, weight, total)
        routes.append((steps, weight))
    # The weight of leaving the automatic color: for things unlike the key's, more so if seen to enter.
    strange = 0.25 * novelty**2
    if len(tracks) > 1:
        strange += tracks[0][1] * (tracks[0][0][..., 2] / 4).clip(max=1) * (1.3 * novelty - 0.08).clip(0)
    # Trusted pixels fill their untrusted neighbors of the same tone.
    spread = smooth(np.concatenate([total, [trust + _MATCHED, strange]]), here.half, 4, 0.1)
    all_weight = _FILL + trust
    filled = _FILL / all_weight
    fills = [
        filled * plane / (spread[-2] + care * spread[-1])
        for plane, care in zip(spread[:-2], wariness, strict=True)
    ]
    matters = fills[-1] + total[-1] / all_weight > _FAINTEST if is_sparse else np.ones(half, bool)
    result = _in_full(planes, fills, [(steps, weight / all_weight) for steps, weight in routes], matters)
    sure = trust / (trust + 0.5)
    return Carried(result, sure + (1 - sure) * (0.5 - 2 * novelty).clip(0))


def _in_full(
    planes: Floats, fills: list[Floats], routes: list[tuple[Floats, Floats]], matters: Array
) -> Floats:
    """The planes fetched at their own size, over `fills`, in the box around what `matters`."""
    result = np.zeros_like(planes)
    left, top, width, height = cv2.boundingRect(cv2.dilate(matters.view(np.uint8), np.ones((5, 5))))
    if not width:
        return result
    box, shape = np.s_[top : top + height, left : left + width], (2 * height, 2 * width)
    doubled = np.s_[:, 2 * top : 2 * (top + height), 2 * left : 2 * (left + width)]
    part = np.array([resize(fill[box], shape) for fill in fills])
    for steps, weight in routes:
        places = np.array([resize(2 * step[box], shape) for step in steps]) + _grid(planes.shape[1:])[doubled]
        gather(planes, places, resize(weight[box], shape), part)
    result[doubled] = part
    return result


def _error(track: Floats, steps: Floats, key: Plate, here: Plate, matches: Matches) -> Floats:
    mismatch = tracking.mismatch(here.tracking, key.tracking, track)
    stretch = np.zeros_like(mismatch)
    for step in steps:
        stretch += cv2.Sobel(step, -1, 0, 1, scale=1 / 8) ** 2 + cv2.Sobel(step, -1, 1, 0, scale=1 / 8) ** 2
    return np.asarray(
        track[..., 2]
        + _FINE * cv2.blur(mismatch, (3, 3))
        + _BROAD * cv2.blur(mismatch, (11, 11))
        + _STRETCH * cv2.blur(np.minimum(stretch, 4), (5, 5))
        + _WRONG_THING * matches.shortfall(track) ** 2
    )


@functools.lru_cache(4)
def _grid(shape: tuple[int, ...]) -> Floats:
    """Each pixel's x and y."""
    return np.ascontiguousarray(np.indices(shape, np.float32)[::-1])
