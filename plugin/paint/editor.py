"""Changes to the edits at the playhead."""

import dataclasses
from collections.abc import Hashable

import numpy as np
from PySide6.QtCore import QObject, Signal

from rehue.edits.document import Edits, Key, Shot, Stroke
from rehue.plugin.paint.document import Document
from rehue.plugin.paint.film import Film, Shown
from rehue.plugin.paint.previews import Previews
from rehue.plugin.paint.survey import Survey
from rehue.plugin.paint.transport import Transport
from rehue.settings import Setting

_STROKE_LABELS = {"color": "Stroke", "protect": "Protect", "erase": "Erase"}


class Editor(QObject):
    """Holds everything behind the window's widgets, and keeps it in step."""

    said = Signal(str)

    def __init__(self, film: Film, document: Document) -> None:
        super().__init__()
        self.film, self.document = film, document
        self.survey = Survey(film)
        self.survey.set_overrides(self.edits.cuts)
        self.previews = Previews(film, self.survey, self.edits)
        self.transport = Transport(self.previews, self.survey, film.rate)
        document.changed.connect(self._follow)
        self.survey.changed.connect(self._record_extents)

    @property
    def edits(self) -> Edits:
        return self.document.edits

    @property
    def frame(self) -> int:
        return self.previews.frame

    @property
    def extent(self) -> tuple[int, int] | None:
        return self.survey.shot(self.frame)

    def keys_of_shot(self) -> list[Key]:
        """Nearest first."""
        first, last = self.survey.around(self.frame)
        own = (key for key in self.edits.keys if first <= key.frame <= last)
        return sorted(own, key=lambda key: abs(key.frame - self.frame))

    def draw(self, shown: Shown, stroke: Stroke) -> None:
        edits = self.film.with_stroke(self.edits, shown.frame, stroke, self.survey.shot(shown.frame))
        if edits == self.edits:
            self.said.emit("No stroke there on this frame. Strokes are erased at the key that has them.")
        self.document.apply(edits, _STROKE_LABELS[stroke.kind], shown.frame)

    def restyle(self, color: str, reach: float) -> None:
        """Change this frame's last stroke without drawing it again."""
        if not (key := self.edits.key_at(self.frame)) or not key.strokes:
            self.said.emit("This frame has no stroke.")
            return
        strokes = (*key.strokes[:-1], dataclasses.replace(key.strokes[-1], color=color, reach=reach))
        self._apply(self.edits.with_key(dataclasses.replace(key, strokes=strokes)), "Restyle")

    def delete_key(self) -> None:
        self._apply(self.edits.without_key(self.frame), "Delete Key")

    def remove_reference(self) -> None:
        if key := next((key for key in self.keys_of_shot() if key.reference), None):
            key = dataclasses.replace(key, reference=None)
            edits = self.edits.without_key(key.frame) if key.is_empty else self.edits.with_key(key)
            self.document.apply(edits, "Remove Reference", key.frame)

    def toggle_cut(self) -> None:
        """A cut lies just before the playhead's frame."""
        frame = self.frame
        if frame == self.film.frames[0]:
            self.said.emit("The film starts here. Go to the first frame of another shot to add a cut.")
            return
        is_cut = frame not in self.survey.starts
        is_automatic = self.extent is not None and is_cut == (frame in self.survey.detected)
        edits = self.edits.with_cut(frame, is_cut)
        self._apply(
            dataclasses.replace(edits, cuts=self.edits.with_cut(frame, None).cuts) if is_automatic else edits,
            "Add Cut" if is_cut else "Remove Cut",
        )
        self.said.emit(f"{'Added a' if is_cut else 'Removed the'} cut before frame {frame}.")

    def toggle_bypass(self) -> None:
        if shot := self._shot():
            self._replace_shot(dataclasses.replace(shot, bypass=not shot.bypass), "Bypass")

    def set_shot(self, setting: Setting, value: float | bool, drag: Hashable = None) -> None:
        if shot := self._shot():
            gesture = None if drag is None else (setting.id, shot.first, drag)
            settings = (*shot.settings, (setting.id, value))
            self._replace_shot(dataclasses.replace(shot, settings=settings), setting.label, gesture)

    def reset_shot(self) -> None:
        if shot := self._shot():
            self._replace_shot(Shot(shot.first, shot.last), "Reset Shot")

    def undo(self) -> None:
        self._visit(self.document.undo())

    def redo(self) -> None:
        self._visit(self.document.redo())

    def go_to_weakest(self) -> None:
        """In this shot if it has a key, and otherwise in the film."""
        frames, where = self.film.frames, "shot" if self.keys_of_shot() else "film"
        first, last = self.survey.around(self.frame) if where == "shot" else (frames[0], frames[-1])
        part = slice(first - frames[0], last + 1 - frames[0])
        scores, waiting = self.previews.scores[part], int(self.previews.unmeasured[part].sum())
        if np.isnan(scores).all():
            self.said.emit("Confidence is still being measured." if waiting else "No shot has a key yet.")
            return
        self.transport.go_to(first + int(np.nanargmin(scores)))
        rest = f" so far; {waiting} are still to be measured" if waiting else ""
        self.said.emit(f"The weakest frame of this {where}{rest}.")

    def close(self) -> None:
        self.transport.play(0)
        self.document.close()
        self.previews.close()
        self.survey.close()
        self.film.source.close()

    def _apply(self, edits: Edits, label: str, gesture: Hashable = None) -> None:
        self.document.apply(edits, label, self.frame, gesture)

    def _visit(self, frame: int | None) -> None:
        """A change in another shot would otherwise be undone unseen."""
        if frame is not None and self.survey.around(frame) != self.survey.around(self.frame):
            self.transport.go_to(frame)

    def _shot(self) -> Shot | None:
        if not (extent := self.extent):
            self.said.emit("Still finding the ends of this shot. Try again in a moment.")
            return None
        own = self.edits.shot_at(self.frame) or Shot(*extent)
        return dataclasses.replace(own, first=extent[0], last=extent[1])

    def _replace_shot(self, shot: Shot, label: str, gesture: Hashable = None) -> None:
        edits = self.edits.with_shot(shot)
        shots = tuple(shot for shot in edits.shots if shot.bypass or shot.settings)
        self._apply(dataclasses.replace(edits, shots=shots), label, gesture)

    def _follow(self) -> None:
        self.survey.set_overrides(self.edits.cuts)
        self._record_extents()
        self.previews.set_edits(self.edits)

    def _record_extents(self) -> None:
        """A pen cannot wait for its whole shot to be read, so its key learns the shot's ends afterward.

        Keys that were opened without them are left alone, so that looking at a file does not change it.
        """
        edits = self.edits
        for key in self.edits.keys:
            is_due = not key.shot and key != self.document.opened.key_at(key.frame)
            if is_due and (extent := self.survey.shot(key.frame)):
                edits = edits.with_key(dataclasses.replace(key, shot=extent))
        if edits is not self.edits:
            self.document.amend(edits)
