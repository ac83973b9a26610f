"""The effect through its compiled shim, beside the bare engine on the same frames in the same run.

python -m benchmarks.shim [--long] [--melt PATH]
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

from benchmarks import common
from rehue.color.picture import RgbPicture
from rehue.color.proxy import Proxy, make_proxy
from rehue.edits import keys
from rehue.edits.document import Edits, Stroke
from rehue.engine import Engine
from rehue.install import bundle
from rehue.install.host import OK, Effect, SmallHost
from rehue.plugin import stored
from rehue.settings import Settings

WARM_UP, TIMED, MARGIN, KEY_DISTANCE = 6, 40, 12, 50
STROKE = Stroke(((0.45, 0.5), (0.5, 0.7)), "#3050c0", 0.02)


class Frames:
    """Float RGBA frames, each a different window on one of the film's, so that no cache knows it.

    They are views of a few enlarged pictures, which keeps a long clip small and costs the host nothing.
    """

    rate = 24.0

    def __init__(self, pictures: list[np.ndarray], size: tuple[int, int], count: int, seed: int) -> None:
        self.size, self.count = size, count
        small = pictures[seed % len(pictures)] * np.float32(1 - seed / 200)
        grey = cv2.resize(small, (size[0] + 2 * count, size[1]), interpolation=cv2.INTER_CUBIC)
        self._wide = np.dstack([grey, grey, grey, np.ones_like(grey)])
        self.blank = np.ones((size[1], size[0], 4), np.float32)

    def at(self, time: float) -> np.ndarray | None:
        left = 2 * int(time)
        return self._wide[:, left : left + self.size[0]] if 0 <= time < self.count else None

    def proxy(self, index: int) -> Proxy | None:
        return None if (pixels := self.at(index)) is None else make_proxy(RgbPicture(pixels))


class Host(SmallHost):
    names_images = False

    def image_properties(self, effect: Effect, clip: str, time: float) -> dict[str, Any] | None:
        properties = super().image_properties(effect, clip, time)
        if properties and self.names_images:
            properties["OfxImagePropUniqueIdentifier"] = f"{effect.handle} {time}"
        return properties

    def add(self, frames: Frames, edits: Edits | None = None) -> Callable[[int], None]:
        self.effect = effect = self.create(frames.at)
        if edits:
            self.objects[effect.parameters["edits"]]["value"] = [stored.pack(edits).encode()]

        def show(index: int) -> None:
            self.action(
                "OfxImageEffectActionGetFramesNeeded", effect, self.new_set(), OfxPropTime=float(index)
            )
            if self.render(effect, index, frames.blank) != OK:
                raise SystemExit(self.messages[-1])

        return show


def processor_seconds() -> float:
    me = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (me, *me.children()))


def timed(work: Callable[[int], object], indexes: Iterable[int]) -> np.ndarray:
    """Seconds on the clock and of the processor, for each index on average."""
    clock, processor = time.perf_counter(), processor_seconds()
    count = len([work(index) for index in indexes])
    return np.array([time.perf_counter() - clock, processor_seconds() - processor]) / count


def playback(work: Callable[[int], object]) -> np.ndarray:
    timed(work, range(WARM_UP))
    return timed(work, range(WARM_UP, WARM_UP + TIMED))


def report(case: str, seconds: np.ndarray, bare: np.ndarray | None = None) -> None:
    figure = f"{1000 * seconds[0]:.0f} ms ({1000 * seconds[1]:.0f} ms of processor)"
    if bare is not None:
        figure += f", {common.speed(1 / seconds[0])}, {bare[0] / seconds[0]:.0%} of the engine's speed"
    print(f"{case:52} {figure}", flush=True)


def measure(host: Host, engine: Engine, clips: Callable[[int], Frames], label: str) -> None:
    def with_key(frames: Frames, index: int) -> Edits:
        return keys.add_stroke(Edits(), index, frames.proxy(index), STROKE)  # type: ignore[arg-type]

    def bare_playback(frames: Frames, edits: Edits | None) -> np.ndarray:
        clip, out = engine.clip(frames, Settings(), edits), RgbPicture(frames.blank)
        return playback(lambda index: clip.render(index, RgbPicture(frames.at(index)), out))  # type: ignore[arg-type]

    frames = clips(WARM_UP + TIMED + MARGIN)
    report(f"{label} engine alone", bare := bare_playback(frames, None), bare)
    report(f"{label} playback", playback(host.add(frames)), bare)
    host.names_images = True
    report(f"{label} playback, host names its images", playback(host.add(clips(frames.count))), bare)
    host.names_images = False
    show = host.add(clips(frames.count))
    batch = {"OfxImageEffectPropFrameRange": [0.0, float(frames.count)], "OfxPropIsInteractive": 0}
    host.action("OfxImageEffectActionBeginSequenceRender", host.effect, None, **batch)
    report(f"{label} delivery", playback(show), bare)

    frames = clips(frames.count)
    edits = with_key(frames, 0)
    report(f"{label} engine alone, one key", bare := bare_playback(frames, edits), bare)
    report(f"{label} playback, one key", playback(host.add(frames, edits)), bare)

    report(f"{label} jump to a cold frame", timed(show := host.add(clips(160)), range(20, 160, 30)))

    def slide(step: int) -> None:
        host.objects[host.effect.parameters["saturation"]]["value"] = [1.01 + step / 50]
        show(140)

    report(f"{label} slider change", timed(slide, range(20)))
    frames = clips(160)
    show = host.add(frames, with_key(frames, 140 - KEY_DISTANCE))
    report(f"{label} cold jump, {KEY_DISTANCE} frames from a key", timed(show, [140]))
    report(f"{label} slider change, one key", timed(slide, range(20)))


def measure_melt(melt: Path, plugins: Path) -> None:
    film = plugins / "grey.mp4"
    grey = ["-vf", "scale=1920:1080,setsar=1,hue=s=0", "-frames:v", "130", "-preset", "veryfast"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", common.film(), *grey, film], check=True)

    def seconds(count: int, *effect: str) -> float:
        command = [melt, "-quiet", "-profile", "atsc_1080p_25", film, f"out={count - 1}", *effect]
        sink = [
            "-consumer",
            f"avformat:{os.devnull}",
            "f=rawvideo",
            "vcodec=rawvideo",
            "an=1",
            "real_time=-2",
        ]
        start = time.perf_counter()
        subprocess.run([*command, *sink], check=True, env=os.environ | {"OFX_PLUGIN_PATH": str(plugins)})
        return time.perf_counter() - start

    effect = "-filter", "openfx.org.rehue.Colorize"
    for case, options in {
        "no effect": (),
        "effect": effect,
        "source file": (*effect, f"source_file={film}"),
    }.items():
        rate = 100 / (seconds(110, *options) - seconds(10, *options))
        print(f"{'melt 1080p, ' + case:52} {common.speed(rate)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="Also SD and UHD.")
    parser.add_argument("--melt", type=Path, help="Also time this melt.")
    arguments = parser.parse_args()
    pictures = [grey / np.float32(255) for grey in common.grey_film(640, 272, 250)[10::40]]
    print(f"{'peer baseline':52} {common.peer_speed():.1f} frames/s")
    seeds = iter(range(100))

    def clips_of(size: tuple[int, int]) -> Callable[[int], Frames]:
        return lambda count: Frames(pictures, size, count, next(seeds))

    with tempfile.TemporaryDirectory() as folder:
        binary, scans = bundle.binary(bundle.write(Path(folder), None)), []
        for _ in range(5):
            start = time.perf_counter()
            host = Host(binary)
            scans.append(time.perf_counter() - start)
            (worker,) = psutil.Process().children()
            is_light = not any("numpy" in each.path for each in worker.memory_maps())
            host.close()
        print(f"{'host scan':52} {1000 * statistics.median(scans):.0f} ms, numpy {'not ' * is_light}loaded")
        host, engine, frames = Host(binary), Engine(), clips_of((1920, 1080))(20)
        report("1080p first frame of a new worker", timed(host.add(frames), [0]))
        timed(host.add(frames, keys.add_stroke(Edits(), 0, frames.proxy(0), STROKE)), [2])  # type: ignore[arg-type]
        sizes = {"1080p": (1920, 1080)} | ({"SD": (720, 540), "UHD": (3840, 2160)} if arguments.long else {})
        for label, size in sizes.items():
            measure(host, engine, clips_of(size), f"{label} float")
            (worker,) = psutil.Process().children()
            print(f"{label + ' float worker memory':52} {worker.memory_info().rss / 2**20:.0f} MB")
        host.close()
        if arguments.melt:
            measure_melt(arguments.melt, Path(folder))


if __name__ == "__main__":
    main()
