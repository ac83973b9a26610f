"""The forms of the command, and what it says of bad input."""

import json
import os

import cv2
import footage
import numpy as np
import pytest
from media_files import colorize, decoded, everything_in, ffmpeg, film, greys, pictures, rehue, sequence

from rehue import Settings
from rehue.batch import render
from rehue.batch.jobs import plan_one
from rehue.batch.session import Order, open_session
from rehue.edits.document import Edits, Key, Shot, Stroke
from rehue.engine import Cancelled

CONFIG = """ocio_profile_version: 2
roles: {default: linear, scene_linear: linear, aces_interchange: linear}
displays: {plain: [!<View> {name: raw, colorspace: linear}]}
colorspaces:
  - !<ColorSpace> {name: linear}
  - !<ColorSpace> {name: camera, to_scene_reference: !<ExponentTransform> {value: GAMMA}}
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    film(tmp_path / "a.mkv", "-c:v", "ffv1", frames=greys(3))


def refused(capfd, *words):
    code = rehue("colorize", *words, "--progress=none")
    (line,) = capfd.readouterr().err.splitlines()
    assert ";" in line
    return code, line


def test_the_sample_needs_no_input_and_shows_device_speed_and_time_left(tmp_path, capsys, caplog):
    assert rehue("colorize", "--sample", "--frames", "0-3", "--device", "cpu", "-o", "new/s.mp4") == 0
    assert footage.colorfulness(decoded(tmp_path / "new/s.mp4")) > 3
    assert "using the CPU" in caplog.text
    assert "4/4 [" in (bar := capsys.readouterr().err) and "<00:00" in bar and "frame" in bar


def test_a_folder_is_mirrored_and_a_bad_file_stops_nothing(tmp_path, capsys):
    sequence(tmp_path / "in/reel", greys(2))
    sequence(tmp_path / "in", greys(1), "photo.jpg")
    film(tmp_path / "in/z/clip.mp4", frames=greys(2))
    (tmp_path / "in/bad.mov").write_text("no")
    good = ["photo.jpg", "reel/0001.png", "reel/0002.png", "z/clip.mp4"]
    for flags in ([], ["--resume"]):  # The second run must not take its own output for input.
        assert rehue("colorize", "in", "-o", "in/out", "--progress=json", *flags) == 6
        assert everything_in(tmp_path / "in/out") == good
        out, err = capsys.readouterr()
        assert "1 of 4 inputs failed: in/bad.mov" in err
    events = [json.loads(line) for line in out.splitlines()]
    assert [event["rendered"] for event in events if event["event"] == "finished"] == [0, 0, 0]
    assert [event["exit_code"] for event in events if event["event"] == "failed"] == [3]


def test_stills_are_colored_each_as_if_alone(tmp_path):
    sequence(tmp_path / "in", greys(3))
    colorize("in", "--stills", "-o", "apart")
    colorize("in", "-o", "together")
    colorize("in/0002.png", "a.mkv", "-o", "several")
    assert everything_in(tmp_path / "several") == ["0002.png", "a.mkv"]
    alone = cv2.imread("several/0002.png")[..., ::-1]
    assert np.array_equal(pictures(tmp_path / "apart")[1], alone)
    assert not np.array_equal(pictures(tmp_path / "together")[1], alone)


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("missing.mp4 -o o.mp4", 3, "no file missing.mp4"),
        ("x.%04d.dpx -o o.mp4", 3, "no file matches"),
        ("empty.mov -o o.mp4", 3, "is empty"),
        ("empty.png -o o.png", 3, "is empty"),
        ("notes.txt -o o.mp4", 3, "notes.txt"),
        ("tone.wav -o o.mp4", 3, "no picture"),
        ("a.mkv -o a.mkv --overwrite", 4, "is the input"),
        ("a.mkv -o link.mkv --overwrite", 4, "is the input"),
        (". -o . --overwrite", 4, "is an input"),
        ("a.mkv -o empty.mov", 4, "--overwrite"),
        ("a.mkv -o empty.mov --resume", 4, "--overwrite"),
        ("a.mkv -o empty.png --frames 0 --resume", 4, "--overwrite"),
        ("a.mkv -o notes.txt/o.mp4", 4, "cannot write"),
        ("a.mkv -o o.gif", 2, "name a video"),
        ("a.mkv -o o.png", 2, "numbered"),
        ("a.mkv -o o.mp4 --frames 1-3", 2, "has frames 0-2"),
        ("a.mkv -o o.mp4 --codec ffv1", 2, "cannot hold"),
        ("a.mkv -o o.mxf --codec dnxhr", 4, "cannot take 96x72"),
        ("a.mkv -o o.mp4 --colorspace nonsense", 2, "color space"),
        ("a.mkv -o o.mp4 --model gone.onnx", 5, "gone.onnx"),
        ("a.mkv -o o.mp4 --marks 9=empty.png", 2, "frame 9"),
        ("a.mkv -o o.mp4 --edits notes.txt", 3, "notes.txt"),
        ("a.mkv -o o.mp4 --report a.mkv --overwrite", 2, "JSON"),
        ("a.mkv --frames 0 --reference 0=color.png -o color.png --overwrite", 4, "is the input"),
        ("color.png --marks 0=color.png -o o.png", 2, "--recolor"),
        ("a.mkv -o %d.ppm --resume", 2, "cannot record"),
        (f"a.mkv -o o.mp4 --model {'m' * 300}", 5, "too long"),
        ("a.mkv link.mkv -o o.mp4", 2, "folder"),
        ("-o o.mp4", 2, "--sample"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(words, code, cause, tmp_path, capfd):
    (tmp_path / "empty.mov").touch()
    (tmp_path / "empty.png").touch()
    (tmp_path / "notes.txt").write_text("words\n" * 500)
    os.link("a.mkv", "link.mkv")
    cv2.imwrite("color.png", footage.pan("coffee", 1)[0])
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", "tone.wav")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    given, line = refused(capfd, *words.split())
    assert (given, cause in line) == (code, True), line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_gap_a_broken_frame_and_a_size_change_are_named(tmp_path, capfd):
    sequence(tmp_path / "in", greys(6))
    (tmp_path / "in/0003.png").unlink()
    sequence(tmp_path / "in", greys(1, size=(48, 36)), first=7)
    assert "lacks frame 3" in refused(capfd, "in", "-o", "out")[1]
    assert "frame 7 of" in refused(capfd, "in", "--frames", "4-7", "-o", "out.mkv")[1]
    colorize("in", "--frames", "1-2", "-o", "out")
    os.truncate("in/0005.png", 200)
    assert "frame 5:" in refused(capfd, "in", "--frames", "4-6", "-o", "out")[1]
    assert (everything_in(tmp_path / "out"), os.path.exists("out.mkv")) == (["0001.png", "0002.png"], False)  # noqa: PTH110
    assert rehue("colorize", "in", "-o", "dry", "--dry-run") == 3
    found = capfd.readouterr().out
    assert "frame 3 is missing" in found and "48x36" in found


def test_photos_named_by_their_dates_are_not_counted_through(tmp_path, capfd):
    for number in (20200101123456, 10**25):
        sequence(tmp_path / "in", greys(1), first=number)
    assert "--stills" in refused(capfd, "in", "-o", "out")[1]
    assert rehue("colorize", "in", "-o", "out", "--dry-run") == 3
    assert rehue("shots", "in") == 0


def test_a_dry_run_estimates_the_size_and_writes_nothing(tmp_path, capsys):
    colorize("a.mkv", "-o", "new/b.mkv", "--dry-run")
    assert everything_in(tmp_path) == ["a.mkv"]
    kilobytes = float(capsys.readouterr().out.split(" and ")[-1].partition("kB")[0])
    colorize("a.mkv", "-o", "b.mkv")
    assert kilobytes * 1000 == pytest.approx((tmp_path / "b.mkv").stat().st_size, rel=0.05)


def test_marks_and_a_reference_steer_the_color_and_the_report_tells_of_it(tmp_path, engine):
    layer = np.zeros((72, 96, 4), np.uint8)
    layer[45:60, 15:35] = (200, 60, 40, 255)  # Blue, in OpenCV's order.
    cv2.imwrite("marks.png", layer)
    cv2.imwrite("key.png", np.ascontiguousarray(greys(3)[0] * [0.6, 1, 0.6]).astype(np.uint8))
    colorize("a.mkv", "--marks", "0=marks.png", "-o", "marked/%d.png")
    colorize("a.mkv", "--reference", "0=key.png", "-o", "keyed/%d.png", "--report", "r.json")
    assert footage.lab(pictures(tmp_path / "marked"))[2, 48:57, 17:30, 2].mean() < -15
    assert footage.lab(pictures(tmp_path / "keyed"))[2, ..., 1].mean() < -10
    (entry,) = json.loads((tmp_path / "r.json").read_text())["renders"]
    (shot,) = entry["shots"]
    assert entry["model_sha256"] == engine.model(Settings()).sha256
    assert (entry["settings"]["saturation"], entry["keys"], shot["first"], shot["last"]) == (1, [0], 0, 2)
    assert 0 < shot["flicker"] < 3 and shot["lowest_confidence"]["value"] > 0.5


def test_resuming_replaces_a_report_but_no_other_file(tmp_path, capfd):
    words = "a.mkv", "-o", "b.mkv", "--resume", "--report", "r.json"
    for content in (b'{"format": "rehue-edits", "version": 1}', b"[]", b"\xff"):
        (tmp_path / "r.json").write_bytes(content)
        assert refused(capfd, *words)[0] == 4
        assert (tmp_path / "r.json").read_bytes() == content
    colorize(*words, "--overwrite")
    colorize(*words)
    assert json.loads((tmp_path / "r.json").read_text())["renders"][0]["rendered"] == 0


def test_a_resumed_report_keeps_the_records_that_still_hold(tmp_path):
    resume = "in", "-o", "out", "--resume"

    def report(*words):
        colorize(*resume, "--report", "r.json", *words)
        (entry,) = json.loads((tmp_path / "r.json").read_text())["renders"]
        return entry["rendered"], entry["shots"]

    sequence(tmp_path / "in", footage.grey_pan("astronaut", 3) + footage.grey_pan("coffee", 3), first=0)
    _, (first, second) = report()
    assert rehue("colorize", *resume, "--report", "r.json", "--edits", "missing.json") != 0
    assert report("--frames", "0-1") == (0, [first, second])
    (tmp_path / "out/0001.png").unlink()
    assert report() == (1, [first, second])

    Edits(shots=(Shot(3, 5, bypass=True),)).save(tmp_path / "e.json")
    colorize(*resume, "--edits", "e.json")
    assert report("--edits", "e.json") == (0, [first])


def test_a_broken_frame_beyond_a_ranges_reach_does_no_harm(tmp_path):
    sequence(tmp_path / "in", greys(16), first=0)
    os.truncate("in/0013.png", 200)
    colorize("in", "--frames", "0-3", "-o", "out")
    assert len(pictures(tmp_path / "out")) == 4


def test_pictures_left_in_color_or_left_out_are_named(tmp_path, caplog):
    sequence(tmp_path / "in", footage.pan("coffee", 1), "color.png")
    (tmp_path / "in/phone\n.heic").write_text("picture")
    assert rehue("colorize", "in", "-o", "out", "--progress=none") == 6
    assert "color.png: 1 frame is already in color" in caplog.text
    assert "phone\\n.heic is in a format" in caplog.text


def test_a_percent_sign_in_a_name_is_no_pattern(tmp_path):
    colorize("a.mkv", "--frames", "0", "-o", "out/50%done.png")
    assert everything_in(tmp_path / "out") == ["50%done.png"]


def test_a_cut_far_along_the_way_to_a_key_makes_a_frame_stale(tmp_path):
    def fingerprint(*cuts):
        edits = Edits((Key(0, (Stroke(((0.5, 0.5),), "#2040c0"),), shot=(0, 299)),), cuts)
        with open_session(Order(plan_one(tmp_path / "a.mkv", "b.mkv"), Settings(), edits)) as session:
            return session.fingerprint(range(200, 201))

    assert fingerprint((150, True)) != fingerprint() == fingerprint((250, True))


def test_a_changed_color_config_makes_a_frame_stale(tmp_path, monkeypatch):
    def fingerprint(name, gamma):
        (tmp_path / name).write_text(CONFIG.replace("GAMMA", str(gamma)))
        monkeypatch.setenv("OCIO", str(tmp_path / name))
        order = Order(plan_one(tmp_path / "a.mkv", "b.mkv"), Settings(colorspace="camera"))
        with open_session(order) as session:
            return session.fingerprint(range(1))

    assert fingerprint("a.ocio", 2.2) == fingerprint("b.ocio", 2.2) != fingerprint("c.ocio", 2.6)


def test_a_render_with_a_far_key_holds_few_of_the_frames_on_the_way(tmp_path):
    film(tmp_path / "long.mp4", frames=greys(1) * 90)
    edits = Edits((Key(80, strokes=(Stroke(((0.5, 0.5),)),)),))
    with open_session(Order(plan_one(tmp_path / "long.mp4", "b.mkv"), Settings(), edits)) as session:
        frame, painter, _ = session.prepare(0)
        painter(frame.picture, frame.picture.blank())
        assert 0 < sum(index > 60 for index in session.source._held) <= 6
        assert {1, 2, 3} <= session.source._held.keys()


def test_a_cancelled_render_leaves_nothing(tmp_path):
    asked = iter([False] * 2)
    with pytest.raises(Cancelled):
        render("a.mkv", "b.mp4", cancelled=lambda: next(asked, True))
    assert os.listdir() == ["a.mkv"]  # noqa: PTH208
