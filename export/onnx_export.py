"""Writing a generator as a model file, which is refused unless onnxruntime agrees with torch."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnx.compose
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from rehue.errors import ModelError
from rehue.export.generator import Generator
from rehue.files import atomic
from rehue.model.encoder import CHANNELS, PATCH
from rehue.model.info import CHROMA_SCALE, METADATA_KEY, ModelInfo
from rehue.model.model import Model
from rehue.model.split import FRAME_PREFIX

_PARITY = 0.05
"""The largest difference allowed, in ab units."""


class _PerFrame(nn.Module):
    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        return self.generator.per_frame(inputs[0], inputs[1] if len(inputs) > 1 else None)[0]


class _PerWindow(_PerFrame):
    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        return [self.generator.per_window(inputs, int(inputs[0].shape[0]))]


def export(generator: Generator, info: ModelInfo, path: Path) -> float:
    """Write the model file and return its largest difference from torch, in ab units."""
    per_frame, per_window = _PerFrame(generator).cpu().eval(), _PerWindow(generator).eval()
    with torch.no_grad():
        model = _joined(per_frame, per_window, info)
        onnx.helper.set_model_props(model, {METADATA_KEY: info.to_json()})
        with atomic(path) as partial:
            partial.write_bytes(model.SerializeToString())
            difference = _parity(nn.Sequential(per_frame, per_window), Model(partial, "cpu", exact=True))
            if not difference <= _PARITY:
                raise ModelError(
                    f"the exported model differs from torch by {difference:.2g}; nothing was written"
                )
    return difference


def read_weights(path: Path) -> dict[str, Tensor]:
    """A model file's weights under their torch names."""
    return {
        name: torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load_from_string(path.read_bytes()).graph.initializer
        if (name := tensor.name.rpartition("generator.")[2]) != tensor.name
    }


def _inputs(info: ModelInfo, aspect: float, frames: int) -> list[Tensor]:
    random = torch.Generator().manual_seed(0)
    height, width = info.working_shape(aspect)
    lightness = torch.rand(frames, 1, height, width, generator=random)
    if info.encoder is None:
        return [lightness]
    return [lightness, torch.randn(frames, 1 + height * width // PATCH**2, CHANNELS, generator=random)]


def _joined(per_frame: _PerFrame, per_window: _PerWindow, info: ModelInfo) -> onnx.ModelProto:
    """The halves are traced apart, so that nothing but the features crosses the cut between them."""
    free = torch.export.Dim.DYNAMIC
    sides = {2: free, 3: free} if info.size_step else {}
    inputs, features = _inputs(info, 16 / 9, 2), per_frame(_inputs(info, 16 / 9, info.window))
    cut = [f"{FRAME_PREFIX}{index}" for index in range(len(features))]
    shapes = [{0: free} | sides, {0: free, 1: free}][: len(inputs)]
    first = _traced(per_frame, inputs, shapes, ["lightness", "tokens"][: len(inputs)], cut)
    second = _traced(per_window, features, [sides] * len(cut), cut, ["chroma"])
    second = onnx.compose.add_prefix(second, "window_", rename_inputs=False, rename_outputs=False)
    first.graph.node.extend(second.graph.node)
    first.graph.initializer.extend(second.graph.initializer)
    first.graph.output.insert(0, second.graph.output[0])
    return first


def _traced(
    module: nn.Module, inputs: list[Tensor], shapes: object, input_names: list[str], output_names: list[str]
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module,
            (inputs,),
            input_names=input_names,
            output_names=output_names,
            dynamic_shapes=(shapes,),
            opset_version=18,
            optimize=False,  # Weights keep their names, for fine-tuning. onnxruntime optimizes on loading.
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    graph.ClearField("value_info")
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # Stack traces, with this machine's paths.
    for argument in (*graph.input, *graph.output):  # The halves' names for free sizes would clash.
        for size in argument.type.tensor_type.shape.dim:
            size.ClearField("dim_param")
    return model


def _parity(whole: nn.Module, model: Model) -> float:
    """Runs the file as the engine does, frame by frame, at shapes other than the traced one too."""
    differences = []
    for aspect in (16 / 9, 4 / 3, 1 / 2):
        inputs = _inputs(model.info, aspect, model.info.window)
        expected = whole(inputs)[0].permute(0, 2, 3, 1).numpy() * CHROMA_SCALE
        tokens = list(inputs[1].numpy()) if model.info.encoder else [None] * model.info.window
        window = [model.features(*frame) for frame in zip(inputs[0][:, 0].numpy(), tokens, strict=True)]
        differences.append(np.abs(model.estimates(window) - expected).max())
    return float(np.max(differences))
