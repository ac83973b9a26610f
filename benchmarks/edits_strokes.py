"""How well one stroke fills its object, on its own picture and after a pan and zoom.

    python -m benchmarks.edits_strokes FOLDER... [--long] [--fit]

A folder holds NAME.jpg in grey, NAME_marks.png with one stroke, and NAME_mask.png, the object.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy import sparse
from skimage.color import deltaE_ciede2000

from rehue.arrays import Array
from rehue.color.lab import srgb_to_lab
from rehue.color.picture import RgbPicture
from rehue.color.proxy import Proxy, make_proxy
from rehue.color.resize import resize
from rehue.edits import objects
from rehue.edits.document import Edits
from rehue.edits.features import Features
from rehue.edits.keys import add_marks
from rehue.edits.painted import FINE_PATCHES
from rehue.engine import Engine
from rehue.settings import Settings
from rehue.solver.interior import factor
from rehue.solver.neighbors import neighbor_filter

_FRAMES = 40
_DECAYS = (0.00001, 0.00003, 0.0001, 0.0003)


@dataclass
class Case:
    """A source that zooms in by a quarter and pans by a tenth of the width, if it has more than one frame."""

    grey: Array
    marks: Array
    mask: Array
    count: int = 1
    rate: float = 24

    def moved(self, pixels: Array, index: int) -> Array:
        height, width = pixels.shape
        camera = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1 + 0.25 * index / _FRAMES)
        camera[0, 2] += 0.1 * width * index / _FRAMES
        return cv2.warpAffine(pixels, camera, (width, height), borderMode=cv2.BORDER_REFLECT)

    def picture(self, index: int) -> RgbPicture:
        return RgbPicture(self.moved(self.grey, index)[..., None])

    def proxy(self, index: int) -> Proxy | None:
        return make_proxy(self.picture(index)) if 0 <= index < self.count else None

    def under(self, shape: tuple[int, ...]) -> Array:
        return resize(self.marks[..., 3], shape) > 127


def cases(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("*.jpg")):
        marks, mask = (str(path.with_name(f"{path.stem}_{kind}.png")) for kind in ("marks", "mask"))
        layer = cv2.cvtColor(cv2.imread(marks, cv2.IMREAD_UNCHANGED), cv2.COLOR_BGRA2RGBA)
        yield Case(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), layer, cv2.imread(mask, cv2.IMREAD_GRAYSCALE))


def overlap(matte: Array, mask: Array) -> tuple[float, ...]:
    """The share of the object covered, of the rest covered, and their intersection over their union."""
    inside = resize(matte, mask.shape) > 0.5
    return inside[mask].mean(), inside[~mask].mean(), (inside & mask).sum() / (inside | mask).sum()


def stroke_figures(engine: Engine, case: Case, index: int) -> tuple[float, ...]:
    """As `overlap`, and then the share of the rest that moved by over 2 dE00."""
    case.count = index + 1
    edits = add_marks(Edits(), 0, make_proxy(case.picture(0)), RgbPicture(case.marks), case.picture(0))
    plain, edited = (engine.clip(case, Settings(), option, read_ahead=False) for option in (None, edits))
    labs = (
        srgb_to_lab(clip.render(index, case.picture(index)).pixels[::2, ::2] / 255)
        for clip in (plain, edited)
    )
    mask = case.moved(case.mask, index) > 127
    return *overlap(edited.matte(index), mask), (deltaE_ciede2000(*labs) > 2)[~mask[::2, ::2]].mean()


def quadratic_figures(case: Case) -> list[tuple[float, ...]]:
    """Least squares between neighbors, with a = 1 on the stroke and a decay toward 0, for several decays."""
    lightness = make_proxy(case.picture(0)).lightness
    half = resize(lightness, (len(lightness) // 2, lightness.shape[1] // 2))
    response, held = neighbor_filter(half, "soft"), 1e3 * case.under(half.shape).ravel()
    mattes = (factor(response + sparse.diags_array(held + decay))(held) for decay in _DECAYS)
    return [overlap(matte.reshape(half.shape), case.mask > 127) for matte in mattes]


def fit(engine: Engine, folders: list[Path]) -> None:
    """Print the logistic regression of the masks on the cues, for objects.WEIGHTS."""
    samples, truths = [], []
    for case in (case for folder in folders for case in cases(folder)):
        proxy = make_proxy(case.picture(0))
        patches = Features(engine.clip(case, Settings()).automatic, engine.cache).counted(
            proxy, proxy.box, FINE_PATCHES
        )
        scene = objects.make_scene(proxy.lightness, patches)
        cues = objects.cues(scene, case.under(proxy.lightness.shape))
        samples.append(np.array([cue[::5, ::5].ravel() for cue in cues.values()], np.float64))
        truths.append(resize(case.mask, scene.half.shape)[::5, ::5].ravel() > 127)
    known, truth, weights = np.hstack(samples), np.hstack(truths), np.zeros(len(cues))
    for _ in range(15):
        chance = 1 / (1 + np.exp(-weights @ known))
        weights -= np.linalg.solve((known * chance * (1 - chance)) @ known.T, known @ (chance - truth))
    print(dict(zip(cues, weights.round(2).tolist(), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--long", action="store_true", help=f"also after {_FRAMES} frames, and the baseline")
    parser.add_argument("--fit", action="store_true", help="fit the cues' weights; never on validation data")
    arguments, engine = parser.parse_args(), Engine()
    if arguments.fit:
        return fit(engine, arguments.folders)
    row = "{:42} covers {:.1%}, spills on {:.2%} of the rest, IoU {:.3f}"
    for folder in arguments.folders:
        for index in (0, _FRAMES) if arguments.long else (0,):
            figures = np.mean([stroke_figures(engine, case, index) for case in cases(folder)], axis=0)
            print(row.format(f"{folder.name}, frame {index}", *figures), f"moves {figures[3]:.2%}", sep=", ")
        if arguments.long:
            baselines = np.mean([quadratic_figures(case) for case in cases(folder)], axis=0)
            for decay, figures in zip(_DECAYS, baselines, strict=True):
                print(row.format(f"{folder.name}, quadratic matte, decay {decay}", *figures))


if __name__ == "__main__":
    main()
