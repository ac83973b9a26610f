"""What videos and sequences share: random access, a bounded store of frames, and reading ahead."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Self

from rehue import threads
from rehue.cache import Cache
from rehue.color.picture import Picture
from rehue.color.proxy import Proxy, make_proxy
from rehue.errors import InputError
from rehue.media.frame import Frame

_HELD_BYTES = 1200 * 2**20
_HELD_FRAMES, _HELD_FAR = 18, 6
_PROXY_BYTES = 24 * 2**20


class FileSource(ABC):
    """An engine source over files. Any thread may call it."""

    path: Path
    frames: range
    """A sequence's own numbers, gaps included. A video's and a still's start at 0."""
    exact_rate: Fraction
    shape: tuple[int, int]
    space: str
    pixel_aspect: float = 1.0
    turns: int = 0
    """Counter-clockwise quarter turns that stand the stored picture upright."""
    is_mirrored: bool = False
    """Whether a viewer then also swaps left and right."""
    timecode: str | None = None
    """Of the first frame."""

    def __init__(self, readers: int) -> None:
        self.focus: float | None = None
        """The frame that is being painted. Far from it, only proxies are wanted, so few pictures are held."""
        self._taken: int | None = None
        self._held: dict[int, Frame] = {}
        self._proxies = Cache(_PROXY_BYTES)
        self._lock = threading.Lock()
        self._readers, self._ahead = ThreadPoolExecutor(readers, "rehue-read"), readers + 1

    @abstractmethod
    def _read(self, index: int) -> Frame: ...

    @abstractmethod
    def stamp(self, frames: range) -> object:
        """Changes when the files behind these frames do."""

    def has(self, index: int) -> bool:
        return index in self.frames

    def present(self, frames: range) -> Sequence[int]:
        """Those of `frames` that are not in a gap."""
        return frames

    @property
    def rate(self) -> float:
        return float(self.exact_rate)

    def frame(self, index: int) -> Frame:
        return self._held.get(index) or self._hold(index, self._read(self._checked(index)))

    def picture(self, index: int) -> Picture:
        """The stored picture, which callers must not change."""
        return self.frame(index).picture

    def take(self, index: int) -> Frame:
        """A frame for the caller to keep or paint over."""
        with self._lock:
            frame, self._taken = self._held.pop(index, None), index
        return frame or self._read(self._checked(index))

    def proxy(self, index: int) -> Proxy | None:
        if not self.has(index):
            return None
        is_playing = index - 1 in self._proxies and index - 2 in self._proxies
        if is_playing and threads.count() > 1:
            for ahead in range(index, index + self._ahead + 1):
                if self.has(ahead) and ahead not in self._proxies:
                    self._readers.submit(self._proxy, ahead)
        return self._proxy(index)

    def rest(self) -> None:  # noqa: B027
        """Give up memory that only quickens reading on from the same place."""

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._held.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _proxy(self, index: int) -> Proxy:
        return self._proxies.get(
            index, lambda: make_proxy(self.picture(index), self.pixel_aspect, self.turns)
        )

    def _checked(self, index: int) -> int:
        if not self.has(index):
            raise InputError(
                f"{self.path} has no frame {index}; its frames run from {self.frames[0]} to {self.frames[-1]}"
            )
        return index

    def _hold(self, index: int, frame: Frame) -> Frame:
        """The engine wants a frame's proxy well before its picture, and one decoding should serve both."""
        room = min(_HELD_FRAMES + 3 * threads.count(), max(_HELD_BYTES // frame.nbytes, 1))
        with self._lock:
            self._held[index] = frame
            far = [at for at in self._held if self.focus is not None and abs(at - self.focus) >= room]
            near = [at for at in self._held if at not in far]
            for at in far[: -min(room // 4 + 1, _HELD_FAR)] + near[:-room]:
                del self._held[at]
        return frame


def file_stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the name and its rights") from error
    return status.st_size, status.st_mtime_ns


def check_readable(path: Path) -> None:
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path} is empty; copy or export it again")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the name and its rights") from error
