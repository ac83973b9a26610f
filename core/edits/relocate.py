"""Renumbering edits for a source that was trimmed or retimed after they were made."""

import dataclasses
from collections.abc import Callable

import numpy as np

from rehue.auto.footage import Source
from rehue.edits import embedded
from rehue.edits.document import Edits
from rehue.edits.likeness import SAME, signature


def relocate(edits: Edits, source: Source, frames: range, poll: Callable[[], object] = lambda: None) -> Edits:
    """Move each key to the frame that shows its picture, and cuts and shots along with the keys.

    It reads one frame when the first key is in its place, and otherwise all of `frames`, once. Without
    this, a key that has lost its place still finds its picture, but by matching alone.
    """
    keys = [key for key in edits.keys if key.picture]
    if not keys:
        return edits
    pictures = np.stack([signature(embedded.decode_lightness(key.picture or b"")) for key in keys])

    def likeness(frame: int) -> np.ndarray:
        poll()
        proxy = source.proxy(frame) if frame in frames else None
        return np.einsum("kc,c->k", pictures, signature(proxy.lightness)) if proxy else np.zeros(len(keys))

    if all(likeness(keys[at].frame)[at] > SAME for at in {0, len(keys) - 1}):
        return edits
    best, places = np.full(len(keys), SAME), np.zeros(len(keys), int)
    for frame in frames:
        scores = likeness(frame)
        places[scores > best], best = frame, np.maximum(scores, best)
    found = {
        key.frame: int(place) for key, place, score in zip(keys, places, best, strict=True) if score > SAME
    }
    return _renumbered(edits, found) if found else edits


def _renumbered(edits: Edits, found: dict[int, int]) -> Edits:
    """`found` maps old frame numbers to new. Every other number moves as the nearest of them did."""

    def moved(frame: int) -> int:
        nearest = min(found, key=lambda old: abs(old - frame))
        return frame + found[nearest] - nearest

    result = Edits(
        cuts=tuple({moved(at): is_cut for at, is_cut in edits.cuts}.items()), palette=edits.palette
    )
    for shot in edits.shots:
        first, last = moved(shot.first), moved(shot.last + 1) - 1
        result = result.with_shot(dataclasses.replace(shot, first=first, last=max(first, last)))
    keys = {}
    for key in sorted(edits.keys, key=lambda key: key.frame not in found):
        frame = moved(key.frame)
        while frame in keys:
            frame += 1
        keys[frame] = dataclasses.replace(key, frame=frame, shot=None)
    return dataclasses.replace(result, keys=tuple(keys.values()))
