"""Coloring a picture from marks alone, with no model."""

import math

import numpy as np

from rehue import threads
from rehue.color.bars import Box
from rehue.color.chroma import Chroma
from rehue.color.lab import srgb_to_lab
from rehue.color.picture import Picture, RgbPicture
from rehue.color.proxy import full_lab, make_proxy
from rehue.color.resize import resize
from rehue.edits.marks import marks_layer
from rehue.errors import UsageError
from rehue.solver.colorization import Colorization

_MOST_PIXELS = {"l1": 200 * 200, "paper": 320 * 280, "levin": math.inf}
"""Larger pictures are solved at this size or their proxy's, and the color then follows their edges."""
_DEFAULT_GAP = 1e-3


def scribble(
    picture: Picture,
    marks: RgbPicture,
    method: str = "l1",
    alpha: float = 1.0,
    mark_weight: float = math.inf,
    turns: int = 0,
) -> Chroma:
    """The color that `marks` give `picture`, for `rehue.color.paint.paint`.

    `paper` minimizes the L1 norm of Levin's filter as printed, and `levin` is Levin's own method. `l1`
    softens the filter's weights and keeps within the marks' range of color, which measures best.
    `turns` stand the stored picture upright, as the marks may be and the result is.
    """
    if not 0 < alpha <= 1:
        raise UsageError(f"alpha is {alpha:g}; give a number above 0 and up to 1")
    if not mark_weight >= 1e-6:
        raise UsageError(f"the marks' weight is {mark_weight:g}; give a positive number")
    if method == "levin" and (alpha, mark_weight) != (1, math.inf):
        raise UsageError("Levin's method has neither an alpha nor soft marks; choose l1 or paper")
    lightness = make_proxy(picture, turns=turns).lightness
    pixels = math.prod(picture.shape)
    scale = math.sqrt(min(pixels, lightness.size, _MOST_PIXELS[method]) / pixels)
    shape = tuple(max(1, round(side * scale)) for side in picture.shape[:: (-1) ** turns])
    guide = resize(np.rot90(full_lab(picture)[..., 0], turns) / 100 if scale == 1 else lightness, shape)
    layer = marks_layer(marks, picture, shape, turns)
    marked, ab = layer[..., 3] > 0, srgb_to_lab(layer[..., :3] / np.float32(255))[..., 1:]
    problem = Colorization(guide, marked, "soft" if method == "l1" else "levin")

    def solve(channel: int) -> None:
        values = ab[..., channel]
        if method == "l1":
            bounds = values[marked].min(), values[marked].max()
            values[:] = problem.l1(values, mark_weight, alpha, _DEFAULT_GAP).clip(*bounds)
        else:
            values[:] = problem.levin(values) if method == "levin" else problem.l1(values, mark_weight, alpha)

    threads.for_each((0, 1), solve)
    return Chroma.fit(ab, guide, Box(0, shape[0], 0, shape[1]))
