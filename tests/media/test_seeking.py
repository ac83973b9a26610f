import random

import numpy as np
import pytest
from media_files import decoded, ffmpeg, film, greys

from rehue.errors import InputError
from rehue.media import open_source, timeline

COUNT = 60
DNXHR = "-s 256x120 -c:v dnxhd -profile:v dnxhr_hq -pix_fmt yuv422p"
KINDS = {
    "open gop.mp4": "-c:v libx264 -x264-params open-gop=1:keyint=9:bframes=3:scenecut=0",
    "hevc.mkv": "-c:v libx265 -x265-params log-level=none:keyint=11",
    "capture.ts": "-c:v mpeg2video -g 7 -bf 2",
    "program.mpg": "-c:v mpeg2video -g 7 -bf 2",
    "reordered.avi": "-c:v libx264 -g 10",
    "bare.h264": "-c:v libx264 -g 10",
    "uneven.mkv": "-vf setpts=N*N/24/TB -fps_mode vfr -c:v ffv1 -g 5",
    "long gop.mxf": "-c:v mpeg2video -g 7 -bf 2",
}


def lumas(path):
    return decoded(path, "yuv420p").reshape(-1, 108, 96)[:, :72].astype(int)


@pytest.mark.parametrize("name", KINDS)
def test_any_order_of_access_gives_the_frames_of_a_straight_decode(name, tmp_path):
    path = film(tmp_path / name, *KINDS[name].split(), "-pix_fmt", "yuv420p", frames=greys(COUNT))
    expected = lumas(path)
    with open_source(path) as source:
        assert source.frames == range(COUNT)
        for index in [*random.Random(0).sample(range(COUNT), COUNT), *reversed(range(COUNT))]:
            assert np.abs(source.take(index).picture.planes[0] - expected[index]).mean() < 0.2, index
        for index in reversed(range(COUNT)):
            assert np.abs(source.picture(index).planes[0] - expected[index]).mean() < 0.2, index
        assert source.proxy(-1) is source.proxy(COUNT) is None


def test_a_render_closes_passed_decoders_and_does_not_read_back_for_its_next_frame(tmp_path, monkeypatch):
    path = film(tmp_path / "a.mp4", "-c:v", "libx264", "-g", "10", "-sc_threshold", "0", frames=greys(COUNT))
    with open_source(path) as source:
        opened, frames_from = {}, source._frames_from
        monkeypatch.setattr(source, "_frames_from", lambda at: opened.setdefault(at, frames_from(at)))
        source.take(12)
        source.take(39)
        source.picture(42)
        source._held.clear()  # As reading on to a far key does.
        source.picture(40)
        is_open = {at: decoder.gi_frame is not None for at, decoder in opened.items()}
        assert is_open == {10: False, 30: True, 40: True}


def test_matroska_is_known_to_lack_even_its_last_frame_but_may_have_been_streamed(tmp_path):
    path = film(tmp_path / "a.mkv", "-c:v", "ffv1")
    (tmp_path / "streamed.mkv").write_bytes(ffmpeg("-i", path, "-c", "copy", "-f", "matroska", "-"))
    with open_source(tmp_path / "streamed.mkv") as source:
        assert len(source.frames) == 6
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        open_source(path)


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    whole = film(tmp_path / "a.mp4", "-c:v", "libx264", "-pix_fmt", "yuv420p", frames=greys(20))
    ffmpeg("-ss", "0.25", "-i", whole, "-c", "copy", tmp_path / "b.mp4")
    with open_source(tmp_path / "b.mp4") as source:
        assert len(source.frames) == 14
        assert np.array_equal(source.picture(0).planes[0], lumas(whole)[6])


@pytest.mark.parametrize("name", ["a.mov", "a.mxf"])
def test_a_master_opens_without_being_read_through(name, tmp_path, monkeypatch):
    path = film(tmp_path / name, *DNXHR.split(), frames=greys(9))
    monkeypatch.delattr(timeline, "_scanned")
    with open_source(path) as source:
        assert len(source.frames) == 9
        assert source.proxy(8)


def test_a_kept_scan_is_not_used_for_a_changed_file(tmp_path, monkeypatch):
    monkeypatch.setenv("REHUE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(timeline, "_WORTH_KEEPING", (0, 0))
    for count in (4, 7):
        path = film(tmp_path / "a.mkv", "-c:v", "ffv1", frames=greys(count))
        for _ in range(2):
            with open_source(path) as source:
                assert len(source.frames) == count
    assert len(list((tmp_path / "cache/timelines").iterdir())) == 2


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", "-c:v ffv1"),
        ("a.mp4", "-c:v libx264 -qp 5"),
        ("fast.mp4", "-c:v libx264 -qp 5 -movflags faststart"),
        ("a.mov", "-c:v prores_ks -movflags faststart"),
        ("a.mxf", DNXHR),
        ("a.avi", "-c:v ffv1"),
    ],
)
def test_half_a_file_is_refused_on_opening(name, options, tmp_path):
    path = film(tmp_path / name, *options.split(), frames=greys(24))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="cut short"):
        open_source(path)
