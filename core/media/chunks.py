"""Runs of encoded frames on disk. A video is always made of them, so it can be resumed or shared out.

A chunk is a bare list of packets. Containers would round its timestamps and rewrite its headers.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from rehue.errors import OutputError
from rehue.media.codecs import Encoding
from rehue.media.libav import av

_PACKET = struct.Struct("<I?Q")
"""The frame's place in the chunk, whether it is a key frame, and the packet's length."""


class ChunkWriter:
    def __init__(self, encoding: Encoding, file: BinaryIO) -> None:
        self._encoding, self._file, self._count = encoding, file, 0
        self._encoder = av.CodecContext.create(encoding.codec.encoder, "w")
        encoding.configure(self._encoder)
        if av.ContainerFormat(encoding.container, "w").flags & av.format.Flags.global_header.value:
            self._encoder.flags |= av.codec.context.Flags.global_header

    def write(self, frame: Any) -> None:
        """Encoders get evenly spaced frames, since some refuse others. The join restores the true times."""
        encoding = self._encoding
        frame.pts, frame.duration, frame.time_base = self._count, 1, 1 / encoding.rate
        frame.pict_type = av.video.frame.PictureType.NONE
        frame.colorspace, frame.color_range = encoding.coding.matrix, encoding.coding.range
        frame.color_primaries, frame.color_trc = encoding.primaries, encoding.transfer
        self._count += 1
        self._encode(frame)

    def finish(self) -> None:
        self._encode(None)

    def _encode(self, frame: Any) -> None:
        try:
            packets = self._encoder.encode(frame)
        except av.FFmpegError as error:
            raise refusal(self._encoding, error) from error
        for packet in packets:
            self._file.write(_PACKET.pack(packet.pts, packet.is_keyframe, packet.size))
            self._file.write(packet)


def refusal(encoding: Encoding, error: Any, detail: str = "") -> OutputError:
    height, width = encoding.shape
    return OutputError(
        f"{encoding.codec.encoder} in {encoding.container} cannot take {width}x{height} {encoding.format} at "
        f"{float(encoding.rate):.5g} frames a second{detail} ({error.strerror}); "
        "choose another --codec or a .mkv output"
    )


def read_chunk(path: Path) -> Iterator[tuple[int, Any]]:
    """Packets in decoding order, each with its frame's place in the chunk."""
    with path.open("rb") as file:
        while len(head := file.read(_PACKET.size)) == _PACKET.size:
            place, is_key, size = _PACKET.unpack(head)
            packet = av.Packet(size)
            if file.readinto(packet) != size:
                return
            packet.is_keyframe = is_key
            yield place, packet
