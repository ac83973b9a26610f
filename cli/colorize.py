"""`rehue colorize`."""

import argparse
import logging
from contextlib import ExitStack
from pathlib import Path

from rehue import threads
from rehue.batch.jobs import Job, job_for, plan
from rehue.batch.progress import DISPLAYS
from rehue.batch.report import Report, read_entries
from rehue.batch.runner import Runner, Stopped, stopping_on_sigterm
from rehue.cli.arguments import positive
from rehue.cli.render_flags import add_render_flags, read_corrections, read_options
from rehue.cli.settings_flags import read_settings
from rehue.errors import InputError, UsageError
from rehue.files import check_new
from rehue.media import Input
from rehue.media.sample import SAMPLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        type=Path,
        metavar="INPUT",
        help="A video, a still, a.%%04d.dpx, a.####.dpx or a folder.",
    )
    add("-o", "--output", required=True, help="A file or pattern. For a folder or several inputs, a folder.")
    add("--sample", action="store_true", help="Colorize a short built-in clip.")
    add("--stills", action="store_true", help="Treat numbered pictures as separate, not as a sequence.")
    add_render_flags(parser)
    add = parser.add_argument_group("batch work").add_argument
    add("--resume", action="store_true", help="Render only what is missing or has changed.")
    add(
        "--dry-run",
        action="store_true",
        help="Report gaps, size changes, disk space and time. Write nothing.",
    )
    add(
        "--report",
        type=Path,
        metavar="FILE",
        help="Write the model, settings and each shot's flicker as JSON.",
    )
    add("--progress", choices=DISPLAYS, default="bar", help="json prints one object a line. Default: bar.")
    add("--threads", type=positive, metavar="N", help="Default: one for each core.")
    add("--task", type=int, metavar="FRAME", help="For farms: render only the chunk that holds this frame.")
    add("--scheduler", metavar="ADDRESS", help="Render on the Dask cluster with this scheduler.")


def run(arguments: argparse.Namespace) -> int:
    if arguments.threads:
        threads.limit(arguments.threads)
    jobs = _jobs(arguments)
    options, corrections = (
        read_options(arguments, resume=arguments.resume, task=arguments.task),
        read_corrections(arguments),
    )
    if corrections and len(jobs) > 1:
        raise UsageError("edits, cuts, marks and references belong to one clip; give one input")
    runner = Runner(read_settings(arguments), options, corrections, DISPLAYS[arguments.progress]())
    try:
        with stopping_on_sigterm(), ExitStack() as stack:
            if arguments.dry_run:
                from rehue.batch.survey import survey

                return survey(runner, jobs)
            if arguments.report:
                if arguments.report.suffix.lower() != ".json":
                    raise UsageError(
                        f"a report is JSON, and {arguments.report} is not; end its name in .json"
                    )
                earlier = read_entries(arguments.report) if options.resume else None
                check_new(arguments.report, options.overwrite or earlier is not None, corrections.files())
                runner.report = Report(earlier or {})
                stack.callback(runner.report.save, arguments.report)
            if arguments.scheduler:
                from rehue.batch.cluster import connect

                runner.writer = stack.enter_context(connect(arguments.scheduler))
            runner.run_all(jobs)
    except Stopped:
        logging.getLogger(__name__).error("stopped; add --resume to carry on")
        return Stopped.exit_code
    return 0


def _jobs(arguments: argparse.Namespace) -> list[Job | InputError]:
    if arguments.sample == bool(arguments.inputs):
        raise UsageError("give an input or --sample; see rehue colorize --help")
    if arguments.sample:
        return [job_for(Input("sample", SAMPLE), Path(arguments.output))]
    return plan(arguments.inputs, arguments.output, stills=arguments.stills)
