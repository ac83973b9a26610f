"""The automatic color of a frame: windows of its shot through the model, averaged and steadied."""

import math
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rehue.arrays import Array, Floats
from rehue.auto import prior, steady
from rehue.auto.footage import CUT_REACH, Footage
from rehue.auto.ring import Ring
from rehue.cache import Cache
from rehue.color.bars import Box
from rehue.color.chroma import Chroma
from rehue.color.proxy import Proxy
from rehue.color.resize import resize
from rehue.errors import InputError
from rehue.model.encoder import PATCH
from rehue.model.model import Features, Model


class Quality(NamedTuple):
    stride: int
    """Above 1, the model sees only frames whose number this divides, and the ends of shots."""
    steady_radius: int


QUALITIES = {"draft": Quality(4, 0), "normal": Quality(1, 4), "best": Quality(1, 10)}


class Analysis(NamedTuple):
    features: Features
    tokens: Array | None
    """The encoder's patches over the picture's box: (rows, columns, channels) in float16."""


@dataclass(frozen=True)
class Framing:
    """How all the frames that color one frame are cropped and scaled."""

    box: Box
    shape: tuple[int, int]

    def working(self, proxy: Proxy) -> Floats:
        return resize(proxy.lightness[self.box.slices], self.shape)


class Automatic:
    def __init__(
        self,
        model: Model,
        cache: Cache,
        footage: Footage,
        quality: str,
        read_ahead: int,
        last: float = math.inf,
    ) -> None:
        self.model, self.footage, self._last = model, footage, last
        self._cache, self._quality, self._read_ahead = cache, QUALITIES[quality], read_ahead
        self._step, stride = model.info.step(footage.rate), self._quality.stride
        windows = (model.info.window - 1) * self._step
        self.radius = stride - 1 if stride > 1 else windows + self._quality.steady_radius
        """A frame's color comes from the frames of its shot at most this far away."""
        self.reach = self.radius + CUT_REACH
        """Finding the shot's ends reads the source at most this far away."""

    def proxy(self, index: int) -> Proxy:
        proxy = self.footage.analyzed(index)
        if proxy is None:
            raise InputError(f"frame {index} is outside the clip; choose a frame that it has")
        return proxy

    def chroma(self, index: int) -> Chroma:
        proxy, span = self.proxy(index), self.footage.span(index, self.radius)
        framing = self.framing(index)
        key = self._key("steady", framing, *span), index - span.start, self._quality, self._step
        color = self._steadied if self._quality.stride == 1 else self._in_between
        ab = self._cache.get((key, index % self._quality.stride), lambda: color(index, span, framing))
        return Chroma.fit(ab, proxy.lightness, framing.box)

    def framing(self, index: int) -> Framing:
        """The bars that most frames nearby agree on, so that one dark frame does not shift the crop."""
        boxes = Counter(self.proxy(near).box for near in self.footage.span(index, self.radius))
        return self.frame_as(boxes.most_common(1)[0][0])

    def frame_as(self, box: Box) -> Framing:
        return Framing(box, self.model.info.working_shape(box.shape[1] / box.shape[0]))

    def analysis(self, proxy: Proxy, framing: Framing) -> Future[Analysis]:
        """Start the per-frame work on any picture, or find it done."""

        def analyze() -> Analysis:
            working = framing.working(proxy)
            tokens = self.model.tokens(working)
            grid = None if tokens is None else tokens[1:].reshape(len(working) // PATCH, -1, tokens.shape[1])
            return Analysis(
                self.model.features(working, tokens), None if grid is None else grid.astype(np.float16)
            )

        return self._cache.start(("analysis", self.model.identity, framing, proxy.digest), analyze)

    def start_around(self, index: int) -> None:
        """Read from the middle outward, so that after a jump the pool works while the source is read."""
        framing = self.frame_as(self.proxy(index).box)
        for radius in range(self.radius - 1):  # Any farther would be taken for playback.
            if self.footage.is_color(index, radius):
                return
            span = self.footage.span(index, radius)
            for frame in {span[0], span[-1]}:
                if frame % self._quality.stride == 0:
                    self.analysis(self.proxy(frame), framing)

    def _key(self, kind: str, framing: Framing, *frames: int) -> tuple[object, ...]:
        return kind, self.model.identity, framing, *(self.proxy(frame).digest for frame in frames)

    def _steadied(self, index: int, span: range, framing: Framing) -> Floats:
        is_playing = self._key("analysis", framing, span[max(-2, -len(span))]) in self._cache
        analyses = {frame: self.analysis(self.proxy(frame), framing) for frame in span}
        if is_playing:
            self._start_ahead(index, span, framing)
        radius = self._quality.steady_radius
        near = range(max(span.start, index - radius), min(span.stop, index + radius + 1))
        means = {frame: self._mean(frame, span, framing, analyses) for frame in near}

        def neighbor(frame: int, inward: int) -> tuple[Floats, Floats]:
            return means[frame], self._flow(inward, frame, framing, means[frame].shape)

        earlier = [neighbor(frame, frame + 1) for frame in range(index - 1, near.start - 1, -1)]
        later = [neighbor(frame, frame - 1) for frame in range(index + 1, near.stop)]
        return steady.steady(means[index], [earlier, later], radius)

    def _in_between(self, index: int, span: range, framing: Framing) -> Floats:
        stride = self._quality.stride
        before = max(index - index % stride, span.start)
        after = min(index + -index % stride, span.stop - 1)
        is_playing = self._key("analysis", framing, before) in self._cache
        analyses = {frame: self.analysis(self.proxy(frame), framing) for frame in (before, after)}
        if is_playing:
            self._start_ahead(index, span, framing)
        means = {frame: self._mean(frame, range(frame, frame + 1), framing, analyses) for frame in analyses}
        if index in means:
            return means[index][..., :2]
        shape = means[before].shape
        ends = [(means[frame], self._flow(index, frame, framing, shape)) for frame in (before, after)]
        return steady.between(self._guide(index, framing, shape), ends, (index - before) / (after - before))

    def _start_ahead(self, index: int, span: range, framing: Framing) -> None:
        """Keep the other cores busy with the frames that playback will want next, past a cut too."""
        at_cut = (span.stop - 1, span.stop) if span.stop <= index + self.radius else ()
        farthest = self.radius + min(index + max(self._read_ahead, CUT_REACH), self._last)
        for frame in range(index + 1, int(farthest) + 1):
            proxy = self.footage.proxy(frame)
            if proxy is None or proxy.lightness.shape != self.proxy(index).lightness.shape:
                return
            if frame % self._quality.stride == 0 or frame in at_cut:
                self.analysis(proxy, framing)

    def _flow(self, start: int, end: int, framing: Framing, shape: tuple[int, ...]) -> Floats:
        def tracking(frame: int) -> Array:
            return self._cache.get(
                self._key("tracking", framing, frame),
                lambda: steady.tracking_picture(framing.working(self.proxy(frame))),
            )

        return self._cache.get(
            self._key("flow", framing, start, end), lambda: steady.flow(tracking(start), tracking(end), shape)
        )

    def _guide(self, index: int, framing: Framing, shape: tuple[int, ...]) -> Floats:
        guide = resize(self.proxy(index).lightness[framing.box.slices], shape)
        return np.asarray(guide - guide.mean())

    def _mean(
        self, index: int, span: range, framing: Framing, analyses: Mapping[int, Future[Analysis]]
    ) -> Floats:
        """The aggregate of a frame's C estimates, with its lightness less the mean: (h, w, 3)."""
        info = self.model.info
        offsets = range(1 - info.window, info.window)
        # A window that would cross a cut repeats the shot's end frame instead.
        around = [min(max(index + offset * self._step, span.start), span.stop - 1) for offset in offsets]
        windows = [around[start : start + info.window] for start in reversed(range(info.window))]

        def aggregate() -> Floats:
            capacity = 4 * info.window * self._step
            ring = self._cache.get(
                ("ring", self.model.identity, framing.shape, capacity), lambda: Ring(capacity)
            )
            ab = ring.mean(
                [self._key("window", framing, *window) for window in windows],
                lambda position: self.model.estimates(
                    [analyses[frame].result().features for frame in windows[position]]
                ),
            )
            if info.prior:
                ab = prior.most_probable(
                    ab, info.estimate_variance / info.window, np.array(info.prior, np.float32)
                )
            return np.dstack([ab, self._guide(index, framing, ab.shape)])

        return self._cache.get(self._key("mean", framing, *around), aggregate)
