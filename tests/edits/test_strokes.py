"""What strokes do on their own key."""

import cv2
import footage
import numpy as np
import pytest
from disc_film import (
    BLUE,
    DRAFT,
    GREEN,
    SIZE,
    center,
    disc,
    drawn,
    rendered,
    share_changed,
    share_in,
    shot,
    stroke,
)

from rehue.color.picture import RgbPicture
from rehue.edits.document import Edits, Stroke
from rehue.edits.keys import add_marks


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
