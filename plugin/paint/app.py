"""Starting the application and opening a film in it."""

import atexit
import contextlib
import dataclasses
import gc
import signal
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QApplication

from rehue.batch.cutlist import read_cuts
from rehue.edits.document import Edits
from rehue.edits.relocate import relocate
from rehue.engine import Cancelled
from rehue.errors import RehueError
from rehue.plugin.paint import dialogs, theme
from rehue.plugin.paint.document import Document, EditsFile
from rehue.plugin.paint.editor import Editor
from rehue.plugin.paint.film import Film
from rehue.plugin.paint.window import Window
from rehue.settings import Settings


class Opening(NamedTuple):
    path: Path
    edits: Path | None = None
    cuts: Path | None = None
    settings: Settings = Settings()
    rate: float | None = None


def run(opening: Opening) -> None:
    # Qt's loop would swallow Ctrl+C. Unsaved work is recovered as after a crash.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = start()
    with contextlib.suppress(Cancelled):
        window = open_window(opening)
        application.exec()
        window.close()


def start() -> QApplication:
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        application = QApplication(["rehue"])
        theme.apply(application)
        # The UI thread gives up the interpreter many times in one repaint, and waits this long each time.
        sys.setswitchinterval(0.0005)
        atexit.register(gc.unfreeze)  # Or OpenImageIO reports all its objects as leaked.
    return application


def open_window(opening: Opening) -> Window:
    """A failure is shown in a dialog, and then raised."""
    waiting = dialogs.Waiting(None, f"Opening {opening.path.name}", can_cancel=True)
    try:
        film, file, edits, listed = waiting.run(lambda: _open(opening, waiting.is_cancelled))
    except RehueError as error:
        dialogs.complain(None, f"{opening.path.name} cannot be opened.", str(error))
        raise
    document = Document(file, edits)
    _recover(document)
    if opening.cuts:
        cuts = dict.fromkeys(listed, True) | dict(document.edits.cuts)
        document.apply(dataclasses.replace(document.edits, cuts=tuple(cuts.items())), "Cut List")
    window = Window(Editor(film, document))
    window.show()
    window.activateWindow()
    # A full collection of all that the libraries have loaded would stall every thread.
    gc.freeze()
    return window


def _open(opening: Opening, cancelled: Callable[[], bool]) -> tuple[Film, EditsFile, Edits, list[int]]:
    def poll() -> None:
        if cancelled():
            raise Cancelled

    with contextlib.ExitStack() as undo:
        film = Film(opening.path, opening.settings, opening.rate)
        undo.callback(film.source.close)
        file = EditsFile(opening.edits or film.edits_path)
        undo.callback(file.release)
        edits = relocate(file.load(), film.source, film.frames, poll)
        listed = read_cuts(opening.cuts, film.source) if opening.cuts else []
        film.warm_up(cancelled)
        undo.pop_all()
    return film, file, edits, listed


def _recover(document: Document) -> None:
    file = document.file
    if not file.recovery.exists():
        return
    try:
        unsaved = Edits.load(file.recovery)
    except RehueError as error:
        dialogs.complain(None, "Unsaved work from an earlier session cannot be recovered.", str(error))
        return
    if unsaved == document.edits:
        return
    left = file.recovery.stat().st_mtime
    question = (
        f"Changes to {file.path.name} were left unsaved on {datetime.fromtimestamp(left):%d %B at %H:%M}."
    )
    if file.path.exists() and file.path.stat().st_mtime > left:
        question += " The file has been saved since, and recovering would set that newer work aside."
    if dialogs.ask(None, question, ("Recover", "Discard"), "Recover") == "Recover":
        document.apply(unsaved, "Recovery")
    else:
        file.recovery.unlink()
