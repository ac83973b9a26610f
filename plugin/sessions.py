"""The worker's one engine, and the clips that it keeps from one render to the next."""

import functools
import logging
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from rehue import threads
from rehue.auto.footage import Source
from rehue.edits.document import Edits
from rehue.engine import MOST_AHEAD, Clip, Engine
from rehue.model.model import Model
from rehue.plugin.host import Host
from rehue.plugin.recent import Recent
from rehue.settings import Settings

AnySource = TypeVar("AnySource", bound=Source)

READ_AHEAD = min(threads.count(), MOST_AHEAD)
"""Frames started early, to keep every core busy in playback. The host has to supply each of them."""
_MOMENT = 1.0
_LONGEST_WALK = 2000
"""Frames after which a clip is made anew, so that what it remembers stays bounded."""

log = logging.getLogger(__name__)
engine = Engine()


class Session(Generic[AnySource]):
    """A clip remembers its way back to its keys, which a new one would read again."""

    def __init__(self, source: AnySource) -> None:
        self.source, self.renders = source, 0
        self._clip: Clip | None = None
        self._identity: tuple[object, ...] = ()
        self._cancelled: Callable[[], bool] = lambda: False
        self._last: tuple[int, Settings | None, float] = (0, None, 0.0)

    def clip(self, host: Host, settings: Settings, edits: Edits) -> Clip:
        identity = engine.model(settings), settings.quality, edits
        _announce(identity[0])
        self._cancelled = host.aborted
        if self._clip is None or identity != self._identity:
            self._identity = identity
            self._clip = engine.clip(
                self.source, settings, edits, read_ahead=READ_AHEAD, cancelled=lambda: self._cancelled()
            )
        return self._clip.with_settings(settings)

    def continues(self, index: int, settings: Settings) -> bool:
        """Whether this render follows hard on the last, as the next frame of playback or a slider's move."""
        last_index, last_settings, ended = self._last
        is_explained = abs(index - last_index) == 1 or (index == last_index and settings != last_settings)
        return is_explained and time.monotonic() - ended < _MOMENT

    def finish(self, index: int, settings: Settings) -> None:
        self._last = index, settings, time.monotonic()
        self.renders += 1


_idle: "Recent[Session[Source]]" = Recent(4)


@contextmanager
def borrowed(key: Hashable, make_source: Callable[[], AnySource]) -> Iterator[Session[AnySource]]:
    """The session of that key, or a new one while another thread has it. One that fails is dropped."""
    session: Session[AnySource] = _idle.pop(key) or Session(make_source())  # type: ignore[assignment]
    yield session
    if session.renders < _LONGEST_WALK:
        _idle.put(key, session)  # type: ignore[arg-type]


def purge() -> None:
    _idle.clear()


@functools.lru_cache(1)
def _announce(model: Model) -> None:
    log.info("model %s on %s", model.sha256[:12], model.device)
