"""Changing the edits from the panel and the pen."""

import dataclasses
import math
from pathlib import Path

from rehue.edits.document import Edits, Key, Stroke
from rehue.errors import OutputError, UsageError
from rehue.plugin import instances, parameters, stored
from rehue.plugin.host import DEFAULT, OK, Host

_GRID_HEIGHT = 288


class Editor:
    """The instance's edits, at the frame that the user is on."""

    def __init__(self, host: Host) -> None:
        self._host, self._instance = host, instances.find(host.effect)
        self._values = parameters.read(host, "edits", "edits_file", "export_file", "frame_offset")
        found = self._instance.found_offset
        self._offset: int = self._values["frame_offset"] if found is None else found
        self.frame = math.floor(host.time) + self._offset

    @property
    def edits(self) -> Edits:
        return stored.current(self._values)

    def draw(self, stroke: Stroke, aspect: float) -> None:
        """`aspect` is the picture's width over its height."""
        if proxy := self._instance.shown(self._host.time):
            from rehue.edits import keys

            edits = keys.add_stroke(self.edits, self.frame, proxy, stroke)
        else:
            edits = self._drawn_blind(stroke, aspect)
        self._store(edits, "Erase" if stroke.kind == "erase" else "Stroke")

    def _drawn_blind(self, stroke: Stroke, aspect: float) -> Edits:
        """The host shows a frame from its own cache, so the key goes without its picture."""
        key = self.edits.key_at(self.frame) or Key(self.frame)
        if stroke.kind != "erase":
            return self.edits.with_key(dataclasses.replace(key, strokes=(*key.strokes, stroke)))
        from rehue.edits import brush

        key = brush.erased(key, stroke, (_GRID_HEIGHT, round(_GRID_HEIGHT * aspect)))
        return self.edits.without_key(self.frame) if key.is_empty else self.edits.with_key(key)

    def add_key(self) -> None:
        if proxy := self._instance.shown(self._host.time):
            from rehue.edits import keys

            self._store(keys.add_key(self.edits, self.frame, proxy), "Add Key")
        elif not self.edits.key_at(self.frame):
            self._store(self.edits.with_key(Key(self.frame)), "Add Key")

    def delete_key(self) -> None:
        self._store(self.edits.without_key(self.frame), "Delete Key")

    def previous_key(self) -> None:
        self._go_to(max((key.frame for key in self.edits.keys if key.frame < self.frame), default=None))

    def next_key(self) -> None:
        self._go_to(min((key.frame for key in self.edits.keys if key.frame > self.frame), default=None))

    def import_edits(self) -> None:
        if not self._values["edits_file"]:
            raise UsageError("there is nothing to import; choose an Edits File first")
        stored.store(self._host, Edits.load(Path(self._values["edits_file"])), "Import Edits")

    def export_edits(self) -> None:
        if not self._values["export_file"]:
            raise UsageError("there is nowhere to export to; name a file in Export To first")
        path = Path(self._values["export_file"])
        if path.exists():
            raise OutputError(f"{path} exists; name a new file in Export To, or delete it")
        self.edits.save(path)

    def place_reference(self) -> None:
        self._host.ask("set_parameter", "reference_frame", self.frame)

    def _store(self, edits: Edits, label: str) -> None:
        if edits != self.edits:
            stored.store(self._host, edits, label)

    def _go_to(self, frame: int | None) -> None:
        if frame is not None:
            self._host.tell("go_to", float(frame - self._offset))


_RESPONSES = {
    "add_key": Editor.add_key,
    "delete_key": Editor.delete_key,
    "previous_key": Editor.previous_key,
    "next_key": Editor.next_key,
    "import_edits": Editor.import_edits,
    "export_edits": Editor.export_edits,
    "reference": Editor.place_reference,
}


def changed(host: Host) -> int:
    response = _RESPONSES.get(host.get("in", "OfxPropName", ""))
    if not response or host.get("in", "OfxPropChangeReason", "") != "OfxChangeUserEdited":
        return DEFAULT
    response(Editor(host))
    return OK
