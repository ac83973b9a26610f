from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentimelineio import opentime

from rehue.media import timecode
from rehue.media.names import Pattern, locate, walk

plain = st.text(st.characters(exclude_characters="/\0%#", exclude_categories=["Cs"]), max_size=8)


@given(plain, st.integers(2, 9), plain, st.integers(0, 10**7))
def test_both_spellings_of_a_pattern_name_the_same_files(before, digits, after, number):
    for placeholder in (f"%0{digits}d", "#" * digits):
        pattern = Pattern.parse(Path(f"{before}{placeholder}{after}.dpx"))
        assert pattern.at(number).name == f"{before}{str(number).zfill(digits)}{after}.dpx"


@given(st.text(max_size=20))
def test_any_name_is_a_pattern_or_is_not(name):
    pattern = Pattern.parse(Path(f"x{name}.png"))
    assert pattern is None or Pattern.parse(pattern.path) == pattern


def test_a_folder_is_sorted_into_sequences_stills_and_videos(tmp_path):
    names = "s1_01.png s1_02.png s2_01.png s2_02.png 7_v2.tif 8_v2.tif alone3.jpg b/c.MOV ._c.mov notes.txt"
    (tmp_path / "b").mkdir()
    (tmp_path / "b/loop").symlink_to(tmp_path)
    for name in names.split():
        (tmp_path / name).touch()
    assert {(one.kind, one.path.name, *one.names) for one in walk(tmp_path)} == {
        ("sequence", "s1_%02d.png", 1, 2),
        ("sequence", "s2_%02d.png", 1, 2),
        ("sequence", "%01d_v2.tif", 7, 8),
        ("still", "alone3.jpg", 0),
        ("video", "c.MOV"),
    }
    assert [one.kind for one in walk(tmp_path, stills=True)].count("still") == 7


def test_a_folder_loses_no_picture_when_two_spell_one_number(tmp_path):
    for name in ("f1.png", "f01.png", "f2.png"):
        (tmp_path / name).touch()
    assert sorted(path.name for one in walk(tmp_path) for path in one.files()) == [
        "f01.png",
        "f1.png",
        "f2.png",
    ]


def test_a_file_whose_name_looks_like_a_pattern_is_that_file(tmp_path):
    (tmp_path / "50%d ##.png").touch()
    assert locate(tmp_path / "50%d ##.png").kind == "still"


@pytest.mark.parametrize(
    ("rate", "zero"), [(Fraction(25), "00:00:00:00"), (Fraction(30000, 1001), "00:00:00;00")]
)
@given(frames=st.integers(0, 2_000_000) | st.integers(1795, 1805) | st.integers(17975, 17990))
def test_timecode_agrees_with_opentimelineio(rate, zero, frames):
    expected = opentime.to_timecode(opentime.RationalTime(frames, float(rate)), float(rate), ";" in zero)
    assert timecode.advance(zero, frames, rate) == expected
    assert timecode.to_frames(expected, rate) == frames
