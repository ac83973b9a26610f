"""Renumbering edits for a source that was trimmed or retimed after they were made."""

import bisect
import dataclasses
import logging
from collections.abc import Callable

import numpy as np

from rehue.arrays import Array
from rehue.auto.footage import Footage, Source
from rehue.edits import embedded
from rehue.edits.document import Edits
from rehue.edits.likeness import SAME, signature
from rehue.errors import InputError

_UNMOVED = 0.9995
"""Stricter than SAME, because the neighbors of a frame in a calm shot pass that too."""

log = logging.getLogger(__name__)


def relocate(edits: Edits, source: Source, frames: range, poll: Callable[[], object] = lambda: None) -> Edits:
    """Move each key to the frame that shows its picture, and cuts and shots along with the keys.

    It reads two frames when the first and last keys are in their places, and otherwise all of `frames`,
    once. Without this, a key that has lost its place still finds its picture, but by matching alone.
    """
    for key in edits.keys:
        if not key.picture and key.frame not in frames:
            raise InputError(
                f"the key at frame {key.frame} is outside the clip, which runs from {frames.start} to "
                f"{frames.stop - 1}; correct its frame"
            )
    keys, footage = [key for key in edits.keys if key.picture], Footage(source)

    def signatures(places: range | tuple[int, ...]) -> Array:
        return np.array([signature(embedded.decode_lightness(keys[at].picture or b"")) for at in places])

    def likeness(pictures: Array, frame: int) -> Array:
        poll()
        proxy = footage.proxy(frame) if frame in frames else None
        return pictures @ signature(proxy.lightness) if proxy else np.zeros(len(pictures))

    if not keys or all(likeness(signatures((at,)), keys[at].frame)[0] > _UNMOVED for at in (0, -1)):
        return edits
    log.info("the edits were made on another version of this footage; looking for their frames")
    pictures, numbers = signatures(range(len(keys))), np.array([key.frame for key in keys])
    best, places, cuts = np.full(len(keys), SAME), numbers.copy(), set()
    for frame in frames:
        scores = likeness(pictures, frame) + 1e-5 * (numbers == frame)  # In a freeze, stay.
        places[scores > best], best = frame, np.maximum(scores, best)
        if frame > frames.start and footage.cut_before(frame):
            cuts.add(frame)
    if len(lost := numbers[best <= SAME]):
        log.warning(
            "%d of %d keys, the first at frame %d, show no frame of this footage; they apply only where it "
            "looks like them",
            *(len(lost), len(keys), lost[0]),
        )
    found = dict(zip(numbers[best > SAME].tolist(), places[best > SAME].tolist(), strict=True))
    return _renumbered(edits, found, cuts, frames) if found else edits


def _renumbered(edits: Edits, found: dict[int, int], cuts: set[int], frames: range) -> Edits:
    """`found` maps the keys' old numbers to new ones, and `cuts` are those that the new pictures show."""
    olds = sorted(found)
    speeds = np.diff([found[old] for old in olds]) / np.diff(olds)
    speed = float(np.median(speeds[speeds > 0])) if (speeds > 0).any() else 1.0

    def moved(frame: int) -> int:
        nearest = min(olds, key=lambda old: abs(old - frame))
        return found[nearest] + round(speed * (frame - nearest))

    overrides = {moved(frame): is_cut for frame, is_cut in edits.cuts}
    inner = (frame for frame in cuts | overrides.keys() if overrides.get(frame, True) and frame in frames)
    starts = sorted({frames.start, *inner, frames.stop})
    keys, extents = {}, {}
    for key in sorted(edits.keys, key=lambda key: key.frame not in found):
        frame, extent = moved(key.frame), None
        while frame in keys:
            frame += 1
        if key.frame in found and frame in frames:
            after = bisect.bisect(starts, frame)
            extent = extents[key.shot] = starts[after - 1], starts[after] - 1
        keys[frame] = dataclasses.replace(key, frame=frame, shot=extent)
    result = Edits(tuple(keys.values()), tuple(overrides.items()), (), edits.palette)
    # A key's own shot is known exactly, so it comes last and wins.
    for shot in sorted(edits.shots, key=lambda shot: (shot.first, shot.last) in extents):
        first, last = extents.get((shot.first, shot.last)) or (moved(shot.first), moved(shot.last + 1) - 1)
        result = result.with_shot(dataclasses.replace(shot, first=first, last=max(first, last)))
    return result
