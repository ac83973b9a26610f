"""Single pictures at their own depth and with their headers, through OpenImageIO."""

import dataclasses
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO

from rehue.arrays import Array
from rehue.color.paint import paint
from rehue.color.picture import Picture, RgbPicture, YuvPicture, check_size
from rehue.color.spaces import DISPLAY
from rehue.errors import InputError, OutputError, UsageError
from rehue.files import atomic
from rehue.media.frame import Frame, Painter
from rehue.media.source import check_readable
from rehue.settings import Settings

oiio: Any = OpenImageIO
oiio.attribute("threads", 1)  # Frames are read side by side instead.
oiio.attribute("exr_threads", -1)

_TYPES = {"uint8": "uint8", "uint16": "uint16", "half": "float16", "float": "float32"}
_TURNS = {3: 2, 4: 2, 5: 3, 6: 3, 7: 1, 8: 1}
_FAIL_SAFELY = ("dpx", "openexr", "png", "tiff")
_BLOCKS = 2**14
_ACES_RED = 0.713
_EIGHT, _DEEP = ("uint8",), ("uint8", "uint16")
_STORES = {
    **dict.fromkeys((".bmp", ".jpeg", ".jpg", ".tga", ".webp"), _EIGHT),
    **dict.fromkeys((".dpx", ".jxl", ".png", ".pnm", ".ppm", ".sgi"), _DEEP),
    **dict.fromkeys((".tif", ".tiff"), (*_DEEP, "float32")),
    ".exr": ("float32", "float16"),
}
"""The sample types that each format takes. The last stands in for any other."""
_UNSIGNED = (".bmp", ".jxl", ".pnm", ".ppm", ".sgi")
_WITHOUT_ALPHA = (".jpeg", ".jpg", ".pnm", ".ppm")
_COMPRESSION = {".jpg": "jpeg:98", ".jpeg": "jpeg:98", ".webp": "lossless:70", ".png": "zip:2"}
_LOSSY = ("jpeg", "dwa", "b44", "pxr24", "ccitt")
_PORTABLE = ("PixelAspectRatio", "smpte:", "FramesPerSecond", "Exif:", "GPS:", "IPTC:", "ICC")
_STALE = ("ICCProfile", "tiff:Photometric", "tiff:ColorSpace", "dpx:ImageDescriptor", "oiio:BitsPerSample")


@dataclasses.dataclass(frozen=True)
class Header:
    spec: Any
    format: str

    @property
    def shape(self) -> tuple[int, int]:
        return self.spec.height, self.spec.width

    @property
    def turns(self) -> int:
        return _TURNS.get(self.spec.get_int_attribute("Orientation", 1), 0)

    @property
    def is_mirrored(self) -> bool:
        return self.spec.get_int_attribute("Orientation", 1) in (2, 4, 5, 7)

    @property
    def pixel_aspect(self) -> float:
        aspect = float(self.spec.get_float_attribute("PixelAspectRatio", 1))
        return aspect if 0.1 < aspect < 10 else 1.0

    @property
    def rate(self) -> Fraction | None:
        ratio = self.spec.getattribute("FramesPerSecond")
        rate = ratio[0] / (ratio[1] or 1) if isinstance(ratio, tuple) else None
        rate = rate or self.spec.get_float_attribute("dpx:FrameRate", 0)
        return exact_rate(rate) if 5 <= rate <= 240 else None

    @property
    def timecode(self) -> str | None:
        """SMPTE packs it as decimal digits, four bits each, with flags in the spare bits."""
        packed = (self.spec.getattribute("smpte:TimeCode") or [0])[0]
        digits = f"{packed & 0x3F7F7F3F:08x}"
        if not packed or not re.fullmatch("([01][0-9]|2[0-3])([0-5][0-9]){2}[0-3][0-9]", digits):
            return None
        return f"{digits[:2]}:{digits[2:4]}:{digits[4:6]}{';' if packed & 0x40 else ':'}{digits[6:]}"

    @property
    def bits(self) -> int | None:
        bits = int(self.spec.get_int_attribute("oiio:BitsPerSample", 0))
        return bits if 8 < bits < 16 else None

    @property
    def software(self) -> str:
        return str(self.spec.get_string_attribute("Software"))

    @property
    def space(self) -> str:
        """DPX files tagged linear count as video: that is what the programs that write the tag mean by it."""
        transfer = self.spec.get_string_attribute("dpx:Transfer")
        if self.format == "cineon" or transfer in ("Printing density", "Logarithmic"):
            return "log"
        if str(self.spec.format) not in ("half", "float", "double"):
            return DISPLAY
        red = (self.spec.getattribute("chromaticities") or [0])[0]
        named = self.spec.get_string_attribute("oiio:ColorSpace")
        if red > _ACES_RED + 0.01 or named.startswith("lin_ap0"):
            return "ACES2065-1"
        return "acescg" if red > _ACES_RED - 0.003 or named.startswith("lin_ap1") else "linear"


def exact_rate(rate: float) -> Fraction:
    """23.976 stands for 24000/1001."""
    broadcast = Fraction(round(rate) * 1000, 1001)
    is_broadcast = abs(rate - broadcast) < min(0.005, abs(rate - round(rate)))
    return broadcast if is_broadcast else Fraction(rate).limit_denominator(1001)


def can_sign(suffix: str) -> bool:
    """Whether the format has a software field, by which a resumed render knows its own frames."""
    return suffix.lower() not in _UNSIGNED


def can_write(suffix: str) -> bool:
    return suffix.lower() in _STORES


def keeps_header(frame: Frame, suffix: str) -> bool:
    """Whether the written file has the source's format, and so takes over its whole header."""
    header = frame.original
    return isinstance(header, Header) and header.format == oiio.ImageOutput.create(f"a{suffix}").format_name()


def read_header(path: Path) -> Header:
    with _opened(path) as (_, header):
        return header


def read_still(path: str | Path, colorspace: str = "auto") -> RgbPicture:
    """The picture as stored, whatever its orientation tag says."""
    picture = read_frame(Path(path), colorspace).picture
    assert isinstance(picture, RgbPicture)
    return picture


def read_upright(path: Path, mirrored: bool = False) -> RgbPicture:
    """The picture as a viewer shows it, or `mirrored` to match the proxy of a source that viewers mirror."""
    frame = read_frame(path, "auto")
    assert isinstance(frame.picture, RgbPicture)
    return _turned(frame.picture, frame.original.turns, frame.original.is_mirrored != mirrored)


def _turned(picture: RgbPicture, turns: int, mirrored: bool) -> RgbPicture:
    pixels = np.rot90(picture.pixels, turns)[:, :: -1 if mirrored else 1]
    return dataclasses.replace(picture, pixels=np.ascontiguousarray(pixels))


def read_frame(path: Path, colorspace: str) -> Frame:
    with _opened(path) as (file, header):
        spec = header.spec
        if header.format == "png" and not _has_png_end(path):  # libpng would print a complaint of its own.
            raise InputError(f"{path} is cut short; copy or export it again")
        pixels = file.read_image(
            0, 0, 0, spec.nchannels, spec.format if str(spec.format) in _TYPES else "float"
        )
        if pixels is None or file.has_error:
            raise InputError(f"{path} is damaged or cut short ({_reason(file)}); copy or export it again")
        if file.seek_subimage(1, 0) and (header.format == "openexr" or file.spec().width == spec.width):
            raise InputError(f"{path} holds several pictures; save each as a file of its own")
    count = _own_channels(spec)
    if header.bits:
        pixels >>= 16 - header.bits
    is_premultiplied = header.format in ("openexr", "tiff") and not spec.getattribute(
        "oiio:UnassociatedAlpha"
    )
    space = header.space if colorspace == "auto" else colorspace
    picture = RgbPicture(pixels[..., :count], space, is_premultiplied and count in (2, 4), header.bits)
    return Frame(picture, header, pixels[..., count:] if count < spec.nchannels else None)


def write_still(path: str | Path, picture: RgbPicture) -> None:
    """Write at the picture's own depth, or the nearest that the format has."""
    path = Path(path)
    frame = painted(Frame(picture), path.suffix, lambda source, out: paint(source, None, Settings(), out))
    write_frame(path, frame)


def painted(frame: Frame, suffix: str, painter: Painter, *, unchanged: bool = False) -> Frame:
    """The frame painted into the best storage that the format `suffix` has for it."""
    suffix = suffix.lower()
    if not can_write(suffix):
        raise UsageError(f"cannot write {suffix or 'nameless'} pictures; choose one of {' '.join(_STORES)}")
    source = frame.picture
    own = (source.planes[0] if isinstance(source, YuvPicture) else source.pixels).dtype.name
    kind = own if own in _STORES[suffix] else _STORES[suffix][-1]
    bits = frame.bits if suffix == ".dpx" and kind == own and frame.bits in (10, 12) else None
    channels = 4 if frame.has_alpha and suffix not in _WITHOUT_ALPHA else 3
    is_premultiplied = suffix == ".exr" or (
        suffix.startswith(".tif") and getattr(source, "premultiplied", False)
    )
    pixels = np.empty((*source.shape, channels), kind)
    out = RgbPicture(pixels, source.space, is_premultiplied and channels == 4, bits)
    if unchanged and _same_storage(source, out):
        return frame
    painter(source, out)
    if isinstance(source, YuvPicture) and out.alpha is not None:
        frame.copy_alpha(out.alpha, float(out.white))
        if out.premultiplied:
            pixels[..., :3] *= pixels[..., 3:]
    is_image = isinstance(frame.original, Header)
    return Frame(out, frame.original if is_image else None, frame.extra if is_image else None)


def oriented(frame: Frame, suffix: str, turns: int, mirrored: bool) -> Frame:
    """A painted frame, stood upright if the format `suffix` will not take over its orientation tag."""
    if not (turns or mirrored) or keeps_header(frame, suffix):
        return frame
    assert isinstance(frame.picture, RgbPicture)
    return Frame(_turned(frame.picture, turns, mirrored))


def write_frame(path: Path, frame: Frame, software: str = "", pixel_aspect: float = 1.0) -> None:
    """Write a frame that `painted` made for this format. That uses up its pixels."""
    picture = frame.picture
    assert isinstance(picture, RgbPicture)
    file = oiio.ImageOutput.create(f"picture{path.suffix}")
    is_same_format = keeps_header(frame, path.suffix)
    pixels = picture.pixels
    if picture.bits:
        for rows in np.array_split(pixels, 64):  # Each part stays in the cache.
            rows <<= 16 - picture.bits
            rows |= rows >> picture.bits
    if is_same_format and frame.extra is not None:
        pixels = np.dstack([pixels, frame.extra.astype(pixels.dtype)])
    spec = _spec(picture, pixels, frame.original, path.suffix.lower(), is_same_format)
    if pixel_aspect != 1:
        spec.attribute("PixelAspectRatio", float(pixel_aspect))
    if software:
        spec.attribute("Software", software)
    with atomic(path) as partial:
        # When a write fails, the JPEG writer ends the process, the WebP writer hangs and others say nothing.
        _check_room(partial, 1 if file.format_name() in _FAIL_SAFELY else 2 * pixels.nbytes + _BLOCKS)
        is_written = file.open(_name(partial), spec) and file.write_image(np.ascontiguousarray(pixels))
        is_written &= file.close()
        _check_room(partial, _BLOCKS)
        if not is_written:
            raise OutputError(f"cannot write {path} ({_reason(file)}); check the disk's free space")


def _check_room(path: Path, size: int) -> None:
    """Raise OSError unless the file could grow by `size` bytes."""
    with path.open("ab") as file:
        end = file.tell()
        file.write(bytes(size))
        file.truncate(end)


def _spec(
    picture: RgbPicture, pixels: Array, header: Header | None, suffix: str, is_same_format: bool
) -> Any:
    height, width, count = pixels.shape
    spec = oiio.ImageSpec(width, height, count, {v: k for k, v in _TYPES.items()}[pixels.dtype.name])
    own = picture.pixels.shape[2]
    spec.channelnames = (*(("Y", "A") if own < 3 else "RGBA")[:own], *spec.channelnames[own:])
    spec.alpha_channel = own - 1 if own in (2, 4) else -1
    if header:
        old, old_own = header.spec, _own_channels(header.spec)
        for attribute in old.extra_attribs:
            is_stale = old_own != own and attribute.name.startswith(_STALE)
            is_text = isinstance(attribute.value, str)
            # Unset DPX fields hold arbitrary bytes.
            if is_stale or (is_text and not _is_unicode(attribute.value)):
                continue
            if is_same_format or attribute.name.startswith(_PORTABLE):
                spec.extra_attribs.add_or_replace(attribute)
        if is_same_format:
            for name in ("x", "y", "full_x", "full_y", "full_width", "full_height"):
                setattr(spec, name, getattr(old, name))
            names = old.channelnames[:own] if old_own == own else spec.channelnames[:own]
            spec.channelnames = (*names, *old.channelnames[old_own:])
            if old.channelformats:
                kinds = old.channelformats
                spec.channelformats = (*[kinds[0]] * (own - old_own), *kinds)
    if picture.bits:
        spec.attribute("oiio:BitsPerSample", picture.bits)
    else:
        spec.erase_attribute("oiio:BitsPerSample")
    if suffix == ".dpx" and not is_same_format:
        spec.attribute("dpx:Transfer", "Printing density" if picture.space == "log" else "ITU-R 709-4")
    if suffix in _COMPRESSION:
        spec.attribute("compression", _COMPRESSION[suffix])
        spec.attribute("jpeg:subsampling", "4:4:4")
    elif spec.get_string_attribute("compression").startswith(_LOSSY):
        spec.attribute("compression", "zip")
    spec.attribute("oiio:UnassociatedAlpha", int(not picture.premultiplied))
    return spec


def _has_png_end(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2**20, 0))
        return file.read().rfind(b"IEND") >= 0


def _own_channels(spec: Any) -> int:
    """How many of the first channels are color and alpha."""
    is_grey = spec.nchannels < 3 or spec.channelnames[0] == "Y" or spec.alpha_channel == 1
    color = 1 if is_grey else 3
    return color + bool(spec.nchannels > color and spec.alpha_channel == color)


def _same_storage(source: Picture, out: RgbPicture) -> bool:
    def storage(picture: RgbPicture) -> object:
        return picture.pixels.dtype, picture.pixels.shape, picture.bits, picture.premultiplied

    return isinstance(source, RgbPicture) and storage(source) == storage(out)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Header]]:
    check_readable(path)
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    hints.attribute("oiio:reorient", 0)
    file = oiio.ImageInput.open(_name(path), hints)
    if file is None:
        raise InputError(f"{path} is damaged or is not a picture ({_reason(oiio)}); copy or export it again")
    try:
        header = Header(oiio.ImageSpec(file.spec()), file.format_name())
        try:
            check_size(header.spec.width, header.spec.height)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        yield file, header
    finally:
        file.close()


def _name(path: Path) -> str:
    if not _is_unicode(str(path)):
        raise InputError(f"the name {str(path)!a} is not UTF-8, which OpenImageIO needs; rename it")
    return str(path)


def _is_unicode(text: str) -> bool:
    return not any("\udc80" <= letter <= "\udcff" for letter in text)


def _reason(holder: Any) -> str:
    try:
        return str(holder.geterror()).strip().partition("\n")[0][:120] or "no reason given"
    except UnicodeDecodeError:  # The message quotes damaged bytes.
        return "no reason given"
