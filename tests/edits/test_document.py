import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rehue.edits import serial
from rehue.edits.document import Edits, Key, Shot, Stroke
from rehue.errors import InputError, OutputError
from rehue.settings import Settings

PAGE = Path(__file__).parents[2] / "docs/edits-format.md"
RED = Stroke(((0.25, 0.5), (1 / 3, 0.75)), "#C02020")
FULL = Edits(
    (
        Key(12, (RED, Stroke(((0, 0),), kind="protect")), (0, 40), b"grey", b"marks", b"shared"),
        Key(50, reference=b"shared"),
    ),
    ((41, True), (20, False)),
    (Shot(41, 60, settings=(("warmth", 0.5),)), Shot(61, 70, bypass=True)),
    (('Mänteln "[\n1]"', "#c02020"),),
)


def test_a_document_survives_its_file_and_stores_a_shared_reference_once(tmp_path):
    FULL.save(tmp_path / "film.json")
    assert Edits.load(tmp_path / "film.json") == FULL
    assert len(json.loads(FULL.to_json())["pictures"]) == 3
    assert [path.name for path in tmp_path.iterdir()] == ["film.json"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_notepad_loads(tmp_path, encoding):
    (tmp_path / "film.json").write_text(FULL.to_json(), encoding, newline="\r\n")
    assert Edits.load(tmp_path / "film.json") == FULL


def test_whole_numbers_may_have_a_point_and_null_is_absent():
    text = FULL.to_json().replace('"frame": 50', '"frame": 50.0, "shot": null')
    assert Edits.from_json(text) == FULL


def test_the_formats_page_names_every_field_and_its_example_loads():
    page = PAGE.read_text()
    assert [name for names in serial.FIELDS.values() for name in names if f"`{name}`" not in page] == []
    assert Edits.from_json(page.split("```json")[1].split("```")[0]).keys[0].strokes[0].color == "#2848a0"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "newer.*upgrade rehue"),
        ('"rehue-edits"', '"otio"', "choose an edits file"),
        ('"keys"', '"kyes"', "no field 'kyes'"),
        ('"frame": 50', '"frame": 12', "frame 12 has two keys"),
        ('"frame": 50', '"frame": 50, "frame": 51', "given twice"),
        ('"frame": 12', '"frame": 45', "outside its shot"),
        ('"first": 61', '"first": 60', "two shots hold frame 60"),
        ('"warmth": 0.5', '"warmth": 5', "warmth is 5"),
        ('"warmth": 0.5', '"model": "x"', "cannot set 'model'"),
        ("[0.25, 0.5]", "[NaN, 0.5]", "coordinate is nan"),
        ('"color": "#c02020"', '"color": "red"', "#rrggbb"),
        ('"Z3JleQ=="', '"Z3J"', "damaged"),
        ('"Z3JleQ=="', '""', "is empty"),
        ("[41]", "[41", "damaged.*line"),
        ("[41]", "[[41]]", "a frame is"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(old, new, cause):
    assert old in FULL.to_json()
    with pytest.raises(InputError, match=f"film.json.*{cause}"):
        Edits.from_json(FULL.to_json().replace(old, new), "film.json")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "film.json").open("wb") as file:
        file.truncate(serial.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        Edits.load(tmp_path / "film.json")


def slots(value):
    for name, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, name
        if isinstance(item, dict | list):
            yield from slots(item)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.data(), JSON)
def test_any_value_anywhere_is_refused_or_kept(data, value):
    document = json.loads(FULL.to_json())
    places = list(slots(document))
    holder, name = places[data.draw(st.integers(0, len(places) - 1))]
    holder[name] = value
    try:
        edits = Edits.from_json(json.dumps(document))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert Edits.from_json(edits.to_json()) == edits


def test_a_failed_save_is_loud(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError):
        FULL.save(tmp_path / "file/film.json")


def test_shots_replace_settings_and_give_up_frames():
    edits = FULL.with_shot(Shot(45, 46, bypass=True))
    looks = [edits.settings_at(frame, Settings(saturation=2)) for frame in (40, 44, 45, 47)]
    assert [(look.warmth, look.amount, look.saturation) for look in looks] == [
        (0, 1, 2),
        (0.5, 1, 2),
        (0, 0, 2),
        (0.5, 1, 2),
    ]


def test_removing_a_cut_lets_a_key_past_it():
    assert FULL.with_cut(41, False).keys[0].shot is None
    assert FULL.with_cut(30, True).keys[0].shot == (0, 40)


def test_a_host_can_read_edits_without_numeric_libraries():
    code = "import sys, rehue.edits.reach, rehue.edits.serial; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
