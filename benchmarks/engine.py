"""The engine and the Python API, frames in memory to frames in memory. Each case has a process of its own."""

import argparse
import multiprocessing
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np

import rehue
from benchmarks.common import grey_film, peak_megabytes, peer_speed
from rehue import Settings, threads
from rehue.arrays import Array
from rehue.auto import steady
from rehue.color import spaces
from rehue.color.chroma import Chroma
from rehue.color.lab import srgb_to_linear
from rehue.color.paint import paint
from rehue.color.picture import RgbPicture
from rehue.color.proxy import make_proxy
from rehue.color.resize import resize
from rehue.engine import Engine

HD, UHD = (1920, 1080), (3840, 2160)
_FILM, _SPARE = 40, 40


class Case(NamedTuple):
    size: tuple[int, int] = HD
    kind: str = "uint8"
    channels: int = 3
    settings: Settings = Settings()
    frames: int = 150


CASES = {
    "SD 8-bit": Case((720, 576)),
    "1080p 8-bit": Case(),
    "1080p 8-bit, draft": Case(settings=Settings(quality="draft")),
    "1080p 8-bit, best": Case(settings=Settings(quality="best")),
    "1080p 16-bit": Case(kind="uint16"),
    "1080p float RGBA": Case(kind="float32", channels=4),
    "1080p float RGBA, linear": Case(kind="float32", channels=4, settings=Settings(colorspace="linear")),
    "1080p float RGBA, film log": Case(kind="float32", channels=4, settings=Settings(colorspace="log")),
    "UHD 8-bit": Case(UHD, frames=80),
}
LONG_CASES = {"1080p 8-bit, 1500 frames": Case(frames=1500), "8K 8-bit": Case((7680, 4320), frames=40)}


def _film(case: Case) -> list[Array]:
    """Frames a little too wide, so that each repeat can be cropped elsewhere and no cache helps."""
    levels = np.linspace(0, 1, 256, dtype=np.float32)
    if case.settings.colorspace != "auto":
        band = np.tile(srgb_to_linear(levels), (3, 1, 1))
        spaces.from_linear(band, case.settings.colorspace)
        levels = band[1, 0]
    levels = (levels * {"uint8": 255.5, "uint16": 65535.5}.get(case.kind, 1)).astype(case.kind)
    spread = cv2.COLOR_GRAY2RGB if case.channels == 3 else cv2.COLOR_GRAY2RGBA
    size = case.size[0] + _SPARE, case.size[1]
    return [cv2.cvtColor(levels[cv2.resize(grey, size)], spread) for grey in grey_film(640, 272, _FILM)]


def _play(case: Case) -> tuple[float, float]:
    """Frames a second, and peak megabytes less the film that waits in memory."""
    film = _film(case)
    next(rehue.colorize_frames([film[0][::-1]] * 2, case.settings))
    frames = (film[index % _FILM][:, index // _FILM :][:, : case.size[0]] for index in range(case.frames))
    start = time.perf_counter()
    count = sum(1 for _ in rehue.colorize_frames(frames, case.settings))
    return count / (time.perf_counter() - start), peak_megabytes() - len(film) * film[0].nbytes / 1e6


def _stages() -> dict[str, float]:
    """Milliseconds of one core for each stage of a 1080p frame."""
    threads.limit(1)
    picture, model = RgbPicture(np.dstack(grey_film(*HD, 1) * 3)), Engine().model(Settings())
    proxy, out = make_proxy(picture), picture.blank()
    working = resize(proxy.lightness, model.info.working_shape(16 / 9))
    tokens, tracking = model.tokens(working), steady.tracking_picture(working)
    features = model.features(working, tokens)
    ab = model.estimates([features] * 3)[0]
    mean, flow = np.dstack([ab, ab[..., 0]]), steady.flow(tracking, tracking, ab.shape)
    stages: dict[str, Callable[[], object]] = {
        "proxy": lambda: make_proxy(picture),
        "encoder": lambda: model.tokens(working),
        "generator, per frame": lambda: model.features(working, tokens),
        "generator, per window": lambda: model.estimates([features] * 3),
        "flow, both ways": lambda: [steady.flow(tracking, tracking, ab.shape) for _ in range(2)],
        "steadying": lambda: steady.steady(mean, [[(mean, flow)] * 4] * 2, 4),
        "full-resolution pass": lambda: paint(
            picture, Chroma.fit(ab, proxy.lightness, proxy.box), Settings(), out
        ),
    }
    return {name: 1000 * min(timeit.repeat(stage, number=1, repeat=7)) for name, stage in stages.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--long", action="store_true", help="also ten times the length and 16 times the pixels"
    )
    cases = CASES | (LONG_CASES if parser.parse_args().long else {})
    # A child's peak memory starts from its parent's, so the parent runs nothing large itself.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        peer = fresh.submit(peer_speed).result()
        print(f"{'peer baseline':32}{peer:6.1f} frames/s")
        for name, case in cases.items():
            speed, memory = fresh.submit(_play, case).result()
            print(f"{name:32}{speed:6.1f} frames/s {speed / peer:5.1f} x peer {memory:6.0f} MB", flush=True)
        for name, milliseconds in fresh.submit(_stages).result().items():
            print(f"{name:32}{milliseconds:6.1f} ms")


if __name__ == "__main__":
    main()
