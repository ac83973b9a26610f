"""Which codec, pixel format and tags an output video gets: the source's own wherever they can be kept."""

import dataclasses
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from rehue import threads
from rehue.color.spaces import is_display
from rehue.errors import UsageError
from rehue.media import pixels
from rehue.media.libav import av
from rehue.media.pixels import Coding, Layout
from rehue.media.source import FileSource
from rehue.media.video import VideoSource

PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
DEFAULT_PRESET, DEFAULT_CRF = "veryfast", 14


@dataclass(frozen=True)
class Codec:
    encoder: str
    options: dict[str, str] = field(default_factory=dict)
    formats: tuple[str, ...] = ()
    """If narrower than the encoder's own list."""
    has_full_range: bool = False
    stands_alone: bool = False
    """Whether no frame is predicted from another."""


def _prores(profile: int, *formats: str) -> Codec:
    return Codec("prores_ks", {"profile": str(profile), "vendor": "apl0"}, formats, stands_alone=True)


def _dnxhr(profile: str, format: str) -> Codec:
    return Codec("dnxhd", {"profile": f"dnxhr_{profile}"}, (format,), stands_alone=True)


_FINEST = {"flags": "+qscale", "global_quality": "236", "qmin": "1", "g": "12"}
CODECS = {
    "h264": Codec("libx264", has_full_range=True),
    "h265": Codec("libx265", has_full_range=True),
    "prores-422": _prores(2, "yuv422p10le"),
    "prores-hq": _prores(3, "yuv422p10le"),
    "prores-4444": _prores(4, "yuv444p10le", "yuva444p10le"),
    "prores-xq": _prores(5, "yuv444p10le", "yuva444p10le"),
    "dnxhr-hq": _dnxhr("hq", "yuv422p"),
    "dnxhr-hqx": _dnxhr("hqx", "yuv422p10le"),
    "dnxhr-444": _dnxhr("444", "yuv444p10le"),
    "ffv1": Codec("ffv1", {"level": "3", "g": "1", "slicecrc": "1"}, has_full_range=True, stands_alone=True),
    "v210": Codec("v210", formats=("yuv422p10le",), stands_alone=True),
    "mpeg2": Codec("mpeg2video", _FINEST),
    "mpeg4": Codec("mpeg4", _FINEST),
    "vp9": Codec("libvpx-vp9", {"cpu-used": "4", "row-mt": "1", "b": "0"}, has_full_range=True),
}
CHOICES = ("prores", "dnxhr", *CODECS)
_FAMILIES = {"hevc": "h265", "dnxhd": "dnxhr", "mpeg2video": "mpeg2"}

_MP4 = ("mp4", ("h264", "h265", "vp9", "mpeg4", "mpeg2"))
_TRANSPORT, _PROGRAM = ("mpegts", ("h264", "h265", "mpeg2")), ("vob", ("mpeg2", "h264"))
CONTAINERS = {
    ".mov": ("mov", ("prores", "h264", "h265", "dnxhr", "v210", "ffv1", "mpeg2", "mpeg4")),
    ".mkv": ("matroska", ("ffv1", "h264", "h265", "prores", "dnxhr", "vp9", "mpeg2", "mpeg4")),
    ".mxf": ("mxf", ("dnxhr", "prores", "mpeg2", "h264", "ffv1")),
    ".avi": ("avi", ("ffv1", "h264", "mpeg4", "v210")),
    ".webm": ("webm", ("vp9",)),
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".ts": _TRANSPORT,
    ".mts": _TRANSPORT,
    ".m2ts": _TRANSPORT,
    **dict.fromkeys((".mpg", ".mpeg", ".vob"), _PROGRAM),
}
"""FFmpeg's name for each container, and the codecs that it holds. The first is for masters."""
_PROGRESSIVE = 1
_INTERLACING = ("libx264", "mpeg2video", "mpeg4", "prores_ks")


@dataclass(frozen=True)
class Compression:
    """What the user asked for."""

    codec: str | None = None
    preset: str = DEFAULT_PRESET
    crf: float = DEFAULT_CRF


@dataclass(frozen=True)
class Encoding:
    """All that an encoder needs. Chunks encoded with equal encodings can be joined."""

    container: str
    codec: Codec
    format: str
    shape: tuple[int, int]
    rate: Fraction
    coding: Coding
    primaries: int
    transfer: int
    sample_aspect: Fraction | None
    field_order: int

    def configure(self, context: Any) -> None:
        context.height, context.width = self.shape
        context.pix_fmt, context.framerate, context.time_base = self.format, self.rate, 1 / self.rate
        context.colorspace, context.color_range = self.coding.matrix, self.coding.range
        context.color_primaries, context.color_trc = self.primaries, self.transfer
        context.field_order, context.bit_rate = self.field_order, 0
        if self.sample_aspect:
            context.sample_aspect_ratio = self.sample_aspect
        options = dict(self.codec.options)
        if "x265-params" in options:
            options["x265-params"] += f":pools={threads.count()}"
        context.options = options
        # The MPEG encoders cut a picture into one slice for each thread, and fail with too many.
        context.thread_type = "AUTO"
        context.thread_count = 1 if self.codec.encoder.startswith("mpeg") else min(threads.count(), 16)


def choose(source: FileSource, output: Path, wanted: Compression) -> Encoding:
    container, held = CONTAINERS[output.suffix.lower()]
    video = source if isinstance(source, VideoSource) else None
    height, width = source.shape
    layout = _layout(source)
    family = (wanted.codec or _default_family(video, layout, held)).partition("-")[0]
    if family not in held:
        raise UsageError(f"a {output.suffix} file cannot hold {family}; choose one of {', '.join(held)}")
    name = wanted.codec if wanted.codec in CODECS else _variant(family, layout, video)
    codec = CODECS[name]
    formats = codec.formats or [format.name for format in av.Codec(codec.encoder, "w").video_formats or ()]
    formats = [format for format in formats if not Layout.of(format).is_grey]
    if family in ("h264", "h265"):
        formats = [
            format
            for format in formats
            if not (width % Layout.of(format).across or height % Layout.of(format).down)
            and format.startswith(("yuv4", "yuvj"))
        ]
    if family in ("h264", "h265", "vp9") and (layout.is_grey or not video):  # Players need 4:2:0.
        layout = dataclasses.replace(layout, across=2, down=2, is_rgb=False)
    format = dataclasses.replace(layout, is_grey=False).nearest(formats, video.format_name if video else "")

    coding = video.coding if video else Coding(pixels.RGB, pixels.FULL)
    if Layout.of(format).is_rgb:
        coding = Coding(pixels.RGB, pixels.FULL)
    elif coding.matrix == pixels.RGB:
        coding = Coding(pixels.usual_matrix(width, height) if video else pixels.REC709, pixels.LIMITED)
    if not codec.has_full_range:
        is_fixed = family == "dnxhr" and coding.matrix < 9  # DNxHR knows only Rec.709 and Rec.2020.
        coding = Coding(pixels.REC709 if is_fixed else coding.matrix, pixels.LIMITED)

    options = codec.options | _quality(family, wanted)
    if video and video.is_interlaced and codec.encoder in _INTERLACING:
        options["flags"] = options.get("flags", "") + "+ildct+ilme"
    is_shown = is_display(source.space) or source.frame(source.frames[0]).is_float
    tag = pixels.REC709 if is_shown else pixels.UNTAGGED
    aspect = Fraction(source.pixel_aspect).limit_denominator(1000)
    return Encoding(
        container,
        dataclasses.replace(codec, options=options),
        format,
        source.shape,
        source.exact_rate,
        coding,
        *((video.primaries, video.transfer) if video else (tag, tag)),
        video.sample_aspect if video else aspect,
        video.field_order if video else _PROGRESSIVE,
    )


def _layout(source: FileSource) -> Layout:
    if isinstance(source, VideoSource):
        return Layout.of(source.format_name)
    frame = source.frame(source.frames[0])
    return Layout(min(frame.bits, 16), is_rgb=True, is_grey=False, has_alpha=frame.has_alpha)


def _default_family(video: VideoSource | None, layout: Layout, held: tuple[str, ...]) -> str:
    own = _FAMILIES.get(video.codec_name, video.codec_name) if video else ""
    if own in held:
        return own
    is_master = not video or video.is_lossless or layout.bits > 8 or layout.has_alpha or layout.down == 1
    family = held[0] if is_master or "h264" not in held or held[0] in ("dnxhr", "mpeg2") else "h264"
    return "h265" if family == "h264" and video and layout.bits > 10 else family


def _variant(family: str, layout: Layout, video: VideoSource | None) -> str:
    """A profile at least as good as the source's."""
    is_full = layout.has_alpha or (layout.across == 1 and not layout.is_grey)
    profile = video.profile if video and video.codec_name == "prores" else ""
    if family == "prores":
        kept = {"XQ": "xq", "Standard": "422", "LT": "422", "Proxy": "422"}.get(profile)
        return f"prores-{kept or ('4444' if is_full else 'hq')}"
    if family == "dnxhr":
        return f"dnxhr-{'444' if is_full else 'hqx' if layout.bits > 8 else 'hq'}"
    return family


def _quality(family: str, wanted: Compression) -> dict[str, str]:
    crf = f"{wanted.crf:g}"
    if family == "h265":
        parameters = "log-level=none:open-gop=0:info=0"
        return {"crf": crf, "preset": wanted.preset, "x265-params": parameters}
    if family == "h264":
        # Without cpu-independent, x264 can encode the same frames differently from one run to the next.
        # The frames that it would queue for a thread of its lookahead cost memory and change no picture.
        parameters = "stitchable=1:cpu-independent=1:sync-lookahead=0"
        return {"crf": crf, "preset": wanted.preset, "x264-params": parameters}
    return {"crf": crf} if family == "vp9" else {}
