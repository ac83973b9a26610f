"""Following a key's picture by optical flow: sharp near the key. Everything is on half the proxy's grid."""

import functools

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.auto.steady import tracking_picture
from rehue.color.resize import resize
from rehue.solver.tracks import at_rest, follow

CONTRAST = 48
"""The standard deviation of a tracking picture."""
_PACKING = np.float32(64)


def half_picture(lightness: Floats) -> Array:
    half = resize(lightness, (lightness.shape[0] // 2, lightness.shape[1] // 2))
    return np.asarray(tracking_picture(half))


def flow(start: Array, end: Array, rough: bool = False) -> Floats:
    """Where each pixel of `start` is in `end`, as (x, y) steps."""
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    tracker.setFinestScale(int(rough))
    tracker.setVariationalRefinementIterations(0)  # It doubled the time and gained nothing.
    return np.asarray(tracker.calc(start, end, None))  # type: ignore[call-overload]


def places_in(picture: Array, other: Array) -> Floats:
    """Roughly where each pixel of `picture` is in `other`."""
    return _places(picture.shape) + flow(picture, other, rough=True)


def sample(plane: Array, places: Floats) -> Array:
    """The plane's values at `places`, whose last axis starts with x and y."""
    x, y = cv2.split(places)[:2]
    return np.asarray(cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def mismatch(picture: Array, other: Array, places: Floats) -> Floats:
    """The squared difference between a picture and what it finds in `other`, whatever their exposure."""
    found = sample(other, places)
    # The gain and offset are fitted robustly, because an intruder changes a picture's own mean and contrast.
    these, those = (values[::8, ::8].ravel().astype(np.float32) for values in (picture, found))
    gain, offset = 1.0, float(np.median(these - those))
    for _ in range(3):
        weights = 1 / (9 + (these - gain * those - offset) ** 2)
        weights /= weights.sum()
        centered = those - weights @ those
        gain = min(max(float(weights @ (centered * these) + 1) / float(weights @ centered**2 + 1), 0.5), 2)
        offset = float(weights @ (these - gain * those))
    terms = found, gain / CONTRAST, picture, -1 / CONTRAST, offset / CONTRAST
    return np.asarray(cv2.addWeighted(*terms, dtype=cv2.CV_32F) ** 2, np.float32)


def advance(tracks: Floats, before: Array, picture: Array, steps: Floats) -> Floats:
    """The tracks of `picture`, from those of the frame `before` it and the flow back to that."""
    doubt = mismatch(picture, before, _places(picture.shape) + steps)
    return follow(tracks, steps, doubt * np.float32(0.01))


def realign(tracks: Floats, picture: Array, key: Array) -> Floats:
    """Take out drift, wherever a direct look at the key finds better places."""
    moved = follow(tracks, flow(picture, sample(key, tracks)), np.zeros(picture.shape, np.float32))
    old, new = (cv2.blur(mismatch(picture, key, option), (9, 9)) for option in (tracks, moved))
    return np.where((new < old)[..., None], moved, tracks)


def register(picture: Array, key: Array, camera: Array, rough: bool = False) -> Floats:
    """Tracks straight from `picture` to the key, starting from a `camera` motion."""
    mode = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(key, camera, picture.shape[::-1], flags=mode, borderMode=cv2.BORDER_REPLICATE)
    x, y = cv2.split(cv2.transform(_places(picture.shape) + flow(picture, moved, rough), camera))
    height, width = picture.shape
    beyond = np.maximum(np.maximum(-x, x - (width - 1)), np.maximum(-y, y - (height - 1)))
    return np.asarray(cv2.merge([x, y, beyond.clip(0, 8) ** 2]))


def is_aligned(picture: Array, other: Array) -> bool:
    """Whether two pictures show the same moment, perhaps repainted: no motion explains them better."""
    still = _places(picture.shape)
    resting, moving = (mismatch(picture, other, places) for places in (still, still + flow(picture, other)))
    explained = cv2.blur(resting - 4 * moving, (9, 9))
    return bool(resting.mean() < 0.4 and (explained > 0.02).mean() < 0.002)


@functools.lru_cache(4)
def _places(shape: tuple[int, ...]) -> Floats:
    return np.ascontiguousarray(at_rest(shape)[..., :2])


def pack(tracks: Floats) -> Array:
    """Half the bytes, so that the cache holds a hundred frames of several keys."""
    return np.rint((tracks - at_rest(tracks.shape)) * _PACKING).clip(-32767, 32767).astype(np.int16)


def unpack(packed: Array) -> Floats:
    return np.asarray(packed / _PACKING + at_rest(packed.shape))
