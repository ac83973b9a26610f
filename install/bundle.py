"""The effect's bundle: where hosts look for it, and what it holds."""

import os
import platform
import plistlib
import secrets
import shutil
import sys
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path

from rehue.errors import OutputError, RehueError
from rehue.plugin import describe

NAME = "rehue.ofx.bundle"
_LAUNCHER = '''"""Started by the shim. `rehue install` wrote this file."""

import os
import site
import sys

for folder in {folders!a}:
    if folder not in sys.path:
        site.addsitedir(folder)
if os.path.isdir(models := os.path.join(os.path.dirname(__file__), "models")):
    os.environ.setdefault("REHUE_MODELS", models)

from rehue.plugin.worker import main

main()
'''


def standard_folder() -> Path:
    """The one that every host on this platform reads."""
    if sys.platform == "win32":
        return Path(os.environ.get("COMMONPROGRAMFILES", r"C:\Program Files\Common Files"), "OFX", "Plugins")
    return Path("/Library/OFX/Plugins" if sys.platform == "darwin" else "/usr/OFX/Plugins")


def searched_folders() -> list[Path]:
    listed = os.environ.get("OFX_PLUGIN_PATH", "").replace(";", os.pathsep).split(os.pathsep)
    return list(dict.fromkeys([*(Path(folder).absolute() for folder in listed if folder), standard_folder()]))


def installed(folder: Path | None = None) -> list[Path]:
    """The bundles in `folder`, or wherever hosts look."""
    return [each / NAME for each in ([folder] if folder else searched_folders()) if (each / NAME).is_dir()]


def binary(bundle: Path) -> Path:
    linux = f"Linux-{platform.machine().replace('_', '-')}"
    return bundle / "Contents" / {"win32": "Win64", "darwin": "MacOS"}.get(sys.platform, linux) / "rehue.ofx"


def resource(bundle: Path, name: str) -> Path:
    return bundle / "Contents" / "Resources" / name


def shim() -> bytes:
    try:
        return resources.files("rehue.plugin").joinpath("rehue.ofx").read_bytes()
    except OSError as error:
        raise RehueError(
            "this copy of rehue was built without its effect; install it again with pip"
        ) from error


def write(folder: Path, weights: Path | None) -> Path:
    """Put the bundle in `folder`, whole or not at all. `weights` is the encoder's file, to copy in."""
    bundle, partial = folder / NAME, _hidden(folder)
    try:
        _fill(partial, weights)
        old = bundle.rename(_hidden(folder)) if bundle.exists() else None
        partial.rename(bundle)
    except OSError as error:
        raise refusal("write", bundle, error) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    if old:
        shutil.rmtree(old, ignore_errors=True)
    return bundle


def remove(bundle: Path) -> None:
    try:
        shutil.rmtree(bundle.rename(_hidden(bundle.parent)), ignore_errors=True)
    except OSError as error:
        raise refusal("remove", bundle, error) from error


def check_writable(folder: Path) -> None:
    try:
        (probe := _hidden(folder)).mkdir(parents=True)
        probe.rmdir()
    except OSError as error:
        raise refusal("write", folder / NAME, error) from error


def refusal(verb: str, bundle: Path, error: OSError) -> OutputError:
    if not isinstance(error, PermissionError):
        remedy = "check the folder and its free space"
    elif sys.platform == "win32":
        remedy = "close the hosts, and run this in a terminal opened as administrator"
    else:
        remedy = (
            f"run it as sudo {sys.executable} -m rehue.cli {'install' if verb == 'write' else 'uninstall'}"
        )
    if verb == "write":
        remedy += ", or give --dir a folder of your own and put that in OFX_PLUGIN_PATH"
    return OutputError(f"cannot {verb} {bundle}: {error.strerror}; {remedy}")


def _hidden(folder: Path) -> Path:
    return folder / f".rehue-{secrets.token_hex(4)}"


def _fill(bundle: Path, weights: Path | None) -> None:
    # The worker ignores PYTHONPATH and the user's site, since hosts set them, so it is told of ours.
    folders = [folder for folder in sys.path[0 if sys.flags.safe_path else 1 :] if Path(folder).is_absolute()]
    about = {
        "CFBundleExecutable": "rehue.ofx",
        "CFBundleIdentifier": "org.rehue.Colorize",
        "CFBundlePackageType": "BNDL",
        "CFBundleVersion": metadata.version("rehue"),
    }
    files = {
        binary(bundle): shim(),
        bundle / "Contents" / "Info.plist": plistlib.dumps(about),
        resource(bundle, "python.txt"): os.fsencode(sys.executable) + b"\n",
        resource(bundle, "worker.py"): _LAUNCHER.format(folders=folders).encode(),
        **{resource(bundle, action): describe.record(action) for action in describe.ACTIONS},
    }
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    if weights:  # A host may run as another user, or on a machine with no network.
        resource(bundle, "models").mkdir()
        shutil.copyfile(weights, resource(bundle, "models") / weights.name)
    for path in (bundle, *bundle.rglob("*")):
        with suppress(OSError):
            path.chmod(0o755 if path.is_dir() or path.suffix == ".ofx" else 0o644)
