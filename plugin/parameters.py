"""The effect's parameters: the settings table, and those that only a host needs.

Projects store a parameter by its id and a choice by its position, so an id never changes and choices
are only appended. Flame cuts labels near 12 characters.
"""

import math
from dataclasses import dataclass
from typing import Any

from rehue.edits import VIEWS
from rehue.edits.document import DEFAULT_REACH
from rehue.errors import UsageError
from rehue.plugin.host import Host
from rehue.settings import TABLE, Setting, Settings

SPACES = ("auto", "rec709", "srgb", "linear", "acescg", "acescct", "davinci", "log", "named")
TOOLS = ("off", "brush", "protect", "eraser")
GROUPS = {
    "source_group": "Source",
    "strokes_group": "Strokes",
    "edits_group": "Edits",
    "engine_group": "Engine",
}
_FRAMES = (-(2**30), 2**30)
_TYPES = {"number": "d", "switch": "i", "choice": "i", "whole": "i", "file": "s", "text": "s", "color": "ddd"}


@dataclass(frozen=True)
class Parameter:
    id: str
    label: str
    kind: str
    """A kind of setting, or whole, color or button."""
    default: Any
    help: str
    group: str = ""
    range: tuple[float, float] = (0, 1)
    choices: tuple[str, ...] = ()


def _from_setting(setting: Setting) -> Parameter:
    common = setting.id, setting.label
    if setting.id == "colorspace":
        return Parameter(*common, "choice", setting.default, setting.help, "source_group", choices=SPACES)
    group = "engine_group" if setting.id in ("model", "device") else ""
    return Parameter(
        *common, setting.kind, setting.default, setting.help, group, setting.range, setting.choices
    )


def _group(group: str, *rows: tuple[Any, ...]) -> list[Parameter]:
    return [Parameter(row[0], row[1], row[2], row[3], row[4], group, *row[5:]) for row in rows]


# fmt: off
PARAMETERS = {parameter.id: parameter for parameter in [
    *map(_from_setting, TABLE),
    Parameter("view", "View", "choice", "result", "What to show. Deliver with result.", choices=VIEWS),
    *_group(
        "source_group",
        ("colorspace_name", "Space Name", "text", "", "An OpenColorIO name, used when Color Space is named."),
        ("source_file", "Source File", "file", "",
         "The clip's own file. It steadies the color in hosts that give effects one frame at a time."),
        ("frame_offset", "Frame Offset", "whole", 0,
         "Added to the host's frame number to give that of the edits and the source file.", _FRAMES),
    ),
    *_group(
        "strokes_group",
        ("tool", "Tool", "choice", "off", "What the pen does in the viewer.", (0, 1), TOOLS),
        ("color", "Color", "color", (0.75, 0.2, 0.2), "The brush's hue and strength."),
        ("size", "Size", "number", 2.0, "The brush's width, in percent of the picture's height.", (0.1, 20)),
        ("reach", "Reach", "number", DEFAULT_REACH, "How far a new stroke's color spreads."),
        ("previous_key", "Previous Key", "button", None, "Go to the previous key."),
        ("next_key", "Next Key", "button", None, "Go to the next key."),
        ("add_key", "Add Key", "button", None, "Make this frame a key. Drawing on it does so too."),
        ("delete_key", "Delete Key", "button", None, "Remove this frame's key and its strokes."),
    ),
    *_group(
        "edits_group",
        ("reference", "Reference", "file", "", "A color picture of the scene, whose colors the shot takes."),
        ("reference_frame", "Ref. Frame", "whole", 0, "The frame that the reference is matched to.", _FRAMES),
        ("edits_file", "Edits File", "file", "", "Used while the project holds no edits of its own."),
        ("import_edits", "Import", "button", None, "Replace the project's edits with those of Edits File."),
        ("export_file", "Export To", "file", "", "A new file for Export to write."),
        ("export_edits", "Export", "button", None, "Write the edits for the command line or another host."),
        ("edits", "Stored Edits", "text", "", "The edits as the project stores them. Do not type here."),
    ),
]}
# fmt: on
RENDERED = tuple(
    name
    for name, parameter in PARAMETERS.items()
    if parameter.kind != "button" and parameter.group != "strokes_group" and name != "export_file"
)
"""Those on which the picture depends."""


def read(host: Host, *names: str) -> dict[str, Any]:
    """Values at the action's time. A choice is its word."""
    wanted = [PARAMETERS[name] for name in names]
    answers = host.ask_all([("get_parameter", each.id, host.time, _TYPES[each.kind]) for each in wanted])
    return {each.id: _value(each, answer) for each, answer in zip(wanted, answers, strict=True)}


def settings_from(values: dict[str, Any]) -> Settings:
    chosen = {setting.id: values[setting.id] for setting in TABLE}
    if chosen["colorspace"] == "named":
        chosen["colorspace"] = values["colorspace_name"]
    return Settings(**chosen)


def _value(parameter: Parameter, answer: list[Any]) -> Any:
    if not answer:
        return parameter.default
    value = answer[0]
    match parameter.kind:
        case "number":  # A curve between two keyframes may overshoot.
            return (
                parameter.default
                if math.isnan(value)
                else min(max(value, parameter.range[0]), parameter.range[1])
            )
        case "choice" if 0 <= value < len(parameter.choices):
            return parameter.choices[value]
        case "choice":
            raise UsageError(f"{parameter.label} has a choice that this rehue lacks; choose again or upgrade")
        case "switch":
            return bool(value)
        case "color":
            return tuple(answer)
        case "file" | "text":  # Windows copies a path with quotes around it.
            return value.strip().strip('"')
    return value
