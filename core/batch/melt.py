"""Rendering frames of an MLT project so that a failed frame is a failed task.

melt itself exits with 0 when an effect fails, and skips an effect that is not installed.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from rehue.batch.session import span
from rehue.errors import InputError, OutputError, RehueError, UsageError
from rehue.media import images
from rehue.media.names import Pattern
from rehue.media.source import check_readable

SUFFIXES = (".mlt", ".kdenlive")
_EFFECT = "openfx.org.rehue.Colorize"
_FAILURE = "rehue: "
"""How the effect starts the line that it prints for each failure."""
_MOST_FRAMES = 10_000_000
_ENCODERS = {".png": "png", ".tif": "tiff", ".tiff": "tiff"}


class HostError(RehueError):
    """melt, or the effect inside it, failed."""

    exit_code = 7


def check(project: Path, output: Path, frames: range, *, overwrite: bool) -> Pattern:
    check_readable(project)
    if {"=", "?"} & set(project.name):
        raise InputError(f"melt misreads the name {project.name}; rename it without = and ?")
    pattern = Pattern.parse(output)
    if not pattern or output.suffix.lower() not in _ENCODERS:
        raise UsageError(
            "a project renders to numbered PNG or TIFF pictures; give an output such as out/%06d.png"
        )
    if frames.stop - frames.start > _MOST_FRAMES:
        raise UsageError(f"a job holds at most {_MOST_FRAMES:,} frames; give the project's own range")
    existing = pattern.existing() if not overwrite and pattern.folder.is_dir() else {}
    if taken := next((name for number, name in existing.items() if number in frames), None):
        raise OutputError(f"{pattern.folder / taken} exists; pass --overwrite to replace it")
    return pattern


def render_frames(melt: str, project: Path, pattern: Pattern, frames: range) -> None:
    if _EFFECT not in _run(melt, ["-query", "filters"], project.parent):
        raise HostError(
            f"{melt} does not find the effect; run rehue install on this machine, and use melt 7.38 or later"
        )
    suffix = pattern.path.suffix.lower()
    try:
        pattern.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".rehue-", dir=pattern.folder.absolute()) as folder:
            target = f"avformat:{folder.replace('%', '%%')}/%d{suffix}"
            consumer = [
                target,
                "f=image2",
                f"vcodec={_ENCODERS[suffix]}",
                "pix_fmt=rgb24",
                "an=1",
                "real_time=-1",
            ]
            clip = [f"xml:{project.name}", f"in={frames[0]}", f"out={frames[-1]}"]
            said = _run(
                melt, ["-quiet", *clip, "-consumer", *consumer, "mlt_image_format=rgba"], project.parent
            )
            if _FAILURE in said:
                reason = said.partition(_FAILURE)[2].partition("\n")[0]
                raise HostError(f"the effect failed in frames {span(frames)}: {reason}")
            made = sorted(Path(folder).iterdir(), key=lambda path: int(path.stem))
            if len(made) != len(frames):
                raise HostError(
                    f"melt made {len(made)} of frames {span(frames)} ({_last_line(said)}); "
                    "check the project and its length"
                )
            for path in made:
                images.read_still(path)  # A full disk leaves half a picture, and melt does not say so.
            for path, frame in zip(made, frames, strict=True):
                path.replace(pattern.at(frame))
    except OSError as error:
        raise OutputError(
            f"cannot write {pattern.path}: {error.strerror}; check its rights and free space"
        ) from error


def _run(melt: str, arguments: list[str], folder: Path) -> str:
    program = str(Path(melt).absolute()) if os.sep in melt else melt
    try:
        done = subprocess.run(
            [program, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise HostError(f"cannot run {melt}: {error.strerror}; give its path with --melt") from error
    if done.returncode:
        raise HostError(
            f"melt stopped with code {done.returncode} ({_last_line(done.stdout)}); check the project"
        )
    return done.stdout


def _last_line(said: str) -> str:
    return said.strip().rpartition("\n")[2][:200] or "it gave no reason"
