"""SMPTE timecode arithmetic, also at the rates of silent film, which OpenTimelineIO refuses."""

import re
from fractions import Fraction


def to_frames(timecode: str, rate: Fraction) -> int:
    """Frames since midnight. A semicolon marks drop-frame counting."""
    hours, minutes, seconds, frames = map(int, re.split("[:;.]", timecode))
    minutes += 60 * hours
    return (
        (60 * minutes + seconds) * round(rate) + frames - _dropped(timecode, rate) * (minutes - minutes // 10)
    )


def advance(timecode: str, frames: int, rate: Fraction) -> str:
    base, dropped = max(round(rate), 1), _dropped(timecode, rate)
    count = to_frames(timecode, rate) + frames
    tens, rest = divmod(count, 600 * base - 9 * dropped)
    count += dropped * (9 * tens + max(rest - dropped, 0) // (60 * base - dropped))
    seconds, frame = divmod(count, base)
    clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}{';' if dropped else ':'}{frame:02}"


def is_timecode(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,2}([:;.][0-9]{2,3}){3}", text))


def _dropped(timecode: str, rate: Fraction) -> int:
    """Numbers skipped at the start of nine minutes in ten."""
    return round(rate) // 15 if ";" in timecode and round(rate) % 30 == 0 else 0
