"""Cuts and dissolves found in labelled films, made grey, with and without flicker and grain.

    python -m benchmarks.cuts FOLDER

FOLDER holds NAME.mp4 with NAME.txt, which has a line for each cut (its frame) or dissolve (FIRST-LAST).
"""

import argparse
import dataclasses
from pathlib import Path

import numpy as np

from rehue.batch.shots import find_shots
from rehue.color.picture import YuvPicture
from rehue.edits.document import Edits
from rehue.media.frame import Frame
from rehue.media.video import VideoSource

_WEAR = {"clean": (0.0, 0.0), "flicker and grain": (0.15, 10.0)}
"""The deviations of exposure, as a share, and of grain, in 8-bit levels."""


class _Worn(VideoSource):
    def __init__(self, path: Path, flicker: float, grain: float) -> None:
        self._flicker, self._grain = flicker, grain
        super().__init__(path, "auto")

    def frame(self, index: int) -> Frame:
        frame = super().frame(index)
        assert isinstance(frame.picture, YuvPicture)
        random, luma = np.random.default_rng(index), frame.picture.planes[0]
        worn = luma * np.float32(1 + self._flicker * random.normal())
        if self._grain:
            worn += self._grain * random.standard_normal(luma.shape, np.float32)
        grey = dataclasses.replace(frame.picture, planes=(worn.clip(0, 255).astype(np.uint8),))
        return dataclasses.replace(frame, picture=grey)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    for labels in sorted(parser.parse_args().folder.glob("*.txt")):
        marks = [tuple(map(int, word.split("-"))) for word in labels.read_text().split()]
        cuts, dissolves = (
            {mark[0] for mark in marks if len(mark) == 1},
            [mark for mark in marks if len(mark) == 2],
        )
        for name, wear in _WEAR.items():
            with _Worn(labels.with_suffix(".mp4"), *wear) as source:
                shots = find_shots(source, Edits(), lambda done, total: None)[1:]
            found, mixed = (
                {shot.first for shot in shots if bool(shot.dissolve) == kind} for kind in (False, True)
            )
            hits = sum(any(first <= frame <= last for frame in mixed) for first, last in dissolves)
            print(
                f"{labels.stem}, {name}: cuts {len(found & cuts)} of {len(cuts)}, {len(found - cuts)} false; "
                f"dissolves {hits} of {len(dissolves)}, {len(mixed) - hits} false"
            )


if __name__ == "__main__":
    main()
