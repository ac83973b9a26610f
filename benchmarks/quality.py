"""Scores through the command line: color photos or clips are made grey, colorized and evaluated."""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np

from rehue.cli.main import main as rehue
from rehue.color.lab import lab_to_srgb
from rehue.color.proxy import full_lab
from rehue.media import open_source
from rehue.media.names import walk


def write_grey(truth: Path, folder: Path, *, worn: bool = False) -> bool:
    """Write NAME.png for a photo and NAME/0000.png onward for a clip. Returns whether all are photos."""
    random, items = np.random.default_rng(0), list(walk(truth, stills=True))
    for item in items:
        with open_source(item) as source:
            for index in source.frames:
                grey = lab_to_srgb(full_lab(source.take(index).picture) * [1, 0, 0])[..., 1] * 255
                if worn:
                    grey = grey * random.normal(1, 0.05) + random.normal(0, 5, grey.shape)
                path = folder / (
                    f"{item.path.stem}.png" if item.kind == "still" else f"{item.path.stem}/{index:04}.png"
                )
                path.parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(path), grey.round().clip(0, 255).astype(np.uint8))
    return all(item.kind == "still" for item in items)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to rehue colorize.")
    parser.add_argument("truth", type=Path)
    parser.add_argument("--worn", action="store_true", help="add grain of 5/255 and 5%% exposure flicker")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as work:
        grey, result = Path(work, "grey"), Path(work, "result")
        stills = ["--stills"] if write_grey(arguments.truth, grey, worn=arguments.worn) else []
        raise SystemExit(
            rehue(["colorize", str(grey), "-o", str(result), *stills, *options])
            or rehue(["evaluate", str(arguments.truth), str(result), *stills])
        )


if __name__ == "__main__":
    main()
