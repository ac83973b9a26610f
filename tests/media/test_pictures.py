"""Stills and sequences keep their depth and headers."""

import cv2
import footage
import numpy as np
import OpenImageIO as oiio
import pytest
from media_files import colorize, decoded, everything_in, greys, lightness_error, probe, sequence

from rehue.color.lab import srgb_to_linear
from rehue.color.picture import RgbPicture
from rehue.errors import InputError
from rehue.media import open_source, read_still, write_still
from rehue.media.images import exact_rate

GREY = greys(1)[0]
LUMINANCE = np.float32([0.2126729, 0.7151522, 0.072175])


@pytest.mark.parametrize(
    ("rate", "exact"), [(1, "1"), (5, "5"), (23.976, "24000/1001"), (29.97, "30000/1001")]
)
def test_only_a_broadcast_rate_is_taken_for_one(rate, exact):
    assert str(exact_rate(rate)) == exact


def save(path, pixels, kind, names=None, origin=0, **attributes):
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], pixels.shape[2], kind)
    spec.channelnames, spec.x = names or spec.channelnames, origin
    for name, value in attributes.items():
        spec.attribute(name.replace("_", ":"), *(value if isinstance(value, tuple) else [value]))
    file = oiio.ImageOutput.create(str(path))
    assert file.open(str(path), spec) and file.write_image(np.ascontiguousarray(pixels)) and file.close()
    return path


def load(path):
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(str(path), hints)
    return file.read_image("float"), file.spec()


def test_a_log_scan_keeps_its_numbers_depth_and_codes(tmp_path):
    header = {
        "oiio_BitsPerSample": 10,
        "dpx_Transfer": "Printing density",
        "dpx_SlateInfo": "take 3",
        "smpte_KeyCode": (oiio.TypeKeyCode, (2, 22, 123456, 7890, 3, 4, 64)),
    }
    scan = (95 + GREY.repeat(3, -1) / 255 * 590) / 1023
    for number in (99999, 100000):
        code = (oiio.TypeTimeCode, (0x01000000 + number % 2, 0))
        save(tmp_path / f"r.{number}.dpx", scan.astype("f4"), "uint16", smpte_TimeCode=code, **header)
    with open_source(tmp_path / "r.#####.dpx") as source:
        assert (source.space, source.frames, source.timecode) == ("log", range(99999, 100001), "01:00:00:01")
    colorize(tmp_path / "r.#####.dpx", "-o", tmp_path / "out/r.%05d.dpx")
    colorize(tmp_path / "r.%05d.dpx", "-o", tmp_path / "neutral", "--saturation", "0")
    for name in ("r.99999.dpx", "r.100000.dpx"):
        (old, before), (new, after) = load(tmp_path / name), load(tmp_path / "out" / name)
        for key in (*(key.replace("_", ":") for key in header), "smpte:TimeCode"):
            assert after.getattribute(key) == before.getattribute(key) is not None
        assert np.ptp(new, axis=-1).mean() > 0.005
        assert np.array_equal(load(tmp_path / "neutral" / name)[0], old)


def test_float_light_outside_0_to_1_and_extra_channels_survive(tmp_path):
    light = srgb_to_linear(GREY / 255) * np.linspace(0.5, 16, 96, dtype="f4")[:, None] - 0.1
    depth = np.full_like(light, 1234.5)
    pixels = np.dstack([light, light, light, np.ones_like(light), depth])
    source = save(tmp_path / "a.exr", pixels, "float", ("R", "G", "B", "A", "Z"), origin=7, owner="us")
    colorize(source, "-o", tmp_path / "b.exr")
    new, spec = load(tmp_path / "b.exr")
    assert (spec.channelnames, spec.x, spec.getattribute("Copyright")) == (("R", "G", "B", "A", "Z"), 7, "us")
    assert np.allclose(new[..., :3] @ LUMINANCE, light[..., 0], atol=2e-4, rtol=1e-4)
    assert np.ptp(new[..., :3], axis=-1).max() > 0.01
    assert np.array_equal(new[..., 3:], pixels[..., 3:])


@pytest.mark.parametrize(
    ("suffix", "kind"),
    [(".png", "uint16"), (".tif", "uint16"), (".dpx", "uint16"), (".exr", "half"), (".jpg", "uint8")],
)
def test_a_grey_picture_becomes_rgb_of_the_same_depth(suffix, kind, tmp_path):
    source = save(tmp_path / f"a{suffix}", GREY, kind)
    colorize(source, "-o", tmp_path / f"b{suffix}")
    new, spec = load(tmp_path / f"b{suffix}")
    assert (str(spec.format), spec.nchannels) == (kind, 3)
    assert np.ptp(new, axis=-1).mean() > 0.01


def test_straight_alpha_and_the_picture_under_it_are_kept(tmp_path):
    alpha = np.broadcast_to(np.linspace(0, 255, 96).astype("u1")[:, None], GREY.shape)
    cv2.imwrite(str(tmp_path / "a.png"), np.dstack([GREY, GREY, GREY, alpha]))
    colorize(tmp_path / "a.png", "-o", tmp_path / "b.png")
    new = cv2.imread(str(tmp_path / "b.png"), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(new[..., 3:], alpha)
    assert lightness_error(new[..., 2::-1], GREY.repeat(3, -1)) < 0.3


def test_a_photo_is_analyzed_as_its_orientation_tag_shows_it(tmp_path):
    save(tmp_path / "upright.tif", GREY, "uint8")
    save(tmp_path / "turned.tif", np.rot90(GREY), "uint8", Orientation=6)
    colorize(tmp_path, "-o", tmp_path / "out")
    (upright, _), (turned, spec) = load(tmp_path / "out/upright.tif"), load(tmp_path / "out/turned.tif")
    assert spec.getattribute("Orientation") == 6
    assert np.abs(np.rot90(turned, -1) - upright).mean() < 0.004


def test_linear_light_is_converted_between_float_and_integer_files(tmp_path):
    colorize(save(tmp_path / "a.png", GREY, "uint8"), "-o", tmp_path / "b.exr")
    assert np.allclose(load(tmp_path / "b.exr")[0] @ LUMINANCE, srgb_to_linear(GREY[..., 0] / 255), atol=2e-3)
    colorize(tmp_path / "b.exr", "-o", tmp_path / "c.png")
    assert lightness_error(load(tmp_path / "c.png")[0], GREY.repeat(3, -1)) < 0.3


def test_unpadded_numbers_play_in_order_and_become_a_video(tmp_path):
    frames = [np.full((16, 16, 1), 10 * number, "u1") for number in range(1, 13)]
    folder = sequence(tmp_path / "in", frames, "f{}.png")
    colorize(folder, "--amount", "0", "--rate", "23.976", "-o", tmp_path / "a.mkv")
    assert decoded(tmp_path / "a.mkv")[:, 0, 0, 0].tolist() == list(range(10, 130, 10))
    assert probe(tmp_path / "a.mkv")["streams"][0]["r_frame_rate"] == "24000/1001"
    colorize(folder, "--amount", "0", "-o", tmp_path / "out")
    assert everything_in(tmp_path / "out") == everything_in(folder)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".dpx", ".exr", ".webp", ".bmp"])
def test_a_written_picture_reads_back_and_half_of_it_does_not(suffix, tmp_path, capfd):
    photo, path = footage.pan(count=1)[0], tmp_path / f"a{suffix}"
    write_still(path, RgbPicture(photo))
    picture = read_still(path)
    assert np.abs(picture.pixels / picture.white - photo / 255).mean() < (0.01 if suffix == ".jpg" else 1e-3)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"cut short|damaged"):
        read_still(path)
    assert not capfd.readouterr().err


def test_damaged_metadata_does_not_refuse_a_picture(tmp_path):
    jpeg = cv2.imencode(".jpg", GREY)[1].tobytes()
    note = b"Photoshop 3.0\x008BIM\x04\x04\0\0\0\0\0\x08\x1c\x02\x05\x7f\xffabc"
    (tmp_path / "a.jpg").write_bytes(jpeg[:2] + b"\xff\xed" + (len(note) + 2).to_bytes(2) + note + jpeg[2:])
    assert read_still(tmp_path / "a.jpg").shape == (72, 96)


def test_a_frame_past_the_limit_is_refused_from_its_header(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 40000 2 255 " + bytes(80000))
    with pytest.raises(InputError, match="limit"):
        open_source(tmp_path / "a.pgm")
