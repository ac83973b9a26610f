"""The one import of PyAV, and the one way in which a video file is opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av as av

from rehue.errors import InputError
from rehue.media.source import check_readable

_NOT_FOOTAGE = ("tty", "concat", "hls", "dash", "imf")


def url(path: Path) -> str:
    """FFmpeg would take the start of a name such as `rtp:1.mov` for a protocol."""
    return f"file:{path.absolute()}"


@contextmanager
def opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """The container and its main picture stream. FFmpeg's errors become input errors."""
    check_readable(path)
    try:
        # A playlist posing as a video must not reach the network.
        options = {"protocol_whitelist": "file"}
        container = av.open(url(path), container_options=options)
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is cut short or is not a video or a picture; copy or export it again"
        ) from error
    with container:
        covers = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
        streams = [stream for stream in container.streams.video if not stream.disposition & covers]
        if not streams or container.format.name in _NOT_FOOTAGE:
            raise InputError(f"{path} has no picture; give a video, a still or a sequence")
        if streams[0].codec_context is None:
            raise InputError(f"{path} has a picture format that FFmpeg cannot decode; export it as another")
        yield container, streams[0]


@contextmanager
def reading(path: Path, place: str = "") -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise damaged(path, f"{place}{error.strerror}") from error


def damaged(path: Path, detail: str) -> InputError:
    return InputError(f"{path} is damaged or cut short ({detail}); copy or export it again")


def only(container: Any, *streams: Any) -> Iterator[Any]:
    """The packets of `streams`. Where the format permits, the others are not even read."""
    wanted = {stream.index for stream in streams}
    for stream in container.streams:
        stream.discard = av.stream.Discard.default if stream.index in wanted else av.stream.Discard.all
    return container.demux(*streams) if streams else iter(())
