import json

import cv2
import numpy as np
import pytest
import skimage.color
from footage import grey_pan, lab, pan
from hypothesis import given
from hypothesis import strategies as st

from rehue.auto.prior import most_probable
from rehue.cli.main import main
from rehue.export import metrics
from rehue.export.prior import with_prior
from rehue.model.info import ModelInfo


def row(*a_values):
    return np.array([[[50, a, 0] for a in a_values]], np.float32)


def test_psnr_of_an_error_of_a_tenth_is_20_db():
    assert metrics.psnr(np.zeros((2, 2, 3)), np.full((2, 2, 3), 25.5)) == pytest.approx(20)


def test_raw_accuracy_is_the_area_under_the_accuracy_curve():
    # Right at every threshold, above 30 of 150, and never: (1 + 0.8 + 0) / 3.
    assert metrics.raw_accuracy(row(0, 0, -90), row(0, 30, 90)) == pytest.approx(60)


def test_color_consistency_follows_the_printed_formula():
    true, made = (row(0, 0), row(0, 0)), (row(0, 8), row(4, 8))
    # Errors (0, 8) and (4, 8) give affinities (1, 1/60) and (1/30, 1/60); changes (4, 0) give (1/60, 1).
    assert metrics.color_consistency(true, made) == pytest.approx(100 * ((1 + 1 / 30) / 2 / 60 + 1 / 60) / 2)
    assert metrics.color_consistency(true, true) == 100


@given(st.integers(0, 1000))
def test_ciede2000_agrees_with_scikit_image(seed):
    first, second = np.random.default_rng(seed).uniform([0, -90, -90], [100, 90, 90], (2, 4, 4, 3))
    second[0, :, 1:] = 0
    assert metrics.ciede2000(first, second) == pytest.approx(
        skimage.color.deltaE_ciede2000(first, second).mean()
    )


def test_colorfulness_of_red_beside_green():
    # Red less green is 255 and -255; yellow less blue is 127.5 in both.
    assert metrics.colorfulness(np.array([[[255.0, 0, 0], [0, 255, 0]]])) == pytest.approx(255 + 0.3 * 127.5)


def test_flicker_ignores_motion_and_measures_a_shift_of_hue():
    before, after = map(lab, pan("astronaut", 2, speed=3))
    motion = metrics.Motion(before, after)
    assert motion.flicker(before, after) < 0.1
    assert motion.flicker(before, after + np.float32([0, 3, 4])) == pytest.approx(5, abs=0.3)


def test_the_most_probable_color_under_one_gaussian_is_the_weighted_mean():
    result = most_probable(np.float32([[40, 0]]), 30, np.array([[1, 0, 20, 10]]))
    assert np.allclose(result, [[10, 15]])


def test_a_learnt_prior_pulls_estimates_toward_the_footages_colors():
    random = np.random.default_rng(0)
    true = random.choice([-30, 30], (4000, 1)) + random.normal(0, 2, (4000, 2))
    made = (true + random.normal(0, 8, true.shape)).astype(np.float32)
    info = ModelInfo.from_json(with_prior(ModelInfo(), true, made).to_json())
    result = most_probable(made, info.estimate_variance, np.array(info.prior))
    assert (result - true).std() < 0.5 * (made - true).std()


def write(folder, frames):
    folder.mkdir(parents=True)
    for index, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{index:04}.png"), frame[..., ::-1])


def test_evaluate_scores_each_clip_beside_grey(tmp_path, capsys):
    for name, result in (("coffee", pan("coffee", 3)), ("rocket", grey_pan("rocket", 3))):
        write(tmp_path / "truth" / name, pan(name, 3))
        write(tmp_path / "made" / name, result)
    command = ["evaluate", str(tmp_path / "truth"), str(tmp_path / "made")]
    assert main([*command, "--json", "--sheet", str(tmp_path / "sheet.png")]) == 0
    items = json.loads(capsys.readouterr().out)["items"]
    assert items["coffee"]["result"] == items["coffee"]["truth"] != items["coffee"]["grey"]
    assert items["rocket"]["result"]["psnr"] == pytest.approx(items["rocket"]["grey"]["psnr"], abs=0.01)
    assert cv2.imread(str(tmp_path / "sheet.png")).std() > 20

    (tmp_path / "made/rocket/0002.png").unlink()
    assert main(command) == 3
    assert "is 2 frames of 160x120 and its truth 3" in capsys.readouterr().err
