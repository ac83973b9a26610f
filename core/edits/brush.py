"""Strokes as pixels on a proxy's grid."""

import dataclasses

import cv2
import numpy as np

from rehue.arrays import Array
from rehue.edits import embedded
from rehue.edits.document import Key, Stroke

_SUBPIXEL_BITS = 4


def covered(stroke: Stroke, shape: tuple[int, ...]) -> Array:
    """The pixels under the brush."""
    height, width = shape[:2]
    places = (np.array(stroke.points) * (width, height) - 0.5).clip(-30000, 30000)
    points = np.rint(np.vstack([places, places[-1:]]) * 2**_SUBPIXEL_BITS).astype(np.int32)
    canvas = np.zeros((height, width), np.uint8)
    thickness = max(1, round(2 * stroke.radius * height))
    cv2.polylines(canvas, [points], False, (1,), thickness, cv2.LINE_8, _SUBPIXEL_BITS)
    return canvas.view(bool)


def erased(key: Key, eraser: Stroke, shape: tuple[int, ...]) -> Key:
    """The key without the strokes and marks that the eraser touches."""
    under = covered(eraser, shape)
    strokes = tuple(stroke for stroke in key.strokes if not (covered(stroke, shape) & under).any())
    marks = key.marks
    if marks:
        layer = embedded.decode_layer(marks)
        _, parts = cv2.connectedComponents(np.ascontiguousarray(layer[..., 3]))
        layer[np.isin(parts, parts[covered(eraser, layer.shape)])] = 0
        marks = embedded.encode_layer(layer) if layer.any() else None
    return dataclasses.replace(key, strokes=strokes, marks=marks)


def srgb(color: str) -> Array:
    """#rrggbb as three values in 0..1."""
    return np.frombuffer(bytes.fromhex(color[1:]), np.uint8) / np.float32(255)
