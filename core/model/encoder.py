"""The pretrained encoder: fetched once, checked, and cached as an ONNX graph."""

import logging
import os
from pathlib import Path

from rehue.arrays import Floats
from rehue.errors import ModelError
from rehue.files import cache_folder, sha256, write_bytes
from rehue.model.runtime import Session

NAME = "facebook/dinov2-small"
PATCH = 14
CHANNELS = 1152
_WEIGHTS = "model.safetensors"
_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_GRAPH_VERSION = 1

log = logging.getLogger(__name__)


class Encoder:
    def __init__(self, device: str = "cpu") -> None:
        quantized = device == "cpu"
        path = cache_folder() / f"dinov2-small-{_GRAPH_VERSION}-{'int8' if quantized else 'float'}.onnx"
        if not path.exists():
            from rehue.model import encoder_graph

            write_bytes(path, encoder_graph.build(find_weights(), quantized=quantized))
        try:
            self._session = Session(path, device)
        except ModelError as error:
            raise ModelError(f"{error}; delete {path} to have it rebuilt") from error

    def __call__(self, lightness: Floats) -> Floats:
        """L / 100 with sides that are multiples of PATCH, to (1 + patches, CHANNELS), class token first.

        One picture at a time: 8-bit ranges come from the whole input, so a batch would mix frames.
        """
        tokens: Floats = self._session.run({"grey": lightness[None, None]})["tokens"][0]
        return tokens


def find_weights() -> Path:
    """The encoder's published weights, from $REHUE_MODELS if that is set and from the Hub if not."""
    folder = os.environ.get("REHUE_MODELS")
    path = Path(folder, _WEIGHTS) if folder else _download()
    if not path.is_file():
        raise ModelError(f"{path} is missing; copy {_WEIGHTS} of {NAME} there, or unset REHUE_MODELS")
    if sha256(path) != _SHA256:
        raise ModelError(f"{path} is damaged or is not {NAME}; delete it and fetch it again")
    return path


def _download() -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(NAME, _WEIGHTS)
    if isinstance(cached, str):
        return Path(cached)
    log.info("downloading the encoder %s (88 MB, once)", NAME)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(huggingface_hub.hf_hub_download(NAME, _WEIGHTS))
    except Exception as error:  # The Hub passes on errors of its HTTP client, which changes by release.
        raise ModelError(
            f"cannot download the encoder {NAME} from huggingface.co ({type(error).__name__}); connect to "
            f"the network once, or set REHUE_MODELS to a folder that holds its {_WEIGHTS}"
        ) from error
