"""What the effect tells a host about itself. A host's scan runs this, so it loads no numeric library."""

from typing import Any

from rehue.plugin.host import OK, Host
from rehue.plugin.parameters import GROUPS, PARAMETERS, RENDERED, Parameter
from rehue.plugin.wire import Pipe

_COLOR_STYLE = "OfxImageEffectPropColourManagementStyle"
_TYPES = {
    "number": "Double",
    "whole": "Integer",
    "switch": "Boolean",
    "choice": "Choice",
    "file": "String",
    "text": "String",
    "color": "RGB",
    "button": "PushButton",
}
_SHOWN_FRAMES = (-1000, 1000)


def describe(host: Host) -> int:
    _set_all(
        host,
        "effect",
        OfxPropLabel="Colorize",
        OfxPropShortLabel="Colorize",
        OfxPropLongLabel="Colorize (rehue)",
        OfxPropPluginDescription="Colorizes black-and-white footage.",
        OfxImageEffectPluginPropGrouping="rehue",
        OfxImageEffectPropSupportedContexts=("OfxImageEffectContextFilter", "OfxImageEffectContextGeneral"),
        OfxImageEffectPropSupportedPixelDepths=[
            f"OfxBitDepth{each}" for each in ("Float", "Half", "Short", "Byte")
        ],
        OfxImageEffectPluginRenderThreadSafety="OfxImageEffectRenderFullySafe",
        OfxImageEffectPluginPropHostFrameThreading=0,
        OfxImageEffectPluginPropSingleInstance=0,
        OfxImageEffectPluginPropFieldRenderTwiceAlways=0,
        OfxImageEffectPropSupportsMultiResolution=1,
        OfxImageEffectPropSupportsTiles=0,
        OfxImageEffectPropMultipleClipDepths=0,
        OfxImageEffectPropTemporalClipAccess=1,
    )
    if host.get("host", _COLOR_STYLE, "") not in ("", "OfxImageEffectColourManagementNone"):
        host.set("effect", _COLOR_STYLE, "OfxImageEffectColourManagementFull")
        configs = "OfxImageEffectPropColourManagementAvailableConfigs"
        host.set("effect", configs, "ofx-native-v1.5_aces-v1.3_ocio-v2.3")
    if _has_overlays(host):
        version = 2 if host.ask("has_draw_suite") == [1] else 1
        host.tell("offer_overlay", "effect", f"OfxImageEffectPluginPropOverlayInteractV{version}")
    return OK


def describe_in_context(host: Host) -> int:
    for clip in ("Source", "Output"):
        host.tell("define_clip", clip)
        _set_all(
            host,
            "defined",
            OfxImageEffectPropSupportedComponents=("OfxImageComponentRGBA", "OfxImageComponentRGB"),
            OfxImageEffectPropSupportsTiles=0,
            OfxImageEffectPropTemporalClipAccess=int(clip == "Source"),
            OfxImageClipPropFieldExtraction="OfxFieldBoth",
        )
    has_overlays = _has_overlays(host)
    for group, label in {"": "", **GROUPS}.items():
        if group:
            host.tell("define_parameter", "OfxParamTypeGroup", group)
            _set_all(host, "defined", OfxPropLabel=label, OfxParamPropGroupOpen=int(group == "strokes_group"))
            # MLT passes on no secret parameter's value, so those that a render reads stay visible there.
            host.set("defined", "OfxParamPropSecret", int(group == "strokes_group" and not has_overlays))
        for parameter in PARAMETERS.values():
            if parameter.group == group:
                _define(host, parameter)
                is_hidden = parameter.id == "edits" if has_overlays else group == "strokes_group"
                host.set("defined", "OfxParamPropSecret", int(is_hidden))
    host.tell("define_parameter", "OfxParamTypePage", "controls")  # Flame shows only what is on a page.
    _set_all(host, "defined", OfxPropLabel="Colorize", OfxParamPropPageChild=list(PARAMETERS))
    return OK


ACTIONS = {"OfxActionDescribe": describe, "OfxImageEffectActionDescribeInContext": describe_in_context}


def record(action: str) -> bytes:
    """The calls of one of ACTIONS to a host with no optional features, for the shim to make without us."""

    class Unanswered(Pipe):
        def receive(self) -> list[Any]:
            return []

    pipe = Unanswered(-1)
    pipe.send("done", ACTIONS[action](Host(pipe, 0)), "")
    return bytes(pipe.outgoing)


def _has_overlays(host: Host) -> bool:
    return bool(host.get("host", "OfxImageEffectPropSupportsOverlays", 0))


def _set_all(host: Host, owner: str, **properties: Any) -> None:
    for name, value in properties.items():
        host.set(owner, name, *(value if isinstance(value, tuple | list) else [value]))


def _define(host: Host, parameter: Parameter) -> None:
    host.tell("define_parameter", f"OfxParamType{_TYPES[parameter.kind]}", parameter.id)
    properties: dict[str, Any] = {"OfxPropLabel": parameter.label, "OfxParamPropHint": parameter.help}
    if parameter.group:
        properties["OfxParamPropParent"] = parameter.group
    if parameter.kind != "button":
        properties |= {
            "OfxParamPropDefault": parameter.default,
            "OfxParamPropAnimates": int(parameter.kind == "number" and parameter.id in RENDERED),
            "OfxParamPropEvaluateOnChange": int(parameter.id in RENDERED),
        }
    if parameter.kind in ("number", "whole"):  # Resolve needs both ranges.
        is_whole = parameter.kind == "whole"
        low, high = parameter.range if is_whole else map(float, parameter.range)
        shown = _SHOWN_FRAMES if is_whole else (low, high)
        properties |= {"OfxParamPropMin": low, "OfxParamPropMax": high}
        properties |= {"OfxParamPropDisplayMin": shown[0], "OfxParamPropDisplayMax": shown[1]}
        if not is_whole:
            properties |= {"OfxParamPropIncrement": 0.01, "OfxParamPropDefault": float(parameter.default)}
    elif parameter.kind == "choice":
        properties["OfxParamPropChoiceOption"] = parameter.choices
        properties["OfxParamPropDefault"] = parameter.choices.index(parameter.default)
    elif parameter.kind == "file":
        properties["OfxParamPropStringMode"] = "OfxParamStringIsFilePath"
        properties["OfxParamPropStringFilePathExists"] = int(parameter.id != "export_file")
    _set_all(host, "defined", **properties)
