"""Training samples with their encoder features, cached on disk in shards of one shape.

The encoder costs several times what a training step does, so each sample is encoded once and used
in every epoch. A shard is a pure function of its name and the material, so a killed run resumes.
"""

import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rehue.arrays import Array
from rehue.color.lab import srgb_to_lab
from rehue.color.resize import resize
from rehue.export import augment
from rehue.files import atomic
from rehue.model.encoder import Encoder
from rehue.model.info import ModelInfo

TOKEN_SCALE = 10
"""Tokens have unit variance; stored as bytes at this scale, they round well below the encoder's noise."""
SHARD_SOURCES = 512
_ASPECTS = (0.78, 1.29, 1.75)

Loader = Callable[[], list[Array] | None]
"""Reads one photo or one window of a clip as 8-bit RGB frames, or gives None if it is unusable."""


@dataclass(frozen=True)
class View:
    """One pass over some material."""

    name: str
    sources: Sequence[Loader]
    frames: int
    zoom: float
    old_film_share: float


class SampleWriter:
    def __init__(self, folder: Path, info: ModelInfo, chroma_scale: float) -> None:
        """`chroma_scale` is the generator's output size as a share of its input's."""
        self.folder, self.info, self.chroma_scale = folder, info, chroma_scale
        self.encoder = Encoder() if info.encoder else None

    def write(self, view: View, shard: int) -> None:
        done = self.folder / f"{view.name}-{shard:04}.done"
        if done.exists():
            return
        random = np.random.default_rng(zlib.crc32(done.stem.encode()))
        by_shape: dict[tuple[int, ...], list[dict[str, Array]]] = {}
        for load in view.sources[shard * SHARD_SOURCES : (shard + 1) * SHARD_SOURCES]:
            if frames := load():
                sample = self._sample(frames, view, random)
                by_shape.setdefault(sample["lightness"].shape, []).append(sample)
        for (_, height, width), samples in by_shape.items():
            layout = np.dtype([(key, value.dtype, value.shape) for key, value in samples[0].items()])
            with (
                atomic(self.folder / f"{done.stem}-{height}x{width}.npy") as partial,
                partial.open("wb") as file,
            ):
                np.save(file, np.array([tuple(sample.values()) for sample in samples], layout))
        with atomic(done) as partial:
            partial.touch()

    def _sample(self, frames: list[Array], view: View, random: np.random.Generator) -> dict[str, Array]:
        aspect = frames[0].shape[1] / frames[0].shape[0]
        near = aspect * np.exp(random.normal(0, 0.15))
        shape = self.info.working_shape(min(_ASPECTS, key=lambda choice: abs(np.log(choice / near))))
        if self.info.size_step:  # A model of a fixed size sees the whole frame squeezed, as in the engine.
            aspect = shape[1] / shape[0]
        if len(frames) < view.frames:
            frames = augment.moving_camera(frames[0], view.frames, random)
        rgb = augment.reframe(frames, aspect, shape, view.zoom, random)
        lab = [srgb_to_lab(frame) for frame in rgb]
        clean: list[Array] = [frame[..., 0] / 100 for frame in lab]
        seen = augment.old_film(rgb, random) if random.random() < view.old_film_share else clean
        small = round(shape[0] * self.chroma_scale), round(shape[1] * self.chroma_scale)
        sample = {
            "lightness": _bytes(np.stack(seen)),
            "lab": np.stack([resize(frame, small).transpose(2, 0, 1) for frame in lab]).astype(np.float16),
        }
        if view.frames > 1:
            sample["flow"] = np.stack(list(_flows(clean, small))).astype(np.float16)
        if self.encoder:
            tokens = np.stack([self.encoder(frame) for frame in seen])
            sample["tokens"] = np.rint(tokens * TOKEN_SCALE).clip(-127, 127).astype(np.int8)
        return sample


def _bytes(picture: Array) -> Array:
    return np.asarray(np.rint(picture.clip(0, 1) * 255), np.uint8)


def _flows(frames: list[Array], shape: tuple[int, int]) -> Iterator[Array]:
    """From each frame back to the one before, in shares of the width and height."""
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    for before, after in itertools.pairwise(frames):
        flow = tracker.calc(_bytes(after), _bytes(before), None)  # type: ignore[call-overload]
        yield resize(flow, shape) / np.array(after.shape[::-1], np.float32)
