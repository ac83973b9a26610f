"""The default generator: a 3D decoder with skips, fed by the pretrained encoder's tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rehue.export.layers import Conv3d
from rehue.model.encoder import CHANNELS, PATCH

COLOR_BINS = 15
"""Per axis of the ab plane, in the histogram that training asks each patch to predict."""


class Generator(nn.Module):
    """What the trainer and the exporter need of any generator."""

    chroma_scale: float
    """The output's height and width as a share of the input's."""

    def per_frame(self, lightness: Tensor, tokens: Tensor | None) -> tuple[list[Tensor], Tensor | None]:
        """Features in which frames do not mix, and the logits of a color histogram if it predicts one."""
        raise NotImplementedError

    def per_window(self, features: list[Tensor], window: int) -> Tensor:
        """a and b over CHROMA_SCALE: (frames, 2, height, width)."""
        raise NotImplementedError


class _Block(nn.Module):
    """Lets each patch see its neighbors and then the whole picture, so that one object gets one color."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = 1 if width % 2 else 2
        self.local = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.contract = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        for last in (self.local, self.mix, self.contract):
            nn.init.zeros_(last.weight)

    def forward(self, grid: Tensor) -> Tensor:
        """`grid` is (frames, rows, columns, width)."""
        grid = grid + self.local(grid.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        parts = self.query_key_value(self.attention_norm(grid).flatten(1, 2)).chunk(3, dim=-1)
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        # Written out because torch's fused attention is much slower on the CPU in bfloat16.
        weights = (query * query.shape[-1] ** -0.5 @ key.transpose(2, 3)).softmax(dim=-1)
        seen = (weights @ value).transpose(1, 2).flatten(2)
        grid = grid + self.mix(seen).reshape(grid.shape)
        return torch.add(grid, self.contract(functional.relu(self.expand(self.mlp_norm(grid)))))


class EncoderFedGenerator(Generator):
    chroma_scale = 4 / PATCH

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.patches, self.summary = nn.Linear(CHANNELS, width), nn.Linear(CHANNELS, width)
        nn.init.zeros_(self.summary.weight)
        self.fine_edges = nn.Conv2d(4, 16, 3, padding=1)
        self.middle_edges = nn.Conv2d(16, 32, 4, stride=2, padding=1)
        self.tones = nn.Linear(4 * 32, width)
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(blocks)))
        self.norm = nn.LayerNorm(width)
        self.histogram = nn.Linear(width, COLOR_BINS**2)
        self.to_coarse, self.to_middle = nn.Linear(width, 48), nn.Linear(width, 4 * 32)
        self.coarse = Conv3d(48, 32)
        self.middle = Conv3d(32, 32)
        self.to_fine = nn.Conv2d(32, 16, 1)
        self.fine = nn.Conv2d(16, 16, 3, padding=1)
        self.chroma = Conv3d(16, 2, size=1)

    def per_frame(self, lightness: Tensor, tokens: Tensor | None) -> tuple[list[Tensor], Tensor | None]:
        assert tokens is not None
        rows, columns = lightness.shape[2] // PATCH, lightness.shape[3] // PATCH
        picture = functional.interpolate(lightness * 4 - 2, (8 * rows, 8 * columns), mode="bilinear")
        picture = functional.pixel_unshuffle(picture, 2).contiguous(memory_format=torch.channels_last)
        fine = self.fine_edges(picture)
        middle = self.middle_edges(functional.relu(fine))
        grid = self.patches(tokens)[:, 1:].reshape(-1, rows, columns, self.patches.out_features)
        grid = grid + self.summary(tokens[:, 0])[:, None, None]
        grid = grid + self.tones(functional.pixel_unshuffle(middle, 2).permute(0, 2, 3, 1))
        grid = self.norm(self.blocks(grid))
        middle = middle + functional.pixel_shuffle(self.to_middle(grid).permute(0, 3, 1, 2), 2)
        return [self.to_coarse(grid).permute(0, 3, 1, 2), middle, fine], self.histogram(grid)

    def per_window(self, features: list[Tensor], window: int) -> Tensor:
        coarse, middle, fine = features
        middle = middle + _doubled(self.coarse(coarse, window))
        middle = middle + self.middle(functional.relu(middle), window)
        fine = fine + _doubled(self.to_fine(middle))
        fine = fine + self.fine(functional.relu(fine))
        return torch.tanh(self.chroma(fine, window).float() / 8)


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2, mode="bilinear")
