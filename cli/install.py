"""`rehue install`."""

import argparse
from pathlib import Path

from rehue.install.installer import install


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dir", type=Path, help="The plug-in folder. Default: the one that all hosts read.")


def run(arguments: argparse.Namespace) -> None:
    for line in install(arguments.dir):
        print(line, flush=True)
