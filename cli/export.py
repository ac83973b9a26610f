"""rehue export"""

import argparse
from pathlib import Path

from rehue.export import require_torch
from rehue.files import check_new


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="a checkpoint of rehue train, or its work folder")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="MODEL.onnx")
    parser.add_argument("--overwrite", action="store_true", help="replace the model if it exists")


def run(arguments: argparse.Namespace) -> None:
    check_new(arguments.output, arguments.overwrite, [arguments.checkpoint])
    require_torch()
    from rehue.export.run import export_checkpoint

    difference = export_checkpoint(arguments.checkpoint, arguments.output)
    print(f"wrote {arguments.output}; it differs from torch by at most {difference:.1e} in a and b")
