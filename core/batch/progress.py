"""Telling a person or a program how a batch is going."""

import json
import logging
import sys
import time
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rehue.errors import printable

_log = logging.getLogger(__name__)
_LOGGED_EVERY = 10
"""Seconds between the lines of a bar that goes to a file."""


class Display:
    """Shows nothing but failures and frames left as they were."""

    def device(self, name: str) -> None:
        pass

    def progress(self, name: Path | str, done: int, total: int, unit: str = "frame") -> None:
        pass

    def finished(self, input: Path, output: Path, frames: int, rendered: int) -> None:
        pass

    def left_in_color(self, input: Path, frames: int) -> None:
        count = "1 frame is" if frames == 1 else f"{frames} frames are"
        _log.warning(
            "%s: %s already in color and unchanged; --recolor overrides that", printable(str(input)), count
        )

    def failed(self, input: Path | None, error: Exception, *, is_alone: bool) -> None:
        """The error of a lone input is shown by whoever catches it."""
        self.close()
        if not is_alone:
            _log.error("%s", printable(str(error)))

    def close(self) -> None:
        pass


class Bar(Display):
    def __init__(self) -> None:
        self._bar: Any = None

    def device(self, name: str) -> None:
        _log.info("using the %s", {"cpu": "CPU", "cuda": "GPU (CUDA)"}.get(name, name))

    def progress(self, name: Path | str, done: int, total: int, unit: str = "frame") -> None:
        if self._bar is None:
            interval = 0.2 if sys.stderr.isatty() else _LOGGED_EVERY
            label = printable(Path(name).name)[-30:]
            self._bar = tqdm(
                desc=label, total=total, initial=done, unit=unit, mininterval=interval, smoothing=0.05
            )
        self._bar.update(done - self._bar.n)
        if done == total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


class JsonLines(Display):
    def __init__(self) -> None:
        self._start: dict[Path | str, tuple[float, int]] = {}

    def device(self, name: str) -> None:
        self._emit("device", device=name)

    def progress(self, name: Path | str, done: int, total: int, unit: str = "frame") -> None:
        began, first = self._start.setdefault(name, (time.monotonic(), done))
        speed = (done - first) / max(time.monotonic() - began, 1e-6)
        left = round((total - done) / speed, 1) if speed else None
        self._emit(
            "progress",
            input=name,
            unit=unit,
            done=done,
            total=total,
            speed=round(speed, 2),
            seconds_left=left,
        )

    def finished(self, input: Path, output: Path, frames: int, rendered: int) -> None:
        self._emit("finished", input=input, output=output, frames=frames, rendered=rendered)

    def failed(self, input: Path | None, error: Exception, *, is_alone: bool) -> None:
        self._emit("failed", input=input, error=str(error), exit_code=getattr(error, "exit_code", 1))
        super().failed(input, error, is_alone=is_alone)

    def _emit(self, event: str, **fields: object) -> None:
        print(json.dumps({"event": event, **fields}, default=str), flush=True)


class TaskProgress(Display):
    """The lines that an Open Job Description runner reads."""

    def progress(self, name: Path | str, done: int, total: int, unit: str = "frame") -> None:
        print(f"openjd_progress: {100 * done / total:.1f}", flush=True)


DISPLAYS = {"bar": Bar, "json": JsonLines, "openjd": TaskProgress, "none": Display}
