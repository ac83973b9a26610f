"""Adding strokes, marks and references to an edits document.

Each function returns a new document, and makes the key at `frame` if there is none. `proxy` is that
frame's. `shot` is (first, last), as `Clip.shot` gives it: pass it wherever the source can be read, since
without it a key reaches frames over 100 away only as far as they look like its own.
"""

import dataclasses

from rehue.color.picture import Picture, RgbPicture
from rehue.color.proxy import Proxy, proxy_lab
from rehue.edits import brush, embedded
from rehue.edits.document import Edits, Key, Stroke
from rehue.edits.likeness import is_same_picture
from rehue.edits.marks import marks_layer
from rehue.errors import InputError

Extent = tuple[int, int] | None
_FAINTEST_COLOR = 1.5


def add_key(edits: Edits, frame: int, proxy: Proxy, shot: Extent = None) -> Edits:
    """An empty key, or the one that is there already."""
    key = edits.key_at(frame)
    if key and key.picture and not is_same_picture(embedded.decode_lightness(key.picture), proxy.lightness):
        # A trim has left another picture's key at this number. It finds its picture from any number.
        taken = {other.frame for other in edits.keys}
        free = next(number for number in range(frame, frame + len(taken) + 1) if number not in taken)
        edits, key = edits.with_key(dataclasses.replace(key, frame=free, shot=None)), None
    key = key or Key(frame)
    picture = key.picture or embedded.encode_lightness(proxy.lightness)
    return edits.with_key(dataclasses.replace(key, picture=picture, shot=shot or key.shot))


def add_stroke(edits: Edits, frame: int, proxy: Proxy, stroke: Stroke, shot: Extent = None) -> Edits:
    """Draw a stroke. An eraser removes whole strokes, and the key with them if nothing is left."""
    if stroke.kind == "erase" and edits.key_at(frame) is None:
        return edits
    edits, key = _with_key(edits, frame, proxy, shot)
    if stroke.kind != "erase":
        return edits.with_key(dataclasses.replace(key, strokes=(*key.strokes, stroke)))
    key = brush.erased(key, stroke, proxy.lightness.shape)
    return edits.without_key(frame) if key.is_empty else edits.with_key(key)


def add_marks(
    edits: Edits, frame: int, proxy: Proxy, marks: RgbPicture, picture: Picture, shot: Extent = None
) -> Edits:
    """Set the key's marks from a transparent layer or a painted copy of `picture`, the full-size frame.

    Marks may have any size of the frame's shape. Raises InputError for another shape, or if none are found.
    """
    edits, key = _with_key(edits, frame, proxy, shot)
    layer = embedded.encode_layer(marks_layer(marks, picture, proxy.lightness.shape, proxy.turns))
    return edits.with_key(dataclasses.replace(key, marks=layer))


def add_reference(edits: Edits, frame: int, proxy: Proxy, reference: Picture, shot: Extent = None) -> Edits:
    """Set the key's reference: this frame in color, or any color picture of the scene.

    A reference that serves several shots is stored once. Raises InputError if it is grey.
    """
    edits, key = _with_key(edits, frame, proxy, shot)
    lab = proxy_lab(reference)
    if abs(lab[..., 1:]).max() < _FAINTEST_COLOR:
        raise InputError("the reference has no color; give a color picture of this scene")
    return edits.with_key(dataclasses.replace(key, reference=embedded.encode_lab(lab)))


def _with_key(edits: Edits, frame: int, proxy: Proxy, shot: Extent) -> tuple[Edits, Key]:
    edits = add_key(edits, frame, proxy, shot)
    return edits, next(key for key in edits.keys if key.frame == frame)
