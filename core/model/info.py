"""What a model file says about itself."""

import dataclasses
import json
import math
from dataclasses import dataclass

from rehue.errors import ModelError

FORMAT_VERSION = 1
METADATA_KEY = "rehue"
CHROMA_SCALE = 110.0
"""The a and b that the generator's tanh maps to 1."""
MAX_WINDOW = 15


@dataclass(frozen=True)
class ModelInfo:
    window: int = 3
    """C, the number of frames that the generator sees at once."""
    frame_spacing: float = 0.0
    """Seconds between the frames of a window. 0 means consecutive frames at any rate."""
    working_size: tuple[int, int] = (168, 294)
    """Height and width. With a `size_step`, only their product is fixed."""
    size_step: int | None = 14
    """If set, the working picture keeps the frame's aspect, with sides that are multiples of this."""
    encoder: str | None = "facebook/dinov2-small"
    prior: tuple[tuple[float, float, float, float], ...] = ()
    """Optional color prior: a mixture of round Gaussians, as (weight, a, b, variance) each."""
    estimate_variance: float = 0.0
    """How far one estimate scatters around the truth, per axis. Used only with a prior."""
    format_version: int = FORMAT_VERSION

    def working_shape(self, aspect: float) -> tuple[int, int]:
        """(height, width) for a picture `aspect` times as wide as high."""
        if self.size_step is None:
            return self.working_size
        cells = math.prod(self.working_size) / self.size_step**2
        rows = round(math.sqrt(cells / min(max(aspect, 1 / 4), 4)))
        return rows * self.size_step, round(cells / rows) * self.size_step

    def step(self, rate: float) -> int:
        """Frames from one member of a window to the next, in footage of `rate` frames a second."""
        return max(1, round(self.frame_spacing * rate))

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "ModelInfo":
        try:
            fields = json.loads(text)
            if fields["format_version"] > FORMAT_VERSION:
                raise ModelError(f"its format {fields['format_version']} is too new; upgrade rehue")
            height, width = fields["working_size"]
            prior = tuple((float(w), float(a), float(b), float(v)) for w, a, b, v in fields["prior"])
            info = cls(**fields | {"working_size": (height, width), "prior": prior})
            step = 1 if info.size_step is None else info.size_step
            counts = [(info.window, MAX_WINDOW), (height, 2048), (width, 2048), (step, 64)]
            if not all(type(count) is int and 1 <= count <= most for count, most in counts):
                raise ValueError("window or size out of range")
            if not 0 <= info.frame_spacing <= 1:
                raise ValueError("frame spacing out of range")
        except (ValueError, TypeError, KeyError) as error:
            raise ModelError(f"its description is damaged ({error}); export it again") from error
        return info
