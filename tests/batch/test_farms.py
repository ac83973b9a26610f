"""However a render is cut up, stopped or shared out, its frames are those of a single run."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import distributed
import footage
import numpy as np
import pytest
from media_files import (
    REHUE,
    colorize,
    decoded,
    everything_in,
    film,
    greys,
    lightness_error,
    pictures,
    probe,
    rehue,
    sequence,
)

from rehue.batch import Options, render
from rehue.edits.document import Edits, Shot
from rehue.engine import Engine

FRAMES = greys(30) + greys(26, "coffee")
ODD_NAME = "l'été {{Task.Param.Frame}} $(touch x) 100%"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    options = ["-f", "lavfi", "-i", "sine=d=2.3", "-c:v", "libx264", "-g", "20", "-pix_fmt", "yuv420p"]
    return film(tmp_path_factory.mktemp("film") / f"{ODD_NAME}.mp4", *options, frames=FRAMES)


@pytest.fixture(scope="module")
def single(source):
    """Made by a process of its own, so that no other render shares its caches."""
    command = [*REHUE, "colorize", source, "--threads", "1", "-o", source.parent / "single/%02d.png"]
    subprocess.run(command, check=True, timeout=300)
    colorize(source, "--chunk", "8", "-o", source.parent / "single.mp4")
    return pictures(source.parent / "single"), decoded(source.parent / "single.mp4")


def events(capsys, *words):
    assert rehue("colorize", *words, "--progress=json") == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def interrupted(number, *words):
    command = [*REHUE, "colorize", *words, "--progress=json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if json.loads(line).get("done", 0) >= 12)
        process.send_signal(number)
        return process.wait(60)


@pytest.mark.parametrize("size", [1, 7, 50])
def test_chunks_join_invisibly(size, source, single, tmp_path):
    wanted = range(27, 33) if size == 1 else range(len(FRAMES))
    for first in reversed(wanted[::size]):
        frames = range(first, min(first + size, wanted.stop))
        render(source, tmp_path / "%02d.png", options=Options(frames), engine=Engine())
    assert np.array_equal(pictures(tmp_path), single[0][wanted])


def test_a_killed_video_resumes_to_the_same_frames(source, single, tmp_path, capsys):
    words = [source, "--chunk", "8", "-o", tmp_path / "out.mp4"]
    assert interrupted(signal.SIGKILL, *words) == -signal.SIGKILL
    assert not (tmp_path / "out.mp4").exists()
    assert 0 < events(capsys, *words, "--resume")[-1]["rendered"] <= len(FRAMES) - 8
    assert everything_in(tmp_path) == ["out.mp4"]
    assert np.array_equal(decoded(tmp_path / "out.mp4"), single[1])
    assert events(capsys, *words, "--resume")[-1]["rendered"] == 0
    assert events(capsys, *words, "--resume", "--warmth", "0.1")[-1]["rendered"] == len(FRAMES)


def test_sigterm_leaves_only_whole_frames_and_the_rest_resumes(source, single, tmp_path, capsys):
    words = [source, "-o", tmp_path / "%02d.png"]
    assert interrupted(signal.SIGTERM, *words) == 143
    done = everything_in(tmp_path)
    assert all(name[0].isdigit() for name in done)
    (tmp_path / ".55.png.0badf00d.partial").touch()  # As SIGKILL would leave it.
    assert events(capsys, *words, "--resume")[-1]["rendered"] == len(FRAMES) - len(done)
    assert len(everything_in(tmp_path)) == len(FRAMES)
    assert np.array_equal(pictures(tmp_path), single[0])


@pytest.mark.parametrize("suffix", [".png", ".dpx", ".exr", ".tif", ".jpg"])
def test_resume_knows_its_own_pictures(suffix, tmp_path, capsys):
    words = [sequence(tmp_path / "in", FRAMES[:2]), "-o", tmp_path / f"%d{suffix}", "--resume"]
    assert [events(capsys, *words)[-1]["rendered"] for _ in range(2)] == [2, 0]


def test_resume_renders_only_what_a_changed_frame_or_edit_reaches(tmp_path, capsys):
    folder, edits = sequence(tmp_path / "in", FRAMES), tmp_path / "edits.json"
    Edits().save(edits)
    words = [folder, "--edits", edits, "-o", tmp_path / "out", "--resume"]
    events(capsys, *words)
    Edits(shots=(Shot(40, 44, bypass=True),)).save(edits)
    assert events(capsys, *words)[-1]["rendered"] == 5
    sequence(folder, [FRAMES[3]], first=2)
    assert 2 < events(capsys, *words)[-1]["rendered"] < 25
    colorize(folder, "--edits", edits, "-o", tmp_path / "fresh")
    assert np.array_equal(pictures(tmp_path / "out"), pictures(tmp_path / "fresh"))


@pytest.mark.parametrize("name", ["a.mkv", "%d.png", "%d.dpx", "%d.jpg"])
def test_a_full_disk_gives_one_line_and_no_false_frame(name, source, single, tmp_path):
    def limit():  # The system then refuses a write part of the way through, as a full disk does.
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    command = [*REHUE, "colorize", source, "--frames=0-9", "--progress=none", "-o", tmp_path / name]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True, timeout=120)
    assert (done.returncode, everything_in(tmp_path)) == (4, [])
    assert done.stderr.count("\n") == 1 and "free space" in done.stderr


def openjd(job, **environment):
    programs = Path(sys.executable).parent
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"} | environment
    return subprocess.run([programs / "openjd", "run", job], env=environment, timeout=300).returncode


def test_an_open_job_renders_a_video_with_its_sound(source, tmp_path):
    words = [source, "--frames", "5-20", "--chunk", "12", "--saturation", "1.5", "-o"]
    assert rehue("farm", *words, output := tmp_path / f"{ODD_NAME}.mp4", "--job", tmp_path / "job.json") == 0
    assert openjd(tmp_path / "job.json") == 0
    colorize(*words, tmp_path / "single.mp4")
    assert np.array_equal(decoded(output), decoded(tmp_path / "single.mp4"))
    assert len(probe(output)["streams"]) == 2
    assert everything_in(tmp_path) == ["job.json", output.name, "single.mp4"]


def test_an_open_job_renders_a_sequence_and_fails_with_a_frame(tmp_path):
    folder = sequence(tmp_path / "in", FRAMES[:4])
    assert rehue("farm", folder, "-o", tmp_path / "out", "--job", tmp_path / "job.json") == 0
    assert openjd(tmp_path / "job.json") == 0
    colorize(folder, "-o", tmp_path / "single")
    assert np.array_equal(pictures(tmp_path / "out"), pictures(tmp_path / "single"))
    os.truncate(folder / "0003.png", 100)
    assert openjd(tmp_path / "job.json") != 0


def test_a_project_renders_through_melt_and_a_failed_frame_fails_its_task(tmp_path):
    melt = Path(os.environ.get("REHUE_MELT") or Path(__file__).parents[2] / ".cache/melt/melt")
    assert melt.exists(), "run tools/unpack_melt.sh .cache/melt, or set REHUE_MELT to melt 7.38 or later"
    subprocess.run([*REHUE, "install", "--dir", tmp_path / "plugins"], check=True)
    film(tmp_path / "a.mkv", "-c:v", "ffv1", "-pix_fmt", "bgr0", frames=FRAMES[:6])
    output = tmp_path / "100% out"

    def run(model="", plugins="plugins"):
        (tmp_path / "a.mlt").write_text(
            '<mlt><profile width="96" height="72" frame_rate_num="24" frame_rate_den="1" progressive="1" '
            'sample_aspect_num="1" sample_aspect_den="1" display_aspect_num="4" display_aspect_den="3"/>'
            '<producer><property name="resource">a.mkv</property><filter>'
            '<property name="mlt_service">openfx.org.rehue.Colorize</property>'
            f'<property name="model">{model}</property></filter></producer></mlt>'
        )
        shutil.rmtree(output, ignore_errors=True)
        words = [tmp_path / "a.mlt", "--frames=2-4", "--melt", melt, "-o", output / "%d.png", "--overwrite"]
        assert rehue("farm", *words, "--job", tmp_path / "job.json") == 0
        return openjd(tmp_path / "job.json", OFX_PLUGIN_PATH=str(tmp_path / plugins)), everything_in(output)

    assert run() == (0, ["2.png", "3.png", "4.png"])
    assert footage.colorfulness(pictures(output)) > 2
    assert lightness_error(pictures(output), np.array(FRAMES[2:5]).repeat(3, -1)) < 0.6
    assert run(model="/no/such.onnx") == (1, [])
    assert run(plugins="nowhere") == (1, [])


def test_a_cluster_that_loses_a_worker_gives_the_same_video(source, single, tmp_path):
    with ExitStack() as stack:
        local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
        cluster = stack.enter_context(distributed.LocalCluster(n_workers=0, **local))
        client = stack.enter_context(distributed.Client(cluster))
        start = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny"]
        start += [
            "--nthreads=1",
            "--host=127.0.0.1",
            "--no-dashboard",
            f"--local-directory={tmp_path / 'dask'}",
        ]
        workers = [stack.enter_context(subprocess.Popen(start)) for _ in range(2)]
        for worker in workers:
            stack.callback(worker.kill)
        client.wait_for_workers(2, timeout=120)
        output = tmp_path / "out/a.mp4"
        command = [
            *REHUE,
            "colorize",
            source,
            "--chunk=8",
            "-o",
            output,
            "--scheduler",
            cluster.scheduler_address,
        ]
        run = stack.enter_context(subprocess.Popen(command))
        stack.callback(run.kill)
        while len(list(output.parent.glob(".*/.*-*.partial"))) < 2:  # Both are in the middle of a chunk.
            assert run.poll() is None
            time.sleep(0.005)
        workers[0].kill()
        assert run.wait(200) == 0
    assert np.array_equal(decoded(output), single[1])
    assert probe(output)["streams"][1]["times"] == probe(source)["streams"][1]["times"]
    assert everything_in(output.parent) == ["a.mp4"]
