"""The L1 solver against HiGHS and, given color photos, the paper's two experiments.

python -m benchmarks.solver [--photos FOLDER] [--long]
"""

import argparse
import itertools
import multiprocessing
import os
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from scipy import optimize, special

from benchmarks.solver_highs import highs
from rehue import threads
from rehue.arrays import Array
from rehue.color.lab import lab_to_srgb, srgb_to_lab
from rehue.color.resize import resize
from rehue.export.metrics import colorfulness, psnr
from rehue.solver.colorization import Colorization
from rehue.solver.neighbors import neighbor_filter

_PHOTOS, _SIDE = 24, 128


def points(shape: tuple[int, ...], count: int, seed: int) -> Array:
    marked = np.zeros(shape[:2], bool)
    marked.ravel()[np.random.default_rng(seed).choice(marked.size, count, replace=False)] = True
    return marked


def against_highs(seconds: float) -> None:
    lab = resize(srgb_to_lab(skimage.data.astronaut() / 255), (250, 250))
    marked = points(lab.shape, 30, 0)
    start = time.process_time()
    problem = Colorization(lab[..., 0] / 100, marked)
    problem.l1(lab[..., 1])
    ours = time.process_time() - start
    print(f"250x250, 30 marks, one channel, processor time: ours {ours:.2f} s")
    # HiGHS's interior-point method overruns its own time limit by minutes, so it is stopped from outside.
    child = multiprocessing.get_context("spawn").Process(
        target=highs, args=(problem.filter, marked, lab[..., 1])
    )
    child.start()
    child.join(seconds)
    is_done = child.exitcode == 0
    child.kill()
    child.join()
    theirs = os.times().children_user
    verdict = "finished in" if is_done else "stopped unfinished at its time limit, after"
    print(f"HiGHS {verdict} {theirs:.0f} s: {'' if is_done else 'over '}{theirs / ours:.0f} times as long")


def shape_parameter(response: Array) -> float:
    """The alpha of the generalized Gaussian with the same ratio of mean magnitude to deviation."""
    ratio = np.log(np.abs(response).mean() ** 2 / (response**2).mean())

    def excess(alpha: float) -> float:
        return float(2 * special.gammaln(2 / alpha) - special.gammaln([1 / alpha, 3 / alpha]).sum() - ratio)

    return float(optimize.brentq(excess, 0.02, 50))


def response_shapes(labs: list[Array]) -> None:
    alphas = [
        shape_parameter(neighbor_filter(lab[..., 0] / 100) @ lab[..., channel].ravel())
        for lab, channel in itertools.product(labs, (1, 2))
    ]
    low, middle, high = np.percentile(alphas, (0, 50, 100))
    under = sum(alpha < 1 for alpha in alphas)
    print(f"response: alpha {low:.2f} to {high:.2f}, median {middle:.2f}, under 1 in {under}/{len(alphas)}")


def few_marks(labs: list[Array], count: int) -> None:
    scores: dict[str, list[tuple[float, float]]] = {}
    for seed, lab in enumerate(labs):
        marked, truth = points(lab.shape, count, seed), lab_to_srgb(lab).clip(0, 1) * 255
        sharp, soft = (Colorization(lab[..., 0] / 100, marked, weights) for weights in ("levin", "soft"))
        methods: dict[str, Callable[[Array], Array]] = {
            "Levin": sharp.levin,
            "Levin, soft weights": soft.levin,
            "paper": sharp.l1,
            "paper, alpha 0.7": lambda values: sharp.l1(values, alpha=0.7),  # noqa: B023
            "L1, soft weights": soft.l1,
        }
        for name, method in methods.items():
            ab = np.dstack([method(lab[..., channel]) for channel in (1, 2)])
            bounded = ab.clip(lab[marked, 1:].min(axis=0), lab[marked, 1:].max(axis=0))
            for label, result in {name: ab, f"{name}, bounded": bounded}.items():
                made = lab_to_srgb(np.dstack([lab[..., 0], result])).clip(0, 1) * 255
                if label == name or not name.startswith("Levin"):  # Levin's is bounded already.
                    scores.setdefault(label, []).append(
                        (psnr(truth, made), colorfulness(made) / colorfulness(truth))
                    )
    levin = np.array(scores["Levin"])[:, 0]
    for name, rows in scores.items():
        (decibels, color), wins = np.mean(rows, axis=0), (np.array(rows)[:, 0] > levin).sum()
        print(
            f"{count} points, {name:27} {decibels:.2f} dB, color {color:.2f}, beats Levin {wins}/{len(rows)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--long", action="store_true", help="give HiGHS 200 s, and try more counts of marks")
    parser.add_argument("--no-highs", action="store_true")
    arguments = parser.parse_args()
    threads.limit(1)
    if not arguments.no_highs:
        against_highs(200 if arguments.long else 80)
    if arguments.photos:
        paths = sorted(arguments.photos.iterdir())
        photos = [
            cv2.imread(str(path))[..., ::-1] for path in paths[:: max(1, len(paths) // _PHOTOS)][:_PHOTOS]
        ]

        def labs(side: int) -> list[Array]:
            # Shrinking averages away the photos' own chroma subsampling and compression.
            shapes = (np.rint(np.array(rgb.shape[:2]) * side / max(rgb.shape)).astype(int) for rgb in photos)
            return [srgb_to_lab(resize(rgb, tuple(to)) / 255) for rgb, to in zip(photos, shapes, strict=True)]

        response_shapes(labs(250))
        for count in (10, 30, 100) if arguments.long else (30,):
            few_marks(labs(_SIDE), count)


if __name__ == "__main__":
    main()
