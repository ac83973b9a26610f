"""Telling color from grey, sepia, tinted and noisy-chroma transfers."""

import cv2
import numpy as np

from rehue.arrays import Floats
from rehue.color.resize import resize

_CELLS = (36, 48)


def color_content(lab: Floats) -> float:
    """How much chroma lightness does not explain, in ab units. Near 0 for any monochrome transfer.

    A tint is a smooth function of lightness, and chroma noise averages out over a cell. A high
    percentile lets one colored object in a grey scene count.
    """
    cells = cv2.blur(resize(lab, _CELLS), (2, 2)).reshape(-1, 3).astype(np.float64)
    lightness, chroma = cells[:, 0] / 50 - 1, cells[:, 1:]
    basis = np.polynomial.legendre.legvander(lightness.clip(-1, 1), 3)
    tint = np.linalg.solve(basis.T @ basis + 1e-4 * np.eye(4), basis.T @ chroma)
    return float(np.percentile(np.linalg.norm(chroma - basis @ tint, axis=1), 98))
