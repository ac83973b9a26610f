"""References and dots, which color the whole frame."""

import dataclasses

import cv2
import footage
import numpy as np
import pytest
from disc_film import (
    DRAFT,
    SIZE,
    rendered,
)

from rehue.color.picture import RgbPicture
from rehue.edits.document import Edits
from rehue.edits.keys import add_marks, add_reference
from rehue.errors import InputError


def test_a_grey_reference_is_refused(source):
    with pytest.raises(InputError, match="no color"):
        add_reference(Edits(), 0, source.proxy(0), source.pictures[0])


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
