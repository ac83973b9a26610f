"""The timeline: shots with thumbnails, keys, the confidence strip and the playhead."""

import bisect
import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from rehue.plugin.paint import theme
from rehue.plugin.paint.document import Document
from rehue.plugin.paint.images import THUMBNAIL_HEIGHT
from rehue.plugin.paint.previews import Previews
from rehue.plugin.paint.survey import Survey

WEAK = 0.5
"""A frame of less confidence needs a key."""
_SIDE, _RULER, _STRIP = 12, 22, 26
_STRIP_TOP = _RULER + THUMBNAIL_HEIGHT + 4
_FEWEST_FRAMES, _OPENING_FRAMES = 24, 1500
_MOST_BARS, _SNAP = 400, 6


class Timeline(QWidget):
    scrubbed = Signal(int)

    def __init__(self, survey: Survey, previews: Previews, document: Document, aspect: float) -> None:
        super().__init__()
        self._survey, self._previews, self._document = survey, previews, document
        self._frames, self._tile = survey.frames, THUMBNAIL_HEIGHT * min(max(aspect, 0.5), 3)
        self._first, self._count = float(self._frames[0]), float(min(len(self._frames), _OPENING_FRAMES))
        self._playhead = previews.frame
        self.setFixedHeight(_STRIP_TOP + _STRIP + 6)
        self.setToolTip(
            "Drag to scrub. The wheel zooms, and with Shift scrolls.\n"
            "Diamonds are keys. The bars show how well each frame follows them; red ones need another."
        )

    def x_of(self, frame: float) -> float:
        """The frame's left edge."""
        return _SIDE + (frame - self._first) * self._scale

    def refresh(self) -> None:
        frame, self._playhead = self._playhead, self._previews.frame
        if frame != self._playhead and not self._first - 1 < self._playhead < self._first + self._count:
            self._show(self._playhead - self._count / 2, self._count)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        keys = [key.frame for key in self._document.edits.keys]
        nearest = min(keys, key=lambda frame: abs(self.x_of(frame + 0.5) - point.x()), default=None)
        if nearest is not None and point.y() < _RULER and abs(self.x_of(nearest + 0.5) - point.x()) <= _SNAP:
            self.scrubbed.emit(nearest)
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        # Past either end, the playhead would leave the view and drag it along ever faster.
        x = min(max(event.position().x(), _SIDE), self.width() - _SIDE - 0.01)
        self.scrubbed.emit(math.floor(self._frame_at(x)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        across, down = event.angleDelta().x() / 120, event.angleDelta().y() / 120
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or abs(across) > abs(down):
            self._show(self._first - (across + down) * self._count / 10, self._count)
        else:
            anchor = self._frame_at(event.position().x())
            count = min(max(self._count * 0.75**down, _FEWEST_FRAMES), len(self._frames))
            self._show(anchor - (anchor - self._first) * count / self._count, count)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.SURROUND)
            self._paint_ruler(painter)
            self._paint_shots(painter)
            self._paint_confidence(painter)
            painter.setPen(QPen(Qt.GlobalColor.white, 2))
            x = self.x_of(self._previews.frame + 0.5)
            painter.drawLine(QLineF(x, 0, x, self.height()))
            self._paint_keys(painter)

    @property
    def _scale(self) -> float:
        return (self.width() - 2 * _SIDE) / self._count

    def _frame_at(self, x: float) -> float:
        return self._first + (x - _SIDE) / self._scale

    def _show(self, first: float, count: float) -> None:
        self._first, self._count = min(max(first, self._frames[0]), self._frames.stop - count), count
        self.update()

    def _paint_ruler(self, painter: QPainter) -> None:
        steps = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
        step = next(step for step in steps if step * self._scale >= 80)
        painter.setPen(theme.DIM)
        for frame in range(math.ceil(self._first / step) * step, math.ceil(self._first + self._count), step):
            x = self.x_of(frame)
            painter.drawLine(QLineF(x, 4, x, _RULER - 4))
            painter.drawText(QPointF(x + 4, _RULER - 7), str(frame))

    def _paint_shots(self, painter: QPainter) -> None:
        """A feature has more shots than the screen has pixels, so shots too narrow to see are skipped."""
        survey, frame, stop = self._survey, math.floor(self._first), self._first + self._count
        own_cuts = {frame for frame, is_cut in self._document.edits.cuts if is_cut}
        while frame < min(stop, self._frames.stop):
            first, last = survey.around(frame)
            left, right = max(self.x_of(first), 0), min(self.x_of(last + 1), self.width())
            box = QRectF(left + 1, _RULER, max(right - left - 3, 2), THUMBNAIL_HEIGHT)
            painter.fillRect(box, theme.BUTTON)
            if box.width() > 8:
                self._paint_thumbnails(painter, box, first, last)
            if first in own_cuts:
                painter.fillRect(QRectF(self.x_of(first) - 2, _RULER, 3, THUMBNAIL_HEIGHT), theme.KEY)
            frame = max(last + 1, math.floor(self._frame_at(left + 5)))
        for shot in self._document.edits.shots:
            if shot.bypass:
                left, right = max(self.x_of(shot.first), 0), min(self.x_of(shot.last + 1), self.width())
                box = QRectF(left, _RULER, max(right - left, 0), THUMBNAIL_HEIGHT)
                painter.fillRect(box, QColor(0, 0, 0, 170))
                painter.setPen(theme.TEXT)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "bypassed" if box.width() > 70 else "")

    def _paint_thumbnails(self, painter: QPainter, box: QRectF, first: int, last: int) -> None:
        painter.setClipRect(box)
        for tile in range(math.ceil(box.width() / self._tile)):
            x = box.left() + tile * self._tile
            frame = min(max(round(self._frame_at(x + self._tile / 2)), first), last)
            if image := self._survey.thumbnail(frame, first, last):
                painter.drawImage(QRectF(x, box.top(), self._tile, box.height()), image)
        painter.setClipping(False)

    def _paint_confidence(self, painter: QPainter) -> None:
        """Each bar shows the weakest of its frames."""
        painter.fillRect(QRectF(_SIDE, _STRIP_TOP, self.width() - 2 * _SIDE, _STRIP), theme.PANEL)
        first, stop = math.floor(self._first), min(math.ceil(self._first + self._count), self._frames.stop)
        each = math.ceil((stop - first) / _MOST_BARS)
        visible = slice(first - self._frames[0], stop - self._frames[0])
        bars = np.arange(0, stop - first, each)
        scores = np.fmin.reduceat(self._previews.scores[visible], bars).tolist()
        waiting = np.logical_or.reduceat(self._previews.unmeasured[visible], bars).tolist()
        for frame, score, is_waiting in zip(range(first, stop, each), scores, waiting, strict=True):
            if is_waiting or not math.isnan(score):
                height = 2 if math.isnan(score) else 3 + (_STRIP - 3) * score
                bar = QRectF(self.x_of(frame), _STRIP_TOP + _STRIP - height, each * self._scale, height)
                painter.fillRect(bar, theme.WEAK if score < WEAK else theme.DIM)
        if not self._document.edits.keys:
            painter.setPen(theme.DIM)
            box = QRectF(0, _STRIP_TOP, self.width(), _STRIP)
            painter.drawText(
                box, Qt.AlignmentFlag.AlignCenter, "Confidence appears here once a shot has a key"
            )

    def _paint_keys(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.SURROUND)
        painter.setBrush(theme.KEY)
        frames, y = [key.frame for key in self._document.edits.keys], _RULER / 2
        at = bisect.bisect_left(frames, self._first - 1)
        while at < len(frames) and (x := self.x_of(frames[at] + 0.5)) < self.width():
            painter.drawPolygon([QPointF(x - 7, y), QPointF(x, y - 7), QPointF(x + 7, y), QPointF(x, y + 7)])
            at = max(at + 1, bisect.bisect_left(frames, self._frame_at(x + 4)))
