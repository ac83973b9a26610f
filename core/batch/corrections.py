"""The edits of a render, gathered from an edits file, a cut list, marks and references."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rehue.edits.document import Edits
from rehue.engine import Engine
from rehue.errors import InputError, UsageError
from rehue.media import FileSource, images
from rehue.settings import Settings


@dataclass(frozen=True)
class Corrections:
    edits: Path | None = None
    cuts: Path | None = None
    marks: Sequence[tuple[int, Path]] = ()
    references: Sequence[tuple[int, Path]] = ()

    def __bool__(self) -> bool:
        return bool(self.files())

    def files(self) -> list[Path]:
        return [
            *filter(None, (self.edits, self.cuts)),
            *(path for _, path in (*self.marks, *self.references)),
        ]

    def gather(self, source: FileSource, engine: Engine, settings: Settings) -> Edits:
        from rehue.edits import keys, relocate

        edits = relocate.relocate(Edits.load(self.edits), source, source.frames) if self.edits else Edits()
        if self.cuts:
            from rehue.batch.cutlist import with_cut_list

            edits = with_cut_list(edits, self.cuts, source)
        clip, shot = engine.clip(source, settings, edits), None
        for flag, pictures in (("--reference", self.references), ("--marks", self.marks)):
            if len({frame for frame, _ in pictures}) < len(pictures):
                raise UsageError(f"{flag} names one frame twice; give one picture for each frame")
            for frame, path in sorted(pictures):
                if not (proxy := source.proxy(frame)):
                    raise UsageError(
                        f"{flag} names frame {frame}, and {source.path} has frames "
                        f"{source.frames[0]}-{source.frames[-1]}; choose among them"
                    )
                picture, grey = images.read_upright(path, source.is_mirrored), source.picture(frame)
                if clip.is_left_in_color(frame):
                    raise UsageError(f"{flag} names frame {frame}, which is already in color; pass --recolor")
                if not (shot and shot[0] <= frame <= shot[1]):
                    shot = clip.shot(frame)
                try:
                    if flag == "--marks":
                        edits = keys.add_marks(edits, frame, proxy, picture, grey, shot)
                    else:
                        edits = keys.add_reference(edits, frame, proxy, picture, shot)
                except InputError as error:
                    raise InputError(f"{path}: {error}") from error
        return edits
