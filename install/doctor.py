"""Checking an installed effect the way a host meets it."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from rehue.errors import RehueError
from rehue.install import bundle
from rehue.plugin.worker import log_path

_AGAIN = "run rehue install again"
_PATIENCE_SECONDS = 600
_PROBE = "import sys; from rehue.install.host import probe; sys.exit(probe(sys.argv[1]))"


def examine(folder: Path | None) -> Iterator[str]:
    """Yield a line for each finding, and raise RehueError at the first fault."""
    bundles = bundle.installed(folder)
    if not bundles:
        places = " or ".join(map(str, [folder] if folder else bundle.searched_folders()))
        raise RehueError(f"the effect is not in {places}; run rehue install, or give --dir its folder")
    first, *others = bundles
    yield f"bundle: {first}"
    yield from (f"another copy, which hosts may load instead: {other}" for other in others)
    yield from advice(first.parent)
    try:
        python = os.fsdecode(bundle.resource(first, "python.txt").read_bytes().rstrip(b"\r\n"))
        is_current = bundle.binary(first).read_bytes() == bundle.shim()
    except OSError as error:
        raise RehueError(f"cannot read {error.filename}: {error.strerror}; {_AGAIN}") from error
    if not os.access(python, os.X_OK):
        raise RehueError(f"the effect's Python, {python}, has been moved or deleted; {_AGAIN}")
    yield f"python: {python}" + ("" if python == sys.executable else ", which is not the one running now")
    if python == sys.executable and not is_current:
        raise RehueError(f"the bundle is from another version of rehue; {_AGAIN}")
    yield f"log: {log_path()}"
    check_render(first)
    yield "render: a grey frame came back in color"


def check_render(installed: Path) -> None:
    """In a process of its own, which a damaged binary may crash."""
    command = [sys.executable, "-P", "-c", _PROBE, str(bundle.binary(installed).absolute())]
    try:
        result = subprocess.run(command, capture_output=True, errors="replace", timeout=_PATIENCE_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise RehueError(f"the effect rendered nothing in {_PATIENCE_SECONDS} s; see {log_path()}") from error
    if result.returncode:
        lines = result.stderr.splitlines() or [f"it crashed with status {result.returncode}; {_AGAIN}"]
        # A worker that dies before it has a log leaves its last words here.
        crashes = [line for line in lines if "Error: " in line and not line.startswith((" ", "rehue: "))]
        reason = lines[-1].replace("run rehue doctor", f"see {log_path()}")
        if crashes and crashes[-1] != lines[-1]:
            reason = f"its Python stops with {crashes[-1]}; {_AGAIN}"
        raise RehueError(f"the effect cannot render: {reason}")


def advice(folder: Path) -> Iterator[str]:
    if folder.resolve() not in map(Path.resolve, bundle.searched_folders()):
        yield f"hosts look there only if OFX_PLUGIN_PATH holds {folder.resolve()}"
