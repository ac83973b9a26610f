"""What a path, a pattern or a folder holds, judged by names alone."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rehue.errors import InputError

_STILLS = "bmp cin dpx exr j2k jp2 jpeg jpg jxl pgm png pnm ppm sgi tga tif tiff webp"
_VIDEOS = "3gp asf avi dv flv m2ts m2v m4v mkv mov mp4 mpeg mpg mts mxf nut ogv ts vob webm wmv y4m"
_UNREAD = "arw avif cr2 cr3 dng gif heic heif nef psd"
STILL_SUFFIXES, VIDEO_SUFFIXES, _UNREAD_PICTURES = (
    {f".{name}" for name in names.split()} for names in (_STILLS, _VIDEOS, _UNREAD)
)
_PLACEHOLDER = re.compile(
    r"(.*)(%0?([1-9]?)(?:(?<=[0-9])d|d(?![A-Za-z]))|(?<!#)#{2,}|(?<!#)#(?=\.))(.*)", re.DOTALL
)
_DIGITS = re.compile(r"([0-9]+)")


@dataclass(frozen=True)
class Pattern:
    """File names that differ in a number."""

    folder: Path
    before: str
    digits: int
    after: str

    @classmethod
    def parse(cls, path: Path) -> "Pattern | None":
        match = _PLACEHOLDER.fullmatch(path.name)
        if not match or not is_still(path):
            return None
        before, placeholder, width, after = match.groups()
        return cls(path.parent, before, placeholder.count("#") or int(width or 1), after)

    @property
    def path(self) -> Path:
        return self.folder / f"{self.before}%0{self.digits}d{self.after}"

    def at(self, number: int) -> Path:
        return self.folder / f"{self.before}{number:0{self.digits}}{self.after}"

    def existing(self) -> dict[int, str]:
        spelled = re.compile(f"{re.escape(self.before)}([0-9]+){re.escape(self.after)}")
        found = [(int(match[1]), name) for name in _list(self.folder) if (match := spelled.fullmatch(name))]
        # Where both f1 and f01 exist, the pattern's own padding wins.
        found.sort(
            key=lambda item: (item[0], item[1] == f"{self.before}{item[0]:0{self.digits}}{self.after}")
        )
        return dict(found)


@dataclass(frozen=True)
class Input:
    kind: Literal["video", "still", "sequence", "sample"]
    path: Path
    """The file, or a sequence's pattern."""
    names: dict[int, str] = field(default_factory=dict, repr=False)
    """The picture files beside `path`, by frame number in rising order."""

    def file(self, number: int) -> Path:
        return self.path.with_name(self.names[number])

    def files(self) -> Iterator[Path]:
        return map(self.file, self.names) if self.names else iter([self.path])


def is_still(path: Path) -> bool:
    return path.suffix.lower() in STILL_SUFFIXES


def locate(path: Path) -> Input:
    """The one input that `path` names."""
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a name that is too long.
        inside = list(walk(path))
        if len(inside) != 1:
            raise InputError(f"{path} holds {len(inside)} clips or pictures; name one of them")
        return inside[0]
    if os.path.isfile(path):  # noqa: PTH113
        return _single(path)
    pattern = Pattern.parse(path)
    if pattern and pattern.folder.is_dir() and (names := pattern.existing()):
        return Input("sequence", path, names)
    raise InputError(f"{'no file matches' if pattern else 'there is no file'} {path}; check the name")


def walk(
    folder: Path,
    *,
    stills: bool = False,
    leave_out: Path | None = None,
    unread: Callable[[Path], object] = lambda path: None,
) -> Iterator[Input]:
    """Every video, sequence and still under `folder`. Hidden files and `leave_out` do not count.

    `unread` is told of each picture in a format that cannot be read.
    """
    seen = {leave_out.resolve()} if leave_out else set()

    def visit(here: Path) -> Iterator[Input]:
        seen.add(here.resolve())
        names = sorted(name for name in _list(here) if not name.startswith("."))
        pictures = {name: None for name in names if is_still(Path(name))}
        if not stills:
            for sequence in _sequences(here, list(pictures)):
                yield sequence
                for name in sequence.names.values():
                    del pictures[name]
        yield from (_single(here / name) for name in pictures)
        for path in (here / name for name in names if not is_still(Path(name))):
            if path.is_dir():
                yield from visit(path) if path.resolve() not in seen else ()
            elif path.suffix.lower() in VIDEO_SUFFIXES:
                yield _single(path)
            elif path.suffix.lower() in _UNREAD_PICTURES:
                unread(path)

    return visit(folder)


def _single(path: Path) -> Input:
    return Input("still", path, {0: path.name}) if is_still(path) else Input("video", path)


def _sequences(folder: Path, names: list[str]) -> Iterator[Input]:
    """Group by the last number in the name, then group what is left by the number before, and so on."""
    place = -2
    while names:
        groups: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for name in names:
            stem, _, suffix = name.rpartition(".")
            parts = _DIGITS.split(stem)
            if len(parts) > -place:
                key = "".join(parts[:place]), f"{''.join(parts[place + 1 :])}.{suffix}"
                groups[key].append((parts[place], name))
        names, place = [], place - 2
        for (before, after), members in groups.items():
            numbered = dict(sorted((int(digits), name) for digits, name in members))
            if len(numbered) > 1:
                pattern = Pattern(folder, before, min(len(digits) for digits, _ in members), after)
                yield Input("sequence", pattern.path, numbered)
            else:
                names += [name for _, name in members]


def _list(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 - A feature has 130,000 names, and Paths are slow to make.
    except OSError as error:
        raise InputError(f"cannot list {folder}: {error.strerror}; check the folder's rights") from error
