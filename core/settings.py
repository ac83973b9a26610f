"""The one table of settings, from which the host's parameters, the flags and the reference page come.

Host projects and edits files store a setting by its id and a choice by its position, so an id never
changes and choices are only appended. This module loads no numeric library: hosts read it while scanning.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

from rehue.errors import UsageError


@dataclass(frozen=True)
class Setting:
    id: str
    label: str
    kind: Literal["number", "switch", "choice", "file", "text"]
    default: Any
    help: str
    range: tuple[float, float] = (0, 1)
    choices: tuple[str, ...] = ()

    def check(self, value: Any) -> None:
        low, high = self.range
        if self.kind == "number" and (isinstance(value, bool | str | None) or not low <= value <= high):
            raise UsageError(f"{self.id} is {value!r}; give a number from {low:g} to {high:g}")
        if self.kind == "choice" and value not in self.choices:
            raise UsageError(f"{self.id} is {value!r}; choose one of {', '.join(self.choices)}")
        if self.kind == "switch" and not isinstance(value, bool):
            raise UsageError(f"{self.id} is {value!r}; give true or false")


def _setting(label: str, kind: str, default: Any, help: str, **limits: Any) -> Any:
    return dataclasses.field(default=default, metadata={"label": label, "kind": kind, "help": help, **limits})


@dataclass(frozen=True)
class Settings:
    amount: float = _setting("Amount", "number", 1.0, "Mix from the source (0) to full color (1).")
    saturation: float = _setting("Saturation", "number", 1.0, "Strength of the color.", range=(0, 3))
    warmth: float = _setting("Warmth", "number", 0.0, "Shift toward blue (-1) or amber (1).", range=(-1, 1))
    shadows: float = _setting("Neutral Dark", "number", 0.25, "How far up the shadows are kept neutral.")
    quality: str = _setting(
        "Quality",
        "choice",
        "normal",
        "Draft is quicker. Best is steadier, and slower after a jump.",
        choices=("draft", "normal", "best"),
    )
    recolor: bool = _setting("Recolor", "switch", False, "Also colorize footage that is already in color.")
    model: str = _setting("Model", "file", "", "A model made by rehue train, in place of the default.")
    device: str = _setting(
        "Device", "choice", "auto", "Auto takes CUDA where it works.", choices=("auto", "cpu", "cuda")
    )
    colorspace: str = _setting(
        "Color Space", "text", "auto", "The source's color space. Auto asks the host or the file."
    )

    def __post_init__(self) -> None:
        for setting in TABLE:
            setting.check(getattr(self, setting.id))


TABLE = tuple(
    Setting(id=field.name, default=field.default, **field.metadata) for field in dataclasses.fields(Settings)
)
