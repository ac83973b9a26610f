"""Scoring results against the true colors, always beside what plain grey would score."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rehue.arrays import Array
from rehue.color.lab import lab_to_srgb
from rehue.color.proxy import full_lab
from rehue.color.resize import resize
from rehue.errors import InputError
from rehue.export import metrics, sheet
from rehue.media import FileSource, Input, open_source
from rehue.media.names import locate, walk

ROWS = ("grey", "result", "truth")
_SHEET_CELLS = 36

Scores = dict[str, float]


@dataclass
class Evaluation:
    items: dict[str, dict[str, Scores]] = field(default_factory=dict)
    """By picture or clip, then by row."""
    cells: list[Array] = field(default_factory=list)

    def means(self) -> dict[str, Scores]:
        """Each picture or clip counts once. Colorfulness becomes a share of the truth's."""
        table = {row: _means([item[row] for item in self.items.values()]) for row in ROWS}
        true_colorfulness = max(table["truth"]["colorfulness"], 1e-6)
        return {
            row: scores | {"colorfulness": scores["colorfulness"] / true_colorfulness}
            for row, scores in table.items()
        }


def pairs(truth: Path, result: Path, *, stills: bool = False) -> dict[str, tuple[Input, Input]]:
    """Each true picture or clip with the result of the same name, in whatever format."""
    true = _by_name(truth, stills)
    made = _by_name(result, stills)
    if len(true) == len(made) == 1:
        made = dict(zip(true, made.values(), strict=True))
    if not true:
        raise InputError(f"{truth} holds no pictures or clips; check the path")
    if missing := sorted(true.keys() - made.keys()):
        raise InputError(f"{result} has no result for {missing[0]}; colorize it, or try --stills")
    return {name: (true[name], made[name]) for name in true}


def evaluate(named: dict[str, tuple[Input, Input]], frames: range | None = None) -> Evaluation:
    """`frames` names the part of the truth that each result holds."""
    evaluation = Evaluation()
    for number, (name, (truth, result)) in enumerate(named.items()):
        with open_source(truth) as true, open_source(result) as made:
            wanted = frames or true.frames
            if len(wanted) != len(made.frames) or true.shape != made.shape:
                raise InputError(
                    f"{result.path} is {_extent(made, made.frames)} and its truth "
                    f"{_extent(true, wanted)}; they must match"
                )
            cells = (number + 1) * _SHEET_CELLS // len(named) - number * _SHEET_CELLS // len(named)
            shown = np.linspace(0, len(wanted), min(cells, 12), endpoint=False).astype(int)
            scored: dict[str, list[Scores]] = defaultdict(list)
            for position, (labs, rows) in enumerate(_scored(_labs(true, wanted), _labs(made, made.frames))):
                for row, scores in rows.items():
                    scored[row].append(scores)
                if position in shown:
                    evaluation.cells.append(sheet.comparison(labs["truth"], labs["result"]))
        evaluation.items[name] = {row: _means(scored[row]) for row in ROWS}
    return evaluation


def _by_name(path: Path, stills: bool) -> dict[str, Input]:
    if not path.is_dir():
        return {path.stem: locate(path)}
    found = list(walk(path, stills=stills))
    folders = [item.path.parent for item in found]
    # A folder that holds one sequence stands for a clip of the folder's name.
    return {
        str(
            (
                folder
                if item.kind == "sequence" and folders.count(folder) == 1
                else item.path.with_suffix("")
            ).relative_to(path)
        ): item
        for item, folder in zip(found, folders, strict=True)
    }


def _extent(source: FileSource, frames: range) -> str:
    return f"{len(frames)} frames of {source.shape[1]}x{source.shape[0]}"


def _labs(source: FileSource, frames: range) -> Iterator[Array]:
    return (full_lab(source.take(index).picture) for index in frames)


def _scored(
    true_frames: Iterator[Array], made_frames: Iterator[Array]
) -> Iterator[tuple[dict[str, Array], dict[str, Scores]]]:
    """Only chroma is judged: every row gets the true lightness."""
    before: dict[str, Array] = {}
    halves_before: dict[str, Array] = {}
    for true, made in zip(true_frames, made_frames, strict=True):
        labs = {
            "grey": true * np.array([1, 0, 0], np.float32),
            "result": np.dstack([true[..., :1], made[..., 1:]]),
            "truth": true,
        }
        rgbs = {row: np.rint(lab_to_srgb(lab).clip(0, 1) * 255) for row, lab in labs.items()}
        halves = {row: resize(lab, [-(-side // 2) for side in lab.shape]) for row, lab in labs.items()}
        motion = metrics.Motion(halves_before["truth"], halves["truth"]) if before else None
        rows = {}
        for row, lab in labs.items():
            rows[row] = {
                "psnr": metrics.psnr(rgbs["truth"], rgbs[row]),
                "raw_accuracy": metrics.raw_accuracy(true, lab),
                "ciede2000": metrics.ciede2000(true[::4, ::4], lab[::4, ::4]),
                "colorfulness": metrics.colorfulness(rgbs[row]),
            }
            if motion:
                rows[row]["color_consistency"] = metrics.color_consistency(
                    (before["truth"], true), (before[row], lab)
                )
                rows[row]["flicker"] = motion.flicker(halves_before[row], halves[row])
        before, halves_before = labs, halves
        yield labs, rows


def _means(rows: list[Scores]) -> Scores:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: float(np.mean([row[name] for row in rows if name in row])) for name in names}
