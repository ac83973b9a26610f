"""The brush's size, reach and color, and the film's palette."""

import itertools
import re
from dataclasses import replace

from PySide6.QtCore import QPointF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QLinearGradient, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QColorDialog,
    QGroupBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from rehue.edits.document import Key
from rehue.plugin.paint.controls import Slider, button, row
from rehue.plugin.paint.document import Document
from rehue.plugin.paint.viewer import Brush

_VALUE = 0.7
_PERCENT_ACROSS = 200
"""The size slider shows the brush's diameter, in percent of the picture's height."""


class ColorField(QWidget):
    """Hue across and saturation upward. There is no lightness to choose, since the film keeps its own."""

    picked = Signal(str)

    def __init__(self, brush: Brush) -> None:
        super().__init__()
        self._brush = brush
        self.setFixedHeight(60)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setToolTip("Hue across, saturation upward. The film keeps its own lightness.")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x, y = event.position().x() / self.width(), event.position().y() / self.height()
        self.picked.emit(QColor.fromHsvF(min(max(x, 0), 0.999), min(max(1 - y, 0), 1), _VALUE).name())

    def paintEvent(self, event: QPaintEvent) -> None:
        hues, fade = QLinearGradient(0, 0, self.width(), 0), QLinearGradient(0, 0, 0, self.height())
        for sixth in range(7):
            hues.setColorAt(sixth / 6, QColor.fromHsvF(sixth % 6 / 6, 1, _VALUE))
        for end in (0, 1):
            fade.setColorAt(end, QColor.fromHsvF(0, 0, _VALUE, end))
        color = QColor(self._brush.color)
        x, y = max(color.hsvHueF(), 0) * self.width(), (1 - color.hsvSaturationF()) * self.height()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), hues)
            painter.fillRect(self.rect(), fade)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.GlobalColor.white)
            painter.drawEllipse(QPointF(x, y), 4, 4)


class BrushPanel(QGroupBox):
    changed = Signal()
    typed = Signal()
    """Typing is over, so the keys can be shortcuts again."""

    def __init__(self, brush: Brush) -> None:
        super().__init__("Brush")
        self._brush = brush
        self.width_slider = Slider("Size", "In percent of the picture's height ([ and ]).", (0.2, 20), 0.1)
        self.reach = Slider(
            "Reach", "From only what the brush covers to beyond the object ({ and }).", (0, 1)
        )
        self.field, self.hex = ColorField(brush), QLineEdit()
        self.hex.setToolTip("The color in sRGB, as #rrggbb.")
        self._swatch = button("More…", "Choose in the system's color dialog.", self._open_dialog)
        self.width_slider.show_value(brush.radius * _PERCENT_ACROSS)
        self.reach.show_value(brush.reach)
        self.set_color(brush.color)
        self.width_slider.moved.connect(self._take_sliders)
        self.reach.moved.connect(self._take_sliders)
        self.field.picked.connect(self.set_color)
        self.hex.textEdited.connect(self._take_hex)
        self.hex.editingFinished.connect(lambda: self.set_color(brush.color))
        self.hex.returnPressed.connect(self.typed)
        layout = QVBoxLayout(self)
        for widget in self.width_slider, self.reach, self.field, row(self.hex, self._swatch):
            layout.addWidget(widget)

    def set_color(self, color: str) -> None:
        self.hex.setText(color)
        self._use(color)

    def grow(self, way: int) -> None:
        slider = self.width_slider.slider
        slider.setValue(slider.value() + way * max(1, slider.value() // 5))

    def extend(self, way: int) -> None:
        self.reach.slider.setValue(self.reach.slider.value() + way * 10)

    def _use(self, color: str) -> None:
        self._brush.color = color
        self._swatch.setIcon(_swatch(color))
        self.field.update()

    def _take_sliders(self) -> None:
        self._brush.radius = round(self.width_slider.value / _PERCENT_ACROSS, 5)
        self._brush.reach = self.reach.value
        self.changed.emit()

    def _take_hex(self, text: str) -> None:
        if match := re.fullmatch(r"\s*#?((?:[0-9a-fA-F]{3}){1,2})\s*", text):
            self._use(QColor(f"#{match[1]}").name())

    def _open_dialog(self) -> None:
        if (color := QColorDialog.getColor(QColor(self._brush.color), self)).isValid():
            self.set_color(color.name())


class PalettePanel(QGroupBox):
    picked = Signal(str)
    refused = Signal(str)

    def __init__(self, document: Document, brush: Brush) -> None:
        super().__init__("Palette")
        self._document, self._brush = document, brush
        self._listed: tuple[tuple[str, str], ...] = ()
        self.colors = QListWidget()
        self.colors.setToolTip("Click a color to use it, double-click to rename it. Saved with the edits.")
        self.colors.setMinimumHeight(60)
        self.colors.setIconSize(QSize(16, 16))
        self.colors.itemClicked.connect(lambda item: self.picked.emit(self._listed[self.colors.row(item)][1]))
        # Queued, because renaming rebuilds the list, which Qt is still using.
        self.colors.itemChanged.connect(self._rename, Qt.ConnectionType.QueuedConnection)
        self.add = button("Add", "Add the brush's color and name it.", self._add)
        self.replace = button(
            "Replace", "Give the selected color, and every stroke of it, the brush's color.", self._replace
        )
        self.remove = button("Remove", "Remove the selected color. Strokes keep theirs.", self._remove)
        layout = QVBoxLayout(self)
        layout.addWidget(self.colors, 1)
        layout.addWidget(row(self.add, self.replace, self.remove))
        document.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        if self._listed != self._document.edits.palette:
            self._fill()

    def _fill(self) -> None:
        self._listed = self._document.edits.palette
        with QSignalBlocker(self.colors):
            self.colors.clear()
            for name, color in self._listed:
                item = QListWidgetItem(_swatch(color), name, self.colors)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)

    def _store(self, colors: list[tuple[str, str]], label: str) -> None:
        self._document.apply(self._document.edits.with_palette(colors), label)

    def _add(self) -> None:
        names = (f"Color {number}" for number in itertools.count(len(self._listed) + 1))
        name = next(name for name in names if name not in dict(self._listed))
        self._store([*self._listed, (name, self._brush.color)], "Add Color")
        self.colors.setCurrentRow(len(self._listed) - 1)
        self.colors.editItem(self.colors.currentItem())

    def _replace(self) -> None:
        if (chosen := self.colors.currentRow()) < 0:
            self.refused.emit("Select a color of the palette first.")
            return
        edits, (name, old), new = self._document.edits, self._listed[chosen], self._brush.color

        def recolored(key: Key) -> Key:
            strokes = tuple(replace(one, color=new) if one.color == old else one for one in key.strokes)
            return key if strokes == key.strokes else replace(key, strokes=strokes)

        edits = replace(edits, keys=tuple(map(recolored, edits.keys)))
        self._document.apply(edits.with_palette({**dict(self._listed), name: new}), "Replace Color")
        self.colors.setCurrentRow(chosen)

    def _remove(self) -> None:
        chosen = self.colors.currentRow()
        self._store([entry for at, entry in enumerate(self._listed) if at != chosen], "Remove Color")

    def _rename(self) -> None:
        colors = [(self.colors.item(at).text().strip(), color) for at, (_, color) in enumerate(self._listed)]
        if len({name for name, _ in colors if name}) == len(colors):
            self._store(colors, "Rename Color")
        else:
            self.refused.emit("Each color needs a name of its own.")
            self._fill()


def _swatch(color: str) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(QColor(color))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Qt would tint it.
    return icon
