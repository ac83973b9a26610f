"""Everything that decides how a model is trained, and the presets."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from rehue.errors import UsageError
from rehue.model.info import MAX_WINDOW, ModelInfo

_MAX_WIDTH = 1024


@dataclass(frozen=True)
class Recipe:
    paper: bool = False
    """The paper's networks, optimizer and augmentation in place of the default's."""
    width: int = 256
    blocks: int = 3
    window: int = 3
    steps: int = 18500
    batch_frames: int = 24
    learning_rate: float = 2e-3
    weight_decay: float = 0.2
    channel_dropout: float = 0.1
    photo_views: int = 2
    """Differently cropped and aged copies of each photo."""
    clip_windows: int = 300
    white_balance: float = 0.3

    # The weights of the losses.
    l1: float = 0.0
    squared: float = 1.0
    perceptual: float = 1.0
    dullness: float = 0.2
    histogram: float = 1.0
    flicker: float = 1.0
    adversarial: float = 1.0
    adversary_span: tuple[float, float] = (0.32, 0.6)
    """The part of the steps that have a discriminator. Ending without it takes out the noise that it adds."""

    # See `Finished`.
    unwash: float = 0.3
    gains: tuple[float, float] = (0.86, 1.44)

    @property
    def info(self) -> ModelInfo:
        if self.paper:
            return ModelInfo(
                self.window, frame_spacing=0.1, working_size=(256, 256), size_step=None, encoder=None
            )
        return ModelInfo(self.window)


_PAPER = Recipe(
    paper=True,
    width=16,
    steps=2000,
    clip_windows=2000,
    batch_frames=12,
    learning_rate=2e-4,
    weight_decay=0,
    channel_dropout=0,
    white_balance=0,
    unwash=0,
    gains=(1, 1),
    l1=100,
    adversarial=1,
    adversary_span=(0, 1),
    squared=0,
    perceptual=0,
    dullness=0,
    histogram=0,
    flicker=0,
)
PRESETS = {
    "fine-tune": Recipe(
        steps=400,
        clip_windows=700,
        learning_rate=5e-4,
        adversarial=0,
        adversary_span=(0, 1),
        white_balance=0,
        unwash=0,
        gains=(1, 1),
    ),
    "default": Recipe(),
    "paper": _PAPER,
    "paper-2d": dataclasses.replace(_PAPER, window=1),
}


def choose(preset: str, changes: dict[str, Any]) -> Recipe:
    """A preset with those of `changes` that are not None."""
    recipe = dataclasses.replace(
        PRESETS[preset], **{name: value for name, value in changes.items() if value is not None}
    )
    if recipe.window > MAX_WINDOW or recipe.width > _MAX_WIDTH or not 0 <= recipe.adversarial <= 100:
        raise UsageError(
            f"the window may be at most {MAX_WINDOW}, the width {_MAX_WIDTH} and the adversarial weight 100"
        )
    return recipe
