import dataclasses
import zipfile

import cv2
import numpy as np
import pytest
import torch
from footage import colorfulness, grey, grey_pan, lab, pan, photo
from torch.nn import functional

import rehue
from benchmarks.common import film
from rehue.cli.main import main
from rehue.errors import ModelError
from rehue.export import material, onnx_export, recipe
from rehue.export.batches import Samples
from rehue.export.layers import Conv3d, Deconv3d
from rehue.export.material import Material
from rehue.export.paper import PaperGenerator
from rehue.export.samples import SampleWriter, View
from rehue.export.trainer import Trainer
from rehue.model.model import Model


@pytest.mark.parametrize("window", [1, 2, 3])
def test_the_layers_are_true_3d_convolutions(window):
    frames = torch.randn(2 * window, 4, 8, 8, generator=torch.Generator().manual_seed(0))
    volume = functional.pad(frames.unflatten(0, (2, window)).transpose(1, 2), (0, 0, 0, 0, 1, 1), "replicate")
    down, up = Conv3d(4, 5, 4, 2), Deconv3d(4, 5)
    for layer, expected in (
        (down, functional.conv3d(volume, down.weight, down.bias, (1, 2, 2), (0, 1, 1))),
        (up, functional.conv_transpose3d(volume, up.weight, up.bias, (1, 2, 2), (2, 1, 1))),
    ):
        assert torch.allclose(layer(frames, window), expected.transpose(1, 2).flatten(0, 1), atol=1e-5)


def test_the_papers_generator_has_163_million_weights_at_full_width():
    with torch.device("meta"):
        generator = PaperGenerator(64, 3)
    assert round(sum(weight.numel() for weight in generator.parameters()) / 1e6) == 163


def save(path, rgb):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), rgb[..., ::-1])


def test_windows_hold_no_cut_and_no_monochrome(tmp_path):
    for index, frame in enumerate(pan("coffee", 4) + pan("astronaut", 3) + grey_pan("chelsea", 3)):
        save(tmp_path / f"{index}.tif", frame)
    windows = Material([tmp_path]).views(recipe.Recipe())[0].sources
    assert [start for start, load in enumerate(windows) if load()] == [0, 1, 4]


def test_photos_come_from_folders_and_zips_without_the_toned_or_broken(tmp_path):
    save(tmp_path / "color.png", photo())
    save(tmp_path / "deeper/sepia.jpg", (grey(photo()) * [1, 0.86, 0.66]).astype(np.uint8))
    (tmp_path / "broken.jpg").write_text("no picture")
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.write(tmp_path / "color.png", "inside.png")
    loaders = Material([tmp_path]).views(recipe.Recipe())[-1].sources
    assert sorted(bool(load()) for load in loaders) == [False, False, True, True]


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(material, "_MOST_VIEWS", 4)
    for name, preset in recipe.PRESETS.items():
        monkeypatch.setitem(recipe.PRESETS, name, dataclasses.replace(preset, batch_frames=4, clip_windows=6))


def test_fine_tuning_teaches_the_default_a_look(tmp_path, small):
    swapped = photo("coffee")[..., ::-1]
    save(tmp_path / "look/blue_coffee.png", swapped)
    assert main(["train", str(tmp_path / "look"), "-o", str(tmp_path / "m.onnx"), "--steps", "60"]) == 0

    def error(model):
        return np.abs(lab(rehue.colorize(grey(swapped), rehue.Settings(model=model))) - lab(swapped)).mean()

    assert error(str(tmp_path / "m.onnx")) < 0.5 * error("")
    assert all(
        cv2.imread(str(tmp_path / "m.training" / name)).any() for name in ("samples.png", "losses.png")
    )


def test_the_papers_model_resumes_exactly_exports_and_runs(tmp_path, small, monkeypatch, capsys):
    def train(name, *options):
        options = ["--preset", "paper", "--width", "2", "--steps", "4", "--prior", *options]
        return main(["train", str(film()), "-o", str(tmp_path / name), *options])

    learn = Trainer.learn

    def killed(trainer, samples):
        if trainer.step == 2:
            raise KeyboardInterrupt
        learn(trainer, samples)

    with monkeypatch.context() as patch:
        patch.setattr("rehue.export.run._CHECKPOINT_SECONDS", 0)
        patch.setattr(Trainer, "learn", killed)
        assert train("resumed.onnx") == 130
    assert not (tmp_path / "resumed.onnx").exists()
    assert train("resumed.onnx", "--window", "5") == 4
    assert "other material or options" in capsys.readouterr().err
    assert train("resumed.onnx") == train("straight.onnx") == 0
    assert (tmp_path / "resumed.onnx").read_bytes() == (tmp_path / "straight.onnx").read_bytes()

    info = Model(tmp_path / "resumed.onnx").info
    assert (info.window, info.step(30), info.encoder, len(info.prior)) == (3, 3, None, 8)
    assert main(["export", str(tmp_path / "straight.training"), "-o", str(tmp_path / "again.onnx")]) == 0
    for name in ("resumed.onnx", "again.onnx"):
        frames = list(rehue.colorize_frames(grey_pan(count=3), rehue.Settings(model=str(tmp_path / name))))
        assert colorfulness(frames[1]) > 0.1


def test_the_default_discriminator_joins_late_and_learns_to_spot_dull_color(tmp_path):
    save(tmp_path / "a.png", photo("coffee"))
    plan = recipe.Recipe(width=8, blocks=1, steps=40, adversary_span=(0.25, 1), learning_rate=0)
    view = View("a", [lambda: material.load_photo(tmp_path / "a.png")] * 4, 1, 1.5, 0)
    trainer = Trainer(plan, torch.device("cpu"))
    SampleWriter(tmp_path, plan.info, trainer.generator.chroma_scale).write(view, 0)
    samples = Samples(list(tmp_path.glob("*.npy")))
    for step in range(plan.steps):
        trainer.learn(samples.draw(step, 2))
    losses = [terms["discriminator"] for terms in trainer.history if "discriminator" in terms]
    assert len(losses) == 30
    assert losses[-1] < 0.75 * 2 * np.log(2)


def test_changed_material_of_the_same_size_is_another_job(tmp_path):
    save(path := tmp_path / "in/a.bmp", photo())
    before = Material([path.parent]).fingerprint()
    save(path, photo()[::-1])
    assert Material([path.parent]).fingerprint() != before


def test_a_photo_is_learnt_without_its_bars(tmp_path):
    save(tmp_path / "a.png", np.pad(photo("coffee"), ((0, 0), (100, 100), (0, 0))))
    assert material.load_photo(tmp_path / "a.png")[0].shape == photo("coffee").shape


def test_an_export_that_differs_from_torch_is_refused(tmp_path):
    class Unfaithful(PaperGenerator):
        def per_window(self, features, window):
            return super().per_window(features, window) + (0 if torch.compiler.is_exporting() else 0.01)

    with pytest.raises(ModelError, match="differs from torch"):
        onnx_export.export(Unfaithful(1, 1), recipe.PRESETS["paper-2d"].info, tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


def test_bad_material_and_checkpoints_are_named(tmp_path, small, capsys):
    save(tmp_path / "grey/only.png", grey(photo()))
    assert main(["train", str(tmp_path / "grey"), "-o", str(tmp_path / "m.onnx")]) == 3
    assert "monochrome" in capsys.readouterr().err
    assert main(["export", str(tmp_path / "grey/only.png"), "-o", str(tmp_path / "m.onnx")]) == 5
    assert "not a rehue checkpoint" in capsys.readouterr().err
