"""Following a key's picture by optical flow: sharp near the key. Everything is on half the proxy's grid."""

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


def flow(start: Array, end: Array) -> Floats:
    """Where each pixel of `start` is in `end`, as (x, y) steps."""
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    tracker.setFinestScale(0)
    tracker.setVariationalRefinementIterations(0)  # It doubled the time and gained nothing.
    return np.asarray(tracker.calc(start, end, None))  # type: ignore[call-overload]


def sample(plane: Array, places: Floats) -> Array:
    """The plane's values at `places`, whose last axis starts with x and y."""
    x_and_y = np.ascontiguousarray(places[..., :2])
    return np.asarray(cv2.remap(plane, x_and_y, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def mismatch(picture: Array, other: Array, places: Floats) -> Floats:
    """The squared difference between a picture and what it finds in `other`, whatever their exposure."""
    difference = (sample(other, places).astype(np.float32) - picture) / np.float32(CONTRAST)
    return np.asarray((difference - np.median(difference[::8, ::8])) ** 2)


def advance(tracks: Floats, before: Array, picture: Array, steps: Floats) -> Floats:
    """The tracks of `picture`, from those of the frame `before` it and the flow back to that."""
    doubt = mismatch(picture, before, at_rest(picture.shape)[..., :2] + steps)
    return follow(tracks, steps, doubt * np.float32(0.01))


def realign(tracks: Floats, picture: Array, key: Array) -> Floats:
    """Take out drift, wherever a direct look at the key finds better places."""
    moved = follow(tracks, flow(picture, sample(key, tracks)), np.zeros(picture.shape, np.float32))
    old, new = (cv2.blur(mismatch(picture, key, option), (9, 9)) for option in (tracks, moved))
    return np.where((new < old)[..., None], moved, tracks)


def register(picture: Array, key: Array, camera: Array) -> Floats:
    """Tracks straight from `picture` to the key, starting from a `camera` motion."""
    tracks = at_rest(picture.shape).copy()
    tracks[..., :2] = cv2.transform(np.ascontiguousarray(tracks[..., :2]), camera)
    tracks = follow(tracks, flow(picture, sample(key, tracks)), np.zeros(picture.shape, np.float32))
    for axis, side in enumerate(picture.shape[::-1]):
        tracks[..., 2] += np.maximum(-tracks[..., axis], tracks[..., axis] - (side - 1)).clip(0, 8) ** 2
    return tracks


def is_aligned(picture: Array, other: Array) -> bool:
    """Whether two pictures show the same moment, perhaps repainted: no motion explains them better."""
    still = at_rest(picture.shape)[..., :2]
    resting, moving = (mismatch(picture, other, places) for places in (still, still + flow(picture, other)))
    explained = cv2.blur(resting - 4 * moving, (9, 9))
    return bool(resting.mean() < 0.4 and (explained > 0.02).mean() < 0.002)


def pack(tracks: Floats) -> Array:
    """Half the bytes, so that the cache holds a hundred frames of several keys."""
    return np.rint((tracks - at_rest(tracks.shape)) * _PACKING).clip(-32767, 32767).astype(np.int16)


def unpack(packed: Array) -> Floats:
    return np.asarray(packed / _PACKING + at_rest(packed.shape))
