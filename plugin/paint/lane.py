"""Work off the UI thread."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from rehue.errors import RehueError


class Lane(QObject):
    """One thread with no queue. Its owner chooses each job when the last has ended, so none goes stale
    while waiting, and all state stays on the UI thread.
    """

    _ended = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._thread, self._stop = ThreadPoolExecutor(1, f"rehue-{name}"), threading.Event()
        self._then: Callable[[Future[Any]], object] | None = None
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self._then is not None

    def start(self, work: Callable[[], object], then: Callable[[Future[Any]], object]) -> None:
        """`then` is called on the UI thread."""
        self._stop.clear()
        self._then = then
        self._thread.submit(work).add_done_callback(self._ended.emit)

    def cancel(self) -> None:
        self._stop.set()

    def is_cancelled(self) -> bool:
        return self._stop.is_set()

    def close(self) -> None:
        self._then = None
        self.cancel()
        self._thread.shutdown()

    def _deliver(self, future: Future[Any]) -> None:
        then, self._then = self._then, None
        if then:
            then(future)


def describe(error: BaseException) -> str:
    """A sentence for the user. A fault of ours also leaves its traceback in the terminal."""
    if isinstance(error, RehueError):
        return str(error)
    logging.getLogger(__name__).error("unexpected failure", exc_info=error)
    return f"unexpected {type(error).__name__}: {error}"
