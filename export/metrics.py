"""Scores of a colorization. Pictures are (height, width, 3): sRGB in 0..255, or Lab."""

import cv2
import numpy as np

from rehue.arrays import Array

_ACCURACY_RANGE = 150


def psnr(true_rgb: Array, made_rgb: Array) -> float:
    """In dB. Identical pictures score about 78, so that a mean over frames stays finite."""
    return float(10 * np.log10(255**2 / max(np.square(true_rgb - made_rgb).mean(), 1e-3)))


def _ab_distance(first: Array, second: Array) -> Array:
    return np.asarray(np.hypot(first[..., 1] - second[..., 1], first[..., 2] - second[..., 2]))


def raw_accuracy(true: Array, made: Array) -> float:
    """The percentage of pixels within a distance in ab, averaged over distances from 0 to 150."""
    return float(100 * (1 - np.minimum(_ab_distance(true, made) / _ACCURACY_RANGE, 1)).mean())


def color_consistency(true: tuple[Array, Array], made: tuple[Array, Array]) -> float:
    """The paper's CC of two consecutive frames, in percent.

    As printed, it divides by each frame's largest error, so one bad pixel raises it. Do not steer by it.
    """

    def affinity(distances: Array) -> Array:
        return np.asarray(1 / np.floor(60 * distances / (distances.max() + 1e-4) + 1))

    each = (affinity(_ab_distance(true[0], made[0])) + affinity(_ab_distance(true[1], made[1]))) / 2
    return float(100 * (each * affinity(np.abs(_ab_distance(*true) - _ab_distance(*made)))).mean())


def ciede2000(true: Array, made: Array) -> float:
    (l1, a1, b1), (l2, a2, b2) = (np.moveaxis(lab, -1, 0) for lab in (true, made))

    def vividness(chroma: Array) -> Array:
        return np.asarray(np.sqrt(chroma**7 / (chroma**7 + 25.0**7)))

    stretch = 1.5 - vividness((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2) / 2
    c1, c2 = np.hypot(a1 * stretch, b1), np.hypot(a2 * stretch, b2)
    h1, h2 = np.degrees(np.arctan2(b1, a1 * stretch)), np.degrees(np.arctan2(b2, a2 * stretch))
    turn = (h2 - h1 + 180) % 360 - 180
    hue, chroma, offset = (h1 + turn / 2) % 360, (c1 + c2) / 2, ((l1 + l2) / 2 - 50) ** 2
    waves = ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.2, 4, -63))
    hue_weight = 1 + sum(size * np.cos(np.radians(cycles * hue + phase)) for size, cycles, phase in waves)
    by_lightness = (l2 - l1) / (1 + 0.015 * offset / np.sqrt(20 + offset))
    by_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    by_hue = 2 * np.sqrt(c1 * c2) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * chroma * hue_weight)
    rotation = -2 * vividness(chroma) * np.sin(np.radians(60 * np.exp(-(((hue - 275) / 25) ** 2))))
    return float(np.sqrt(by_lightness**2 + by_chroma**2 + by_hue**2 + rotation * by_chroma * by_hue).mean())


def colorfulness(rgb: Array) -> float:
    """Hasler and Suesstrunk's measure."""
    red, green, blue = np.moveaxis(rgb, -1, 0)
    red_green, yellow_blue = red - green, (red + green) / 2 - blue
    return float(
        np.hypot(red_green.std(), yellow_blue.std()) + 0.3 * np.hypot(red_green.mean(), yellow_blue.mean())
    )


class Motion:
    """The optical flow between two true frames, along which flicker is measured."""

    def __init__(self, before: Array, after: Array) -> None:
        start, end = ((lab[..., 0] * 2.55).clip(0, 255).astype(np.uint8) for lab in (after, before))
        self._places = np.dstack([*np.indices(start.shape, np.float32)[::-1]])
        if min(start.shape) >= 16:  # The tracker refuses less.
            tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
            self._places += tracker.calc(start, end, None)  # type: ignore[call-overload]
        self._visible = np.abs(self._carried(before)[..., 0] - after[..., 0]) < 4

    def _carried(self, lab: Array) -> Array:
        return np.asarray(cv2.remap(lab, self._places, None, cv2.INTER_LINEAR, borderValue=(-99, 0, 0)))

    def flicker(self, before: Array, after: Array) -> float:
        """The mean change of smoothed a and b at the places that both frames show."""
        change = (self._carried(before) - after)[..., 1:] * self._visible[..., None]
        lengths = np.linalg.norm(cv2.GaussianBlur(change, (0, 0), 3), axis=-1)
        return float(lengths[self._visible].sum() / max(self._visible.sum(), 1))
