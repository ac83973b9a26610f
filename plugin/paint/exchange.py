"""Everything that reads or writes a file of the user's choosing."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QWidget

from rehue import batch
from rehue.color.picture import RgbPicture
from rehue.color.proxy import Proxy
from rehue.edits import keys
from rehue.edits.document import Edits
from rehue.engine import Cancelled
from rehue.errors import InputError
from rehue.files import check_new
from rehue.media import write_still
from rehue.media.codecs import CONTAINERS
from rehue.media.images import read_upright
from rehue.media.names import STILL_SUFFIXES, Pattern, locate
from rehue.plugin.paint import dialogs
from rehue.plugin.paint.document import EditsFile
from rehue.plugin.paint.editor import Editor
from rehue.plugin.paint.images import Image, display
from rehue.plugin.paint.lane import describe

_PATIENCE = 0.03


class Exchange:
    def __init__(self, window: QWidget, editor: Editor) -> None:
        self._window, self._editor, self._film = window, editor, editor.film
        self._path = self._film.source.path
        self._stem = self._film.edits_path.name.removesuffix(f"{self._path.suffix}.rehue.json")
        self._folder = self._path.parent

    def save(self) -> bool:
        """Returns whether the edits are now saved."""
        file = self._editor.document.file
        with self._reporting("The edits were not saved. Use Save Edits As to put them elsewhere."):
            if file.has_changed:
                question = f"{file.path} was changed by something else since it was opened here."
                answer = dialogs.ask(self._window, question, ("Save As…", "Replace", "Cancel"), "Cancel")
                if answer != "Replace":
                    return answer != "Cancel" and self.save_as()
            self._save(file)
            return True
        return False

    def save_as(self) -> bool:
        file = self._editor.document.file
        if path := dialogs.choose_file(self._window, "Save Edits As", file.path, [".json"], new=True):
            with self._reporting("The edits were not saved."):
                self._check_not_source(path)
                self._save(file if path.resolve() == file.path.resolve() else EditsFile(path))
                return True
        return False

    def export_frame(self, view: str) -> None:
        """The source, to paint marks on, or the result, to retouch into a reference."""
        film, frame, edits = self._film, self._editor.frame, self._editor.edits
        name = f"{self._stem.replace('####', '').strip('._- ')} {view} {frame}.png"
        if not (path := self._choose("Export Frame", name, {".png", ".tif"})):
            return

        def export() -> None:
            self._check_not_source(path)
            image = film.show(film.clip(edits, lambda: False), frame, view).image
            write_still(path, RgbPicture(np.ascontiguousarray(image.rgb)))

        with self._reporting("The frame was not exported."):
            dialogs.Waiting(self._window, f"Writing {path.name}").run(export, _PATIENCE)
            way_back = "Import Marks" if view == "source" else "Load Reference"
            self._editor.said.emit(f"Wrote {path.name}. Bring it back at frame {frame} with {way_back}.")

    def import_marks(self) -> None:
        def add(edits: Edits, frame: int, proxy: Proxy, marks: RgbPicture) -> Edits:
            return keys.add_marks(edits, frame, proxy, marks, self._film.source.picture(frame))

        self._import("Import Marks", add)

    def load_reference(self) -> None:
        self._import("Load Reference", keys.add_reference)

    def open_picture(self) -> Image | None:
        if path := self._choose("Open a Picture to Take Colors From"):
            with self._reporting("The picture cannot be opened."):
                waiting = dialogs.Waiting(self._window, f"Reading {path.name}")
                return waiting.run(lambda: display(read_upright(path)), _PATIENCE)
        return None

    def render(self, *, shot_only: bool = False) -> None:
        film, editor, extent = self._film, self._editor, self._editor.extent
        if shot_only and not extent:
            editor.said.emit("Still finding the ends of this shot. Try again in a moment.")
            return
        frames = range(extent[0], extent[1] + 1) if shot_only and extent else film.frames
        name = f"color {self._stem}" if "####" in self._stem else f"{self._stem} color"
        name += f" {frames[0]}-{frames[-1]}" if shot_only and "####" not in name else ""
        suffix = self._path.suffix if self._path.suffix.lower() in {*CONTAINERS, *STILL_SUFFIXES} else ".mkv"
        if not (path := self._choose("Render", name + suffix, {*CONTAINERS, *STILL_SUFFIXES})):
            return
        with self._reporting("The render failed."):
            if (overwrite := self._may_replace(path, frames)) is None:
                return
            options = batch.Options(frames if shot_only else None, overwrite, rate=film.given_rate)
            self._render(path, options)

    def _render(self, path: Path, options: batch.Options) -> None:
        film, editor, edits = self._film, self._editor, self._editor.edits
        waiting = dialogs.Waiting(self._window, f"Rendering {path.name}", can_cancel=True)
        work = functools.partial(
            batch.render,
            film.path,
            path,
            film.settings,
            edits,
            options=options,
            progress=waiting.report,
            cancelled=waiting.is_cancelled,
            engine=film.engine,
        )
        try:
            with editor.previews.paused():
                waiting.run(work)
            editor.said.emit(f"Rendered {path}")
        except Cancelled:
            editor.said.emit("The render was cancelled.")

    def _may_replace(self, path: Path, frames: range) -> bool | None:
        """None to give up. The file dialog has asked about one file, but knows nothing of patterns."""
        pattern = Pattern.parse(path)
        if not pattern or not pattern.folder.is_dir():
            return path.exists()
        if not (count := sum(number in frames for number in pattern.existing())):
            return False
        return dialogs.may_replace(self._window, f"{count} frames of {path.name} exist already.") or None

    def _save(self, file: EditsFile) -> None:
        edits = self._editor.edits
        dialogs.Waiting(self._window, f"Saving {file.path.name}").run(lambda: file.save(edits), _PATIENCE)
        self._editor.document.mark_saved(edits, file)
        self._editor.said.emit(f"Saved {file.path}")

    def _import(self, label: str, add: Callable[[Edits, int, Proxy, RgbPicture], Edits]) -> None:
        if not (path := self._choose(label)):
            return
        frame, edits = self._editor.frame, self._editor.edits

        def read() -> Edits:
            if not (proxy := self._film.proxy(frame)):
                raise InputError(f"frame {frame} is missing; go to one that the film has")
            return add(edits, frame, proxy, read_upright(path))

        with self._reporting(f"{path.name} cannot be used."):
            edits = dialogs.Waiting(self._window, f"Reading {path.name}").run(read, _PATIENCE)
            self._editor.document.apply(edits, label, frame)

    def _choose(self, title: str, new_name: str = "", suffixes: set[str] = STILL_SUFFIXES) -> Path | None:
        self._editor.transport.play(0)
        start = self._folder / (new_name or "_")
        with self._editor.previews.paused():
            path = dialogs.choose_file(self._window, title, start, suffixes, new=bool(new_name))
        self._folder = path.parent if path else self._folder
        return path

    def _check_not_source(self, path: Path) -> None:
        check_new(path, overwrite=True, inputs=locate(self._film.path).files())

    @contextmanager
    def _reporting(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Whatever it is, the window and its unsaved work must outlive it.
            dialogs.complain(self._window, what, describe(error))
