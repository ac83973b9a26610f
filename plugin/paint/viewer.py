"""The picture: zoom, pan, the wipe and the pen."""

from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rehue.edits.document import DEFAULT_REACH, MAX_POINTS, Stroke
from rehue.plugin.paint import theme
from rehue.plugin.paint.images import Image
from rehue.plugin.paint.ink import Ink

Tool = Literal["color", "protect", "erase", "pick", "pan"]
_MARGIN, _GRIP = 12, 8
_ZOOMS = 0.25, 32
_CURSORS = {
    "wipe": Qt.CursorShape.SplitHCursor,
    "pan": Qt.CursorShape.OpenHandCursor,
    "pick": Qt.CursorShape.CrossCursor,
}
_LEAST_MOVE = 2
"""Screen pixels. A tablet reports far more points than a stroke needs."""


@dataclass
class Brush:
    tool: Tool = "color"
    color: str = "#a03828"
    radius: float = 0.012
    reach: float = DEFAULT_REACH


class Viewer(QWidget):
    pen_down = Signal()
    pen_up = Signal(object)
    """The Stroke, or None if it was abandoned."""
    picked = Signal(str)

    def __init__(self, aspect: float, brush: Brush) -> None:
        super().__init__()
        self.image: Image | None = None
        self.before: Image | None = None
        self.can_draw = False
        self.note = self.failure = ""
        self.zoom, self.wipe = 1.0, 0.5
        """As a multiple of the size that fits, and as a share of the picture's width."""
        self._aspect, self._brush, self._center = aspect, brush, QPointF(0.5, 0.5)
        self._drag: Tool | Literal["wipe"] | None = None
        self._button = Qt.MouseButton.NoButton
        self._pointer: QPointF | None = None
        self._points: list[QPointF] = []
        self._ink: Ink | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 240)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def picture_rect(self) -> QRectF:
        fitted = min(self.height() - 2 * _MARGIN, (self.width() - 2 * _MARGIN) / self._aspect)
        size = QSizeF(self._aspect, 1) * (fitted * self.zoom)
        corner = QPointF(self._center.x() * size.width(), self._center.y() * size.height())
        return QRectF(QRectF(self.rect()).center() - corner, size)

    def to_widget(self, x: float, y: float) -> QPointF:
        rect = self.picture_rect()
        return QPointF(rect.left() + x * rect.width(), rect.top() + y * rect.height())

    def to_picture(self, point: QPointF) -> QPointF:
        rect = self.picture_rect()
        return QPointF((point.x() - rect.left()) / rect.width(), (point.y() - rect.top()) / rect.height())

    def fit(self) -> None:
        self.zoom, self._center = 1, QPointF(0.5, 0.5)
        self.update()

    def actual_size(self) -> None:
        if self.image:
            self.zoom_by(self.image.height / self.picture_rect().height() / self.devicePixelRatioF())

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        about = QRectF(self.rect()).center() if about is None else about
        anchor = self.to_picture(about)
        self.zoom = min(max(self.zoom * factor, _ZOOMS[0]), _ZOOMS[1])
        self._pan(anchor - self.to_picture(about))

    def dry(self) -> bool:
        """Stop tracing the finished strokes, now that the picture has their color. True if there were any."""
        if self._points or not self._ink:
            return False
        self._ink = None
        return True

    def follow_brush(self) -> None:
        self._point_with(self._brush.tool)
        self.update()

    def abandon(self) -> None:
        """Drop the stroke under way."""
        if self._points:
            self._points, self._drag, self._ink = [], None, None
            self.pen_up.emit(None)
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            return
        self._button, self._pointer = event.button(), event.position()
        drag = self._tool_for(event) if self._button == Qt.MouseButton.LeftButton else "pan"
        if drag in ("color", "protect", "erase"):
            if not self.can_draw:
                return
            self._points = [self.to_picture(event.position())]
            self._trace(QLineF(event.position(), event.position()))
            self.pen_down.emit()
        self._drag = drag
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        here = event.position()
        last, self._pointer = here if self._pointer is None else self._pointer, here
        place, dirty = self.to_picture(here), QRectF(last, here).normalized()
        if self._drag == "pan":
            self._pan(self.to_picture(last) - place)
        elif self._drag == "wipe":
            self.wipe = min(max(place.x(), 0), 1)
            self.update()
        elif self._drag == "pick" and self.image and self.picture_rect().contains(here):
            self.picked.emit(self.image.color_at(place))
        elif self._points and len(self._points) < MAX_POINTS:
            end = self._points[-1]
            if (line := QLineF(self.to_widget(end.x(), end.y()), here)).length() >= _LEAST_MOVE:
                self._points.append(place)
                self._trace(line)
        self._point_with(self._drag or self._tool_for(event))
        reach = self._brush.radius * self.picture_rect().height() + _LEAST_MOVE + 5
        self.update(dirty.adjusted(-reach, -reach, reach, reach).toAlignedRect())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != self._button:
            return
        stroke, rect = self._stroke(), self.picture_rect()
        self._points, self._drag = [], None
        if stroke:
            # A click on the surround is for focus, and must not leave a key that nobody can see.
            across, down = stroke.radius * rect.height() / rect.width(), stroke.radius
            bounds = QPolygonF([QPointF(*point) for point in stroke.points]).boundingRect()
            touches = bounds.adjusted(-across, -down, across, down).intersects(QRectF(0, 0, 1, 1))
            self.pen_up.emit(stroke if touches else None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.2 ** (event.angleDelta().y() / 120), event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.SURROUND)
            if self.failure:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self.failure)
                return
            self._paint_picture(painter)
            if self._ink:
                self._ink.paint(painter, self.picture_rect())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._pointer is not None and self.cursor().shape() == Qt.CursorShape.BlankCursor:
                radius = max(self._brush.radius * self.picture_rect().height(), 2)
                for color, extra in (Qt.GlobalColor.black, 1), (Qt.GlobalColor.white, 0):
                    painter.setPen(color)
                    painter.drawEllipse(self._pointer, radius + extra, radius + extra)
            if self.note:
                box = painter.fontMetrics().boundingRect(self.note).adjusted(-8, -4, 8, 4)
                box.moveTo(_MARGIN, _MARGIN)
                painter.fillRect(box, QColor(0, 0, 0, 170))
                painter.setPen(theme.TEXT)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self.note)

    def _tool_for(self, event: QMouseEvent) -> Tool | Literal["wipe"]:
        if self.before and abs(event.position().x() - self.to_widget(self.wipe, 0).x()) <= _GRIP:
            return "wipe"
        return "pick" if event.modifiers() & Qt.KeyboardModifier.AltModifier else self._brush.tool

    def _point_with(self, tool: Tool | Literal["wipe"]) -> None:
        """The brush's ring is its own cursor: a cross would hide a small one."""
        ring = Qt.CursorShape.ArrowCursor if self.failure else Qt.CursorShape.BlankCursor
        self.setCursor(_CURSORS.get(tool, ring))

    def _trace(self, line: QLineF) -> None:
        brush, rect = self._brush, self.picture_rect()
        color = QColor(brush.color) if brush.tool == "color" else QColor(255, 255, 255, 110)
        self._ink = self._ink or Ink(self, rect)
        self._ink.add(line, 2 * brush.radius * rect.height(), color, rect)

    def _stroke(self) -> Stroke | None:
        brush, kind = self._brush, self._drag
        if not self._points or not (kind == "color" or kind == "protect" or kind == "erase"):
            return None
        points = tuple((point.x(), point.y()) for point in self._points)
        return Stroke(points, brush.color, brush.radius, brush.reach, kind)

    def _pan(self, shares: QPointF) -> None:
        center = self._center + shares
        self._center = QPointF(min(max(center.x(), 0), 1), min(max(center.y(), 0), 1))
        self.update()

    def _paint_picture(self, painter: QPainter) -> None:
        rect = self.picture_rect()
        height = rect.height() * self.devicePixelRatioF()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if self.image:
            painter.drawImage(rect, self.image.for_height(height * 0.75))
        if self.before:
            x = self.to_widget(self.wipe, 0).x()
            painter.save()
            painter.setClipRect(QRectF(0, 0, x, self.height()))
            painter.drawImage(rect, self.before.for_height(height * 0.75))
            painter.restore()
            painter.setPen(theme.TEXT)
            painter.drawLine(QLineF(x, rect.top(), x, rect.bottom()))
            painter.fillRect(QRectF(x - 3, self.height() / 2 - 16, 7, 32), theme.TEXT)
