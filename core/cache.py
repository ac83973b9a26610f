"""A bounded cache of work that may still be under way."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

from rehue import threads

Value = TypeVar("Value")

_ENTRY_BYTES = 2048


def size_of(value: object) -> int:
    """The bytes in an array, in anything with `nbytes`, or in a tuple, list or dict of them."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return sum(map(size_of, value))
    return int(getattr(value, "nbytes", 0))


class Cache:
    """Drops the least recently used values beyond `capacity` bytes. Safe for several threads.

    A key must name everything that its value depends on. Two threads that ask for one key share
    one computation, and a failure is not remembered.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity, self._used = capacity, 0
        self._finished: OrderedDict[Hashable, tuple[Future[Any], int]] = OrderedDict()
        self._running: dict[Hashable, Future[Any]] = {}
        self._shelves: dict[str, Cache] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._finished or key in self._running

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        future, is_new = self._claim(key)
        while not is_new and future.exception():  # The other thread may only have been cancelled.
            future, is_new = self._claim(key)
        if is_new:
            self._fill(key, future, compute)
        value: Value = future.result()
        return value

    def start(self, key: Hashable, compute: Callable[[], Value]) -> Future[Value]:
        """Like `get`, but in the pool. `compute` must not wait for other work in the pool."""
        future, is_new = self._claim(key)
        if is_new:
            threads.submit(lambda: self._fill(key, future, compute))
        return future

    def shelf(self, name: str, capacity: int) -> "Cache":
        """A cache beside this one, for small values that are slow to make and that large ones would evict."""
        return self._shelves.setdefault(name, Cache(capacity))

    def _claim(self, key: Hashable) -> tuple[Future[Any], bool]:
        with self._lock:
            if key in self._finished:
                self._finished.move_to_end(key)
                return self._finished[key][0], False
            is_new = key not in self._running
            return self._running.setdefault(key, Future()), is_new

    def _fill(self, key: Hashable, future: Future[Any], compute: Callable[[], object]) -> None:
        try:
            value = compute()
        except BaseException as error:  # It reaches every waiter through the future.
            with self._lock:
                del self._running[key]
            future.set_exception(error)
            if not isinstance(error, Exception):  # Work started early may have no waiter to stop the program.
                raise
            return
        size = size_of(value) + _ENTRY_BYTES
        with self._lock:
            self._finished[key] = self._running.pop(key), size
            self._used += size
            while self._used > self._capacity:
                self._used -= self._finished.popitem(last=False)[1][1]
        future.set_result(value)
