import os
import shutil
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from rehue.cli.main import main
from rehue.install import bundle, doctor

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def standard(tmp_path, monkeypatch):
    monkeypatch.delenv("OFX_PLUGIN_PATH", raising=False)
    monkeypatch.setattr(bundle, "standard_folder", lambda: tmp_path / "OFX/Plugins")
    return tmp_path / "OFX/Plugins"


def test_install_doctor_and_uninstall_use_the_platforms_folder(standard, capsys):
    (other := standard / "other.ofx.bundle").mkdir(parents=True)
    (stale := standard / bundle.NAME / "stale").mkdir(parents=True)
    assert main(["install"]) == 0
    assert "restart your editor" in capsys.readouterr().out
    assert not stale.exists()
    assert all(path.stat().st_mode & 0o004 for path in (standard / bundle.NAME).rglob("*"))
    assert main(["doctor"]) == 0
    assert "came back in color" in capsys.readouterr().out
    assert main(["uninstall"]) == 0
    assert list(standard.iterdir()) == [other]
    assert main(["uninstall"]) == 2
    assert main(["doctor"]) == 1
    assert "run rehue install" in capsys.readouterr().err


def test_the_bundle_renders_for_another_user_with_no_network(tmp_path, monkeypatch, capsys):
    folder = tmp_path / 'it\'s "my" földer'
    assert main(["install", "--dir", str(folder)]) == 0
    assert f"OFX_PLUGIN_PATH holds {folder}" in capsys.readouterr().out
    monkeypatch.delenv("REHUE_MODELS", raising=False)
    for name, value in {
        "REHUE_CACHE": tmp_path / "new",
        "HF_HOME": tmp_path / "hub",
        "HF_HUB_OFFLINE": 1,
    }.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("OFX_PLUGIN_PATH", str(folder))
    assert main(["doctor"]) == 0


def test_advice_on_the_search_path_knows_a_folder_by_any_name(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    (line,) = doctor.advice(Path("../ofx"))
    assert line.endswith(f"holds {tmp_path / 'ofx'}")
    monkeypatch.setenv("OFX_PLUGIN_PATH", str(tmp_path / "ofx"))
    assert not list(doctor.advice(Path("../ofx")))


def test_a_folder_that_cannot_be_written_gets_one_line(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    assert main(["install", "--dir", str(tmp_path / "file")]) == 4
    assert len(capsys.readouterr().err.splitlines()) == 1

    def refuse(*_, **__):  # Tests may run as root, whom no folder refuses.
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "mkdir", refuse)
    assert main(["install"]) == 4
    assert "sudo" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("python.txt", "/moved/python\n", "/moved/python, has been moved or deleted"),
        ("worker.py", "import rehue_is_gone", "No module named 'rehue_is_gone'"),
        ("worker.py", "import os; os._exit(3)", "worker stopped; see"),
        (None, "an older shim", "another version"),
    ],
)
def test_doctor_explains_a_damaged_bundle(standard, capsys, name, content, cause):
    installed = bundle.write(standard, None)
    (bundle.resource(installed, name) if name else bundle.binary(installed)).write_text(content)
    assert main(["doctor"]) == 1
    assert cause in capsys.readouterr().err


def test_doctor_explains_a_missing_encoder(standard, tmp_path, monkeypatch, capsys):
    bundle.write(standard, None)
    monkeypatch.setenv("REHUE_CACHE", str(tmp_path / "new"))
    monkeypatch.setenv("REHUE_MODELS", str(tmp_path / "empty"))
    assert main(["doctor"]) == 1
    assert "model.safetensors is missing" in capsys.readouterr().err


def test_a_wheel_built_from_the_sdist_installs_a_working_effect(tmp_path):
    tree = tmp_path / "tree"
    shutil.copytree(
        ROOT, tree, ignore=shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "*.ofx", "__pycache__")
    )
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, tree], check=True)
    (wheel,) = tmp_path.glob("rehue-*-py3-none-linux_*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    assert struct.unpack_from("4s", (site / "rehue/plugin/rehue.ofx").read_bytes()) == (b"\x7fELF",)
    code = "import pathlib, rehue.install.bundle as b; print(b.__file__); b.write(pathlib.Path('ofx'), None)"
    environment = os.environ | {"PYTHONPATH": str(site)}
    used = subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=tmp_path, text=True)
    assert used.startswith(str(site))
    assert main(["doctor", "--dir", str(tmp_path / "ofx")]) == 0
