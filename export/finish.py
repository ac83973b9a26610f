"""The grade that a model applies to its own answer, against its known habits."""

import torch
from torch import Tensor
from torch.nn import functional

from rehue.export.generator import Generator
from rehue.model.info import CHROMA_SCALE

_AMBER = (0.35, 0.94)
_SOFTNESS, _DEEPEST_WASH, _KNEE = 3.0, 20.0, 20.0


class Finished(Generator):
    """Takes `unwash` of any brown wash out of a generator's color, then scales what is left.

    `gains` are those of near-greys, which are mostly doubt, and of the strongest colors.

    With any `unwash`, it also holds back color that the picture gives no grounds for.
    """

    def __init__(self, generator: Generator, unwash: float, gains: tuple[float, float]) -> None:
        super().__init__()
        self.generator, self.unwash, self.gains = generator, unwash, gains

    def per_frame(self, lightness: Tensor, tokens: Tensor | None) -> tuple[list[Tensor], Tensor | None]:
        features, logits = self.generator.per_frame(lightness, tokens)
        return [*features, functional.interpolate(lightness, features[-1].shape[2:], mode="bilinear")], logits

    def per_window(self, features: list[Tensor], window: int) -> Tensor:
        ab = self.generator.per_window(features[:-1], window) * CHROMA_SCALE
        ab = ab - self.unwash * _wash(ab, features[-1])
        if self.unwash:
            ab = ab * _exposure(features[-1]) * (1 - _blank(features[-1]) * (ab[:, :1] / 8).clamp(0.0, 1.0))
        strength = ab.square().sum(dim=1, keepdim=True)
        weak, strong = self.gains
        return ab * (weak + (strong - weak) * strength / (strength + _KNEE**2)) / CHROMA_SCALE


def _wash(ab: Tensor, lightness: Tensor) -> Tensor:
    """The amber that even the least amber lit area has. Any sky or white leaves none, and grass is exempt."""
    amber = ab.new_tensor(_AMBER)[:, None, None]
    lit = lightness.square() + 1e-4
    lit = lit / lit.sum(dim=(2, 3), keepdim=True)
    along = (ab * amber).sum(dim=1, keepdim=True).clamp(-60, 60)
    least = -_SOFTNESS * (lit * torch.exp(-along / _SOFTNESS)).sum(dim=(2, 3), keepdim=True).log()
    reddish = ((lit * ab[:, :1]).sum(dim=(2, 3), keepdim=True) / 3 + 0.3).clamp(0, 1)
    return least.clamp(0.0, _DEEPEST_WASH) * reddish * (lightness / 0.45).clamp(max=1) * amber


def _exposure(lightness: Tensor) -> Tensor:
    """Near 0 for a frame with no highlights at all, such as night or the end of a fade, and otherwise 1."""
    highlights = lightness.square().square().mean(dim=(2, 3), keepdim=True).sqrt().sqrt()
    return ((highlights - 0.08) / 0.14).clamp(0.2, 1.0)


def _blank(lightness: Tensor) -> Tensor:
    """1 on wide areas of a single level, such as cards and mattes, which the generator tends to paint red."""
    spread = functional.max_pool2d(lightness, 7, 1, 3) + functional.max_pool2d(-lightness, 7, 1, 3)
    return functional.max_pool2d((2 - spread / 0.002).clamp(0.0, 1.0), 9, 1, 4)
