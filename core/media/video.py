"""A video file as a source, with frame-exact seeking."""

import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from rehue import threads
from rehue.color.picture import check_size
from rehue.color.spaces import DISPLAY
from rehue.errors import InputError
from rehue.media import pixels
from rehue.media.frame import Frame
from rehue.media.libav import damaged, only, opened, reading
from rehue.media.source import FileSource, file_stamp
from rehue.media.timecode import is_timecode
from rehue.media.timeline import frame_rate, read_timeline

_KEPT_BEHIND = 12
"""The engine walks backward from a frame, and each step would otherwise decode from a key frame."""
_NEAR = 4
_MOST_DECODERS, _MOST_THREADS = 3, 4
_LINEAR_TRANSFER = 8

Decoder = Generator[tuple[int, Any], None, None]


class VideoSource(FileSource):
    def __init__(self, path: Path, colorspace: str) -> None:
        super().__init__(readers=1)
        self.path, self._stamp = path, file_stamp(path)
        with opened(path) as (container, stream):
            codec = stream.codec_context
            if codec.width:
                try:
                    check_size(codec.width, codec.height)
                except InputError as error:
                    raise InputError(f"{path}: {error}") from error
            self.exact_rate = frame_rate(stream)
            self.sample_aspect = Fraction(stream.sample_aspect_ratio) or None
            self.container_name: str = container.format.name
            self.codec_name: str = codec.codec.canonical_name
            self.profile: str = stream.profile or ""
            self.is_lossless: bool = codec.codec.lossless and not codec.codec.lossy
            self.field_order: int = codec.field_order
            holders = [stream, *container.streams.data, container]
            codes = (
                text
                for holder in holders
                for name, text in holder.metadata.items()
                if name.lower() == "timecode"
            )
            self.timecode = next(filter(is_timecode, codes), None)
            is_linear = codec.color_trc == _LINEAR_TRANSFER
        self.space = colorspace if colorspace != "auto" else "linear" if is_linear else DISPLAY
        self.timeline = read_timeline(path)
        self.frames = range(len(self.timeline))
        self._decoders: list[tuple[int, Decoder]] = []
        """Each with the frame that it yields next, the most recently used last."""
        self._decoding = threading.Lock()
        first = self.frame(0).original
        self.shape, self.pixel_aspect = (first.height, first.width), float(self.sample_aspect or 1)
        self.turns = round(first.rotation / 90) % 4
        matrix = first.side_data.get("DISPLAYMATRIX")
        self.display_matrix = None if matrix is None else np.frombuffer(bytes(matrix), np.int32).tolist()
        self.format_name: str = first.format.name
        self.coding = pixels.Coding.of(first)
        self.primaries, self.transfer = int(first.color_primaries), int(first.color_trc)
        self.is_interlaced: bool = first.interlaced_frame

    def stamp(self, frames: range) -> object:
        return self._stamp

    def rest(self) -> None:
        with self._decoding:
            self._held.clear()
            while self._decoders:
                self._decoders.pop()[1].close()

    def close(self) -> None:
        super().close()
        self.rest()

    def frame(self, index: int) -> Frame:
        kept_behind = 0 if index - 1 == self._taken else _KEPT_BEHIND
        with self._decoding:
            return self._held.get(index) or self._hold(index, self._decode(self._checked(index), kept_behind))

    def _read(self, index: int) -> Frame:
        with self._decoding:
            return self._decode(index, 0)

    def _decode(self, index: int, kept_behind: int) -> Frame:
        """Several decoders, because proxies, pictures and an edit's key may be read at different places."""
        keys = self.timeline.keys
        key = int(keys[np.searchsorted(keys, index, "right") - 1]) if len(keys) else 0
        usable = [entry for entry in self._decoders if min(key, index - _NEAR) <= entry[0] <= index]
        if usable:
            self._decoders.remove(nearest := max(usable, key=lambda entry: entry[0]))
            decoder = nearest[1]
        else:
            self._close_passed()
            decoder = self._frames_from(min(key, max(index - kept_behind, 0)))
        with reading(self.path, f"at frame {index}: "):
            for number, decoded in decoder:
                if number > index or (number == index and decoded.is_corrupt):
                    break
                if number == index:
                    self._decoders.append((index + 1, decoder))
                    if len(self._decoders) > _MOST_DECODERS:
                        self._decoders.pop(0)[1].close()
                    return self._detached(decoded)
                if number >= index - kept_behind and number not in self._held and not decoded.is_corrupt:
                    self._hold(number, self._detached(decoded))
        decoder.close()
        raise damaged(self.path, f"frame {index} does not decode")

    def _close_passed(self) -> None:
        """Each decoder holds a dozen frames, and a render does not come back to those that it has passed."""
        for entry in [entry for entry in self._decoders if entry[0] <= (self._taken or 0) - _KEPT_BEHIND]:
            self._decoders.remove(entry)
            entry[1].close()

    def _detached(self, decoded: Any) -> Frame:
        """A decoder keeps room for as many of its frames as were ever held at once."""
        decoded.make_writable()
        return pixels.to_frame(decoded, self.space)

    def _frames_from(self, index: int) -> Decoder:
        """Numbered frames from `index` or before. Some formats seek too far, and then get a longer run-up."""
        times, keys = self.timeline.times, self.timeline.keys
        place, back = int(np.searchsorted(keys, index, "right")) - 1, 1
        while True:
            with opened(self.path) as (container, stream):
                codec = stream.codec_context
                codec.thread_type, codec.thread_count = "AUTO", min(threads.count(), _MOST_THREADS)
                if not len(keys):
                    yield from enumerate(container.decode(stream))
                    return
                if place > 0:
                    container.seek(int(times[keys[place]]), stream=stream)
                with closing(_whole_frames(only(container, stream), has_sought=place > 0)) as frames:
                    has_landed = place <= 0
                    for frame in frames:
                        number = -1 if frame.pts is None else int(np.searchsorted(times, frame.pts))
                        if number > index and not has_landed:
                            break
                        if 0 <= number < len(self.timeline) and times[number] == frame.pts:
                            has_landed = True
                            yield number, frame
                    if has_landed:
                        return
            place, back = place - back, back * 2


def _whole_frames(packets: Iterator[Any], *, has_sought: bool) -> Generator[Any, None, None]:
    """After a seek, frames before the first key frame lack what they are predicted from."""
    start = None
    for packet in packets:
        if has_sought and start is None:
            if not packet.is_keyframe or packet.pts is None:
                continue
            start = packet.pts
        for frame in packet.decode():
            if start is None or (frame.pts is not None and frame.pts >= start):
                yield frame
