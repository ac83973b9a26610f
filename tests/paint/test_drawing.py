import subprocess
import sys

import footage
import numpy as np
import pytest
from paint_driver import LEFT, SUIT, click, drag, turn_wheel, until
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from rehue.color.picture import RgbPicture
from rehue.media import read_still, write_still

BLUE, GREEN = "#2050c0", "#20a030"


def ab_at(picture, place=SUIT[1]):
    return footage.lab(picture)[int(place[1] * picture.shape[0]), int(place[0] * picture.shape[1]), 1:]


def test_what_was_drawn_saved_and_reopened_is_what_the_command_line_renders(open_window, sequence, tmp_path):
    user = open_window(sequence)
    user.scrub(101, 103)
    automatic = user.picture()
    assert user.frame == 103 and footage.colorfulness(automatic) > 1

    user.type_color(BLUE)
    user.draw()
    blue = user.picture()
    assert ab_at(blue)[1] < min(-15, ab_at(automatic)[1] - 10)
    user.type_color(GREEN)
    user.draw([(0.85, 0.2), (0.85, 0.4)])
    assert not np.array_equal(user.picture(), blue)
    user.press("Ctrl+Z")
    assert np.array_equal(user.picture(), blue)
    user.press("Ctrl+Z")
    assert np.array_equal(user.picture(), automatic) and not user.window.isWindowModified()
    user.press("Ctrl+Shift+Z", "P")
    user.draw([(0.42, 0.22), (0.42, 0.3)])
    user.scrub(108)
    user.press("D", "Ctrl+S")

    shown = {}
    for frame in range(101, 111):
        user.scrub(frame)
        shown[frame] = user.picture()
    assert ab_at(shown[106])[1] < -15
    assert user.window.close()

    edits = sequence.with_name("reel.####.png.rehue.json")
    command = ["colorize", sequence, "--edits", edits, "-o", tmp_path / "out/%04d.png"]
    subprocess.run([sys.executable, "-m", "rehue.cli", *command], check=True)
    again = open_window(sequence.parent)
    assert [stroke.kind for stroke in again.edits.key_at(103).strokes] == ["color", "protect"]
    assert again.edits.key_at(103).shot == (101, 106) and not again.window.isWindowModified()
    for frame, picture in shown.items():
        again.scrub(frame)
        assert np.array_equal(again.picture(), picture)
        assert (read_still(tmp_path / f"out/{frame:04}.png").pixels == picture).all()


def test_a_rough_color_comes_first_and_stale_work_never_shows(open_window, still):
    user = open_window(still)
    seen = []
    user.previews.changed.connect(lambda: seen.append((user.previews.is_current, user.previews.is_exact(0))))
    user.type_color(BLUE)
    user.draw()
    user.settle()
    assert seen.index((True, False)) < seen.index((True, True), seen.index((False, False)))

    blue = user.picture()
    user.type_color(GREEN)
    user.draw()
    user.press("Ctrl+Z")
    until(lambda: user.previews.is_idle)
    assert np.array_equal(user.picture(), blue)


def test_a_stroke_lands_under_the_pointer_after_zooming_and_panning(open_window, still):
    user = open_window(still)
    viewer, place = user.viewer, user.at(*SUIT[1])
    turn_wheel(viewer, place, 4)
    drag(viewer, [place, place + QPoint(90, -60)], Qt.MouseButton.MiddleButton)
    assert viewer.zoom > 2 and not user.edits.keys
    user.type_color(BLUE)
    click(viewer, place + QPoint(90, -60))
    assert user.edits.key_at(0).strokes[0].points[0] == pytest.approx(SUIT[1], abs=0.003)
    red, _, blue = user.on_screen(*SUIT[1])
    assert blue > red + 30
    user.press("F")
    assert viewer.rect().contains(viewer.picture_rect().toRect())


def test_views_and_the_wipe(open_window, still):
    user = open_window(still)
    user.type_color(BLUE)
    user.draw()
    result = user.on_screen(*SUIT[1])
    user.tap("Wipe")
    assert np.ptp(user.on_screen(*SUIT[1])) == 0
    drag(user.viewer, [user.at(0.5, 0.1), user.at(0.05, 0.1)])
    assert np.array_equal(user.on_screen(*SUIT[1]), result) and len(user.edits.key_at(0).strokes) == 1
    user.tap("Source")
    assert np.array_equal(user.picture(), read_still(still).pixels[..., :1].repeat(3, axis=2))
    user.tap("Matte")
    assert user.on_screen(*SUIT[1]).min() > 240 and user.on_screen(0.95, 0.05).max() < 15
    user.tap("Strokes")
    assert np.abs(user.on_screen(*SUIT[1]) - result).max() > 10


def test_the_eraser_shows_the_strokes_and_removes_those_it_touches(open_window, still):
    user = open_window(still)
    automatic = user.picture()
    user.draw()
    user.press("E")
    assert user.previews.view == "strokes"
    user.draw([(0.9, 0.1)])
    assert "No stroke there" in user.message and user.edits.keys
    user.draw([SUIT[1]])
    user.press("B")
    assert not user.edits.keys and np.array_equal(user.picture(), automatic)


def test_size_reach_and_restyling(open_window, still):
    user = open_window(still)
    user.draw()
    user.press("]", "]", "{")
    user.draw([(0.8, 0.3)])
    first, second = user.edits.key_at(0).strokes
    assert second.radius > first.radius and second.reach == pytest.approx(first.reach - 0.1)
    user.type_color(GREEN)
    user.press("{", "R")
    kept, restyled = user.edits.key_at(0).strokes
    assert (kept, restyled.points, restyled.color, restyled.reach) == (first, second.points, GREEN, 0.3)


def test_escape_and_a_click_beside_the_picture_leave_no_key(open_window, still):
    user = open_window(still)
    click(user.viewer, QPoint(2, 2))
    QTest.mousePress(user.viewer, LEFT, pos=user.at(*SUIT[0]))
    assert QColor(*user.on_screen(*SUIT[0]).tolist()).name() == user.window.brush.color
    user.press("Esc")
    assert QColor(*user.on_screen(*SUIT[0]).tolist()).name() != user.window.brush.color
    QTest.mouseRelease(user.viewer, LEFT, pos=user.at(*SUIT[1]))
    assert not user.edits.keys
    user.tap("Matte")
    assert user.picture().max() == 0  # Rendering has resumed.


def test_choosing_colors(open_window, still):
    user = open_window(still)
    brush, panel = user.window.brush, user.window.brush_panel
    for typed, color in (" 2050C0 ", BLUE), ("#f00", "#ff0000"), ("#12", "#ff0000"), ("bdbdbd", "#bdbdbd"):
        user.type_color(typed)
        assert brush.color == panel.hex.text() == color
    assert not user.edits.shots  # Typing a d did not bypass the shot.
    click(panel.field, QPoint(panel.field.width() // 3, 2))
    assert QColor(brush.color).hsvHue() == pytest.approx(120, abs=4)

    user.type_color(BLUE)
    user.draw()
    painted = user.on_screen(*SUIT[1])
    QTest.mouseClick(user.viewer, LEFT, Qt.KeyboardModifier.AltModifier, user.at(*SUIT[1]))
    assert brush.color != BLUE and QColor(brush.color).getRgb()[:3] == pytest.approx(painted, abs=30)
    assert len(user.edits.key_at(0).strokes) == 1


def test_the_eyedropper_works_on_another_picture(open_window, still, dialogs, tmp_path):
    flag = np.full((40, 60, 3), (200, 30, 40), np.uint8)
    flag[:, 30:] = 32, 80, 192
    write_still(tmp_path / "flag.png", RgbPicture(flag))
    user = open_window(still)
    dialogs.will(tmp_path / "flag.png")
    user.window.commands["Open Picture…"].trigger()
    rect = user.window.reference.picture_rect()
    click(user.window.reference, (rect.center() + QPointF(rect.width() / 4, 0)).toPoint())
    assert user.window.brush.color == BLUE and not user.edits.keys


def test_the_palette_is_named_saved_and_recolors_its_strokes(open_window, still):
    user = open_window(still)
    panel = user.window.palette_panel

    def add(color, name):
        user.type_color(color)
        click(panel.add)
        QTest.keyClicks(QApplication.focusWidget(), name)
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
        QTest.qWait(20)

    user.press("B")
    add(BLUE, "<b>coat</b> 1")
    add(GREEN, "<b>coat</b> 1")
    assert user.edits.palette == (("<b>coat</b> 1", BLUE), ("Color 2", GREEN))
    assert "name of its own" in user.message
    click(panel.colors.viewport(), panel.colors.visualItemRect(panel.colors.item(0)).center())
    user.draw()
    assert ab_at(user.picture())[1] < -15
    user.type_color("#c0a010")
    click(panel.replace)
    assert ab_at(user.picture())[1] > 15
    user.press("Ctrl+S")
    user.window.close()
    assert open_window(still).edits.palette == (("<b>coat</b> 1", "#c0a010"), ("Color 2", GREEN))


def test_every_command_has_a_tooltip_and_no_key_does_two_things(open_window, still):
    actions = open_window(still).window.commands.values()
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys)) and "" not in keys
    assert all(action.toolTip() != action.text() for action in actions)
