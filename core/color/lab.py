"""CIE Lab (D65) for small pictures and single colors. Channels are the last axis."""

import numpy as np

from rehue.arrays import Array, Floats

# Linear Rec.709 to XYZ with each row divided by the white point, so that grey has a = b = 0.
_RGB_TO_XYZ = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
)
RGB_TO_XYZ = (_RGB_TO_XYZ / _RGB_TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)
XYZ_TO_RGB = np.linalg.inv(RGB_TO_XYZ.astype(np.float64)).astype(np.float32)
KNEE = 6 / 29


def srgb_to_linear(encoded: Array) -> Floats:
    value = np.asarray(encoded, np.float32)
    return np.where(value > 0.04045, ((np.maximum(value, 0) + 0.055) / 1.055) ** 2.4, value / 12.92)


def linear_to_srgb(linear: Array) -> Floats:
    value = np.asarray(linear, np.float32)
    return np.where(value > 0.0031308, 1.055 * np.maximum(value, 0) ** (1 / 2.4) - 0.055, value * 12.92)


def srgb_to_lab(rgb: Array) -> Floats:
    """sRGB in 0..1 to L in 0..100, a and b."""
    xyz = srgb_to_linear(rgb) @ RGB_TO_XYZ.T
    x, y, z = np.moveaxis(np.where(xyz > KNEE**3, np.cbrt(xyz), xyz / (3 * KNEE**2) + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1).astype(np.float32)


def lab_to_srgb(lab: Array) -> Floats:
    """The inverse of `srgb_to_lab`. Colors outside the gamut come out beyond 0..1."""
    lightness, a, b = np.moveaxis(np.asarray(lab, np.float32), -1, 0)
    y = (lightness + 16) / 116
    roots = np.stack([y + a / 500, y, y - b / 200], axis=-1)
    return linear_to_srgb(np.where(roots > KNEE, roots**3, 3 * KNEE**2 * (roots - 4 / 29)) @ XYZ_TO_RGB.T)
