"""Small widgets that the panels share."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QSlider, QWidget


class Slider(QWidget):
    """A labeled number. It takes no focus, so the arrow keys keep stepping frames."""

    moved = Signal(float)
    """By the user only."""

    def __init__(self, label: str, tip: str, limits: tuple[float, float], step: float = 0.01) -> None:
        super().__init__()
        self.setToolTip(tip)
        self.slider, self._step, self._number = QSlider(Qt.Orientation.Horizontal), step, QLabel()
        self.slider.setRange(round(limits[0] / step), round(limits[1] / step))
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.valueChanged.connect(self._announce)
        name, metrics = QLabel(label), self.fontMetrics()
        name.setMinimumWidth(metrics.horizontalAdvance("Neutral Dark "))
        self._number.setMinimumWidth(metrics.horizontalAdvance("-0.00"))
        self._number.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row(name, self.slider, self._number, parent=self)

    @property
    def value(self) -> float:
        return round(self.slider.value() * self._step, 4)

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(value / self._step))
        self._number.setNum(self.value)

    def _announce(self) -> None:
        self._number.setNum(self.value)
        self.moved.emit(self.value)


def button(text: str, tip: str, respond: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip)
    made.setMinimumWidth(made.fontMetrics().horizontalAdvance(text) + 16)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.clicked.connect(lambda: respond())
    return made


def row(*widgets: QWidget, parent: QWidget | None = None) -> QWidget:
    parent = parent or QWidget()
    layout = QHBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return parent
