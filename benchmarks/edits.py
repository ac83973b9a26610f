"""How quickly a stroke answers on a 1080p frame, and how fast an edited shot renders.

python -m benchmarks.edits [--processor] [--long]
"""

import argparse
import functools
import statistics
import time
from collections.abc import Callable
from types import SimpleNamespace

import cv2
import numpy as np
import skimage.data

from benchmarks.common import peak_megabytes, speed
from benchmarks.edits_quality import Frames
from rehue.color.picture import RgbPicture
from rehue.color.proxy import make_proxy
from rehue.edits.document import Edits, Stroke
from rehue.edits.keys import add_reference, add_stroke
from rehue.engine import Engine
from rehue.settings import Settings

_FRAMES, _SHOT = 72, (0, 71)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processor", action="store_true", help="count processor time, on a busy machine")
    parser.add_argument("--long", action="store_true", help="also fifty keys in one shot")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.processor else time.perf_counter
    wide = cv2.resize(skimage.data.astronaut(), (1920 + 4 * _FRAMES, 1080))
    grey = cv2.cvtColor(wide, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, axis=2)
    source = Frames({index: RgbPicture(grey[:, 4 * index : 4 * index + 1920]) for index in range(_FRAMES)})
    out = source.pictures[0].blank()

    def timed(work: Callable[..., object], *arguments: object) -> float:
        start = clock()
        work(*arguments)
        return clock() - start

    def drawn(edits: Edits, index: int, x: float = 0.25) -> Edits:
        stroke = Stroke(((x, 0.6), (x + 0.05, 0.85)), "#2858c8")
        return add_stroke(edits, index, make_proxy(source.pictures[index]), stroke, _SHOT)

    def show(engine: Engine, edits: Edits, index: int, quick: bool = False) -> None:
        engine.clip(held, Settings(), edits, read_ahead=False, quick=quick).render(
            index, source.pictures[index], out
        )

    # A window or a host keeps the proxies around the frame that it shows.
    held, engine = SimpleNamespace(rate=24, proxy=functools.cache(source.proxy)), Engine()
    show(engine, drawn(Edits(), 0), 5)
    rows: dict[str, list[float]] = {}
    for index in range(20, 45, 5):
        show(engine, edits := Edits(), index)
        for name, x in (("first", 0.25), ("second", 0.75)):
            edits = drawn(edits, index, x)
            for stage in ("preview", "settled"):
                seconds = timed(show, engine, edits, index, stage == "preview")
                rows.setdefault(f"{name} stroke on a frame, {stage}", []).append(seconds)
    for name, times in rows.items():
        print(f"{name:42} {1000 * statistics.median(times):.0f} ms")

    def play(engine: Engine, edits: Edits) -> None:
        clip = engine.clip(source, Settings(), edits)
        for index, picture in source.pictures.items():
            clip.render(index, picture, out)

    def loaded() -> Engine:
        (engine := Engine()).model(Settings())
        return engine

    reference = RgbPicture(np.ascontiguousarray(wide[:, :1920]))
    cases = {
        "automatic": Edits(),
        "one stroke on the first frame": drawn(Edits(), 0),
        "one stroke on the last frame": drawn(Edits(), _FRAMES - 1),
        "a reference": add_reference(Edits(), 0, make_proxy(source.pictures[0]), reference, _SHOT),
        "three keys": drawn(drawn(drawn(Edits(), 0), 35), 70),
    }
    if arguments.long:
        cases["a key on each of fifty frames"] = functools.reduce(drawn, range(50), Edits())
    # The peer runs in this process, so it comes after the last reading of the peak.
    runs = {name: (timed(play, loaded(), edits), peak_megabytes()) for name, edits in cases.items()}
    for name, (seconds, peak) in runs.items():
        share = runs["automatic"][0] / seconds
        print(f"{name:42} {speed(_FRAMES / seconds)}, {share:.0%} of automatic, {peak:.0f} MB so far")
    print(f"{'cold jump 70 frames from a key':42} {timed(show, loaded(), drawn(Edits(), 0), 70):.2f} s")


if __name__ == "__main__":
    main()
