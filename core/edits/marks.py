"""Finding the strokes in a picture painted elsewhere: a transparent layer, or a painted copy of the frame."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from rehue.arrays import Array, Floats
from rehue.color import spaces
from rehue.color.picture import Picture, RgbPicture
from rehue.color.resize import resize
from rehue.errors import InputError

_LONGEST_SIDE, _BAND_ROWS = 2048, 64
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_FAINTEST = 0.02
"""The least change of a code value in 0..1 that is paint and not rounding."""
_COLORS_IN_A_BLOT = 24
_RINGING, _SPECK = 31, 12
"""In pixels: the width over which JPEG echoes a stroke, and the least area that is not such an echo."""
Window = tuple[slice, slice]


def marks_layer(marks: RgbPicture, picture: Picture, shape: tuple[int, ...], turns: int = 0) -> Array:
    """The strokes as 8-bit RGBA, opaque or clear, on a grid of `shape` over the upright `picture`."""
    turns_to_go = _turns_to_go(marks, picture, shape, turns)
    scale = min(1, _LONGEST_SIDE / max(marks.shape))
    size = max(1, round(marks.shape[0] * scale)), max(1, round(marks.shape[1] * scale))
    painted = _display(marks, size)
    if painted[..., 3].mean() < 0.9:
        layer = _from_layer(painted)
    else:
        stored = size[::-1] if (turns - turns_to_go) % 2 else size
        frame = np.rot90(_display(picture, stored), turns - turns_to_go)[..., :3]
        layer = _from_copy(painted[..., :3], frame, is_resized=sorted(marks.shape) != sorted(picture.shape))
    if not layer.any():
        raise InputError("the marks hold no strokes; paint on a transparent layer or on a copy of the frame")
    return _on_grid(np.ascontiguousarray(np.rot90(layer, turns_to_go)), shape)


def blots(mask: Array) -> Iterator[tuple[Window, Array]]:
    """Each connected part of `mask`: its bounding window, and the part within that."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    for label in range(1, count):
        left, top, width, height, _ = stats[label]
        window = slice(top, top + height), slice(left, left + width)
        yield window, labels[window] == label


def solid(mask: Array, side: int) -> Array:
    """The mask without what is thinner than `side`."""
    square = np.ones((side, side), np.uint8)
    return np.asarray(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, square) & mask, bool)


def _turns_to_go(marks: RgbPicture, picture: Picture, shape: tuple[int, ...], turns: int) -> int:
    """Marks are painted on the frame as a player shows it or, failing that, as the file stores it."""
    height, width = marks.shape
    stored = picture.shape[1] / picture.shape[0]

    def fits(aspect: float, slack: float) -> bool:
        return abs(math.log(width / height / aspect)) <= slack + 1 / min(height, width)

    upright = 1 / stored if turns % 2 else stored
    # A grid's shape is rounded, so it decides only for pixels that are clearly not square.
    is_anamorphic = abs(math.log(shape[1] / shape[0] / upright)) > 0.04
    if fits(upright, 0.005) or (is_anamorphic and fits(shape[1] / shape[0], 0.03)):
        return 0
    if fits(stored, 0.005):
        return turns
    raise InputError(
        f"the marks are {width}x{height}, not the shape of the {picture.shape[1]}x{picture.shape[0]} "
        "frame; paint on the whole frame, at any scale"
    )


def _display(picture: Picture, size: tuple[int, ...]) -> Floats:
    """sRGB and alpha at `size`. Only marks have an alpha that matters, but a frame's does no harm."""
    height, width = picture.shape
    narrow = np.empty((height, size[1], 4), np.float32)
    for top in range(0, height, _BAND_ROWS):
        band = np.ones((4, min(_BAND_ROWS, height - top), width), np.float32)
        picture.load(top, band[:3])
        spaces.to_srgb(band[:3], picture.space)
        if isinstance(picture, RgbPicture) and picture.alpha is not None:
            band[3] = np.nan_to_num(picture.alpha[top : top + _BAND_ROWS] / picture.white)
        band = band.clip(0, 1)
        band[:3] *= band[3]
        narrow[top : top + _BAND_ROWS] = resize(np.moveaxis(band, 0, -1), (band.shape[1], size[1]))
    return _straight(resize(narrow, size))


def _straight(premultiplied: Floats) -> Floats:
    rows, columns = np.nonzero((premultiplied[..., 3] > 0) & (premultiplied[..., 3] < 1))
    premultiplied[rows, columns, :3] /= np.maximum(premultiplied[rows, columns, 3:], 1e-6)
    return premultiplied


def _from_layer(painted: Floats) -> Floats:
    """A soft brush ends where its opacity has halved."""
    count, labels = cv2.connectedComponents((is_touched := painted[..., 3] > _FAINTEST).view(np.uint8))
    colors, owners = painted[is_touched], labels[is_touched].astype(np.intp)
    peaks = np.zeros(count, np.float32)
    np.maximum.at(peaks, owners, colors[:, 3])
    is_paint = colors[:, 3] >= np.maximum(peaks[owners] / 2, 2 * _FAINTEST)
    colors[:, 3] = 1
    layer = np.zeros(painted.shape, np.float32)
    layer[is_touched] = colors * is_paint[:, None]
    return layer


def _from_copy(painted: Floats, frame: Floats, is_resized: bool) -> Floats:
    if np.median(np.abs(painted - frame)[::4, ::4].max(axis=2)) > _FAINTEST:
        frame = _toned_like(painted, frame)
    change = painted - frame
    luma = (change * _LUMA).sum(axis=2)
    tint = np.abs(change - luma[..., None]).max(axis=2)
    # Compression shows as small changes of luma all over. It also rings, and smears color around a stroke.
    noise = float(np.percentile(np.abs(luma[::2, ::2]), 60))
    is_paint = tint > _FAINTEST
    traces = np.count_nonzero((tint > 0.002) & ~is_paint)
    is_clean = noise < 0.003 and not is_resized and traces <= 0.25 * np.count_nonzero(is_paint)
    if is_clean:
        is_paint |= np.abs(luma) > _FAINTEST
    else:
        is_paint &= tint > 0.22 * cv2.dilate(tint, np.ones((_RINGING, _RINGING)))
        detail = cv2.morphologyEx(frame[..., 1], cv2.MORPH_GRADIENT, np.ones((5, 5))) / 3
        is_paint |= solid(np.abs(luma) > 2 * _FAINTEST + 6 * noise + detail, 3)
    if is_paint.mean() > 0.7:
        raise InputError(
            "the marks differ from the frame nearly everywhere; paint on a copy of this grey frame, "
            "or give a fully colored picture as a reference"
        )
    layer = np.zeros((*luma.shape, 4), np.float32)
    for window, blot in blots(is_paint):
        peak = np.maximum(3 * tint[window], np.abs(luma[window]))[blot].max()
        if is_clean or (blot.sum() >= _SPECK and peak > 3 * _FAINTEST + 6 * noise):
            _unmix(painted[window], frame[window], blot, layer[window], 0 if is_clean else 0.35)
    for window, blot in () if is_clean else blots(layer[..., 3] > 0):
        layer[window][blot] *= blot.sum() >= _SPECK
    return layer


def _toned_like(painted: Floats, frame: Floats) -> Floats:
    """The frame through the tone curve that its copy went through: another gamma, a tint, or plain white."""
    basis = np.polynomial.legendre.legvander(2 * (frame * _LUMA).sum(axis=2) - 1, 3)
    known, wanted = basis[::4, ::4].reshape(-1, 4), painted[::4, ::4].reshape(-1, 3)
    weights = np.ones((len(known), 1))
    for _ in range(8):
        curve = np.linalg.lstsq(known * weights, wanted * weights)[0]
        weights = 1 / (np.abs(known @ curve - wanted).max(axis=1, keepdims=True) + 0.005)
    return np.asarray(basis @ curve, np.float32)


def _unmix(painted: Floats, frame: Floats, blot: Array, layer: Floats, smear: float) -> None:
    """Fill `layer` with the blot's paints, strongest first.

    A soft or compressed edge is a mix of a paint and the frame, and must not count as a paler paint.
    """
    for turn in range(_COLORS_IN_A_BLOT):
        colors, under = painted[blot], frame[blot]
        strength = np.linalg.norm(colors - under, axis=1) + 2 * np.ptp(colors, axis=1)
        typical = colors[np.argsort(strength, kind="stable")[int(0.93 * len(colors))]]
        paint = np.median(colors[np.abs(colors - typical).max(axis=1) < 0.06], axis=0)
        full = paint - under
        length = np.maximum(np.linalg.norm(full, axis=1), 1e-3)
        opacity = (((colors - under) * full).sum(axis=1) / length**2).clip(0, 1)
        error = np.linalg.norm(colors - under - opacity[:, None] * full, axis=1)
        is_mix, is_paint = blot.copy(), blot.copy()
        is_mix[blot] = error < 0.03 + smear * np.linalg.norm(colors - under, axis=1)
        is_paint[blot] = is_mix[blot] & (opacity >= 0.5)
        layer[is_paint] = (*paint, 1)
        if smear:
            is_mix |= cv2.dilate(is_paint.view(np.uint8), np.ones((5, 5))) > 0
        blot = solid(blot & ~is_mix, 3 if smear else 2 if turn else 1)
        if not blot.any():
            return


def _on_grid(layer: Floats, shape: tuple[int, ...]) -> Array:
    if layer.shape[0] < shape[0] or layer.shape[1] < shape[1]:
        larger = max(layer.shape[1], shape[1]), max(layer.shape[0], shape[0])
        layer = np.asarray(cv2.resize(layer, larger, interpolation=cv2.INTER_NEAREST_EXACT))
    small = _straight(resize(layer, shape))
    # Relative to the best nearby, so that a line thinner than the grid survives.
    small[..., 3] = small[..., 3] > np.maximum(cv2.dilate(small[..., 3], np.ones((3, 3))) / 2, 1e-3)
    return np.asarray(np.rint(small * small[..., 3:] * 255).clip(0, 255), np.uint8)
