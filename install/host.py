"""A small OpenFX host, which loads the real binary through its C interface to render a frame.

`rehue doctor` uses it as it is. The tests build the quirks of real hosts on it.
"""

import ctypes
import itertools
import platform
import sys
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_void_p
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rehue.arrays import Array

OK, FAILED, UNKNOWN, BAD_INDEX = 0, 1, 3, 10
Entry = CFUNCTYPE(c_int, c_char_p, c_void_p, c_void_p, c_void_p)
Properties = dict[str, list[Any]]
Function = tuple[Any, ...]
"""A suite's function, followed by the C types of its arguments."""

_DEPTHS = {"uint8": "Byte", "uint16": "Short", "float16": "Half", "float32": "Float"}
_VALUE_TYPES: dict[type, Any] = {float: c_double, int: c_int, bytes: c_char_p}
_IS_APPLE_ARM = sys.platform == "darwin" and platform.machine() == "arm64"


class _Plugin(ctypes.Structure):
    _fields_ = (
        ("api", c_char_p),
        ("api_version", c_int),
        ("identifier", c_char_p),
        ("version", c_int * 2),
        ("set_host", CFUNCTYPE(None, c_void_p)),
        ("entry", Entry),
    )


@dataclass
class Effect:
    """A descriptor or an instance. Its fields hold handles of property sets."""

    handle: int
    properties: int
    clips: dict[str, int] = field(default_factory=dict)
    parameters: dict[str, int] = field(default_factory=dict)
    source: Callable[[float], Array | None] = lambda time: None
    """Pixels with the top row first."""
    is_aborted: bool = False


class SmallHost:
    def __init__(self, binary: Path, **properties: Any) -> None:
        self.objects: dict[int, Any] = {}
        self.messages: list[str] = []
        self.outputs: dict[tuple[int, float], Array] = {}
        self._handles, self._kept = itertools.count(8, 8), []  # type: ignore[var-annotated]
        self.properties = self.new_set(**{"OfxImageEffectPropTemporalClipAccess": 1} | properties)
        self._tables = {name: self._table(functions) for name, functions in self.suites().items()}
        self._host = self._table([self.properties, (self._fetch_suite, c_void_p, c_char_p, c_int)], c_void_p)
        self.library = ctypes.CDLL(str(binary))
        self.library.OfxGetPlugin.restype = POINTER(_Plugin)
        self.plugin = self.library.OfxGetPlugin(0).contents
        self.plugin.set_host(self._host)
        self.action("OfxActionLoad")
        self.descriptor = self.describe()

    def close(self) -> None:
        self.action("OfxActionUnload")

    def action(self, name: str, effect: Effect | None = None, out: int | None = None, **given: Any) -> int:
        arguments = self.new_set(**given)
        try:
            return int(self.plugin.entry(name.encode(), effect and effect.handle, arguments, out))
        finally:
            del self.objects[arguments]

    def describe(self) -> Effect:
        effect = self._new_effect()
        self.action("OfxActionDescribe", effect)
        context = {"OfxImageEffectPropContext": "OfxImageEffectContextFilter"}
        self.action("OfxImageEffectActionDescribeInContext", effect, None, **context)
        return effect

    def create(self, source: Callable[[float], Array | None]) -> Effect:
        effect = self._new_effect()
        effect.source = source
        for name in self.descriptor.clips:
            effect.clips[name] = self.new_set(OfxPropName=name, effect=effect.handle)
        for name, described in self.descriptor.parameters.items():
            properties = self.objects[described]
            effect.parameters[name] = self.register(
                {**properties, "value": properties.get("OfxParamPropDefault")}
            )
        self.action("OfxActionCreateInstance", effect)
        return effect

    def render(self, effect: Effect, time: float, out: Array, **given: Any) -> int:
        self.outputs[effect.handle, time] = out
        try:
            return self.action("OfxImageEffectActionRender", effect, OfxPropTime=float(time), **given)
        finally:
            del self.outputs[effect.handle, time]

    def register(self, thing: object) -> int:
        self.objects[handle := next(self._handles)] = thing
        return handle

    def new_set(self, **properties: Any) -> int:
        return self.register({name: as_values(value) for name, value in properties.items()})

    def image_properties(self, effect: Effect, clip: str, time: float) -> dict[str, Any] | None:
        pixels = self.outputs.get((effect.handle, time)) if clip == "Output" else effect.source(time)
        if pixels is None:
            return None
        height, width, channels = pixels.shape
        return {
            "pixels": [pixels],
            "OfxImagePropData": pixels[-1].ctypes.data,
            "OfxImagePropRowBytes": -pixels.strides[0],
            "OfxImagePropBounds": [0, 0, width, height],
            "OfxImageEffectPropPixelDepth": f"OfxBitDepth{_DEPTHS[pixels.dtype.name]}",
            "OfxImageEffectPropComponents": f"OfxImageComponent{'RGBA'[:channels]}",
        }

    def value(self, parameter: Properties, time: float) -> list[Any]:
        return parameter["value"]

    def suites(self) -> dict[tuple[bytes, int], list[Function | None]]:
        """Each suite's functions in the order of its table, with None for those that the shim never calls."""
        handle, text, out = c_void_p, c_char_p, POINTER(c_void_p)
        kinds = (c_void_p, c_char_p, c_double, c_int)
        message = (self._message, handle, text, text, text, *_variadic(4, text))
        return {
            (b"OfxPropertySuite", 1): [
                *[(self._set, handle, text, c_int, kind) for kind in kinds],
                *[None] * 4,
                *[(self._get, handle, text, c_int, POINTER(kind)) for kind in kinds],
            ],
            (b"OfxImageEffectSuite", 1): [
                (lambda effect, found: _answer(found, self.objects[effect].properties), handle, out),
                (lambda effect, found: _answer(found, effect), handle, out),
                (self._define_clip, handle, text, out),
                (lambda *given: self._find("clips", *given), handle, text, out, out),
                None,
                (self._fetch_image, handle, c_double, c_void_p, out),
                (lambda image: OK if self.objects.pop(image) else FAILED, handle),
                (lambda *_: FAILED, handle, c_double, c_void_p),
                (lambda effect: self.objects[effect].is_aborted, handle),
            ],
            (b"OfxParameterSuite", 1): [
                (self._define_parameter, handle, text, text, out),
                (lambda *given: self._find("parameters", *given), handle, text, out, out),
                *[None] * 3,
                (self._get_value, handle, c_double, *_variadic(1, *[c_void_p] * 3)),
                *[None] * 12,
            ],
            (b"OfxMessageSuite", 1): [message],
        }

    def _table(self, functions: list[Any], result: Any = c_int) -> Any:
        slots = [
            CFUNCTYPE(result, *each[1:])(each[0]) if isinstance(each, tuple) else each for each in functions
        ]
        self._kept.append(slots)
        return (c_void_p * len(slots))(*[ctypes.cast(slot, c_void_p) for slot in slots])

    def _new_effect(self) -> Effect:
        effect = Effect(0, self.new_set())
        effect.handle = self.register(effect)
        return effect

    def _fetch_suite(self, _host: int, name: bytes, version: int) -> int | None:
        table = self._tables.get((name, version))
        return table and ctypes.addressof(table)

    def _set(self, owner: int, name: bytes, index: int, value: Any) -> int:
        self.objects[owner].setdefault(name.decode(), [])[index : index + 1] = [value]
        return OK

    def _get(self, owner: int, name: bytes, index: int, found: Any) -> int:
        values = self.objects[owner].get(name.decode())
        return (
            UNKNOWN if values is None else _answer(found, values[index]) if index < len(values) else BAD_INDEX
        )

    def _define_clip(self, effect: int, name: bytes, found: Any) -> int:
        return _answer(found, self.objects[effect].clips.setdefault(name.decode(), self.new_set()))

    def _define_parameter(self, effect: int, kind: bytes, name: bytes, found: Any) -> int:
        parameter = self.new_set(OfxParamPropType=kind, OfxPropName=name)
        return _answer(found, self.objects[effect].parameters.setdefault(name.decode(), parameter))

    def _find(self, kind: str, effect: int, name: bytes, found: Any, properties: Any) -> int:
        handle = getattr(self.objects[effect], kind).get(name.decode())
        return UNKNOWN if handle is None else _answer(found, handle) or _answer(properties, handle)

    def _fetch_image(self, clip: int, time: float, _region: int, found: Any) -> int:
        (effect,), (name,) = self.objects[clip]["effect"], self.objects[clip]["OfxPropName"]
        properties = self.image_properties(self.objects[effect], name.decode(), time)
        return FAILED if properties is None else _answer(found, self.new_set(**properties))

    def _get_value(self, parameter: int, time: float, *places: int) -> int:
        for value, place in zip(self.value(self.objects[parameter], time), places[-3:], strict=False):
            _VALUE_TYPES[type(value)].from_address(place).value = value
        return OK

    def _message(self, _effect: int, _kind: bytes, _id: bytes, form: bytes, *arguments: Any) -> int:
        self.messages.append((form % arguments[-1]).decode(errors="replace"))
        return OK


def as_values(value: Any) -> list[Any]:
    values = value if isinstance(value, list | tuple) else [value]
    return [each.encode() if isinstance(each, str) else each for each in values]


def probe(binary: Path) -> str | None:
    """Render a grey picture. Returns what is wrong, or None if it came back in color."""
    ramp = np.add.outer(np.linspace(0.8, 0.3, 90), 0.1 * np.sin(np.arange(160) / 7)).astype(np.float32)
    grey = np.dstack([ramp, ramp, ramp, np.ones_like(ramp)])
    host, out = SmallHost(binary), np.zeros_like(grey)
    try:
        effect = host.create(lambda time: grey if 0 <= time < 3 else None)
        host.objects[effect.parameters["warmth"]]["value"] = [
            1.0
        ]  # Color, whatever the model makes of a ramp.
        if host.render(effect, 1, out) != OK:
            return host.messages[-1].removeprefix("rehue: ") if host.messages else "the render failed"
    finally:
        host.close()
    return None if np.ptp(out[..., :3], axis=2).max() > 0.01 else "the frame came back grey; install again"


def _answer(place: Any, value: Any) -> int:
    place[0] = value
    return OK


def _variadic(registers_taken: int, *types: Any) -> tuple[Any, ...]:
    """Apple's ARM passes variadic arguments on the stack, where those after the eighth also lie."""
    return (*[c_void_p] * (8 - registers_taken), *types) if _IS_APPLE_ARM else types
