"""The one full-resolution pass. Each band is loaded, colored and stored while it is in the cache."""

import numpy as np

from rehue import threads
from rehue.color import kernels, spaces
from rehue.color.chroma import Chroma
from rehue.color.picture import Picture
from rehue.settings import Settings

_BAND_PIXELS = 2**16
_DEEPEST_SHADOW = 0.4
"""The lightness below which color fades when `shadows` is 1."""


def paint(source: Picture, chroma: Chroma | None, settings: Settings, out: Picture, turns: int = 0) -> None:
    """Fill `out`, which may be `source`, with the source's luminance and `chroma`; with None, just copy.

    `out` has the source's size and color space, in any storage. `turns` is that of the source's proxy.
    """
    height, width = source.shape
    if out.shape != source.shape:
        raise ValueError(f"the output is {out.shape} and the source {source.shape}")
    if chroma is not None:
        graded = chroma.graded(settings.saturation, settings.warmth)
        field = np.ascontiguousarray(np.rot90(graded.terms, -turns, axes=(1, 2)))
    amount, dark = np.float32(settings.amount), np.float32(max(settings.shadows * _DEEPEST_SHADOW, 1e-6))
    encoded = spaces.is_display(source.space)
    step = 4 * max(1, _BAND_PIXELS // width // 4)  # Whole rows of subsampled chroma.

    def paint_band(top: int) -> None:
        band = np.empty((3, min(step, height - top), width), np.float32)
        source.load(top, band)
        if chroma is not None:
            if not encoded:
                spaces.to_linear(band, source.space)
            kernels.paint_band(band, top, height, field, amount, dark, encoded)
            if not encoded:
                spaces.from_linear(band, source.space)
        out.store(top, band, source)

    threads.for_each(range(0, height, step), paint_band)
