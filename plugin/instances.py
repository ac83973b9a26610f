"""What the worker remembers of an effect instance. All of it may be lost: the project holds the truth."""

import itertools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rehue.edits.document import Point
from rehue.plugin.recent import Recent

if TYPE_CHECKING:
    from rehue.color.proxy import Proxy

_epochs = itertools.count()
_shown: "Recent[Proxy]" = Recent(64)


@dataclass
class Instance:
    epoch: int = field(default_factory=_epochs.__next__)
    """Part of the name of every frame remembered from this instance's source."""
    is_delivering: bool = False
    """The host has announced a batch of frames, during which the source cannot change."""
    found_offset: int | None = None
    """Where the last render found its picture in the source file."""
    pen: Point | None = None
    stroke: list[Point] = field(default_factory=list)
    """The points so far, while the pen is down."""

    def forget_frames(self) -> None:
        self.epoch = next(_epochs)

    def shown(self, time: float) -> "Proxy | None":
        """The picture last rendered at this time. Overlays and buttons may not fetch it themselves."""
        return _shown.get((self.epoch, time))

    def show(self, time: float, proxy: "Proxy") -> None:
        _shown.put((self.epoch, time), proxy)


_instances: dict[int, Instance] = {}


def find(effect: int) -> Instance:
    return _instances.get(effect) or _instances.setdefault(effect, Instance())


def forget(effect: int) -> None:
    _instances.pop(effect, None)
