"""The `rehue` command. Each command's module has `add_arguments(parser)` and `run(arguments)`."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import NoReturn

from rehue.errors import RehueError, UsageError, printable
from rehue.memory import tune_heaps

COMMANDS = {
    "colorize": "colorize videos, stills, sequences and folders",
    "scribble": "color a picture from marks alone",
    "paint": "correct a film shot by shot in a window",
    "shots": "list a film's shots",
    "farm": "write a job for a render farm",
    "install": "install the OpenFX effect",
    "uninstall": "remove the OpenFX effect",
    "doctor": "check the installed effect",
    "train": "train or fine-tune a model",
    "export": "turn a checkpoint into a model file",
    "evaluate": "score a result against the true colors",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


def main(argv: Sequence[str] | None = None) -> int:
    tune_heaps()
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _Parser(prog="rehue", description="Colorize black-and-white film.")
    parser.add_argument("--version", action="version", version=f"rehue {metadata.version('rehue')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if words[:1] == [name]:  # Only the chosen command's module is loaded.
            module = importlib.import_module(f"rehue.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    logging.basicConfig(format="rehue: %(message)s")
    logging.getLogger("rehue").setLevel(logging.INFO)
    try:
        arguments = parser.parse_args(words)
        status = int(arguments.run(arguments) or 0)
        sys.stdout.flush()
        return status
    except RehueError as error:
        print(f"rehue: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:  # The reader, such as head, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it again at exit.
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        print("rehue: interrupted", file=sys.stderr)
        return _INTERRUPTED
