"""Colorize black-and-white film.

The numeric libraries load on first use, because a host imports this package while it scans for effects.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rehue.errors import RehueError
from rehue.settings import Settings

if TYPE_CHECKING:
    from rehue.api import colorize, colorize_frames

__all__ = ["RehueError", "Settings", "colorize", "colorize_frames"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(importlib.import_module("rehue.api"), name)
    raise AttributeError(f"module 'rehue' has no attribute {name!r}")
