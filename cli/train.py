"""rehue train"""

import argparse
from pathlib import Path

from rehue import threads
from rehue.cli.arguments import frame_range, positive
from rehue.export import require_torch
from rehue.export.recipe import PRESETS, choose
from rehue.files import check_new
from rehue.model.model import DEFAULT_MODEL


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "material",
        nargs="+",
        type=Path,
        help="color videos, sequences, photos, and folders or zip files of them",
    )
    add("-o", "--output", required=True, type=Path, metavar="MODEL.onnx")
    add(
        "--preset",
        choices=PRESETS,
        default="fine-tune",
        help="fine-tune, the default, starts from the shipped model; the others from nothing",
    )
    add("--from", dest="start", type=Path, metavar="MODEL.onnx", help="start from this model's weights")
    add("--steps", type=positive, metavar="N")
    add("--width", type=positive, metavar="N", help="the generator's channels")
    add("--window", type=positive, metavar="C", help="the frames in a window")
    add("--adversarial", type=float, metavar="WEIGHT", help="the weight of the adversarial loss")
    add(
        "--prior", action="store_true", help="aggregate estimates with a color prior learnt from the material"
    )
    add("--frames", type=frame_range, metavar="A-B", help="use only these frames of each clip")
    add("--colorspace", default="auto", metavar="NAME", help="of the clips")
    add(
        "--work",
        type=Path,
        metavar="DIR",
        help="for samples, checkpoint and progress; MODEL.training if not given",
    )
    add("--device", choices=("auto", "cpu", "cuda"), default="auto")
    add("--threads", type=positive, metavar="N")
    add("--overwrite", action="store_true", help="replace the model if it exists")


def run(arguments: argparse.Namespace) -> None:
    check_new(arguments.output, arguments.overwrite, arguments.material)
    recipe = choose(
        arguments.preset,
        {name: getattr(arguments, name) for name in ("steps", "width", "window", "adversarial")},
    )
    if arguments.threads:
        threads.limit(arguments.threads)
    require_torch()
    from rehue.export.material import Material
    from rehue.export.run import train

    train(
        Material(arguments.material, arguments.frames, arguments.colorspace),
        recipe,
        arguments.output,
        arguments.work or arguments.output.with_suffix(".training"),
        start=arguments.start or (DEFAULT_MODEL if arguments.preset == "fine-tune" else None),
        device=arguments.device,
        prior=arguments.prior,
    )
    print(f"wrote {arguments.output}; use it with --model")
