"""A dry run: what a render would meet, and what it would need."""

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from rehue.batch.jobs import Job
from rehue.batch.render import output_for, run
from rehue.batch.runner import Runner
from rehue.batch.session import Session, size_change, span
from rehue.errors import InputError, OutputError, RehueError, printable
from rehue.media import images
from rehue.media.sequence import SequenceSource

_TRIAL_FRAMES = 16
_MOST_TRIALS = 3
"""Of one kind of job. Others of that kind are estimated from them."""
_MOST_LISTED = 20


@dataclass(frozen=True)
class _Cost:
    seconds: float
    bytes: float


def survey(runner: Runner, jobs: Sequence[Job | InputError]) -> int:
    """Print the findings, and return the exit code that the render would have."""
    trials: dict[object, list[_Cost]] = {}
    seconds, needed, code = 0.0, Counter[Path](), 0
    for job in jobs:
        problems: list[RehueError] = [job] if isinstance(job, InputError) else []
        try:
            if isinstance(job, Job):
                with runner.session(job) as session:
                    _say(f"{job.input.path} -> {job.output}: {_describe(session)}")
                    problems += _problems(session)
                    count = 0 if problems else sum(map(len, output_for(session).missing(session.frames)))
                    if count:
                        kind = trials.setdefault(
                            (job.input.kind, job.output.suffix, session.source.shape), []
                        )
                        if len(kind) < _MOST_TRIALS:
                            kind.append(_trial(session))
                        cost = _Cost(kind[-1].seconds * count, kind[-1].bytes * count)
                        seconds += cost.seconds
                        needed[_existing_folder(job.output)] += round(cost.bytes)
                        _say(f"  {count} to render: {_amounts(cost.seconds, cost.bytes)}")
        except RehueError as error:
            problems.append(error)
        for problem in problems[:_MOST_LISTED]:
            _say(f"  problem: {problem}")
        if len(problems) > _MOST_LISTED:
            _say(f"  and {len(problems) - _MOST_LISTED} more problems")
        code = code or (problems[0].exit_code if problems else 0)
    free = min((shutil.disk_usage(folder).free for folder in needed), default=None)
    _say(
        f"In all: {_amounts(seconds, needed.total())}"
        + (f", with {_size(free)} free" if free is not None else "")
    )
    if free is not None and needed.total() > free:
        _say("  problem: the disk is too small; free some space or choose another")
        code = code or OutputError.exit_code
    return code


def _describe(session: Session) -> str:
    source = session.source
    height, width = source.shape
    return f"frames {span(session.frames)}, {width}x{height}, {source.rate:.5g} a second, {source.space}"


def _problems(session: Session) -> Iterator[InputError]:
    """From headers alone, so a picture that is damaged further in is found only by the render."""
    source = session.source
    for gap in session.gaps():
        yield InputError(f"frame {span(gap)} is missing")
    if isinstance(source, SequenceSource):
        for index in source.present(session.frames):
            try:
                if (shape := images.read_header(source.input.file(index)).shape) != source.shape:
                    yield InputError(size_change(source, index, shape))
            except InputError as error:
                yield InputError(f"frame {index}: {error}")


def _trial(session: Session) -> _Cost:
    """The cost of a frame, from a few in the middle that are rendered into a temporary folder."""
    order, middle = session.order, max((len(session.frames) - _TRIAL_FRAMES) // 2, 0)
    frames = session.frames[middle : middle + _TRIAL_FRAMES]
    times: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        job = replace(order.job, output=Path(folder, order.job.output.name))
        trial = replace(order, job=job, options=replace(order.options, frames=frames, task=None))
        run(Session(trial, session.source, session.clip), lambda done, total: times.append(time.monotonic()))
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
    steady = times[1:] if len(times) > 2 else times  # The first frame also reads its context.
    return _Cost((steady[-1] - steady[0]) / (len(steady) - 1), size / len(frames))


def _existing_folder(path: Path) -> Path:
    return next(folder for folder in path.absolute().parents if folder.is_dir())


def _amounts(seconds: float, size: float) -> str:
    return f"about {tqdm.format_interval(seconds + 0.5)} and {_size(size)}"


def _size(size: float) -> str:
    return str(tqdm.format_sizeof(size, "B"))


def _say(line: str) -> None:
    print(printable(line), flush=True)
