"""`rehue shots`."""

import argparse
import dataclasses
import functools
import json
from contextlib import closing
from pathlib import Path

from rehue.batch.corrections import Corrections
from rehue.batch.progress import Bar
from rehue.batch.shots import Shot, contact_sheet, find_shots, with_shots
from rehue.cli.render_flags import add_source_flags
from rehue.engine import shared_engine
from rehue.errors import UsageError
from rehue.files import check_new
from rehue.media import images, open_source
from rehue.media.names import locate
from rehue.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="A video or a sequence.")
    add("-o", "--output", type=Path, metavar="FILE", help="Write the shots as an edits file.")
    add("--sheet", type=Path, metavar="IMAGE", help="Draw a contact sheet.")
    add("--json", action="store_true", help="Print the list as JSON.")
    add("--overwrite", action="store_true", help="Replace outputs that exist.")
    add("--colorspace", default="auto", metavar="NAME", help="As for rehue colorize.")
    add_source_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    found = locate(arguments.input)
    if arguments.sheet and not images.can_write(arguments.sheet.suffix):
        raise UsageError(f"cannot draw a sheet as {arguments.sheet}; end its name in .jpg or .png")
    for output in filter(None, (arguments.output, arguments.sheet)):
        check_new(output, arguments.overwrite, [*found.files(), *filter(None, [arguments.cuts])])
    with open_source(found, arguments.colorspace, arguments.rate) as source, closing(Bar()) as bar:
        edits = Corrections(arguments.edits, arguments.cuts).gather(source, shared_engine(), Settings())
        shots = find_shots(source, edits, functools.partial(bar.progress, found.path))
        print(json.dumps(list(map(dataclasses.asdict, shots)), indent=1) if arguments.json else _table(shots))
        if arguments.output:
            with_shots(edits, shots).save(arguments.output)
        if arguments.sheet:
            images.write_still(arguments.sheet, contact_sheet(source, shots))


def _table(shots: list[Shot]) -> str:
    lines = [f"{'shot':>4} {'first':>8} {'last':>8}  {'timecode':11}  {'picture':10}  starts with"]
    for number, shot in enumerate(shots, 1):
        start = "dissolve {}-{}".format(*shot.dissolve) if shot.dissolve else "cut" if number > 1 else ""
        picture = "color" if shot.is_color else "monochrome"
        lines.append(
            f"{number:4} {shot.first:8} {shot.last:8}  {shot.timecode}  {picture:10}  {start}".rstrip()
        )
    return "\n".join(lines)
