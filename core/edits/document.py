"""The edits document: what a colorist has said about a film. docs/edits-format.md describes its JSON.

Every class is immutable and hashable, so undo is a list of documents. This module loads no numeric
library: pictures stay encoded, and `rehue.edits.keys` makes them.
"""

import dataclasses
import functools
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from rehue.errors import InputError, UsageError
from rehue.settings import Settings

DEFAULT_REACH = 0.5
SHOT_SETTINGS = ("amount", "saturation", "warmth", "shadows", "recolor")
MAX_STROKES, MAX_POINTS, MAX_FRAME = 1000, 100_000, 2**31
Point = tuple[float, float]


@dataclass(frozen=True)
class Stroke:
    points: tuple[Point, ...]
    """(x, y) as shares of the upright frame's width and height, from its top left. They may lie outside."""
    color: str = "#808080"
    """sRGB as #rrggbb. Only its hue and chroma are used, since lightness never changes."""
    radius: float = 0.01
    """Of the brush, as a share of the frame's height."""
    reach: float = DEFAULT_REACH
    """From 0, only what the brush covers, to 1, far beyond the object."""
    kind: Literal["color", "protect", "erase"] = "color"
    """Protect keeps color strokes out of its object. Erase removes the strokes and marks that it touches."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.points) <= MAX_POINTS:
            raise UsageError(f"a stroke has {len(self.points)} points; give 1 to {MAX_POINTS}")
        # Rounded as they are saved, so that a document renders the same before and after.
        points = tuple((_place(x), _place(y)) for x, y in self.points)
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "color", _color(self.color))
        for name in ("radius", "reach"):
            _check_number(name, getattr(self, name), 0, 1)
            object.__setattr__(self, name, float(getattr(self, name)))
        if self.kind not in ("color", "protect", "erase"):
            raise UsageError(f"a stroke's kind is {self.kind!r}; choose color, protect or erase")


@dataclass(frozen=True)
class Key:
    """Edits made on one frame, which hold through its shot."""

    frame: int
    strokes: tuple[Stroke, ...] = ()
    """Oldest first. They lie over the marks, which lie over the reference."""
    shot: tuple[int, int] | None = None
    """The first and last frame of the shot, where known."""
    picture: bytes | None = dataclasses.field(default=None, repr=False)
    """The frame in grey, by which the key finds its place after a trim. None means whatever is at `frame`."""
    marks: bytes | None = dataclasses.field(default=None, repr=False)
    """A transparent layer of strokes painted elsewhere."""
    reference: bytes | None = dataclasses.field(default=None, repr=False)
    """This frame in color, or another color picture of the scene."""

    def __post_init__(self) -> None:
        _check_frame(self.frame)
        if self.shot is not None:
            _check_range(*self.shot)
            if not self.shot[0] <= self.frame <= self.shot[1]:
                raise UsageError(f"the key at frame {self.frame} lies outside its shot; correct either")
        if len(self.strokes) > MAX_STROKES:
            raise UsageError(f"the key at frame {self.frame} has over {MAX_STROKES} strokes; erase some")

    @property
    def is_empty(self) -> bool:
        return not (self.marks or self.reference or any(stroke.kind != "erase" for stroke in self.strokes))

    @functools.cached_property
    def digests(self) -> tuple[bytes, ...]:
        """Names for the picture, the marks, the reference and the strokes, for caches."""
        parts = self.picture, self.marks, self.reference, repr(self.strokes).encode()
        return tuple(hashlib.sha256(part or b"").digest() for part in parts)


@dataclass(frozen=True)
class Shot:
    """Frames `first` to `last`, inclusive, with settings of their own."""

    first: int
    last: int
    bypass: bool = False
    """Leave these frames as they are."""
    settings: tuple[tuple[str, Any], ...] = ()
    """(id, value) pairs that replace the clip's, for ids in SHOT_SETTINGS."""

    def __post_init__(self) -> None:
        _check_range(self.first, self.last)
        if not isinstance(self.bypass, bool):
            raise UsageError(f"bypass is {self.bypass!r}; give true or false")
        for name, value in self.settings:
            if name not in SHOT_SETTINGS:
                raise UsageError(f"a shot cannot set {name!r}; choose from {', '.join(SHOT_SETTINGS)}")
            if not isinstance(value, int | float):
                raise UsageError(f"{name} is {value!r}; give a number, true or false")
        Settings(**dict(self.settings))
        object.__setattr__(self, "settings", tuple(sorted(dict(self.settings).items())))


@dataclass(frozen=True)
class Edits:
    keys: tuple[Key, ...] = ()
    """At most one for each frame. Every field but the palette is kept in order of frames."""
    cuts: tuple[tuple[int, bool], ...] = ()
    """(frame, whether it starts a shot), whatever the picture suggests."""
    shots: tuple[Shot, ...] = ()
    """They may not overlap."""
    palette: tuple[tuple[str, str], ...] = ()
    """(name, #rrggbb)."""

    def __post_init__(self) -> None:
        for frame, _ in self.cuts:
            _check_frame(frame)
        tidy = {
            "keys": sorted(self.keys, key=lambda key: key.frame),
            "cuts": sorted(set(self.cuts)),
            "shots": sorted(self.shots, key=lambda shot: shot.first),
            "palette": {name: _color(color) for name, color in self.palette}.items(),
        }
        for name, values in tidy.items():
            object.__setattr__(self, name, tuple(values))  # type: ignore[arg-type]
        for key, following in pairwise(self.keys):
            if key.frame == following.frame:
                raise UsageError(f"frame {key.frame} has two keys; merge them")
        for (frame, _), (next_frame, _) in pairwise(self.cuts):
            if frame == next_frame:
                raise UsageError(f"frame {frame} is both a cut and not one; keep one of the two")
        for shot, next_shot in pairwise(self.shots):
            if shot.last >= next_shot.first:
                raise UsageError(f"two shots hold frame {next_shot.first}; shorten one")

    def key_at(self, frame: int) -> Key | None:
        return next((key for key in self.keys if key.frame == frame), None)

    def shot_at(self, frame: int) -> Shot | None:
        return next((shot for shot in self.shots if shot.first <= frame <= shot.last), None)

    def settings_at(self, frame: int, settings: Settings) -> Settings:
        """The clip's `settings` with those of the frame's shot. A bypassed shot has an amount of 0."""
        if (shot := self.shot_at(frame)) is None:
            return settings
        own = dataclasses.replace(settings, **dict(shot.settings))
        return dataclasses.replace(own, amount=0.0) if shot.bypass else own

    def with_key(self, key: Key) -> "Edits":
        """Add the key, in place of any at its frame."""
        return dataclasses.replace(self, keys=(*self.without_key(key.frame).keys, key))

    def without_key(self, frame: int) -> "Edits":
        return dataclasses.replace(self, keys=tuple(key for key in self.keys if key.frame != frame))

    def with_cut(self, frame: int, is_cut: bool | None) -> "Edits":
        """Say whether `frame` starts a shot, or with None leave it to the picture.

        Keys whose shot ended there forget its extent, since that may have grown.
        """
        cuts = [cut for cut in self.cuts if cut[0] != frame] + ([] if is_cut is None else [(frame, is_cut)])
        keys = [
            dataclasses.replace(key, shot=None)
            if not is_cut and key.shot and frame in (key.shot[0], key.shot[1] + 1)
            else key
            for key in self.keys
        ]
        return dataclasses.replace(self, cuts=tuple(cuts), keys=tuple(keys))

    def with_shot(self, shot: Shot) -> "Edits":
        """Add the shot. Others give up the frames that it covers."""
        shots = [shot]
        for other in self.shots:
            if other.first < shot.first:
                shots.append(dataclasses.replace(other, last=min(other.last, shot.first - 1)))
            if other.last > shot.last:
                shots.append(dataclasses.replace(other, first=max(other.first, shot.last + 1)))
        return dataclasses.replace(self, shots=tuple(shots))

    def with_palette(self, colors: Mapping[str, str] | Iterable[tuple[str, str]]) -> "Edits":
        """Replace the palette."""
        return dataclasses.replace(self, palette=tuple(dict(colors).items()))

    def to_json(self) -> str:
        from rehue.edits import serial

        return serial.to_json(self)

    @staticmethod
    def from_json(text: str | bytes, name: str = "the edits") -> "Edits":
        """Raises InputError, which calls the text `name`, if it is damaged, too new or past a limit."""
        from rehue.edits import serial

        return serial.from_json(text, name)

    @staticmethod
    def load(path: Path) -> "Edits":
        from rehue.edits import serial

        try:
            serial.check_size(path.stat().st_size, str(path))
            return serial.from_json(path.read_bytes(), str(path))
        except OSError as error:
            raise InputError(f"cannot read the edits {path}: {error.strerror}; check the path") from error

    def save(self, path: Path) -> None:
        """Atomically: a failure leaves the old file."""
        from rehue.files import write_bytes

        write_bytes(path, self.to_json().encode())


def _check_number(name: str, value: Any, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:  # type: ignore[operator]
        raise UsageError(f"{name} is {value!r:.40}; give a number from {low:g} to {high:g}")


def _place(value: Any) -> float:
    _check_number("a stroke's coordinate", value, -1e6, 1e6)
    return round(float(value), 5)


def _check_frame(frame: Any) -> None:
    if type(frame) is not int or abs(frame) > MAX_FRAME:
        raise UsageError(f"a frame is {frame!r:.40}; give a whole number up to {MAX_FRAME}")


def _check_range(first: Any, last: Any) -> None:
    _check_frame(first)
    _check_frame(last)
    if first > last:
        raise UsageError(f"a shot runs from {first} to {last}; give its first frame first")


def _color(color: Any) -> str:
    if not isinstance(color, str) or not re.fullmatch("#[0-9a-fA-F]{6}", color):
        raise UsageError(f"a color is {color!r:.40}; write it as #rrggbb")
    return color.lower()
