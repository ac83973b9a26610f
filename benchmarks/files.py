"""`rehue colorize` from file to file: speed beside a plain transcode, start-up, memory and seeking.

    python -m benchmarks.files [--long]

It needs the ffmpeg program. --long adds UHD, 4K DPX, ten times the length, and the ends of a 100-minute file.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.common import film, peer_speed
from rehue.media.codecs import DEFAULT_CRF

_FRAMES = 120
_H264 = ["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"]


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


def _row(case: str, count: int, run: _Run) -> None:
    speed = count / run.seconds
    print(
        f"{case}: {speed:.1f} frames/s, {speed / peer_speed():.1f} x peer, {run.megabytes:.0f} MB", flush=True
    )


def _usual(folder: Path) -> None:
    source, out = _grey(folder / "hd.mp4", "1920:1080", _FRAMES, *_H264), folder / "out.mp4"
    _colorize(source, "--frames", "0", "-o", out)  # Fills the caches.
    print(f"peer: {peer_speed():.1f} frames/s")
    plain, run = _ffmpeg("-i", source, *_H264, "-crf", DEFAULT_CRF, out), _colorize(source, "-o", out)
    print(f"1080p H.264, plain transcode at veryfast: {_FRAMES / plain:.1f} frames/s")
    _row("1080p H.264, all time counted", _FRAMES, run)
    _row("1080p H.264, time beyond the transcode", _FRAMES, _Run(run.seconds - plain, 0, run.megabytes))
    print(f"1080p H.264, command to first frame: {run.first_frame:.2f} s")
    _row("SD H.264", _FRAMES, _colorize(_grey(folder / "sd.mp4", "720:576", _FRAMES, *_H264), "-o", out))
    master = _grey(folder / "a.mov", "1920:1080", 24, "-c:v", "prores", "-profile:v", "3")
    _row("1080p ProRes HQ", 24, _colorize(master, "-o", folder / "out.mov"))
    (folder / "stills").mkdir()
    _grey(folder / "stills/%03d.jpg", "1280:720", 60)
    _row("folder of 720p stills", 60, _colorize(folder / "stills", "--stills", "-o", folder / "photos"))


def _long(folder: Path) -> None:
    out = folder / "out.mp4"
    _row("UHD H.264", 48, _colorize(_grey(folder / "uhd.mp4", "3840:2160", 48, *_H264), "-o", out))
    scan = _grey(folder / "scan.%04d.dpx", "4096:3112", 32, "-pix_fmt", "gbrp10le")
    _row("4K log DPX", 32, _colorize(scan, "--colorspace", "log", "-o", folder / "dpx"))
    # Each pass is a little brighter than the last, so that no cache knows its frames.
    varied = ["-vf", "hue=s=0:b=n/2400,scale=1920:1080,setsar=1", "-frames:v", 20 * _FRAMES]
    _ffmpeg("-stream_loop", 9, "-i", film(), *varied, *_H264, source := folder / "long.mp4")
    for count in (2 * _FRAMES, 20 * _FRAMES):
        _row(
            f"1080p H.264, {count} frames", count, _colorize(source, "--frames", f"0-{count - 1}", "-o", out)
        )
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
