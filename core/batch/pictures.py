"""Rendering to a still or a sequence. Each file's header says what it was made from."""

import functools
import itertools
import os
from collections.abc import Iterable
from pathlib import Path

from rehue import threads
from rehue.batch.backlog import Backlog
from rehue.batch.output import Advance, Output, on_grid
from rehue.batch.session import version
from rehue.errors import InputError, UsageError
from rehue.media import images

_MOST_WRITERS = 4


class PictureOutput(Output):
    def missing(self, frames: range) -> list[range]:
        if len(self.session.frames) > 1 and not (self.job.keeps_names or self.job.pattern):
            example = self.job.output.with_suffix(f".%04d{self.job.output.suffix}").name
            raise UsageError(f"several frames need numbered names; give an output such as {example}")
        if self.options.resume and not images.can_sign(suffix := self.job.output.suffix):
            raise UsageError(
                f"{suffix} pictures cannot record what they were made from, which resuming and farms need; "
                "write PNG, TIFF, DPX or EXR"
            )
        existing = {index: path for index in frames if os.path.lexists(path := self.job.target(index))}
        self._check_not_input(existing.values())
        kept = {index for index, path in existing.items() if self._is_current(index, path)}
        parts = []
        for part in on_grid(frames, self.chunk):
            for is_kept, run in itertools.groupby(part, kept.__contains__):
                if not is_kept:
                    numbers = list(run)
                    parts.append(range(numbers[0], numbers[-1] + 1))
        return parts

    def write(self, parts: Iterable[range], advance: Advance) -> None:
        source, suffix = self.session.source, self.job.output.suffix
        with Backlog(min(threads.count(), _MOST_WRITERS)) as backlog:
            for index in itertools.chain.from_iterable(parts):
                frame, painter, unchanged = self.session.prepare(index)
                stored = images.painted(frame, suffix, painter, unchanged=unchanged)
                result = images.oriented(stored, suffix, source.turns, source.is_mirrored)
                aspect = source.pixel_aspect ** (1 if result is stored else (-1) ** source.turns)
                write = functools.partial(
                    images.write_frame, self.job.target(index), result, self._signature(index), aspect
                )
                backlog.add(write, then=lambda: advance(1))

    def finish(self) -> None:
        """Clear what a killed run left of these frames. Other frames may be another machine's work."""
        if len(self.session.frames) > 1 and (left := list(self.job.output.parent.glob(".*.partial"))):
            names = {self.job.target(index).name for index in self.session.frames}
            for path in left:
                if path.name[1:].rsplit(".", 2)[0] in names:
                    path.unlink(missing_ok=True)

    def _signature(self, index: int) -> str:
        return f"rehue {version()} {self.session.fingerprint(range(index, index + 1))}"

    def _is_current(self, index: int, path: Path) -> bool:
        try:
            software = images.read_header(path).software if self.options.resume else ""
        except InputError:
            software = ""
        if not self.options.overwrite and not software.startswith("rehue "):
            raise self._refuse(path)
        return bool(software) and software == self._signature(index)
