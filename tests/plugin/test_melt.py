"""A real host that we did not write."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import cv2
import footage
import numpy as np
import pytest

from rehue.edits import keys
from rehue.edits.document import Edits, Stroke
from rehue.plugin import stored

EFFECT = "openfx.org.rehue.Colorize"


@pytest.fixture(scope="module")
def render(melt, tmp_path_factory):
    plugins = tmp_path_factory.mktemp("plug ins")
    subprocess.run([sys.executable, "-m", "rehue.cli", "install", "--dir", plugins], check=True)

    def run(*arguments, threads=1):
        folder = tmp_path_factory.mktemp("melt")
        consumer = [
            f"avformat:{folder}/%04d.png",
            "vcodec=png",
            "pix_fmt=rgb24",
            "an=1",
            f"real_time=-{threads}",
        ]
        command = [melt, "-quiet", *arguments, "-consumer", *consumer, "mlt_image_format=rgba"]
        subprocess.run(command, check=True, env=os.environ | {"OFX_PLUGIN_PATH": str(plugins)}, timeout=600)
        return [cv2.imread(str(path))[..., ::-1] for path in sorted(folder.iterdir())]

    return run


@pytest.fixture(scope="module")
def film(sequence, tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "grey film.mkv"
    command = ["ffmpeg", "-v", "error", "-r", "24", "-i", sequence, "-c:v", "ffv1", "-pix_fmt", "bgr0", path]
    subprocess.run(command, check=True)
    return path


def project(path, film, clips, width=160):
    root = ElementTree.Element("mlt")
    shape = {"width": width, "height": 120, "display_aspect_num": width, "display_aspect_den": 120}
    timing = {"frame_rate_num": 24, "frame_rate_den": 1, "progressive": 1, "colorspace": 709}
    profile = {"sample_aspect_num": 1, "sample_aspect_den": 1, **shape, **timing}
    ElementTree.SubElement(root, "profile", {name: str(value) for name, value in profile.items()})
    producer = ElementTree.SubElement(root, "producer", id="film")
    ElementTree.SubElement(producer, "property", name="resource").text = str(film)
    playlist = ElementTree.SubElement(root, "playlist")
    for first, last, values in clips:
        trim = {"in": str(first), "out": str(last)}
        effect = ElementTree.SubElement(
            ElementTree.SubElement(playlist, "entry", trim, producer="film"), "filter", trim
        )
        for name, value in {"mlt_service": EFFECT, **values}.items():
            ElementTree.SubElement(effect, "property", name=name).text = str(value)
    ElementTree.ElementTree(root).write(path)
    return path


def test_a_grey_clip_comes_out_in_color_with_its_lightness(render, film, greys):
    frames = render(film, "out=2", "-filter", EFFECT)
    assert len(frames) == 3
    for frame, grey in zip(frames, greys, strict=False):
        assert footage.colorfulness(frame) > 3
        assert np.abs(footage.lab(frame) - footage.lab(grey.repeat(3, 2)))[..., 0].mean() < 0.5


def test_a_trimmed_project_with_two_instances_and_edits_matches_the_command_line(
    render, film, greys, sequence, command_line, expected, tmp_path
):
    stroke = Stroke(((0.3, 0.6), (0.35, 0.8)), "#2040ff", 0.03)
    edits = keys.add_stroke(Edits(), 4, footage.Frames(greys).proxy(4), stroke)
    edits.save(tmp_path / "edits.json")
    edited = command_line(sequence, "--edits", tmp_path / "edits.json", "--saturation", "1.5")
    assert np.abs(edited[5].astype(int) - expected[5]).max() > 30
    clips = [
        (3, 7, {"source_file": film, "edits": stored.pack(edits), "saturation": 1.5}),
        (10, 14, {"source_file": film}),
    ]
    frames = render(project(tmp_path / "film.mlt", film, clips), threads=2)
    assert np.abs(np.array(frames, int) - np.array(edited[3:8] + expected[10:15])).max() <= 1


def test_the_source_file_is_found_between_the_bars_of_a_wider_project(render, film, expected, tmp_path):
    frames = np.array(render(project(tmp_path / "wide.mlt", film, [(5, 6, {"source_file": film})], 216)), int)
    assert np.abs(frames[:, :, 28:188] - expected[5:7]).max() <= 1
    assert not frames[:, :, :28].any()


def test_a_failed_frame_shows_it_although_melt_reports_success(render, film, capfd):
    (frame,) = render(film, "out=0", "-filter", EFFECT, "model=/no/such/model.onnx")
    assert (frame == (255, 0, 255)).all(axis=2).mean() > 0.15
    assert "rehue: cannot read the model /no/such/model.onnx" in capfd.readouterr().err


def test_a_manual_color_space_works_beside_the_config_that_melt_exports(render, film):
    (frame,) = render(film, "out=0", "-filter", EFFECT, "colorspace=acescct", "warmth=1")
    assert footage.colorfulness(frame) > 1
    assert not (frame == (255, 0, 255)).all(axis=2).any()
