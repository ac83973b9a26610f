"""Reading and writing videos, stills and sequences."""

from pathlib import Path

from rehue.media.images import read_still, write_still
from rehue.media.names import Input, locate
from rehue.media.sample import SampleSource
from rehue.media.sequence import SequenceSource
from rehue.media.source import FileSource
from rehue.media.video import VideoSource

__all__ = ["FileSource", "Input", "open_source", "read_still", "write_still"]


def open_source(path: str | Path | Input, colorspace: str = "auto", rate: float | None = None) -> FileSource:
    """Open a video, a still, a pattern such as `a.%04d.dpx` or `a.####.dpx`, or a folder that holds one.

    `rate` is for sequences, whose headers often lack it.
    """
    found = path if isinstance(path, Input) else locate(Path(path))
    if found.kind == "video":
        return VideoSource(found.path, colorspace)
    if found.kind == "sample":
        return SampleSource()
    return SequenceSource(found, colorspace, rate)
