"""Pictures that show the edits themselves, drawn into a frame of any kind."""

import cv2
import numpy as np

from rehue.arrays import Floats
from rehue.color import spaces
from rehue.color.lab import srgb_to_linear
from rehue.color.picture import Picture
from rehue.color.resize import resize
from rehue.edits import brush, embedded
from rehue.edits.document import Key

_BAND_ROWS = 64


def overlay(picture: Picture, rgba: Floats, turns: int) -> None:
    """Lay sRGB and alpha, (height, width, 4) on the proxy's grid, over `picture`."""
    height, width = picture.shape
    stored = np.ascontiguousarray(np.rot90(rgba, -turns))
    stored[..., :3] = stored[..., :3] if spaces.is_display(picture.space) else srgb_to_linear(stored[..., :3])
    planes = np.ascontiguousarray(np.moveaxis(stored, -1, 0))
    if not spaces.is_display(picture.space):
        spaces.from_linear(planes[:3], picture.space)
    planes[:3] *= planes[3]
    down, across = planes.shape[1] / height, planes.shape[2] / width
    mode = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for top in range(0, height, _BAND_ROWS):
        band = np.empty((3, min(_BAND_ROWS, height - top), width), np.float32)
        picture.load(top, band)
        place = np.array([[across, 0, across / 2 - 0.5], [0, down, (top + 0.5) * down - 0.5]])
        size = width, band.shape[1]
        *color, alpha = (
            cv2.warpAffine(plane, place, size, flags=mode, borderMode=cv2.BORDER_REPLICATE)
            for plane in planes
        )
        picture.store(top, band * (1 - alpha) + np.stack(color), picture)


def matte_layer(matte: Floats) -> Floats:
    return np.dstack([matte, matte, matte, np.ones_like(matte)])


def confidence_layer(confidence: Floats) -> Floats:
    """Red where another key is needed."""
    layer = np.empty((*confidence.shape, 4), np.float32)
    layer[..., :3], layer[..., 3] = (1, 0.1, 0.1), 0.6 * (1 - confidence)
    return layer


def strokes_layer(key: Key, shape: tuple[int, ...]) -> Floats:
    """Each stroke in its own color, and protect strokes in black and white stripes."""
    layer = np.zeros((*shape, 4), np.float32)
    if key.marks:
        layer = resize(embedded.decode_layer(key.marks), shape) / np.float32(255)
    stripes = np.indices(shape).sum(axis=0) // 3 % 2
    for stroke in key.strokes:
        under = brush.covered(stroke, shape)
        layer[under, :3] = stripes[under, None] if stroke.kind == "protect" else brush.srgb(stroke.color)
        layer[under, 3] = stroke.kind != "erase"
    # A stroke has its object's color, so only a rim shows it.
    rim = (cv2.dilate(layer[..., 3], np.ones((3, 3))) > 0.5) & (layer[..., 3] <= 0.5)
    layer[rim] = 1, 1, 1, 0.8
    return layer
