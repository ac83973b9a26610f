"""The edits being worked on: undo, saving, and a copy from which a crash is recovered."""

import hashlib
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import platformdirs
from PySide6.QtCore import QLockFile, QObject, Signal

from rehue.edits.document import Edits
from rehue.errors import InputError, RehueError

_MOST_STEPS = 1000


class _Step(NamedTuple):
    edits: Edits
    label: str = ""
    frame: int | None = None
    """Where the change was made, so that undoing it can show it."""
    gesture: Hashable = None


class EditsFile:
    """An edits file that this window alone has open, and the place for its unsaved work.

    That place is not beside the file, because archives are often read-only.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        folder = platformdirs.user_state_path("rehue", appauthor=False) / "unsaved"
        self.recovery = folder / f"{hashlib.sha256(bytes(path.resolve())).hexdigest()[:24]}.json"
        self._lock = QLockFile(str(self.recovery.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # Stale only when its process has died.
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot keep unsaved work in {folder}: {error.strerror}; check it") from error
        if not self._lock.tryLock(0) and self._lock.error() == QLockFile.LockError.LockFailedError:
            raise InputError(f"{path} is open in another window; close that one, or give other --edits")
        self._stamp = self._current_stamp()

    @property
    def has_changed(self) -> bool:
        """Whether something else has written the file since this window read or wrote it."""
        return self._current_stamp() not in (None, self._stamp)

    def load(self) -> Edits:
        return Edits.load(self.path) if self._stamp else Edits()

    def save(self, edits: Edits) -> None:
        edits.save(self.path)
        self._stamp = self._current_stamp()

    def release(self) -> None:
        self._lock.unlock()

    def _current_stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}; check the path") from error
        return status.st_mtime_ns, status.st_size


class Document(QObject):
    changed = Signal()
    endangered = Signal(str)
    """Unsaved work could not be copied for recovery, and why."""

    def __init__(self, file: EditsFile, edits: Edits) -> None:
        super().__init__()
        self.file, self.opened, self._saved = file, edits, edits
        self._steps, self._at = [_Step(edits)], 0
        self._writer = ThreadPoolExecutor(1, "rehue-recovery")
        self._writing: Future[None] | None = None

    @property
    def edits(self) -> Edits:
        return self._steps[self._at].edits

    @property
    def is_modified(self) -> bool:
        return self.edits != self._saved

    @property
    def undo_label(self) -> str:
        return self._steps[self._at].label if self._at else ""

    @property
    def redo_label(self) -> str:
        return self._steps[self._at + 1].label if self._at + 1 < len(self._steps) else ""

    def apply(self, edits: Edits, label: str, frame: int | None = None, gesture: Hashable = None) -> None:
        """Changes in a row with one `gesture`, such as a slider's drag, are undone together."""
        if edits == self.edits:
            return
        is_same_gesture = gesture is not None and gesture == self._steps[self._at].gesture
        kept = self._steps[: self._at + (not is_same_gesture)][-_MOST_STEPS:]
        self._steps, self._at = [*kept, _Step(edits, label, frame, gesture)], len(kept)
        self._announce()

    def amend(self, edits: Edits) -> None:
        """Complete the last change, with no step of its own."""
        self._steps[self._at] = self._steps[self._at]._replace(edits=edits)
        self._announce()

    def undo(self) -> int | None:
        """Returns the frame at which the change was made."""
        if not self.undo_label:
            return None
        self._at -= 1
        self._announce()
        return self._steps[self._at + 1].frame

    def redo(self) -> int | None:
        if not self.redo_label:
            return None
        self._at += 1
        self._announce()
        return self._steps[self._at].frame

    def mark_saved(self, edits: Edits, file: EditsFile) -> None:
        if file is not self.file:
            self._copy(None).result()
            self.file.release()
        self.file, self._saved = file, edits
        self._announce()

    def close(self) -> None:
        """Whatever is unsaved now was given up on purpose."""
        self._copy(None)
        self._writer.shutdown()
        self.file.release()

    def _announce(self) -> None:
        self._copy(self.edits if self.is_modified else None)
        self.changed.emit()

    def _copy(self, unsaved: Edits | None) -> Future[None]:
        def write(path: Path) -> None:
            try:
                if unsaved is None:
                    path.unlink(missing_ok=True)
                else:
                    unsaved.save(path)
            except (RehueError, OSError) as error:
                self.endangered.emit(str(error))

        if self._writing:
            self._writing.cancel()
        self._writing = self._writer.submit(write, self.file.recovery)
        return self._writing
