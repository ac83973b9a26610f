"""Media files made and examined by the ffmpeg programs, which share no code with our reading of them."""

import json
import re
import subprocess
import sys

import cv2
import footage
import numpy as np

from rehue.cli.main import main

REHUE = [sys.executable, "-m", "rehue.cli"]
SIZE = (96, 72)


def rehue(*words):
    return main([str(word) for word in words])


def colorize(*words):
    assert rehue("colorize", *words, "--progress=none") == 0


def ffmpeg(*words, input=None):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, words)]
    return subprocess.run(command, input=input, stdout=subprocess.PIPE, check=True, timeout=120).stdout


def greys(count=6, name="astronaut", size=SIZE):
    return footage.grey_pan(name, count, size)


def film(path, *words, frames=None, rate=24):
    """Encode grey or RGB frames. `words` may start with further inputs."""
    frames = greys() if frames is None else frames
    height, width, channels = frames[0].shape
    raw = ["-f", "rawvideo", "-pix_fmt", "gray" if channels == 1 else "rgb24", "-s", f"{width}x{height}"]
    path.parent.mkdir(parents=True, exist_ok=True)
    ffmpeg(*raw, "-r", rate, "-i", "-", *words, f"file:{path}", input=np.array(frames).tobytes())
    return path


def sequence(folder, frames, name="{:04}.png", first=1):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, first):
        cv2.imwrite(str(folder / name.format(number)), frame[..., ::-1])
    return folder


def probe(path):
    """The streams, each with the sorted times of its packets."""
    shown = [
        "-show_streams",
        "-show_format",
        "-show_chapters",
        "-show_entries",
        "packet=stream_index,pts_time",
    ]
    command = ["ffprobe", "-v", "error", "-of", "json", *shown, f"file:{path}"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for stream in found["streams"]:
        own = [packet for packet in found["packets"] if packet["stream_index"] == stream["index"]]
        stream["times"] = sorted(float(packet.get("pts_time", "nan")) for packet in own)
    return found


def decoded(path, format="rgb24"):
    """Every frame as stored, unrotated: (frames, height, width, 3) for rgb24, and flat bytes otherwise."""
    options = ["-map", "0:v:0", "-fps_mode", "passthrough", "-pix_fmt", format]
    options += ["-f", "image2pipe", "-c:v", "ppm"] if format == "rgb24" else ["-f", "rawvideo"]
    flags = ["-sws_flags", "accurate_rnd+full_chroma_int"]
    data = np.frombuffer(ffmpeg("-noautorotate", "-i", f"file:{path}", *flags, *options, "-"), np.uint8)
    if format != "rgb24":
        return data
    header = re.match(rb"P6\n(\d+) (\d+)\n255\n", data[:32].tobytes())
    width, height = int(header[1]), int(header[2])
    return data.reshape(-1, header.end() + 3 * width * height)[:, header.end() :].reshape(
        -1, height, width, 3
    )


def pictures(folder):
    names = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return np.array([cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1] for path in names])


def everything_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def lightness_error(first, second):
    return float(np.abs(footage.lab(first) - footage.lab(second))[..., 0].mean())
