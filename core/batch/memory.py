"""Keeping a long render's memory flat."""

import ctypes
import platform


def release_freed() -> None:
    """glibc keeps what finished threads freed, such as an encoder's frames, and it adds up over a film."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
