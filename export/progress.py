"""What a training run shows of itself: a sheet of samples and its loss curves."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch

from rehue.arrays import Array
from rehue.color.resize import resize
from rehue.export import sheet
from rehue.export.batches import Batch, Samples
from rehue.export.trainer import Trainer
from rehue.model.info import CHROMA_SCALE

_PLOT = (130, 640)


def draw(trainer: Trainer, samples: Samples, folder: Path) -> None:
    cells = [sheet.comparison(true, made) for true, made in _results(trainer, samples, 12)]
    sheet.save_sheet(folder / "samples.png", cells)
    names = sorted({name for step in trainer.history for name in step})
    sheet.save_png(folder / "losses.png", np.vstack([_curve(name, trainer.history) for name in names]))


def colors(trainer: Trainer, samples: Samples) -> tuple[Array, Array]:
    """True a and b from many samples, (n, 2), and the model's for the same pixels."""
    pairs = [np.stack(pair)[:, ::6, ::6, 1:].reshape(2, -1, 2) for pair in _results(trainer, samples, 100)]
    true, made = np.concatenate(pairs, axis=1)
    return true, made


def _results(trainer: Trainer, samples: Samples, count: int) -> Iterator[tuple[Array, Array]]:
    """The true and the colorized Lab of some samples, the same ones every time."""
    generator = trainer.result()
    for draw_number in range(count):
        batch = Batch.of(samples.draw(draw_number, 1)[:1], trainer.device)
        with torch.no_grad():
            features = generator.per_frame(batch.lightness, batch.tokens)[0]
            made = generator.per_window(features, batch.window) * CHROMA_SCALE
        lightness = batch.lightness[0, 0].cpu().numpy() * 100
        true_lab, made_lab = (
            np.dstack([lightness, resize(ab[0].permute(1, 2, 0).cpu().numpy(), lightness.shape)])
            for ab in (batch.lab[:, 1:], made)
        )
        yield true_lab, made_lab


def _curve(name: str, history: list[dict[str, float]]) -> Array:
    values = np.array([step[name] for step in history if name in step])
    means = np.array([part.mean() for part in np.array_split(values, min(len(values), 80))])
    height, width = _PLOT
    heights = np.interp(means, (means.min(), means.max() + 1e-9), (height - 8, 30))
    points = np.column_stack([np.linspace(8, width - 8, len(means)), heights]).astype(np.int32)
    plot = np.full((height, width, 3), 32, np.uint8)
    cv2.polylines(plot, [points], False, (255, 180, 80), 1, cv2.LINE_AA)
    label = f"{name}: {means[0]:.3g} to {means[-1]:.3g} in {len(history)} steps"
    cv2.putText(plot, label, (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (230, 230, 230), 1, cv2.LINE_AA)
    return plot
