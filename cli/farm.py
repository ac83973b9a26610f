"""`rehue farm`."""

import argparse
from pathlib import Path

from rehue.batch import farm, melt
from rehue.batch.jobs import plan_one
from rehue.batch.output import CHUNK, chunk_at
from rehue.batch.render import output_for
from rehue.batch.runner import Runner, Stopped, stopping_on_sigterm
from rehue.cli.render_flags import add_render_flags, read_corrections, read_options
from rehue.cli.settings_flags import read_settings
from rehue.errors import UsageError
from rehue.files import check_new, write_bytes
from rehue.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="A video, a sequence, or a project of Shotcut or Kdenlive.")
    add("-o", "--output", required=True, help="What the farm renders, as for rehue colorize.")
    add("--job", type=Path, metavar="FILE", help="Where to write the job, as JSON. Default: standard output.")
    add("--program", default="rehue", metavar="PATH", help="rehue on the farm's machines. Default: rehue.")
    add("--melt", default="melt", metavar="PATH", help="melt on the farm's machines. Default: melt.")
    add("--task", type=int, help=argparse.SUPPRESS)  # How a project's job calls this command back.
    add_render_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    settings, corrections = read_settings(arguments), read_corrections(arguments)
    if arguments.job:
        check_new(arguments.job, arguments.overwrite, [arguments.input, *corrections.files()])
    if arguments.input.suffix.lower() not in melt.SUFFIXES:
        runner = Runner(settings, read_options(arguments, resume=True), corrections)
        with runner.session(plan_one(arguments.input, arguments.output)) as session:
            session.check_whole()
            output = output_for(session)
            output.missing(session.frames)  # It refuses now what every task would refuse later.
            job = farm.colorize_job(output, corrections, arguments.program)
    elif not arguments.frames or corrections or settings != Settings():
        raise UsageError("a project holds its own settings and edits, but needs --frames; give only that")
    elif arguments.task is not None:
        return _render_task(arguments)
    else:
        project, target, frames = arguments.input, Path(arguments.output), arguments.frames
        melt.check(project, target, frames, overwrite=arguments.overwrite)
        job = farm.melt_job(
            project, target, frames, arguments.chunk or CHUNK, arguments.melt, arguments.program
        )
    if arguments.job:
        write_bytes(arguments.job, job)
    else:
        print(job.decode())
    return 0


def _render_task(arguments: argparse.Namespace) -> int:
    frames = chunk_at(arguments.task, arguments.frames, arguments.chunk or CHUNK)
    # The frames were checked when the job was written, and a task that is tried again replaces its own.
    pattern = melt.check(arguments.input, Path(arguments.output), frames, overwrite=True)
    try:
        with stopping_on_sigterm():
            melt.render_frames(arguments.melt, arguments.input, pattern, frames)
    except Stopped:
        return Stopped.exit_code
    return 0
