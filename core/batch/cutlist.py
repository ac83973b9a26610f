"""Cuts from an EDL or an OpenTimelineIO file."""

import dataclasses
import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import opentimelineio as otio  # type: ignore[import-untyped]

from rehue.edits.document import Edits
from rehue.errors import InputError
from rehue.media import FileSource, timecode

MAX_EVENTS, MAX_BYTES = 10_000, 64 * 2**20
_EVENT = re.compile(r"\d+\s")
_DROP_FRAME = re.compile(r"^FCM:\s*DROP", re.MULTILINE | re.IGNORECASE)
_LAST_COLON = re.compile(r"(\b\d\d:\d\d:\d\d):(?=\d\d\b)")


def with_cut_list(edits: Edits, path: Path, source: FileSource) -> Edits:
    """Add the list's cuts. What the edits already say of a frame stands."""
    cuts = dict.fromkeys(read_cuts(path, source), True) | dict(edits.cuts)
    return dataclasses.replace(edits, cuts=tuple(cuts.items()))


def read_cuts(path: Path, source: FileSource) -> list[int]:
    """The frames that start a shot. Dissolves and wipes are not cuts.

    The list is placed by the source's timecode if the two overlap, and otherwise starts with the source.
    """
    rate = source.exact_rate
    timeline = _timeline(path, rate)
    tracks = timeline.video_tracks()
    if sum(map(len, tracks)) > 2 * MAX_EVENTS:
        raise _too_large(path)
    if not any(map(len, tracks)):
        raise InputError(f"{path} has no picture events; export the video track")
    cuts, starts, ends = set(), [], []
    for track in tracks:
        start = timeline.global_start_time or otio.opentime.RationalTime(0, float(rate))
        first = _frames(start, rate) - (
            _frames(track.source_range.start_time, rate) if track.source_range else 0
        )
        edges = list(_edges(track, rate))
        cuts |= {first + at for at, is_cut in edges if is_cut}
        starts.append(first)
        ends.append(first + edges[-1][0])
    origin = timecode.to_frames(source.timecode, rate) if source.timecode else min(starts)
    if origin >= max(ends) or origin + len(source.frames) <= min(starts):
        origin = min(starts)
    frames = (source.frames.start + cut - origin for cut in sorted(cuts))
    return [frame for frame in frames if frame in source.frames[1:]]


def _edges(track: Any, rate: Fraction) -> Iterator[tuple[int, bool]]:
    """Where each item starts and the last ends, and whether that is a hard cut."""
    seconds, is_cut = 0.0, True
    for item in track:
        if isinstance(item, otio.schema.Transition):
            is_cut = False
        elif duration := item.duration().to_seconds():
            yield round(seconds * rate), is_cut
            seconds, is_cut = seconds + duration, True
    yield round(seconds * rate), is_cut


def _frames(time: Any, rate: Fraction) -> int:
    return round(float(time.to_seconds()) * rate)


def _timeline(path: Path, rate: Fraction) -> Any:
    suffix = path.suffix.lower()
    if suffix not in (".edl", ".otio"):
        raise InputError(f"{path} is not a cut list; give an .edl or an .otio file")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise _too_large(path)
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the name") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as that")
    try:
        if suffix == ".otio":
            timeline = otio.adapters.read_from_string(text, "otio_json")
        else:
            events = _events(text, path)
            timeline = otio.adapters.read_from_string(
                events, "cmx_3600", rate=float(rate), ignore_timecode_mismatch=True
            )
        for track in timeline.video_tracks():
            list(_edges(track, rate))
    except InputError:
        raise
    except Exception as error:  # The adapters raise whatever their parsing runs into.
        reason = str(error).strip().partition("\n")[0][:100]
        raise InputError(
            f"cannot read the cut list {path} at {float(rate):.5g} frames a second ({reason}); "
            "export it again, or check --rate"
        ) from error
    return timeline


def _events(text: str, path: Path) -> str:
    """Only the event lines: the adapter refuses many notes that editors write, and none moves a cut."""
    if _DROP_FRAME.search(text):  # The adapter heeds only the semicolon, which many editors leave out.
        text = _LAST_COLON.sub(r"\1;", text)
    events = [line for line in map(str.strip, text.splitlines()) if _EVENT.match(line)]
    if len(events) > MAX_EVENTS:
        raise _too_large(path)
    return "\n".join(events)


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path} is over the limit of {MAX_EVENTS} events and {MAX_BYTES >> 20} MB; split it by reel"
    )
