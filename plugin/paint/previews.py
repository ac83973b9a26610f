"""Deciding what to render next: the pen's frame, then the playhead's, then the nearest others."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from rehue.edits.document import Edits
from rehue.engine import Cancelled, Clip
from rehue.plugin.paint.film import Film, Shown
from rehue.plugin.paint.lane import Lane, describe
from rehue.plugin.paint.survey import Survey

_REEL_BYTES = 64 * 2**20
_NEIGHBORS = 6


class _Held(NamedTuple):
    shown: Shown
    version: int
    """Of the edits and the view that it shows. The bare source has -1."""
    is_exact: bool


_Rendered = tuple[Shown, Shown] | float | None
"""A frame and its packed copy, or only its confidence."""


class Previews(QObject):
    """Two lanes, because one step of exact work can take longer than a pen may wait."""

    changed = Signal()

    def __init__(self, film: Film, survey: Survey, edits: Edits) -> None:
        super().__init__()
        self.frame, self.view = film.frames[0], "result"
        self.upcoming: Callable[[], Iterator[int] | None] = lambda: None
        """During playback, the frames that it will show."""
        self.scores = np.full(len(film.frames), np.nan, np.float32)
        """Each frame's confidence, or NaN."""
        self.unmeasured = np.zeros(len(film.frames), bool)
        self._film, self._survey, self._edits, self._version = film, survey, Edits(), 0
        self._held: dict[int, _Held] = {}
        self._reel: dict[int, Shown] = {}
        """Packed frames of this version. They stand in during playback, and until the exact one comes."""
        self._failures: dict[int, str] = {}
        self._reel_room = 2
        self._rough, self._exact = Lane("rough"), Lane("exact")
        self._exact_frame: int | None = None
        self._clip: Clip | None = None
        self._is_paused = self._is_pen_down = self._wants_rehearsal = self._wants_rough = False
        self.set_edits(edits)
        self.advance()

    @property
    def shown(self) -> Shown | None:
        """The best there is of the playhead's frame."""
        held = self._held.get(self.frame)
        if held and self.is_exact(self.frame):
            return held.shown
        return self._reel.get(self.frame, held.shown if held else None)

    @property
    def failure(self) -> str | None:
        return self._failures.get(self.frame)

    @property
    def is_current(self) -> bool:
        """Whether `shown` has every edit in it, if only roughly."""
        held = self._held.get(self.frame)
        return self.frame in self._reel or (held is not None and held.version == self._version)

    @property
    def is_idle(self) -> bool:
        return not (self._rough.is_busy or self._exact.is_busy)

    def is_exact(self, frame: int) -> bool:
        """Whether the frame is held just as a render would make it."""
        return (held := self._held.get(frame)) is not None and held.is_exact and held.version == self._version

    def is_settled(self, frame: int) -> bool:
        """Whether nothing better will come, while playback goes on or stays stopped."""
        is_playable = frame in self._reel and self.upcoming() is not None
        return is_playable or self.is_exact(frame) or frame in self._failures

    def go_to(self, frame: int) -> None:
        self.frame = self._survey.playhead = frame
        self._wants_rough = False
        if not self.is_settled(frame) and self._exact_frame != frame:
            self._exact.cancel()
        self.advance()

    def set_view(self, view: str) -> None:
        if view != self.view:
            self.view = view
            self._outdate()

    def set_edits(self, edits: Edits) -> None:
        old, self._edits = self._edits, dataclasses.replace(edits, palette=())
        if self._edits == old:
            return
        self._forget_scores(old)
        self._wants_rough = self._wants_rough or self._is_pen_down
        # A slider's older value is still worth showing, or the picture would freeze during a drag.
        if self._edits.keys != old.keys:
            self._exact.cancel()
        self._outdate()

    def pen_down(self) -> None:
        """Clear the processor, and do ahead whatever does not depend on the stroke."""
        self._is_pen_down = self._wants_rehearsal = True
        self._exact.cancel()
        self.advance()

    def pen_up(self) -> None:
        self._is_pen_down = self._wants_rehearsal = False
        self.advance()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._is_paused = True
        self._exact.cancel()
        self.advance()
        try:
            yield
        finally:
            self._is_paused = False
            self.advance()

    def close(self) -> None:
        self._is_paused = True
        self._rough.close()
        self._exact.close()

    def advance(self) -> None:
        is_yielding = self._is_paused or self._is_pen_down or self._wants_rough
        if not self._rough.is_busy and not self._is_paused:
            self._start_rough()
        if not self._exact.is_busy and not is_yielding:
            self._start_exact()
        if is_yielding or not self.is_settled(self.frame):
            self._survey.may_run.clear()
        else:
            self._survey.may_run.set()
        self.changed.emit()

    def _outdate(self) -> None:
        self._version += 1
        self._failures.clear()
        self._reel.clear()
        self._rough.cancel()
        if self._exact_frame != self.frame:
            self._exact.cancel()
        self.advance()

    def _forget_scores(self, old: Edits) -> None:
        """Only where the change can reach: a feature's strip takes hours to measure."""
        new, frames = self._edits, self._film.frames
        before, after = ({key.frame: key for key in edits.keys} for edits in (old, new))
        keys = [key for key in (*old.keys, *new.keys) if before.get(key.frame) != after.get(key.frame)]
        spans = [key.shot or self._survey.around(key.frame) for key in keys]
        spans += [(shot.first, shot.last) for shot in set(old.shots) ^ set(new.shots)]
        for frame, _ in set(old.cuts) ^ set(new.cuts):
            spans += [self._survey.around(frame - 1), self._survey.around(frame)]
        stale, keyed = np.zeros((2, len(frames)), bool)
        for mask, parts in (
            (stale, spans),
            (keyed, [k.shot or self._survey.around(k.frame) for k in new.keys]),
        ):
            for first, last in parts:
                mask[max(first - frames[0], 0) : max(last + 1 - frames[0], 0)] = True
        self.scores[stale] = np.nan
        self.unmeasured = (self.unmeasured | stale) & keyed

    def _start_rough(self) -> None:
        film, frame, edits, view, shown = self._film, self.frame, self._edits, self.view, self.shown
        version, cancelled = self._version, self._rough.is_cancelled
        if self._wants_rough:
            self._rough.start(
                lambda: film.show(film.clip(edits, cancelled, quick=True), frame, view),
                lambda done: self._take_rough(done, frame, version),
            )
        elif self._wants_rehearsal and shown:
            self._wants_rehearsal = False
            self._rough.start(lambda: film.rehearse(edits, shown, cancelled), lambda _: self.advance())
        elif not shown and frame not in self._failures:
            self._rough.start(lambda: film.grey(frame), lambda done: self._take_rough(done, frame, -1))

    def _take_rough(self, done: Future[Shown], frame: int, version: int) -> None:
        if version == self._version:
            self._wants_rough = False
        if self._succeeded(done, frame):
            self._hold(_Held(done.result(), version, is_exact=False))
        self.advance()

    def _start_exact(self) -> None:
        if not (choice := self._choose()):
            return
        (frame, wants_picture), edits, view, version = choice, self._edits, self.view, self._version

        def work() -> _Rendered:
            if self._clip is None or self._clip.edits != edits:
                self._clip = self._film.clip(edits, self._exact.is_cancelled)
            if not wants_picture:
                return self._clip.confidence(frame)
            shown = self._film.show(self._clip, frame, view)
            return shown, shown.packed()

        self._exact_frame = frame
        self._exact.start(work, lambda done: self._take_exact(done, frame, version))

    def _choose(self) -> tuple[int, bool] | None:
        """A frame, and whether its picture is wanted or only its confidence."""
        if not self.is_settled(self.frame):
            return self.frame, True
        upcoming = self.upcoming()
        for frame in self._wanted(self._reel_room):
            if frame not in self._reel and not self.is_settled(frame):
                return frame, True
        waiting = np.flatnonzero(self.unmeasured) + self._film.frames[0]
        if upcoming or not len(waiting):
            return None
        first, last = self._survey.around(self.frame)
        own = waiting[(waiting >= first) & (waiting <= last)]
        waiting = own if len(own) else waiting
        # Onward and then from the start, because a video is slow to read backward.
        frame = int(waiting[np.searchsorted(waiting, self.frame) % len(waiting)])
        return frame, abs(frame - self.frame) < self._reel_room // 2 or self._survey.wants_thumbnail(frame)

    def _wanted(self, room: int) -> Iterator[int]:
        """The frames most likely to be shown next, as many as fit beside the playhead's."""
        near = (self.frame + way * step for step in range(1, _NEIGHBORS + 1) for way in (1, -1))
        neighbors = (frame for frame in near if frame in self._film.frames)
        return itertools.islice(self.upcoming() or neighbors, room - 1)

    def _take_exact(self, done: Future[_Rendered], frame: int, version: int) -> None:
        self._exact_frame, at = None, frame - self._film.frames[0]
        if self._succeeded(done, frame):
            result = done.result()
            if isinstance(result, tuple):
                self._hold(_Held(result[0], version, is_exact=True))
                if version == self._version:
                    self._keep(*result)
            if version == self._version:
                score = result[0].confidence if isinstance(result, tuple) else result
                self.scores[at], self.unmeasured[at] = np.nan if score is None else score, False
        elif frame in self._failures:
            self.unmeasured[at] = False
        self.advance()

    def _succeeded(self, done: Future[Shown] | Future[_Rendered], frame: int) -> bool:
        error = done.exception()
        if error and not isinstance(error, Cancelled):
            self._failures[frame] = describe(error)
        return error is None

    def _hold(self, new: _Held) -> None:
        frame = new.shown.frame
        if (old := self._held.get(frame)) and (old.version, old.is_exact) > (new.version, new.is_exact):
            return
        self._held[frame] = new
        self._trim(self._held, 1)

    def _keep(self, shown: Shown, packed: Shown) -> None:
        self._reel[shown.frame] = packed
        self._reel_room = max(_REEL_BYTES // max(one.nbytes for one in self._reel.values()), 2)
        self._trim(self._reel, self._reel_room)
        if self.view in ("result", "split", "strokes") and self._survey.wants_thumbnail(shown.frame):
            self._survey.set_thumbnail(shown.frame, shown.image.thumbnail())

    def _trim(self, frames: dict[int, Any], room: int) -> None:
        if (excess := len(frames) - room - 1) > 0:
            spare = frames.keys() - {self.frame, *self._wanted(room)}
            for at in sorted(spare, key=lambda at: -abs(at - self.frame))[:excess]:
                del frames[at]
