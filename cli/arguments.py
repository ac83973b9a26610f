"""Argument types that several commands share."""

import argparse
import re


def frame_range(text: str) -> range:
    """`A-B`, inclusive, or one frame."""
    match = re.fullmatch(r"\s*([0-9]{1,12})\s*(?:-\s*([0-9]{1,12})\s*)?", text)
    frames = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
    if not frames:
        raise argparse.ArgumentTypeError(f"{text!r} is not a range of frames such as 10-49")
    return frames


def positive(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,11}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
