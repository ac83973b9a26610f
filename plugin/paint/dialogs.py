"""Questions, complaints, file names, and waiting for long work."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QLabel,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

Result = TypeVar("Result")


class Waiting(QDialog):
    """Keeps the window drawn, and out of reach, while a thread does the work."""

    def __init__(self, parent: QWidget | None, text: str, *, can_cancel: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle("rehue paint")
        self.setMinimumWidth(380)
        self.bar = QProgressBar(self)
        self.bar.setRange(0, 0)
        self.bar.setFormat("%v of %m frames")
        self._cancel = QPushButton("Cancel", self)
        self._cancel.setVisible(can_cancel)
        # A stray Space or Return must not end an hour's render.
        self._cancel.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._cancel.setAutoDefault(False)
        self._cancel.clicked.connect(self.reject)
        self._stop, self._progress = threading.Event(), (0, 0)
        layout = QVBoxLayout(self)
        layout.addWidget(QLabel(text, textFormat=Qt.TextFormat.PlainText))
        layout.addWidget(self.bar)
        layout.addWidget(self._cancel, alignment=Qt.AlignmentFlag.AlignRight)

    def report(self, done: int, total: int) -> None:
        """From any thread."""
        self._progress = done, total

    def is_cancelled(self) -> bool:
        return self._stop.is_set()

    def reject(self) -> None:
        """The dialog stays until the work has really stopped."""
        self._stop.set()
        self._cancel.setEnabled(False)

    def run(self, work: Callable[[], Result], patience: float = 0) -> Result:
        """Work that ends within `patience` seconds shows no dialog."""

        def look() -> None:
            self.bar.setMaximum(self._progress[1])
            self.bar.setValue(self._progress[0])
            if future.done():
                self.accept()

        with ThreadPoolExecutor(1, "rehue-wait") as thread:
            future = thread.submit(work)
            if not wait([future], patience).done:
                clock = QTimer(self, interval=30)
                clock.timeout.connect(look)
                clock.start()
                self.exec()
                clock.stop()
        self.deleteLater()
        return future.result()


def complain(parent: QWidget | None, what: str, cause: str) -> None:
    _box(parent, QMessageBox.Icon.Warning, f"{what}\n\n{cause}").exec()


def ask(parent: QWidget | None, question: str, answers: Iterable[str], safe: str) -> str:
    """The first answer is the default, and `safe` is what closing the dialog means."""
    box = _box(parent, QMessageBox.Icon.Question, question)
    buttons = {answer: box.addButton(answer, QMessageBox.ButtonRole.ActionRole) for answer in answers}
    box.setDefaultButton(next(iter(buttons.values())))
    box.setEscapeButton(buttons[safe])
    box.exec()
    return next((answer for answer, button in buttons.items() if button is box.clickedButton()), safe)


def choose_file(
    parent: QWidget, title: str, start: Path, suffixes: Iterable[str], *, new: bool
) -> Path | None:
    """For a `new` file, `start` is the suggested name, and the dialog asks before replacing one."""
    dialog = QFileDialog(parent, title, str(start.absolute().parent))
    patterns = " ".join(f"*{suffix}" for suffix in sorted(suffixes))
    dialog.setNameFilters([f"Usable files ({patterns})", "All files (*)"])
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    if new:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(start.suffix)
        dialog.selectFile(start.name)
        # A system's own dialog may ask before the suffix is added, and so about another file.
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if new and path and path.exists() and not may_replace(parent, f"{path} exists already."):
        return None
    return path


def may_replace(parent: QWidget, question: str) -> bool:
    return ask(parent, question, ("Cancel", "Replace"), "Cancel") == "Replace"


def _box(parent: QWidget | None, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "rehue paint", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box
