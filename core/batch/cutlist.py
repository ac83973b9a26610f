"""Cuts from an EDL or an OpenTimelineIO file."""

import dataclasses
import itertools
import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from rehue.edits.document import Edits
from rehue.errors import InputError
from rehue.media import FileSource, timecode

MAX_EVENTS, MAX_BYTES = 50_000, 64 * 2**20
_DROP_FRAME = re.compile(r"FCM:\s*(NON)?", re.IGNORECASE)
_TRANSITION = re.compile(r"C|D|W[0-9]*|K[BO]?")


class _Event(NamedTuple):
    """In frames of the record timecode."""

    start: int
    stop: int
    is_cut: bool


def with_cut_list(edits: Edits, path: Path, source: FileSource) -> Edits:
    """Add the list's cuts. What the edits already say of a frame stands."""
    cuts = dict.fromkeys(read_cuts(path, source), True) | dict(edits.cuts)
    return dataclasses.replace(edits, cuts=tuple(cuts.items()))


def read_cuts(path: Path, source: FileSource) -> list[int]:
    """The frames that start a shot. Dissolves and wipes are not cuts.

    The list is placed by the source's timecode if the two overlap, and otherwise starts with the source.
    """
    events = _events(path, source.exact_rate)
    first, last = min(event.start for event in events), max(event.stop for event in events)
    origin = timecode.to_frames(source.timecode, source.exact_rate) if source.timecode else first
    if not first - len(source.frames) < origin < last:
        origin = first
    cuts = {edge for event in events for edge in event[:2]} - {
        event.start for event in events if not event.is_cut
    }
    frames = (source.frames.start + cut - origin for cut in sorted(cuts))
    return [frame for frame in frames if frame in source.frames[1:]]


def _events(path: Path, rate: Fraction) -> list[_Event]:
    reader = {".edl": _edl_events, ".otio": _otio_events}.get(path.suffix.lower())
    if not reader:
        raise InputError(f"{path} is not a cut list; give an .edl or an .otio file")
    try:
        is_too_large = path.stat().st_size > MAX_BYTES
        text = "" if is_too_large else path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the name") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as that")
    events = [] if is_too_large else list(itertools.islice(reader(text, rate, path), MAX_EVENTS + 1))
    if is_too_large or len(events) > MAX_EVENTS:
        raise InputError(
            f"{path} is over the limit of {MAX_EVENTS} events and {MAX_BYTES >> 20} MB; split it by reel"
        )
    if not events:
        raise InputError(f"{path} has no picture events; export the video track")
    return events


def _edl_events(text: str, rate: Fraction, path: Path) -> Iterator[_Event]:
    """CMX 3600: number, reel, tracks, transition, its length, source in and out, record in and out.

    OpenTimelineIO's adapter lays events out by their source times, which is wrong after a speed change,
    and it ignores the drop-frame header.
    """
    drops = False
    for number, line in enumerate(text.splitlines(), 1):
        words = line.upper().split()
        if mode := _DROP_FRAME.match(line.strip()):
            drops = not mode[1]
        if not words or not words[0].isdecimal():
            continue
        at = next((at for at in range(3, len(words) - 4) if _TRANSITION.fullmatch(words[at])), None)
        if at is None or not all(map(timecode.is_timecode, words[-4:])):
            raise InputError(f"line {number} of {path} is not a CMX 3600 event; export the list again")
        if max(int(word[-2:]) for word in words[-2:]) >= round(rate):
            raise InputError(
                f"line {number} of {path} counts more than the source's {float(rate):.5g} frames a second; "
                "export the list at that rate, or give a sequence's --rate"
            )
        if "V" in words[at - 1] or words[at - 1] == "B":
            start, stop = (
                timecode.to_frames(word.replace(":", ";") if drops else word, rate) for word in words[-2:]
            )
            yield _Event(start, stop, words[at][0] in "CK")


def _otio_events(text: str, rate: Fraction, path: Path) -> Iterator[_Event]:
    import opentimelineio as otio  # type: ignore[import-untyped]

    try:
        timeline = otio.core.deserialize_json_from_string(text)
        for track in timeline.video_tracks():
            seconds = timeline.global_start_time.to_seconds() if timeline.global_start_time else 0
            seconds -= track.source_range.start_time.to_seconds() if track.source_range else 0
            is_cut = True
            for item in track:
                if isinstance(item, otio.schema.Transition):
                    is_cut = False
                else:
                    start, seconds = seconds, seconds + item.duration().to_seconds()
                    yield _Event(round(start * rate), round(seconds * rate), is_cut)
                    is_cut = True
    except Exception as error:  # Its errors share no narrower base, and the file may hold any object.
        reason = str(error).strip().partition("\n")[0][:100]
        raise InputError(f"{path} is not an OpenTimelineIO timeline ({reason}); export it again") from error
