"""A trained generator, loaded from its ONNX file, with the encoder that it asks for."""

from pathlib import Path

import numpy as np

from rehue.arrays import Array, Floats
from rehue.errors import ModelError
from rehue.files import cache_folder, sha256, write_bytes
from rehue.model import encoder
from rehue.model.info import CHROMA_SCALE, ModelInfo
from rehue.model.runtime import Session, choose_device

DEFAULT_MODEL = Path(__file__).with_name("default.onnx")

Features = dict[str, Array]
"""What one frame gives to every window that holds it."""


class Model:
    def __init__(self, path: Path = DEFAULT_MODEL, device: str = "auto", *, exact: bool = False) -> None:
        """On the CPU, the per-frame part multiplies in 8 bits unless `exact`."""
        self.device = choose_device(device)
        try:
            self.sha256 = sha256(path)
            parts = self._parts(path)
            self.info = ModelInfo.from_json((parts / "info.json").read_text())
            if self.info.encoder not in (None, encoder.NAME):
                raise ModelError(f"it needs the unknown encoder {self.info.encoder!r}; upgrade rehue")
            self._frame = Session(
                parts / ("frame.onnx" if exact or self.device != "cpu" else "frame8.onnx"), self.device
            )
            self._window = Session(parts / "window.onnx", self.device)
        except OSError as error:
            raise ModelError(f"cannot read the model {path}: {error.strerror}; check the path") from error
        except ModelError as error:
            raise ModelError(f"cannot use the model {path}: {error}") from error
        self._encoder = encoder.Encoder(self.device) if self.info.encoder else None

    def _parts(self, path: Path) -> Path:
        folder = cache_folder() / "models" / self.sha256[:32]
        if not all(
            (folder / name).exists() for name in ("info.json", "frame.onnx", "frame8.onnx", "window.onnx")
        ):
            from rehue.model.split import split

            for name, content in split(path).items():
                write_bytes(folder / name, content)
        return folder

    def tokens(self, lightness: Floats) -> Floats | None:
        """The encoder's output for a working picture, if the model has an encoder."""
        return self._encoder(lightness) if self._encoder else None

    def features(self, lightness: Floats, tokens: Floats | None) -> Features:
        inputs = {"lightness": lightness[None, None]}
        return self._frame.run(inputs if tokens is None else inputs | {"tokens": tokens[None]})

    def estimates(self, window: list[Features]) -> Floats:
        """a and b for each frame of a window: (C, height, width, 2), at the generator's own size."""
        stacked = {name: np.concatenate([frame[name] for frame in window]) for name in window[0]}
        chroma = self._window.run(stacked)["chroma"]
        if not np.isfinite(chroma).all():
            raise ModelError("the model gave values that are not numbers; train or export it again")
        return np.ascontiguousarray(np.moveaxis(chroma, 1, -1) * CHROMA_SCALE, np.float32)
