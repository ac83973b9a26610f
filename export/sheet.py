"""Contact sheets."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from rehue.arrays import Array
from rehue.color.lab import lab_to_srgb
from rehue.color.resize import resize
from rehue.files import write_bytes

_CELL = (180, 280)


def tile(lab: Array) -> Array:
    """One Lab picture as an 8-bit cell of a sheet, with its aspect kept."""
    scale = min(_CELL[0] / lab.shape[0], _CELL[1] / lab.shape[1])
    height, width = (max(1, int(side * scale)) for side in lab.shape[:2])
    cell = np.zeros((_CELL[0] + 4, _CELL[1] + 4, 3), np.uint8)
    cell[2 : 2 + height, 2 : 2 + width] = lab_to_srgb(resize(lab, (height, width))).clip(0, 1) * 255
    return cell


def comparison(true: Array, made: Array) -> Array:
    """Grey, result and truth, one above the other."""
    return np.vstack([tile(true * [1, 0, 0]), tile(made), tile(true)])


def save_sheet(path: Path, cells: Sequence[Array], columns: int = 6) -> None:
    columns = min(columns, len(cells))
    padded = [*cells, *[np.zeros_like(cells[0])] * (-len(cells) % columns)]
    save_png(
        path,
        np.vstack([np.hstack(padded[first : first + columns]) for first in range(0, len(padded), columns)]),
    )


def save_png(path: Path, rgb: Array) -> None:
    write_bytes(path, cv2.imencode(".png", rgb[..., ::-1])[1].tobytes())
