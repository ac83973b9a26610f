"""A textured disc that crosses a photo, strokes on it, and measures of their color."""

import functools

import cv2
import footage
import numpy as np

from rehue.edits.document import Edits, Stroke
from rehue.edits.keys import add_stroke
from rehue.settings import Settings

SIZE, RADIUS, COUNT = (256, 144), 30, 16
GREEN, BLUE = "#50a050", "#5878d8"
DRAFT = Settings(quality="draft")


def center(index):
    return 70 + 6 * index, 72


def disc(index, margin=0):
    return cv2.circle(np.zeros(SIZE[::-1], np.uint8), center(index), RADIUS + margin, 1, -1) > 0


@functools.cache
def scene(index):
    frame = cv2.resize(footage.photo("rocket"), SIZE, interpolation=cv2.INTER_AREA)
    fur = cv2.resize(footage.photo("chelsea"), SIZE, interpolation=cv2.INTER_AREA) // 2 + 100
    return footage.grey(np.where(disc(index)[..., None], np.roll(fur, 6 * index, axis=1), frame))


def shot(count=COUNT):
    return [scene(index) for index in range(count)]


def other_shot(count=4):
    return footage.grey_pan("coffee", count, SIZE)


def stroke(index, color=GREEN, shift=0, **options):
    x, y = center(index)
    points = tuple(((x + shift) / SIZE[0], (y + down) / SIZE[1]) for down in (-14, 14))
    return Stroke(points, color, 0.02, **options)


def drawn(source, *strokes, edits=None, extent=None):
    edits = edits or Edits()
    for index, one in strokes:
        edits = add_stroke(edits, index, source.proxy(index), one, extent)
    return edits


def rendered(engine, source, edits, index, **options):
    return engine.clip(source, DRAFT, edits, **options).render(index, source.pictures[index]).pixels


def ab(color):
    return footage.lab(np.frombuffer(bytes.fromhex(color[1:]), np.uint8))[1:]


def share_in(pixels, mask, color):
    return (np.linalg.norm(footage.lab(pixels)[mask, 1:] - ab(color), axis=1) < 12).mean()


def share_changed(pixels, plain, mask):
    return (pixels != plain).any(axis=2)[mask].mean()
