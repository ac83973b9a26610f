"""Where rehue keeps things, and how it writes without leaving half a file."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from rehue.errors import OutputError


def cache_folder() -> Path:
    return Path(os.environ.get("REHUE_CACHE") or platformdirs.user_cache_dir("rehue", appauthor=False))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_new(output: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, a file that would destroy something."""
    if not os.path.exists(output):  # noqa: PTH110 - Path.exists raises for a name that is too long.
        return
    if any(os.path.exists(path) and output.samefile(path) for path in inputs):  # noqa: PTH110
        raise OutputError(f"{output} is also an input; give the output another name")
    if output.is_dir():
        raise OutputError(f"{output} is a folder; give a file name")
    if not overwrite:
        raise OutputError(f"{output} exists; give another name or --overwrite")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`, which becomes `path` only if the block finishes."""
    partial = path.with_name(f".{path.name[:60]}.{secrets.token_hex(4)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(
            f"cannot write {path}: {error.strerror or error}; check the folder's rights and free space"
        ) from error


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)
