"""The open film: its source, the engine, and the frames that they make for the viewer."""

import contextlib
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rehue.cache import Cache
from rehue.color import spaces
from rehue.color.picture import Picture
from rehue.color.proxy import Proxy
from rehue.edits import keys
from rehue.edits.document import Edits, Shot, Stroke
from rehue.engine import Clip, Engine
from rehue.errors import InputError
from rehue.media import open_source
from rehue.media.names import Pattern
from rehue.plugin.paint.images import Image, PackedImage, display
from rehue.settings import Settings

MAX_FRAMES = 2_000_000
_ENGINE_BYTES, _PROXY_BYTES = 128 * 2**20, 80 * 2**20


@dataclass(frozen=True, eq=False)
class Shown:
    """A frame as the viewer shows it."""

    frame: int
    image: Image
    before: Image | None = None
    """The source, in the split view."""
    confidence: float | None = None
    passes_through: bool = False

    @property
    def nbytes(self) -> int:
        return self.image.nbytes + (self.before.nbytes if self.before else 0)

    def packed(self) -> "Shown":
        before = PackedImage(self.before) if self.before else None
        return dataclasses.replace(self, image=PackedImage(self.image), before=before)


class Film:
    """An engine source. Every edit makes a new clip, which rereads the frames back to its keys, so this
    keeps many more proxies than a render would.
    """

    def __init__(self, path: Path, settings: Settings, rate: float | None = None) -> None:
        self.path, self.settings, self.given_rate = path, settings, rate
        self.source = open_source(path, settings.colorspace, rate)
        self.rate, self.frames = self.source.rate, self.source.frames
        if len(self.frames) > MAX_FRAMES:
            raise InputError(
                f"{path} runs from frame {self.frames[0]} to {self.frames[-1]}, over {MAX_FRAMES:,} frames; "
                "open one reel or one picture"
            )
        spaces.check(self.source.space)
        height, width = self.source.shape
        self.aspect: float = (width * self.source.pixel_aspect / height) ** (-1) ** self.source.turns
        """Width over height, upright."""
        self.engine, self._proxies = Engine(_ENGINE_BYTES), Cache(_PROXY_BYTES)

    @property
    def edits_path(self) -> Path:
        """The same for a sequence however it was named: as a folder, with %04d or with ####."""
        path = self.source.path
        pattern = None if path.is_file() else Pattern.parse(path)
        name = f"{pattern.before}####{pattern.after}" if pattern else path.name
        return path.with_name(f"{name}.rehue.json")

    def proxy(self, index: int) -> Proxy | None:
        return self._proxies.get(index, lambda: self.source.proxy(index))

    def clip(self, edits: Edits, cancelled: Callable[[], bool], *, quick: bool = False) -> Clip:
        return self.engine.clip(
            self, self.settings, edits, read_ahead=not quick, quick=quick, cancelled=cancelled
        )

    def grey(self, frame: int) -> Shown:
        """The source alone, which is ready long before a far frame's color."""
        return Shown(frame, display(self._picture(frame), self.source.turns))

    def with_stroke(self, edits: Edits, frame: int, stroke: Stroke, shot: keys.Extent = None) -> Edits:
        proxy = self.proxy(frame)
        assert proxy  # Or there would have been no picture to draw on.
        return keys.add_stroke(edits, frame, proxy, stroke, shot)

    def show(self, clip: Clip, frame: int, view: str) -> Shown:
        picture, turns = self._picture(frame), self.source.turns
        # The viewer makes the split itself, so that dragging it costs no render.
        rendered = "result" if view == "split" else view
        image = display(picture, turns, lambda out: clip.render(frame, picture, out, rendered))
        before = display(picture, turns) if view == "split" else None
        return Shown(frame, image, before, clip.confidence(frame), clip.passes_through(frame))

    def warm_up(self, cancelled: Callable[[], bool]) -> None:
        """Load the model and the solver, which holds up every thread, before there is a window to stall."""
        shown = self.grey(self.frames[0])
        whatever_the_footage = Shot(shown.frame, shown.frame, settings=(("amount", 1), ("recolor", True)))
        with contextlib.suppress(InputError):  # A damaged frame nearby is no reason to refuse the film.
            self.rehearse(Edits(shots=(whatever_the_footage,)), shown, cancelled)

    def rehearse(self, edits: Edits, shown: Shown, cancelled: Callable[[], bool]) -> None:
        """Solve a throwaway stroke, which leaves in the cache all that a real one shares with it."""
        self._picture(shown.frame)  # Background work may have pushed it out, and a seek is slow.
        edits = self.with_stroke(edits, shown.frame, Stroke(((0.5, 0.5),)))
        self.clip(edits, cancelled, quick=True).chroma(shown.frame)

    def _picture(self, frame: int) -> Picture:
        self.source.focus = frame
        return self.source.picture(frame)
