"""The playhead: stepping, shuttling and jumping."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from rehue.plugin.paint.previews import Previews
from rehue.plugin.paint.survey import Survey

_FASTEST = 8


class Transport(QObject):
    """Playback waits for color and drops no frame, since a skipped frame may be the one that is wrong."""

    changed = Signal()

    def __init__(self, previews: Previews, survey: Survey, rate: float) -> None:
        super().__init__()
        self.speed, self.loops = 0, False
        self._previews, self._survey, self._frames = previews, survey, survey.frames
        self._is_late = False
        self._clock = QTimer(self, interval=round(1000 / rate), timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        previews.upcoming = lambda: self._upcoming() if self.speed else None
        previews.changed.connect(self._catch_up, Qt.ConnectionType.QueuedConnection)

    def go_to(self, frame: int) -> None:
        self.play(0)
        self._previews.go_to(min(max(frame, self._frames[0]), self._frames[-1]))

    def step(self, frames: int) -> None:
        self.go_to(self._previews.frame + frames)

    def jump(self, way: int, stops: Iterable[int]) -> None:
        """Go to the nearest of `stops` forward (1) or backward (-1)."""
        here = self._previews.frame
        ahead = (stop for stop in stops if (stop - here) * way > 0)
        self.go_to(min(ahead, key=lambda stop: abs(stop - here), default=here))

    def toggle(self) -> None:
        if not self.speed and not self.loops and self._previews.frame == self._frames[-1]:
            self.go_to(self._frames[0])
        self.play(0 if self.speed else 1)

    def toggle_loop(self) -> None:
        self.loops = not self.loops

    def shuttle(self, way: int) -> None:
        """Play that way, or twice as fast if already doing so."""
        self.play(way * min(2 * abs(self.speed), _FASTEST) if self.speed * way > 0 else way)

    def play(self, speed: int) -> None:
        if speed != self.speed:
            self.speed, self._is_late = speed, False
            if speed:
                self._clock.start()
            else:
                self._clock.stop()
            self._previews.advance()
            self.changed.emit()

    def _upcoming(self) -> Iterator[int]:
        frame = self._previews.frame
        first, last = self._survey.around(frame)
        while (frame := frame + self.speed) in self._frames or self.loops:
            frame = first + (frame - first) % (last + 1 - first) if self.loops else frame
            yield frame

    def _tick(self) -> None:
        frame = next(self._upcoming(), None)
        self._is_late = frame is not None and not self._previews.is_settled(frame)
        if frame is None:
            self.play(0)
        elif not self._is_late:
            self._previews.go_to(frame)

    def _catch_up(self) -> None:
        if self._is_late:
            self._tick()
            if self.speed and not self._is_late:
                self._clock.start()
