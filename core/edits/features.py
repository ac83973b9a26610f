"""The encoder's view of a picture, by which edits tell objects apart and find them again."""

import math
from typing import NamedTuple

import numpy as np

from rehue.arrays import Array, Floats
from rehue.auto.automatic import Automatic
from rehue.cache import Cache
from rehue.color.bars import Box
from rehue.color.proxy import Proxy
from rehue.color.resize import resize
from rehue.model.encoder import CHANNELS, PATCH, Encoder

LAYERS = 3
_USUAL_PATCHES = 252


class Patches(NamedTuple):
    tokens: Floats
    """(rows, columns, CHANNELS) over `box`."""
    box: Box
    shape: tuple[int, ...]
    """Of the proxy."""

    @property
    def grid(self) -> tuple[int, ...]:
        return self.tokens.shape[:2]

    def mean(self) -> Floats:
        return np.asarray(self.tokens.mean(axis=(0, 1)))

    def directions(self, origin: Floats) -> Floats:
        """Unit vectors from `origin`: (patches, LAYERS, channels)."""
        vectors = (self.tokens - origin).reshape(-1, LAYERS, CHANNELS // LAYERS)
        lengths = np.sqrt(np.einsum("plc,plc->pl", vectors, vectors))
        return np.asarray(vectors / (lengths[..., None] + np.float32(1e-6)))

    def centers(self) -> Floats:
        """(patches, 2): x and y as shares of the proxy's width and height."""
        top, bottom, left, right = self.box
        down, across = (np.indices(self.grid).reshape(2, -1) + 0.5) / np.array(self.grid)[:, None]
        x, y = left + across * (right - left), top + down * (bottom - top)
        return np.stack([x / self.shape[1], y / self.shape[0]], axis=1).astype(np.float32)

    def patch_at(self, x: Array, y: Array, shape: tuple[int, ...]) -> Array:
        """The index of the patch nearest to each pixel of a grid of `shape` over the proxy."""
        box, (rows, columns) = self._box_in(shape), self.grid
        row = ((y + (0.5 - box.top)) * (rows / box.shape[0])).clip(0, rows - 1).astype(np.intp)
        column = ((x + (0.5 - box.left)) * (columns / box.shape[1])).clip(0, columns - 1).astype(np.intp)
        return np.asarray(row * columns + column)

    def gather(self, plane: Array) -> Floats:
        """Each patch's mean of a plane of any size over the proxy."""
        return resize(plane[self._box_in(plane.shape).slices], self.grid).ravel()

    def scatter(self, values: Array, shape: tuple[int, ...]) -> Floats:
        """One value for each patch, as a smooth plane of `shape` over the proxy."""
        box = self._box_in(shape)
        plane = resize(values.reshape(self.grid), box.shape)
        margins = (box.top, shape[0] - box.bottom), (box.left, shape[1] - box.right)
        return plane if box.shape == shape else np.pad(plane, margins, mode="edge")

    def _box_in(self, shape: tuple[int, ...]) -> Box:
        down, across = shape[0] / self.shape[0], shape[1] / self.shape[1]
        top, bottom, left, right = self.box
        return Box(int(top * down), math.ceil(bottom * down), int(left * across), math.ceil(right * across))


class Features:
    def __init__(self, automatic: Automatic, cache: Cache) -> None:
        self._automatic, self._cache = automatic, cache

    def usual(self, proxy: Proxy, box: Box) -> Patches:
        """The patches that the automatic color has already paid for, if its model uses the encoder."""
        if self._automatic.model.info.encoder:
            tokens = self._automatic.analysis(proxy, self._automatic.frame_as(box)).result().tokens
            if tokens is not None:
                return Patches(tokens.astype(np.float32), box, proxy.lightness.shape)
        return self.counted(proxy, box, _USUAL_PATCHES)

    def counted(self, proxy: Proxy, box: Box, count: int) -> Patches:
        """About `count` patches."""
        model = self._automatic.model

        def encode() -> Array:
            rows = round(math.sqrt(count * box.shape[0] / box.shape[1]))
            working = resize(proxy.lightness[box.slices], (rows * PATCH, round(count / rows) * PATCH))
            tokens = model.tokens(working)
            if tokens is None:
                tokens = self._cache.get(("encoder", model.device), lambda: Encoder(model.device))(working)
            return tokens[1:].reshape(rows, -1, CHANNELS).astype(np.float16)

        tokens = self._cache.get(("patches", model.device, proxy.digest, box, count), encode)
        return Patches(tokens.astype(np.float32), box, proxy.lightness.shape)
