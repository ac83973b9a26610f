"""The viewer: drawing the frame's strokes, and taking new ones from the pen."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rehue.edits.document import MAX_POINTS, Point, Stroke
from rehue.plugin import instances, parameters
from rehue.plugin.host import DEFAULT, OK, Host
from rehue.plugin.tools import Editor

_KINDS = {"brush": "color", "protect": "protect", "eraser": "erase"}
_WHITE, _BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)
_CIRCLE = [(math.cos(step * math.tau / 32), math.sin(step * math.tau / 32)) for step in range(33)]
_SMALLEST_STEP = 0.002
_WIDEST_LINE = 8.0
"""In screen pixels. OpenGL need draw no wider, and the picture beneath must stay visible."""


class Canvas(NamedTuple):
    """The source's picture in the host's canonical coordinates, where y points up."""

    left: float
    top: float
    width: float
    height: float

    def share(self, x: float, y: float) -> Point:
        return (x - self.left) / self.width, (self.top - y) / self.height

    def places(self, points: Iterable[Point]) -> list[float]:
        return [each for x, y in points for each in (self.left + x * self.width, self.top - y * self.height)]

    def circle(self, center: Point, radius: float) -> list[Point]:
        return [
            (center[0] + x * radius * self.height / self.width, center[1] + y * radius) for x, y in _CIRCLE
        ]


def _canvas(host: Host) -> Canvas | None:
    left, bottom, right, top = host.ask("region", "Source", host.time) or (0, 0, 0, 0)
    return Canvas(left, top, right - left, top - bottom) if right > left and top > bottom else None


def _brush(host: Host, points: Iterable[Point]) -> Stroke | None:
    """A stroke of the panel's tool."""
    tool = parameters.read(host, "tool", "color", "size", "reach")
    if tool["tool"] == "off":
        return None
    gamma = 1 / 2.2 if host.works_in_linear else 1
    codes = bytes(round(255 * min(max(value, 0), 1) ** gamma) for value in tool["color"])
    kind: Any = _KINDS[tool["tool"]]
    return Stroke(tuple(points), f"#{codes.hex()}", tool["size"] / 200, tool["reach"], kind)


def _create(host: Host) -> int:
    host.set("overlay", "OfxInteractPropSlaveToParam", "edits", "edits_file", "tool", "color", "size")
    return OK


def _follow_pen(host: Host) -> Point | None:
    """Where the pen is on the picture, if a tool is chosen."""
    canvas = _canvas(host) if parameters.read(host, "tool")["tool"] != "off" else None
    instance = instances.find(host.effect)
    instance.pen = canvas and canvas.share(*host.get("in", "OfxInteractPropPenPosition", (0.0, 0.0)))
    if instance.pen:
        host.tell("redraw")
    return instance.pen


def _pen_down(host: Host) -> int:
    pen = _follow_pen(host)
    instances.find(host.effect).stroke = [pen] if pen else []
    return OK if pen else DEFAULT


def _pen_motion(host: Host) -> int:
    pen, points = _follow_pen(host), instances.find(host.effect).stroke
    if pen and 0 < len(points) < MAX_POINTS and math.dist(pen, points[-1]) > _SMALLEST_STEP:
        points.append(pen)
    return OK if points else DEFAULT


def _pen_up(host: Host) -> int:
    if _pen_motion(host) != OK:
        return DEFAULT
    instance = instances.find(host.effect)
    points, instance.stroke = instance.stroke, []
    if (stroke := _brush(host, points)) and (canvas := _canvas(host)):
        Editor(host).draw(stroke, canvas.width / canvas.height)
    return OK


def _lose_focus(host: Host) -> int:
    instances.find(host.effect).pen = None
    return DEFAULT


def _draw(host: Host) -> int:
    instance, canvas = instances.find(host.effect), _canvas(host)
    brush = _brush(host, instance.stroke or [instance.pen or (0, 0)])
    if not canvas or not brush:
        return DEFAULT
    editor = Editor(host)
    keys, key = editor.edits.keys, editor.edits.key_at(editor.frame)
    screen_pixel = host.get("in", "OfxInteractPropPixelScale", (1.0, 1.0))[1] or 1.0
    gamma = 2.2 if host.works_in_linear else 1

    def line(points: Iterable[Point], color: Iterable[float], width: float) -> None:
        places = canvas.places(points)
        host.tell("draw_line", *_BLACK, width + 2, *places)
        host.tell("draw_line", *color, width, *places)

    for stroke in (*(key.strokes if key else ()), *([brush] if instance.stroke else [])):
        if stroke.kind == "erase" and stroke is not brush:
            continue
        own = [(code / 255) ** gamma for code in bytes.fromhex(stroke.color[1:])]
        width = min(max(2 * stroke.radius * canvas.height / screen_pixel, 1.0), _WIDEST_LINE)
        is_dot = len(stroke.points) == 1
        points = canvas.circle(stroke.points[0], stroke.radius / 2) if is_dot else stroke.points
        line(points, own if stroke.kind == "color" else _WHITE, width)
    if instance.pen:
        line(canvas.circle(instance.pen, brush.radius), _WHITE, 1.0)
    caption = f"Key {keys.index(key) + 1} of {len(keys)}" if key else f"No key here ({len(keys)} in all)"
    host.tell("draw_text", *_WHITE, *canvas.places([(0.01, 0.02)]), caption)
    return OK


ACTIONS: dict[str, Callable[[Host], int]] = {
    "OfxActionDescribe": lambda host: OK,
    "OfxActionCreateInstance": _create,
    "OfxActionDestroyInstance": lambda host: OK,
    "OfxInteractActionDraw": _draw,
    "OfxInteractActionPenDown": _pen_down,
    "OfxInteractActionPenMotion": _pen_motion,
    "OfxInteractActionPenUp": _pen_up,
    "OfxInteractActionLoseFocus": _lose_focus,
}
