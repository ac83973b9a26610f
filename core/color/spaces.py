"""Conversions between a source's color space and linear Rec.709, through OpenColorIO."""

import functools
import os
from typing import Any

from rehue.arrays import Floats
from rehue.errors import UsageError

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
        _processors(space, os.environ.get("OCIO", ""))


def to_linear(band: Floats, space: str) -> None:
    _apply(band, _processors(space, os.environ.get("OCIO", ""))[0])


def from_linear(band: Floats, space: str) -> None:
    _apply(band, _processors(space, os.environ.get("OCIO", ""))[1])


def _apply(band: Floats, processor: Any) -> None:
    import PyOpenColorIO as ocio

    red, green, blue = band.reshape(3, -1)
    processor.apply(ocio.PlanarImageDesc(red, green, blue, band.shape[2], band.shape[1]))


@functools.cache
def _processors(space: str, users_config: str) -> tuple[Any, Any]:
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
    return forward.getDefaultCPUProcessor(), backward.getDefaultCPUProcessor()
