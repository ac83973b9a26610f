"""Sound, subtitles and the other tracks, carried from the source to the output."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from rehue.errors import InputError, UsageError
from rehue.media.libav import av, only

_PCM = ("pcm_s16le", "pcm_s24le")
_BROADCAST = ("ac3", "mp2", "mp3", "dts")
_HELD = {
    "mxf": _PCM,
    "vob": (*_BROADCAST, "pcm_dvd", "dvd_subtitle"),
    "mpegts": (
        *_BROADCAST,
        "aac",
        "aac_latm",
        "eac3",
        "opus",
        "truehd",
        "s302m",
        "dvb_subtitle",
        "dvb_teletext",
    ),
}
"""For containers of which FFmpeg cannot say what they hold."""
_NOT_HELD = {"mov": ("opus", "flac", "vorbis", "truehd"), "mp4": ("vorbis", "truehd")}
_SOUND = {"mp4": "aac", "webm": "libopus", "mpegts": "aac", "vob": "ac3"}
_BITS_A_CHANNEL = 128_000
_HIDES_A_LEAD_IN = ("mov", "mp4")
_RUN_UP = 2
_STALE_TAGS = ("duration", "bps", "number_of_", "_statistics_", "encoder", "timecode")


def fresh_tags(tags: dict[str, str]) -> dict[str, str]:
    """Without those that describe the old encoding."""
    return {name: value for name, value in tags.items() if not name.lower().startswith(_STALE_TAGS)}


class Tracks:
    """Each track is copied if the container holds its codec. Sound that it does not hold is converted."""

    def __init__(
        self, source: Any, target: Any, span: tuple[Fraction, Fraction] | None, shift: Fraction
    ) -> None:
        """`span` is the part to keep, in seconds, and `shift` is taken from every timestamp."""
        self._source, self._target, self._span, self._shift = source, target, span, shift
        self._copied: dict[int, Any] = {}
        self._converted: dict[int, Any] = {}
        self._last: dict[int, int] = {}
        self._codecs = {*_HELD.get(target.format.name, ()), *target.supported_codecs}

    def add(self, stream: Any, *, subtitles: bool) -> None:
        container = self._target.format.name
        is_same = container in self._source.format.name.split(",")
        if stream.type == "attachment" or stream.type == "data":
            # The muxer writes timecode and chapter tracks anew from the metadata.
            if stream.type == "attachment" and container == "matroska":
                self._target.add_stream_from_template(stream)
            elif is_same and stream.name in ("smpte_436m_anc", "klv", "timed_id3", "scte_35"):
                self._copied[stream.index] = self._target.add_stream_from_template(stream)
            return
        if stream.type == "video" and stream.disposition & av.stream.Disposition.attached_pic:
            if (
                container == "matroska" and is_same
            ):  # Its cover art is an attachment that FFmpeg shows as a track.
                picture = next(packet for packet in self._source.demux(stream))
                self._target.add_attachment(
                    stream.metadata["filename"], stream.metadata["mimetype"], bytes(picture)
                )
            if container != "mp4":
                return
        if stream.type == "subtitle" and not subtitles:
            return
        if stream.codec_context is None:
            raise InputError(
                f"track {stream.index} has a codec that FFmpeg does not know; convert or remove it"
            )
        codec = stream.codec_context.codec
        is_held = bool({codec.name, codec.canonical_name} & self._codecs)
        is_held &= codec.canonical_name not in _NOT_HELD.get(container, ())
        is_held &= not (container == "mp4" and codec.name.startswith("pcm_"))  # Few players know it there.
        if container == "mxf" and stream.type == "audio":
            is_held = codec.name in _PCM and stream.codec_context.sample_rate == 48000
        if is_held or is_same:
            added = self._copied[stream.index] = self._target.add_stream_from_template(stream, opaque=True)
        elif stream.type == "audio":
            added = self._converted[stream.index] = self._sound_encoder(stream)
        elif stream.type == "subtitle":
            raise UsageError(
                f"a {container} file cannot hold the source's {codec.canonical_name} subtitles; "
                "keep the source's kind of file, or pass --no-subtitles"
            )
        else:
            return
        added.metadata.update(fresh_tags(stream.metadata))
        added.disposition = stream.disposition

    def packets(self) -> Iterator[Any]:
        """Ready to mux, in the source's order."""
        streams = [self._source.streams[index] for index in (*self._copied, *self._converted)]
        if self._span and streams and not self._source.streams.subtitles and self._span[0] > _RUN_UP:
            self._source.seek(int((self._span[0] - _RUN_UP) * av.time_base))
        unfinished = {stream.index for stream in streams if stream.type == "audio"}
        for packet in only(self._source, *streams):
            index = packet.stream.index
            if (
                self._span
                and packet.pts is not None
                and packet.pts * packet.time_base > self._span[1] + _RUN_UP
            ):
                unfinished.discard(index)
                if not unfinished:
                    break
            elif index in self._converted:
                yield from self._convert(packet, self._converted[index])
            elif packet.size and (kept := self._trimmed(packet)):
                yield self._moved(kept, self._copied[index])
        yield from itertools.chain.from_iterable(stream.encode(None) for stream in self._converted.values())

    def _sound_encoder(self, stream: Any) -> Any:
        container, sound = self._target.format.name, stream.codec_context
        name = _SOUND.get(container, "pcm_s24le")
        rate = 48000 if container in ("mxf", "webm", "vob") else sound.sample_rate
        layout = sound.layout.name if "channels" not in sound.layout.name else f"{sound.channels}c"
        added = self._target.add_stream(name, rate, layout=layout)
        added.codec_context.bit_rate = min(_BITS_A_CHANNEL * sound.channels, 640_000)
        return added

    def _convert(self, packet: Any, stream: Any) -> Iterator[Any]:
        for frame in packet.decode():
            if frame.pts is not None:
                if self._span and not self._span[0] <= frame.pts * frame.time_base < self._span[1]:
                    continue
                frame.pts -= round(self._shift / frame.time_base)
            yield from stream.encode(frame)

    def _trimmed(self, packet: Any) -> Any:
        """The part of a packet inside the span. Only PCM and subtitles can be cut inside a packet."""
        if not self._span or packet.pts is None:
            return packet
        stream, codec = packet.stream, packet.stream.codec_context
        first, last = (round(time / packet.time_base) for time in self._span)
        start, end = packet.pts, packet.pts + (packet.duration or 0)
        if start >= last or (end <= first and start < first):
            return None
        if first <= start and end <= last:
            return packet
        if stream.type == "subtitle":
            packet.pts = packet.dts = max(start, first)
            packet.duration = min(end, last) - packet.pts
        elif stream.type == "audio" and (bits := _pcm_bits(codec.name)):
            block = bits // 8 * codec.channels
            skip, stop = (
                max(round((time - start * packet.time_base) * codec.sample_rate), 0) * block
                for time in self._span
            )
            if not (samples := bytes(packet)[skip:stop]):
                return None
            part = av.Packet(samples)
            part.time_base, part.is_keyframe = packet.time_base, True
            part.pts = part.dts = max(start, first)
            part.duration = min(end, last) - part.pts
            return part
        elif start < first and self._target.format.name not in _HIDES_A_LEAD_IN:
            return None
        return packet

    def _moved(self, packet: Any, stream: Any) -> Any:
        shift = round(self._shift / packet.time_base)
        if packet.pts is not None:
            packet.pts -= shift
        if packet.dts is not None:
            packet.dts -= shift
            last = self._last.get(stream.index)
            if last is not None and packet.dts <= last and stream.type == "audio":  # Muxers refuse these.
                packet.pts = packet.dts = last + max(packet.duration or 0, 1)
            self._last[stream.index] = packet.dts
        packet.stream = stream
        return packet


def _pcm_bits(codec: str) -> int:
    return int("0" + "".join(filter(str.isdigit, codec))) if codec.startswith("pcm_") else 0
