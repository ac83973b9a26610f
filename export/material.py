"""Finding usable color photos and clip windows in a user's folders."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from rehue.arrays import Array
from rehue.color.lab import srgb_to_lab
from rehue.color.monochrome import color_content
from rehue.color.resize import resize

_SHORT_SIDE = 320
_LEAST_COLOR = 5.0
"""Stricter than the engine's test: faded and toned pictures teach a model that old means brown."""


def is_colorful(rgb: Array) -> bool:
    return color_content(srgb_to_lab(resize(rgb, (72, 96)) / 255)) >= _LEAST_COLOR


def load_photo(path: Path) -> list[Array] | None:
    try:
        with Image.open(path) as image:
            image.draft("RGB", (_SHORT_SIDE, _SHORT_SIDE))
            photo = ImageOps.exif_transpose(image).convert("RGB")
    except OSError:
        return None
    rgb = np.asarray(photo.reduce(max(1, min(photo.size) // _SHORT_SIDE)))
    return [rgb] if is_colorful(rgb) else None
