"""Whether two grey pictures are the same frame, after any scaling, compression or change of exposure."""

import cv2
import numpy as np

from rehue.arrays import Floats
from rehue.color.resize import resize

SAME = 0.995
_SHAPE = (72, 96)
_FLAT, _UNCHANGED = 0.004, 0.012


def signature(lightness: Floats) -> Floats:
    """A unit vector. Its dot product with another is their correlation, and 1 for two blank pictures."""
    small = resize(lightness, _SHAPE).ravel()
    vector = np.append(small - small.mean(), _FLAT * np.sqrt(small.size))
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


def is_same_picture(one: Floats, other: Floats) -> bool:
    return float(np.sum(signature(one) * signature(other))) > SAME


def is_identical(one: Floats, other: Floats) -> bool:
    """Whether two pictures of one size differ nowhere by more than compression would make them."""
    return bool(np.abs(cv2.blur(one - other, (3, 3))).max() < _UNCHANGED)
