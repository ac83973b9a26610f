"""A film's list of shots, its contact sheet and its first edits document."""

import bisect
import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from rehue.auto.footage import Footage
from rehue.batch.dissolves import Dissolves
from rehue.color.lab import lab_to_srgb
from rehue.color.picture import RgbPicture
from rehue.color.proxy import proxy_lab
from rehue.color.resize import resize
from rehue.edits import document
from rehue.edits.document import Edits
from rehue.media import FileSource, timecode

_COLOR_RADIUS = 2
_CELL_SIDE, _CAPTION, _GAP, _COLUMNS = 240, 22, 4, 6
_SHEET_PIXELS = 2**26


@dataclass(frozen=True)
class Shot:
    first: int
    last: int
    timecode: str
    dissolve: tuple[int, int] | None
    """About the first and last frame of the dissolve that leads into it. None after a cut."""
    is_color: bool


def find_shots(source: FileSource, edits: Edits, progress: Callable[[int, int], object]) -> list[Shot]:
    """The cuts are those that a render with these edits sees. Shots part midway through a dissolve."""
    footage, dissolves = Footage(source, dict(edits.cuts)), Dissolves()
    starts: dict[int, tuple[int, int] | None] = {}
    colored: dict[int, bool] = {}
    frames = source.present(source.frames)
    for done, index in enumerate(frames, 1):
        if proxy := footage.analyzed(index):
            if is_cut := footage.cut_before(index):
                starts[index] = None
            dissolves.see(index, proxy.thumbnail, is_cut)
            colored[index] = footage.is_color(index, _COLOR_RADIUS)
        progress(done, len(frames))
    starts |= {mixed[len(mixed) // 2]: (mixed[0], mixed[-1]) for mixed in dissolves.ranges()}
    shots, firsts = [], sorted(starts)
    for first, stop in zip(firsts, [*firsts[1:], source.frames.stop], strict=True):
        present = frames[bisect.bisect_left(frames, first) : bisect.bisect_left(frames, stop)]
        clock = timecode.advance(
            source.timecode or "00:00:00:00", first - source.frames.start, source.exact_rate
        )
        is_color = 2 * sum(map(colored.__getitem__, present)) > len(present)
        shots.append(Shot(first, present[-1], clock, starts[first], is_color))
    return shots


def with_shots(edits: Edits, shots: list[Shot]) -> Edits:
    """Pin the cuts, list the shots, and bypass those in color. What the edits already say stands."""
    cuts = {shot.first: True for shot in shots[1:] if not shot.dissolve} | dict(edits.cuts)
    listed = [
        document.Shot(shot.first, shot.last, bypass=shot.is_color)
        for shot in shots
        if not any(own.first <= shot.last and shot.first <= own.last for own in edits.shots)
    ]
    return dataclasses.replace(edits, cuts=tuple(cuts.items()), shots=(*edits.shots, *listed))


def contact_sheet(source: FileSource, shots: list[Shot]) -> RgbPicture:
    """The middle frame of each shot, over its number and frames."""
    aspect = (source.shape[1] * source.pixel_aspect / source.shape[0]) ** (-1) ** source.turns
    side = min(_CELL_SIDE, math.isqrt(_SHEET_PIXELS // len(shots)))
    width, height = (max(round(side * min(share, 1)), 1) for share in (aspect, 1 / aspect))
    columns = min(max(_COLUMNS, math.isqrt(len(shots))), len(shots))
    across, down = side + _GAP, height + _CAPTION
    sheet = np.full((math.ceil(len(shots) / columns) * down + _GAP, columns * across + _GAP, 3), 24, np.uint8)
    for number, shot in enumerate(shots):
        top, left = number // columns * down + _GAP, number % columns * across + _GAP
        lab = proxy_lab(source.take((shot.first + shot.last) // 2).picture, source.pixel_aspect, source.turns)
        small = lab_to_srgb(resize(lab, (height, width)))
        sheet[top : top + height, left : left + width] = np.rint(small.clip(0, 1) * 255)
        caption = f"{number + 1}: {shot.first}-{shot.last}{' color' * shot.is_color}"
        cv2.putText(
            sheet,
            caption,
            (left, top + height + 14),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.45,
            (230,) * 3,
            1,
            cv2.LINE_AA,
        )
    return RgbPicture(sheet)
