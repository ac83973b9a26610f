"""One training step, and the state that a checkpoint holds."""

import copy
import dataclasses
import pickle
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from rehue.arrays import Array
from rehue.errors import ModelError
from rehue.export import losses
from rehue.export.batches import Batch
from rehue.export.finish import Finished
from rehue.export.generator import EncoderFedGenerator, Generator
from rehue.export.paper import Discriminator, PaperGenerator
from rehue.export.recipe import Recipe
from rehue.files import atomic
from rehue.model.info import CHROMA_SCALE

_PAPER_NOISE = 1.2e-3**0.5
_ADVERSARIAL_BETAS = (0.5, 0.999)


class Trainer:
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        torch.manual_seed(0)
        self.recipe, self.device, self.step = recipe, device, 0
        self.history: list[dict[str, float]] = []
        self.generator = _generator(recipe).to(device)
        self.average: Generator = copy.deepcopy(self.generator).eval().requires_grad_(False)
        """A running mean of the generator's weights."""
        self.discriminator = Discriminator(
            recipe.width if recipe.paper else 16, recipe.window, 8 if recipe.paper else 1
        ).to(device)
        self._optimizers = _optimizers(self.generator, recipe)
        self._judge_optimizer = torch.optim.Adam(self.discriminator.parameters(), 2e-4, _ADVERSARIAL_BETAS)
        self._half = _has_fast_bfloat16(device)

    def result(self) -> Generator:
        """The generator to export."""
        return Finished(self.average, self.recipe.unwash, self.recipe.gains)

    def start_from(self, weights: dict[str, Tensor]) -> None:
        """Take a model file's weights. It lacks the layers that only training uses."""
        own = self.generator.state_dict()
        if not weights or any(
            name not in own or own[name].shape != value.shape for name, value in weights.items()
        ):
            raise ModelError("the starting model has another architecture; give its preset, width and window")
        for generator in (self.generator, self.average):
            generator.load_state_dict(own | weights)

    def learn(self, samples: Array) -> None:
        torch.manual_seed(self.step)
        batch = self._disturbed(
            Batch.of(samples, self.device, torch.bfloat16 if self._half else torch.float32)
        )
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._half):
            features, logits = self.generator.per_frame(batch.lightness, batch.tokens)
            made = self.generator.per_window(features, batch.window) * CHROMA_SCALE
        true = losses.white_balanced(batch.lab, self.recipe.white_balance)
        terms = self._losses(made, true, logits, batch)
        total = torch.stack([getattr(self.recipe, name) * term for name, term in terms.items()]).sum()
        if not total.isfinite():
            raise ModelError(f"training diverged at step {self.step}; lower the learning rate")
        self.generator.zero_grad()
        total.backward()
        torch.nn.utils.clip_grad_norm_(self.generator.parameters(), 20)
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = self._learning_rate()
            optimizer.step()
        if "adversarial" in terms:
            terms["discriminator"] = self._teach_discriminator(made.detach(), true, batch)
        self.step += 1
        self.history.append({name: term.item() for name, term in terms.items()})
        share = min(1, max(8 / self.step, 40 / self.recipe.steps))
        for mean, value in zip(
            self.average.state_dict().values(), self.generator.state_dict().values(), strict=True
        ):
            mean.copy_(mean.lerp(value, share) if mean.is_floating_point() else value)

    def _learning_rate(self) -> float:
        if self.recipe.paper:
            return self.recipe.learning_rate
        warm, remaining = (self.step + 1) / 40, 1 - self.step / self.recipe.steps
        return self.recipe.learning_rate * min(1, warm, 0.02 + remaining / 0.7)

    def _disturbed(self, batch: Batch) -> Batch:
        if self.recipe.paper:
            batch.lightness += torch.randn_like(batch.lightness) * _PAPER_NOISE / 2  # Its range is -1..1.
        if batch.tokens is not None and (dropout := self.recipe.channel_dropout):
            # One mask per window: a mask per value would cost more than the layer that it feeds.
            kept = batch.tokens.new_ones(len(batch.tokens) // batch.window, 1, batch.tokens.shape[2])
            batch.tokens *= functional.dropout(kept, dropout).repeat_interleave(batch.window, dim=0)
        return batch

    def _losses(self, made: Tensor, true: Tensor, logits: Tensor | None, batch: Batch) -> dict[str, Tensor]:
        recipe, terms = self.recipe, {}
        if recipe.l1:
            terms["l1"] = (made - true).abs().mean() / CHROMA_SCALE
        if recipe.squared:
            terms["squared"] = losses.root_mean_square(made, true)
        if recipe.perceptual:
            terms["perceptual"] = losses.perceptual(made, true)
        if recipe.dullness:
            terms["dullness"] = losses.dullness(made, true)
        if recipe.histogram and logits is not None:
            terms["histogram"] = losses.histogram(logits, true)
        if recipe.flicker and batch.flow is not None:
            terms["flicker"] = losses.flicker(made, batch.lab, batch.flow, batch.window)
        if (
            recipe.adversarial
            and recipe.adversary_span[0] <= self.step / recipe.steps < recipe.adversary_span[1]
        ):
            terms["adversarial"] = functional.softplus(-self._judge(made, true, batch)[0]).mean()
        return terms

    def _judge(self, made: Tensor, true: Tensor, batch: Batch) -> tuple[Tensor, ...]:
        """The logits that each is real. The paper judges them apart, where batch norm hides dullness."""
        lightness = batch.lab[:, :1] / 100
        pairs = [(lightness, made), (lightness, true)]
        if not self.recipe.paper:
            pairs = [(torch.cat([lightness] * 2), torch.cat([made, true]))]
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._half):
            logits = [self.discriminator(seen, ab / CHROMA_SCALE, batch.window) for seen, ab in pairs]
        return torch.cat(logits).float().chunk(2)

    def _teach_discriminator(self, made: Tensor, true: Tensor, batch: Batch) -> Tensor:
        false, real = self._judge(made, true, batch)
        loss = (functional.softplus(-real) + functional.softplus(false)).mean()
        self.discriminator.zero_grad()
        loss.backward()
        self._judge_optimizer.step()
        return loss

    def _parts(self) -> list[Any]:
        return [self.average, self.generator, self.discriminator, self._judge_optimizer, *self._optimizers]

    def save(self, path: Path) -> None:
        state = {
            "recipe": dataclasses.asdict(self.recipe),
            "history": self.history,
            "parts": [part.state_dict() for part in self._parts()],
        }
        with atomic(path) as partial, partial.open("wb") as file:
            torch.save(state, file)

    @classmethod
    def load(cls, path: Path, device: torch.device) -> "Trainer":
        try:
            state = torch.load(path, map_location=device, weights_only=True)
            trainer = cls(Recipe(**state["recipe"]), device)
            for part, saved in zip(trainer._parts(), state["parts"], strict=True):
                part.load_state_dict(saved)
            trainer.history, trainer.step = state["history"], len(state["history"])
        except FileNotFoundError as error:
            raise ModelError(f"there is no checkpoint at {path}; check the path") from error
        except (
            OSError,
            EOFError,
            RuntimeError,
            pickle.UnpicklingError,
            LookupError,
            TypeError,
            ValueError,
        ) as error:
            raise ModelError(f"{path} is damaged or not a rehue checkpoint; train again") from error
        return trainer


def _generator(recipe: Recipe) -> Generator:
    if recipe.paper:
        return PaperGenerator(recipe.width, recipe.window)
    return EncoderFedGenerator(recipe.width, recipe.blocks)


def _optimizers(generator: Generator, recipe: Recipe) -> list[torch.optim.Optimizer]:
    if recipe.paper:
        return [
            torch.optim.Adam(generator.parameters(), recipe.learning_rate, _ADVERSARIAL_BETAS, fused=True)
        ]
    matrices = [weight for weight in generator.parameters() if weight.ndim == 2]
    others = [weight for weight in generator.parameters() if weight.ndim != 2]
    return [
        torch.optim.Muon(matrices, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.01, fused=True),
    ]


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())
