"""Colorizing NumPy arrays."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from rehue.arrays import Array
from rehue.color.picture import RgbPicture
from rehue.color.proxy import Proxy, make_proxy
from rehue.color.spaces import DISPLAY
from rehue.engine import shared_engine
from rehue.settings import Settings


def colorize(picture: Array, settings: Settings | None = None) -> Array:
    """Colorize one picture, in any form that `colorize_frames` takes."""
    return next(colorize_frames([picture], settings))


def colorize_frames(
    frames: Iterable[Array], settings: Settings | None = None, *, rate: float = 24
) -> Iterator[Array]:
    """Colorize a clip as it streams, holding only a few frames at a time.

    A frame is (height, width) or (height, width, 1 to 4) in uint8, uint16 or floats with white at 1.
    Its result is RGB, or RGBA if it has alpha, of the same type.
    """
    settings = settings or Settings()
    stream = _Stream(iter(frames), DISPLAY if settings.colorspace == "auto" else settings.colorspace, rate)
    clip = shared_engine().clip(stream, settings)
    index = 0
    while stream.proxy(index):
        picture, kind = stream.pictures.pop(index)
        clip.render(index, picture, out := picture.blank())
        yield out.pixels.astype(kind, copy=False)
        stream.proxies.pop(index - clip.automatic.reach - 1, None)
        index += 1


@dataclasses.dataclass
class _Stream:
    frames: Iterator[Array]
    space: str
    rate: float
    pictures: dict[int, tuple[RgbPicture, np.dtype[np.generic]]] = dataclasses.field(default_factory=dict)
    proxies: dict[int, Proxy] = dataclasses.field(default_factory=dict)
    read: int = 0

    def proxy(self, index: int) -> Proxy | None:
        while self.read <= index and (frame := next(self.frames, None)) is not None:
            frame = np.asarray(frame)
            # A copy, because readers often fill one buffer again and again.
            pixels = frame.astype(np.float32 if frame.dtype == np.float64 else frame.dtype, order="C")
            picture = RgbPicture(pixels[..., None] if pixels.ndim == 2 else pixels, self.space)
            self.pictures[self.read], self.proxies[self.read] = (picture, frame.dtype), make_proxy(picture)
            self.read += 1
        return self.proxies.get(index)
