"""Work on edits is done once, in any order, and survives failure and cancelling."""

import dataclasses
import gc
import random
import weakref
from unittest import mock

import footage
import numpy as np
import pytest
from disc_film import (
    BLUE,
    DRAFT,
    GREEN,
    disc,
    drawn,
    rendered,
    scene,
    share_in,
    stroke,
)

from rehue.edits import edited, painted, tracking
from rehue.edits.document import Edits
from rehue.engine import Cancelled, Engine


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


def test_cancelled_work_leaves_the_clip_usable(engine, source):
    answers = [False] * 4 + [True]
    edits = drawn(source, (1, stroke(1, BLUE, 3)))
    clip = engine.clip(source, DRAFT, edits, cancelled=lambda: bool(answers) and answers.pop(0))
    with pytest.raises(Cancelled):
        clip.chroma(12)
    assert share_in(clip.render(12, source.pictures[12]).pixels, disc(12, -2), BLUE) > 0.9
