"""The engine's pictures as Qt shows them: upright, 8-bit sRGB."""

import functools
from collections.abc import Callable

import cv2
import numpy as np
from PySide6.QtCore import QBuffer, QPointF, QRect, Qt
from PySide6.QtGui import QImage, QImageReader

from rehue.arrays import Array
from rehue.color import spaces
from rehue.color.paint import paint
from rehue.color.picture import Picture, RgbPicture
from rehue.color.proxy import Proxy
from rehue.color.resize import resize
from rehue.edits.embedded import MAX_SIDE
from rehue.settings import Settings

THUMBNAIL_HEIGHT = 48
_SMALLEST_LEVEL, _LARGEST_PACKED = 1280, 2048
_PICKED_SIDE = 5


class Image:
    """A picture and its halvings, since Qt's quick scaling turns grain into patterns below half size."""

    def __init__(self, rgb: Array) -> None:
        self._halvings = _halvings(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA))
        self.height = len(rgb)
        self.nbytes = sum(level.nbytes for level in self._halvings)

    @property
    def _levels(self) -> list[Array]:
        return self._halvings

    @property
    def rgb(self) -> Array:
        return self._levels[0][..., 2::-1]

    def for_height(self, height: float) -> QImage:
        """It shares this object's memory, so it must not outlive it."""
        level = next((level for level in self._levels[::-1] if len(level) >= height), self._levels[0])
        return QImage(level.data, level.shape[1], len(level), level.strides[0], QImage.Format.Format_RGB32)

    def thumbnail(self) -> QImage:
        smooth = Qt.TransformationMode.SmoothTransformation
        return self.for_height(0).scaledToHeight(THUMBNAIL_HEIGHT, smooth).copy()

    def color_at(self, place: QPointF) -> str:
        """The mean of a few pixels, so that grain does not decide. `place` is in shares of the size."""
        full = self.for_height(len(self._levels[0]))
        x, y = (
            min(max(int(share * side), 0), side - 1) - _PICKED_SIDE // 2
            for share, side in ((place.x(), full.width()), (place.y(), full.height()))
        )
        patch = full.copy(QRect(x, y, _PICKED_SIDE, _PICKED_SIDE).intersected(full.rect()))
        return patch.scaled(1, 1, mode=Qt.TransformationMode.SmoothTransformation).pixelColor(0, 0).name()


class PackedImage(Image):
    """Nearly the same in a twentieth of the memory, for playback."""

    def __init__(self, image: Image) -> None:
        level = next((one for one in image._levels if max(one.shape) <= _LARGEST_PACKED), image._levels[-1])
        full_chroma = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
        self._content = cv2.imencode(".jpg", level, [cv2.IMWRITE_JPEG_QUALITY, 92, *full_chroma])[1].tobytes()
        self.height, self.nbytes = image.height, len(self._content)

    @property
    def _levels(self) -> list[Array]:
        return _unpacked(self._content)


@functools.lru_cache(2)
def _unpacked(content: bytes) -> list[Array]:
    bgr = np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR))
    return _halvings(cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA))


def _halvings(bgra: Array) -> list[Array]:
    levels = [bgra]
    while max((last := levels[-1]).shape) > _SMALLEST_LEVEL and min(last.shape[:2]) > 1:
        levels.append(cv2.resize(last, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return levels


def display(picture: Picture, turns: int = 0, fill: Callable[[RgbPicture], object] | None = None) -> Image:
    """`picture` or, with `fill`, whatever that paints into a picture of the same size and space."""
    is_display = spaces.is_display(picture.space)
    out = RgbPicture(np.empty((*picture.shape, 3), np.uint8 if is_display else np.float32), picture.space)
    if fill:
        fill(out)
    else:
        paint(picture, None, Settings(), out)
    pixels = out.pixels
    if not is_display:
        planes = np.ascontiguousarray(np.moveaxis(pixels, -1, 0))
        spaces.to_srgb(planes, picture.space)
        pixels = np.moveaxis(_bytes(planes), 0, -1)
    return Image(np.ascontiguousarray(np.rot90(pixels, turns)))


def grey_thumbnail(proxy: Proxy) -> QImage:
    height, width = proxy.lightness.shape
    grey = _bytes(resize(proxy.lightness, (THUMBNAIL_HEIGHT, THUMBNAIL_HEIGHT * width // height)))
    return Image(np.dstack([grey] * 3)).thumbnail()


def embedded_image(content: bytes) -> Image | None:
    """A reference as the edits hold it. If it is damaged, the engine says so in the viewer."""
    buffer = QBuffer()
    buffer.setData(content)
    reader = QImageReader(buffer)
    image = reader.read() if max(reader.size().width(), reader.size().height()) <= MAX_SIDE else QImage()
    if image.isNull():
        return None
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return Image(np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3])


def _bytes(shares: Array) -> Array:
    return np.asarray(np.rint(np.nan_to_num(shares).clip(0, 1) * 255), np.uint8)
