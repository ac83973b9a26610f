"""`rehue scribble`."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rehue.color.picture import Picture


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grey", type=Path, metavar="GREY", help="the picture")
    parser.add_argument(
        "marks", type=Path, metavar="MARKS", help="a transparent layer with strokes, or a painted copy"
    )
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument(
        "--method",
        choices=("l1", "paper", "levin"),
        default="l1",
        help="l1, the default, measures best; paper and levin are the published methods",
    )
    parser.add_argument(
        "--alpha",
        type=float,
        default=1.0,
        metavar="0..1",
        help="under 1, favor fewer changes of color; slower",
    )
    parser.add_argument(
        "--soft",
        type=float,
        default=math.inf,
        metavar="WEIGHT",
        help="let marks give way at this cost; around 0.1, stray ones do",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")


def run(arguments: argparse.Namespace) -> None:
    from rehue.batch.light import for_format
    from rehue.color.paint import paint
    from rehue.edits.scribble import scribble
    from rehue.files import check_new
    from rehue.media import images
    from rehue.settings import Settings

    check_new(arguments.output, arguments.overwrite, (arguments.grey, arguments.marks))
    frame = images.read_frame(arguments.grey, "auto")
    header: images.Header = frame.original
    marks, suffix = images.read_upright(arguments.marks, header.is_mirrored), arguments.output.suffix

    def painter(source: "Picture", out: "Picture") -> None:
        chroma = scribble(source, marks, arguments.method, arguments.alpha, arguments.soft, header.turns)
        paint(source, chroma, Settings(shadows=0), out, header.turns)

    result = images.painted(frame, suffix, for_format(painter, frame, suffix))
    images.write_frame(arguments.output, images.oriented(result, suffix, header.turns, header.is_mirrored))
