"""The one thread pool of the process."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2
import threadpoolctl

Item = TypeVar("Item")

# Our pictures and matrices are small, and our own pool already fills the cores.
cv2.setNumThreads(0)
threadpoolctl.threadpool_limits(1, "blas")


class _Pool:
    size = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    executor = ThreadPoolExecutor(size, "rehue")


def count() -> int:
    return _Pool.size


def limit(threads: int) -> None:
    """Use this many threads from now on. Call it before rendering."""
    _Pool.size, _Pool.executor = threads, ThreadPoolExecutor(threads, "rehue")


def submit(work: Callable[[], Item]) -> Future[Item]:
    """Start `work` in the pool or, when limited to one thread, do it now."""
    if _Pool.size > 1:
        return _Pool.executor.submit(work)
    done: Future[Item] = Future()
    done.set_result(work())
    return done


def for_each(items: Sequence[Item], work: Callable[[Item], object]) -> None:
    """Do `work` on every item. The caller takes part, so a busy pool delays nothing."""
    remaining, lock = list(reversed(items)), threading.Lock()

    def drain() -> None:
        while True:
            with lock:
                if not remaining:
                    return
                item = remaining.pop()
            work(item)

    helpers = [_Pool.executor.submit(drain) for _ in range(min(_Pool.size, len(items)) - 1)]
    try:
        drain()
    finally:
        for helper in [helper for helper in helpers if not helper.cancel()]:
            helper.result()
