"""Rendering one input to one output."""

from collections.abc import Callable
from pathlib import Path

from rehue.batch.jobs import Options, plan_one
from rehue.batch.movie import MovieOutput
from rehue.batch.output import Advance, Output, chunk_at
from rehue.batch.pictures import PictureOutput
from rehue.batch.session import Order, Session, open_session
from rehue.edits.document import Edits
from rehue.engine import Engine
from rehue.settings import Settings

Progress = Callable[[int, int], object]
"""Told how many frames are done, and of how many."""
Writer = Callable[[Output, list[range], Advance], object]


def render(
    input: str | Path,
    output: str | Path,
    settings: Settings | None = None,
    edits: Edits | None = None,
    *,
    options: Options | None = None,
    progress: Progress = lambda done, total: None,
    cancelled: Callable[[], bool] = lambda: False,
    engine: Engine | None = None,
) -> None:
    """Render a video, a still or a sequence. Both callbacks are called on this thread.

    When `cancelled` answers True, `rehue.engine.Cancelled` is raised and no unfinished file is left.
    """
    job = plan_one(Path(input), str(output))
    order = Order(job, settings or Settings(), edits or Edits(), options or Options())
    with open_session(order, engine, cancelled) as session:
        run(session, progress)


def output_for(session: Session) -> Output:
    return MovieOutput(session) if session.order.job.is_video else PictureOutput(session)


def run(session: Session, progress: Progress, writer: Writer | None = None) -> int:
    """Returns how many frames had to be rendered. A `writer` gets them rendered elsewhere."""
    session.check_whole()
    output = output_for(session)
    frames, task = session.frames, session.order.options.task
    if task is not None:
        frames = chunk_at(task, frames, output.chunk)
    parts = output.missing(frames)
    if task is None:
        output.start()
    total, needed = len(frames), sum(map(len, parts))
    done = total - needed

    def advance(frames: int) -> None:
        nonlocal done
        done += frames
        progress(done, total)

    advance(0)
    if writer:
        writer(output, parts, advance)
    else:
        output.write(parts, advance)
    if task is None:
        output.finish()
    return needed
