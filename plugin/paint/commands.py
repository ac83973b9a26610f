"""The window's menus and keys, in one table."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence

if TYPE_CHECKING:
    from rehue.plugin.paint.window import Window

TOOLS = {
    "color": ("Brush", "B", "Color the object under the stroke, through the whole shot."),
    "protect": ("Protect", "P", "Keep other strokes' color out of the object under this one."),
    "erase": ("Eraser", "E", "Remove this frame's strokes by touching them."),
    "pick": ("Eyedropper", "I", "Take a color from the picture. Alt does so with any tool."),
    "pan": ("Hand", "H", "Move the picture. The middle or right button does so with any tool."),
}
VIEWS = {
    "result": ("Result", "1", "The picture as it will be rendered."),
    "split": ("Wipe", "2", "The source on the left and the result on the right. Drag the line."),
    "source": ("Source", "3", "The picture as it came."),
    "strokes": ("Strokes", "4", "The result under this frame's strokes."),
    "matte": ("Matte", "5", "White where the edits decide the color."),
    "confidence": ("Confidence", "6", "Red where this frame has lost track of its keys."),
}


class Command(NamedTuple):
    label: str
    keys: str
    tip: str
    respond: Callable[[], object]
    group: str = ""
    """Commands with a group stay pressed, one at a time."""


def build_menus(window: "Window") -> dict[str, QAction]:
    """Returns the actions by their first labels."""
    actions: dict[str, QAction] = {}
    groups: dict[str, QActionGroup] = {}
    for title, sections in _table(window).items():
        menu = window.menuBar().addMenu(title)
        menu.setToolTipsVisible(True)
        for section in sections:
            menu.addSeparator()
            for command in section:
                action = actions[command.label] = menu.addAction(command.label)
                action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
                shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                action.setToolTip(f"{command.tip} ({shortcut})" if shortcut else command.tip)
                action.triggered.connect(lambda *_, command=command: window.perform(command.respond))
                if command.group:
                    action.setCheckable(True)
                    groups.setdefault(command.group, QActionGroup(window)).addAction(action)
    return actions


def _table(window: "Window") -> dict[str, list[list[Command]]]:
    editor, files, viewer, brush = window.editor, window.exchange, window.viewer, window.brush_panel
    play, frames, call = editor.transport, editor.film.frames, functools.partial

    def key(way: int) -> None:
        play.jump(way, (key.frame for key in editor.edits.keys))

    def shot(way: int) -> None:
        play.jump(way, editor.survey.starts)

    # fmt: off
    return {
        "&File": [
            [
                Command("Save Edits", "Ctrl+S", "For rehue colorize --edits, or the effect.", files.save),
                Command("Save Edits As…", "Ctrl+Shift+S", "Carry on in another file.", files.save_as),
            ], [
                Command("Export Source Frame…", "Ctrl+E", "To paint marks on elsewhere.",
                        call(files.export_frame, "source")),
                Command("Import Marks…", "Ctrl+I", "A painted copy of this frame, or a transparent layer.",
                        files.import_marks),
            ], [
                Command("Export Result Frame…", "Ctrl+Shift+E", "To retouch and load as a reference.",
                        call(files.export_frame, "result")),
                Command("Load Reference…", "Ctrl+L", "Color this shot after a picture of the scene.",
                        files.load_reference),
                Command("Open Picture…", "", "Show a picture only to take colors from.", window.open_picture),
            ], [
                Command("Render…", "Ctrl+R", "Write the whole film in color.", files.render),
                Command("Render Shot…", "Ctrl+Shift+R", "Write this shot in color.",
                        call(files.render, shot_only=True)),
            ], [
                Command("Close", "Ctrl+Q Ctrl+W", "Asks first if there is unsaved work.", window.close),
            ],
        ],
        "&Edit": [
            [
                Command("Undo", "Ctrl+Z", "Take back the last change.", editor.undo),
                Command("Redo", "Ctrl+Shift+Z Ctrl+Y", "Make it again.", editor.redo),
                Command("Restyle Last Stroke", "R", "Give it the brush's color and reach.",
                        lambda: editor.restyle(window.brush.color, window.brush.reach)),
                Command("Abandon Stroke", "Esc", "Drop the stroke under way.", viewer.abandon),
            ], [
                Command("Delete Key", "Del Backspace", "Remove every edit on this frame.", editor.delete_key),
                Command("Remove Reference", "", "Remove the shot's nearest.", editor.remove_reference),
            ], [
                Command("Add Cut", "C", "Start a shot at this frame, or stop doing so.", editor.toggle_cut),
                Command("Bypass Shot", "D", "Leave this shot as it is, or color it.", editor.toggle_bypass),
            ],
        ],
        "&Tools": [
            [Command(*text, call(window.choose_tool, name), "tool") for name, text in TOOLS.items()],
            [
                Command("Smaller Brush", "[", "Shrink the brush.", call(brush.grow, -1)),
                Command("Larger Brush", "]", "Grow the brush.", call(brush.grow, 1)),
                Command("Less Reach", "{", "Spread the next strokes less.", call(brush.extend, -1)),
                Command("More Reach", "}", "Spread the next strokes farther.", call(brush.extend, 1)),
            ],
        ],
        "&View": [
            [Command(*text, call(window.choose_view, name), "view") for name, text in VIEWS.items()],
            [
                Command("Fit", "F", "Show the whole picture.", viewer.fit),
                Command("Actual Size", "Z", "One screen pixel for each line.", viewer.actual_size),
                Command("Zoom In", "+ =", "The wheel zooms too.", call(viewer.zoom_by, 1.5)),
                Command("Zoom Out", "-", "The wheel zooms too.", call(viewer.zoom_by, 1 / 1.5)),
            ],
        ],
        "&Go": [
            [
                Command("Play", "Space", "Play or pause.", play.toggle),
                Command("Play Backward", "J", "Again for faster.", call(play.shuttle, -1)),
                Command("Stop", "K", "Stop playing.", call(play.play, 0)),
                Command("Play Forward", "L", "Again for faster.", call(play.shuttle, 1)),
                Command("Loop Shot", "O", "Keep playback within this shot.", play.toggle_loop),
            ], [
                Command("Previous Frame", "Left", "One frame back.", call(play.step, -1)),
                Command("Next Frame", "Right", "One frame on.", call(play.step, 1)),
                Command("Ten Frames Back", "Shift+Left", "Ten frames back.", call(play.step, -10)),
                Command("Ten Frames On", "Shift+Right", "Ten frames on.", call(play.step, 10)),
                Command("First Frame", "Home", "The start of the film.", call(play.go_to, frames[0])),
                Command("Last Frame", "End", "The end of the film.", call(play.go_to, frames[-1])),
            ], [
                Command("Previous Shot", "Up", "The cut before the playhead.", call(shot, -1)),
                Command("Next Shot", "Down", "The cut after the playhead.", call(shot, 1)),
                Command("Previous Key", ",", "The key before the playhead.", call(key, -1)),
                Command("Next Key", ".", "The key after the playhead.", call(key, 1)),
                Command("Weakest Frame", "W", "Go where this shot most needs a key.", editor.go_to_weakest),
            ],
        ],
    }
    # fmt: on
