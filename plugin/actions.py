"""The host's actions, each sent to what answers it. Only a frame's own actions load the engine."""

import functools
import logging
import sys
from collections.abc import Callable

from rehue.errors import RehueError
from rehue.plugin import describe, instances, overlay, parameters, stored, tools
from rehue.plugin.host import DEFAULT, FAILED, OK, Host
from rehue.plugin.wire import Closed

log = logging.getLogger(__name__)

_RENDER = "OfxImageEffectActionRender"
_USERS_OWN = ("OfxActionInstanceChanged", "OfxInteractActionPenUp")


def perform(host: Host, name: str, is_overlay: bool) -> tuple[int, str]:
    """The action's status, and for a failed render the reason, which the shim draws on the frame."""
    action = (overlay.ACTIONS if is_overlay else _ACTIONS).get(name)
    try:
        return action(host) if action else DEFAULT, ""
    except Closed:
        raise
    except RehueError as error:
        reason = str(error)
        _log_once(reason)
    except MemoryError:
        reason = "there is not enough memory; close other programs or render fewer frames at once"
        _log_once(reason)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}; run rehue doctor"
        log.exception("%s failed", name)
    if name == _RENDER:
        return FAILED, reason
    if name in _USERS_OWN:
        host.tell("message", "OfxMessageError", f"rehue: {reason}")
        return FAILED, ""
    return DEFAULT, ""  # The host then goes on to the render, which shows what is wrong.


@functools.lru_cache(1)
def _log_once(reason: str) -> None:
    log.error("%s", reason)


def _start_afresh(host: Host) -> int:
    instances.forget(host.effect)
    return OK


def _clip_preferences(host: Host) -> int:
    host.set("out", "OfxImageEffectFrameVarying", 1)  # Edits belong to frames, even those of a still.
    return OK


def _output_colorspace(host: Host) -> int:
    host.set("out", "OfxImageClipPropColourspace", "OfxColourspace_Source")
    return OK


def _is_identity(host: Host) -> int:
    values = parameters.read(host, "amount", "view")
    if values["view"] != "source":
        if values["amount"] > 0 or values["view"] != "result":
            return DEFAULT
        shots = stored.current(parameters.read(host, "edits", "edits_file")).shots
        if any("amount" in dict(shot.settings) for shot in shots):
            return DEFAULT
    host.set("out", "OfxPropName", "Source")
    host.set("out", "OfxPropTime", host.time)
    return OK


def _begin_sequence(host: Host) -> int:
    first, last = host.get("in", "OfxImageEffectPropFrameRange", (0.0, 0.0))
    instance = instances.find(host.effect)
    if last > first and not host.get("in", "OfxPropIsInteractive", 1) and host.has_neighbors:
        instance.forget_frames()
        instance.is_delivering = True
    return OK


def _end_sequence(host: Host) -> int:
    instances.find(host.effect).is_delivering = False
    return OK


def _frames_needed(host: Host) -> int:
    from rehue.plugin import render

    return render.frames_needed(host)


def _render(host: Host) -> int:
    from rehue.plugin import render

    return render.render(host)


def _purge(host: Host) -> int:
    if "rehue.plugin.render" in sys.modules:
        from rehue.plugin import render

        render.purge()
    return OK


_ACTIONS: dict[str, Callable[[Host], int]] = {
    **describe.ACTIONS,
    "OfxActionCreateInstance": _start_afresh,
    "OfxActionDestroyInstance": _start_afresh,
    "OfxActionInstanceChanged": tools.changed,
    "OfxActionPurgeCaches": _purge,
    "OfxImageEffectActionGetClipPreferences": _clip_preferences,
    "OfxImageEffectActionGetOutputColourspace": _output_colorspace,
    "OfxImageEffectActionIsIdentity": _is_identity,
    "OfxImageEffectActionBeginSequenceRender": _begin_sequence,
    "OfxImageEffectActionEndSequenceRender": _end_sequence,
    "OfxImageEffectActionGetFramesNeeded": _frames_needed,
    _RENDER: _render,
}
