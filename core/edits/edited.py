"""The color of a frame under the keys that reach it."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from rehue.arrays import Floats
from rehue.auto.automatic import Automatic
from rehue.cache import Cache
from rehue.color.chroma import Chroma
from rehue.color.lab import srgb_to_lab
from rehue.color.resize import resize
from rehue.edits import brush, embedded
from rehue.edits.document import Edits


class Result(NamedTuple):
    chroma: Chroma
    matte: Floats
    confidence: Floats
    score: float | None


class Edited:
    def __init__(
        self, automatic: Automatic, cache: Cache, edits: Edits, quick: bool, poll: Callable[[], None]
    ) -> None:
        self._automatic, self._edits = automatic, edits

    def frame(self, index: int) -> Result:
        chroma, lightness = self._automatic.chroma(index), self._automatic.proxy(index).lightness
        ab, matte = chroma.at(lightness), np.zeros_like(lightness)
        keys = [key for key in self._edits.keys if key.frame in self._automatic.footage.span(index, 20)]
        for key in keys:
            if key.reference:
                ab, matte = resize(embedded.decode_lab(key.reference)[..., 1:], matte.shape), matte * 0 + 1
            for stroke in key.strokes:
                under = cv2.dilate(brush.covered(stroke, matte.shape).view(np.uint8), np.ones((9, 9))) > 0
                if stroke.kind == "color":
                    ab[under] = srgb_to_lab(np.array(list(bytes.fromhex(stroke.color[1:]))) / 255)[1:]
                    matte[under] = 1
        edited = Chroma.fit(ab, lightness, chroma.box) if keys else chroma
        return Result(edited, matte, np.full_like(matte, bool(keys)), 1.0 if keys else None)
