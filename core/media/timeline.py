"""The timestamp of every frame of a video, which is what makes frame numbers exact."""

import hashlib
import io
import itertools
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from rehue.arrays import Array
from rehue.errors import OutputError
from rehue.files import cache_folder, write_bytes
from rehue.media.libav import av, damaged, only, opened, reading
from rehue.media.matroska import declared_size
from rehue.media.source import file_stamp

_WORTH_KEEPING = 5000, 2**28
"""Frames or bytes beyond which a scan is kept on disk."""
_SAMPLED = 4
_MATROSKA = "matroska,webm"
_DECLARES_LENGTH = ("avi", "flv", "mxf", "asf")


@dataclass(frozen=True, eq=False)
class Timeline:
    times: Array
    """When each frame starts, and then when the last one ends, in `time_base`."""
    keys: Array
    """The frames at which decoding can start. If there are none, frames are found by counting."""
    time_base: Fraction

    def __len__(self) -> int:
        return len(self.times) - 1

    @classmethod
    def constant(cls, count: int, rate: Fraction) -> "Timeline":
        return cls(np.arange(count + 1), np.arange(count), 1 / rate)

    def seconds(self, index: int) -> Fraction:
        return int(self.times[index]) * self.time_base


def frame_rate(stream: Any) -> Fraction:
    return Fraction(stream.guessed_rate or stream.average_rate or 24)


def read_timeline(path: Path) -> Timeline:
    stamp = file_stamp(path)
    kept = (
        cache_folder()
        / "timelines"
        / f"{hashlib.sha256(repr((path.resolve(), stamp)).encode()).hexdigest()}.npz"
    )
    with reading(path), opened(path) as (container, stream):
        time_base = Fraction(stream.time_base)
        period = max(round(1 / frame_rate(stream) / time_base), 1)
        if kept.exists():
            with np.load(kept) as arrays:
                return Timeline(arrays["times"], arrays["keys"], time_base)
        if any(entry.pos + entry.size > stamp[0] for entry in stream.index_entries[-1:]):
            raise damaged(path, "its index lists frames beyond its end")
        if container.format.name == _MATROSKA and (declared_size(path) or 0) > stamp[0]:
            raise damaged(path, "it is shorter than its header says")
        first = [frame.pts for frame in itertools.islice(container.decode(stream), _SAMPLED)]
        if not first:
            raise damaged(path, "no frame decodes")
        listed = _listed(container, stream, period)
    with reading(path):
        times, keys = listed or _scanned(path, first[0], period)
        if times[: min(len(times) - 1, _SAMPLED)].tolist() != first or (np.diff(times) <= 0).any():
            times, keys = _decoded(path, period), np.zeros(0, np.int64)
    if len(times) > _WORTH_KEEPING[0] or stamp[0] > _WORTH_KEEPING[1]:
        np.savez_compressed(packed := io.BytesIO(), times=times, keys=keys)
        with suppress(OutputError):
            write_bytes(kept, packed.getvalue())
    return Timeline(times, keys, time_base)


def _listed(container: Any, stream: Any, period: int) -> tuple[Array, Array] | None:
    """Masters are too large to scan. Their frames stand alone, so the container's index says all."""
    if not stream.codec_context.codec.intra_only or not stream.duration:
        return None
    start = stream.start_time or 0
    if container.format.name == "mxf":
        times = np.arange(start, start + stream.duration + 1, period)
    elif container.format.name.startswith("mov") and len(stream.index_entries) == stream.frames:
        starts = [entry.timestamp for entry in stream.index_entries if not entry.is_discard]
        times = np.array([*starts, max(start + stream.duration, starts[-1] + 1)])
    else:
        return None
    with suppress(av.FFmpegError):
        container.seek(int(times[-2]), stream=stream)
        if any(packet.pts == times[-2] and not packet.is_corrupt for packet in only(container, stream)):
            return times, np.arange(len(times) - 1)
    return None


def _scanned(path: Path, first: int | None, period: int) -> tuple[Array, Array]:
    """From the packets, undecoded. A recording may start with packets that have no whole picture."""
    starts: list[int] = []
    ends: dict[int, int] = {}
    keys, last = [], (-(2**62), period)
    with opened(path) as (container, stream):
        for packet in container.demux():
            if not packet.size:
                continue
            pts = packet.pts
            if (time := packet.dts if pts is None else pts) is not None:
                ends[packet.stream_index] = max(
                    ends.get(packet.stream_index, 0), time + (packet.duration or 0)
                )
            if packet.stream_index != stream.index or packet.is_discard:
                continue
            if packet.is_corrupt:
                raise damaged(path, f"near frame {len(starts)}")
            if pts is None or first is None:
                first, starts = None, []
            elif pts >= first:
                starts.append(pts)
                last = max(last, (pts, packet.duration or period))
                if packet.is_keyframe:
                    keys.append(pts)
        found = max((end * container.streams[index].time_base for index, end in ends.items()), default=0)
        declared = (container.duration or 0) / av.time_base
        if (
            container.format.name in _DECLARES_LENGTH
            and found < declared - 0.1 - 2 * period * stream.time_base
        ):
            raise damaged(path, f"it ends after {float(found):.1f} of its {declared:.1f} seconds")
        end = last[0] + (period if abs(last[1] - period) <= 1 else last[1])  # Matroska rounds durations down.
        if container.format.name.startswith("mov") and stream.duration:
            edited_end = (stream.start_time or 0) + stream.duration
            end = edited_end if last[0] < edited_end < end else end
    times = np.array([*sorted(starts), end])
    return times, np.union1d([0], np.searchsorted(times, keys))


def _decoded(path: Path, period: int) -> Array:
    """The slow way, for files whose packets are not one frame each or lack usable timestamps."""
    times: list[int] = []
    with opened(path) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        shift = 0
        for frame in container.decode(stream):
            expected = times[-1] + period if times else 0
            time = expected if frame.pts is None else frame.pts + shift
            if times and time <= times[-1]:  # Joined recordings start their clock again.
                shift, time = shift + expected - time, expected
            times.append(time)
    return np.array([*times, times[-1] + period])
