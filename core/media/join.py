"""Joining chunks, without encoding them again, into a file with the source's timing, tracks and tags."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from rehue.errors import OutputError
from rehue.media import matroska, timecode
from rehue.media.chunks import read_chunk, refusal
from rehue.media.codecs import Encoding
from rehue.media.libav import av, opened, reading, url
from rehue.media.source import FileSource
from rehue.media.timeline import Timeline
from rehue.media.tracks import Tracks, fresh_tags
from rehue.media.video import VideoSource

_EVEN_ONLY = ("mxf", "avi")
_X265_DEPTH = 2
"""How far x265 reorders frames. Unlike the other encoders, it does not say."""
_BRAND_TAGS = ("major_brand", "minor_version", "compatible_brands")


def join(
    source: FileSource,
    frames: range,
    encoding: Encoding,
    chunks: Iterable[tuple[range, Path]] | None,
    path: Path,
    *,
    subtitles: bool = True,
) -> None:
    """With None for `chunks`, write only the header: that shows at once whether the file can be made."""
    timeline = _timeline(source, encoding)
    first, stop = frames.start - source.frames.start, frames.stop - source.frames.start
    starts_at_zero = encoding.container in _EVEN_ONLY or frames != source.frames
    shift = timeline.seconds(first) if starts_at_zero else Fraction(0)
    span = None if frames == source.frames else (timeline.seconds(first), timeline.seconds(stop))
    times = timeline.times[first : stop + 1] - int(shift / timeline.time_base)
    with ExitStack() as stack:
        options = _options(encoding, timeline.time_base)
        target = av.open(url(path), "w", encoding.container, container_options=options)
        stack.callback(_abandon, target)
        others: Iterator[Any] = iter(())
        if isinstance(source, VideoSource):
            container, old = stack.enter_context(opened(source.path))
            tracks = Tracks(container, target, span, shift)
            for stream in container.streams:
                if stream.index == old.index:
                    video = _add_video(target, source, encoding)
                    video.metadata.update(fresh_tags(old.metadata))
                    video.disposition = old.disposition
                else:
                    tracks.add(stream, subtitles=subtitles)
            tags = fresh_tags(container.metadata)
            target.metadata.update({name: tags[name] for name in tags if name not in _BRAND_TAGS})
            if "timecode" in container.metadata and source.timecode:
                target.metadata["timecode"] = timecode.advance(source.timecode, first, source.exact_rate)
            if encoding.container == "mov" and any(
                "." in name or name == "timecode" for name in target.metadata
            ):
                target.container_options["movflags"] += "+use_metadata_tags"
            target.set_chapters(list(_chapters(container.chapters(), span, shift)))
            others = _read(source.path, tracks.packets())
        else:
            video = _add_video(target, source, encoding)
        video.time_base = timeline.time_base
        needs_aspect = encoding.container == "matroska" and encoding.sample_aspect
        if needs_aspect:
            video.metadata["title"] = video.metadata.get("title", "") + matroska.PADDING
        if source.timecode:
            holder = video if encoding.container in ("mov", "mp4") else target
            holder.metadata["timecode"] = timecode.advance(source.timecode, first, source.exact_rate)
        has_tracks = len(target.streams) > 1
        try:
            target.start_encoding()
            if chunks is not None:
                pictures = _pictures(chunks, frames, times, timeline.time_base, video)
                for packet in heapq.merge(pictures, others, key=_when):
                    target.mux(packet)
                target.close()
        except av.FFmpegError as error:
            if isinstance(error, OSError):
                raise
            raise refusal(encoding, error, " with these tracks" * has_tracks) from error
    if chunks is not None and needs_aspect and encoding.sample_aspect:
        matroska.set_display_size(path, encoding.shape, encoding.sample_aspect)


def _timeline(source: FileSource, encoding: Encoding) -> Timeline:
    """Matroska rounds times to milliseconds. Other containers get the even spacing that was meant."""
    even = Timeline.constant(len(source.frames), source.exact_rate)
    if not isinstance(source, VideoSource):
        return even
    own = source.timeline
    if encoding.container in source.container_name.split(","):
        return own
    start = round(own.seconds(0) * source.exact_rate)
    drift = np.abs(own.times * float(own.time_base) - (even.times + start) / source.rate)[:-1].max()
    if drift <= 0.001 or (encoding.container in _EVEN_ONLY and drift < 1 / source.rate):
        return Timeline(even.times + start, even.keys, even.time_base)
    if encoding.container in _EVEN_ONLY:
        raise OutputError(
            f"{encoding.container} cannot hold the uneven frame rate of {source.path}; choose .mov or .mkv"
        )
    return own


def _options(encoding: Encoding, time_base: Fraction) -> dict[str, str]:
    if encoding.container in ("mov", "mp4"):
        # Start offsets are stored in the movie's own units, which by default are milliseconds.
        scale = time_base.denominator * -(-10000 // time_base.denominator)
        return {"movie_timescale": str(scale), "movflags": "+write_colr"}
    return {"mpegts_copyts": "1"} if encoding.container == "mpegts" else {}


def _add_video(target: Any, source: FileSource, encoding: Encoding) -> Any:
    """Its encoder gets no frame. Opening it yields the same stream header as the chunks' encoders had."""
    video = target.add_stream(encoding.codec.encoder, encoding.rate)
    encoding.configure(video.codec_context)
    if encoding.codec.encoder == "libx265" and encoding.container in ("mov", "mp4"):
        video.codec_context.codec_tag = "hvc1"  # Apple's players refuse the default tag.
    if isinstance(source, VideoSource):
        video.set_display_matrix(source.display_matrix)
    elif source.turns:
        video.set_display_rotation(90 * source.turns)
    return video


def _pictures(
    chunks: Iterable[tuple[range, Path]], frames: range, times: Any, time_base: Fraction, video: Any
) -> Iterator[Any]:
    # Each frame is decoded at least as long before it is shown as reordering can hold it back.
    depth = _X265_DEPTH if video.codec_context.name == "libx265" else video.codec_context.reorder_depth
    depth, count = min(depth, len(times) - 1), 0
    final = round(max(int(times[-1] - times[-2]), 1 / video.codec_context.framerate / time_base))
    delay = int((times[depth:] - times[: len(times) - depth]).max())
    for part, path in chunks:
        for place, packet in read_chunk(path):
            at = part.start - frames.start + place
            packet.stream, packet.time_base = video, time_base
            packet.pts, packet.duration = int(times[at]), int(times[at + 1] - times[at])
            if count == len(frames) - 1:  # MP4 ends the track with the last packet, not the last frame shown.
                packet.duration = min(packet.duration, final)
            packet.dts = int(times[count]) - delay
            count += 1
            yield packet
        if count != part.stop - frames.start:
            path.unlink()
            raise OutputError(f"the stored frames {part[0]}-{part[-1]} were damaged; run again with --resume")


def _chapters(chapters: list[Any], span: tuple[Fraction, Fraction] | None, shift: Fraction) -> Iterator[Any]:
    for chapter in chapters:
        start, end = (chapter[edge] * chapter["time_base"] for edge in ("start", "end"))
        if span:
            start, end = max(start, span[0]), min(end, span[1])
        if start <= end:
            start, end = (max(round((time - shift) / chapter["time_base"]), 0) for time in (start, end))
            yield chapter | {"start": start, "end": end}


def _read(path: Path, packets: Iterator[Any]) -> Iterator[Any]:
    with reading(path):
        yield from packets


def _when(packet: Any) -> float:
    return float((packet.dts or packet.pts or 0) * packet.time_base)


def _abandon(target: Any) -> None:
    with suppress(av.FFmpegError):
        target.close()
