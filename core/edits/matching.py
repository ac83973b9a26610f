"""Finding a key's content in another picture by the encoder's features: coarse, but at any distance."""

from typing import NamedTuple

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.edits.features import Patches

_LAYER_SHARES = np.array([3, 1, 3], np.float32)[:, None] / 7
_TEMPERATURE = np.float32(0.03)
_SOFTNESS = 0.001
_NEW, _KNOWN = 0.22, 0.55
"""The similarity of a patch's best match, between which it starts to count."""
_UNRELATED, _RELATED = 0.52, 0.62
"""Mean similarity. In the training clips, other scenes stayed under 0.54 and a key's own shot over 0.57."""


class Matches(NamedTuple):
    here: Patches
    there: Patches
    similarity: Floats
    """The cosine between each patch here and each patch of the key."""

    @property
    def best(self) -> Floats:
        return np.asarray(self.similarity.max(axis=1))

    def belonging(self) -> float:
        """From 0, another scene, to 1, the key's own."""
        return float(np.interp(self.best.mean(), (_UNRELATED, _RELATED), (0, 1)))

    def fetch(self, planes: Floats, key_lightness: Floats, lightness: Floats) -> Floats:
        """The key's `planes`, (count, ...), where they belong on `lightness`, fading to 0 on new things.

        Each patch brings its values as a linear function of lightness, so edges finer than a patch hold.
        """
        moments = [key_lightness, key_lightness**2, *planes, *(planes * key_lightness)]
        best = self.best
        shares = np.exp(np.maximum((self.similarity - best[:, None]) / _TEMPERATURE, -30))
        shares /= shares.sum(axis=1, keepdims=True)
        mean, mean_square, *rest = np.array([self.there.gather(moment) for moment in moments]) @ shares.T
        values, products = np.split(np.array(rest), 2)
        slopes = (products - values * mean) / (mean_square - mean**2 + _SOFTNESS)
        known = np.interp(best, (_NEW, _KNOWN), (0, 1)).astype(np.float32)
        # A pixel far from the tone of what its patch matched is something else.
        deviation = self.here.scatter(np.sqrt((mean_square - mean**2).clip(0)) + 0.03, lightness.shape)
        away = np.square((lightness - self.here.scatter(mean, lightness.shape)) / (3 * deviation))
        fetched = np.array(
            [
                self.here.scatter(known * slope, lightness.shape) * lightness
                + self.here.scatter(known * (value - slope * mean), lightness.shape)
                for slope, value in zip(slopes, values, strict=True)
            ]
        )
        return np.asarray(fetched / (1 + away * away))

    def camera(self, shape: tuple[int, ...]) -> Array:
        """The shift, turn and zoom, (2, 3), that best leads from here to the key on a grid of `shape`."""
        partners = self.similarity.argmax(axis=1)
        is_mutual = self.similarity.argmax(axis=0)[partners] == np.arange(len(partners))
        starts, ends = (
            centers[is_mutual] * np.array(shape[::-1], np.float32) - 0.5
            for centers in (self.here.centers(), self.there.centers()[partners])
        )
        motion = (
            cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=10)[0] if len(ends) > 5 else None
        )
        return np.eye(2, 3) if motion is None or not np.isfinite(motion).all() else np.asarray(motion)

    def shortfall(self, places: Floats) -> Floats:
        """How much worse than its best match each pixel's place in the key is."""
        shape = places.shape[:2]
        rows, columns = np.indices(shape)[:, ::2, ::2]
        here = self.here.patch_at(columns, rows, shape)
        there = self.there.patch_at(places[::2, ::2, 0], places[::2, ::2, 1], shape)
        gap = cv2.blur(self.best[here] - self.similarity[here, there], (5, 5))
        return np.asarray(cv2.resize(gap, shape[::-1]))


def directions(patches: Patches, origin: Floats) -> Floats:
    """Rows whose dot products are similarities. `origin` is the mean of the searched picture."""
    vectors = patches.directions(origin * np.float32(0.5))
    vectors *= np.sqrt(_LAYER_SHARES)
    return vectors.reshape(len(vectors), -1)


def match(here: Patches, key: Patches) -> Matches:
    origin = key.mean()
    return Matches(here, key, directions(here, origin) @ directions(key, origin).T)
