import ctypes
import subprocess

import cv2
import footage
import numpy as np
import pytest
from ofx_host import DEFAULT, FAILED, OK, PROFILES, Profile

from rehue.edits.document import Edits, Key, Stroke
from rehue.plugin import stored

BLUE = (0.1, 0.2, 1.0)
ON_THE_SUIT = (0.3, 0.62), (0.32, 0.7), (0.3, 0.8)
RECORDING_GL = """
int depth, count; double points[4096];
void glPushAttrib(unsigned bits) { depth++; }
void glPopAttrib(void) { depth--; }
void glBegin(unsigned mode) { count = 0; }
void glEnd(void) {}
void glColor4fv(const float *color) {}
void glLineWidth(float width) {}
void glVertex2dv(const double *point) { points[count++] = point[0]; points[count++] = point[1]; }
"""


def start(host, greys, index=4, **values):
    effect = host.add(
        [host.native(frame) for frame in greys], **{"tool": "brush", "color": BLUE, "size": 5.0} | values
    )
    host.go_to(index)
    host.frame(effect, index)
    return effect


def edits_of(host, effect):
    return stored.unpack(host.get(effect, "edits"))


def yellowness(codes, index):
    """b* of the stroke's place on the suit, which the pan moves two pixels a frame."""
    x = round(0.31 * 160) - 2 * (index - 4)
    return footage.lab(np.float32(codes / 255))[80:90, x - 2 : x + 2, 2].mean()


@pytest.mark.parametrize("name", ["resolve", "nuke", "flame"])
def test_a_stroke_recolors_its_object_through_the_shot_and_survives_reload_and_undo(name, open_host, greys):
    host = open_host(PROFILES[name])
    effect = start(host, greys)
    plain = {index: host.frame(effect, index) for index in (11, 0, 4, 8, 14)}
    assert host.pen(effect, *ON_THE_SUIT) == {OK}
    assert len(host.undo_steps) == 1
    edited = {index: host.frame(effect, index) for index in plain}
    for index in (0, 4, 8, 11):
        assert yellowness(host.codes(edited[index]), index) < min(
            -20, yellowness(host.codes(plain[index]), index) - 20
        )
    assert np.array_equal(edited[14], plain[14]), "color crossed the cut"
    project = host.save(effect)
    host.undo()
    assert np.array_equal(host.frame(effect, 8), plain[8])
    host.close()
    host = open_host(PROFILES[name])
    assert np.array_equal(
        host.frame(host.load([host.native(frame) for frame in greys], project), 8), edited[8]
    )


def test_exported_edits_render_the_same_on_the_command_line_and_in_a_host_without_overlays(
    open_host, greys, sequence, command_line, tmp_path
):
    host, path = open_host(Profile(start=1001)), tmp_path / "my edits.json"
    effect = start(host, greys, frame_offset=-1001, export_file=path)
    host.pen(effect, *ON_THE_SUIT)
    assert host.press(effect, "export_edits") == OK
    assert [key.frame for key in Edits.load(path).keys] == [4]
    expected = command_line(sequence, "--edits", path)
    assert np.abs(host.codes(host.frame(effect, 9)) - expected[9]).max() <= 1

    host = open_host(PROFILES["vegas"])
    effect = host.add([host.native(frame) for frame in greys], edits_file=path)
    assert np.abs(host.codes(host.frame(effect, 9)) - expected[9]).max() <= 1
    assert host.press(effect, "import_edits") == OK
    path.unlink()
    assert np.abs(host.codes(host.frame(effect, 9)) - expected[9]).max() <= 1


def test_a_far_frame_that_changes_upstream_is_noticed_in_an_edited_shot(host):
    greys = footage.grey_pan(count=16, speed=2)
    frames = [host.native(frame) for frame in greys]
    effect = host.add(frames, tool="brush", color=BLUE, size=5.0)
    host.frame(effect, 0)
    host.pen(effect, *ON_THE_SUIT)
    before = host.frame(effect, 15)
    frames[3] = host.native(footage.grey_pan("coffee", 1)[0])
    frames[4] = frames[3]
    after = host.frame(effect, 15)
    assert not np.array_equal(after, before)
    assert np.array_equal(after, host.frame(host.load(frames, host.save(effect)), 15))


def test_a_reference_gives_the_command_lines_result(host, greys, sequence, command_line, expected, tmp_path):
    cv2.imwrite(str(path := tmp_path / "still.png"), footage.pan("astronaut", 12, speed=2)[4][..., ::-1])
    effect = start(host, greys)
    host.set(effect, reference=path)
    host.press(effect, "reference")
    referred = command_line(sequence, "--reference", f"4={path}")
    assert np.abs(referred[7].astype(int) - expected[7]).max() > 10
    assert np.abs(host.codes(host.frame(effect, 7)) - referred[7]).max() <= 1


def test_a_stroke_is_stored_relative_to_the_picture_with_the_panels_brush(open_host, greys):
    host = open_host(Profile(corner=(-20, 10)))
    host.image_changes = {"OfxImagePropPixelAspectRatio": 2.0}
    effect = start(host, greys[:5], tool="protect", reach=0.25)
    host.pen(effect, *ON_THE_SUIT)
    (key,) = edits_of(host, effect).keys
    assert key.strokes == (Stroke(ON_THE_SUIT, "#1a33ff", 0.025, 0.25, "protect"),)
    assert key.picture


@pytest.mark.parametrize("index", [4, 2], ids=["rendered", "from the host's cache"])
def test_the_eraser_removes_the_strokes_that_it_touches(host, greys, index):
    effect = start(host, greys[:5])
    host.go_to(index)
    host.pen(effect, *ON_THE_SUIT)
    host.pen(effect, (0.9, 0.1))
    host.set(effect, tool="eraser")
    host.pen(effect, (0.6, 0.3))
    assert len(host.undo_steps) == 2
    host.pen(effect, (0.2, 0.7), (0.4, 0.7))
    assert [stroke.points for stroke in edits_of(host, effect).key_at(index).strokes] == [((0.9, 0.1),)]


def test_with_no_tool_the_pen_is_the_hosts(host, greys):
    effect = start(host, greys[:5], tool="off")
    assert host.pen(effect, *ON_THE_SUIT) == {DEFAULT}
    assert not host.undo_steps


def test_keys_are_added_stepped_between_and_deleted(open_host, greys):
    host = open_host(PROFILES["resolve"])
    effect = start(host, greys[:5], frame_offset=-6975)
    for index in (4, 1):
        host.go_to(index)
        host.press(effect, "add_key")
    for button, index in [("next_key", 4), ("next_key", 4), ("previous_key", 1), ("delete_key", 1)]:
        assert host.press(effect, button) == OK
        assert host.time == 6975 + index
    assert [key.frame for key in edits_of(host, effect).keys] == [4]
    assert not host.violations


def test_nothing_is_lost_to_an_export_an_import_or_a_stroke_that_fails(host, greys, tmp_path):
    (other := tmp_path / "notes.json").write_text("notes")
    effect = start(host, greys[:5], export_file=other, edits=stored.pack(Edits((Key(1),))), edits_file=other)
    assert host.press(effect, "export_edits") == host.press(effect, "import_edits") == FAILED
    host.set(effect, edits="rehue2.from-the-future")
    assert FAILED in host.pen(effect, *ON_THE_SUIT)
    assert other.read_text() == "notes"
    assert not host.undo_steps
    assert ["exists" in host.messages[0], "notes.json" in host.messages[1], "newer" in host.messages[2]] == [
        True
    ] * 3


def test_the_draw_suite_shows_the_strokes_of_this_frames_key(host, greys):
    effect = start(host, greys[:5])
    host.pen(effect, *ON_THE_SUIT)
    line = "line", pytest.approx([each for point in ON_THE_SUIT for each in host.canonical(effect, *point)])
    host.overlay(effect, "OfxInteractActionDraw")
    assert line in host.drawn and ("color", pytest.approx(BLUE, abs=0.01)) in host.drawn
    assert ("text", "Key 1 of 1") in host.drawn
    host.drawn.clear()
    host.go_to(3)
    host.overlay(effect, "OfxInteractActionDraw")
    assert line not in host.drawn


def test_a_host_with_only_opengl_gets_the_same_lines(open_host, greys, tmp_path):
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "gl.so"],
        input=RECORDING_GL.encode(),
        check=True,
    )
    gl = ctypes.CDLL(tmp_path / "gl.so", ctypes.RTLD_GLOBAL)
    host = open_host(PROFILES["natron"])
    effect = start(host, greys[:5])
    host.pen(effect, *ON_THE_SUIT)
    host.overlay(effect, "OfxInteractActionLoseFocus")
    host.overlay(effect, "OfxInteractActionDraw")
    points = (ctypes.c_double * ctypes.c_int.in_dll(gl, "count").value).in_dll(gl, "points")
    assert list(points) == pytest.approx(
        [each for point in ON_THE_SUIT for each in host.canonical(effect, *point)]
    )
    assert ctypes.c_int.in_dll(gl, "depth").value == 0
