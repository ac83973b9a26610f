"""Rendering to a video: chunks in a hidden folder beside the output, joined when all are there."""

import functools
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from rehue.batch.backlog import Backlog
from rehue.batch.output import Advance, Output, on_grid
from rehue.batch.session import Session, span
from rehue.errors import OutputError
from rehue.files import atomic, cache_folder, write_bytes
from rehue.media import codecs, pixels
from rehue.media.chunks import ChunkWriter
from rehue.media.join import join
from rehue.media.source import file_stamp
from rehue.memory import release_freed

_CHUNK, _STAND_ALONE_CHUNK = 240, 48
"""Each chunk starts with a key frame, which costs nothing where every frame is one."""


class MovieOutput(Output):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.encoding = codecs.choose(session.source, self.job.output, self.options.compression)
        self.chunk = self.options.chunk or (
            _STAND_ALONE_CHUNK if self.encoding.codec.stands_alone else _CHUNK
        )
        self._parts = on_grid(session.frames, self.chunk)
        self._folder = self.job.output.with_name(
            f".{self.job.output.name[:60]}.{_short(self.job.output.name)}.rehue"
        )
        self._record = cache_folder() / "renders" / _short(str(self.job.output.resolve()))
        self._chunks: dict[range, Path] = {}
        self._is_finished = False

    def missing(self, frames: range) -> list[range]:
        if os.path.lexists(self.job.output):
            self._check_not_input([self.job.output])
            record = self._record.read_text() if self.options.resume and self._record.exists() else ""
            if not self.options.overwrite and not (record and record.startswith(self._stamp())):
                raise self._refuse(self.job.output)
            self._is_finished = bool(record) and record == self._stamp() + self._fingerprint()
        if self._is_finished:
            return []
        parts = on_grid(frames, self.chunk)
        return [part for part in parts if not (self.options.resume and self._chunk(part).exists())]

    def start(self) -> None:
        if self._is_finished:
            return
        if self._folder.is_dir():
            wanted = set(map(self._chunk, self._parts))
            for path in set(self._folder.iterdir()) - wanted:
                path.unlink(missing_ok=True)
        try:
            with atomic(self._folder / "trial") as partial:
                self._join(None, partial)
            (self._folder / "trial").unlink()
        finally:
            self._tidy()

    def write(self, parts: Iterable[range], advance: Advance) -> None:
        format, coding = self.encoding.format, self.encoding.coding
        try:
            for part in parts:
                with atomic(self._chunk(part)) as partial, partial.open("wb") as file, Backlog(1) as backlog:
                    writer = ChunkWriter(self.encoding, file)
                    for index in part:
                        frame, painter, unchanged = self.session.prepare(index)
                        result = pixels.painted(frame, format, coding, painter, unchanged=unchanged)
                        backlog.add(functools.partial(writer.write, result), then=lambda: advance(1))
                    backlog.add(writer.finish)
                del writer
                release_freed()
        except BaseException:
            self._tidy()
            raise

    def finish(self) -> None:
        if self._is_finished:
            return
        chunks = [(part, self._chunk(part)) for part in self._parts]
        if lost := [part for part, path in chunks if not path.exists()]:
            raise OutputError(
                f"frames {span(lost[0])} are not in {self._folder}; "
                "check that every machine shares that folder and has the same model and release of rehue"
            )
        is_tight = shutil.disk_usage(self._folder).free < 2 * sum(path.stat().st_size for _, path in chunks)
        # The half-joined file lies with the chunks, where the next run clears it if this one is killed.
        with atomic(self._folder / "joined") as partial:
            self._join(_used_up(chunks) if is_tight else chunks, partial)
        with atomic(self.job.output) as partial:
            (self._folder / "joined").replace(partial)
        shutil.rmtree(self._folder, ignore_errors=True)
        with suppress(OutputError):
            write_bytes(self._record, (self._stamp() + self._fingerprint()).encode())

    def _join(self, chunks: Iterable[tuple[range, Path]] | None, path: Path) -> None:
        session = self.session
        join(session.source, session.frames, self.encoding, chunks, path, subtitles=self.options.subtitles)

    def _chunk(self, part: range) -> Path:
        if part not in self._chunks:
            self._chunks[part] = (
                self._folder / f"{span(part)}.{self.session.fingerprint(part, self.encoding)}"
            )
        return self._chunks[part]

    def _fingerprint(self) -> str:
        return _short(repr([self.options.subtitles, *(self._chunk(part).name for part in self._parts)]))

    def _stamp(self) -> str:
        return repr(file_stamp(self.job.output))

    def _tidy(self) -> None:
        with suppress(OSError):
            self._folder.rmdir()


def _used_up(chunks: list[tuple[range, Path]]) -> Iterator[tuple[range, Path]]:
    """Deleted as they are joined, so that the film needs room only once."""
    for part, path in chunks:
        yield part, path
        path.unlink()


def _short(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
