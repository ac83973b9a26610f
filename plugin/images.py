"""The host's images, which the shim holds in numbered slots and copies through shared memory."""

import math
from typing import Any, NamedTuple

import numpy as np

from rehue.arrays import Array
from rehue.color.picture import check_size
from rehue.plugin.host import Host

CURRENT, NEIGHBOR, OUTPUT = range(3)
_TYPES = {
    "OfxBitDepthByte": "uint8",
    "OfxBitDepthShort": "uint16",
    "OfxBitDepthHalf": "float16",
    "OfxBitDepthFloat": "float32",
}
_SAMPLED_ROWS = 128
_ALIGNMENT = 4096

Bounds = tuple[int, int, int, int]
"""Left, bottom, right and top, in pixels with y pointing up."""


class Image(NamedTuple):
    bounds: Bounds
    channels: int
    pixel_aspect: float
    depth: str
    premultiplied: bool
    field: str
    identifier: str
    """The host's name for the content, if it has one."""

    @staticmethod
    def from_answer(answer: list[Any]) -> "Image | None":
        if not answer:
            return None
        left, bottom, right, top, channels, aspect, depth, alpha, field, identifier = answer
        check_size(right - left, top - bottom)
        aspect = aspect if 0 < aspect < math.inf else 1.0
        premultiplied = alpha == "OfxImageAlphaPremultiplied"
        return Image(
            (left, bottom, right, top), channels, aspect, _TYPES[depth], premultiplied, field, identifier
        )

    @property
    def layout(self) -> "Image":
        return self._replace(identifier="")

    @property
    def shape(self) -> tuple[int, int, int]:
        left, bottom, right, top = self.bounds
        return top - bottom, right - left, self.channels

    @property
    def nbytes(self) -> int:
        return -(-math.prod(self.shape) * np.dtype(self.depth).itemsize // _ALIGNMENT) * _ALIGNMENT

    @property
    def stride(self) -> int:
        """An image has this many fingerprints, each of every so-manyth row."""
        return max(1, self.shape[0] // _SAMPLED_ROWS)


def fetch(host: Host, slot: int, time: float) -> Image | None:
    return Image.from_answer(host.ask("fetch", slot, "Output" if slot == OUTPUT else "Source", time))


def shared(host: Host, image: Image, offset: int) -> Array:
    """An array of the image's kind in shared memory."""
    memory = host.pipe.memory(offset + image.nbytes)
    return np.frombuffer(memory, image.depth, math.prod(image.shape), offset).reshape(image.shape)


def read(host: Host, slot: int, image: Image, offset: int) -> tuple[Array, tuple[int, ...]]:
    """The pixels, top row first, and their fingerprints."""
    pixels = shared(host, image, offset)
    return pixels, tuple(host.ask("read", slot, offset, image.stride))
