"""Open Job Description templates, which Deadline Cloud and `openjd run` take."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rehue.batch.corrections import Corrections
from rehue.batch.output import Output
from rehue.batch.session import span
from rehue.errors import UsageError
from rehue.settings import Settings

_LONGEST_TEXT, _MOST_PARAMETERS = 1024, 50
_TASK = "--task={{Task.Param.Frame}}"


def colorize_job(output: Output, corrections: Corrections, program: str) -> bytes:
    """Tasks render a chunk each. A last step joins a video's chunks, or checks a sequence's frames."""
    order, frames = output.session.order, output.session.frames
    options, job = order.options, order.job
    settings = dataclasses.replace(
        order.settings, model=order.settings.model and _whole(order.settings.model)
    )
    flags: dict[str, object] = {
        "output": f"{_whole(job.output.parent)}/" if job.keeps_names else _whole(job.output),
        "frames": span(frames),
        "chunk": output.chunk,
        "rate": options.rate,
        "edits": corrections.edits and _whole(corrections.edits),
        "cuts": corrections.cuts and _whole(corrections.cuts),
        "overwrite": options.overwrite,
        "no-subtitles": not options.subtitles,
        **(dataclasses.asdict(options.compression) if job.is_video else {}),
        **{
            name: value
            for name, value in dataclasses.asdict(settings).items()
            if value != getattr(Settings, name)
        },
    }
    words = {
        name: f"--{name}" if value is True else f"--{name}={value}"
        for name, value in flags.items()
        if value is not None and value is not False
    }
    for flag, pictures in (("marks", corrections.marks), ("reference", corrections.references)):
        words |= {f"{flag}{frame}": f"--{flag}={frame}={_whole(path)}" for frame, path in pictures}
    words["input"] = _whole(job.input.path)
    template = _Template(program, words)
    fixed = ["colorize", "--resume", "--progress=openjd"]
    steps = [
        template.step("Render", [*fixed, _TASK], _starts(frames, output.chunk)),
        template.step("Finish", fixed) | {"dependencies": [{"dependsOn": "Render"}]},
    ]
    return template.to_json(steps)


def melt_job(project: Path, output: Path, frames: range, chunk: int, melt: str, program: str) -> bytes:
    words = {"input": _whole(project), "output": f"--output={_whole(output)}", "melt": f"--melt={melt}"}
    template = _Template(program, words)
    fixed = ["farm", f"--frames={span(frames)}", f"--chunk={chunk}", _TASK]
    return template.to_json([template.step("Render", fixed, _starts(frames, chunk))])


class _Template:
    """Users' text goes into parameters. In the script itself, braces in a name would be expanded."""

    def __init__(self, program: str, words: dict[str, str]) -> None:
        self._words = {name.title().replace("-", ""): word for name, word in words.items()}
        self._program = program
        if len(words) >= _MOST_PARAMETERS:
            raise UsageError("a job has too few parameters for these marks and references; use an edits file")
        for word in words.values():
            if len(word) > _LONGEST_TEXT or not word.isprintable():
                raise UsageError(
                    f"a job cannot hold {word!r:.80}; give a shorter name of printable characters"
                )

    def step(self, name: str, fixed: Sequence[str], tasks: str = "") -> dict[str, Any]:
        arguments = [*fixed, *(f"{{{{Param.{parameter}}}}}" for parameter in self._words)]
        action = {
            "command": "{{Param.Program}}",
            "args": arguments,
            "cancelation": {"mode": "NOTIFY_THEN_TERMINATE"},
        }
        space = {"taskParameterDefinitions": [{"name": "Frame", "type": "INT", "range": tasks}]}
        return {
            "name": name,
            **({"parameterSpace": space} if tasks else {}),
            "script": {"actions": {"onRun": action}},
        }

    def to_json(self, steps: list[dict[str, Any]]) -> bytes:
        values = {"Program": self._program, **self._words}
        template = {
            "specificationVersion": "jobtemplate-2023-09",
            "name": "rehue",
            "parameterDefinitions": [
                {"name": name, "type": "STRING", "default": text} for name, text in values.items()
            ],
            "steps": steps,
        }
        return json.dumps(template, indent=1, ensure_ascii=False).encode()


def _starts(frames: range, chunk: int) -> str:
    first, last = (frame - frame % chunk for frame in (frames[0], frames[-1]))
    return f"{first}-{last}:{chunk}" if last > first else str(first)


def _whole(path: Path | str) -> str:
    return str(Path(path).absolute())
