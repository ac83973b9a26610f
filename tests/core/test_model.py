import json
import os
import socket
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
import transformers
from footage import grey, photo
from hypothesis import given
from hypothesis import strategies as st

from rehue.color.resize import resize
from rehue.errors import ModelError
from rehue.model import encoder, encoder_graph, runtime
from rehue.model.info import ModelInfo
from rehue.model.model import DEFAULT_MODEL, Model


def test_the_encoder_agrees_with_its_reference_implementation():
    picture = resize(grey(photo())[..., 0], (112, 154)) / 255
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    with torch.no_grad():
        reference = transformers.Dinov2Model.from_pretrained(encoder.NAME)
        layers = reference((torch.tensor(picture)[None] - mean)[None] / deviation, output_hidden_states=True)
    taps = [torch.layer_norm(layers.hidden_states[layer][0], (384,), eps=1e-6) for layer in (6, 9, 12)]
    expected = torch.cat(taps, dim=1).numpy()
    exact = runtime.Session(encoder_graph.build(encoder.find_weights(), quantized=False), "cpu")
    assert np.abs(exact.run({"grey": picture[None, None]})["tokens"][0] - expected).max() < 0.01
    assert (encoder.Encoder()(picture) - expected).std() < 0.16


def test_the_shipped_model_is_small_and_describes_itself():
    assert DEFAULT_MODEL.stat().st_size < 25e6
    assert Model().info == ModelInfo(3, 0, (168, 294), 14, "facebook/dinov2-small", format_version=1)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (b"", "not a rehue model"), (DEFAULT_MODEL.read_bytes()[:9999], "damaged")],
    ids=["missing", "empty", "truncated"],
)
def test_a_bad_model_file_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=f"bad.onnx.*{message}"):
        Model(tmp_path / "bad.onnx")


def test_a_newer_model_asks_for_an_upgrade(tmp_path, monkeypatch):
    monkeypatch.setenv("REHUE_CACHE", str(tmp_path))
    model = onnx.load(DEFAULT_MODEL)
    onnx.helper.set_model_props(model, {"rehue": ModelInfo(format_version=2).to_json()})
    onnx.save(model, tmp_path / "new.onnx")
    with pytest.raises(ModelError, match="upgrade rehue"):
        Model(tmp_path / "new.onnx")


values = st.recursive(st.none() | st.integers() | st.floats() | st.text(max_size=3), st.lists, max_leaves=4)


@given(st.sampled_from(list(json.loads(ModelInfo().to_json()))), values)
def test_a_description_is_usable_or_refused(field, value):
    try:
        info = ModelInfo.from_json(json.dumps(json.loads(ModelInfo().to_json()) | {field: value}))
    except ModelError:
        return
    assert min(info.working_shape(1.5)) > 0
    assert info.step(24) >= 1


def test_a_device_that_cannot_be_had_is_an_error():
    code = "from rehue.model.runtime import *; print(choose_device('auto')); choose_device('cuda')"
    done = run_python(code, CUDA_VISIBLE_DEVICES="")
    assert done.stdout == "cpu\n"
    assert "CUDA cannot be used" in done.stderr


def test_no_network_on_first_use_names_the_remedy(tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        done = run_python(
            "from rehue.cli.main import main; exit(main(['colorize', '--sample', '-o', 'out.mp4']))",
            cwd=tmp_path,
            HF_ENDPOINT=f"http://127.0.0.1:{unanswered.getsockname()[1]}",
            HF_HOME=str(tmp_path / "hub"),
            REHUE_CACHE=str(tmp_path / "cache"),
        )
    assert done.returncode == 5
    assert "cannot download" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out.mp4").exists()


def test_encoder_weights_from_a_folder_are_checked(tmp_path, monkeypatch):
    real = encoder.find_weights()
    monkeypatch.setenv("REHUE_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match="is missing"):
        encoder.find_weights()
    (tmp_path / "model.safetensors").write_bytes(real.read_bytes()[:-1])
    with pytest.raises(ModelError, match="is damaged"):
        encoder.find_weights()
    (tmp_path / "model.safetensors").write_bytes(real.read_bytes())
    assert encoder.find_weights().parent == tmp_path


def run_python(code, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
