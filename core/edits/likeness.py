"""Whether two grey pictures are the same frame, after any scaling, compression or change of exposure."""

import numpy as np

from rehue.arrays import Floats
from rehue.color.resize import resize

SAME = 0.995
_SHAPE = (72, 96)
_FLAT = 0.004


def signature(lightness: Floats) -> Floats:
    """A unit vector. Its dot product with another is their correlation, and 1 for two blank pictures."""
    small = resize(lightness, _SHAPE).ravel()
    vector = np.append(small - small.mean(), _FLAT * np.sqrt(small.size))
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


def is_same_picture(one: Floats, other: Floats) -> bool:
    return float(np.sum(signature(one) * signature(other))) > SAME
