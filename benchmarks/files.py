"""`rehue colorize` from file to file: speed beside a plain transcode, start-up, memory and seeking.

    python -m benchmarks.files [--long]

It needs the ffmpeg program. --long adds UHD, 4K DPX, ten times the length, fifty keys, and the ends of a
100-minute file.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.common import film, peer_speed, speed
from rehue.media.codecs import DEFAULT_CRF

_FRAMES = 120
_H264 = ["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"]
_PRORES = ["-c:v", "prores", "-profile:v", "3"]
_MONTAGE = "hflip=enable='lt(mod(n,12),6)',vflip=enable='lt(mod(n,12),6)'"


@dataclass(frozen=True)
class _Run:
    seconds: float
    first_frame: float
    megabytes: float


def _ffmpeg(*words: object) -> float:
    start = time.perf_counter()
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, words)], check=True)
    return time.perf_counter() - start


def _grey(path: Path, size: str, count: int, *words: object) -> Path:
    _ffmpeg("-i", film(), "-frames:v", count, "-vf", f"hue=s=0,scale={size},setsar=1", *words, path)
    return path


def _colorize(*words: object) -> _Run:
    command = [
        sys.executable,
        "-m",
        "rehue.cli",
        "colorize",
        *map(str, words),
        "--overwrite",
        "--progress=json",
    ]
    start, first, peak = time.perf_counter(), 0.0, 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            if not first and json.loads(line).get("done"):
                first = time.perf_counter() - start
            peak = max(peak, _peak(process))
        if process.wait():
            raise SystemExit(f"{command} failed")
    return _Run(time.perf_counter() - start, first, peak / 1e6)


def _peak(process: psutil.Popen) -> int:
    """Linux keeps the high-water mark. Elsewhere the present size stands in for it."""
    status = Path(f"/proc/{process.pid}/status")
    if not status.exists():
        return int(process.memory_info().rss)
    return 1024 * int(status.read_text().partition("VmHWM:")[2].partition("kB")[0] or 0)


def _row(case: str, count: int, run: _Run, transcode: float) -> None:
    figures = f"{run.seconds / transcode:5.1f} x a transcode's time {run.megabytes:5.0f} MB"
    print(f"{case:44}{speed(count / run.seconds)} {figures}", flush=True)


def _h264(
    case: str, source: Path, count: int, *options: object, pixels: str = "yuv420p"
) -> tuple[_Run, float]:
    """The first `count` frames, colorized and merely transcoded."""
    out = source.with_name("out.mp4")
    plain = _ffmpeg("-i", source, "-frames:v", count, *_H264, "-pix_fmt", pixels, "-crf", DEFAULT_CRF, out)
    run = _colorize(source, "--frames", f"0-{count - 1}", *options, "-o", out)
    _row(case, count, run, plain)
    return run, plain


def _marks(folder: Path, frames: range) -> list[str]:
    """Options that put a stroke on each of `frames`."""
    layer = np.zeros((1080, 1920, 4), np.uint8)
    cv2.imwrite(
        str(path := folder / "marks.png"), cv2.line(layer, (860, 540), (960, 750), (192, 80, 48, 255), 30)
    )
    return [f"--marks={frame}={path}" for frame in frames]


def _usual(folder: Path) -> None:
    source = _grey(folder / "hd.mp4", "1920:1080", _FRAMES, *_H264)
    _colorize(
        source, "--frames", "0-2", *_marks(folder, range(1)), "-o", folder / "out.mp4"
    )  # Fills the caches.
    print(f"{'peer baseline':44}{peer_speed():5.1f} frames/s")
    run, plain = _h264("1080p H.264", source, _FRAMES)
    print(f"{'  the time beyond the transcode':44}{speed(_FRAMES / (run.seconds - plain))}")
    print(f"{'  command to first frame':44}{run.first_frame:5.2f} s")
    _h264("1080p H.264, draft", source, _FRAMES, "--quality", "draft")
    _h264("1080p H.264, with three keys", source, _FRAMES, *_marks(folder, range(10, _FRAMES, 40)))
    _ffmpeg("-i", source, "-vf", _MONTAGE, *_H264, montage := folder / "montage.mp4")
    _h264("1080p H.264, shots of 6 frames", montage, _FRAMES)
    deep = _grey(folder / "deep.mp4", "1920:1080", _FRAMES, *_H264, "-pix_fmt", "yuv420p10le")
    _h264("1080p H.264, 10-bit", deep, _FRAMES, pixels="yuv420p10le")
    _h264("SD H.264", _grey(folder / "sd.mp4", "720:576", _FRAMES, *_H264), _FRAMES)
    master, out = _grey(folder / "a.mov", "1920:1080", 72, *_PRORES), folder / "out.mov"
    _row("1080p ProRes HQ", 72, _colorize(master, "-o", out), _ffmpeg("-i", master, *_PRORES, out))
    (folder / "stills").mkdir()
    stills = _grey(folder / "stills/%03d.jpg", "1280:720", 60)
    run = _colorize(stills.parent, "--stills", "-o", folder / "photos")
    _row("folder of 720p stills", 60, run, _ffmpeg("-i", stills, "-q:v", 2, folder / "%03d.jpg"))


def _long(folder: Path) -> None:
    out = folder / "out.mp4"
    _h264("UHD H.264", _grey(folder / "uhd.mp4", "3840:2160", 48, *_H264), 48)
    scan = _grey(folder / "scan.%04d.dpx", "4096:3112", 32, "-pix_fmt", "gbrp10le")
    run = _colorize(scan, "--colorspace", "log", "-o", folder / "dpx")
    _row("4K log DPX", 32, run, _ffmpeg("-i", scan, folder / "copy.%04d.dpx"))
    # Each pass is a little brighter than the last, so that no cache knows its frames.
    varied = ["-vf", "hue=s=0:b=n/2400,scale=1920:1080,setsar=1", "-frames:v", 10 * _FRAMES]
    _ffmpeg("-stream_loop", 9, "-i", film(), *varied, *_H264, source := folder / "long.mp4")
    _h264("1080p H.264, ten times as long", source, 10 * _FRAMES)
    _h264("  with fifty keys", source, 10 * _FRAMES, *_marks(folder, range(10, 10 * _FRAMES, 24)))
    short = _grey(folder / "short.mp4", "320:240", 240, *_H264, "-g", 48)
    for name in ("feature.mp4", "feature.mkv"):
        _ffmpeg("-stream_loop", 599, "-i", short, "-c", "copy", feature := folder / name)
        for case, frames in (("first opening", "20-29"), ("start", "20-29"), ("end", "143780-143789")):
            run = _colorize(feature, "--frames", frames, "-o", out)
            print(f"144,000 frames of {feature.suffix}, {case}: first frame after {run.first_frame:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--long", action="store_true")
    is_long = parser.parse_args().long
    with tempfile.TemporaryDirectory() as folder:
        _usual(Path(folder))
        if is_long:
            _long(Path(folder))


if __name__ == "__main__":
    main()
