"""The one engine behind the effect, the command line, the paint window and the Python API."""

import dataclasses
import functools
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rehue import threads
from rehue.arrays import Floats
from rehue.auto.automatic import Automatic
from rehue.auto.footage import Footage, Source
from rehue.cache import Cache
from rehue.color.chroma import Chroma
from rehue.color.paint import paint
from rehue.color.picture import Picture
from rehue.edits import VIEWS, views
from rehue.edits.document import Edits
from rehue.edits.reach import frames_needed
from rehue.errors import UsageError
from rehue.model.model import DEFAULT_MODEL, Model
from rehue.settings import Settings

if TYPE_CHECKING:
    from rehue.edits.edited import Edited

_CACHE_BYTES, _FORWARD_CACHE_BYTES = 192 * 2**20, 128 * 2**20
_MODEL_ENTRIES_BYTES = 3 * 2048
_READ_BACK = 24
MOST_AHEAD = 8
"""Frames started early. More would push those in use out of what a source remembers."""


class Cancelled(Exception):
    """The clip's `cancelled` answered True. Finished work stays cached, and the clip stays usable."""


class Engine:
    """Models and bounded caches, shared by any number of clips and threads."""

    def __init__(self, cache_bytes: int = _CACHE_BYTES) -> None:
        """Edits get half the cache to themselves, so that passing frames do not flush a far key's tracks."""
        self.cache, self._edits_cache = Cache(cache_bytes // 2), Cache(cache_bytes // 2)
        self._models = Cache(_MODEL_ENTRIES_BYTES)

    def model(self, settings: Settings) -> Model:
        """The model that `settings` name, loaded again if its file has changed."""
        path = Path(settings.model or DEFAULT_MODEL)
        stamp = path.stat().st_mtime_ns if os.path.isfile(path) else None  # noqa: PTH113
        return self._models.get((path, stamp, settings.device), lambda: Model(path, settings.device))

    def clip(
        self,
        source: Source,
        settings: Settings,
        edits: Edits | None = None,
        *,
        read_ahead: bool | int = True,
        last: float = math.inf,
        quick: bool = False,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> "Clip":
        """Cheap to make, but a new clip reads every frame back to its keys, which a kept one remembers.

        Without `read_ahead`, the source is read only within `Clip.frames_needed`; a number is how many
        frames past `automatic.radius` playback may read. Nothing is read early for frames after `last`.
        A source that has only the current frame answers None for the others, and keys then reach it by
        matching alone.
        `quick` solves strokes roughly, for a preview at pen-up: never deliver such frames.
        `cancelled` is asked between steps of long work, on the rendering thread; True raises Cancelled.
        """
        edits = edits or Edits()
        ahead = min(2 * threads.count(), MOST_AHEAD) if read_ahead is True else int(read_ahead)
        footage = Footage(source, dict(edits.cuts))
        automatic = Automatic(self.model(settings), self.cache, footage, settings.quality, ahead, last)
        return Clip(automatic, self._edits_cache, settings, edits, quick, cancelled)


@functools.cache
def shared_engine() -> Engine:
    """For renders that run from start to end, and so have no use for the frames behind them."""
    return Engine(_FORWARD_CACHE_BYTES)


class Clip:
    """A source with its settings and edits. Each frame is a pure function of them, in any order."""

    def __init__(
        self,
        automatic: Automatic,
        cache: Cache,
        settings: Settings,
        edits: Edits,
        quick: bool,
        cancelled: Callable[[], bool],
    ) -> None:
        self.automatic, self.footage, self.settings, self.edits = (
            automatic,
            automatic.footage,
            settings,
            edits,
        )
        self._cache, self._quick, self._poll = cache, quick, functools.partial(_stop_if, cancelled)

    @functools.cached_property
    def _edited(self) -> "Edited":
        from rehue.edits.edited import Edited

        return Edited(self.automatic, self._cache, self.edits, self._quick, self._poll)

    def with_settings(self, settings: Settings) -> "Clip":
        """This clip, and what it remembers of its source, with another look: for keyframed sliders.

        The model, the device and the quality stay.
        """
        clip = Clip(self.automatic, self._cache, settings, self.edits, self._quick, lambda: False)
        clip._poll = self._poll
        if self.edits.keys:
            clip._edited = self._edited
        return clip

    def frames_needed(self, index: int) -> list[range]:
        """The frames that a render of `index` may read, in order and apart."""
        return frames_needed(self.edits, index, self.automatic.reach)

    def shot(self, index: int) -> tuple[int, int]:
        """The first and last frame of this frame's shot. It reads the whole shot."""
        self.automatic.proxy(index)
        first = last = index
        while not self.footage.cut_before(first):
            self._poll()
            first -= 1
            if (index - first) % _READ_BACK == 1:  # A video is slow to read backward one frame at a time.
                for frame in range(first - _READ_BACK - 4, first):
                    self.footage.proxy(frame)
        while not self.footage.cut_before(last + 1):
            self._poll()
            last += 1
        return first, last

    def passes_through(self, index: int) -> bool:
        """Whether the frame is left as it is: bypassed, at an amount of 0, or already in color."""
        return self.edits.settings_at(index, self.settings).amount == 0 or self.is_left_in_color(index)

    def is_left_in_color(self, index: int) -> bool:
        """Whether the frame passes through only because it seems to be in color already."""
        settings = self.edits.settings_at(index, self.settings)
        is_wanted = settings.amount > 0 and not settings.recolor
        return is_wanted and self.footage.is_color(index, self.automatic.radius)

    def chroma(self, index: int) -> Chroma | None:
        """The frame's color before the look, or None if the frame passes through."""
        self._poll()
        if self.passes_through(index):
            return None
        return self._edited.frame(index).chroma if self.edits.keys else self.automatic.chroma(index)

    def matte(self, index: int) -> Floats:
        """How far edits replace the automatic color, from 0 to 1 on the proxy's grid."""
        if self.edits.keys and not self.passes_through(index):
            return self._edited.frame(index).matte
        return np.zeros_like(self.automatic.proxy(index).lightness)

    def confidence(self, index: int) -> float | None:
        """How well this frame follows its keys, from 0 to 1, or None if no key reaches it.

        It is 1 at a key. The lowest frame of a shot is the place for another, and under 0.5 needs one.
        """
        return self._edited.frame(index).score if self.edits.keys and not self.passes_through(index) else None

    def render(
        self, index: int, picture: Picture, out: Picture | None = None, view: str = "result"
    ) -> Picture:
        """Color `picture`, the full-size frame `index`, into `out` or into a new picture of its kind.

        The other VIEWS are: split, with the source on the left; source; strokes, the result under the
        strokes of this frame's key; matte, white where edits apply; confidence, red where they are unsure.
        """
        if view not in VIEWS:
            raise UsageError(f"view is {view!r}; choose one of {', '.join(VIEWS)}")
        out, proxy = out or picture.blank(), self.automatic.proxy(index)
        chroma = None if view in ("source", "matte") else self.chroma(index)
        if chroma and view == "split":
            box = chroma.box._replace(left=proxy.lightness.shape[1] // 2)
            chroma = dataclasses.replace(chroma, terms=chroma.terms.copy(), box=box)
            chroma.terms[:, :, : box.left] = 0
        paint(picture, chroma, self.edits.settings_at(index, self.settings), out, proxy.turns)
        if view == "matte":
            views.overlay(out, views.matte_layer(self.matte(index)), proxy.turns)
        elif view == "confidence" and self.confidence(index) is not None:
            views.overlay(out, views.confidence_layer(self._edited.frame(index).confidence), proxy.turns)
        elif view == "strokes" and (key := self.edits.key_at(index)):
            views.overlay(out, views.strokes_layer(key, proxy.lightness.shape), proxy.turns)
        return out


def _stop_if(cancelled: Callable[[], bool]) -> None:
    if cancelled():
        raise Cancelled
