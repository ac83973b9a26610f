"""Chroma as a local linear function of lightness, so that it follows edges at any resolution."""

import dataclasses
from dataclasses import dataclass

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.color.bars import Box
from rehue.color.resize import resize


@dataclass(frozen=True, eq=False)
class Chroma:
    terms: Floats
    """(4, height, width) on a proxy's grid: the slopes of a and b against L / 100, then their offsets."""
    box: Box
    """Where the picture is. The bars around it stay neutral."""

    @classmethod
    def fit(cls, ab: Floats, lightness: Floats, box: Box, softness: float = 0.04) -> "Chroma":
        """The guided filter of `ab`, (h, w, 2) at any size over `box` of the proxy's `lightness`.

        Steps of lightness well under `softness`, such as grain, do not steer the color.
        """
        guide = resize(lightness[box.slices], ab.shape)
        mean, mean_square = _local_mean(guide), _local_mean(guide * guide)
        variance = mean_square - mean * mean + np.float32(softness**2)
        terms = np.zeros((4, *lightness.shape), np.float32)
        for channel in range(2):
            values = np.ascontiguousarray(ab[..., channel])
            slope = _local_mean((_local_mean(guide * values) - mean * _local_mean(values)) / variance)
            # Anchoring at the sample itself, not at the local mean, keeps detail that the guide lacks.
            terms[channel][box.slices] = resize(slope, box.shape)
            terms[channel + 2][box.slices] = resize(values - slope * guide, box.shape)
        return cls(terms, box)

    @property
    def nbytes(self) -> int:
        return self.terms.nbytes

    def at(self, lightness: Floats) -> Floats:
        """a and b, (height, width, 2), for a proxy's lightness."""
        return np.dstack(list(self.terms[:2] * lightness + self.terms[2:]))

    def graded(self, saturation: float, warmth: float) -> "Chroma":
        if saturation == 1 and warmth == 0:
            return self
        terms = self.terms * np.float32(saturation)
        for channel, toward_amber in ((2, 4), (3, 16)):
            terms[channel][self.box.slices] += warmth * toward_amber
        return dataclasses.replace(self, terms=terms)


def _local_mean(values: Array) -> Floats:
    return np.asarray(cv2.blur(values, (3, 3)))
