"""True colors as edits: random dots on photos, and a first frame as the reference for its clip.

python -m benchmarks.edits_quality [--photos FOLDER] [--clips FOLDER] [--every N] [--alone]
"""

import argparse
import itertools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rehue.arrays import Array
from rehue.color.lab import lab_to_srgb, srgb_to_lab
from rehue.color.paint import paint
from rehue.color.picture import RgbPicture
from rehue.color.proxy import Proxy, make_proxy
from rehue.color.resize import resize
from rehue.edits.document import Edits
from rehue.edits.keys import add_marks, add_reference
from rehue.engine import Engine
from rehue.export.metrics import Motion, colorfulness, psnr
from rehue.media import open_source
from rehue.settings import Settings

_DOT, _FRAMES = 6, 48


@dataclass
class Frames:
    pictures: dict[int, RgbPicture]
    rate: float = 24

    def proxy(self, index: int) -> Proxy | None:
        return make_proxy(self.pictures[index]) if index in self.pictures else None


def grey(rgb: Array) -> RgbPicture:
    neutral = lab_to_srgb(srgb_to_lab(rgb / np.float32(255)) * np.array([1, 0, 0], np.float32))
    return RgbPicture(np.rint(neutral[..., 1:2] * 255).clip(0, 255).astype(np.uint8))


def dots(rgb: Array, count: int, seed: int) -> RgbPicture:
    layer = np.zeros((*rgb.shape[:2], 4), np.uint8)
    for top, left in np.random.default_rng(seed).integers(0, np.array(rgb.shape[:2]) - _DOT, (count, 2)):
        under = np.s_[top : top + _DOT, left : left + _DOT]
        layer[under] = *rgb[under].mean(axis=(0, 1)).round(), 255
    return RgbPicture(layer)


def photo_figures(engine: Engine, path: Path, seed: int) -> list[float]:
    rgb = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
    picture, proxy = grey(rgb), make_proxy(grey(rgb))
    options = [
        Edits(),
        *(add_marks(Edits(), 0, proxy, dots(rgb, count, seed), picture) for count in (10, 100)),
    ]
    results = (engine.clip(Frames({0: picture}), Settings(), edits).render(0, picture) for edits in options)
    return [psnr(rgb, result.pixels.astype(np.float32)) for result in results]


def clip_figures(engine: Engine, path: Path, alone: bool) -> list[float]:
    """PSNR, flicker, and the colorfulness of the result and of the truth."""
    with open_source(path) as source:
        truths = []
        for index in source.frames[:_FRAMES]:
            picture = source.picture(index)
            paint(picture, None, Settings(), rgb := RgbPicture(np.empty((*picture.shape, 3), np.uint8)))
            truths.append(rgb.pixels)
    pictures = dict(enumerate(map(grey, truths)))
    edits = add_reference(Edits(), 0, make_proxy(pictures[0]), RgbPicture(truths[0]), (0, len(truths) - 1))
    whole, rows, halves = engine.clip(Frames(pictures), Settings(), edits), [], []
    for index, truth in enumerate(truths):
        clip = engine.clip(Frames({index: pictures[index]}), Settings(), edits) if alone else whole
        made = clip.render(index, pictures[index]).pixels.astype(np.float32)
        rows.append((psnr(truth, made), colorfulness(made), colorfulness(truth.astype(np.float32))))
        halves.append(resize(srgb_to_lab(made / 255), (len(made) // 2, made.shape[1] // 2)))
    flicker = np.mean([Motion(*pair).flicker(*pair) for pair in itertools.pairwise(halves)])
    decibels, made_color, true_color = np.mean(rows, axis=0)
    return [decibels, float(flicker), made_color, true_color]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--clips", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use only every Nth file")
    parser.add_argument("--alone", action="store_true", help="as in a host that gives only the current frame")
    arguments, engine = parser.parse_args(), Engine()
    if arguments.photos:
        paths = sorted(arguments.photos.iterdir())[:: arguments.every]
        means = np.mean([photo_figures(engine, path, seed) for seed, path in enumerate(paths)], axis=0)
        print("photos: automatic {:.2f} dB, 10 dots {:.2f} dB, 100 dots {:.2f} dB".format(*means))
    if arguments.clips:
        paths = sorted(arguments.clips.iterdir())[:: arguments.every]
        decibels, flicker, made, true = np.mean(
            [clip_figures(engine, at, arguments.alone) for at in paths], 0
        )
        print(f"clips: {decibels:.2f} dB, color {made / true:.3f}, flicker {flicker:.3f}")


if __name__ == "__main__":
    main()
