import os
import subprocess
import sys
from pathlib import Path

import cv2
import footage
import numpy as np
import pytest
from paint_driver import press_button, until
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from rehue.cli.main import main
from rehue.color.lab import srgb_to_linear
from rehue.color.picture import RgbPicture
from rehue.edits.document import Edits
from rehue.errors import InputError
from rehue.media import read_still, write_still
from rehue.plugin.paint.dialogs import Waiting

CRASH = """
import os, sys
from pathlib import Path
from paint_driver import Colorist, until
from rehue.plugin.paint import app

app.start()
user = Colorist(app.open_window(app.Opening(Path(sys.argv[1]))))
user.draw()
until(user.editor.document.file.recovery.exists)
os._exit(9)
"""


def beside(still):
    return still.with_name("still.png.rehue.json")


def test_closing_with_unsaved_work_asks(open_window, still, dialogs):
    user = open_window(still)
    user.draw()
    dialogs.will("Cancel")
    assert not user.window.close()
    dialogs.will("Discard")
    assert user.window.close() and not beside(still).exists()

    user = open_window(still)
    assert not user.edits.keys
    user.draw()
    dialogs.will("Save")
    assert user.window.close() and Edits.load(beside(still)) == user.edits


def test_work_is_recovered_after_a_crash(open_window, still, dialogs):
    environment = os.environ | {"PYTHONPATH": str(Path(footage.__file__).parent)}
    assert subprocess.run([sys.executable, "-c", CRASH, still], env=environment).returncode == 9
    dialogs.will("Recover")
    user = open_window(still)
    assert len(user.edits.key_at(0).strokes) == 1 and user.window.isWindowModified()
    user.press("Ctrl+S")
    user.window.close()
    assert open_window(still).edits == user.edits


def test_a_failed_save_keeps_the_work_and_the_window(open_window, still, dialogs, tmp_path):
    user = open_window(still, edits=tmp_path / "folder/edits.json")
    (tmp_path / "folder").write_text("in the way")
    user.draw()
    dialogs.will("Save", "OK")
    assert not user.window.close() and "not saved" in dialogs.texts[-1]
    dialogs.will(tmp_path / "elsewhere")
    user.press("Ctrl+Shift+S")
    assert Edits.load(tmp_path / "elsewhere.json") == user.edits and not user.window.isWindowModified()


def test_nobody_elses_work_is_replaced_unasked(open_window, still, dialogs):
    user = open_window(still)
    dialogs.will("OK")
    with pytest.raises(InputError, match="another window"):
        open_window(still)
    user.draw()
    theirs = Edits().with_palette({"sky": "#8090c0"})
    theirs.save(beside(still))
    dialogs.will("Cancel")
    user.press("Ctrl+S")
    assert Edits.load(beside(still)) == theirs
    dialogs.will("Replace")
    user.press("Ctrl+S")
    assert Edits.load(beside(still)) == user.edits


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mov", None, "there is no file"),
        ("<b>text.mp4", b"not a video" * 99, "text.mp4"),
        ("still.png.rehue.json", b'{"keys": [', "still.png.rehue.json"),
    ],
    ids=["missing", "damaged film", "damaged edits"],
)
def test_a_file_that_cannot_be_opened_gets_a_dialog(still, dialogs, name, content, cause):
    path = still.with_name(name)
    if content:
        path.write_bytes(content)
    dialogs.will("OK")
    assert main(["paint", str(still if path.suffix == ".json" else path)]) == InputError.exit_code
    assert cause in dialogs.texts[-1].partition("\n\n")[2]
    assert not content or path.read_bytes() == content


def test_without_the_extra_the_command_says_what_to_install(monkeypatch, capsys, still):
    monkeypatch.setitem(sys.modules, "PySide6", None)
    assert main(["paint", str(still)]) == 1
    assert "[paint]" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_without_a_screen_the_command_says_so(monkeypatch, capsys, still):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM":
        monkeypatch.delenv(name, raising=False)
    assert main(["paint", str(still)]) == 1
    assert "no screen" in capsys.readouterr().err


def test_a_frame_goes_out_to_be_painted_and_comes_back(open_window, still, dialogs, tmp_path):
    user, out = open_window(still), tmp_path / "out.png"
    dialogs.will(out)
    user.press("Ctrl+E")
    dialogs.will(out, "OK")
    user.press("Ctrl+I")
    assert "no strokes" in dialogs.texts[-1] and not user.edits.keys

    write_still(
        out, RgbPicture(cv2.line(read_still(out).pixels.copy(), (40, 92), (60, 120), (32, 80, 192), 4))
    )
    dialogs.will(out)
    user.press("Ctrl+I")
    assert user.edits.key_at(0).marks and footage.lab(user.picture())[106, 50, 2] < -15


def test_a_reference_colors_its_shot_only(open_window, sequence, dialogs, tmp_path):
    truth = [np.ascontiguousarray(frame[..., ::-1]) for frame in footage.pan("astronaut", 6, (192, 144), 2)]
    write_still(tmp_path / "reference.png", RgbPicture(truth[0]))
    user = open_window(sequence)

    def error():
        return np.abs(footage.lab(user.picture()) - footage.lab(truth[4]))[..., 1:].mean()

    user.scrub(107)
    other_shot = user.picture()
    user.scrub(105)
    before = error()
    user.scrub(101)
    dialogs.will(tmp_path / "reference.png")
    user.press("Ctrl+L")
    user.scrub(105)
    assert error() < before / 2 and user.window.reference.image
    user.scrub(107)
    assert np.array_equal(user.picture(), other_shot)
    user.scrub(105)
    user.window.commands["Remove Reference"].trigger()
    assert error() == before


def test_linear_light_is_shown_as_a_display_would(open_window, still, tmp_path):
    codes = read_still(still).pixels
    write_still(tmp_path / "light.exr", RgbPicture(srgb_to_linear(codes / np.float32(255)), "linear"))
    user = open_window(tmp_path / "light.exr")
    user.tap("Source")
    assert np.abs(user.picture().astype(int) - codes).max() <= 1


def test_rendering_from_the_window(open_window, sequence, dialogs, tmp_path):
    user, out = open_window(sequence), tmp_path / "color.####.png"
    user.scrub(108)
    user.draw()
    dialogs.will(out)
    user.press("Ctrl+Shift+R")
    assert sorted(path.name for path in tmp_path.glob("color.*")) == [
        f"color.{n:04}.png" for n in range(107, 111)
    ]
    assert np.array_equal(read_still(tmp_path / "color.0108.png").pixels, user.picture())
    dialogs.will(out, "Cancel")
    user.tap("Render…")
    assert "4 frames" in dialogs.texts[-1] and len(list(tmp_path.glob("color.*"))) == 4
    dialogs.will(out, "Replace")
    user.tap("Render…")
    assert len(list(tmp_path.glob("color.*"))) == 10 and "Rendered" in user.message


def test_a_name_typed_without_its_suffix_replaces_nothing_unasked(open_window, still, dialogs, tmp_path):
    (tmp_path / "kept.png").write_bytes(b"mine")
    user = open_window(still)
    dialogs.will(tmp_path / "kept", "Cancel")
    user.press("Ctrl+R")
    assert (tmp_path / "kept.png").read_bytes() == b"mine"


def test_the_source_is_never_replaced(open_window, still, dialogs):
    user, content = open_window(still), still.read_bytes()
    for keys in "Ctrl+R", "Ctrl+Shift+E", "Ctrl+Shift+S":
        dialogs.will(still, "Replace", "OK")
        user.press(keys)
        assert "input" in dialogs.texts[-1] and still.read_bytes() == content


def test_a_render_shows_progress_and_can_be_cancelled(open_window, sequence, dialogs, tmp_path, monkeypatch):
    user, report, shown = open_window(sequence), Waiting.report, []

    def hold_at_two(self, done, total):
        report(self, done, total)
        if done >= 2:
            self._stop.wait(60)

    def cancel():
        if isinstance(dialog := QApplication.activeModalWidget(), Waiting) and dialog.bar.value() >= 2:
            shown.append(dialog.bar.text())
            press_button(dialog, "Cancel")

    monkeypatch.setattr(Waiting, "report", hold_at_two)
    clock = QTimer(interval=10)
    clock.timeout.connect(cancel)
    clock.start()
    dialogs.will(tmp_path / "color.mkv")
    user.press("Ctrl+R")
    clock.stop()
    assert shown[0] == "2 of 10 frames" and "cancelled" in user.message
    assert not (tmp_path / "color.mkv").exists()
    user.press("End")
    until(lambda: user.previews.is_exact(110))
