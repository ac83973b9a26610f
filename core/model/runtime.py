"""onnxruntime sessions on a device that really works."""

import contextlib
import ctypes
import functools
import io
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llvmlite.binding
import numpy as np

from rehue.arrays import Array
from rehue.errors import ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_FATAL_ONLY = 4


@dataclass(frozen=True)
class Held:
    """A tensor in the memory of the device that made it."""

    value: onnxruntime.OrtValue

    @property
    def nbytes(self) -> int:
        return int(self.value.tensor_size_in_bytes())


class Session:
    """One graph. A run takes one thread, so results do not depend on the number of cores."""

    def __init__(self, graph: Path | bytes, device: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        if not _has_vnni():  # Such x86 processors overflow on 8-bit weights; the cure is slower.
            options.add_session_config_entry("session.x64quantprecision", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=[_PROVIDERS[device]], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise ModelError(f"onnxruntime cannot load the model: {_first_line(error)}") from error
        if _PROVIDERS[device] not in self._session.get_providers():
            raise ModelError(f"onnxruntime cannot use {device}; choose the cpu device")
        self._device = device
        self.inputs = [argument.name for argument in self._session.get_inputs()]
        self.outputs = [argument.name for argument in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, Array | Held]) -> dict[str, Array]:
        """Run on those of `inputs` that the graph takes."""
        return {name: value.numpy() for name, value in self._run(inputs, "cpu").items()}

    def run_and_hold(self, inputs: Mapping[str, Array | Held]) -> dict[str, Held]:
        """The same, but the results stay on the device."""
        return {name: Held(value) for name, value in self._run(inputs, self._device).items()}

    def _run(self, inputs: Mapping[str, Array | Held], destination: str) -> dict[str, Any]:
        try:
            binding = self._session.io_binding()
            for name in self.inputs:
                if isinstance(given := inputs[name], Held):
                    binding.bind_ortvalue_input(name, given.value)
                else:
                    binding.bind_cpu_input(name, np.ascontiguousarray(given))
            for name in self.outputs:
                binding.bind_output(name, destination)
            binding.synchronize_inputs()
            self._session.run_with_iobinding(binding)
            binding.synchronize_outputs()  # Another session, on another stream, reads them next.
        except Exception as error:
            raise ModelError(f"the model failed to run: {_first_line(error)}") from error
        return dict(zip(self.outputs, binding.get_outputs(), strict=True))


def choose_device(wanted: str) -> str:
    """Resolve "auto", "cpu" or "cuda" to a device that works."""
    if wanted == "cpu":
        return "cpu"
    problem = _cuda_problem()
    if problem and wanted == "cuda":
        raise ModelError(f"CUDA cannot be used: {problem}; install the cuda extra or choose the cpu device")
    return "cpu" if problem else "cuda"


@functools.cache
def _cuda_problem() -> str | None:
    """onnxruntime lists CUDA with no GPU present, so only a convolution that runs is proof."""
    if _PROVIDERS["cuda"] not in onnxruntime.get_available_providers():
        return "this build of onnxruntime has no CUDA"
    try:
        if ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0):
            return "the NVIDIA driver finds no GPU"
    except OSError:
        return "no NVIDIA driver is installed"

    import onnx.parser

    graph = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 18]> probe (float[1,1,2,2] x) => (float[1,1,1,1] y)'
        "{ y = Conv(x, x) }"
    )
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            onnxruntime.preload_dlls()
        Session(graph.SerializeToString(), "cuda").run({"x": np.ones((1, 1, 2, 2), np.float32)})
    except ModelError:
        return "the CUDA or cuDNN libraries do not load"
    return None


def _has_vnni() -> bool:
    features = llvmlite.binding.get_host_cpu_features()
    return bool(features.get("avx512vnni") or features.get("avxvnni"))


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
