"""FFmpeg's frames seen as pictures, in place wherever their layout permits."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rehue.arrays import Array
from rehue.color.picture import BT601, BT709, BT2020, RgbPicture, YuvPicture
from rehue.media.frame import Frame, Painter
from rehue.media.libav import av

# FFmpeg's numbers for color tags.
RGB, REC709, UNTAGGED, PAL, NTSC = 0, 1, 2, 5, 6
LIMITED, FULL = 1, 2
_MATRICES = {REC709: BT709, 4: (0.3, 0.11), PAL: BT601, NTSC: BT601, 7: (0.212, 0.087), 9: BT2020, 10: BT2020}
_PLANAR = re.compile(r"(yuv[aj]?4[0-4][0-4]p|gbra?p|gray)(\d+le)?")
_PACKED = {"rgb24": "rgb", "bgr24": "bgr", "bgr0": "bgr0", "bgra": "bgra", "rgba": "rgba"}


@dataclass(frozen=True)
class Layout:
    bits: int
    is_rgb: bool
    is_grey: bool
    has_alpha: bool
    across: int = 1
    down: int = 1
    """Pixels to a chroma sample."""

    @staticmethod
    @functools.cache
    def of(name: str) -> "Layout":
        format = av.VideoFormat(name)
        has_alpha = any(part.is_alpha for part in format.components) or name.startswith("ya")
        is_rgb = format.is_rgb or format.has_palette
        is_grey = not is_rgb and len(format.components) < 3
        bits = max(8, *(part.bits for part in format.components))
        across, down = 16 // format.chroma_width(16), 16 // format.chroma_height(16)
        return Layout(bits, is_rgb, is_grey, has_alpha and not format.has_palette, across, down)

    def nearest(self, names: Iterable[str], prefer: str = "") -> str:
        """The format among `names` that loses least of this layout, and then wastes least."""

        def cost(name: str) -> tuple[object, ...]:
            other = Layout.of(name)
            coarser = other.across > self.across or other.down > self.down
            return (
                self.has_alpha > other.has_alpha,
                max(self.bits - other.bits, 0),
                coarser * other.across * other.down,
                (self.is_rgb, self.is_grey) != (other.is_rgb, other.is_grey),
                other.has_alpha,
                other.bits,
                -other.across * other.down,
                name != prefer,
                "j" in name,
                name,
            )

        return min(filter(is_viewable, names), key=cost)


@dataclass(frozen=True)
class Coding:
    """How a stream's samples stand for colors."""

    matrix: int
    range: int

    @classmethod
    def of(cls, frame: Any) -> "Coding":
        layout = Layout.of(frame.format.name)
        if layout.is_rgb:
            return cls(RGB, FULL)
        matrix = (
            frame.colorspace if frame.colorspace in _MATRICES else usual_matrix(frame.width, frame.height)
        )
        is_full = frame.color_range == FULL or "j" in frame.format.name
        return cls(matrix, FULL if is_full or (layout.is_grey and frame.color_range != LIMITED) else LIMITED)


def usual_matrix(width: int, height: int) -> int:
    """What players assume of an untagged picture."""
    return REC709 if width >= 1280 or height > 576 else PAL if height == 576 else NTSC


def is_viewable(name: str) -> bool:
    return name in _PACKED or bool(_PLANAR.fullmatch(name))


def to_frame(decoded: Any, space: str) -> Frame:
    coding = Coding.of(decoded)
    if not is_viewable(decoded.format.name):
        name = _viewable(decoded.format.name)
        decoded = decoded.reformat(format=name, src_color_range=coding.range, dst_color_range=coding.range)
    layout, planes = Layout.of(decoded.format.name), _planes(decoded)
    if layout.is_rgb:
        return Frame(RgbPicture(np.stack(planes, axis=-1), space, bits=layout.bits), decoded)
    return Frame(_yuv(planes, layout, coding, space), decoded, planes[3] if layout.has_alpha else None)


def painted(frame: Frame, name: str, coding: Coding, painter: Painter, *, unchanged: bool) -> Any:
    """An FFmpeg frame of the format `name`. It keeps the field order and captions of a decoded `frame`."""
    layout, space = Layout.of(name), frame.picture.space
    out = frame.original
    if not isinstance(out, av.VideoFrame):
        out = av.VideoFrame(*frame.picture.shape[::-1], name)
    elif out.format.name != name:
        out = out.reformat(format=name, interpolation="POINT", threads=1)
    elif unchanged and Coding.of(out) == coding:
        return out
    else:
        out.make_writable()  # The decoder may still predict from it. This moves the pixels.
        frame = frame if layout.is_rgb else to_frame(out, space)
    planes = _planes(out)
    if layout.is_rgb:
        packed = RgbPicture(np.empty((*frame.picture.shape, 3), planes[0].dtype), space, bits=layout.bits)
        painter(frame.picture, packed)
        for channel in range(3):
            planes[channel][:] = packed.pixels[..., channel]
    else:
        painter(frame.picture, _yuv(planes, layout, coding, space))
    if layout.has_alpha and out is not frame.original:
        frame.copy_alpha(planes[3], 2**layout.bits - 1)
    return out


@functools.cache
def _viewable(name: str) -> str:
    return Layout.of(name).nearest(av.video.format.names)


def _yuv(planes: list[Array], layout: Layout, coding: Coding, space: str) -> YuvPicture:
    return YuvPicture(tuple(planes[:3]), layout.bits, _MATRICES[coding.matrix], coding.range == FULL, space)


def _planes(frame: Any) -> list[Array]:
    """Views of Y', Cb and Cr, or of R, G and B, and then of alpha."""
    name = frame.format.name
    kind = np.dtype(np.uint16 if Layout.of(name).bits > 8 else np.uint8)
    if order := _PACKED.get(name):
        plane = frame.planes[0]
        shape, strides = (plane.height, plane.width, len(order)), (plane.line_size, len(order), 1)
        pixels = np.ndarray(shape, kind, plane, strides=strides)
        return [pixels[..., order.index(channel)] for channel in "rgba" if channel in order]
    planes = [
        np.ndarray((plane.height, plane.width), kind, plane, strides=(plane.line_size, kind.itemsize))
        for plane in frame.planes
    ]
    return [planes[2], planes[0], planes[1], *planes[3:]] if name.startswith("gbr") else planes
