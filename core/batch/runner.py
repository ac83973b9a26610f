"""Running the jobs of one command, where one failure does not stop the others."""

import functools
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from rehue import threads
from rehue.batch.corrections import Corrections
from rehue.batch.jobs import Job, Options
from rehue.batch.progress import Display
from rehue.batch.render import Progress, Writer, run
from rehue.batch.report import Report
from rehue.batch.session import Order, Session, open_session
from rehue.engine import shared_engine
from rehue.errors import InputError, ModelError, RehueError
from rehue.settings import Settings

_MOST_STILLS_AT_ONCE = 8
_MOST_NAMED = 20


class SomeFailed(RehueError):
    """Of several inputs, some could not be rendered."""

    exit_code = 6


class Stopped(BaseException):
    """SIGTERM arrived. Like KeyboardInterrupt, it passes every handler of ordinary errors."""

    exit_code = 128 + signal.SIGTERM


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one must not break the clearing up.
        raise Stopped

    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@dataclass
class Runner:
    settings: Settings
    options: Options = field(default_factory=Options)
    corrections: Corrections = field(default_factory=Corrections)
    display: Display = field(default_factory=Display)
    report: Report | None = None
    writer: Writer | None = None

    def __post_init__(self) -> None:
        self._announce = functools.cache(self.display.device)

    @contextmanager
    def session(self, job: Job) -> Iterator[Session]:
        order = Order(job, self.settings, options=self.options, also_read=tuple(self.corrections.files()))
        with open_session(order, gather=self.corrections.gather if self.corrections else None) as session:
            yield session

    def run_all(self, jobs: Sequence[Job | InputError]) -> None:
        failures: list[tuple[str, RehueError]] = []

        def fail(job: Job | InputError, error: RehueError) -> None:
            path = job.input.path if isinstance(job, Job) else None
            self.display.failed(path, error, is_alone=len(jobs) == 1 or isinstance(error, ModelError))
            if self.report:
                self.report.failed(path, error)
            if len(jobs) == 1 or isinstance(error, ModelError):
                raise error
            failures.append((str(path or error).partition(";")[0], error))

        stills = [job for job in jobs if isinstance(job, Job) and job.input.kind == "still"]
        together = {id(job) for job in stills} if len(stills) > 1 else set()
        try:
            for job in jobs:
                if isinstance(job, InputError):
                    fail(job, job)
                elif id(job) not in together:
                    outcome = self._attempt(job, functools.partial(self._show, job))
                    fail(job, outcome) if isinstance(outcome, RehueError) else self._finish(job, outcome)
            for job, outcome in self._side_by_side(stills if together else []):
                fail(job, outcome) if isinstance(outcome, RehueError) else self._finish(job, outcome)
        finally:
            self.display.close()
        if failures:
            names = ", ".join(name for name, _ in failures[:_MOST_NAMED]) + (
                ", ..." * (len(failures) > _MOST_NAMED)
            )
            summary = SomeFailed(f"{len(failures)} of {len(jobs)} inputs failed: {names}")
            if len(failures) == len(jobs):
                summary.exit_code = failures[0][1].exit_code
            raise summary

    def _side_by_side(self, stills: list[Job]) -> Iterator[tuple[Job, tuple[int, int] | RehueError]]:
        """One still keeps only one core busy."""
        if not stills:
            return
        self._announce("cluster" if self.writer else shared_engine().model(self.settings).device)
        pool = ThreadPoolExecutor(min(threads.count(), _MOST_STILLS_AT_ONCE), "rehue-still")
        try:
            outcomes = pool.map(lambda job: self._attempt(job, lambda done, total: None), stills)
            for done, pair in enumerate(zip(stills, outcomes, strict=True), 1):
                yield pair
                self.display.progress("stills", done, len(stills), "picture")
        finally:
            pool.shutdown(cancel_futures=True)

    def _attempt(self, job: Job, progress: Progress) -> tuple[int, int] | RehueError:
        """The number of frames and how many of them were rendered, or what went wrong."""
        try:
            with self.session(job) as session:
                watcher = self.report.watch(session) if self.report else None
                rendered = run(session, progress, self.writer)
                if watcher:
                    watcher.finish(rendered)
                if session.left_in_color:
                    self.display.left_in_color(job.input.path, session.left_in_color)
                return len(session.frames), rendered
        except RehueError as error:
            return error

    def _show(self, job: Job, done: int, total: int) -> None:
        self._announce("cluster" if self.writer else shared_engine().model(self.settings).device)
        self.display.progress(job.input.path, done, total)

    def _finish(self, job: Job, counts: tuple[int, int]) -> None:
        self.display.finished(job.input.path, job.output, *counts)
