"""Two things about Matroska files that PyAV does not reach: their true length and their pixel aspect.

FFmpeg takes the aspect from a field that PyAV cannot set, and FFV1 and ProRes have no other place for it.
So the picture track's name is padded, and in the finished file the padding gives way to the display size.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

PADDING = "~" * 64
_SEGMENT, _TRACKS, _ENTRY, _NAME, _VIDEO = (
    bytes.fromhex(id) for id in ("18538067", "1654ae6b", "ae", "536e", "e0")
)
_WIDTH, _HEIGHT, _UNIT, _CRC, _VOID = (bytes.fromhex(id) for id in ("54b0", "54ba", "54b2", "bf", "ec"))
_AS_RATIO = 3
_HEAD_BYTES = 2**22


def declared_size(path: Path) -> int | None:
    """None for a file that was streamed, and so could not go back to write it."""
    with path.open("rb") as file, suppress(IndexError, KeyError):
        head = bytearray(file.read(1024))
        segment = _children(head, slice(0, len(head)), _SEGMENT)[_SEGMENT]
        length = segment.stop - segment.start
        return None if length & (length + 1) == 0 else int(segment.stop)
    return None


def set_display_size(path: Path, shape: tuple[int, int], pixel_aspect: Fraction) -> None:
    height, width = shape
    shown = width * pixel_aspect
    if shown.denominator == 1:
        size = {_WIDTH: int(shown), _HEIGHT: height}
    else:
        size = {_WIDTH: (shown / height).numerator, _HEIGHT: (shown / height).denominator, _UNIT: _AS_RATIO}
    with path.open("r+b") as file:
        head = bytearray(file.read(_HEAD_BYTES))
        tracks = _children(head, _children(head, slice(0, len(head)), _SEGMENT)[_SEGMENT], _TRACKS)[_TRACKS]
        for id, entry in list(_elements(head, tracks)):
            parts = _children(head, entry) if id == _ENTRY else {}
            if _NAME in parts and head[parts[_NAME]].endswith(PADDING.encode()):
                head[entry] = _rebuilt(head, entry, size)
        if crc := _children(head, tracks).get(_CRC):
            head[crc] = zlib.crc32(head[crc.stop : tracks.stop]).to_bytes(4, "little")
        file.seek(tracks.start)
        file.write(head[tracks])


def _rebuilt(head: bytearray, entry: slice, size: dict[bytes, int]) -> bytes:
    """The track entry at its old length, with the display size and without the padding."""
    content = b""
    for id, place in _elements(head, entry):
        value = bytes(head[place])
        if id == _NAME:
            value = value.removesuffix(PADDING.encode())
        elif id == _VIDEO:
            value = b"".join(_element(id, head[at]) for id, at in _elements(head, place) if id != _UNIT)
            value += b"".join(_element(id, number.to_bytes(8)) for id, number in size.items())
        content += _element(id, value) if value else b""
    room: int = entry.stop - entry.start - len(content)
    return content + _VOID + (1 << 14 | room - 3).to_bytes(2) + bytes(room - 3)


def _element(id: bytes, value: bytes | bytearray) -> bytes:
    length = next(length for length in range(1, 9) if len(value) < 2 ** (7 * length) - 1)
    return id + (1 << 7 * length | len(value)).to_bytes(length) + value


def _children(data: bytearray, parent: slice, until: bytes = b"") -> dict[bytes, slice]:
    children = {}
    for id, place in _elements(data, parent):
        children[id] = place
        if id == until:
            break
    return children


def _elements(data: bytearray, parent: slice) -> Iterator[tuple[bytes, slice]]:
    """EBML: an id, a size and a value. The leading zeros of each of the first two give its length."""
    at = parent.start
    while at < parent.stop:
        size_at = at + 9 - data[at].bit_length()
        start = size_at + 9 - data[size_at].bit_length()
        size = int.from_bytes(data[size_at:start]) - (1 << 7 * (start - size_at))
        yield bytes(data[at:size_at]), slice(start, start + size)
        at = start + size
