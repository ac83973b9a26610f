"""A training run from a user's material to a model file, in a work folder from which it resumes."""

import hashlib
import logging
import math
import time
from pathlib import Path

import torch
from tqdm import tqdm

from rehue import threads
from rehue.errors import InputError, ModelError, OutputError
from rehue.export import onnx_export, progress
from rehue.export.batches import Samples
from rehue.export.material import Material
from rehue.export.prior import with_prior
from rehue.export.recipe import Recipe
from rehue.export.samples import SHARD_SOURCES, SampleWriter, View
from rehue.export.trainer import Trainer
from rehue.files import sha256, write_bytes
from rehue.model.model import Model

_CHECKPOINT_SECONDS = 60

log = logging.getLogger(__name__)


def train(
    material: Material,
    recipe: Recipe,
    output: Path,
    work: Path,
    *,
    start: Path | None = None,
    device: str = "auto",
    prior: bool = False,
) -> None:
    """Train from the weights of the model file `start`, or from nothing."""
    torch.set_num_threads(threads.count())
    processor = _torch_device(device)
    trainer = Trainer(recipe, processor)
    if start:
        Model(start, "cpu")  # Says what is wrong with a file that is no model.
        trainer.start_from(onnx_export.read_weights(start))
    _claim(work, repr((material.fingerprint(), recipe, start and sha256(start))))
    checkpoint = work / "checkpoint.pt"
    if checkpoint.exists():
        trainer = Trainer.load(checkpoint, processor)
        log.info("resuming at step %d of %d", trainer.step, recipe.steps)
    samples = _samples(material, recipe, trainer.generator.chroma_scale, work / "samples")
    log.info("training on %s with %d frames; progress is drawn in %s", processor, samples.frames, work)

    saved = time.monotonic()
    steps = range(trainer.step, recipe.steps)
    for step in tqdm(steps, "training", initial=trainer.step, total=recipe.steps, unit="step", disable=None):
        trainer.learn(samples.draw(step, recipe.batch_frames))
        if time.monotonic() - saved > _CHECKPOINT_SECONDS or trainer.step == recipe.steps:
            trainer.save(checkpoint)
            progress.draw(trainer, samples, work)
            saved = time.monotonic()
    info = with_prior(recipe.info, *progress.colors(trainer, samples)) if prior else recipe.info
    onnx_export.export(trainer.result(), info, output)


def export_checkpoint(checkpoint: Path, output: Path) -> float:
    """Returns the model file's largest difference from torch, in ab units."""
    trainer = Trainer.load(
        checkpoint / "checkpoint.pt" if checkpoint.is_dir() else checkpoint, torch.device("cpu")
    )
    return onnx_export.export(trainer.result(), trainer.recipe.info, output)


def _torch_device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise ModelError("torch cannot use CUDA; install a CUDA build of torch or choose the cpu device")
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")


def _claim(work: Path, job: str) -> None:
    """Resuming on other material or another recipe would silently mix two runs."""
    stamp, digest = work / "job.sha256", hashlib.sha256(job.encode()).hexdigest().encode()
    if not stamp.exists():
        if work.is_dir() and any(work.iterdir()):
            raise OutputError(f"{work} holds other files; give an empty folder as --work")
        write_bytes(stamp, digest)
    elif stamp.read_bytes() != digest:
        raise OutputError(
            f"{work} holds a run with other material or options; delete it or give another --work"
        )


def _samples(material: Material, recipe: Recipe, chroma_scale: float, folder: Path) -> Samples:
    writer = SampleWriter(folder, recipe.info, chroma_scale)
    shards = [
        (view, shard)
        for view in material.views(recipe)
        for shard in range(math.ceil(len(view.sources) / SHARD_SOURCES))
    ]
    with tqdm(desc="preparing", total=len(shards), unit="shard", disable=None) as bar:

        def write(job: tuple[View, int]) -> None:
            writer.write(*job)
            bar.update()

        threads.for_each(shards, write)
    samples = Samples(list(folder.glob("*.npy")))
    if not samples.frames:
        raise InputError(
            "none of the material is usable: it is monochrome, unreadable or too short; give color footage"
        )
    return samples
