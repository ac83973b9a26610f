from fractions import Fraction
from unittest import mock

import av
import footage
import numpy as np
from paint_driver import click, drag, turn_wheel, until
from PySide6.QtCore import QPoint

from rehue.color.picture import RgbPicture
from rehue.edits.document import Edits, Shot
from rehue.media import read_still, write_still
from rehue.plugin.paint import app
from rehue.plugin.paint.survey import Survey


def test_keys_move_the_playhead(open_window, sequence):
    user = open_window(sequence)
    user.scrub(104)
    user.draw()
    steps = {"Right": 105, "Down": 107, "End": 110, ",": 104, "Up": 101, "Left": 101, ".": 104}
    for key, frame in steps.items():
        user.press(key)
        assert user.frame == frame, key


def test_the_timeline_zooms_and_follows_the_playhead(open_window, tmp_path):
    for number in 1, 5000:
        write_still(tmp_path / f"a{number}.png", RgbPicture(footage.grey_pan(count=1)[0]))
    user = open_window(tmp_path / "a%d.png")
    timeline = user.window.timeline
    assert timeline.x_of(5000) > timeline.width()
    user.press("End")
    assert timeline.x_of(1) < 0 < timeline.x_of(5000) < timeline.width()
    turn_wheel(timeline, QPoint(round(timeline.x_of(4990)), 50), 15)
    user.scrub(4985)
    assert user.frame == 4985 and timeline.x_of(4986) - timeline.x_of(4985) > 20


def test_a_cut_list_adds_cuts_as_an_unsaved_change(open_window, sequence, tmp_path):
    events = "00:00:00:00 00:00:00:03", "00:00:00:03 00:00:00:10"
    lines = (f"00{number}  AX  V  C  {times} {times}\n" for number, times in enumerate(events, 1))
    (tmp_path / "cuts.edl").write_text("TITLE: reel\n" + "".join(lines))
    user = open_window(sequence, cuts=tmp_path / "cuts.edl")
    assert user.editor.survey.starts == [101, 104, 107] and user.window.isWindowModified()


def test_playback_shows_every_frame_in_color_and_stops_at_the_end(open_window, sequence):
    user = open_window(sequence)
    played = {}
    user.previews.changed.connect(lambda: played.setdefault(user.editor.frame, user.previews.is_current))
    user.press("Space")
    until(lambda: not user.editor.transport.speed)
    assert played == dict.fromkeys(range(101, 111), True)
    user.press("J", "J")
    assert user.editor.transport.speed == -2
    user.press("K")
    assert user.editor.transport.speed == 0

    user.scrub(109)
    user.press("O", "L")
    until(lambda: user.frame == 107)
    assert user.editor.transport.speed == 1


def test_a_loop_plays_from_memory_and_a_stop_shows_the_exact_frame(open_window, sequence, monkeypatch):
    user = open_window(sequence)
    played = []
    user.previews.changed.connect(lambda: played.append((user.editor.frame, user.previews.shown)))
    user.press("O", "L")

    def play_through():
        played.clear()
        until(lambda: {frame for frame, _ in played} == set(range(101, 107)))

    play_through()
    monkeypatch.setattr(user.editor.film, "show", show := mock.Mock(wraps=user.editor.film.show))
    play_through()
    assert not show.called
    looped = min((shown for _, shown in played), key=lambda shown: shown.nbytes)
    user.press("K")
    user.scrub(looped.frame)
    exact = user.picture()
    assert looped.image.nbytes < exact.nbytes / 2
    assert 0 < np.abs(looped.image.rgb.astype(int) - exact).mean() < 3


def test_cuts_are_found_added_and_removed(open_window, sequence):
    user = open_window(sequence)
    survey = user.editor.survey
    assert survey.starts == [101, 107] and survey.thumbnail(109, 107, 110)
    user.scrub(105)
    automatic = user.picture()
    user.scrub(102)
    user.type_color("#2050c0")
    user.draw()
    user.scrub(105)
    assert not np.array_equal(user.picture(), automatic)

    user.tap("Add Cut")
    user.tap("Matte")
    assert survey.starts == [101, 105, 107] and user.picture().max() == 0
    user.tap("Add Cut")
    assert user.edits.cuts == () and user.picture().max() > 200
    user.scrub(107)
    user.press("C")
    assert user.edits.cuts == ((107, False),) and user.edits.key_at(102).shot == (101, 110)


def test_a_shot_is_bypassed_or_given_its_own_look(open_window, sequence):
    user = open_window(sequence)
    panel, first = user.window.shot_panel, user.picture()
    user.scrub(108)
    automatic = user.picture()
    click(panel.bypass, QPoint(6, panel.bypass.height() // 2))
    assert user.edits.shots == (Shot(107, 110, bypass=True),)
    assert np.ptp(user.picture(), axis=2).max() == 0 and user.viewer.note == "Bypassed"
    user.press("D")
    assert user.edits == Edits()

    slider = panel.controls["saturation"].slider
    drag(slider, [QPoint(slider.width() * share // 30, slider.height() // 2) for share in (11, 15, 20, 25)])
    assert footage.colorfulness(user.picture()) > 1.3 * footage.colorfulness(automatic)
    user.scrub(101)
    assert np.array_equal(user.picture(), first) and panel.controls["saturation"].value == 1
    user.press("Ctrl+Z")
    assert user.edits == Edits() and user.frame == 108


def test_the_weakest_frame_is_where_the_object_is_hidden(open_window, tmp_path):
    frames = footage.grey_pan("astronaut", 6, (192, 144))
    frames[3] = frames[3].copy()
    frames[3][80:135, 25:75] = footage.grey(footage.photo("chelsea"))[80:190:2, 120:220:2]
    for number, frame in enumerate(frames):
        write_still(tmp_path / f"a{number}.png", RgbPicture(frame))
    user = open_window(tmp_path / "a%d.png")
    user.press("W")
    assert "No shot has a key" in user.message
    user.draw()
    until(lambda: user.previews.is_idle)
    assert not np.isnan(user.previews.scores).any()
    user.tap("Weakest Frame")
    assert user.frame == 3
    weak = user.previews.scores[3]
    user.draw()
    until(lambda: user.previews.is_idle)
    assert user.previews.scores[3] > max(weak, 0.99)


def test_an_edit_leaves_the_confidence_of_other_shots(open_window, sequence):
    user = open_window(sequence)
    user.draw()
    until(lambda: user.previews.is_idle)
    user.scrub(108)
    user.draw()
    assert not np.isnan(user.previews.scores[:6]).any() and user.previews.unmeasured[6:].all()


def test_a_stroke_before_its_shot_is_read_learns_the_shot_afterward(open_window, sequence, monkeypatch):
    begin = Survey._next
    monkeypatch.setattr(Survey, "_next", lambda self: None)
    window = app.open_window(app.Opening(sequence))
    until(lambda: window.viewer.can_draw)
    click(window.viewer)
    assert window.editor.edits.key_at(101).shot is None
    begin(window.editor.survey)
    until(lambda: window.editor.edits.key_at(101).shot == (101, 106))
    window.editor.undo()
    assert window.editor.edits == Edits() and window.close()


def test_a_damaged_or_missing_frame_is_named_and_the_rest_works(open_window, sequence):
    sequence.with_name("reel.0107.png").unlink()
    sequence.with_name("reel.0110.png").write_bytes(b"not a picture")
    user = open_window(sequence)
    for frame in 107, 110:
        user.scrub(frame)
        user.draw()
        assert str(frame) in user.viewer.failure and not user.edits.keys
    user.scrub(101)
    assert footage.colorfulness(user.picture()) > 1


def test_a_rotated_anamorphic_video_stands_upright(open_window, still, tmp_path):
    turned, lying = tmp_path / "turned.mp4", np.rot90(read_still(still).pixels[..., 0], -1).copy()
    with av.open(turned, "w") as container:
        stream = container.add_stream("libx264", 24, width=144, height=192, pix_fmt="yuv420p")
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90)
        for frame in (
            av.VideoFrame.from_ndarray(lying, "gray").reformat(format="yuv420p", dst_color_range=1),
            None,
        ):
            container.mux(stream.encode(frame))
    user = open_window(turned)
    rect = user.viewer.picture_rect()
    assert abs(rect.width() / rect.height() - 192 / 288) < 0.01
    upright = footage.lab(footage.pan("astronaut", 1, (192, 144))[0])[..., 0]
    assert np.abs(footage.lab(user.picture())[..., 0] - upright).mean() < 3
    user.type_color("#2050c0")
    user.draw()
    red, _, blue = user.on_screen(0.25, 0.75)
    assert blue > red + 30
