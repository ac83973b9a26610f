"""Which input goes to which output."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rehue.errors import InputError, OutputError, UsageError
from rehue.media import images
from rehue.media.codecs import CONTAINERS, Compression
from rehue.media.names import STILL_SUFFIXES, VIDEO_SUFFIXES, Input, Pattern, locate, walk

_STAND_INS = {".cin": ".dpx", ".pgm": ".ppm", ".j2k": ".tif", ".jp2": ".tif"}
"""For formats that cannot be written, or not in color."""


@dataclass(frozen=True)
class Options:
    frames: range | None = None
    overwrite: bool = False
    resume: bool = False
    compression: Compression = field(default_factory=Compression)
    subtitles: bool = True
    rate: float | None = None
    """Of a sequence."""
    chunk: int | None = None
    """Frames in each separately encoded run of a video, and in each task of a farm."""
    task: int | None = None
    """Render only the chunk that holds this frame. A later run with `resume` finishes the output."""


@dataclass(frozen=True)
class Job:
    input: Input
    output: Path
    keeps_names: bool = False
    """Whether each picture of a sequence has its source's name, whatever the padding of its number."""

    @property
    def is_video(self) -> bool:
        return self.output.suffix.lower() in CONTAINERS

    @property
    def pattern(self) -> Pattern | None:
        return None if self.keeps_names else Pattern.parse(self.output)

    def target(self, number: int) -> Path:
        if self.keeps_names:
            return self.output.with_name(self.input.names[number]).with_suffix(self.output.suffix)
        return self.pattern.at(number) if self.pattern else self.output


def plan(inputs: Sequence[Path], output: str, *, stills: bool = False) -> list[Job | InputError]:
    """Among several inputs, one that is missing is an error in its place, so that the others still run."""
    target = Path(output)
    is_folder = output.endswith(("/", os.sep)) or os.path.isdir(target)  # noqa: PTH112
    is_file = not is_folder and target.suffix.lower() in STILL_SUFFIXES | VIDEO_SUFFIXES
    if is_file and len(inputs) > 1:
        raise UsageError(f"several inputs need a folder as output, and {output} names a file; give a folder")
    if is_file:
        return [job_for(locate(inputs[0]), target)]
    if not is_folder and (os.path.lexists(target) or (target.suffix[1:2].isalpha() and inputs[0].is_file())):
        raise _unknown_format(target)
    jobs: list[Job | InputError] = []
    for path in inputs:
        try:
            jobs += _mirrored(path, target, stills, is_alone=len(inputs) == 1)
        except InputError as error:
            jobs.append(error)
    _check_distinct([job for job in jobs if isinstance(job, Job)])
    return jobs


def plan_one(input: Path, output: str) -> Job:
    job, *others = plan([input], output)
    if isinstance(job, InputError):
        raise job
    if others:
        raise UsageError(f"{input} holds several clips or pictures; name one of them")
    return job


def job_for(found: Input, output: Path) -> Job:
    if output.suffix.lower() not in CONTAINERS and not images.can_write(output.suffix):
        raise _unknown_format(output)
    return Job(found, output)


def _mirrored(path: Path, folder: Path, stills: bool, *, is_alone: bool) -> list[Job | InputError]:
    if os.path.isdir(path):  # noqa: PTH112
        unread: list[Path] = []
        found = list(walk(path, stills=stills, leave_out=folder, unread=unread.append))
        if not found and not unread:
            raise InputError(f"{path} holds no videos or pictures; check the name")
        base = folder if is_alone else folder / Path(os.path.abspath(path)).name  # noqa: PTH100 - Keeps links.
        return [
            *(_beside(one, base / one.path.parent.relative_to(path)) for one in found),
            *(
                InputError(f"{file} is in a format that rehue does not support; save it as PNG or TIFF")
                for file in unread
            ),
        ]
    one = locate(path)
    parts = [locate(file) for file in one.files()] if stills and one.kind == "sequence" else [one]
    return [_beside(part, folder) for part in parts]


def _beside(found: Input, folder: Path) -> Job:
    output, suffix = folder / found.path.name, found.path.suffix.lower()
    if found.kind == "video":
        return Job(found, output if suffix in CONTAINERS else output.with_suffix(".mkv"))
    return Job(found, output.with_suffix(_STAND_INS.get(suffix, output.suffix)), keeps_names=True)


def _check_distinct(jobs: list[Job]) -> None:
    """No result may replace another result, or an input of another job."""
    folders = {path.parent: path.parent.resolve() for job in jobs for path in (job.input.path, job.output)}
    read = {(folders[job.input.path.parent], job.input.path.name) for job in jobs}
    written: dict[tuple[Path, str], Job] = {}
    for job in jobs:
        place = folders[job.output.parent], job.output.name
        if place in read:
            raise OutputError(f"{job.output} is an input; choose another output folder")
        if (other := written.setdefault(place, job)) is not job:
            raise UsageError(
                f"{other.input.path} and {job.input.path} would both become {job.output}; render them apart"
            )


def _unknown_format(output: Path) -> UsageError:
    return UsageError(
        f"cannot write {output}; name a video (.mp4, .mov, .mkv, .mxf), "
        "a picture (.png, .tif, .dpx, .exr, .jpg) or a folder, ending in /"
    )
