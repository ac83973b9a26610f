"""A user's training material: color photos, and windows of clips that hold no cut."""

import functools
import math
import random
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from rehue.arrays import Array
from rehue.auto.footage import Footage
from rehue.color.bars import find_picture
from rehue.color.lab import lab_to_srgb, srgb_to_lab
from rehue.color.monochrome import color_content
from rehue.color.proxy import proxy_lab
from rehue.color.resize import resize
from rehue.errors import InputError
from rehue.export.recipe import Recipe
from rehue.export.samples import Loader, View
from rehue.media import Input, open_source
from rehue.media.names import locate, walk
from rehue.media.source import file_stamp

_PHOTO_SUFFIXES = {".avif", ".bmp", ".jpeg", ".jpg", ".png", ".webp"}
_SHORT_SIDE = 320
_LEAST_COLOR = 5.0
"""Stricter than the engine's test: faded and toned pictures teach a model that old means brown."""
_FEWEST_STILLS, _MOST_VIEWS, _PHOTOS_PER_PAN = 1000, 24, 16

Photo = Path | zipfile.Path


class Material:
    def __init__(self, paths: Sequence[Path], frames: range | None = None, colorspace: str = "auto") -> None:
        """Folders, zip files of photos, photos, videos and sequence patterns. `frames` limits every clip."""
        self._frames, self._colorspace = frames, colorspace
        self._photos: list[Photo] = []
        self._clips: list[Input] = []
        for path in paths:
            files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path] if path.is_file() else []
            self._photos += [photo for file in files for photo in _photos_in(file)]
            if path.is_dir():
                self._clips += [found for found in walk(path) if not _is_photo(found.path)]
            elif not files or not (_is_photo(path) or path.suffix.lower() == ".zip"):
                self._clips.append(locate(path))
        if not self._photos and not self._clips:
            raise InputError(f"there are no photos or clips in {', '.join(map(str, paths))}; check the path")

    def fingerprint(self) -> object:
        files = [*self._photos, *(file for clip in self._clips for file in clip.files())]
        stamps = [
            file_stamp(file) if isinstance(file, Path) else file.root.getinfo(file.at).CRC for file in files
        ]
        return [file.name for file in files], stamps, self._frames, self._colorspace

    def views(self, recipe: Recipe) -> list[View]:
        clips = self._clip_windows(recipe)
        if recipe.paper:
            return [
                View("clips", clips, recipe.window, 1, 0),
                View("pans", self._shuffled(0), recipe.window, 1, 0),
            ]
        copies = max(recipe.photo_views, min(_MOST_VIEWS, _FEWEST_STILLS // max(len(self._photos), 1)))
        pans = self._shuffled(-1)[: math.ceil(len(self._photos) / _PHOTOS_PER_PAN)]
        return [
            View("clips", clips, recipe.window, 1.5, 0.4),
            View("pans", pans, recipe.window, 1.4, 0.5),
            *(
                View(f"photos{copy}", self._shuffled(copy), 1, *((1.9, 0.6) if copy % 2 else (1.15, 0.15)))
                for copy in range(copies)
            ),
        ]

    def _shuffled(self, seed: int) -> list[Loader]:
        photos = random.Random(seed).sample(self._photos, len(self._photos))
        return [functools.partial(load_photo, photo) for photo in photos]

    def _clip_windows(self, recipe: Recipe) -> list[Loader]:
        """At most `recipe.clip_windows` windows, spread evenly over all the footage."""
        starts: list[tuple[Input, range, int]] = []
        for clip in self._clips:
            with open_source(clip, self._colorspace) as source:
                step, wanted = recipe.info.step(source.rate), self._frames or source.frames
                first, stop = max(wanted.start, source.frames.start), min(wanted.stop, source.frames.stop)
                starts.append((clip, range(first, stop - (recipe.window - 1) * step, step), step))
        stride = max(1, math.ceil(sum(len(firsts) for _, firsts, _ in starts) / recipe.clip_windows))
        return [
            functools.partial(
                load_window, clip, range(first, first + recipe.window * step, step), self._colorspace
            )
            for clip, firsts, step in starts
            for first in firsts[::stride]
        ]


def load_photo(photo: Photo) -> list[Array] | None:
    try:
        with photo.open("rb") as file, Image.open(file) as image:
            image.draft("RGB", (_SHORT_SIDE, _SHORT_SIDE))
            upright = ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, zipfile.BadZipFile, Image.DecompressionBombError):
        return None
    rgb = np.asarray(upright.reduce(max(1, min(upright.size) // _SHORT_SIDE)))
    rgb = rgb[find_picture(rgb.max(axis=2) / np.float32(255)).slices]  # The engine leaves bars out too.
    return [rgb] if _is_colorful(rgb) else None


def load_window(clip: Input, frames: range, colorspace: str) -> list[Array] | None:
    with open_source(clip, colorspace) as source:
        footage = Footage(source)
        first = footage.proxy(frames[0])
        if first is None or any(footage.cut_before(index + 1) for index in range(frames[0], frames[-1])):
            return None
        labs = [proxy_lab(source.picture(index), source.pixel_aspect, source.turns) for index in frames]
    window = [np.rint(lab_to_srgb(lab[first.box.slices]).clip(0, 1) * 255).astype(np.uint8) for lab in labs]
    return window if _is_colorful(window[0]) else None


def _is_colorful(rgb: Array) -> bool:
    return color_content(srgb_to_lab(resize(rgb, (72, 96)) / 255)) >= _LEAST_COLOR


def _is_photo(path: Photo) -> bool:
    return path.suffix.lower() in _PHOTO_SUFFIXES and not path.name.startswith(".")


def _photos_in(file: Path) -> list[Photo]:
    if file.suffix.lower() != ".zip":
        return [file] if _is_photo(file) else []
    try:
        archive = zipfile.ZipFile(file)
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {file}: {error}; copy it again") from error
    root = zipfile.Path(archive)
    return [photo for name in sorted(archive.namelist()) if _is_photo(photo := root / name)]
