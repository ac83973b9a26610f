"""The networks of "Automatic Video Colorization using 3D Conditional Generative Adversarial Networks"."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from rehue.export.generator import Generator
from rehue.export.layers import Conv3d, Deconv3d


class _Stage(nn.Module):
    def __init__(self, layer: Conv3d | Deconv3d) -> None:
        super().__init__()
        self.layer, self.norm = layer, nn.BatchNorm2d(layer.out_channels)

    def forward(self, frames: Tensor, window: int) -> Tensor:
        return functional.relu(self.norm(self.layer(frames, window)))


def _halving(channels: list[int], depth: int) -> nn.ModuleList:
    return nn.ModuleList(_Stage(Conv3d(*pair, 4, 2, depth)) for pair in itertools.pairwise(channels))


class PaperGenerator(Generator):
    """Eight strided convolutions and eight deconvolutions with skips. A window of 1 is the 2D baseline.

    The paper gives no widths; they grow as in pix2pix, whose `width` is 64.
    """

    chroma_scale = 1.0

    def __init__(self, width: int, window: int) -> None:
        super().__init__()
        depth = 3 if window > 1 else 1
        widths = [width * factor for factor in (1, 2, 4, 8, 8, 8, 8, 8)]
        self.down = _halving([1, *widths], depth)
        inputs = [widths[-1], *(2 * skip for skip in widths[-2:0:-1])]
        self.up = nn.ModuleList(
            _Stage(Deconv3d(*pair, depth)) for pair in zip(inputs, widths[-2::-1], strict=True)
        )
        self.chroma = Deconv3d(2 * width, 2, depth)

    def per_frame(self, lightness: Tensor, tokens: Tensor | None) -> tuple[list[Tensor], Tensor | None]:
        return [lightness * 2 - 1], None

    def per_window(self, features: list[Tensor], window: int) -> Tensor:
        skips = [features[0]]
        for stage in self.down:
            skips.append(stage(skips[-1], window))
        frames = skips.pop()
        for stage in self.up:
            frames = torch.cat([stage(frames, window), skips.pop()], dim=1)
        return torch.tanh(self.chroma(frames, window).float())


class Discriminator(nn.Module):
    """Five strided convolutions and a dense layer. The loss applies its sigmoid, which is more stable."""

    def __init__(self, width: int, window: int, cells: int) -> None:
        """The dense layer sees `cells` by `cells` places: 8 is all that a 256x256 picture leaves."""
        super().__init__()
        self.cells = cells
        self.down = _halving([3, *(width * factor for factor in (1, 2, 4, 8, 8))], 3 if window > 1 else 1)
        self.dense = nn.Linear(8 * width * cells**2, 1)

    def forward(self, lightness: Tensor, chroma: Tensor, window: int) -> Tensor:
        """The logit that each window is real."""
        frames = torch.cat([lightness * 2 - 1, chroma], dim=1)
        for stage in self.down:
            frames = stage(frames, window)
        logits: Tensor = self.dense(functional.adaptive_avg_pool2d(frames, self.cells).flatten(1))
        return logits.reshape(-1, window).mean(dim=1)
