"""Conversions between a source's color space and linear Rec.709, through OpenColorIO."""

import functools
import itertools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from rehue.arrays import Floats
from rehue.color import rows
from rehue.color.lab import linear_to_srgb
from rehue.errors import UsageError

Step = Callable[[Floats], None]

DISPLAY = "srgb"
"""Finished, display-referred pictures: sRGB and Rec.709 alike. They need no OpenColorIO."""

_BUILT_IN = "ocio://studio-config-v2.1.0_aces-v1.3_ocio-v2.3"
_LINEAR = "lin_rec709_srgb"
SHORT_NAMES = {
    "rec709": DISPLAY,
    "srgb": DISPLAY,
    "linear": _LINEAR,
    "acescg": "ACEScg",
    "acescct": "ACEScct",
    "davinci": "DaVinci Intermediate WideGamut",
    "log": "ADX10",
}


def is_display(space: str) -> bool:
    return SHORT_NAMES.get(space.lower()) == DISPLAY


def check(space: str) -> None:
    """Raise UsageError unless `space` can be converted both ways."""
    if not is_display(space):
        _steps(space, os.environ.get("OCIO", ""))


def identity(space: str) -> str:
    """Changes with what the name means, which a config decides."""
    return DISPLAY if is_display(space) else _steps(space, os.environ.get("OCIO", ""))[2]


def to_linear(band: Floats, space: str) -> None:
    for step in _steps(space, os.environ.get("OCIO", ""))[0]:
        step(band)


def to_srgb(band: Floats, space: str) -> None:
    """In place, as a display would show it. Light outside 0..1 is not clipped."""
    if not is_display(space):
        to_linear(band, space)
        band[:] = linear_to_srgb(band)


def from_linear(band: Floats, space: str) -> None:
    for step in _steps(space, os.environ.get("OCIO", ""))[1]:
        step(band)


@functools.cache
def _steps(space: str, users_config: str) -> tuple[list[Step], list[Step], str]:
    import PyOpenColorIO as ocio

    try:
        built_in = ocio.Config.CreateFromFile(_BUILT_IN)
        config = ocio.Config.CreateFromFile(users_config) if users_config else built_in
        name = space
        if config.getColorSpace(name) is None:
            config, name = built_in, SHORT_NAMES.get(space.lower(), space)
        if config.getColorSpace(name) is None:
            raise UsageError(
                f"unknown color space {space!r}; give one of {', '.join(SHORT_NAMES)}, "
                "or a name from the OpenColorIO config"
            )
        forward = ocio.Config.GetProcessorToBuiltinColorSpace(config, name, _LINEAR)
        backward = ocio.Config.GetProcessorFromBuiltinColorSpace(_LINEAR, config, name)
    except (ocio.Exception, ocio.ExceptionMissingFile) as error:
        reason = " ".join(str(error).split())
        raise UsageError(f"OpenColorIO cannot convert {space!r}: {reason}; check $OCIO") from error
    return _baked(forward), _baked(backward), forward.getCacheID()


def _baked(processor: Any) -> list[Step]:
    """The processor as our own matrices and curve tables, which run up to ten times faster."""
    import PyOpenColorIO as ocio

    def processor_of(transforms: list[Any]) -> Any:
        return ocio.Config.CreateRaw().getProcessor(ocio.GroupTransform(transforms))

    def kind(transform: Any) -> str:
        if isinstance(transform, ocio.MatrixTransform):
            return "matrix"
        return "other" if processor_of([transform]).hasChannelCrosstalk() else "curve"

    def run(exact: Any, band: Floats) -> None:
        exact.apply(ocio.PlanarImageDesc(*band.reshape(3, -1), band.shape[2], band.shape[1]))

    steps: list[Step] = []
    for name, transforms in itertools.groupby(processor.createGroupTransform(), kind):
        exact = processor_of(list(transforms)).getOptimizedCPUProcessor(ocio.OPTIMIZATION_LOSSLESS)
        if name == "matrix":
            run(exact, corners := np.eye(3, 4, dtype=np.float32).reshape(3, 1, 4))
            corners[..., :3] -= corners[..., 3:]
            steps.append(functools.partial(rows.transform, matrix=corners[:, 0]))
        elif name == "curve":
            run(exact, samples := np.tile(rows.curve_inputs(), (3, 1, 1)))
            table = np.nan_to_num(samples[:, 0]).clip(-1e20, 1e20)
            steps.append(functools.partial(rows.apply_curves, table=table))
        else:
            steps.append(functools.partial(run, exact))
    return steps
