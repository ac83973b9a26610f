"""DINOv2-small for one grey picture, assembled as an ONNX graph from its published weights."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from rehue.arrays import Array
from rehue.model.runtime import Session

_WIDTH, _HEADS, _PATCH, _TRAINED_GRID = 384, 6, 14, 37
_TAPPED_LAYERS = (6, 9, 12)
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


class _Builder:
    """Builds 8-bit layers if given `peaks`: the largest value per channel of each layer's input."""

    def __init__(self, weights: dict[str, Array], peaks: list[Array] | None) -> None:
        self.weights, self.peaks = weights, peaks
        self.layer_inputs: list[str] = []
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | Array, outputs: int = 1, **attributes: Any) -> Any:
        names = [f"t{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(
            helper.make_node(kind, [self._name(value) for value in inputs], names, **attributes)
        )
        return names[0] if outputs == 1 else names

    def _name(self, value: str | Array) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def normalize(self, tokens: str) -> Any:
        return self.op("LayerNormalization", tokens, np.ones(_WIDTH, np.float32), epsilon=1e-6)

    def linear(self, tokens: str, matrix: Array, bias: Array) -> Any:
        """`matrix` is (inputs, outputs)."""
        self.layer_inputs.append(tokens)
        if self.peaks is None:
            return self.op("Add", self.op("MatMul", tokens, matrix), bias)
        # Moving half of each loud channel's range into the weights cuts the 8-bit error by a third.
        peaks = self.peaks[len(self.layer_inputs) - 1]
        loudness = np.sqrt(np.maximum(peaks, np.median(peaks)))
        tokens, matrix = self.op("Mul", tokens, 1 / loudness), matrix * loudness[:, None]
        return self.op("DynamicQuantizeMatMul", tokens, *eight_bit(matrix), "", bias, domain="com.microsoft")

    def after_norm(self, tokens: str, norm: str, layer: str) -> Any:
        """A layer with the norm's gain folded in: the gain's outliers would waste 8-bit range."""
        matrix, bias = self.weights[f"{layer}.weight"].T, self.weights[f"{layer}.bias"]
        gain, shift = self.weights[f"{norm}.weight"], self.weights[f"{norm}.bias"]
        return self.linear(tokens, gain[:, None] * matrix, shift @ matrix + bias)

    def residual(self, tokens: str, branch: str, layer: str, layer_scale: str) -> Any:
        scale = self.weights[f"{layer_scale}.lambda1"]
        matrix, bias = self.weights[f"{layer}.weight"].T, self.weights[f"{layer}.bias"]
        return self.op("Add", tokens, self.linear(branch, matrix * scale, bias * scale))

    def embed(self, grey: str) -> Any:
        colored = self.weights["embeddings.patch_embeddings.projection.weight"] / _IMAGENET_STD
        bias = self.weights["embeddings.patch_embeddings.projection.bias"]
        bias = bias - (colored * _IMAGENET_MEAN).sum(axis=(1, 2, 3))
        patches = self.op("SpaceToDepth", grey, blocksize=_PATCH)
        grid = self.op("Shape", patches, start=2)
        patches = self.op(
            "Transpose", self.op("Reshape", patches, np.array([1, _PATCH**2, -1])), perm=[0, 2, 1]
        )
        patches = self.op("Add", self.op("MatMul", patches, colored.sum(axis=1).reshape(_WIDTH, -1).T), bias)
        positions = self.weights["embeddings.position_embeddings"]
        table = positions[0, 1:].reshape(_TRAINED_GRID, _TRAINED_GRID, _WIDTH)
        return self.op(
            "Concat",
            self.weights["embeddings.cls_token"] + positions[:, :1],
            self.op("Add", patches, self._positions(table, grid)),
            axis=1,
        )

    def _positions(self, table: Array, grid: str) -> Any:
        """Bicubic resampling as two small products, which is far quicker than resizing the table."""
        identity = np.eye(_TRAINED_GRID, dtype=np.float32)
        rows, columns = (
            self.op(
                "Resize",
                identity,
                "",
                "",
                self.op("Concat", length, np.array([_TRAINED_GRID]), axis=0),
                mode="cubic",
            )
            for length in self.op("Split", grid, outputs=2, num_outputs=2)
        )
        resampled = self.op("MatMul", rows, table.reshape(_TRAINED_GRID, -1))
        resampled = self.op(
            "MatMul", columns, self.op("Reshape", resampled, np.array([-1, *table.shape[1:]]))
        )
        return self.op("Reshape", resampled, np.array([1, -1, _WIDTH]))

    def block(self, tokens: str, name: str) -> Any:
        normal = self.normalize(tokens)
        query, key, value = (
            self.after_norm(normal, f"{name}.norm1", f"{name}.attention.attention.{part}")
            for part in ("query", "key", "value")
        )
        mixed = self.op("MultiHeadAttention", query, key, value, num_heads=_HEADS, domain="com.microsoft")
        tokens = self.residual(tokens, mixed, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        hidden = self.after_norm(self.normalize(tokens), f"{name}.norm2", f"{name}.mlp.fc1")
        hidden = self.op("Gelu", hidden, domain="com.microsoft")
        return self.residual(tokens, hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2")

    def encoder(self) -> None:
        tokens, taps = self.embed("grey"), []
        for layer in range(max(_TAPPED_LAYERS)):
            tokens = self.block(tokens, f"encoder.layer.{layer}")
            if layer + 1 in _TAPPED_LAYERS:
                taps.append(self.normalize(tokens))
        self.nodes.append(helper.make_node("Concat", taps, ["tokens"], axis=2))

    def serialize(self, outputs: list[str]) -> bytes:
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info("grey", TensorProto.FLOAT, [1, 1, "height", "width"])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())


def build(safetensors: Path, *, quantized: bool) -> bytes:
    """A graph from "grey" (1, 1, H, W) in 0..1 to "tokens" (1, 1 + patches, 1152), class token first."""
    builder = _Builder(load_file(safetensors), None)
    builder.encoder()
    if quantized:
        probe = Session(builder.serialize(sorted(set(builder.layer_inputs))), "cpu")
        seen = probe.run({"grey": _calibration_picture()[None, None]})
        builder = _Builder(builder.weights, [np.abs(seen[name][0]).max(0) for name in builder.layer_inputs])
        builder.encoder()
    return builder.serialize(["tokens"])


def eight_bit(matrix: Array) -> tuple[Array, Array]:
    """Levels, and a scale for each column."""
    scale = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 127
    return np.rint(matrix / scale).astype(np.int8), scale


def _calibration_picture() -> Array:
    """Overlapping discs of every size, which have the statistics of a photograph."""
    random = np.random.RandomState(0)
    picture = np.full((224, 294), 0.5, np.float32)
    for order in range(600):
        x, y, size, grey = random.random_sample(4)
        cv2.circle(picture, (int(x * 294), int(y * 224)), int(2 + 180 * size / (1 + order) ** 0.6), grey, -1)
    return cv2.GaussianBlur(picture, (0, 0), 0.7)
