"""The report of a render: what made it, and which shots deserve a look."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.auto import steady
from rehue.batch.session import Session, version
from rehue.color.resize import resize
from rehue.files import write_bytes

_LOW_CONFIDENCE = 0.5
_SIZE = (96, 128)

Entry = dict[str, Any]


@dataclass
class _Shot:
    first: int
    last: int
    passed_through: int = 0
    changes: list[float] = field(default_factory=list)
    lowest: tuple[float, int] | None = None
    low: list[list[int]] = field(default_factory=list)

    def describe(self) -> Entry:
        return {
            "first": self.first,
            "last": self.last,
            "frames_passed_through": self.passed_through,
            "flicker": round(float(np.mean(self.changes)), 3) if self.changes else None,
            "worst_flicker": round(max(self.changes), 3) if self.changes else None,
            "lowest_confidence": self.lowest and {"frame": self.lowest[1], "value": round(self.lowest[0], 3)},
            "low_confidence": self.low,
        }


class Watcher:
    """Measures the frames of one render as they go by."""

    def __init__(self, session: Session, entries: dict[str, Entry]) -> None:
        self._session, self._entries, self._output = session, entries, str(session.order.job.output)
        self._earlier: list[Entry] = entries[self._output]["shots"] if self._output in entries else []
        self._shots: list[_Shot] = []
        self._before: tuple[Array, Floats] | None = None

    def see(self, index: int) -> None:
        clip = self._session.clip
        if not self._shots or self._shots[-1].last != index - 1 or clip.footage.cut_before(index):
            self._shots.append(_Shot(index, index))
            self._before = None
        shot = self._shots[-1]
        shot.last = index
        chroma, before, self._before = clip.chroma(index), self._before, None
        if chroma is None:
            shot.passed_through += 1
            return
        lightness = clip.automatic.proxy(index).lightness
        self._before = steady.tracking_picture(resize(lightness, _SIZE)), resize(chroma.at(lightness), _SIZE)
        if before:
            shot.changes.append(_change(self._before, before))
        if (confidence := clip.confidence(index)) is not None:
            shot.lowest = min(shot.lowest or (confidence, index), (confidence, index))
            if confidence < _LOW_CONFIDENCE:
                first = shot.low.pop()[0] if shot.low and shot.low[-1][1] == index - 1 else index
                shot.low.append([first, index])

    def finish(self, rendered: int) -> None:
        session = self._session
        model = session.clip.automatic.model
        self._entries[self._output] = {
            "input": str(session.source.path),
            "output": self._output,
            "first": session.frames[0],
            "last": session.frames[-1],
            "rendered": rendered,
            "model_sha256": model.sha256,
            "device": model.device,
            "settings": dataclasses.asdict(session.order.settings) | {"colorspace": session.source.space},
            "keys": [key.frame for key in session.order.edits.keys],
            "shots": self._records(),
        }

    def _records(self) -> list[Entry]:
        """With the earlier report's that are still true, and without those that a longer one covers."""
        session = self._session
        records = {
            _frames(shot): shot
            for shot in self._earlier
            if shot["first"] in session.source.frames and shot["last"] in session.source.frames
            if shot["made_from"] == session.fingerprint(_frames(shot))
        }
        for shot in (shot.describe() for shot in self._shots):
            records[_frames(shot)] = shot | {"made_from": session.fingerprint(_frames(shot))}
        kept: list[Entry] = []
        for frames in sorted(records, key=lambda frames: (frames.start, -frames.stop)):
            if not kept or frames[-1] > kept[-1]["last"]:
                kept.append(records[frames])
        return kept


class Report:
    def __init__(self, earlier: dict[str, Entry]) -> None:
        """An output's `earlier` entry stands until a render of it finishes."""
        self._renders = earlier
        self._failures: list[Entry] = []

    def watch(self, session: Session) -> Watcher:
        watcher = Watcher(session, self._renders)
        session.watch = watcher.see
        return watcher

    def failed(self, input: Path | None, error: Exception) -> None:
        self._failures.append({"input": input and str(input), "error": str(error)})

    def save(self, path: Path) -> None:
        renders = sorted(self._renders.values(), key=lambda entry: entry["input"])
        content = {"rehue": version(), "renders": renders, "failures": self._failures}
        write_bytes(path, json.dumps(content, indent=1).encode())


def read_entries(path: Path) -> dict[str, Entry] | None:
    """An earlier report's entries by their outputs, or None if `path` is no report and must be left alone."""
    try:
        content = json.loads(path.read_bytes())
        is_sound = "rehue" in content and all(
            isinstance(entry["input"], str)
            and all(_frames(shot) and shot["made_from"] for shot in entry["shots"])
            for entry in content["renders"]
        )
        return {entry["output"]: entry for entry in content["renders"]} if is_sound else None
    except (OSError, ValueError, RecursionError, LookupError, TypeError):
        return None


def _frames(shot: Entry) -> range:
    return range(shot["first"], shot["last"] + 1)


def _change(now: tuple[Array, Floats], before: tuple[Array, Floats]) -> float:
    """The mean change of a and b along the motion from one frame to the next."""
    rows, columns = np.indices(_SIZE, np.float32)
    places = np.dstack([columns, rows]) + steady.flow(now[0], before[0], _SIZE)
    followed = cv2.remap(
        before[1], places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return float(np.linalg.norm(now[1] - followed, axis=-1).mean())
