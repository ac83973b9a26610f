"""The grade that a model applies to its own answer, against the two habits of a cautious guess."""

import torch
from torch import Tensor
from torch.nn import functional

from rehue.export.generator import Generator
from rehue.model.info import CHROMA_SCALE

_AMBER = (0.35, 0.94)
_SOFTNESS, _DEEPEST_WASH, _KNEE = 3.0, 20.0, 10.0


class Finished(Generator):
    """Takes `unwash` of any brown wash out of a generator's color, then strengthens what is left."""

    def __init__(self, generator: Generator, unwash: float, vividness: float) -> None:
        super().__init__()
        self.generator, self.unwash, self.vividness = generator, unwash, vividness

    def per_frame(self, lightness: Tensor, tokens: Tensor | None) -> tuple[list[Tensor], Tensor | None]:
        features, logits = self.generator.per_frame(lightness, tokens)
        return [*features, functional.interpolate(lightness, features[-1].shape[2:], mode="bilinear")], logits

    def per_window(self, features: list[Tensor], window: int) -> Tensor:
        ab = self.generator.per_window(features[:-1], window) * CHROMA_SCALE
        ab = ab - self.unwash * _wash(ab, features[-1])
        strength = ab.square().sum(dim=1, keepdim=True)
        # Near-greys are mostly doubt, so they gain least.
        return ab * (1 + (self.vividness - 1) * strength / (strength + _KNEE**2)) / CHROMA_SCALE


def _wash(ab: Tensor, lightness: Tensor) -> Tensor:
    """The amber that even the least amber lit area has. Any sky or white leaves none, and grass is exempt."""
    amber = ab.new_tensor(_AMBER)[:, None, None]
    lit = lightness.square() + 1e-4
    lit = lit / lit.sum(dim=(2, 3), keepdim=True)
    along = (ab * amber).sum(dim=1, keepdim=True).clamp(-60, 60)
    least = -_SOFTNESS * (lit * torch.exp(-along / _SOFTNESS)).sum(dim=(2, 3), keepdim=True).log()
    reddish = ((lit * ab[:, :1]).sum(dim=(2, 3), keepdim=True) / 3 + 0.3).clamp(0, 1)
    return least.clamp(0.0, _DEEPEST_WASH) * reddish * (lightness / 0.45).clamp(max=1) * amber
