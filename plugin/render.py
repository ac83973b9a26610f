"""Rendering one frame for the host."""

import dataclasses
import functools
import itertools
import math
from typing import Any

from rehue.color.paint import paint
from rehue.color.picture import RgbPicture
from rehue.color.proxy import Proxy, make_proxy
from rehue.edits import reach
from rehue.engine import Cancelled, Clip
from rehue.errors import InputError
from rehue.plugin import images, instances, neighbors, parameters, reference, sessions, source_file, stored
from rehue.plugin.colorspaces import source_space
from rehue.plugin.host import DEFAULT, FAILED, OK, SOURCE, Host
from rehue.plugin.images import CURRENT, OUTPUT, Image
from rehue.plugin.neighbors import Axis, Neighbors, Sighting
from rehue.plugin.sessions import Session
from rehue.plugin.wire import Closed

_FIELD_PARITIES = {"OfxFieldLower": 0, "OfxFieldUpper": 1}
_RESOLVE_THUMBNAIL = (92, 184)
_USUAL_RATE = 24.0


def purge() -> None:
    sessions.purge()
    neighbors.purge()
    source_file.purge()


def render(host: Host) -> int:
    while True:
        try:
            _Render(host).run()
            return OK
        except (Cancelled, Closed):
            # Renders share work, so this may be the end of another thread's.
            if host.aborted():
                return FAILED


def frames_needed(host: Host) -> int:
    if not host.has_neighbors:
        return DEFAULT
    request = _Request(host)
    clip = sessions.engine.clip(_Nothing(request.rate), request.settings)
    ends = [
        request.origin + end
        for frames in request.frames_needed(clip)
        for end in (frames.start, frames.stop - 1)
    ]
    first, last = request.times
    spans = [(max(start, first), min(end, last)) for start, end in zip(ends[::2], ends[1::2], strict=True)]
    times = [time for start, end in spans if start <= end for time in (start, end)]
    host.set("out", "OfxImageClipPropFrameRange_Source", *times)
    return OK


@dataclasses.dataclass
class _Nothing:
    rate: float

    def proxy(self, index: int) -> None:
        return None


class _Request:
    """What the host asks for, in the engine's terms."""

    def __init__(self, host: Host) -> None:
        self.host, self.values = host, parameters.read(host, *parameters.RENDERED)
        self.settings, self.edits = parameters.settings_from(self.values), stored.current(self.values)
        self.index: int = math.floor(host.time) + self.values["frame_offset"]
        self.origin = round(host.time - self.index, 6)
        rate = host.get(SOURCE, "OfxImageEffectPropFrameRate", 0.0)
        self.rate: float = rate or host.get("effect", "OfxImageEffectPropFrameRate", 0.0) or _USUAL_RATE
        first, last = host.get(SOURCE, "OfxImageEffectPropFrameRange", (0.0, 0.0))
        # Resolve may give the range on another axis than the time. The last frame's second field is inside.
        is_usable = first <= host.time < last + 1 and last > first
        self.times = (first, last + 0.999) if is_usable else (-math.inf, math.inf)

    def window(self, clip: Clip) -> range:
        """The frames that the automatic color reads, with those that it starts early."""
        ahead = max(clip.automatic.reach, clip.automatic.radius + sessions.READ_AHEAD)
        return range(self.index - clip.automatic.reach, self.index + ahead + 1)

    def frames_needed(self, clip: Clip) -> list[range]:
        edits = reference.with_placeholder(self.edits, self.values)
        return reach.frames_needed(edits, self.index, self.window(clip)[-1] - self.index)


class _Render(_Request):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.instance = instances.find(host.effect)
        self.source, self.output = self._fetch(CURRENT), self._fetch(OUTPUT)
        self.is_thumbnail = (
            host.get("in", "OfxImageEffectPropThumbnailRender", "") == "true"
            or self.source.shape[:2] == _RESOLVE_THUMBNAIL
        )
        if self.is_thumbnail or host.get("in", "OfxImageEffectPropRenderQualityDraft", 0):
            self.settings = dataclasses.replace(self.settings, quality="draft")

    def _fetch(self, slot: int) -> Image:
        image = images.fetch(self.host, slot, self.host.time)
        if image:
            return image
        if self.host.aborted():
            raise Cancelled
        raise InputError("the host gave no RGB picture at this time; connect a clip to the effect's source")

    def run(self) -> None:
        host, source = self.host, self.source
        space = source_space(host, self.settings.colorspace)
        # The frame is colored where it lies, unless the host wants it in another form.
        result = source._replace(channels=self.output.channels, depth=self.output.depth)
        result_at = 0 if result == source else source.nbytes
        self.spare_at = result_at + result.nbytes
        memory = host.pipe.memory(self.spare_at + (source.nbytes if host.has_neighbors else 0))
        pixels, fingerprints = images.read(host, CURRENT, source, 0)
        self.sighting = Sighting(source, fingerprints)
        self.picture = RgbPicture(pixels, space, source.premultiplied)
        self.axis = Axis(
            self.instance.epoch,
            source.layout,
            space,
            self._pixel_aspect(),
            self.rate,
            self.origin,
            self.times,
        )
        out = RgbPicture(images.shared(host, result, result_at), space, source.premultiplied)
        is_off = self.settings.amount == 0 and self.values["view"] == "result" and not self.edits.shots
        if not is_off and self.values["view"] != "source":
            self._color()
        if result_at:
            paint(self.picture, None, self.settings, out)
        if host.pipe.memory(0) is not memory:  # A larger neighbor has made it grow.
            images.shared(host, result, result_at)[:] = out.pixels
        window = host.get("in", "OfxImageEffectPropRenderWindow", self.output.bounds)
        field = host.get("in", "OfxImageEffectPropFieldToRender", "")
        parity = -1 if self.output.field in _FIELD_PARITIES else _FIELD_PARITIES.get(field, -1)
        host.tell("write", OUTPUT, *source.bounds, result_at, *window, parity)

    def _pixel_aspect(self) -> float:
        """Only the ratio of the two render scales is used, since Vegas and Fusion misreport both."""
        across, down = self.host.get("in", "OfxImageEffectPropRenderScale", (1.0, 1.0))
        aspect: float = self.source.pixel_aspect * (down / across if across > 0 and down > 0 else 1)
        if self.source.field in _FIELD_PARITIES and (
            region := self.host.ask("region", "Source", self.host.time)
        ):
            height, width, _ = self.source.shape
            if (region[3] - region[1]) * width * aspect > 1.5 * height * (region[2] - region[0]):
                return aspect / 2  # One field's rows, not doubled.
        return aspect

    def _color(self) -> None:
        self.instance.found_offset = None
        if self.values["source_file"] and not self.host.has_neighbors:
            proxy = self._color_from_file()
        else:
            proxy = neighbors.proxy_of(self.sighting, self.picture.pixels, self.axis)
            if self.host.has_neighbors and not self.is_thumbnail:
                self._color_among_neighbors(proxy)
            else:
                alone = Neighbors(self.axis._replace(epoch=-1, times=(math.inf, math.inf)))
                alone.attach(self.host, self.index, self.sighting, proxy, self.spare_at, trusting=False)
                self._paint(self._clip(Session(alone)))
        if not self.is_thumbnail:
            self.instance.show(self.host.time, proxy)

    def _color_from_file(self) -> Proxy:
        file = source_file.opened(self.values["source_file"])
        self.picture = file.without_padding(self.picture, self.axis.pixel_aspect)
        time, shown = math.floor(self.host.time), make_proxy(self.picture, self.axis.pixel_aspect)
        self.index = file.find(shown, time, self.values["frame_offset"], self.host.aborted)
        self.instance.found_offset = self.index - time
        with sessions.borrowed(file, lambda: file) as session:
            self._paint(self._clip(session))
            session.finish(self.index, self.settings)
        return file.proxy(self.index) or shown

    def _color_among_neighbors(self, proxy: Proxy) -> None:
        is_interactive = self.host.get("in", "OfxImageEffectPropInteractiveRenderStatus", 0)
        trusting = self.instance.is_delivering and not is_interactive
        for is_fresh in (False, True):
            axis = self.axis._replace(epoch=self.instance.epoch)
            with sessions.borrowed(axis, functools.partial(Neighbors, axis)) as session:
                source = session.source
                is_same = source.attach(self.host, self.index, self.sighting, proxy, self.spare_at, trusting)
                clip = self._clip(session)
                # Keys can be a hundred frames away, too many to check for each frame of playback.
                suspects = (
                    [self.window(clip)]
                    if session.continues(self.index, self.settings)
                    else self.frames_needed(clip)
                )
                if is_fresh or (is_same and source.are_unchanged(itertools.chain(*suspects))):
                    self._read_window(clip)
                    self._paint(clip)
                    session.finish(self.index, self.settings)
                    return
            self.instance.forget_frames()

    def _read_window(self, clip: Clip) -> None:
        """Frames must be read here and not inside the engine's shared work: the host may render a
        neighbor with another instance of this effect, which could wait for that same work.
        """
        clip.automatic.start_around(self.index)
        for frame in self.window(clip):
            clip.footage.proxy(frame)

    def _clip(self, session: Session[Any]) -> Clip:
        edits = reference.with_reference(self.edits, self.values, session.source, self.index)
        return session.clip(self.host, self.settings, edits)

    def _paint(self, clip: Clip) -> None:
        clip.render(self.index, self.picture, self.picture, self.values["view"])
