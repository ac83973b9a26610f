"""What goes in comes out, but for its color."""

import subprocess

import footage
import numpy as np
import pytest
from media_files import colorize, decoded, ffmpeg, film, greys, lightness_error, probe, rehue

H264 = "-c:v libx264 -pix_fmt yuv420p"
TONE = "-f lavfi -i sine=d=0.25:r=48000"
KEPT = (
    *("codec_name", "width", "height", "r_frame_rate", "start_time", "sample_aspect_ratio", "times"),
    *("color_range", "color_space", "color_transfer", "color_primaries", "channels", "sample_rate"),
)
MASTERS = {
    "sound.mp4": f"{TONE} {H264} -c:a aac -colorspace bt709 -color_trc bt709 -color_primaries bt709",
    "full range.mp4": "-c:v libx264 -pix_fmt yuvj420p",
    "deep.mp4": "-c:v libx265 -x265-params log-level=none -pix_fmt yuv420p10le",
    "uneven.mp4": f"-vf select='lt(n,2)+not(mod(n,2))' -fps_mode vfr {H264}",
    "late.mp4": f"{H264} -output_ts_offset 1.075",
    "ntsc.mov": f"{TONE} -r 24000/1001 {H264} -c:a aac",
    "silent era.mov": f"-r 16 {H264}",
    "drop frame.mov": "-r 30000/1001 -c:v prores_ks -profile:v 3 -pix_fmt yuv422p10le -timecode 00:59:59;28",
    "top first.mov": "-vf setsar=16/15,setfield=tff -flags +ildct+ilme "
    "-c:v mpeg2video -pix_fmt yuv422p -q:v 2",
    "bottom first.mkv": "-vf setsar=10/11,setfield=bff -c:v ffv1 -pix_fmt yuv422p10le",
    "fields.mp4": f"-vf setfield=tff -flags +ildct+ilme {H264}",
    "broadcast.mxf": f"{TONE} -s 256x120 -r 25 -c:v dnxhd -profile:v dnxhr_hqx "
    "-pix_fmt yuv422p10le -timecode 10:00:00:00",
    "capture.ts": f"{TONE} -c:v mpeg2video -q:v 2 -bf 2 -c:a ac3",
    "old.avi": f"{TONE} -c:v mpeg4 -q:v 2 -c:a pcm_s16le",
    "scan.mkv": "-c:v ffv1 -pix_fmt gbrp10le",
    "screen.mkv": "-c:v ffv1 -pix_fmt bgr0",
    "odd.mkv": "-s 97x71 -c:v ffv1 -pix_fmt yuv420p",
    "Ünï l'été 100% [r1] $(x):a.mkv": "-c:v ffv1 -pix_fmt yuv444p",
}


def fields(path):
    lines = ffmpeg("-i", f"file:{path}", "-f", "yuv4mpegpipe", "-strict", "-1", "-pix_fmt", "yuv420p", "-")
    return lines.split()[4]


@pytest.mark.parametrize("name", MASTERS)
def test_a_master_keeps_its_format_timing_tracks_and_lightness(name, tmp_path):
    source, output = film(tmp_path / name, *MASTERS[name].split()), tmp_path / "out" / name
    colorize(source, "-o", output)
    before, after = probe(source), probe(output)
    for old, new in zip(before["streams"], after["streams"], strict=True):
        for key in (*KEPT, "pix_fmt", "field_order"):
            assert new.get(key) == old.get(key) or key not in old, key
        assert new.get("tags", {}).get("timecode") == old.get("tags", {}).get("timecode")
    assert after["format"].get("tags", {}).get("timecode") == before["format"].get("tags", {}).get("timecode")
    assert fields(output) == fields(source)
    assert footage.colorfulness(result := decoded(output)) > 2
    assert lightness_error(result, decoded(source)) < 1.2


@pytest.mark.parametrize("size", [(2, 2), (16, 256), (321, 241)])
def test_any_size_and_a_single_frame_work_even_in_h264(size, tmp_path):
    source = film(tmp_path / "a.mkv", "-c:v", "ffv1", frames=greys(1, size=size))
    colorize(source, "-o", tmp_path / "b.mp4")
    assert decoded(tmp_path / "b.mp4").shape == (1, size[1], size[0], 3)


def test_a_grey_only_format_becomes_its_color_equivalent(tmp_path):
    source = film(tmp_path / "a.mkv", "-c:v", "ffv1", "-pix_fmt", "gray16le")
    colorize(source, "-o", tmp_path / "b.mkv")
    assert probe(tmp_path / "b.mkv")["streams"][0]["pix_fmt"] == "yuv444p16le"
    assert lightness_error(decoded(tmp_path / "b.mkv"), np.array(greys()).repeat(3, -1)) < 0.5


@pytest.mark.parametrize("levels", ["tv", "pc"])
def test_every_ten_bit_level_survives_a_neutral_result(levels, tmp_path):
    ramp = "nullsrc=s=1024x16:d=0.08,format=yuv444p10le,geq=lum=X:cb=512:cr=512:interpolation=n"
    ffmpeg("-f", "lavfi", "-i", ramp, "-color_range", levels, "-c:v", "ffv1", tmp_path / "a.mkv")
    colorize(tmp_path / "a.mkv", "--saturation", "0", "-o", tmp_path / "b.mkv")
    assert np.array_equal(*(decoded(tmp_path / name, "yuv444p10le") for name in ("a.mkv", "b.mkv")))


@pytest.mark.parametrize(
    ("size", "matrix"), [("720x576", "bt470bg"), ("640x480", "smpte170m"), ("1280x720", "bt709")]
)
def test_untagged_video_is_tagged_with_the_matrix_that_was_assumed(size, matrix, tmp_path):
    source = film(tmp_path / "a.mp4", "-s", size, *H264.split(), frames=greys(1))
    colorize(source, "-o", tmp_path / "b.mp4")
    colorize(source, "-o", tmp_path / "b.png")
    assert probe(tmp_path / "b.mp4")["streams"][0]["color_space"] == matrix
    assert np.abs(decoded(tmp_path / "b.mp4").astype(int) - decoded(tmp_path / "b.png")).mean() < 1.5


def test_a_color_shot_passes_bit_for_bit_beside_a_grey_one(tmp_path):
    frames = [frame.repeat(3, -1) for frame in greys(3)] + footage.pan("coffee", 3, (96, 72))
    source = film(tmp_path / "a.mkv", "-c:v", "ffv1", "-pix_fmt", "yuv420p", frames=frames)
    colorize(source, "-o", tmp_path / "b.mkv")
    colorize(source, "-o", tmp_path / "c.mkv", "--recolor")
    old, new, again = (
        decoded(tmp_path / name, "yuv420p").reshape(6, -1) for name in ("a.mkv", "b.mkv", "c.mkv")
    )
    assert (old != new).any(axis=1).tolist() == [True] * 3 + [False] * 3
    assert (old != again).any(axis=1).all()


def test_alpha_is_unchanged(tmp_path):
    fade = "format=yuva444p10le,geq=lum='lum(X,Y)':cb=512:cr=512:a='X*1023/W'"
    source = film(tmp_path / "a.mov", "-vf", fade, "-c:v", "prores_ks", "-profile:v", "4", frames=greys(2))
    colorize(source, "-o", tmp_path / "b.mov")
    old, new = (
        decoded(path, "yuva444p12le").view("<u2").reshape(2, 4, -1)[:, 3]
        for path in (source, tmp_path / "b.mov")
    )
    assert old.max() > 4000
    assert np.array_equal(old, new)


def test_a_rotated_film_is_analyzed_upright_and_plays_the_same_way_up(tmp_path):
    lossless = ["-c:v", "libx264", "-qp", "0", "-pix_fmt", "yuv444p"]
    upright = film(tmp_path / "upright.mp4", *lossless, frames=greys(2))
    stored = film(tmp_path / "stored.mp4", *lossless, frames=[np.rot90(frame, -1) for frame in greys(2)])
    try:
        ffmpeg("-display_rotation", "90", "-i", stored, "-c", "copy", tmp_path / "turned.mp4")
    except subprocess.CalledProcessError:  # Before FFmpeg 6.
        ffmpeg("-i", stored, "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "turned.mp4")
    colorize(tmp_path / "turned.mp4", "-o", tmp_path / "out.mp4")
    assert probe(tmp_path / "out.mp4")["streams"][0]["side_data_list"][0]["rotation"] == 90
    colorize(tmp_path / "turned.mp4", "--frames", "0", "-o", tmp_path / "turned.png")
    colorize(upright, "--frames", "0", "-o", tmp_path / "upright.png")
    colorize(stored, "--frames", "0", "-o", tmp_path / "sideways.png")
    turned, expected, sideways = (
        decoded(tmp_path / f"{name}.png")[0].astype(int) for name in ("turned", "upright", "sideways")
    )
    # Resampling along the other axis rounds differently, and the 8-bit encoder magnifies that.
    assert np.abs(turned - expected).mean() < 0.3 * np.abs(np.rot90(sideways) - expected).mean()


@pytest.fixture
def many_tracks(tmp_path):
    (tmp_path / "s.srt").write_text("1\n00:00:00,000 --> 00:00:00,200\nhello\n")
    (tmp_path / "m.txt").write_text(
        ";FFMETADATA1\ntitle=Reel\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=200\ntitle=One\n"
    )
    inputs = f"{TONE} -itsoffset 0.1 -f lavfi -i sine=880:d=0.05:r=48000".split()
    inputs += ["-i", tmp_path / "s.srt", "-i", tmp_path / "m.txt", "-map_metadata", "4"]
    options = "-map 0 -map 1 -map 2 -map 3 -c:v ffv1 -c:a pcm_s24le -ac:a:0 6 -metadata:s:a:1 language=fra"
    return film(tmp_path / "tracks.mkv", *inputs, *options.split(), "-metadata:s:v", "title=Picture")


def sound(path, track=0):
    return ffmpeg("-i", path, "-map", f"0:a:{track}", "-f", "s24le", "-")


def test_every_track_is_copied_with_its_offset_and_language(many_tracks, tmp_path):
    colorize(many_tracks, "-o", output := tmp_path / "out.mkv")
    before, after = probe(many_tracks), probe(output)
    for old, new in zip(before["streams"], after["streams"], strict=True):
        assert (new["codec_name"], new["times"], new["disposition"]) == (
            old["codec_name"],
            old["times"],
            old["disposition"],
        )
        assert [new["tags"].get(tag) for tag in ("language", "title")] == [
            old["tags"].get(tag) for tag in ("language", "title")
        ]
    assert (after["chapters"], after["format"]["tags"]["title"]) == (before["chapters"], "Reel")
    assert [sound(output, track) for track in (0, 1)] == [sound(many_tracks, track) for track in (0, 1)]


def test_a_tag_that_is_not_utf8_keeps_its_bytes(tmp_path):
    source = film(tmp_path / "a.mkv", "-c:v", "ffv1", "-metadata", "title=CafX de Paris")
    source.write_bytes(source.read_bytes().replace(b"CafX de Paris", title := b"Caf\xe9 de Paris"))
    colorize(source, "-o", output := tmp_path / "out.mkv")
    assert title in output.read_bytes()


def test_subtitles_are_never_dropped_unasked(many_tracks, tmp_path, capsys):
    assert rehue("colorize", many_tracks, "-o", tmp_path / "out.mp4") == 2
    assert "--no-subtitles" in capsys.readouterr().err
    colorize(many_tracks, "-o", tmp_path / "out.mp4", "--no-subtitles")
    assert [stream["codec_type"] for stream in probe(tmp_path / "out.mp4")["streams"]][:3] == [
        "video",
        "audio",
        "audio",
    ]


def test_a_range_takes_its_own_sound_and_timecode(tmp_path):
    options = f"{TONE} -c:v prores_ks -pix_fmt yuv422p10le -c:a pcm_s24le -timecode 00:59:59:23"
    source = film(tmp_path / "a.mov", *options.split())
    colorize(source, "--frames", "2-4", "-o", output := tmp_path / "b.mov")
    video = probe(output)["streams"][0]
    assert (video["tags"]["timecode"], video["times"][0], len(video["times"])) == ("01:00:00:01", 0, 3)
    assert sound(output) == sound(source)[2 * 2000 * 3 : 5 * 2000 * 3]


@pytest.mark.parametrize(
    ("name", "codec", "expected"),
    [
        ("b.mxf", "dnxhr", ("dnxhd", "pcm_s24le")),
        ("b.mxf", "prores-hq", ("prores", "pcm_s24le")),
        ("b.mov", "dnxhr-444", ("dnxhd", "aac")),
        ("b.mov", "v210", ("v210", "aac")),
        ("b.mkv", "h265", ("hevc", "aac")),
        ("b.mkv", "prores", ("prores", "aac")),
        ("b.webm", "vp9", ("vp9", "opus")),
        ("b.ts", "h264", ("h264", "aac")),
        ("b.mpg", "mpeg2", ("mpeg2video", "ac3")),
    ],
)
def test_another_codec_and_container_can_be_chosen(name, codec, expected, tmp_path):
    options = "-f lavfi -i sine=d=0.2 -c:v libx264 -pix_fmt yuvj420p -c:a aac"
    source = film(tmp_path / "a.mp4", *options.split(), frames=greys(5, size=(256, 128)), rate=25)
    colorize(source, "--codec", codec, "--chunk", "3", "-o", tmp_path / name)
    assert tuple(stream["codec_name"] for stream in probe(tmp_path / name)["streams"]) == expected
    assert lightness_error(decoded(tmp_path / name), decoded(source)) < 1.2
    assert len(sound(tmp_path / name)) > 0.18 * 44100 * 3
