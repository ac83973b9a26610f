"""The film's cuts and thumbnails, found in the background from the playhead outward."""

import bisect
import math
import threading
from concurrent.futures import Future

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from rehue.auto.footage import Footage
from rehue.errors import InputError
from rehue.media import FileSource, open_source
from rehue.plugin.paint.film import Film
from rehue.plugin.paint.images import grey_thumbnail
from rehue.plugin.paint.lane import Lane, describe

_BLOCK = 48
_MOST_THUMBNAILS = 2000

_Found = tuple[list[int], dict[int, QImage]]


class Survey(QObject):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, film: Film) -> None:
        super().__init__()
        self.frames, self.playhead = film.frames, film.frames[0]
        self.starts = [self.frames[0]]
        """The first frames of the shots known so far, with the colorist's own cuts."""
        self.detected: set[int] = set()
        self.may_run = threading.Event()
        """Cleared while something more urgent needs the processor."""
        self._film, self._lane = film, Lane("survey")
        self._overrides: dict[int, bool] = {}
        self._thumbnails: dict[int, QImage] = {}
        self._pictured: list[int] = []
        self._unread = np.ones(-(-len(self.frames) // _BLOCK), bool)
        self._stride = max(8, len(self.frames) // _MOST_THUMBNAILS)
        self._source: FileSource | None = None
        self._next()

    @property
    def progress(self) -> float:
        return 1 - float(self._unread.mean())

    def set_overrides(self, cuts: tuple[tuple[int, bool], ...]) -> None:
        if dict(cuts) != self._overrides:
            self._overrides = dict(cuts)
            self._merge()

    def around(self, frame: int) -> tuple[int, int]:
        """The first and last frame between the cuts known so far."""
        after = bisect.bisect_right(self.starts, frame)
        stop = self.starts[after] if after < len(self.starts) else self.frames.stop
        return self.starts[max(after - 1, 0)], stop - 1

    def shot(self, frame: int) -> tuple[int, int] | None:
        """The first and last frame of the shot, once all of it has been read."""
        first, last = self.around(frame)
        is_read = not self._unread[self._block(first) : self._block(last) + 1].any()
        return (first, last) if is_read and frame in self.frames else None

    def thumbnail(self, frame: int, first: int, last: int) -> QImage | None:
        """The nearest to `frame` from `first` to `last`."""
        after = bisect.bisect_left(self._pictured, frame)
        near = [at for at in self._pictured[max(after - 1, 0) : after + 1] if first <= at <= last]
        return self._thumbnails[min(near, key=lambda at: abs(at - frame))] if near else None

    def wants_thumbnail(self, frame: int) -> bool:
        return frame % self._stride == 0 or frame == self.around(frame)[0]

    def set_thumbnail(self, frame: int, image: QImage) -> None:
        if frame not in self._thumbnails:
            bisect.insort(self._pictured, frame)
        self._thumbnails[frame] = image

    def close(self) -> None:
        self._lane.cancel()
        self.may_run.set()
        self._lane.close()
        if self._source:
            self._source.close()

    def _block(self, frame: int) -> int:
        return (frame - self.frames[0]) // _BLOCK

    def _merge(self) -> None:
        cuts = dict.fromkeys(self.detected, True) | self._overrides | {self.frames[0]: True}
        self.starts = sorted(frame for frame, is_cut in cuts.items() if is_cut and frame in self.frames)
        self.changed.emit()

    def _next(self) -> None:
        """The playhead's own shot first. Then onward, because a video is slow to read backward."""
        unread, here = np.flatnonzero(self._unread), self._block(self.playhead)
        if not len(unread):
            if self._source:
                self._source.rest()
            return
        first, last = map(self._block, self.around(self.playhead))
        own = unread[(unread >= first) & (unread <= last)]
        if len(own):
            block = int(own[np.abs(own - here - 0.25).argmin()])
        else:
            block = int(unread[np.searchsorted(unread, here) % len(unread)])
        frames = self.frames[block * _BLOCK : (block + 1) * _BLOCK]
        self._lane.start(lambda: self._read(frames), lambda found: self._take(block, found))

    def _read(self, frames: range) -> _Found:
        # A source of its own, so that the viewer's decoders stay where they are.
        film = self._film
        self._source = self._source or open_source(film.path, film.settings.colorspace, film.given_rate)
        self._source.focus = math.inf
        footage, cuts, thumbnails = Footage(self._source), [], {}
        for frame in frames:
            self.may_run.wait()
            if self._lane.is_cancelled():
                break
            try:
                has_edge = self._source.has(frame) or self._source.has(frame - 1)
                if is_cut := has_edge and footage.cut_before(frame):
                    cuts.append(frame)
                if (is_cut or frame % self._stride == 0) and (proxy := footage.proxy(frame)):
                    thumbnails[frame] = grey_thumbnail(proxy)
            except InputError:
                continue  # The viewer names a damaged frame when the playhead gets there.
        return cuts, thumbnails

    def _take(self, block: int, found: Future[_Found]) -> None:
        if error := found.exception():
            self.failed.emit(describe(error))
            return
        cuts, thumbnails = found.result()
        self._unread[block] = False
        self.detected.update(cuts)
        for frame, image in thumbnails.items():
            self.set_thumbnail(frame, self._thumbnails.get(frame, image))
        self._merge()
        self._next()
