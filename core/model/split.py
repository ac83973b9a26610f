"""Cutting a model file into the part that runs once per frame and the part that runs per window.

The file is one graph from "lightness" (C, 1, H, W) and, with an encoder, "tokens" to "chroma"
(C, 2, h, w). Its other outputs, named "frame_*", mark the cut: up to them, frames do not mix.
"""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from onnx.utils import Extractor

from rehue.errors import ModelError
from rehue.model.info import METADATA_KEY

FRAME_PREFIX = "frame_"


def split(path: Path) -> dict[str, bytes]:
    try:
        model = onnx.load_from_string(path.read_bytes())
        description = {entry.key: entry.value for entry in model.metadata_props}[METADATA_KEY]
        cut = [output.name for output in model.graph.output if output.name.startswith(FRAME_PREFIX)]
        extractor = Extractor(model)
        frame = extractor.extract_model([argument.name for argument in model.graph.input], cut)
        window = extractor.extract_model(cut, ["chroma"])
    except (DecodeError, KeyError, ValueError) as error:
        raise ModelError("it is damaged or not a rehue model; make one with rehue export") from error
    return {
        "frame.onnx": frame.SerializeToString(),
        "window.onnx": window.SerializeToString(),
        "info.json": description.encode(),
    }
