"""Works the real paint window as a user does: with the mouse, the keys and its dialogs."""

import time

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QImage, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox, QPushButton, QToolButton

LEFT = Qt.MouseButton.LeftButton
SUIT = (0.2, 0.62), (0.25, 0.75), (0.33, 0.85)
"""A stroke on the astronaut's suit."""


def until(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "the window never got there"
        QApplication.processEvents()
        time.sleep(0.002)


def click(widget, position=None):
    QTest.mouseClick(widget, LEFT, pos=position or widget.rect().center())


def drag(widget, points, button=LEFT):
    QTest.mousePress(widget, button, pos=points[0])
    for point in points[1:]:
        QTest.mouseMove(widget, point)
    QTest.mouseRelease(widget, button, pos=points[-1])


def turn_wheel(widget, place, clicks):
    held = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    turn = QPoint(), QPoint(0, 120 * clicks)
    QApplication.sendEvent(
        widget, QWheelEvent(place, place, *turn, *held, Qt.ScrollPhase.NoScrollPhase, False)
    )


def press_button(dialog, text):
    click(next(button for button in dialog.findChildren(QPushButton) if button.text() == text))


class Dialogs:
    """Answers dialogs in the order given: a path for a file dialog, or a button's text."""

    def __init__(self):
        self.answers, self.texts, self.unexpected = [], [], []
        self._clock = QTimer(interval=5)
        self._clock.timeout.connect(self._look)
        self._clock.start()

    def will(self, *answers):
        self.answers += answers

    def stop(self):
        self._clock.stop()

    def _look(self):
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QMessageBox | QFileDialog) or dialog.property("answered"):
            return
        dialog.setProperty("answered", True)
        self.texts.append(dialog.text() if isinstance(dialog, QMessageBox) else dialog.windowTitle())
        if not self.answers:
            self.unexpected.append(self.texts[-1])
            dialog.done(0)
        elif isinstance(dialog, QMessageBox):
            press_button(dialog, self.answers.pop(0))
        else:
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self.answers.pop(0)))
            QTimer.singleShot(0, dialog.accept)  # It may ask a question, which needs this timer free.


class Colorist:
    def __init__(self, window):
        self.window, self.viewer, self.editor = window, window.viewer, window.editor
        self.previews = self.editor.previews
        window.resize(1200, 800)
        until(lambda: self.editor.survey.progress == 1)
        self.settle()

    @property
    def edits(self):
        return self.editor.edits

    @property
    def frame(self):
        return self.window.frame_box.value()

    @property
    def message(self):
        return self.window.statusBar().currentMessage()

    def settle(self):
        until(lambda: self.previews.is_settled(self.editor.frame))

    def picture(self):
        """The viewer's picture, once it is final."""
        self.settle()
        assert not self.viewer.failure
        return self.viewer.image.rgb.copy()

    def on_screen(self, x, y):
        """The viewer's own pixel over a place in the picture."""
        self.settle()
        screen = self.viewer.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
        return np.array(screen.pixelColor(self.at(x, y)).getRgb()[:3])

    def at(self, x, y):
        return self.viewer.to_widget(x, y).toPoint()

    def press(self, *keys):
        for key in keys:
            self.window.activateWindow()
            until(self.window.isActiveWindow)
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))

    def tap(self, label):
        """Click a button of the toolbars."""
        action = self.window.commands[label]
        click(next(one for one in self.window.findChildren(QToolButton) if one.defaultAction() is action))

    def type_color(self, text):
        box = self.window.brush_panel.hex
        click(box)
        box.selectAll()
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key.Key_Return)

    def draw(self, places=SUIT):
        self.settle()
        drag(self.viewer, [self.at(*place) for place in places])

    def scrub(self, *frames):
        timeline = self.window.timeline
        drag(timeline, [QPoint(round(timeline.x_of(frame + 0.5)), 50) for frame in frames])
