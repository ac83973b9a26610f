"""The errors that users see. Each message is one line: the cause, then the remedy."""


class RehueError(Exception):
    """Base of every failure that a user can remedy."""

    exit_code = 1


class UsageError(RehueError):
    """Arguments or settings that make no sense."""

    exit_code = 2


class InputError(RehueError):
    """Footage, marks, edits or a cut list that is missing, damaged or past a limit."""

    exit_code = 3


class OutputError(RehueError):
    """A result that cannot or may not be written."""

    exit_code = 4


class ModelError(RehueError):
    """A model, its encoder or its device that cannot be had."""

    exit_code = 5


def printable(text: str) -> str:
    """A file's name may hold line breaks and terminal commands."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
