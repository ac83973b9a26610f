"""Which keys may reach a frame, and which frames that makes a render read. No numeric library is loaded."""

from rehue.edits.document import Edits, Key

TRACKED_FRAMES = 100
"""Tracking hands over to matching alone by this distance from a key."""
_MARGIN = 8
"""Frames beyond a tracked stretch that finding its cuts may read."""
_NEAREST = 4
STEADY_RADIUS = 1
"""A frame's edits are averaged with those of the frames this near."""
AHEAD = STEADY_RADIUS + 1
"""Playback starts on the edits of the frame this far on."""


def candidates(edits: Edits, index: int) -> list[Key]:
    """The keys of the frame's own shot, and the nearest others, which a trim may have moved onto it."""
    keys = sorted((key for key in edits.keys if not key.is_empty), key=lambda key: abs(key.frame - index))
    return keys[:_NEAREST] + [key for key in keys[_NEAREST:] if _may_hold(key, index)]


def _may_hold(key: Key, index: int) -> bool:
    return key.shot[0] <= index <= key.shot[1] if key.shot else abs(key.frame - index) < TRACKED_FRAMES


def frames_needed(edits: Edits, index: int, reach: int) -> list[range]:
    """The frames that a render of `index` may read, in order and apart. `reach` is the automatic color's."""
    spans = [(index - reach, index + reach)]
    for near, key in (
        (at, key) for at in range(index - STEADY_RADIUS, index + AHEAD + 1) for key in candidates(edits, at)
    ):
        if key.shot and not key.shot[0] <= near <= key.shot[1]:
            spans.append((key.frame - 1, key.frame + 1))
            continue
        end = min(max(near, key.frame - TRACKED_FRAMES), key.frame + TRACKED_FRAMES)
        spans.append((min(key.frame, end) - _MARGIN, max(key.frame, end) + _MARGIN))
    merged: list[range] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, last + 1))
        else:
            merged.append(range(first, last + 1))
    return merged
