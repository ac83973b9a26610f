"""What the two kinds of output have in common: they are made in parts, each on its own."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path

from rehue.batch.session import Session, span
from rehue.errors import OutputError, UsageError

CHUNK = 100

Advance = Callable[[int], object]
"""Told how many more frames are done."""


class Output(ABC):
    def __init__(self, session: Session) -> None:
        self.session, self.job, self.options = session, session.order.job, session.order.options
        self.chunk = self.options.chunk or CHUNK

    @abstractmethod
    def missing(self, frames: range) -> list[range]:
        """The parts of `frames` to render. Raises OutputError if that would replace what it may not."""

    @abstractmethod
    def write(self, parts: Iterable[range], advance: Advance) -> None: ...

    def start(self) -> None:  # noqa: B027 - Optional.
        """Called once, before any part is written anywhere."""

    def finish(self) -> None:  # noqa: B027 - Optional.
        """Called once, when every part is written."""

    def _check_not_input(self, paths: Iterable[Path]) -> None:
        """`paths` exist. Links and file systems that ignore case give one file several names."""
        own = {_identity(path) for path in paths}
        inputs = itertools.chain(self.job.input.files(), self.session.order.also_read)
        if own and (same := next((path for path in inputs if _identity(path) in own), None)):
            raise OutputError(f"the output is the input {same}; choose another name")

    def _refuse(self, path: Path) -> OutputError:
        if self.options.resume:
            return OutputError(
                f"{path} exists and is not a known result of rehue; pass --overwrite to replace it"
            )
        return OutputError(f"{path} exists; pass --overwrite to replace it, or --resume to finish it")


def on_grid(frames: range, size: int) -> list[range]:
    """Parts that end at multiples of `size`, so that they are the same in every run."""
    starts = range(frames.start - frames.start % size, frames.stop, size)
    return [range(max(start, frames.start), min(start + size, frames.stop)) for start in starts]


def chunk_at(frame: int, frames: range, size: int) -> range:
    start = frame - frame % size
    if not (part := range(max(start, frames.start), min(start + size, frames.stop))):
        raise UsageError(f"task {frame} is outside frames {span(frames)}; write the job again")
    return part


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
