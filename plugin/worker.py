"""The process behind the shim: one thread for each of its channels, until the host goes."""

import faulthandler
import logging
import os
import signal
import struct
import sys
import threading
from contextlib import suppress
from pathlib import Path

from rehue.files import cache_folder
from rehue.memory import tune_heaps
from rehue.plugin import actions
from rehue.plugin.host import Host
from rehue.plugin.wire import Closed, Pipe

_LARGEST_LOG_BYTES = 2**21
_MOST_DESCRIPTORS = 4096


def log_path() -> Path:
    return cache_folder() / "effect.log"


def main() -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.setmode(0, os.O_BINARY)
        os.write(0, struct.pack("=q", os.getpid()))
    else:
        os.closerange(3, _MOST_DESCRIPTORS)  # The host's files, which would stay open while we live.
    control = Pipe(os.dup(0))
    # On Windows, a DLL that looks at standard input while loading waits for the read under way on it.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _start_log()
    tune_heaps()
    if os.environ.get("OCIO") == "ocio://ocio://default":  # MLT exports this misspelling when none is set.
        del os.environ["OCIO"]
    with suppress(Closed):
        while True:
            threading.Thread(target=_serve, args=[control.accept()], daemon=True).start()
    if sys.platform == "win32":  # There even _exit lets each DLL clean up, which can wait on a dead thread.
        os.kill(os.getpid(), signal.SIGTERM)
    os._exit(0)  # At once, whatever is rendering.


def _start_log() -> None:
    """Everything printed goes to the log: standard output may be the host's rendered video."""
    path = log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            if path.stat().st_size > _LARGEST_LOG_BYTES:
                path.replace(path.with_suffix(".old.log"))
        log = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    except OSError:
        log = os.open(os.devnull, os.O_WRONLY)
    os.dup2(log, 1)
    os.dup2(log, 2)
    sys.stdout = sys.stderr = os.fdopen(log, "w", buffering=1, encoding="utf-8", errors="backslashreplace")
    faulthandler.enable()
    logging.basicConfig(format="%(asctime)s [%(process)d] %(message)s")
    logging.getLogger("rehue").setLevel(logging.INFO)


def _serve(pipe: Pipe) -> None:
    try:
        with suppress(Closed):
            while True:
                name, effect, is_overlay = pipe.receive()
                pipe.send("done", *actions.perform(Host(pipe, effect), name, bool(is_overlay)))
    finally:
        pipe.close()
