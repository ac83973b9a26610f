"""Telling color from grey, sepia, tinted and noisy-chroma transfers."""

import cv2
import numpy as np

from rehue.arrays import Floats
from rehue.color.resize import resize

_CELLS = (36, 48)
_UNEVEN_TINT = 0.15
"""How far a tint's strength may stray across the frame, as a share of it."""
_WELL_LIT, _MOST_GAIN = 60, 2.5
_NOISE_LEFT = 1.5
"""What is left of chroma noise in a cell, against the noise between neighboring samples."""


def color_content(lab: Floats) -> float:
    """How much chroma lightness does not explain, in ab units. Near 0 for any monochrome transfer.

    A tint is a smooth function of lightness, and chroma noise averages out over a cell. A high
    percentile lets one colored object in a grey scene count. A dark frame counts as if it were lit.
    """
    inside = lab[1:-1, 1:-1]  # The edge may be mixed with bars, which are not tinted.
    cells = cv2.blur(resize(inside, _CELLS), (2, 2)).reshape(-1, 3).astype(np.float64)
    lightness, chroma = cells[:, 0], cells[:, 1:]
    darkest, brightest = lightness.min(), lightness.max()
    place = (2 * lightness - darkest - brightest) / max(brightest - darkest, 10)
    basis = np.vander(place, 4)
    tint = basis @ np.linalg.solve(basis.T @ basis + 1e-4 * np.eye(4), basis.T @ chroma)
    strength = np.hypot(*tint.T)
    rest = chroma - tint
    along = np.abs((rest * tint).sum(axis=1)) / np.maximum(strength, 1e-6)
    unexplained = (rest**2).sum(axis=1) - along**2 + np.maximum(along - _UNEVEN_TINT * strength, 0) ** 2
    high = len(cells) * 98 // 100
    content = np.sqrt(max(np.partition(unexplained, high)[high], 0))
    noise = np.median(np.abs(np.diff(inside[::3, :, 1:], axis=1)))
    gain = np.clip(_WELL_LIT / max(brightest, 1), 1, _MOST_GAIN)
    return float(max(content - _NOISE_LEFT * noise, 0) * gain)
