"""A source's frames seen as shots. Every answer depends only on a few frames around its own."""

import functools
from collections.abc import Mapping
from typing import Protocol

from rehue.auto import cuts
from rehue.color.proxy import Proxy

CUT_REACH = 3
"""`cut_before(i)` reads frames from i - 1 - CUT_REACH to i + CUT_REACH."""
_COLOR_CONTENT, _WITNESSES = 2.2, 3
_REMEMBERED = 48


class Source(Protocol):
    """Frames by number. It is called only from the thread that asked for a render."""

    @property
    def rate(self) -> float:
        """Frames a second."""

    def proxy(self, index: int) -> Proxy | None:
        """The frame's proxy, or None beyond either end."""


class Footage:
    """Remembers recent frames, so make a new one when the source changes."""

    def __init__(self, source: Source, cut_overrides: Mapping[int, bool] | None = None) -> None:
        """`cut_overrides` says of a frame whether it starts a shot, whatever the picture suggests."""
        self.rate = source.rate
        proxy = self.proxy = functools.lru_cache(_REMEMBERED)(source.proxy)
        overrides = cut_overrides or {}

        # Closures, not methods: a cache on `self` would hold the proxies until a garbage collection.
        @functools.lru_cache(_REMEMBERED)
        def analyzed(index: int) -> Proxy | None:
            frame = proxy(index)
            if frame and (before := proxy(index - 1)) and (after := proxy(index + 1)):
                overridden = overrides.get(index) or overrides.get(index + 1)
                if not overridden and cuts.is_flash(before.thumbnail, frame.thumbnail, after.thumbnail):
                    return before
            return frame

        @functools.lru_cache(1024)
        def step(index: int) -> float | None:
            before, after = analyzed(index - 1), analyzed(index)
            return cuts.distance(before.thumbnail, after.thumbnail) if before and after else None

        @functools.lru_cache(1024)
        def looks_cut(index: int) -> bool:
            beside = [step(index + offset) for offset in (-2, -1, 1, 2)]
            across, before, after = step(index), analyzed(index - 1), analyzed(index)
            if not (
                across
                and before
                and after
                and cuts.stands_out(across, [one for one in beside if one is not None])
            ):
                return False
            return cuts.is_widespread(across, before.thumbnail, after.thumbnail)

        self.analyzed = analyzed
        """The proxy that stands for a frame: its own or, for a flash frame, the one before."""
        self._looks_cut, self._overrides = looks_cut, overrides

    def cut_before(self, index: int) -> bool:
        """Whether frames `index - 1` and `index` are in different shots, or either is missing."""
        before, after = self.proxy(index - 1), self.proxy(index)
        if not before or not after or before.lightness.shape != after.lightness.shape:
            return True
        if index in self._overrides:
            return self._overrides[index]
        return self._looks_cut(index)

    def span(self, index: int, radius: int) -> range:
        """The frames of this frame's shot, up to `radius` each way."""
        first = last = index
        while first > index - radius and not self.cut_before(first):
            first -= 1
        while last < index + radius and not self.cut_before(last + 1):
            last += 1
        return range(first, last + 1)

    def is_color(self, index: int, radius: int) -> bool:
        """Whether the frame is already in color, or is a dark or muted moment among frames that are.

        A stain or a tape fault that colors a frame or two does not make a grey film's neighbors color.
        """
        frames = [frame for frame in map(self.proxy, self.span(index, radius)) if frame]
        colored = sum(frame.color_content > _COLOR_CONTENT for frame in frames)
        return colored >= min(_WITNESSES, len(frames) // 2 + 1)
