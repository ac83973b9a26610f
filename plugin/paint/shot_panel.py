"""The shot under the playhead: its own look, and a picture to take colors from."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QGroupBox, QVBoxLayout, QWidget

from rehue.edits.document import SHOT_SETTINGS, Shot
from rehue.plugin.paint import theme
from rehue.plugin.paint.controls import Slider, button, row
from rehue.plugin.paint.editor import Editor
from rehue.plugin.paint.images import Image, embedded_image
from rehue.settings import TABLE, Setting


class ShotPanel(QGroupBox):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._drags = editor, 0
        self._state: object = None
        self.bypass = _switch("Bypass", "Leave this shot as it is (D).")
        self.bypass.clicked.connect(editor.toggle_bypass)
        self.controls = {one.id: self._control(one) for one in TABLE if one.id in SHOT_SETTINGS}
        switches = [control for control in self.controls.values() if isinstance(control, QCheckBox)]
        layout = QVBoxLayout(self)
        for control in self.controls.values():
            if isinstance(control, Slider):
                layout.addWidget(control)
        self.reset = button("Reset", "Give this shot the film's settings again.", editor.reset_shot)
        layout.addWidget(row(self.bypass, *switches, self.reset))

    def refresh(self) -> None:
        extent, own = self._editor.extent, self._editor.edits.shot_at(self._editor.frame)
        if (extent, own) == self._state:
            return
        self._state, own = (extent, own), own or Shot(0, 0)
        self.setTitle(f"Shot: frames {extent[0]} to {extent[1]}" if extent else "Shot: finding its ends…")
        self.setEnabled(extent is not None)
        self.bypass.setChecked(own.bypass)
        for name, control in self.controls.items():
            value = dict(own.settings).get(name, getattr(self._editor.film.settings, name))
            if isinstance(control, Slider):
                control.show_value(value)
            else:
                control.setChecked(value)

    def _control(self, setting: Setting) -> Slider | QCheckBox:
        if setting.kind == "switch":
            switch = _switch(setting.label, setting.help)
            switch.clicked.connect(lambda: self._editor.set_shot(setting, switch.isChecked()))
            return switch
        slider = Slider(setting.label, setting.help, setting.range)
        slider.slider.sliderReleased.connect(self._end_drag)
        slider.moved.connect(lambda value: self._editor.set_shot(setting, value, self._drags))
        return slider

    def _end_drag(self) -> None:
        self._drags += 1


class ReferenceView(QWidget):
    """The shot's reference or any other picture, under an eyedropper."""

    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.image: Image | None = None
        self._reference: bytes | None = None
        self.setMinimumHeight(60)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setToolTip("Click to take a color from this picture.")

    def show_image(self, image: Image | None) -> None:
        self.image = image
        self.update()

    def follow(self, reference: bytes | None) -> None:
        """The last picture stays in a shot that has none, since its colors are still wanted there."""
        if reference and reference != self._reference:
            self.show_image(embedded_image(reference))
        self._reference = reference

    def picture_rect(self) -> QRectF:
        height, width = self.image.rgb.shape[:2] if self.image else (1, 1)
        size = QSizeF(width, height).scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(QPointF(self.width() - size.width(), self.height() - size.height()) / 2, size)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        rect = self.picture_rect()
        if self.image and rect.contains(event.position()):
            place = event.position() - rect.topLeft()
            self.picked.emit(
                self.image.color_at(QPointF(place.x() / rect.width(), place.y() / rect.height()))
            )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.SURROUND)
            if self.image:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self.picture_rect(), self.image.for_height(self.height()))
            else:
                painter.setPen(theme.DIM)
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No picture")


def _switch(text: str, tip: str) -> QCheckBox:
    switch = QCheckBox(text)
    switch.setToolTip(tip)
    switch.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return switch
