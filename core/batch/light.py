"""Between floating-point files, which hold linear light, and all others, which are not expected to."""

import numpy as np

from rehue.color import spaces
from rehue.color.lab import srgb_to_linear
from rehue.color.paint import paint
from rehue.color.picture import Picture, RgbPicture
from rehue.media.frame import Frame, Painter
from rehue.settings import Settings


def for_format(painter: Painter, frame: Frame, suffix: str) -> Painter:
    """`painter` itself if the format `suffix` takes the frame's encoding, or else one that converts it."""
    suffix = suffix.lower()
    holds_light = suffix == ".exr" or (frame.is_float and suffix in (".tif", ".tiff"))
    if holds_light == frame.is_float or (frame.is_float and spaces.is_display(frame.picture.space)):
        return painter

    def converting(picture: Picture, out: Picture) -> None:
        channels = 4 if isinstance(picture, RgbPicture) and picture.alpha is not None else 3
        colored = RgbPicture(np.empty((*picture.shape, channels), np.float32), picture.space)
        painter(picture, colored)
        planes = np.ascontiguousarray(np.moveaxis(colored.pixels[..., :3], -1, 0))
        if not holds_light:
            spaces.to_srgb(planes, picture.space)
        elif spaces.is_display(picture.space):
            planes = srgb_to_linear(planes)
        else:
            spaces.to_linear(planes, picture.space)
        colored.pixels[..., :3] = np.moveaxis(planes, 0, -1)
        paint(colored, None, Settings(), out)

    return converting
