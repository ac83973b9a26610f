"""Batches from the sample cache. The batch of a step is a pure function of the step, so runs resume."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rehue.arrays import Array
from rehue.export.samples import TOKEN_SCALE


@dataclass
class Batch:
    """Tensors are (windows * window, ...), a window's frames together."""

    window: int
    lightness: Tensor
    tokens: Tensor | None
    lab: Tensor
    """The truth at the generator's output size: (frames, 3, height, width)."""
    flow: Tensor | None
    """From each frame but a window's first back to the one before: (pairs, height, width, 2)."""

    @classmethod
    def of(cls, samples: Array, device: torch.device, token_type: torch.dtype = torch.float32) -> "Batch":
        def field(name: str) -> Tensor | None:
            if name not in (samples.dtype.names or ()):
                return None
            return torch.from_numpy(np.ascontiguousarray(samples[name])).flatten(0, 1).to(device)

        lightness, tokens, lab, flow = map(field, ("lightness", "tokens", "lab", "flow"))
        assert lightness is not None and lab is not None
        return cls(
            samples["lightness"].shape[1],
            lightness[:, None] / 255,
            None if tokens is None else tokens.to(token_type).mul_(1 / TOKEN_SCALE),
            lab.float(),
            None if flow is None else flow.float(),
        )


class Samples:
    def __init__(self, shards: Sequence[Path]) -> None:
        by_layout: dict[object, list[Array]] = {}
        for path in sorted(shards):
            shard = np.load(path, mmap_mode="r")
            by_layout.setdefault(shard.dtype, []).append(shard)
        self.groups = list(by_layout.values())
        self._ends = [np.cumsum([len(shard) for shard in group]) for group in self.groups]
        self._frames = np.array(
            [
                ends[-1] * group[0]["lightness"].shape[1]
                for group, ends in zip(self.groups, self._ends, strict=True)
            ]
        )

    @property
    def frames(self) -> int:
        return int(self._frames.sum())

    def draw(self, step: int, frames: int) -> Array:
        """About `frames` frames of one shape, with every cached frame equally likely."""
        random = np.random.default_rng(step)
        choice = random.choice(len(self.groups), p=self._frames / self.frames)
        group, ends = self.groups[choice], self._ends[choice]
        picks = random.integers(ends[-1], size=max(2, frames // group[0]["lightness"].shape[1]))
        batch = np.empty(len(picks), group[0].dtype)
        for row, (pick, shard) in enumerate(
            zip(picks, np.searchsorted(ends, picks, side="right"), strict=True)
        ):
            batch[row] = group[shard][pick - ends[shard]]
        return batch
