import json
from contextlib import suppress
from fractions import Fraction
from types import SimpleNamespace

import cv2
import footage
import numpy as np
import opentimelineio as otio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from media_files import SIZE, colorize, film, greys, pictures, rehue

from rehue.batch.cutlist import MAX_EVENTS, read_cuts
from rehue.edits.document import Edits
from rehue.errors import InputError

EDL = """TITLE: Reel 1
FCM: NON-DROP FRAME

001  A  V  C        00:00:10:00 00:00:11:00 01:00:01:00 01:00:02:00
* FROM CLIP NAME: été
002  A  A  C        00:00:10:00 00:00:10:05 01:00:01:07 01:00:01:12
003  B  V  C        00:00:20:00 00:00:21:00 01:00:02:00 01:00:03:00
M2   B       048.0          00:00:20:00
004  B  V  C        00:00:21:00 00:00:21:00 01:00:03:00 01:00:03:00
004  C  V  D    012 00:00:30:00 00:00:31:00 01:00:03:00 01:00:04:00
005  D  V  C        00:00:40:00 00:00:42:00 01:00:04:00 01:00:05:00
"""


def source(timecode=None, rate=Fraction(24), first=0):
    return SimpleNamespace(timecode=timecode, exact_rate=rate, frames=range(first, first + 5000))


def cuts(folder, text, name="a.edl", encoding="utf-8", **options):
    (folder / name).write_bytes(text.encode(encoding))
    return read_cuts(folder / name, source(**options))


def test_shots_lists_cuts_dissolves_and_color_and_its_edits_render(tmp_path, capsys):
    a, b = greys(20), greys(20, "coffee")
    mixed = [cv2.addWeighted(a[8 + at], 1 - at / 9, b[at], at / 9, 0)[..., None] for at in range(10)]
    frames = [frame.repeat(3, -1) for frame in a[:8] + mixed + b[10:18]] + footage.pan("chelsea", 5, SIZE)
    path = film(tmp_path / "a.mkv", "-c:v", "ffv1", "-timecode", "01:00:00:00", frames=frames)
    assert rehue("shots", path, "--json", "-o", tmp_path / "e.json", "--sheet", tmp_path / "s.png") == 0
    first, second, third = json.loads(capsys.readouterr().out)
    assert (first["first"], first["is_color"], second["is_color"]) == (0, False, False)
    assert 6 <= second["dissolve"][0] < second["first"] < second["dissolve"][1] <= 19
    assert third == {"first": 26, "last": 30, "timecode": "01:00:01:02", "dissolve": None, "is_color": True}
    edits = Edits.load(tmp_path / "e.json")
    assert (edits.cuts, [shot.bypass for shot in edits.shots]) == (((26, True),), [False, False, True])
    sheet = cv2.imread(str(tmp_path / "s.png"))
    assert [footage.colorfulness(cell) > 3 for cell in np.array_split(sheet, 3, axis=1)] == [
        False,
        False,
        True,
    ]
    assert rehue("shots", path, "-o", tmp_path / "e.json") == 4

    colorize(path, "--edits", tmp_path / "e.json", "--frames", "4-22", "-o", tmp_path / "out/%02d.png")
    steps = np.linalg.norm(np.diff(footage.lab(pictures(tmp_path / "out"))[..., 1:], axis=0), axis=-1).mean(
        (1, 2)
    )
    assert steps.max() < 0.15 * steps.sum()  # The color blends over the dissolve and does not pop.


def test_a_listed_cut_stops_color_where_the_picture_shows_none(tmp_path):
    (tmp_path / "a.edl").write_text(
        "001 A V C 00:00:00:00 00:00:00:03 00:00:00:00 00:00:00:03\n"
        "002 A V C 00:00:09:00 00:00:09:03 00:00:00:03 00:00:00:06\n"
    )
    whole, half = (film(tmp_path / f"{n}.mkv", "-c:v", "ffv1", frames=greys(6)[:n]) for n in (6, 3))
    colorize(whole, "--cuts", tmp_path / "a.edl", "-o", tmp_path / "whole/%d.png")
    colorize(half, "-o", tmp_path / "half/%d.png")
    assert np.array_equal(pictures(tmp_path / "whole")[:3], pictures(tmp_path / "half"))


def test_an_edl_is_placed_by_timecode_or_else_at_the_start(tmp_path):
    assert cuts(tmp_path, EDL) == cuts(tmp_path, EDL, timecode="10:00:00:00") == [24, 72, 96]
    assert cuts(tmp_path, EDL, timecode="01:00:00:00", first=1000) == [1024, 1048, 1096, 1120]
    assert cuts(tmp_path, EDL, rate=Fraction(25)) == [25, 75, 100]
    assert cuts(tmp_path, EDL, rate=Fraction(24000, 1001), timecode="01:00:00:00") == [24, 48, 96, 120]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (EDL, "utf-8-sig"),
        (EDL, "cp1252"),
        (EDL.replace("\n", "\r\n"), "utf-8"),
        (EDL.replace("\n", "\r").replace("  ", "\t"), "utf-8"),
    ],
)
def test_an_edl_reads_the_same_however_it_was_saved(text, encoding, tmp_path):
    assert cuts(tmp_path, text, encoding=encoding) == [24, 72, 96]


def test_drop_frame_counting_is_taken_from_the_header(tmp_path):
    text = "FCM: DROP FRAME\n001 A V C 00:00:00:00 00:01:00:02 01:00:00:00 01:01:00:02\n"
    assert cuts(tmp_path, text, rate=Fraction(30000, 1001), timecode="01:00:00;00") == [1800]


def test_an_opentimelineio_file_gives_its_cuts(tmp_path):
    def clip(frames):
        return otio.schema.Clip(
            source_range=otio.opentime.TimeRange(duration=otio.opentime.RationalTime(frames, 24))
        )

    timeline = otio.schema.Timeline(
        tracks=[otio.schema.Track(children=[clip(10), clip(5), otio.schema.Transition(), clip(7)])]
    )
    assert cuts(tmp_path, otio.adapters.write_to_string(timeline), "a.otio") == [10, 22]


def test_a_list_at_a_higher_rate_than_the_source_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 1 .* 24 frames"):
        cuts(tmp_path, "001 A V C 00:00:00:00 00:00:00:29 00:00:00:00 00:00:00:29")


def test_a_list_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="limit"):
        cuts(tmp_path, "001 A V C 00:00:00:00 00:00:00:03 00:00:00:00 00:00:00:03\n" * (MAX_EVENTS + 1))


@given(
    st.integers(0, len(EDL)), st.integers(0, 30), st.text(max_size=6), st.sampled_from(["a.edl", "a.otio"])
)
def test_a_damaged_list_gives_cuts_or_an_input_error(tmp_path_factory, at, length, text, name):
    with suppress(InputError):
        found = cuts(tmp_path_factory.getbasetemp(), EDL[:at] + text + EDL[at + length :], name)
        assert found == sorted(set(found))
