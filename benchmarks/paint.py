"""The paint window on a 1080p clip: from pen-up to color, and the longest stalls of the UI thread.

It drives the real window with mouse events, off screen unless QT_QPA_PLATFORM says otherwise.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest

from benchmarks.common import film, peak_megabytes
from rehue.memory import tune_heaps
from rehue.plugin.paint import app
from rehue.plugin.paint.window import Window

_FRAMES = 72
_STROKES = (0.3, 0.7), (0.85, 0.3), (0.1, 0.3), (0.6, 0.8), (0.45, 0.3)
_MOVES, _MOVE_SECONDS = 25, 0.016


class Hand:
    """Works the window, while a 1 ms timer notes how long the UI thread ever takes to come back."""

    def __init__(self, window: Window) -> None:
        self.window, self.previews = window, window.editor.previews
        self._last, self._longest = _clocks(), np.zeros(2)
        self._clock = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._beat)
        self._clock.start()

    def stall(self, case: str) -> None:
        wall, own = self._longest * 1000
        print(f"longest stall, {case}\t{wall:.0f} ms ({own:.0f} ms of the thread's own work)", flush=True)
        self._last, self._longest = _clocks(), np.zeros(2)

    def until(self, condition: Callable[[], bool]) -> None:
        loop = QEventLoop()
        while not condition():
            loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            if self.previews.failure:
                raise SystemExit(self.previews.failure)

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def settle(self) -> None:
        self.until(lambda: self.previews.is_exact(self.previews.frame))

    def stroke(self, x: float, y: float) -> tuple[float, float, float]:
        """From pen-up: seconds to painted color, processor seconds in that time, seconds to exact color."""
        viewer, left = self.window.viewer, Qt.MouseButton.LeftButton
        points = [viewer.to_widget(x + step / 400, y + step / 250).toPoint() for step in range(_MOVES)]
        QTest.mousePress(viewer, left, pos=points[0])
        for point in points:
            QTest.mouseMove(viewer, point)
            self.rest(_MOVE_SECONDS)
        before, start, used = viewer.image, time.perf_counter(), time.process_time()
        QTest.mouseRelease(viewer, left, pos=points[-1])
        self.until(lambda: self.previews.is_current and viewer.image is not before)
        viewer.repaint()
        first, used = time.perf_counter() - start, time.process_time() - used
        self.settle()
        return first, used, time.perf_counter() - start

    def strokes(self, case: str) -> None:
        times = []
        for place in _STROKES:
            self.rest(0.3)
            times.append(self.stroke(*place))
        for name, values in zip(
            ("color", "color, processor time", "exact color"), zip(*times, strict=True), strict=True
        ):
            median, most = statistics.median(values) * 1000, max(values) * 1000
            print(f"pen-up to {name}, {case}\tmedian {median:.0f} ms, worst {most:.0f} ms")
        self.stall(f"drawing, {case}")

    def _beat(self) -> None:
        now = _clocks()
        self._last, self._longest = now, np.maximum(self._longest, now - self._last)


def _clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.thread_time()])


def make_clip(path: Path) -> None:
    """The sample film's longest shot and the cut after it, in grey, with grain."""
    grey = "trim=start_frame=76,setpts=PTS-STARTPTS,scale=1920:1080,setsar=1,noise=c0s=6:c0f=t,hue=s=0"
    command = ["ffmpeg", "-v", "error", "-i", str(film()), "-vf", grey, "-frames:v", str(_FRAMES)]
    subprocess.run([*command, "-preset", "ultrafast", str(path)], check=True)


def measure(window: Window) -> None:
    hand, timeline, frames = Hand(window), window.timeline, window.editor.film.frames
    hand.settle()
    hand.stall("first frame")
    hand.strokes("first key")

    start = timeline.rect().center()
    QTest.mousePress(timeline, Qt.MouseButton.LeftButton, pos=start)
    for frame in frames[: _FRAMES // 2]:
        start.setX(round(timeline.x_of(frame + 0.5)))
        QTest.mouseMove(timeline, start)
        hand.rest(_MOVE_SECONDS)
    QTest.mouseRelease(timeline, Qt.MouseButton.LeftButton, pos=start)
    hand.settle()
    hand.stall("scrubbing")
    hand.strokes("second key of a shot")

    for label in "Undo", "Redo", "Wipe", "Matte", "Confidence", "Zoom In", "Fit", "Result", "Save Edits":
        window.commands[label].trigger()
        hand.rest(0.05)
        hand.settle()
    hand.stall("undo, views and saving")
    window.commands["Play"].trigger()
    hand.rest(3)
    hand.stall("playing")
    print(f"peak memory\t{peak_megabytes():.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", nargs="?", type=Path, help="A grey clip, in place of the generated one.")
    clip = parser.parse_args().clip
    tune_heaps()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        if not clip:
            make_clip(clip := Path(folder, "pan.mp4"))
        app.start()
        window = app.open_window(app.Opening(clip, Path(folder, "edits.json")))
        window.resize(1920, 1080)
        try:
            measure(window)
        finally:
            window.editor.close()


if __name__ == "__main__":
    main()
