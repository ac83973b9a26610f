"""Training losses. Chroma is in ab units: (frames, 2, height, width)."""

import torch
from torch import Tensor
from torch.nn import functional

from rehue.export.generator import COLOR_BINS


def length(ab: Tensor) -> Tensor:
    return (ab.square().sum(dim=1) + 0.05).sqrt()


def root_mean_square(made: Tensor, true: Tensor) -> Tensor:
    """Per frame, so that a few very colorful pictures do not outweigh the rest."""
    return length(made - true).square().mean(dim=(1, 2)).sqrt().mean()


def perceptual(made: Tensor, true: Tensor) -> Tensor:
    """Color difference with CIEDE2000's main weights: among strong colors, strength matters little.

    Unlike a plain distance, it does not make grey the safe answer where the hue is fairly sure.
    """
    stretch = made.new_tensor([1.3, 1])[:, None, None]
    made, true = made * stretch, true * stretch
    made_chroma, true_chroma = length(made), length(true)
    mean, chroma_step = (made_chroma + true_chroma) / 2, (made_chroma - true_chroma).square()
    hue_step = ((made - true).square().sum(dim=1) - chroma_step).clamp(min=0)
    return (
        (chroma_step / (1 + 0.045 * mean).square() + hue_step / (1 + 0.015 * mean).square() + 0.05)
        .sqrt()
        .mean()
    )


def dullness(made: Tensor, true: Tensor) -> Tensor:
    """How far the color's strength falls short, whatever its hue.

    It is judged pixel by pixel: a whole-picture measure of colorfulness is cheapest to satisfy with
    a few garish spots, and training finds that out.
    """
    return ((length(true) - length(made)).relu().square().mean(dim=(1, 2)) + 0.05).sqrt().mean()


def histogram(logits: Tensor, true: Tensor) -> Tensor:
    """Cross-entropy of each patch's colors, which teaches more than their mean does."""
    frames, rows, columns, _ = logits.shape
    centers = torch.linspace(-1, 1, COLOR_BINS, device=true.device)
    warped = torch.asinh(true[..., ::2, ::2] / 12) / 2.6  # Finer bins near grey, where most pixels are.
    shares = (1 - (warped.clamp(-1, 1)[..., None] - centers).abs() / (centers[1] - centers[0])).clamp(min=0)
    shares = shares.reshape(frames, 2, rows, 2, columns, 2, COLOR_BINS).transpose(3, 4).flatten(4, 5)
    target = shares[:, 0].transpose(-1, -2) @ shares[:, 1] / 4
    return -(target.flatten(-2) * logits.float().log_softmax(dim=-1)).sum(dim=-1).mean()


def flicker(made: Tensor, lab: Tensor, flow: Tensor, window: int) -> Tensor:
    """Change of chroma along the motion, where the motion explains the true picture."""
    frames = torch.cat([made, lab], dim=1).unflatten(0, (-1, window))
    before, after = frames[:, :-1].flatten(0, 1), frames[:, 1:].flatten(0, 1)
    identity = torch.eye(2, 3, device=made.device).expand(len(before), 2, 3)
    places = functional.affine_grid(identity, list(before.shape), align_corners=False) + 2 * flow
    change = functional.grid_sample(before, places, padding_mode="border", align_corners=False) - after
    trusted = change[:, 2:].detach().abs().amax(dim=1) < 5
    return length(change[:, :2]).mul(trusted).mean()


def white_balanced(lab: Tensor, share: float) -> Tensor:
    """Chroma less `share` of the cast in its bright near-greys, so that lamplight is not learnt as brown."""
    lightness, ab = lab[:, :1] / 100, lab[:, 1:]
    weight = lightness.square() * torch.exp(-length(ab)[:, None] / 12)
    cast = (weight * ab).sum(dim=(2, 3), keepdim=True) / (
        (weight * lightness).sum(dim=(2, 3), keepdim=True) + 1e-3
    )
    warm = (cast[:, 1:] > 0) * share
    return ab - warm * cast.clamp(-15, 15) * lightness
