"""`rehue uninstall`."""

import argparse
from pathlib import Path

from rehue.install.installer import uninstall


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dir", type=Path, help="The plug-in folder. Default: every one that hosts read.")


def run(arguments: argparse.Namespace) -> None:
    for line in uninstall(arguments.dir):
        print(line, flush=True)
