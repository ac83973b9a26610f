"""Finding the strokes in a picture painted elsewhere."""

import numpy as np

from rehue.arrays import Array
from rehue.color.picture import Picture, RgbPicture
from rehue.color.proxy import Proxy
from rehue.color.resize import resize


def marks_layer(marks: RgbPicture, picture: Picture, proxy: Proxy) -> Array:
    pixels = marks.pixels / marks.white
    alpha = pixels[..., 3:] if pixels.shape[2] == 4 else np.ptp(pixels, axis=2, keepdims=True) > 0.05
    small = resize(np.dstack([pixels[..., :3] * alpha, alpha]), proxy.lightness.shape)
    layer = small / np.maximum(small[..., 3:], 1e-6) * (small[..., 3:] > 0.4)
    return np.rint(layer * 255).astype(np.uint8)
