"""The edits document as JSON. What version 1 accepts, every later release must accept."""

import base64
import hashlib
import json
import re
from collections.abc import Collection
from typing import Any

from rehue.edits.document import Edits, Key, Shot, Stroke
from rehue.errors import InputError, UsageError

FORMAT, VERSION = "rehue-edits", 1
MAX_BYTES = 2**30
FIELDS = {
    "document": ("format", "version", "palette", "cuts", "not_cuts", "shots", "keys", "pictures"),
    "shot": ("first", "last", "bypass", "settings"),
    "key": ("frame", "shot", "picture", "marks", "reference", "strokes"),
    "stroke": ("kind", "color", "radius", "reach", "points"),
}
_PICTURES = ("picture", "marks", "reference")
_NUMBERS = re.compile(r"\[\n[-+.,\de\s]*\]")


def to_json(edits: Edits) -> str:
    pictures: dict[str, str] = {}

    def key_fields(key: Key) -> dict[str, Any]:
        fields: dict[str, Any] = {"frame": key.frame} | ({"shot": key.shot} if key.shot else {})
        for name in _PICTURES:
            if content := getattr(key, name):
                fields[name] = hashlib.sha256(content).hexdigest()[:16]
                pictures[fields[name]] = base64.b64encode(content).decode()
        strokes = [{name: getattr(stroke, name) for name in FIELDS["stroke"]} for stroke in key.strokes]
        return fields | {"strokes": strokes}

    document = {
        "format": FORMAT,
        "version": VERSION,
        "palette": dict(edits.palette),
        "cuts": [frame for frame, is_cut in edits.cuts if is_cut],
        "not_cuts": [frame for frame, is_cut in edits.cuts if not is_cut],
        "shots": [vars(shot) | {"settings": dict(shot.settings)} for shot in edits.shots],
        "keys": [key_fields(key) for key in edits.keys],
        "pictures": pictures,
    }
    # A list of numbers reads better on one line. No string matches, since JSON escapes their newlines.
    return _NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), json.dumps(document, indent=1)) + "\n"


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES // 2**20} MB for edits; split it by reel")


def from_json(text: str | bytes, name: str) -> Edits:
    check_size(len(text), name)
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats, parse_float=_number)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise UsageError(f'it lacks "format": "{FORMAT}"; choose an edits file')
        version = document.get("version")
        if type(version) is not int or version < 1:
            raise UsageError(f"its version is {version!r:.40}; give {VERSION}")
        if version > VERSION:
            raise UsageError(f"its version {version} is newer than this rehue's {VERSION}; upgrade rehue")
        return _edits(_fields(document, "document"))
    except UsageError as error:
        raise InputError(f"cannot use {name}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot use {name}: it is damaged ({error}); mend it or restore a copy") from error


def _number(text: str) -> float:
    """Scripts often write frame 12 as 12.0."""
    return int(value) if (value := float(text)).is_integer() else value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An object's fields, of which null ones count as absent."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise UsageError(f"{name!r:.40} is given twice; keep one")
        fields[name] = value
    return {name: value for name, value in fields.items() if value is not None}


def _edits(document: dict[str, Any]) -> Edits:
    pictures = {}
    for name, text in _part(document, "pictures", dict).items():
        if not text or not isinstance(text, str):
            raise UsageError(f"the picture {name!r:.40} is empty or not text; give it in base64")
        pictures[name] = base64.b64decode(text, validate=True)
    cuts = [(frame, True) for frame in _part(document, "cuts", list)]
    cuts += [(frame, False) for frame in _part(document, "not_cuts", list)]
    shots = [_fields(shot, "shot", ("first", "last")) for shot in _part(document, "shots", list)]
    for shot in shots:
        shot["settings"] = tuple(_part(shot, "settings", dict).items())
    return Edits(
        tuple(_key(_fields(key, "key", ("frame",)), pictures) for key in _part(document, "keys", list)),
        tuple(cuts),
        tuple(Shot(**shot) for shot in shots),
        tuple(_part(document, "palette", dict).items()),
    )


def _key(fields: dict[str, Any], pictures: dict[str, bytes]) -> Key:
    for name in fields.keys() & _PICTURES:
        if not isinstance(fields[name], str) or fields[name] not in pictures:
            raise UsageError(f"a key's {name} {fields[name]!r:.40} is not among the pictures; restore a copy")
        fields[name] = pictures[fields[name]]
    if "shot" in fields:
        fields["shot"] = _pair(fields["shot"], "a key's shot", "[first, last]")
    strokes = []
    for entry in _part(fields, "strokes", list):
        stroke = _fields(entry, "stroke", ("points",))
        if stroke.get("kind", "color") == "color" and "color" not in stroke:
            raise UsageError("a stroke lacks 'color'; add it")
        stroke["points"] = tuple(_pair(at, "a point", "[x, y]") for at in _part(stroke, "points", list))
        strokes.append(Stroke(**stroke))
    fields["strokes"] = tuple(strokes)
    return Key(**fields)


def _fields(value: Any, kind: str, required: Collection[str] = ()) -> dict[str, Any]:
    """A misspelled field is refused, since ignoring it would silently lose an edit."""
    if not isinstance(value, dict):
        raise UsageError(f"a {kind} is {value!r:.40}; give an object")
    fields = dict(value)
    for name in fields:
        if name not in FIELDS[kind]:
            raise UsageError(f"a {kind} has no field {name!r:.40}; choose from {', '.join(FIELDS[kind])}")
    for name in required:
        if name not in fields:
            raise UsageError(f"a {kind} lacks {name!r}; add it")
    return fields


def _part(fields: dict[str, Any], name: str, kind: type) -> Any:
    value = fields.get(name, kind())
    if not isinstance(value, kind):
        raise UsageError(f"{name} is {value!r:.40}; give {'a list' if kind is list else 'an object'}")
    return value


def _pair(value: Any, name: str, form: str) -> tuple[Any, Any]:
    if not isinstance(value, list) or len(value) != 2:
        raise UsageError(f"{name} is {value!r:.40}; give {form}")
    return value[0], value[1]
