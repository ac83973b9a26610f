"""From a stroke to the object beneath it: evidence for each pixel, then the L1 matte."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.color.resize import resize
from rehue.edits.features import Patches
from rehue.solver.matte import l1_matte
from rehue.solver.spread import geodesic, smooth

WEIGHTS = {
    "walk": 1.27,
    "tone": 0.24,
    "edges": -1.15,
    "rare edges": -0.51,
    "other things": -0.86,
    "distance": 0.67,
    "constant": -0.03,
}
"""Log odds of being the object, for a unit of each cue. benchmarks/edits_strokes.py fits them."""
_EVIDENCE = np.float32(0.05)
"""What a unit of log odds on one pixel is worth, where a pixel's length of border on flat grey costs 1."""
_EDGE, _CHEAPEST_BORDER = np.float32(0.04), np.float32(0.05)
_TONES = 32
_BOLDNESS = 0.4
"""Log odds added at the default reach, since the border's cost always shrinks an object a little."""


class Scene(NamedTuple):
    """What every stroke on one picture shares."""

    lightness: Floats
    half: Floats
    """The lightness at half size, without grain or scratches. Cues are on its grid."""
    patches: Patches
    deepest: Floats
    """The patches' directions in the encoder's last layer, which knows objects best."""
    walk: Floats
    """The chance of stepping from each patch to each other, by their likeness."""
    right: Floats
    down: Floats


class Found(NamedTuple):
    matte: Array
    """0 to 255 on the proxy's grid."""
    distance: Floats
    """From the stroke, on the half grid, longer across edges. Strokes on one object share it by this."""


def make_scene(lightness: Floats, patches: Patches) -> Scene:
    half = resize(lightness, (lightness.shape[0] // 2, lightness.shape[1] // 2))
    directions = patches.directions(patches.mean())
    flat = directions.reshape(len(directions), -1)
    walk = np.exp((flat @ flat.T / directions.shape[1] - 1) / np.float32(0.08))
    np.fill_diagonal(walk, 1e-12)
    right, down = (np.exp(-step / _EDGE) + _CHEAPEST_BORDER for step in _steps(_median(lightness, 3)))
    walk /= walk.sum(axis=1, keepdims=True)
    return Scene(lightness, _median(half, 5), patches, directions[:, -1].copy(), walk, right, down)


def cues(scene: Scene, under: Array) -> dict[str, Floats]:
    """The evidence about each pixel of the half grid, for a stroke that covers the pixels `under`."""
    half, patches = scene.half, scene.patches
    seeds = resize(under, half.shape) > 0
    start = patches.gather(under) + np.float32(1e-12)
    start /= start.sum()
    visits = start
    for _ in range(24):
        visits = start + np.float32(0.9) * (scene.walk @ visits)
    likeness = scene.deepest @ (start @ scene.deepest)
    by_patch = np.log(visits / (visits @ start) + 0.01), likeness / max(float(likeness @ start), 1e-3)
    walk, likeness = smooth(np.array([patches.scatter(cue, half.shape) for cue in by_patch]), half, 8, 0.15)

    distance = cv2.distanceTransform((~seeds).view(np.uint8), cv2.DIST_L2, 3)
    tones = (half * (_TONES - 0.01)).clip(0, _TONES - 1).astype(np.intp)
    around = (1 - 3 * (2 * likeness - 0.9).clip(0, 1) ** 2).clip(0, 1) * np.exp(-distance / 40) * ~seeds
    right, down = _steps(half)
    usual = float((right + down)[seeds].mean()) + 0.003
    unlike = (0.7 - likeness).clip(0, 1) + np.float32(0.01)
    return {
        "walk": walk,
        "tone": np.log(_histogram(tones, seeds) / _histogram(tones, around))[tones],
        "edges": np.log(geodesic(seeds, right + 0.001, down + 0.001) + 0.03),
        "rare edges": np.log1p(
            geodesic(seeds, *((step / usual - 1).clip(0) + 0.01 for step in (right, down)))
        ),
        "other things": np.log1p(geodesic(seeds, unlike, unlike)),
        "distance": np.log(distance + 5),
        "constant": np.ones_like(half),
    }


def find_object(scene: Scene, under: Array, reach: float, quick: bool) -> Found:
    evidence = cues(scene, under)
    odds = sum(np.float32(WEIGHTS[name]) * cue for name, cue in evidence.items())
    odds = np.asarray(odds) + np.float32(_BOLDNESS + 2.5 * math.log((reach + 0.01) / (1.01 - reach)))
    cost = -_EVIDENCE * resize(odds.clip(-5, 5), under.shape)
    cost[under] = -5  # More than any border costs, so these pixels are always in.
    inside = under.copy()
    if reach > 0:
        inside |= l1_matte(cost, scene.right, scene.down, 40 if quick else 120, halvings=quick) > 0.5
        inside = _attached(inside, under, gap=round(48 * reach**2))
    soft = smooth(inside[None].astype(np.float32), scene.lightness, 1.5, 0.1)[0]
    matte = np.rint((soft * 1.3 - 0.15).clip(0, 1) * 255).astype(np.uint8)
    matte[under] = 255
    distance = np.exp(evidence["edges"]) + 0.1 * np.expm1(evidence["other things"])
    return Found(matte, distance.astype(np.float32))


def _attached(inside: Array, under: Array, gap: int) -> Array:
    """A coat continues behind a strap, but not in the same coat across the room."""
    joined = cv2.dilate(inside.view(np.uint8), np.ones((gap + 1, gap + 1), np.uint8))
    parts = np.asarray(cv2.connectedComponents(joined)[1], np.intp)
    is_touched = np.bincount(parts[under], minlength=parts.max() + 1) > 0
    return np.asarray(inside & is_touched[parts])


def _median(plane: Floats, side: int) -> Floats:
    return np.asarray(cv2.medianBlur(plane, side))


def _steps(plane: Floats) -> list[Floats]:
    """The size of the step to the right, and of the step down."""
    return [
        np.abs(np.diff(plane, axis=1, append=plane[:, -1:])),
        np.abs(np.diff(plane, axis=0, append=plane[-1:])),
    ]


def _histogram(tones: Array, weights: Array) -> Floats:
    counts = np.bincount(tones.ravel(), weights.ravel(), _TONES)
    shares = np.convolve(counts / (counts.sum() + 1e-9), [0.03, 0.22, 0.5, 0.22, 0.03], "same")
    return (shares + 1e-3).astype(np.float32)
