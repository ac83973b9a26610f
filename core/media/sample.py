"""A short grey film made from a photo, for a first run that needs no file from the user."""

from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from rehue.color.picture import RgbPicture
from rehue.color.spaces import DISPLAY
from rehue.media.frame import Frame
from rehue.media.images import read_still
from rehue.media.source import FileSource, file_stamp

SAMPLE = Path(__file__).with_name("sample.jpg")
"""NASA's portrait of Eileen Collins, which is in the public domain."""


class SampleSource(FileSource):
    """A slow pan up the portrait."""

    def __init__(self) -> None:
        super().__init__(readers=1)
        self.path, self.space = SAMPLE, DISPLAY
        self.frames, self.exact_rate, self.shape = range(48), Fraction(24), (384, 512)
        self._photo = read_still(SAMPLE).pixels

    def stamp(self, frames: range) -> object:
        return file_stamp(SAMPLE)

    def _read(self, index: int) -> Frame:
        height, width = self.shape
        top = (len(self._photo) - height) * (1 + np.cos(np.pi * index / self.frames[-1])) / 2
        view = cv2.getRectSubPix(self._photo, (width, height), ((width - 1) / 2, top + (height - 1) / 2))
        return Frame(RgbPicture(view[..., None]))
