"""How keys reach the frames of their shot."""

import dataclasses

import cv2
import footage
import numpy as np
import pytest
from disc_film import (
    BLUE,
    COUNT,
    DRAFT,
    GREEN,
    SIZE,
    ab,
    center,
    disc,
    drawn,
    other_shot,
    rendered,
    scene,
    share_changed,
    share_in,
    shot,
    stroke,
)

from rehue.color.picture import RgbPicture
from rehue.color.resize import resize
from rehue.edits import VIEWS, placing, reach, tracking
from rehue.edits.document import Edits, Key, Shot, Stroke
from rehue.edits.keys import add_reference
from rehue.edits.layers import Layers, steadied
from rehue.edits.relocate import relocate
from rehue.errors import InputError


def test_no_color_crosses_a_cut_found_or_declared(engine, source, green):
    assert np.array_equal(rendered(engine, source, green, COUNT), rendered(engine, source, None, COUNT))
    clip = engine.clip(source, DRAFT, green.with_cut(9, True))
    assert (clip.matte(8).any(), clip.matte(9).any(), clip.confidence(9)) == (True, False, None)
    assert clip.shot(12) == (9, COUNT - 1)


def test_two_keys_blend_without_a_pop(engine, source):
    clip = engine.clip(source, DRAFT, drawn(source, (2, stroke(2)), (13, stroke(13, BLUE))))
    frames = (footage.lab(clip.render(index, source.pictures[index]).pixels) for index in range(COUNT))
    colors = np.array([frame[disc(index, -6), 1:].mean(axis=0) for index, frame in enumerate(frames)])
    assert colors[[2, 13]] == pytest.approx(np.array([ab(GREEN), ab(BLUE)]), abs=4)
    assert np.linalg.norm(np.diff(colors, axis=0), axis=1).max() < 0.2 * np.linalg.norm(ab(GREEN) - ab(BLUE))


def test_keys_on_other_objects_leave_a_stroke_alone(engine, source, green):
    """The nearer keys repaint the far key's larger object, the sky, but not its disc."""
    sky = Stroke(((0.2, 0.12), (0.8, 0.12)), BLUE)
    dabs = [(index, sky) for index in (6, 8, 9, 10, 11, 12)]
    assert (
        share_in(rendered(engine, source, drawn(source, *dabs, edits=green), 11), disc(11, -4), GREEN) > 0.85
    )


@pytest.mark.parametrize("shape", [(2, 2), (1024, 64), (41, 321)])
@pytest.mark.parametrize("level", [0, 255])
def test_blank_frames_of_any_shape_take_every_edit(engine, shape, level):
    frames = np.full((2, *shape, 1), level, np.uint8)
    frames[1, : shape[0] // 2] = abs(level - 12)
    source = footage.Frames(list(frames))
    edits = add_reference(drawn(source, (0, stroke(0))), 0, source.proxy(0), RgbPicture(footage.photo()))
    clip = engine.clip(source, DRAFT, edits.with_cut(1, False))
    assert all(np.isfinite(clip.chroma(index).terms).all() and clip.matte(index).any() for index in (0, 1))


def test_an_occluder_takes_no_color_which_returns_behind_it(engine):
    frames = [scene(0).copy() for _ in range(14)]
    post = footage.grey(cv2.resize(footage.photo("astronaut")[:, 380:440], (36, SIZE[1])))
    for index, frame in enumerate(frames[1:], 1):
        frame[:, 9 * index - 9 : 9 * index + 27] = post
    source = footage.Frames(frames)
    edits = drawn(source, (0, stroke(0)))
    edits = dataclasses.replace(edits, cuts=tuple((index, False) for index in range(1, 14)))
    clip = engine.clip(source, DRAFT, edits)
    assert resize(clip.matte(7), SIZE[::-1])[:, 57:87][disc(0)[:, 57:87]].mean() < 0.1
    assert share_in(clip.render(13, source.pictures[13]).pixels, disc(0, -2), GREEN) > 0.95


@pytest.mark.parametrize("upset", ["flash", "flicker", "scratch"])
def test_a_stroke_survives_the_faults_of_old_film(engine, upset):
    frames = [frame.copy() for frame in shot(8)]
    for index, frame in enumerate(frames):
        if upset == "scratch":
            frame[:, 82] = 20
        else:
            gain = 1 + 0.15 * (-1) ** index if upset == "flicker" else 1
            frame[:] = (frame * gain + (150.0 if upset == "flash" and index == 3 else 0)).clip(0, 255)
    source = footage.Frames(frames)
    clip = engine.clip(source, DRAFT, drawn(source, (0, stroke(0))))
    assert min(resize(clip.matte(index), SIZE[::-1])[disc(index, -2)].mean() for index in (0, 7)) > 0.9


def test_a_host_with_only_the_current_frame_matches_by_content(engine, green):
    alone = footage.Frames([scene(14)])
    made, plain = rendered(engine, alone, green, 0), rendered(engine, alone, None, 0)
    assert share_in(made, disc(14, -3), GREEN) > 0.9
    assert share_changed(made, plain, ~disc(14, 8)) < 0.01
    assert engine.clip(footage.Frames(other_shot(1)), DRAFT, green).confidence(0) is None


def test_tracking_hands_over_to_matching_within_the_stated_frames(engine, monkeypatch):
    for module in (reach, placing):
        monkeypatch.setattr(module, "TRACKED_FRAMES", 4)
    source = footage.Frames([scene(index // 3) for index in range(45)])
    clip = engine.clip(source, DRAFT, drawn(source, (0, stroke(0)), extent=(0, 44)), read_ahead=False)
    source.read.clear()
    assert share_in(clip.render(40, source.pictures[40]).pixels, disc(13, -3), GREEN) > 0.9
    assert source.read <= {frame for span in clip.frames_needed(40) for frame in span}
    assert 20 not in source.read


@pytest.mark.parametrize(("kept", "key", "last"), [(slice(4, None), 2, 11), (slice(None, None, 2), 3, 7)])
def test_edits_follow_a_trim_or_retime(engine, source, kept, key, last):
    edits = drawn(source, (6, stroke(6)), extent=(0, COUNT - 1)).with_shot(
        Shot(0, COUNT - 1, settings=(("warmth", 0.1),))
    )
    assert relocate(edits, source, range(COUNT + 4)) == edits
    changed = footage.Frames((shot() + other_shot())[kept])
    moved = relocate(edits, changed, range(len(changed.pictures)))
    assert (moved.keys[0].frame, moved.keys[0].shot, moved.shots[0].last) == (key, (0, last), last)
    for option in (edits, moved):
        assert share_in(rendered(engine, changed, option, key), disc(6, -2), GREEN) > 0.95


def test_a_written_key_needs_no_picture_but_a_frame_that_exists(engine, source):
    edits = Edits((Key(6, (stroke(6),)),))
    assert share_in(rendered(engine, source, edits, 8), disc(8, -2), GREEN) > 0.95
    with pytest.raises(InputError, match=r"frame 106.*outside"):
        relocate(Edits((Key(106, (stroke(6),)),)), source, range(COUNT))


@pytest.mark.parametrize(
    "picture", [b"junk", cv2.imencode(".png", np.zeros((16, 3000), np.uint8))[1].tobytes()]
)
def test_a_damaged_or_huge_picture_in_a_key_is_named(engine, source, picture):
    with pytest.raises(InputError, match="picture in the edits"):
        rendered(engine, source, Edits((Key(6, (stroke(6),), picture=picture),)), 6)


def test_steadying_averages_only_with_neighbors_that_show_the_same_and_never_at_a_key(source):
    def frame(value, index=0, distance=5):
        picture = tracking.half_picture(source.proxy(index).lightness)
        return Layers(np.full((3, 288, 512), value, np.float32), None, None, distance, picture)

    assert steadied(frame(30), [frame(0), frame(0)]).base.mean() == pytest.approx(10, abs=0.01)
    assert np.median(steadied(frame(30), [frame(0, COUNT)]).base) > 25
    assert (steadied(frame(30, distance=0), [frame(0)]).base == 30).all()


def test_drawing_after_a_trim_keeps_the_key_that_had_that_number(engine, green):
    trimmed = footage.Frames(shot()[4:])
    edits = drawn(trimmed, (6, Stroke(((0.05, 0.05),), BLUE, reach=0)), edits=green)
    assert [len(key.strokes) for key in edits.keys] == [1, 1]
    assert share_in(rendered(engine, trimmed, edits, 6), disc(10, -3), GREEN) > 0.9


def test_a_bypassed_shot_is_untouched(engine, source, green):
    assert (rendered(engine, source, green.with_shot(Shot(5, 7, bypass=True)), 6) == scene(6)).all()


def test_views(engine, source, green):
    clip = engine.clip(source, DRAFT, green)
    views = {view: clip.render(6, source.pictures[6], view=view).pixels for view in VIEWS}
    x, y = center(6)
    assert (views["source"] == scene(6)).all()
    assert (views["split"][:, :126] == scene(6)[:, :126]).all()
    assert (views["split"][:, 130:] == views["result"][:, 130:]).all()
    assert views["strokes"][y, x].tobytes().hex() == GREEN[1:]
    assert (views["matte"][y, x].min(), views["matte"][5, 5].max()) == (255, 0)
    assert (views["confidence"] == views["result"]).all()
