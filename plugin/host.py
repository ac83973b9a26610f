"""The host, as one action sees it. shim/calls.c lists the calls."""

import functools
from collections.abc import Sequence
from typing import Any

from rehue.plugin.wire import Pipe, Value

OK, FAILED, DEFAULT = 0, 1, 14
SOURCE = "clip:Source"
_BATCH = 128
"""Questions sent at once. Their answers must fit the pipe, or both ends would wait to write."""
_LINEAR_HOSTS = ("uk.co.thefoundry.nuke", "fr.inria.Natron")


class Host:
    """A property set is named: host, effect, overlay, in, out, clip:NAME, or defined for the last defined."""

    def __init__(self, pipe: Pipe, effect: int) -> None:
        self.pipe, self.effect = pipe, effect

    def tell(self, call: str, *arguments: Value) -> None:
        self.pipe.send(call, *arguments)

    def ask(self, call: str, *arguments: Value) -> list[Any]:
        self.pipe.send(call, *arguments)
        return self.pipe.receive()

    def ask_all(self, questions: Sequence[tuple[Value, ...]]) -> list[list[Any]]:
        answers = []
        for start in range(0, len(questions), _BATCH):
            batch = questions[start : start + _BATCH]
            for question in batch:
                self.pipe.send(*question)
            answers += [self.pipe.receive() for _ in batch]
        return answers

    def get(self, owner: str, name: str, default: Any) -> Any:
        """A property of the type of `default`, which may be a tuple and stands in if the host lacks it."""
        wanted = default if isinstance(default, tuple) else (default,)
        types = "".join({str: "s", float: "d", int: "i"}[type(value)] for value in wanted)
        values = self.ask("get", owner, name, types)
        if len(values) < len(wanted):
            return default
        return tuple(values) if isinstance(default, tuple) else values[0]

    def set(self, owner: str, name: str, *values: Value) -> None:
        self.tell("set", owner, name, *values)

    def aborted(self) -> bool:
        return self.ask("aborted") == [1]

    @functools.cached_property
    def time(self) -> float:
        return float(self.get("in", "OfxPropTime", 0.0))

    @functools.cached_property
    def has_neighbors(self) -> bool:
        """Only this flag tells: MLT answers a fetch at any time with the current frame."""
        return bool(self.get("host", "OfxImageEffectPropTemporalClipAccess", 0))

    @property
    def works_in_linear(self) -> bool:
        """Of compositors that linearize all footage and do not say so."""
        return str(self.get("host", "OfxPropName", "")).startswith(_LINEAR_HOSTS)
