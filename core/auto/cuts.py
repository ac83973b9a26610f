"""Cuts and flash frames in grey, flickering film, judged from a few thumbnails."""

import cv2
import numpy as np

from rehue.arrays import Floats

_MARGIN = 6
_FLAT = 0.01**2
_CUT_DISTANCE, _CUT_CONTRAST = 0.3, 0.22


def distance(before: Floats, after: Floats) -> float:
    """One minus the best correlation of two thumbnails under a small shift. Exposure does not count."""
    unshifted = np.cov(before.ravel(), after.ravel()) + _FLAT
    best = float(unshifted[0, 1] / np.sqrt(unshifted[0, 0] * unshifted[1, 1]))
    center = after[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    if best < 0.95 and min(center.var(), before.var()) > _FLAT:
        best = max(best, float(cv2.matchTemplate(before, center, cv2.TM_CCOEFF_NORMED).max()))
    return 1 - best


def is_cut(across: float, beside: list[float]) -> bool:
    """Whether a step of distance `across` is a cut, given the steps before and after it.

    Fast motion makes every step large. The calmer neighbor is the yardstick, because the other may
    be the second cut of a one-frame shot.
    """
    return across > _CUT_DISTANCE and across - min(beside, default=0) > _CUT_CONTRAST


def is_flash(before: Floats, frame: Floats, after: Floats) -> bool:
    """Whether `frame` is one overexposed frame inside a shot."""
    level = frame.mean()
    if level - max(before.mean(), after.mean()) < 0.2 or distance(before, after) > _CUT_DISTANCE:
        return False
    return bool(level > 0.85 or distance(before, frame) < 0.5)
