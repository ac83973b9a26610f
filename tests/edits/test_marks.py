import cv2
import footage
import numpy as np
import pytest
from PIL import Image, ImageOps

from rehue.cli.main import main
from rehue.color.picture import RgbPicture
from rehue.edits.marks import marks_layer
from rehue.edits.sorting import sort_marks
from rehue.errors import InputError
from rehue.media import read_still

SHAPE = (256, 256)
STROKES = [
    ((200, 30, 40), (30, 170), (70, 220)),
    ((30, 90, 190), (190, 30), (200, 100)),
    ((235,) * 3, (150, 225), (165, 240)),
]


@pytest.fixture(params=["photo", "flat"])
def grey(request):
    if request.param == "flat":
        return np.full((*SHAPE, 1), 110, np.uint8)
    return footage.grey(cv2.resize(footage.photo(), SHAPE, interpolation=cv2.INTER_AREA))


def layer(softness=0.0):
    result = np.zeros((*SHAPE, 4), np.uint8)
    for color, start, end in STROKES:
        alpha = cv2.line(np.zeros(SHAPE, np.uint8), start, end, 255, 9)
        alpha = cv2.GaussianBlur(alpha, (0, 0), softness) if softness else alpha
        result[alpha > 0, :3], result[..., 3] = color, result[..., 3] | alpha
    return result


def flattened(marks, grey):
    alpha = marks[..., 3:] / 255
    return np.rint(marks[..., :3] * alpha + grey * (1 - alpha)).astype(np.uint8)


SAVED = {
    "palette.png": lambda grey, path: Image.fromarray(layer()).quantize(8).save(path),
    "palette copy.png": lambda grey, path: Image.fromarray(flattened(layer(), grey)).quantize(256).save(path),
    "16 bits.png": lambda grey, path: cv2.imwrite(path, layer()[..., [2, 1, 0, 3]] * np.uint16(257)),
    "soft.png": lambda grey, path: Image.fromarray(layer(2)).save(path),
    "faint.png": lambda grey, path: Image.fromarray(layer() // np.uint8([1, 1, 1, 3])).save(path),
    "doubled.png": lambda grey, path: Image.fromarray(layer().repeat(2, 0).repeat(2, 1)).save(path),
    "copy.png": lambda grey, path: Image.fromarray(flattened(layer(), grey)).convert("RGBA").save(path),
    "soft copy.png": lambda grey, path: Image.fromarray(flattened(layer(2), grey)).save(path),
    "copy.jpg": lambda grey, path: Image.fromarray(flattened(layer(), grey)).save(path, quality=75),
    "soft copy.jpg": lambda grey, path: Image.fromarray(flattened(layer(2), grey)).save(path, quality=90),
    "other gamma.png": lambda grey, path: Image.fromarray(flattened(layer(), 255 * (grey / 255) ** 0.8)).save(
        path
    ),
    "larger copy.jpg": lambda grey, path: (
        Image.fromarray(flattened(layer(), grey)).resize((400, 400)).save(path)
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_marks_as_paint_programs_save_them_equal_clean_ones(name, grey, tmp_path):
    SAVED[name](grey, str(tmp_path / name))
    found = sort_marks(marks_layer(read_still(tmp_path / name), RgbPicture(grey), SHAPE), SHAPE)[0]
    clean = sort_marks(layer(), SHAPE)[0]
    assert len(found) == len(clean) == 3
    for ours, theirs in zip(found, clean, strict=True):
        assert len(np.intersect1d(ours.pixels, theirs.pixels)) > 0.7 * len(
            np.union1d(ours.pixels, theirs.pixels)
        )
        assert np.linalg.norm(ours.color - theirs.color) < 5


def test_touching_strokes_keep_their_own_paints(grey):
    marks = layer()
    cv2.line(marks, (20, 200), (90, 190), (40, 160, 60, 255), 9)
    found = sort_marks(marks_layer(RgbPicture(flattened(marks, grey)), RgbPicture(grey), SHAPE), SHAPE)[0]
    assert sorted(round(mark.color[0] / 50) for mark in found) == [-1, 0, 0, 1]


def test_a_hairline_on_a_large_layer_survives():
    marks = np.zeros((2160, 3840, 4), np.uint8)
    marks[1000, 500:3000] = 255, 0, 0, 255
    found = marks_layer(RgbPicture(marks), RgbPicture(marks[..., :1].copy()), (288, 512))
    assert (found == (255, 0, 0, 255)).all(axis=2).sum() > 300


@pytest.mark.parametrize("turns_painted", [0, 1])
def test_marks_for_a_turned_frame_may_be_upright_or_as_stored(turns_painted):
    marks = np.zeros((40, 80, 4), np.uint8)
    marks[:10, :10] = 255
    painted = RgbPicture(np.ascontiguousarray(np.rot90(marks, turns_painted)))
    found = marks_layer(painted, RgbPicture(np.zeros((40, 80, 1), np.uint8)), (80, 40), turns=1)
    assert np.array_equal(found, np.rot90(marks))


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        (layer()[:200], "256x200, not the shape of the 256x256"),
        (np.zeros((*SHAPE, 4), np.uint8), "no strokes"),
        (cv2.resize(footage.photo("coffee"), SHAPE), "as a reference"),
    ],
)
def test_unusable_marks_are_refused(marks, cause):
    with pytest.raises(InputError, match=cause):
        marks_layer(RgbPicture(marks), RgbPicture(footage.grey(cv2.resize(footage.photo(), SHAPE))), SHAPE)


@pytest.mark.parametrize(
    ("size", "flags"),
    [
        ((64, 48), []),
        ((64, 48), ["--method", "paper", "--alpha", "0.7", "--soft", "5"]),
        ((1920, 1080), ["--method", "levin"]),
        ((4, 2), []),
    ],
)
def test_scribble_colors_each_side_of_an_edge(size, flags, tmp_path):
    width, height = size
    grey = np.full((height, width), 90, np.uint8)
    grey[:, width // 2 :] = 170
    marks = np.zeros((height, width, 4), np.uint8)
    marks[height // 2, width // 8], marks[height // 2, -1] = (140, 70, 70, 255), (140, 175, 210, 255)
    paths = [str(tmp_path / name) for name in ("grey.png", "marks.png", "out.png")]
    Image.fromarray(grey).save(paths[0])
    Image.fromarray(marks).save(paths[1])
    assert main(["scribble", *paths[:2], "-o", paths[2], *flags]) == 0
    made, source = footage.lab(read_still(paths[2]).pixels), footage.lab(np.dstack([grey] * 3))
    assert np.abs(made[..., 0] - source[..., 0]).max() < 0.5
    assert made[:, : width // 2, 1].mean() > 20
    assert made[:, width // 2 :, 2].mean() < -14
    assert main(["scribble", *paths[:2], "-o", paths[0], "--overwrite"]) == 4


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("command", ["scribble", "colorize"])
def test_marks_and_results_are_as_a_viewer_shows_the_photo(command, orientation, tmp_path):
    stored = np.full((48, 64), 70, np.uint8)
    stored[:20, :24] = 150
    (tag := Image.Exif())[0x0112] = orientation
    grey, marks, out = (str(tmp_path / name) for name in ("grey.jpg", "marks.png", "out.png"))
    Image.fromarray(stored).save(grey, exif=tag, quality=98)
    is_light = np.asarray(ImageOps.exif_transpose(Image.open(grey))) > 110
    layer = np.zeros((*is_light.shape, 4), np.uint8)
    layer[cv2.erode(is_light.view(np.uint8), np.ones((9, 9))) > 0] = (90, 140, 230, 255)
    Image.fromarray(layer).save(marks)
    assert main([command, grey, marks if command == "scribble" else f"--marks=0={marks}", "-o", out]) == 0
    made = footage.lab(np.asarray(Image.open(out)))
    assert ((made[..., 0] > 46) == is_light).mean() > 0.99
    assert made[is_light, 2].mean() < -25


def test_scribble_writes_linear_light_to_exr(tmp_path):
    Image.new("L", (8, 8), 119).save(grey := tmp_path / "grey.png")
    (marks := Image.new("RGBA", (8, 8))).putpixel((4, 4), (140, 110, 110, 255))
    marks.save(tmp_path / "marks.png")
    assert main(["scribble", str(grey), str(tmp_path / "marks.png"), "-o", str(tmp_path / "o.exr")]) == 0
    assert (read_still(tmp_path / "o.exr").pixels @ [0.2126, 0.7152, 0.0722]).mean() == pytest.approx(
        0.184, abs=0.003
    )
