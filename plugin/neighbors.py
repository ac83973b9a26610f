"""The host's clip as a source for the engine.

A frame is copied and reduced once, then remembered. Hosts do not say when the picture upstream has
changed, so later renders ask for the frame again and check it where it lies: by the host's identifier
if there is one, and by a fingerprint of some of its rows, different ones each time, if not.
"""

import itertools
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from rehue.arrays import Array
from rehue.color.picture import RgbPicture
from rehue.color.proxy import Proxy, make_proxy
from rehue.engine import Cancelled
from rehue.plugin import images
from rehue.plugin.host import Host
from rehue.plugin.images import NEIGHBOR, Image
from rehue.plugin.recent import Recent
from rehue.plugin.wire import Value


class Sighting(NamedTuple):
    image: Image
    fingerprints: tuple[int, ...]


class Axis(NamedTuple):
    """What turns the host's frames into the engine's."""

    epoch: int
    layout: Image
    space: str
    pixel_aspect: float
    rate: float
    origin: float
    """The host's time at frame 0."""
    times: tuple[float, float]
    """The first and last time at which there may be a frame."""


_sightings: Recent[Sighting] = Recent(4096)
_proxies: Recent[Proxy] = Recent(256)
"""By content. Enough for the frames between two keys, in about 150 MB."""
_rounds = itertools.count()


def purge() -> None:
    _proxies.clear()


def _content(sighting: Sighting, axis: Axis) -> Hashable:
    return sighting.image.layout, sighting.fingerprints, axis.space, axis.pixel_aspect


def proxy_of(sighting: Sighting, pixels: Array, axis: Axis) -> Proxy:
    key = _content(sighting, axis)
    proxy = _proxies.get(key)
    if proxy is None:
        proxy = make_proxy(RgbPicture(pixels, axis.space, sighting.image.premultiplied), axis.pixel_aspect)
        _proxies.put(key, proxy)
    return proxy


class Neighbors:
    """Outlives a render, with the clip that reads it. One render at a time uses it."""

    def __init__(self, axis: Axis) -> None:
        self.rate, self._axis = axis.rate, axis
        self._given: dict[int, Sighting | None] = {}

    def attach(
        self, host: Host, index: int, sighting: Sighting, proxy: Proxy, offset: int, trusting: bool
    ) -> bool:
        """Start a render of frame `index`, whose neighbors may use shared memory from `offset`.

        False if the frame is not as it was. With `trusting`, the source is known not to have changed.
        """
        self._host, self._offset, self._trusting = host, offset, trusting
        self._index, self._identifier, self._proxy = index, sighting.image.identifier, proxy
        self._round, self._checked = next(_rounds), {index}
        earlier = self._given.get(index, _sightings.get((self._axis, index)) or sighting)
        self._remember(index, sighting)
        return earlier is not None and earlier.fingerprints == sighting.fingerprints

    def are_unchanged(self, frames: Iterable[int]) -> bool:
        """Whether those of `frames` that the engine has been given are still what the host has."""
        given = {frame: self._given[frame] for frame in frames if frame in self._given}
        return self._are_unchanged(
            {frame: seen for frame, seen in given.items() if frame not in self._checked}
        )

    def proxy(self, index: int) -> Proxy | None:
        if index == self._index:
            return self._proxy
        first, last = self._axis.times
        if not first <= self._axis.origin + index <= last:
            return None
        sighting = _sightings.get((self._axis, index))
        proxy = sighting and _proxies.get(_content(sighting, self._axis))
        if sighting and proxy and self._are_unchanged({index: sighting}):
            self._given.setdefault(index, sighting)
            return proxy
        if self._host.aborted():
            raise Cancelled
        image = images.fetch(self._host, NEIGHBOR, self._axis.origin + index)
        if image is None:
            if self._host.aborted():  # Hosts also fail a fetch when they give up.
                raise Cancelled
            self._given.setdefault(index, None)
            return None
        pixels, fingerprints = images.read(self._host, NEIGHBOR, image, self._offset)
        self._host.tell("release", NEIGHBOR)
        self._remember(index, sighting := Sighting(image, fingerprints))
        return proxy_of(sighting, pixels, self._axis)

    def _remember(self, index: int, sighting: Sighting) -> None:
        _sightings.put((self._axis, index), sighting)
        self._given.setdefault(index, sighting)  # What the clip got first is what it may still hold.
        self._checked.add(index)

    def _are_unchanged(self, expected: dict[int, Sighting | None]) -> bool:
        for index, sighting in expected.items():
            if not self._trusting and not self._is_unchanged(index, sighting):
                return False
            self._checked.add(index)
        return True

    def _is_unchanged(self, index: int, sighting: Sighting | None) -> bool:
        image = images.fetch(self._host, NEIGHBOR, self._axis.origin + index)
        if not image or not sighting or image.layout != sighting.image.layout:
            return not image and not sighting
        phases: Iterable[int] = [self._round % image.stride]
        if image.identifier != sighting.image.identifier:
            phases = range(image.stride)
        elif image.identifier not in ("", self._identifier):
            return True
        questions: list[tuple[Value, ...]] = [
            ("fingerprint", NEIGHBOR, image.stride, each) for each in phases
        ]
        return self._host.ask_all(questions) == [[sighting.fingerprints[each]] for each in phases]
