"""The one engine behind the effect, the command line, the paint window and the Python API."""

from pathlib import Path

from rehue import threads
from rehue.auto.automatic import Automatic
from rehue.auto.footage import Footage, Source
from rehue.cache import Cache
from rehue.color.chroma import Chroma
from rehue.color.paint import paint
from rehue.color.picture import Picture
from rehue.model.model import DEFAULT_MODEL, Model
from rehue.settings import Settings

_CACHE_BYTES = 160 * 2**20
_MODEL_ENTRIES_BYTES = 3 * 2048


class Engine:
    """Models and one bounded cache, shared by any number of clips and threads."""

    def __init__(self, cache_bytes: int = _CACHE_BYTES) -> None:
        self.cache = Cache(cache_bytes)
        self._models = Cache(_MODEL_ENTRIES_BYTES)

    def model(self, settings: Settings) -> Model:
        """The model that `settings` name, loaded again if its file has changed."""
        path = Path(settings.model or DEFAULT_MODEL)
        stamp = path.stat().st_mtime_ns if path.is_file() else None
        return self._models.get((path, stamp, settings.device), lambda: Model(path, settings.device))

    def clip(self, source: Source, settings: Settings, *, read_ahead: bool = True) -> "Clip":
        """Cheap enough to call for every frame. Without `read_ahead`, the source is read only within reach."""
        ahead = 2 * threads.count() if read_ahead else 0
        automatic = Automatic(self.model(settings), self.cache, Footage(source), settings.quality, ahead)
        return Clip(automatic, settings)


class Clip:
    """A source with its settings. Each frame is a pure function of them, in whatever order it is asked."""

    def __init__(self, automatic: Automatic, settings: Settings) -> None:
        self.automatic, self.footage, self.settings = automatic, automatic.footage, settings

    def chroma(self, index: int) -> Chroma | None:
        """The frame's color, or None if the frame passes through unchanged."""
        if self.settings.amount == 0:
            return None
        if not self.settings.recolor and self.footage.is_color(index, self.automatic.radius):
            return None
        return self.automatic.chroma(index)

    def render(self, index: int, picture: Picture, out: Picture | None = None) -> Picture:
        """Color `picture`, the full-size frame `index`, into `out` or into a new picture of its kind."""
        out = out or picture.blank()
        paint(picture, self.chroma(index), self.settings, out, self.automatic.proxy(index).turns)
        return out
