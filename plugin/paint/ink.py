"""The trace of strokes whose color has not arrived yet."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform
from PySide6.QtWidgets import QWidget


class Ink:
    """Pixels rather than a path, so that a long scribble costs no more to repaint than a short one.

    Each method takes `picture`, where the picture lies in the viewer now, since that may be zoomed.
    """

    def __init__(self, viewer: QWidget, picture: QRectF) -> None:
        ratio = viewer.devicePixelRatioF()
        self._sheet = QImage(viewer.size() * ratio, QImage.Format.Format_ARGB32_Premultiplied)
        self._sheet.setDevicePixelRatio(ratio)
        self._sheet.fill(0)
        self._picture = picture

    def add(self, line: QLineF, width: float, color: QColor, picture: QRectF) -> None:
        with QPainter(self._sheet) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            painter.setTransform(_between(picture, self._picture))
            painter.setPen(QPen(color, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            painter.drawPoint(line.p1())
            painter.drawLine(line)

    def paint(self, painter: QPainter, picture: QRectF) -> None:
        painter.setTransform(_between(self._picture, picture))
        painter.drawImage(QPointF(), self._sheet)
        painter.resetTransform()


def _between(source: QRectF, target: QRectF) -> QTransform:
    scale = target.height() / source.height()
    return QTransform(scale, 0, 0, scale, target.x() - source.x() * scale, target.y() - source.y() * scale)
