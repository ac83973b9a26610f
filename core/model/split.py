"""Cutting a model file into the part that runs once per frame and the part that runs per window.

The file is one graph from "lightness" (C, 1, H, W) and, with an encoder, "tokens" to "chroma"
(C, 2, h, w). Its other outputs, named "frame_*", mark the cut: up to them, frames do not mix.
"""

import math
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from onnx import numpy_helper
from onnx.utils import Extractor

from rehue.errors import ModelError
from rehue.model.encoder_graph import eight_bit
from rehue.model.info import METADATA_KEY, ModelInfo

FRAME_PREFIX = "frame_"
_LARGE = 2**15


def split(path: Path) -> dict[str, bytes]:
    try:
        model = onnx.load_from_string(path.read_bytes())
        description = {entry.key: entry.value for entry in model.metadata_props}[METADATA_KEY]
        cut = [output.name for output in model.graph.output if output.name.startswith(FRAME_PREFIX)]
        extractor = Extractor(model)
        frame = extractor.extract_model([argument.name for argument in model.graph.input], cut)
        window = extractor.extract_model(cut, ["chroma"])
        _take_frames_apart(window.graph, ModelInfo.from_json(description).window)
    except (DecodeError, KeyError, ValueError) as error:
        raise ModelError("it is damaged or not a rehue model; make one with rehue export") from error
    return {
        "frame.onnx": frame.SerializeToString(),
        "frame8.onnx": _quantized(frame).SerializeToString(),
        "window.onnx": window.SerializeToString(),
        "info.json": description.encode(),
    }


def _take_frames_apart(graph: onnx.GraphProto, window: int) -> None:
    """Give each frame inputs of its own, a frame's together, so that the stacking happens on the device."""
    kinds = {value.name: value.type.tensor_type.elem_type for value in graph.input}
    graph.ClearField("input")
    for position in range(window):
        for name, kind in kinds.items():
            graph.input.append(onnx.helper.make_tensor_value_info(f"{name}@{position}", kind, None))
    for name in kinds:
        parts = [f"{name}@{position}" for position in range(window)]
        graph.node.insert(0, onnx.helper.make_node("Concat", parts, [name], axis=0))


def _quantized(model: onnx.ModelProto) -> onnx.ModelProto:
    """Turn the large linear layers, which torch exports as a product with transposed weights, to 8 bits."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer if math.prod(tensor.dims) >= _LARGE}
    transposed = {
        node.output[0]: node
        for node in graph.node
        if node.op_type == "Transpose" and node.input[0] in weights
    }
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in transposed:
            matrix = numpy_helper.to_array(weights[transposed[node.input[1]].input[0]]).T
            names = [f"{node.output[0]}_{part}" for part in ("levels", "scale")]
            graph.initializer.extend(map(numpy_helper.from_array, eight_bit(matrix), names))
            node.op_type, node.domain, node.input[1:] = "DynamicQuantizeMatMul", "com.microsoft", names
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return Extractor(model).extract_model(
        [value.name for value in graph.input], [value.name for value in graph.output]
    )
