"""One job with its source open and its clip ready."""

import dataclasses
import functools
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from rehue.batch import light
from rehue.batch.jobs import Job, Options
from rehue.color import spaces
from rehue.edits.document import Edits
from rehue.edits.reach import candidates
from rehue.engine import Clip, Engine, shared_engine
from rehue.errors import InputError, UsageError
from rehue.media import FileSource, open_source
from rehue.media.frame import Frame, Painter
from rehue.media.sequence import SequenceSource
from rehue.settings import Settings

version = functools.cache(lambda: metadata.version("rehue"))


@dataclass(frozen=True)
class Order:
    """Everything that decides a render. It can be sent to another machine."""

    job: Job
    settings: Settings
    edits: Edits = dataclasses.field(default_factory=Edits)
    options: Options = dataclasses.field(default_factory=Options)
    also_read: tuple[Path, ...] = ()
    """The files that the edits came from, which the output must not replace."""

    def open(self) -> FileSource:
        return open_source(self.job.input, self.settings.colorspace, self.options.rate)


class Session:
    def __init__(self, order: Order, source: FileSource, clip: Clip) -> None:
        self.order, self.source, self.clip = order, source, clip
        self.frames = order.options.frames or source.frames
        self.left_in_color = 0
        """How many of the frames prepared so far were not colorized because they seem to be in color."""
        self.watch: Callable[[int], object] = lambda index: None
        """Called with each frame that is about to be painted."""
        if self.frames[0] not in source.frames or self.frames[-1] not in source.frames:
            raise UsageError(
                f"{source.path} has frames {span(source.frames)}, not {span(self.frames)}; choose among them"
            )

    def gaps(self) -> list[range]:
        return self.source.gaps(self.frames) if isinstance(self.source, SequenceSource) else []

    def check_whole(self) -> None:
        if gaps := self.gaps():
            more = f" and {len(gaps) - 1} more stretches" if len(gaps) > 1 else ""
            raise InputError(
                f"{self.source.path} lacks frame {span(gaps[0])}{more}; restore what is missing, "
                "choose --frames, or pass --stills if these are separate pictures"
            )

    def prepare(self, index: int) -> tuple[Frame, Painter, bool]:
        """The source frame, what paints it, and whether it passes through as it is."""
        self.source.focus = index
        self.clip.automatic.proxy(index)  # While the source still holds the frame.
        # Only `chroma` asks whether to stop, and for any other frame the painter will call it.
        passes = self.clip.passes_through(index) and self.clip.chroma(index) is None
        self.left_in_color += passes and self.clip.is_left_in_color(index)
        self.watch(index)
        frame = self.source.take(index)
        if frame.picture.shape != self.source.shape:
            raise InputError(size_change(self.source, index, frame.picture.shape))
        plain = functools.partial(self.clip.render, index)
        painter = light.for_format(plain, frame, self.order.job.output.suffix)
        return frame, painter, passes and painter is plain

    def fingerprint(self, frames: range, *more: object) -> str:
        """Changes when these frames' result might. Edits to other shots leave it as it is."""
        clip, edits = self.clip, self.order.edits
        digest = hashlib.sha256()
        settings = dataclasses.replace(self.order.settings, model="", device="auto")
        model = clip.automatic.model
        space = spaces.identity(self.source.space)
        digest.update(
            repr((version(), model.sha256, settings, space, self.source.rate, frames, more)).encode()
        )
        read = {needed for index in frames for needed in clip.frames_needed(index)}
        for needed in _merged(read):
            digest.update(repr(self.source.stamp(needed)).encode())
        # A cut anywhere on the way to a key shuts that key out.
        first, stop = min(needed.start for needed in read), max(needed.stop for needed in read)
        digest.update(repr([cut for cut in edits.cuts if first <= cut[0] < stop]).encode())
        keys = {key.frame: key for index in frames for key in candidates(edits, index)}
        shots = [shot for shot in edits.shots if shot.first <= frames[-1] and shot.last >= frames[0]]
        digest.update(
            repr(([(at, key.shot, key.digests) for at, key in sorted(keys.items())], shots)).encode()
        )
        return digest.hexdigest()[:24]


@contextmanager
def open_session(
    order: Order,
    engine: Engine | None = None,
    cancelled: Callable[[], bool] = lambda: False,
    gather: Callable[[FileSource, Engine, Settings], Edits] | None = None,
) -> Iterator[Session]:
    """`gather` makes the edits, where that needs the source."""
    engine = engine or shared_engine()
    with order.open() as source:
        spaces.check(source.space)
        if gather:
            order = dataclasses.replace(order, edits=gather(source, engine, order.settings))
            source.rest()
        last = (order.options.frames or source.frames)[-1]
        clip = engine.clip(source, order.settings, order.edits, last=last, cancelled=cancelled)
        yield Session(order, source, clip)


def span(frames: range) -> str:
    return f"{frames[0]}-{frames[-1]}" if frames[-1] > frames[0] else str(frames[0])


def size_change(source: FileSource, index: int, shape: tuple[int, int]) -> str:
    return (
        f"frame {index} of {source.path} is {shape[1]}x{shape[0]} and the first is "
        f"{source.shape[1]}x{source.shape[0]}; resize it, or pass --stills if these are separate pictures"
    )


def _merged(ranges: set[range]) -> list[range]:
    merged: list[range] = []
    for one in sorted(ranges, key=lambda one: one.start):
        if merged and one.start <= merged[-1].stop:
            one = range(merged[-1].start, max(merged.pop().stop, one.stop))
        merged.append(one)
    return merged
