"""The flags that `rehue colorize` and `rehue farm` share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

from rehue.batch.corrections import Corrections
from rehue.batch.jobs import Options
from rehue.cli.arguments import frame_range, positive
from rehue.cli.settings_flags import add_settings
from rehue.media.codecs import CHOICES, DEFAULT_CRF, DEFAULT_PRESET, PRESETS, Compression


def add_source_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--rate",
        type=_between(1, 1000),
        metavar="FPS",
        help="A sequence's rate. Default: its header's, or 24.",
    )
    add(
        "--edits",
        type=Path,
        metavar="FILE",
        help="An edits file from the effect, rehue paint or rehue shots.",
    )
    add("--cuts", type=Path, metavar="FILE", help="Cuts from an EDL or an OpenTimelineIO file.")


def add_render_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--frames", type=frame_range, metavar="A-B", help="Only these frames, inclusive.")
    add_source_flags(parser)
    for flag, text in (
        ("--marks", "Strokes on a frame: a transparent layer or a painted copy. Repeatable."),
        ("--reference", "That frame in color, or another color picture of the scene. Repeatable."),
    ):
        add(flag, type=_keyed_picture, action="append", default=[], metavar="FRAME=IMAGE", help=text)
    add("--overwrite", action="store_true", help="Replace outputs that exist.")
    add(
        "--chunk", type=positive, metavar="N", help="Frames in each task, and in each stored part of a video."
    )
    add = parser.add_argument_group("video output").add_argument
    add("--codec", choices=CHOICES, metavar="NAME", help=f"{', '.join(CHOICES)}. Default: the source's.")
    add(
        "--preset",
        choices=PRESETS,
        default=DEFAULT_PRESET,
        metavar="NAME",
        help="For h264 and h265, from ultrafast to veryslow. Default: %(default)s.",
    )
    add(
        "--crf",
        type=_between(0, 51),
        default=DEFAULT_CRF,
        help="For h264, h265 and vp9. Lower is better. Default: %(default)s.",
    )
    add("--no-subtitles", action="store_true", help="Leave subtitles out.")
    add_settings(parser)


def read_options(arguments: argparse.Namespace, *, resume: bool, task: int | None = None) -> Options:
    return Options(
        frames=arguments.frames,
        overwrite=arguments.overwrite,
        resume=resume,
        compression=Compression(arguments.codec, arguments.preset, arguments.crf),
        subtitles=not arguments.no_subtitles,
        rate=arguments.rate,
        chunk=arguments.chunk,
        task=task,
    )


def read_corrections(arguments: argparse.Namespace) -> Corrections:
    return Corrections(arguments.edits, arguments.cuts, arguments.marks, arguments.reference)


def _keyed_picture(text: str) -> tuple[int, Path]:
    frame, _, path = text.partition("=")
    if not frame.strip().isdecimal() or not path:
        raise argparse.ArgumentTypeError(f"{text!r} is not FRAME=IMAGE, as in 0=key.png")
    return int(frame), Path(path).expanduser()


def _between(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        above, _, below = text.partition("/")
        if not low <= (value := float(above) / (float(below or 1) or math.nan)) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low} to {high}")
        return value

    return number
