"""The small pictures inside an edits document: 8-bit sRGB, as JPEG or PNG."""

import struct

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.color.lab import lab_to_srgb, srgb_to_lab
from rehue.errors import InputError

MAX_SIDE = 2048
_PNG, _JPEG_SIZE_MARKERS = b"\x89PNG", (0xC0, 0xC1, 0xC2)
_LIGHTNESS = srgb_to_lab(np.repeat(np.arange(256)[:, None] / 255, 3, axis=1))[:, 0] / np.float32(100)


def encode_lightness(lightness: Floats) -> bytes:
    grey = np.searchsorted((_LIGHTNESS[1:] + _LIGHTNESS[:-1]) / 2, lightness).astype(np.uint8)
    return cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 90, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[
        1
    ].tobytes()


def decode_lightness(content: bytes) -> Floats:
    return np.asarray(_LIGHTNESS[_decode(content, cv2.IMREAD_GRAYSCALE)])


def encode_lab(lab: Floats) -> bytes:
    bgr = np.rint(lab_to_srgb(lab)[..., ::-1].clip(0, 1) * 255).astype(np.uint8)
    full_chroma = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 99, *full_chroma])[1].tobytes()


def decode_lab(content: bytes) -> Floats:
    return srgb_to_lab(_decode(content, cv2.IMREAD_COLOR)[..., ::-1] / np.float32(255))


def encode_layer(rgba: Array) -> bytes:
    return cv2.imencode(".png", rgba[..., [2, 1, 0, 3]], [cv2.IMWRITE_PNG_COMPRESSION, 6])[1].tobytes()


def decode_layer(content: bytes) -> Array:
    bgra = _decode(content, cv2.IMREAD_UNCHANGED)
    if bgra.dtype != np.uint8 or bgra.shape[2:] != (4,):
        raise InputError("marks in the edits are not 8-bit RGBA; add them again")
    return bgra[..., [2, 1, 0, 3]]


def _decode(content: bytes, mode: int) -> Array:
    sides = _size(content)
    fits = min(sides) >= 16 and max(sides) <= MAX_SIDE
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), mode) if fits else None
    if pixels is None:
        raise InputError(
            f"a picture in the edits is damaged, or is not a JPEG or PNG of 16 to {MAX_SIDE} pixels a side; "
            "restore a copy of the edits or delete that key"
        )
    return np.asarray(pixels)


def _size(content: bytes) -> tuple[int, ...]:
    """From the header, so that a huge picture is refused before it is unpacked."""
    try:
        if content.startswith(_PNG):
            return struct.unpack_from(">II", content, 16)
        at = 2
        while content[at + 1] not in _JPEG_SIZE_MARKERS:
            at += 2 + struct.unpack_from(">H", content, at + 2)[0]
        return struct.unpack_from(">HH", content, at + 5)
    except (IndexError, struct.error):
        return (0, 0)
