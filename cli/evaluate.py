"""rehue evaluate"""

import argparse
import json
from pathlib import Path

from rehue.cli.arguments import frame_range
from rehue.export.evaluate import evaluate, pairs
from rehue.export.sheet import save_sheet
from rehue.files import check_new

_COLUMNS = {
    "psnr": "PSNR",
    "raw_accuracy": "RA",
    "color_consistency": "CC",
    "ciede2000": "dE00",
    "colorfulness": "color",
    "flicker": "flicker",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, help="the color original: a video, still, sequence or folder")
    parser.add_argument("result", type=Path, help="its colorization; in a folder, under the same names")
    parser.add_argument(
        "--stills", action="store_true", help="numbered pictures are separate, not a sequence"
    )
    parser.add_argument(
        "--frames", type=frame_range, metavar="A-B", help="the part of the truth that the result holds"
    )
    parser.add_argument(
        "--json", action="store_true", help="print JSON, with each picture's or clip's scores"
    )
    parser.add_argument("--sheet", type=Path, metavar="PNG", help="draw a contact sheet: grey, result, truth")
    parser.add_argument("--overwrite", action="store_true", help="replace the sheet if it exists")


def run(arguments: argparse.Namespace) -> None:
    if arguments.sheet:
        check_new(arguments.sheet, arguments.overwrite, [arguments.truth, arguments.result])
    evaluation = evaluate(pairs(arguments.truth, arguments.result, stills=arguments.stills), arguments.frames)
    means = evaluation.means()
    if arguments.json:
        print(json.dumps(means | {"items": evaluation.items}, indent=2))
    else:
        columns = [name for name in _COLUMNS if name in means["result"]]
        print(" " * 6, *(f"{_COLUMNS[name]:>8}" for name in columns))
        for row, scores in means.items():
            print(f"{row:6}", *(f"{scores[name]:8.2f}" for name in columns))
    if arguments.sheet:
        save_sheet(arguments.sheet, evaluation.cells)
