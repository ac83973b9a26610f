"""`rehue doctor`."""

import argparse
from pathlib import Path

from rehue.install.doctor import examine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir", type=Path, help="The plug-in folder. Default: the first in which hosts find it."
    )


def run(arguments: argparse.Namespace) -> None:
    for line in examine(arguments.dir):
        print(line, flush=True)
