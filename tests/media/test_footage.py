"""Cuts, and the test for footage that is already in color."""

import cv2
import footage
import numpy as np
import pytest

from benchmarks.common import film as sample_film
from rehue.auto.footage import CUT_REACH, Footage
from rehue.media import open_source

A, B = footage.grey_pan("astronaut", 12), footage.grey_pan("coffee", 12)
PHOTOS = ("astronaut", "chelsea", "coffee", "rocket")


def cuts(frames):
    film = Footage(footage.Frames(frames))
    return [index for index in range(1, len(frames)) if film.cut_before(index)]


def worn(frames):
    random = np.random.default_rng(0)
    spoiled = (frame * random.uniform(0.75, 1.25) + random.normal(0, 10, frame.shape) for frame in frames)
    return [frame.clip(0, 255).astype(np.uint8) for frame in spoiled]


def with_box(frame, rows, columns, value):
    frame = frame.copy()
    frame[rows, columns] = value
    return frame


@pytest.mark.parametrize("wear", [list, worn])
def test_the_cuts_of_a_real_film_are_found_in_grey(wear):
    with open_source(sample_film()) as source:
        frames = [source.take(index).picture.planes[0][::4, ::4, None].copy() for index in source.frames]
    assert cuts(wear(frames)) == [30, 76, 137, 187, 242]


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_very_short_shot_is_a_shot(length):
    assert cuts(A[:5] + B[:length] + A[5:10]) == [5, 5 + length]


def test_unrelated_pictures_in_a_row_are_each_a_shot():
    assert cuts([footage.grey_pan(name, 1)[0] for name in ("astronaut", "coffee", "rocket") * 2]) == [
        1,
        2,
        3,
        4,
        5,
    ]


def test_a_cut_is_found_under_a_bright_caption_that_stays():
    frames = [with_box(frame // 2, slice(96, 114), slice(8, 152), 255) for frame in A[:5] + B[:5]]
    assert cuts(frames) == [5]


@pytest.mark.parametrize(
    "frames",
    [
        [*A[:5], np.clip(A[5] + 200.0, 0, 255).astype(np.uint8), *A[6:]],
        [*A[:5], with_box(A[5], slice(30, 80), slice(50, 100), 255), *A[6:]],
        [
            cv2.addWeighted(a, 1 - at / 11, b, at / 11, 0)[..., None]
            for at, (a, b) in enumerate(zip(A, B, strict=True))
        ],
        [footage.grey(footage.photo()[100:220, 22 * (at // 2) :][:, :160]) for at in range(12)],
    ],
    ids=["flash", "blotch", "dissolve", "fast pan with repeated frames"],
)
def test_what_is_not_a_cut(frames):
    assert cuts(frames) == []


def test_a_cut_is_judged_within_the_stated_reach():
    source = footage.Frames(A + B)
    assert Footage(source).cut_before(12)
    assert (min(source.read), max(source.read)) == (11 - CUT_REACH, 12 + CUT_REACH)


def is_color(*frames):
    return Footage(footage.Frames([frame.clip(0, 255).astype(np.uint8) for frame in frames])).is_color(0, 6)


@pytest.mark.parametrize("name", PHOTOS)
def test_muted_and_dark_pictures_are_color(name):
    (frame,) = footage.pan(name, 1)
    assert is_color(frame * 0.4 + footage.grey(frame) * 0.6)
    assert is_color(frame * 0.25)


@pytest.mark.parametrize("name", PHOTOS)
def test_tinted_and_noisy_transfers_are_monochrome(name):
    grey = footage.grey_pan(name, 1, (320, 240))[0].repeat(3, -1)
    sepia = grey * [1, 0.86, 0.66]
    assert not is_color(sepia)
    assert not is_color(grey * [0.4, 0.6, 1])
    assert not is_color(grey + np.random.default_rng(0).normal(0, 6, grey.shape))
    assert not is_color(np.pad(sepia, [(0, 0), (53, 53), (0, 0)]))


def test_one_stained_frame_does_not_make_a_grey_film_color():
    frames = [frame.repeat(3, -1) for frame in A[:6]]
    frames[2] = with_box(frames[2], slice(20, 50), slice(20, 50), (200, 120, 40))
    assert is_color(frames[2])
    assert not is_color(*frames)
