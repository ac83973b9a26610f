"""`rehue paint`."""

import argparse
import importlib.util
import os
import sys
from pathlib import Path

from rehue.cli.render_flags import add_source_flags
from rehue.cli.settings_flags import add_settings, read_settings
from rehue.errors import RehueError

_SCREENS = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="A video, a still, a.%%04d.dpx, a.####.dpx or a folder.")
    add_source_flags(parser)
    parser.epilog = "Without --edits, the edits are kept in INPUT.rehue.json."
    add_settings(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = read_settings(arguments)
    if not importlib.util.find_spec("PySide6"):
        raise RehueError(
            'the paint window needs the paint extra; in rehue\'s folder, run: pip install ".[paint]"'
        )
    if sys.platform == "linux" and not any(map(os.environ.get, _SCREENS)):  # Qt would abort.
        raise RehueError("there is no screen to open a window on; run this on a desktop, or set DISPLAY")
    try:
        importlib.import_module("PySide6.QtWidgets")
    except ImportError as error:
        raise RehueError(f"Qt does not load: {error}; install the system package that has it") from error
    from rehue.plugin.paint import app

    app.run(app.Opening(arguments.input, arguments.edits, arguments.cuts, settings, arguments.rate))
