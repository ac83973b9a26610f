"""Resampling of small float pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

from rehue.arrays import Array, Floats


def resize(picture: Array, shape: Sequence[int]) -> Floats:
    """Resample to `shape` (height, width, ...): by area when shrinking, bilinearly otherwise."""
    height, width = shape[:2]
    shrinking = height <= picture.shape[0] and width <= picture.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(np.asarray(picture, np.float32), (width, height), interpolation=method))
