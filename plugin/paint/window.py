"""The main window: the widgets, and what connects them to the editor."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QFrame,
    QGroupBox,
    QLabel,
    QMainWindow,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QSplitter,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from rehue.edits.document import Stroke
from rehue.errors import RehueError
from rehue.plugin.paint import commands, dialogs
from rehue.plugin.paint.brush_panel import BrushPanel, PalettePanel
from rehue.plugin.paint.controls import button, row
from rehue.plugin.paint.editor import Editor
from rehue.plugin.paint.exchange import Exchange
from rehue.plugin.paint.film import Shown
from rehue.plugin.paint.shot_panel import ReferenceView, ShotPanel
from rehue.plugin.paint.timeline import Timeline
from rehue.plugin.paint.viewer import Brush, Tool, Viewer

_MESSAGE_MS = 8000
_SIDEBAR = 290


class Window(QMainWindow):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self.editor, self.exchange, self.brush = editor, Exchange(self, editor), Brush()
        self.viewer = Viewer(editor.film.aspect, self.brush)
        self.timeline = Timeline(editor.survey, editor.previews, editor.document, editor.film.aspect)
        self.brush_panel = BrushPanel(self.brush)
        self.palette_panel = PalettePanel(editor.document, self.brush)
        self.shot_panel, self.reference = ShotPanel(editor), ReferenceView()
        self.frame_box, self.status = QSpinBox(), QLabel()
        self.commands = commands.build_menus(self)
        self._view, self._under_pen = "result", cast(Shown | None, None)
        self._is_closed = self._has_warned = False
        self._arrange()
        self._connect()
        for label in "Brush", "Result":
            self.commands[label].setChecked(True)
        self.commands["Loop Shot"].setCheckable(True)
        self.viewer.setFocus()
        self.resize(self.screen().availableSize() * 0.9)
        self._follow_document()
        self._refresh()

    def perform(self, command: Callable[[], object]) -> None:
        """A stroke belongs to the frame and the edits that it began on, so any command ends it."""
        self.viewer.abandon()
        command()

    def say(self, message: str) -> None:
        self.statusBar().showMessage(message, _MESSAGE_MS)

    def choose_tool(self, tool: str) -> None:
        self.brush.tool = cast(Tool, tool)
        self.commands[commands.TOOLS[tool][0]].setChecked(True)
        self.choose_view(self._view)
        self.viewer.follow_brush()

    def choose_view(self, view: str) -> None:
        self._view = view
        # An eraser is of no use unless the strokes show.
        self.editor.previews.set_view("strokes" if view == "result" and self.brush.tool == "erase" else view)

    def open_picture(self) -> None:
        if image := self.exchange.open_picture():
            self.reference.show_image(image)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_closed:
            return
        self.editor.transport.play(0)
        if self.editor.document.is_modified:
            question = f"Save the changes to {self.editor.document.file.path.name}?"
            answer = dialogs.ask(self, question, ("Save", "Discard", "Cancel"), "Cancel")
            if answer == "Cancel" or (answer == "Save" and not self.exchange.save()):
                event.ignore()
                return
        self._is_closed = True
        self.hide()
        self.editor.close()

    def _arrange(self) -> None:
        tools = self._bar([text[0] for text in commands.TOOLS.values()], ["Undo", "Redo"])
        views = self._bar([text[0] for text in commands.VIEWS.values()], ["Fit"])
        transport = self._bar(
            ["Previous Shot", "Play", "Next Shot", "Loop Shot"],
            ["Previous Key", "Next Key", "Weakest Frame"],
            ["Add Cut", "Delete Key"],
        )
        transport.insertWidget(self.commands["Previous Shot"], self.frame_box)
        for toggle, longest in ("Play", "Pause"), ("Add Cut", "Remove Cut"):
            width = self.fontMetrics().horizontalAdvance(longest) + 24
            transport.widgetForAction(self.commands[toggle]).setMinimumWidth(width)
        self.frame_box.setRange(self.editor.film.frames[0], self.editor.film.frames[-1])
        self.frame_box.setKeyboardTracking(False)
        self.frame_box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.frame_box.setToolTip("The frame. Type a number to go there.")
        views.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

        splitter = QSplitter()
        splitter.addWidget(_column(QWidget(), row(tools, views), self.viewer))
        splitter.addWidget(self._sidebar())
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([1000, _SIDEBAR])
        splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        ending = self._bar(["Save Edits", "Render…"])
        ending.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setCentralWidget(_column(QWidget(), splitter, row(transport, ending), self.timeline))
        self.statusBar().addPermanentWidget(self.status)

    def _sidebar(self) -> QWidget:
        buttons = (
            button(text, self.commands[label].toolTip(), self.commands[label].trigger)
            for text, label in (("Load for Shot…", "Load Reference…"), ("Pick From…", "Open Picture…"))
        )
        self.reference.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        reference = QGroupBox("Reference")
        layout = QVBoxLayout(reference)
        layout.addWidget(self.reference)
        layout.addWidget(row(*buttons))
        self.palette_panel.colors.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        panels = QWidget()
        layout = QVBoxLayout(panels)
        layout.setContentsMargins(2, 6, 6, 0)
        for panel, stretch in (
            (self.brush_panel, 0),
            (self.palette_panel, 2),
            (reference, 3),
            (self.shot_panel, 0),
        ):
            layout.addWidget(panel, stretch)
        area = QScrollArea(widgetResizable=True)
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setWidget(panels)
        return area

    def _bar(self, *sections: list[str]) -> QToolBar:
        bar = QToolBar()
        for number, labels in enumerate(sections):
            if number:
                bar.addSeparator()
            bar.addActions([self.commands[label] for label in labels])
        return bar

    def _connect(self) -> None:
        editor = self.editor
        for signal in editor.previews.changed, editor.survey.changed, editor.transport.changed:
            signal.connect(self._refresh)
        for signal in self.viewer.picked, self.reference.picked, self.palette_panel.picked:
            signal.connect(self.brush_panel.set_color)
        for signal in editor.said, editor.survey.failed, self.palette_panel.refused:
            signal.connect(self.say)
        editor.document.changed.connect(self._follow_document)
        editor.document.endangered.connect(self._warn, Qt.ConnectionType.QueuedConnection)
        self.viewer.pen_down.connect(self._pen_down)
        self.viewer.pen_up.connect(self._pen_up)
        self.timeline.scrubbed.connect(editor.transport.go_to)
        self.frame_box.valueChanged.connect(editor.transport.go_to)
        self.frame_box.editingFinished.connect(self.viewer.setFocus)
        self.brush_panel.typed.connect(self.viewer.setFocus)
        self.brush_panel.changed.connect(self.viewer.follow_brush)

    def _pen_down(self) -> None:
        self.editor.transport.play(0)
        self._under_pen = self.editor.previews.shown
        self.editor.previews.pen_down()

    def _pen_up(self, stroke: Stroke | None) -> None:
        try:
            if stroke and self._under_pen:
                self.editor.draw(self._under_pen, stroke)
        except RehueError as error:
            dialogs.complain(self, "The stroke was not added.", str(error))
        finally:
            self.editor.previews.pen_up()

    def _warn(self, cause: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            dialogs.complain(self, "Unsaved work would not survive a crash, so save often.", cause)

    def _follow_document(self) -> None:
        document = self.editor.document
        self.setWindowTitle(f"{self.editor.film.source.path.name}[*] - rehue paint")
        self.setWindowModified(document.is_modified)
        for name, label in ("Undo", document.undo_label), ("Redo", document.redo_label):
            self.commands[name].setEnabled(bool(label))
            self.commands[name].setIconText(name)
            self.commands[name].setText(f"{name} {label}")

    def _refresh(self) -> None:
        editor, frame = self.editor, self.editor.frame
        self._refresh_viewer()
        self.timeline.refresh()
        self.shot_panel.refresh()
        reference = next((key.reference for key in editor.keys_of_shot() if key.reference), None)
        self.reference.follow(reference)
        if self.frame_box.value() != frame:
            with QSignalBlocker(self.frame_box):
                self.frame_box.setValue(frame)
        self.commands["Play"].setText("Pause" if editor.transport.speed else "Play")
        self.commands["Add Cut"].setText("Remove Cut" if frame in editor.survey.starts[1:] else "Add Cut")
        self.commands["Delete Key"].setEnabled(editor.edits.key_at(frame) is not None)
        self.commands["Remove Reference"].setEnabled(reference is not None)
        self.status.setText("    ".join(self._facts()))

    def _refresh_viewer(self) -> None:
        viewer, previews = self.viewer, self.editor.previews
        shown, old = previews.shown, (viewer.image, viewer.note, viewer.failure)
        viewer.can_draw, viewer.failure = shown is not None and not previews.failure, previews.failure or ""
        if shown:
            viewer.image, viewer.before = shown.image, shown.before
        if not previews.is_current:
            viewer.note = "Coloring…"
        elif shown and shown.passes_through:
            amount = self.editor.edits.settings_at(shown.frame, self.editor.film.settings).amount
            viewer.note = "Already in color. Tick Recolor to paint this shot." if amount else "Bypassed"
        else:
            viewer.note = ""
        has_moved = self._under_pen is not None and self._under_pen.frame != previews.frame
        has_dried = (previews.is_current or has_moved) and viewer.dry()
        if has_dried or old != (viewer.image, viewer.note, viewer.failure):
            viewer.update()

    def _facts(self) -> list[str]:
        editor, previews = self.editor, self.editor.previews
        facts = []
        if (progress := editor.survey.progress) < 1:
            facts.append(f"Finding cuts: {progress:.0%}")
        if waiting := int(previews.unmeasured.sum()):
            facts.append(f"Frames to measure: {waiting}")
        if previews.is_current and previews.shown and previews.shown.confidence is not None:
            facts.append(f"Confidence {previews.shown.confidence:.2f}")
        number = editor.survey.starts.index(editor.survey.around(editor.frame)[0]) + 1
        return [*facts, f"Shot {number} of {len(editor.survey.starts)}"]


def _column(holder: QWidget, *widgets: QWidget) -> QWidget:
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget, widget.sizePolicy().verticalPolicy() == QSizePolicy.Policy.Expanding)
    return holder
