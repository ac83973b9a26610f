"""Writing behind the engine's back."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from rehue import threads


class Backlog:
    """Runs work in threads of its own, with little waiting. `then` runs on the caller's thread, in order."""

    def __init__(self, workers: int) -> None:
        self._executor = ThreadPoolExecutor(workers, "rehue-write")
        self._room = workers + 1 if threads.count() > 1 else 0
        self._waiting: deque[tuple[Future[object], Callable[[], object]]] = deque()

    def add(self, work: Callable[[], object], then: Callable[[], object] = lambda: None) -> None:
        self._waiting.append((self._executor.submit(work), then))
        self._settle(self._room)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if error is None:
                self._settle(0)
        finally:
            self._executor.shutdown(cancel_futures=True)

    def _settle(self, room: int) -> None:
        while self._waiting and (len(self._waiting) > room or self._waiting[0][0].done()):
            future, then = self._waiting.popleft()
            future.result()
            then()
