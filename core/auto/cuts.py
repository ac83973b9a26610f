"""Cuts and flash frames in grey, flickering film, judged from a few thumbnails."""

import cv2
import numpy as np

from rehue.arrays import Floats

_MARGIN = 6
_FLAT = 0.01**2
_BLOCK, _PLAIN = 8, 0.015**2
_SMALLEST_CUT, _SPREAD_CUT, _SURE_CUT = 0.15, 0.25, 0.5
_SAME_SHOT, _UNRELATED = 0.3, 0.6


def distance(before: Floats, after: Floats) -> float:
    """One minus the best correlation of two thumbnails under a small shift. Exposure does not count."""
    unshifted = np.cov(before.ravel(), after.ravel()) + _FLAT
    best = float(unshifted[0, 1] / np.sqrt(unshifted[0, 0] * unshifted[1, 1]))
    center = after[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    if best < 0.95 and min(center.var(), before.var()) > _FLAT:
        best = max(best, float(cv2.matchTemplate(before, center, cv2.TM_CCOEFF_NORMED).max()))
    return 1 - best


def stands_out(across: float, beside: list[float]) -> bool:
    """Whether a step of distance `across` is too large for motion, given the two steps on each side.

    Fast motion makes every step large, or every second one where frames repeat. The second largest is
    the yardstick, because the largest may be the other cut of a very short shot. Where frames have nothing
    in common, as in a rapid montage or a whip pan, color must not be shared whatever the cause.
    """
    yardstick = sorted(beside)[-2] if len(beside) == 4 else max(beside, default=0)
    return across > min(max(_SMALLEST_CUT, 1.7 * yardstick + 0.08), _UNRELATED)


def is_widespread(across: float, before: Floats, after: Floats) -> bool:
    """Whether a step changes most of the picture.

    Captions that stay over a cut make its distance small, and a hand or a blotch makes a large one.
    """
    first, second = _blocks(before), _blocks(after)
    variances = (first * first).mean(axis=1), (second * second).mean(axis=1)
    kept = ((first * second).mean(axis=1) + _PLAIN) / np.sqrt(
        (variances[0] + _PLAIN) * (variances[1] + _PLAIN)
    )
    detailed = kept[np.maximum(*variances) > _PLAIN]
    changed = 1 - float(np.median(detailed)) if detailed.size else 0
    return across > _SURE_CUT or across * changed > _SPREAD_CUT**2


def _blocks(thumbnail: Floats) -> Floats:
    height, width = thumbnail.shape
    blocks = (
        thumbnail.reshape(height // _BLOCK, _BLOCK, width // _BLOCK, _BLOCK)
        .swapaxes(1, 2)
        .reshape(-1, _BLOCK**2)
    )
    return np.asarray(blocks - blocks.mean(axis=1, keepdims=True))


def is_flash(before: Floats, frame: Floats, after: Floats) -> bool:
    """Whether `frame` is one overexposed frame inside a shot."""
    level = frame.mean()
    if level - max(before.mean(), after.mean()) < 0.2 or distance(before, after) > _SAME_SHOT:
        return False
    return bool(level > 0.85 or distance(before, frame) < 0.5)
