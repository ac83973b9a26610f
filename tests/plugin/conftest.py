import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import footage
import numpy as np
import pytest
from ofx_host import QuirkyHost

from rehue.install import bundle


@pytest.fixture(scope="session")
def make_bundle(tmp_path_factory):
    """Each copy of the binary has a worker of its own. REHUE_TEST_SHIM names another build to test."""

    def make():
        installed = bundle.write(tmp_path_factory.mktemp("plugins"), None)
        if other := os.environ.get("REHUE_TEST_SHIM"):
            shutil.copyfile(other, bundle.binary(installed))
        return installed

    return make


@pytest.fixture(scope="session")
def open_host(make_bundle):
    """Hosts that share one worker, which takes seconds to warm up. Only the latest may be used."""
    binary, hosts = bundle.binary(make_bundle()), []

    def start(profile=None):
        hosts.append(QuirkyHost(binary, profile))
        return hosts[-1]

    yield start
    if hosts:
        hosts[-1].close()


@pytest.fixture
def host(open_host):
    return open_host()


@pytest.fixture(scope="session")
def greys():
    """Two shots, with a cut before frame 12."""
    return footage.grey_pan("astronaut", 12, speed=2) + footage.grey_pan("coffee", 6, speed=2)


@pytest.fixture(scope="session")
def sequence(greys, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grey")
    for index, frame in enumerate(greys):
        cv2.imwrite(str(folder / f"f.{index:04d}.png"), np.repeat(frame, 3, axis=2))
    return folder / "f.%04d.png"


@pytest.fixture(scope="session")
def command_line(tmp_path_factory):
    def colorize(pattern, *options):
        folder = tmp_path_factory.mktemp("color")
        command = [
            sys.executable,
            "-m",
            "rehue.cli",
            "colorize",
            pattern,
            "-o",
            folder / "f.%04d.png",
            *options,
        ]
        subprocess.run(command, check=True)
        return [cv2.imread(str(path))[..., ::-1] for path in sorted(folder.glob("*.png"))]

    return colorize


@pytest.fixture(scope="session")
def expected(command_line, sequence):
    return command_line(sequence)


@pytest.fixture(scope="session")
def melt():
    path = Path(os.environ.get("REHUE_MELT") or Path(__file__).parents[2] / ".cache/melt/melt")
    assert path.exists(), "run tools/unpack_melt.sh .cache/melt, or set REHUE_MELT to melt 7.38 or later"
    return path
