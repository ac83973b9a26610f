"""A test host with the quirks that docs/hosts.md lists for real ones, and a fake pen.

It loads the compiled shim through the C interface. What a real host would punish goes in `violations`.
"""

import contextlib
import ctypes
import json
import threading
import zlib
from ctypes import POINTER, c_char_p, c_double, c_float, c_int, c_void_p
from dataclasses import dataclass

import numpy as np

from rehue.color.lab import linear_to_srgb, srgb_to_linear
from rehue.install.host import FAILED, OK, Entry, SmallHost, as_values

DEFAULT = 14


@dataclass(frozen=True)
class Profile:
    name: str = "test"
    depth: str = "float32"
    channels: int = 4
    linear: bool = False
    premultiplied: bool = False
    temporal: bool = True
    overlay: str | None = "suite"
    start: int = 0
    """The time of the clip's first frame."""
    stated_range: tuple | None = None
    holds_ends: bool = False
    identifiers: bool = False
    bottom_up: bool = True
    padding: int = 0
    corner: tuple = (0, 0)
    stated_scale: float = 1.0
    manages_color: bool = False


PROFILES = {
    "resolve": Profile("DaVinciResolve", start=6975, stated_range=(0.0, 1999.0)),
    "nuke": Profile("uk.co.thefoundry.nuke", linear=True, premultiplied=True, start=1, identifiers=True,
                    corner=(-7, 3), overlay="gl"),
    "flame": Profile("com.autodesk.flame", "float16", 3, start=1, holds_ends=True, padding=3),
    "natron": Profile("fr.inria.Natron", linear=True, premultiplied=True, overlay="gl", identifiers=True),
    "vegas": Profile("com.sonycreativesoftware.vegas", "uint8", overlay=None, stated_scale=0.5, padding=5),
    "fusion": Profile("com.eyeonline.Fusion", "uint16", stated_scale=0.25, overlay="gl"),
    "mlt": Profile("MLT", "uint8", temporal=False, overlay=None, bottom_up=False),
}  # fmt: skip


class QuirkyHost(SmallHost):
    def __init__(self, binary, profile=None):
        self.profile = profile = profile or Profile()
        self.violations, self.fetched, self.drawn, self.undo_steps = [], [], [], []
        self.image_changes = {}
        self.time, self.kept_message, self._open_edit = float(profile.start), None, None
        self._local, self._images, self._sizes = threading.local(), set(), {}
        color = {"OfxImageEffectPropColourManagementStyle": "OfxImageEffectColourManagementFull"}
        super().__init__(
            binary,
            OfxPropName=profile.name,
            OfxImageEffectPropTemporalClipAccess=int(profile.temporal),
            OfxImageEffectPropSupportsOverlays=int(bool(profile.overlay)),
            **color if profile.manages_color else {},
        )

    def action(self, name, effect=None, out=None, **given):
        with self._doing(name):
            return super().action(name, effect, out, **given)

    @contextlib.contextmanager
    def _doing(self, name):
        outer, self._local.action = getattr(self._local, "action", None), name
        try:
            yield
        finally:
            self._local.action = outer

    def add(self, frames, rate=24.0, space=None, **values):
        """An instance on a list of frames in the host's own form, which may be changed afterwards."""
        start = self.profile.start

        def source(time):
            index = int(np.floor(time - start))
            if self.profile.holds_ends:
                index = min(max(index, 0), len(frames) - 1)
            if not 0 <= index < len(frames):
                return None
            return frames[index](time) if callable(frames[index]) else frames[index]

        effect = self.create(source)
        clip = self.objects[effect.clips["Source"]]
        clip["OfxImageEffectPropFrameRate"] = [rate]
        if self.profile.temporal:
            stated = self.profile.stated_range or (float(start), start + len(frames) - 1.0)
            clip["OfxImageEffectPropFrameRange"] = list(stated)
        if space:
            clip["OfxImageClipPropColourspace"] = as_values(space)
        self._sizes[effect.handle] = next((each.shape for each in frames if not callable(each)), None)
        self.set(effect, **values)
        return effect

    def native(self, grey):
        """8-bit sRGB, grey or RGB, in the host's own form.

        Floats are scaled as the engine scales bytes, since the 8-bit encoder magnifies a last bit.
        """
        rgb = np.broadcast_to(grey, (*grey.shape[:2], 3)) * (1 / np.float32(255))
        rgba = np.dstack([srgb_to_linear(rgb) if self.profile.linear else rgb, np.ones(rgb.shape[:2])])
        kind = np.dtype(self.profile.depth)
        scaled = np.rint(rgba * np.iinfo(kind).max) if kind.kind == "u" else rgba
        return scaled[..., : self.profile.channels].astype(kind)

    def codes(self, pixels):
        """The host's form as sRGB from 0 to 255."""
        rgb = pixels[..., :3].astype(np.float32) / (
            np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
        )
        return (linear_to_srgb(rgb) if self.profile.linear else rgb) * 255

    def laid_out(self, shape, kind):
        height, width, channels = shape
        rows = np.full((height, width + self.profile.padding, channels), 7, kind)
        return rows[:: -1 if self.profile.bottom_up else 1, :width]

    def frame(self, effect, index, expect=OK, shape=None, **given):
        """Render as a host does: ask which frames are needed, then render."""
        time = float(self.profile.start + index)
        if self.profile.temporal:
            needed = self.ask("OfxImageEffectActionGetFramesNeeded", effect, OfxPropTime=time)
            ends = needed.get("OfxImageClipPropFrameRange_Source", [time, time])
        else:
            self.action("OfxActionLoad")
            self.describe()
            ends = [time, time]
        outer = getattr(self._local, "render", None)
        self._local.render = time, list(zip(ends[::2], ends[1::2], strict=True))
        out = self.laid_out(shape or self._sizes[effect.handle], self.profile.depth)
        given = {"OfxImageEffectPropRenderScale": [self.profile.stated_scale] * 2} | given
        try:
            status = self.render(effect, time, out, **given)
        finally:
            self._local.render = outer
        assert status == expect, self.kept_message
        assert not any(thread == threading.get_ident() for _, thread in self._images) or outer, (
            "an image is held"
        )
        assert not self.violations
        assert (out.base[:, out.shape[1] :] == 7).all(), "the padding was written"
        return out

    def ask(self, name, effect, **given):
        out = self.new_set()
        return self.objects[out] if self.action(name, effect, out, **given) == OK else {}

    def image_properties(self, effect, clip, time):
        if self._local.action != "OfxImageEffectActionRender":
            self.violations.append(f"a fetch during {self._local.action}")
            return None
        now, needed = self._local.render
        if not self.profile.temporal:
            time = now
        if not any(first <= time <= last for first, last in needed):
            self.violations.append(f"time {time} was not among those needed, {needed}")
        properties = super().image_properties(effect, clip, time)
        if properties is None:
            return None
        (pixels,) = properties["pixels"]
        if clip == "Source":
            self.fetched.append(time - self.profile.start)
            pixels = self.stored(pixels)
            if self.profile.identifiers:
                properties["OfxImagePropUniqueIdentifier"] = self.identifier(pixels)
        (left, bottom), (height, width, _) = self.profile.corner, pixels.shape
        alpha = "Premultiplied" if self.profile.premultiplied else "UnPremultiplied"
        return properties | {
            "pixels": [pixels],
            "OfxImagePropData": pixels[-1].ctypes.data,
            "OfxImagePropRowBytes": -pixels.strides[0],
            "OfxImagePropBounds": [left, bottom, left + width, bottom + height],
            "OfxImageEffectPropPreMultiplication": f"OfxImageAlpha{alpha}",
            **self.image_changes,
        }

    def stored(self, pixels):
        copy = self.laid_out(pixels.shape, pixels.dtype)
        copy[:] = pixels
        return copy

    def identifier(self, pixels):
        return str(zlib.crc32(pixels.tobytes()))

    def value(self, parameter, time):
        if not self.profile.temporal and parameter.get("OfxParamPropSecret") == [1]:
            return parameter["OfxParamPropDefault"]
        return [each(time) if callable(each) else each for each in parameter["value"]]

    def get(self, effect, name):
        value = self.objects[effect.parameters[name]]["value"][0]
        return value.decode() if isinstance(value, bytes) else value

    def set(self, effect, **values):
        for name, value in values.items():
            parameter = self.objects[effect.parameters[name]]
            options = parameter.get("OfxParamPropChoiceOption")
            if options and isinstance(value, str):
                value = options.index(value.encode())
            parameter["value"] = as_values(str(value) if hasattr(value, "parent") else value)

    def press(self, effect, name, reason="OfxChangeUserEdited"):
        given = {"OfxPropName": name, "OfxPropTime": self.time, "OfxPropChangeReason": reason}
        return self.action("OfxActionInstanceChanged", effect, **given)

    def go_to(self, index):
        self.time = float(self.profile.start + index)

    def undo(self):
        for parameter, value in reversed(self.undo_steps.pop()):
            parameter["value"] = value

    def save(self, effect):
        parameters = {name: self.objects[handle]["value"] for name, handle in effect.parameters.items()}
        return json.dumps({name: value for name, value in parameters.items() if value}, default=bytes.decode)

    def load(self, frames, project):
        return self.add(frames, **json.loads(project))

    def overlay(self, effect, name, **given):
        described = self.objects[self.descriptor.properties]
        version = {"suite": 2, "gl": 1}[self.profile.overlay]
        entry = Entry(described[f"OfxImageEffectPluginPropOverlayInteractV{version}"][0])
        overlay = self.new_set(OfxPropEffectInstance=effect.handle)
        if self.profile.overlay == "suite":
            given["OfxInteractPropDrawContext"] = overlay
        arguments = self.new_set(OfxPropTime=self.time, OfxInteractPropPixelScale=[1.0, 1.0], **given)
        with self._doing(name):
            return entry(name.encode(), overlay, arguments, None)

    def canonical(self, effect, x, y):
        """From shares of the picture, counted from its top left."""
        left, bottom, right, top = self.region(effect)
        return [left + x * (right - left), top - y * (top - bottom)]

    def region(self, effect):
        (left, bottom), (height, width, _) = self.profile.corner, self._sizes[effect.handle]
        aspect = self.image_changes.get("OfxImagePropPixelAspectRatio", 1.0)
        rows = 2 if self.image_changes.get("OfxImagePropField") in ("OfxFieldLower", "OfxFieldUpper") else 1
        return left * aspect, float(bottom), (left + width) * aspect, float(bottom + height * rows)

    def pen(self, effect, *points):
        """Press at the first point, drag through the rest, and lift. Returns the statuses."""
        moves = [("Down", points[0]), *[("Motion", point) for point in points[1:]], ("Up", points[-1])]
        return {
            self.overlay(
                effect, f"OfxInteractActionPen{move}", OfxInteractPropPenPosition=self.canonical(effect, *at)
            )
            for move, at in moves
        }

    def suites(self):
        suites, handle, text = super().suites(), c_void_p, c_char_p
        effect, parameter = suites[b"OfxImageEffectSuite", 1], suites[b"OfxParameterSuite", 1]
        effect[6] = (self._release, handle)
        effect[7] = (self._region, handle, c_double, POINTER(c_double))
        parameter[8] = (self._set_value, handle, c_void_p)
        parameter[16:] = [(self._begin_edit, handle, text), (self._end_edit, handle)]
        suites[b"OfxMessageSuite", 2] = [
            *suites[b"OfxMessageSuite", 1],
            (lambda *given: self._keep((given[3] % given[4]).decode()), handle, text, text, text, text),
            (lambda _: self._keep(None), handle),
        ]
        suites[b"OfxTimeLineSuite", 1] = [
            None,
            (lambda _, time: setattr(self, "time", time) or OK, handle, c_double),
        ]
        suites[b"OfxInteractSuite", 1] = [
            None,
            (lambda _: OK, handle),
            (self._itself, handle, POINTER(c_void_p)),
        ]
        if self.profile.overlay == "suite":
            suites[b"OfxDrawSuite", 1] = [
                None,
                (lambda _, rgba: self._note("color", rgba[:3]), handle, POINTER(c_float)),
                (lambda _, width: self._note("width", width), handle, c_float),
                None,
                (
                    lambda _, __, points, count: self._note("line", points[: 2 * count]),
                    handle,
                    c_int,
                    POINTER(c_double),
                    c_int,
                ),
                (lambda _, words, __, ___: self._note("text", words.decode()), handle, text, c_void_p, c_int),
            ]
        return suites

    def _note(self, *drawing):
        self.drawn.append(drawing)
        return OK

    def _keep(self, message):
        self.kept_message = message
        return OK

    def _itself(self, overlay, found):
        found[0] = overlay
        return OK

    def _fetch_image(self, clip, time, region, found):
        status = super()._fetch_image(clip, time, region, found)
        if status == OK:
            self._images.add((found[0], threading.get_ident()))
        return status

    def _release(self, image):
        self._images.remove((image, threading.get_ident()))
        del self.objects[image]
        return OK

    def _region(self, clip, _time, sides):
        sides[0], sides[1], sides[2], sides[3] = self.region(self.objects[self.objects[clip]["effect"][0]])
        return OK

    def _begin_edit(self, _parameters, _label):
        self._open_edit = []
        return OK

    def _end_edit(self, _parameters):
        self.undo_steps.append(self._open_edit)
        self._open_edit = None
        return OK

    def _set_value(self, handle, value):
        if self._local.action in ("OfxImageEffectActionRender", "OfxActionCreateInstance"):
            self.violations.append(f"a parameter was set during {self._local.action}")
            return FAILED
        parameter = self.objects[handle]
        step = (parameter, parameter["value"])
        self.undo_steps.append([step]) if self._open_edit is None else self._open_edit.append(step)
        is_text = isinstance(parameter["value"][0], bytes)
        parameter["value"] = [ctypes.string_at(value) if is_text else c_int(value or 0).value]
        # Hosts re-enter the effect before the call returns.
        effect = next(
            each for each in list(self.objects.values()) if handle in getattr(each, "parameters", {}).values()
        )
        self.press(effect, parameter["OfxPropName"][0], "OfxChangePluginEdited")
        return OK


def is_failure_card(host, pixels):
    red, green, blue = np.moveaxis(host.codes(pixels), -1, 0)
    return ((red > 250) & (green < 5) & (blue > 250)).mean() > 0.1
