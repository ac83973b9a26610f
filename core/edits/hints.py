"""Dots of many colors as samples of the whole picture: each corrects whatever looks like its own place."""

import numpy as np

from rehue.arrays import Array, Floats
from rehue.color.resize import resize
from rehue.edits.features import Patches
from rehue.solver.spread import smooth

_COMPONENTS = 12
# How much a difference in each trait separates two pixels. Fitted on photos with 10 and 100 random dots.
_FEATURE, _TONE, _BROAD_TONE, _COLOR, _PLACE = 0.17, 0.65, 0.6, 0.018, 0.0006
_NOISE = 3e-4
_PIXELS_AT_ONCE = 4096


def hinted(lightness: Floats, patches: Patches, ab: Floats, dots: list[tuple[Array, Floats]]) -> Floats:
    """`ab`, (height, width, 2), corrected by kriging. A dot is its pixels' flat indices, and its a and b."""
    shape = lightness.shape[0] // 2, lightness.shape[1] // 2
    traits = _traits(resize(lightness, shape), patches, resize(ab, shape))
    known, errors = [], []
    for pixels, color in dots:
        rows, columns = np.unravel_index(pixels, lightness.shape)
        known.append(
            traits[(rows // 2).clip(max=shape[0] - 1), (columns // 2).clip(max=shape[1] - 1)].mean(0)
        )
        errors.append(color - ab[rows, columns].mean(axis=0))
    samples = np.array(known, np.float64)
    shares = np.linalg.solve(_kernel(samples, samples) + _NOISE * np.eye(len(samples)), np.array(errors))
    flat = traits.reshape(-1, traits.shape[2])
    parts = np.array_split(flat, len(flat) // _PIXELS_AT_ONCE + 1)
    correction = np.concatenate([_kernel(part.astype(np.float64), samples) @ shares for part in parts])
    planes = np.moveaxis(resize(correction.reshape(*shape, 2), lightness.shape), -1, 0)
    return np.asarray(ab + np.dstack(list(smooth(planes, lightness, 4, 0.1))))


def _traits(lightness: Floats, patches: Patches, ab: Floats) -> Floats:
    planes = [_BROAD_TONE * lightness]
    for layer in np.moveaxis(patches.directions(patches.mean()), 1, 0):
        axes = np.linalg.eigh(layer.T @ layer)[1][:, -_COMPONENTS:]
        planes += [_FEATURE * patches.scatter(values, lightness.shape) for values in (layer @ axes).T]
    broad = smooth(np.array(planes), lightness, 8, 0.15)
    return np.dstack(
        [*broad, _TONE * lightness, _COLOR * ab, *(_PLACE * np.indices(lightness.shape, np.float32))]
    )


def _kernel(these: Array, those: Array) -> Array:
    squares = (these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1) - 2 * these @ those.T
    return np.asarray(np.exp(-np.sqrt(squares.clip(0))))
