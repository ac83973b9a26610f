"""Strokes and references through the real engine, on a textured disc that crosses a photo."""

import dataclasses
import functools
import gc
import random
import weakref
from unittest import mock

import cv2
import footage
import numpy as np
import pytest

from rehue.color.picture import RgbPicture
from rehue.color.resize import resize
from rehue.edits import VIEWS, edited, painted, placing, reach, tracking
from rehue.edits.document import Edits, Key, Shot, Stroke
from rehue.edits.keys import add_marks, add_reference, add_stroke
from rehue.edits.layers import Layers, steadied
from rehue.edits.relocate import relocate
from rehue.engine import Cancelled, Engine
from rehue.errors import InputError
from rehue.settings import Settings

SIZE, RADIUS, COUNT = (256, 144), 30, 16
GREEN, BLUE = "#50a050", "#5878d8"
DRAFT = Settings(quality="draft")


def center(index):
    return 70 + 6 * index, 72


def disc(index, margin=0):
    return cv2.circle(np.zeros(SIZE[::-1], np.uint8), center(index), RADIUS + margin, 1, -1) > 0


@functools.cache
def scene(index):
    frame = cv2.resize(footage.photo("rocket"), SIZE, interpolation=cv2.INTER_AREA)
    fur = cv2.resize(footage.photo("chelsea"), SIZE, interpolation=cv2.INTER_AREA) // 2 + 100
    return footage.grey(np.where(disc(index)[..., None], np.roll(fur, 6 * index, axis=1), frame))


def shot(count=COUNT):
    return [scene(index) for index in range(count)]


def other_shot(count=4):
    return footage.grey_pan("coffee", count, SIZE)


def stroke(index, color=GREEN, shift=0, **options):
    x, y = center(index)
    points = tuple(((x + shift) / SIZE[0], (y + down) / SIZE[1]) for down in (-14, 14))
    return Stroke(points, color, 0.02, **options)


def drawn(source, *strokes, edits=None, extent=None):
    edits = edits or Edits()
    for index, one in strokes:
        edits = add_stroke(edits, index, source.proxy(index), one, extent)
    return edits


def rendered(engine, source, edits, index, **options):
    return engine.clip(source, DRAFT, edits, **options).render(index, source.pictures[index]).pixels


def ab(color):
    return footage.lab(np.frombuffer(bytes.fromhex(color[1:]), np.uint8))[1:]


def share_in(pixels, mask, color):
    return (np.linalg.norm(footage.lab(pixels)[mask, 1:] - ab(color), axis=1) < 12).mean()


def share_changed(pixels, plain, mask):
    return (pixels != plain).any(axis=2)[mask].mean()


@pytest.fixture(scope="module")
def source():
    return footage.Frames(shot() + other_shot())


@pytest.fixture(scope="module")
def green(source):
    return drawn(source, (6, stroke(6)))


@pytest.mark.parametrize("index", [0, 6, 7, 15])
def test_a_stroke_fills_its_object_both_ways_and_nothing_else(engine, source, green, index):
    made, plain = rendered(engine, source, green, index), rendered(engine, source, None, index)
    assert share_in(made, disc(index, -2), GREEN) > 0.95
    assert share_changed(made, plain, ~disc(index, 5)) < 0.005
    assert np.abs(footage.lab(made) - footage.lab(plain))[..., 0].max() < 0.6


def test_the_preview_is_near_the_settled_result(engine, source, green):
    assert share_in(rendered(engine, source, green, 6, quick=True), disc(6, -2), GREEN) > 0.9


def test_grey_is_a_color_and_a_bright_one_stays_in_gamut(engine, source):
    grey, vivid = (
        rendered(engine, source, drawn(source, (6, stroke(6, c))), 6) for c in ("#808080", "#0000ff")
    )
    assert (np.ptp(grey[disc(6, -3)], axis=1) <= 1).mean() > 0.97
    assert np.abs(footage.lab(vivid) - footage.lab(grey))[..., 0].max() < 0.6
    assert footage.lab(vivid)[disc(6, -3), 2].max() < -20


def test_reach_runs_from_the_brush_to_beyond_the_object(engine, source):
    clips = (engine.clip(source, DRAFT, drawn(source, (6, stroke(6, reach=value)))) for value in (0, 0.5, 1))
    brush, usual, far = (clip.matte(6).mean() / disc(6).mean() for clip in clips)
    assert brush < 0.15
    assert usual == pytest.approx(1, abs=0.1)
    assert far > 1.3


def test_strokes_share_an_object_and_the_later_one_paints_over(engine, source):
    left = np.arange(SIZE[0]) < center(6)[0]
    made = rendered(engine, source, drawn(source, (6, stroke(6, shift=-18)), (6, stroke(6, BLUE, 18))), 6)
    assert share_in(made, disc(6, -2) & np.roll(left, -12), GREEN) > 0.8
    assert share_in(made, disc(6, -2) & ~np.roll(left, 12), BLUE) > 0.8
    over = rendered(engine, source, drawn(source, (6, stroke(6)), (6, stroke(6, BLUE))), 6)
    assert share_in(over, disc(6, -2), BLUE) > 0.95


def test_protect_holds_its_object_against_a_flood(engine, source):
    flood = Stroke(((0.05, 0.2), (0.95, 0.2)), GREEN, reach=1)
    plain = footage.lab(rendered(engine, source, None, 9))

    def moved(*strokes):
        made = footage.lab(rendered(engine, source, drawn(source, *strokes), 9))
        return np.linalg.norm(made - plain, axis=2)[disc(9, -4)].mean()

    assert moved((6, flood)) > 10
    assert moved((6, flood), (6, stroke(6, kind="protect"))) < 1.5


def test_the_eraser_removes_what_it_touches_and_then_the_key(source, green):
    both = drawn(source, (6, stroke(6, BLUE, 20)), edits=green)
    assert drawn(source, (6, stroke(6, shift=20, kind="erase")), edits=both) == green
    assert drawn(source, (6, stroke(6, kind="erase")), edits=green) == Edits()


def test_a_stroke_off_the_frame_changes_nothing(engine, source):
    edits = drawn(source, (6, Stroke(((-3, 0.5), (-1e6, 2)), GREEN)))
    assert np.array_equal(rendered(engine, source, edits, 7), rendered(engine, source, None, 7))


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


def test_many_keys_on_one_object_carry_only_the_nearest(engine, source, monkeypatch):
    clip = engine.clip(source, DRAFT, drawn(source, *((index, stroke(index)) for index in range(0, 14, 2))))
    monkeypatch.setattr(edited, "carry", counted := mock.Mock(wraps=edited.carry))
    assert share_in(clip.render(13, source.pictures[13]).pixels, disc(13, -2), GREEN) > 0.95
    assert counted.call_count <= 3 * 3  # The frame and its two neighbors.


def test_playing_does_not_make_a_stroke_be_solved_again(source, monkeypatch):
    edits = drawn(source, (0, stroke(0)), (8, stroke(8, BLUE)))
    monkeypatch.setattr(painted, "find_object", counted := mock.Mock(wraps=painted.find_object))
    clip = Engine(cache_bytes=12 * 2**20).clip(source, DRAFT, edits)
    for index in range(6):
        clip.chroma(index)
    assert counted.call_count == 2


@pytest.mark.parametrize("shape", [(2, 2), (1024, 64), (41, 321)])
@pytest.mark.parametrize("level", [0, 255])
def test_blank_frames_of_any_shape_take_every_edit(engine, shape, level):
    frames = np.full((2, *shape, 1), level, np.uint8)
    frames[1, : shape[0] // 2] = abs(level - 12)
    source = footage.Frames(list(frames))
    edits = add_reference(drawn(source, (0, stroke(0))), 0, source.proxy(0), RgbPicture(footage.photo()))
    clip = engine.clip(source, DRAFT, edits.with_cut(1, False))
    assert all(np.isfinite(clip.chroma(index).terms).all() and clip.matte(index).any() for index in (0, 1))


def test_a_grey_reference_is_refused(source):
    with pytest.raises(InputError, match="no color"):
        add_reference(Edits(), 0, source.proxy(0), source.pictures[0])


def test_any_order_and_any_cache_give_the_same_pixels(engine, source, green):
    edits, order = drawn(source, (11, stroke(11, BLUE)), edits=green), [1, 4, 6, 9, 10, 14]
    clip = engine.clip(source, DRAFT, edits)
    forward = {index: clip.render(index, source.pictures[index]).pixels for index in order}
    small = Engine(cache_bytes=12 * 2**20)
    for index in random.Random(0).sample(order, 3):
        assert np.array_equal(
            rendered(small, source, Edits.from_json(edits.to_json()), index), forward[index]
        )


def test_playback_works_ahead_only_on_frames_that_it_has_asked_for(engine):
    source = footage.Frames([scene(0)] * 160)
    edits = drawn(source, (0, stroke(0)), (140, stroke(0, BLUE)))
    edits = Edits(
        tuple(dataclasses.replace(key, frame=key.frame + at) for at in range(5) for key in edits.keys)
    )
    clip = engine.clip(source, DRAFT, edits, read_ahead=False)
    for index in range(38, 43):  # The fifth key ahead comes within reach.
        source.read.clear()
        clip.chroma(index)
        assert source.read <= {frame for span in clip.frames_needed(index) for frame in span}


def test_a_frame_whose_carrying_failed_can_be_tried_again(engine, source, green):
    clip = engine.clip(source, DRAFT, green)
    with mock.patch.object(edited, "carry", side_effect=MemoryError), pytest.raises(MemoryError):
        clip.matte(9)
    assert clip.matte(9).any()


def test_a_dropped_clip_frees_its_frames_without_a_collection(engine, source, green):
    gc.disable()
    try:
        clip = engine.clip(source, DRAFT, green)
        clip.chroma(7), clip.chroma(8)
        remembered = weakref.ref(clip._edited)
        del clip
        assert remembered() is None
    finally:
        gc.enable()


def test_a_changed_stroke_is_not_tracked_again(engine, source, green, monkeypatch):
    rendered(engine, source, green, 14)
    monkeypatch.setattr(tracking, "advance", None)
    blue = green.with_key(dataclasses.replace(green.keys[0], strokes=(stroke(6, BLUE),)))
    assert share_in(rendered(engine, source, blue, 14), disc(14, -2), BLUE) > 0.95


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


def error(made, truth):
    return np.linalg.norm(footage.lab(made) - footage.lab(truth), axis=2).mean()


def test_a_colored_frame_is_reproduced_and_carried_until_confidence_falls(engine):
    truths = footage.pan("astronaut", 12, SIZE, speed=8)
    source = footage.Frames([footage.grey(truth) for truth in truths])
    edits = add_reference(Edits(), 0, source.proxy(0), RgbPicture(truths[0]))
    clip = engine.clip(source, dataclasses.replace(DRAFT, shadows=0), edits)
    assert error(clip.render(0, source.pictures[0]).pixels, truths[0]) < 1
    assert error(clip.render(11, source.pictures[11]).pixels[:, :160], truths[11][:, :160]) < 1.5
    assert pytest.approx(clip.confidence(0)) == 1
    assert 1 > clip.confidence(3) > clip.confidence(11)


def test_steadying_averages_only_with_neighbors_that_show_the_same_and_never_at_a_key(source):
    def frame(value, index=0, distance=5):
        picture = tracking.half_picture(source.proxy(index).lightness)
        return Layers(np.full((3, 288, 512), value, np.float32), None, None, distance, picture)

    assert steadied(frame(30), [frame(0), frame(0)]).base.mean() == pytest.approx(10, abs=0.01)
    assert np.median(steadied(frame(30), [frame(0, COUNT)]).base) > 25
    assert (steadied(frame(30, distance=0), [frame(0)]).base == 30).all()


def test_another_picture_of_the_scene_is_matched_by_content(engine):
    unlikely = footage.photo("astronaut")[..., ::-1]
    truth = cv2.resize(unlikely[40:328], SIZE, interpolation=cv2.INTER_AREA)
    source = footage.Frames([footage.grey(truth)])
    edits = add_reference(Edits(), 0, source.proxy(0), RgbPicture(unlikely[:, ::-1].copy()))
    assert error(rendered(engine, source, edits, 0), truth) < 0.45 * error(
        rendered(engine, source, None, 0), truth
    )


def test_dots_of_many_colors_correct_the_whole_picture(engine):
    truth = cv2.resize(footage.photo("coffee")[..., ::-1], SIZE, interpolation=cv2.INTER_AREA)
    source, marks = footage.Frames([footage.grey(truth)]), np.zeros((*SIZE[::-1], 4), np.uint8)
    for y, x in np.random.default_rng(0).integers(0, (140, 252), (20, 2)):
        marks[y : y + 4, x : x + 4] = *truth[y + 2, x + 2], 255
    edits = add_marks(Edits(), 0, source.proxy(0), RgbPicture(marks), source.pictures[0])
    assert error(rendered(engine, source, edits, 0), truth) < 0.25 * error(
        rendered(engine, source, None, 0), truth
    )


def test_a_stroke_does_not_depend_on_resolution(engine, green):
    large = footage.Frames(
        [cv2.resize(frame, (1024, 576), interpolation=cv2.INTER_CUBIC)[..., None] for frame in shot(9)]
    )
    made = cv2.resize(rendered(engine, large, green, 8), SIZE, interpolation=cv2.INTER_AREA)
    assert share_in(made, disc(8, -2), GREEN) > 0.95


def test_erasing_one_of_the_painted_marks_leaves_the_other(engine, source):
    marks = np.zeros((*SIZE[::-1], 4), np.uint8)
    marks[60:84, 104:108], marks[10:14, 20:60] = (80, 160, 80, 255), (88, 120, 216, 255)
    edits = add_marks(Edits(), 6, source.proxy(6), RgbPicture(marks), source.pictures[6])
    made = rendered(engine, source, drawn(source, (6, Stroke(((0.15, 0.08),), kind="erase")), edits=edits), 6)
    assert share_in(made, disc(6, -2), GREEN) > 0.95
    assert share_changed(made, rendered(engine, source, None, 6), ~disc(6, 5)) < 0.005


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


def test_cancelled_work_leaves_the_clip_usable(engine, source):
    answers = [False] * 4 + [True]
    edits = drawn(source, (1, stroke(1, BLUE, 3)))
    clip = engine.clip(source, DRAFT, edits, cancelled=lambda: bool(answers) and answers.pop(0))
    with pytest.raises(Cancelled):
        clip.chroma(12)
    assert share_in(clip.render(12, source.pictures[12]).pixels, disc(12, -2), BLUE) > 0.9
