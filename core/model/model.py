"""A trained generator, loaded from its ONNX file, with the encoder that it asks for."""

import itertools
from pathlib import Path

import numpy as np

from rehue.arrays import Floats
from rehue.errors import ModelError
from rehue.files import cache_folder, sha256, write_bytes
from rehue.model import encoder
from rehue.model.info import CHROMA_SCALE, ModelInfo
from rehue.model.runtime import Held, Session, choose_device

DEFAULT_MODEL = Path(__file__).with_name("default.onnx")
_PARTS_VERSION = 1

Features = list[Held]
"""What one frame gives to every window that holds it, kept on the device."""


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
        self.identity = self.sha256, self.device
        """Equal for models that give equal colors."""
        self._encoder = encoder.Encoder(self.device) if self.info.encoder else None

    def _parts(self, path: Path) -> Path:
        folder = cache_folder() / "models" / f"{self.sha256[:32]}-{_PARTS_VERSION}"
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
        inputs |= {} if tokens is None else {"tokens": tokens[None]}
        return list(self._frame.run_and_hold(inputs).values())

    def estimates(self, window: list[Features]) -> Floats:
        """a and b for each frame of a window: (C, height, width, 2), at the generator's own size."""
        inputs = dict(zip(self._window.inputs, itertools.chain(*window), strict=True))
        chroma = self._window.run(inputs)["chroma"]
        if not np.isfinite(chroma).all():
            raise ModelError("the model gave values that are not numbers; train or export it again")
        return np.ascontiguousarray(np.moveaxis(chroma, 1, -1) * CHROMA_SCALE, np.float32)
