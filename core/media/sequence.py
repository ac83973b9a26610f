"""Numbered pictures, or one still, as a source."""

import itertools
from fractions import Fraction

from rehue import threads
from rehue.errors import InputError
from rehue.media import images
from rehue.media.frame import Frame
from rehue.media.names import Input
from rehue.media.source import FileSource, file_stamp

_MOST_READERS = 4


class SequenceSource(FileSource):
    """A missing frame ends a shot, so the parts on either side of a gap can be rendered."""

    def __init__(self, found: Input, colorspace: str, rate: float | None) -> None:
        super().__init__(min(threads.count(), _MOST_READERS))
        self.input, self.path = found, found.path
        self.frames = range(min(found.names), max(found.names) + 1)
        header = images.read_header(found.file(self.frames[0]))
        self.exact_rate = images.exact_rate(rate) if rate else header.rate or Fraction(24)
        self.shape, self.pixel_aspect, self.turns = header.shape, header.pixel_aspect, header.turns
        self.space = header.space if colorspace == "auto" else colorspace
        self.timecode, self.is_mirrored = header.timecode, header.is_mirrored

    def has(self, index: int) -> bool:
        return index in self.input.names

    def present(self, frames: range) -> list[int]:
        return [index for index in self.input.names if index in frames]

    def stamp(self, frames: range) -> object:
        return [(index, *file_stamp(self.input.file(index))) for index in frames if self.has(index)]

    def gaps(self, frames: range) -> list[range]:
        """The runs of missing numbers among `frames`."""
        present = [frames.start - 1, *self.present(frames), frames.stop]
        return [range(last + 1, after) for last, after in itertools.pairwise(present) if after > last + 1]

    def _read(self, index: int) -> Frame:
        try:
            return images.read_frame(self.input.file(index), self.space)
        except InputError as error:
            if self.input.kind == "still":
                raise
            raise InputError(f"frame {index}: {error}") from error
