"""What a key paints on its own frame. It is solved once, from the key alone, and then carried."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.auto.automatic import Automatic
from rehue.auto.footage import Footage
from rehue.cache import Cache
from rehue.color.lab import srgb_to_lab
from rehue.color.proxy import Proxy
from rehue.color.resize import resize
from rehue.edits import brush, embedded, tracking
from rehue.edits.carry import carry, make_plate
from rehue.edits.document import Key
from rehue.edits.features import Features
from rehue.edits.hints import hinted
from rehue.edits.matching import match
from rehue.edits.objects import Found, Scene, find_object, make_scene
from rehue.edits.sorting import Mark, sort_marks

FINE_PATCHES, _QUICK_PATCHES = 700, 250
_SUBJECT_PATCHES = 8
_SHELF_BYTES = 16 * 2**20
BASE_WARINESS = 0.2
"""A whole frame's colors suit most new things better than the automatic color does. A stroke's do not."""
_DIRECT = 0.75
"""The share of a matched reference that replaces the automatic color. The rest corrects it."""


class Painted(NamedTuple):
    """Layers of planes on the key's proxy. Planes are premultiplied: color = layer + (1 - cover) * below."""

    base: Floats | None
    """a, b, the length of (a, b), and cover, from a reference or from dots."""
    strokes: Floats | None
    """a, b, cover and claim. A protect stroke claims without covering."""


@dataclass(frozen=True)
class _Still:
    picture: Proxy
    rate: float = 24

    def proxy(self, index: int) -> Proxy | None:
        return self.picture if index == 0 else None


def _mask(mark: Mark, proxy: Proxy) -> Array:
    under = np.zeros(proxy.lightness.shape, bool)
    under.ravel()[mark.pixels] = True
    return under


class Painter:
    def __init__(self, automatic: Automatic, cache: Cache, quick: bool, poll: Callable[[], None]) -> None:
        self._model, self._features = automatic.model, Features(automatic, cache)
        self._cache, self._quick, self._poll = cache, quick, poll
        self._subjects, self._objects = (cache.shelf(name, _SHELF_BYTES) for name in ("subjects", "objects"))
        self._latest_scene: tuple[tuple[bytes, int], Scene] | None = None

    def paint(self, key: Key, proxy: Proxy) -> Painted:
        name: tuple[object, ...] = "painted", self._model.identity, key.digests, proxy.digest
        if self._quick and name not in self._cache:
            name += ("quick",)
        if name not in self._cache:
            # Outside the cache's lock on `name`, so that cancelling this render cannot fail another.
            for mark in self._marks(key, proxy):
                self._poll()
                self._packed(mark, proxy)
        return self._cache.get(name, lambda: Painted(self._base(key, proxy), self._strokes(key, proxy)))

    def subjects(self, key: Key, picture: Callable[[], Proxy]) -> Array:
        """Tokens from under each stroke, (strokes, few, channels): quick to find and small enough to keep."""

        def claimed() -> Array:
            proxy = picture()
            patches = self._features.counted(proxy, proxy.box, _QUICK_PATCHES)
            chosen = np.empty((len(marks := self._marks(key, proxy)), _SUBJECT_PATCHES), np.intp)
            for row, mark in zip(chosen, marks, strict=True):
                shares = patches.gather(_mask(mark, proxy))
                core = np.flatnonzero(shares >= 0.5 * shares.max())
                row[:] = core[np.arange(len(row)) * len(core) // len(row)]
            return patches.tokens.reshape(-1, patches.tokens.shape[2])[chosen].astype(np.float16)

        name = "subject", self._model.device, key.digests, key.picture is None and picture().digest
        return self._subjects.get(name, claimed)

    def _sorted(self, key: Key, proxy: Proxy) -> tuple[list[Mark], list[tuple[Array, Floats]]]:
        if not key.marks:
            return [], []
        shape, layer = proxy.lightness.shape, key.marks
        return self._cache.get(
            ("marks", key.digests[1], shape), lambda: sort_marks(embedded.decode_layer(layer), shape)
        )

    def _marks(self, key: Key, proxy: Proxy) -> list[Mark]:
        """Oldest first, without those that later ones have mostly painted over."""
        marks = list(self._sorted(key, proxy)[0])
        shape = proxy.lightness.shape
        for stroke in key.strokes:
            pixels = np.flatnonzero(under := brush.covered(stroke, shape))
            most = 0 if stroke.kind == "erase" else 0.6
            marks = [mark for mark in marks if under.ravel()[mark.pixels].mean() <= most]
            if len(pixels) and stroke.kind != "erase":
                color = srgb_to_lab(brush.srgb(stroke.color))[1:] if stroke.kind == "color" else None
                marks.append(Mark(pixels.astype(np.int32), color, stroke.reach))
        return marks

    def _found(self, mark: Mark, proxy: Proxy) -> Found:
        matte, distance = self._packed(mark, proxy)
        return Found(np.asarray(cv2.imdecode(matte, cv2.IMREAD_GRAYSCALE)), distance.astype(np.float32))

    def _packed(self, mark: Mark, proxy: Proxy) -> tuple[Array, Array]:
        def solve() -> tuple[Array, Array]:
            found = find_object(self._scene(proxy, count), _mask(mark, proxy), mark.reach, is_quick)
            return cv2.imencode(".png", found.matte)[1], found.distance.astype(np.float16)

        # A preview keeps the earlier strokes as they have settled.
        settled = self._model.device, proxy.digest, mark.digest()
        is_quick = self._quick and settled not in self._objects
        count = _QUICK_PATCHES if is_quick else FINE_PATCHES
        return self._objects.get((*settled, "quick") if is_quick else settled, solve)

    def _scene(self, proxy: Proxy, count: int) -> Scene:
        """Only the latest is kept, since those of many keys would flush the cache."""
        if (latest := self._latest_scene) is None or latest[0] != (proxy.digest, count):
            scene = make_scene(proxy.lightness, self._features.counted(proxy, proxy.box, count))
            self._latest_scene = latest = (proxy.digest, count), scene
        return latest[1]

    def _strokes(self, key: Key, proxy: Proxy) -> Floats | None:
        """Where objects overlap, the nearer stroke wins, and under a brush the later one."""
        lightness = proxy.lightness
        total = np.zeros((4, *lightness.shape), np.float32)
        claim = np.zeros(lightness.shape, np.float32)
        for mark in self._marks(key, proxy):
            matte, distance = self._found(mark, proxy)
            np.maximum(claim, matte / np.float32(255), out=claim)
            weight = matte * resize(1 / np.square(np.square(distance)), lightness.shape)
            total.reshape(4, -1)[:, mark.pixels], weight.ravel()[mark.pixels] = 0, 1e14
            total[3] += weight
            if mark.color is not None:
                # The chroma of one dye falls with the light on it, so folds keep their depth.
                lit = float(np.percentile(lightness.ravel()[mark.pixels], 20))
                shade = ((lightness + 0.16) / (lit + 0.16)).clip(max=1)
                total[:2] += mark.color[:, None, None] * (weight * shade)
                total[2] += weight
        return total * (claim / np.maximum(total[3], 1e-20)) if claim.any() else None

    def _base(self, key: Key, proxy: Proxy) -> Floats | None:
        dots = self._sorted(key, proxy)[1]
        if not dots and not key.reference:
            return None

        def base() -> Floats:
            ab = self._referenced(key.reference, proxy) if key.reference else self._automatic(proxy)
            if dots:
                ab = hinted(proxy.lightness, self._features.counted(proxy, proxy.box, FINE_PATCHES), ab, dots)
            return np.array(
                [*np.moveaxis(ab, -1, 0), np.linalg.norm(ab, axis=2), np.ones(ab.shape[:2])], np.float32
            )

        return self._cache.get(("base", self._model.identity, key.digests[1:3], proxy.digest), base)

    def _automatic(self, proxy: Proxy) -> Floats:
        automatic = Automatic(self._model, self._cache, Footage(_Still(proxy)), "normal", 0)
        return automatic.chroma(0).at(proxy.lightness)

    def _referenced(self, reference: bytes, proxy: Proxy) -> Floats:
        """The key's frame in the reference's colors."""
        lab, shape = embedded.decode_lab(reference), proxy.lightness.shape
        other = Proxy(np.ascontiguousarray(lab[..., 0]) / np.float32(100))
        stretched = tracking.half_picture(resize(other.lightness, shape))
        if tracking.is_aligned(tracking.half_picture(proxy.lightness), stretched):
            return resize(lab[..., 1:], shape)
        here = make_plate(proxy.lightness, self._features.counted(proxy, proxy.box, FINE_PATCHES))
        there = make_plate(
            resize(other.lightness, shape), self._features.counted(other, other.box, FINE_PATCHES)
        )
        ab = lab[..., 1:] - (1 - _DIRECT) * self._automatic(other)
        planes = np.array(
            [resize(ab[..., 0], shape), resize(ab[..., 1], shape), np.full(shape, _DIRECT, np.float32)]
        )
        matches = match(here.patches, there.patches)
        tracks = tracking.register(here.tracking, there.tracking, matches.camera(here.half.shape))
        a, b, cover = carry(
            planes, [BASE_WARINESS] * 3, there, here, matches, [(tracks, matches.belonging())]
        ).planes
        return np.asarray(np.dstack([a, b]) + (1 - cover.clip(0, 1))[..., None] * self._automatic(proxy))
