"""Keeping glibc from holding on to freed memory. Other C libraries return it unasked."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_CORES_TO_A_HEAP = 4
_MAPPED_BYTES = 3_000_000
"""Under a 1080p frame, which goes back to the system, and over a layer of edits, which is soon reused."""


def tune_heaps() -> None:
    """For our own programs, before they start any thread.

    Each thread would get a heap of its own, whose gaps no other can fill, and an encoder's large frames
    would leave gaps in them all.
    """
    _call("mallopt", _ARENA_MAX, -(-(os.cpu_count() or 1) // _CORES_TO_A_HEAP))
    _call("mallopt", _MMAP_THRESHOLD, _MAPPED_BYTES)
    _call("mallopt", _TRIM_THRESHOLD, 64 * 2**20)


def release_freed() -> None:
    """Return the gaps that a finished encoder or a large job has left."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), name)(*arguments)
