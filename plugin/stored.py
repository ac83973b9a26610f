"""Edits as a host's project stores them: one string, so that a change is one step of the host's undo."""

import base64
import functools
import zlib
from pathlib import Path
from typing import Any

from rehue.edits.document import Edits
from rehue.errors import InputError, OutputError
from rehue.plugin.host import OK, Host

_PREFIX = "rehue1."
_LARGEST_BYTES = 2**27


def pack(edits: Edits) -> str:
    """Without "=", which MLT would take for a keyframe."""
    text = edits.to_json().encode()
    if len(text) > _LARGEST_BYTES:
        raise InputError(
            f"edits over {_LARGEST_BYTES >> 20} MB do not fit a project; leave them in Edits File"
        )
    return _PREFIX + base64.b64encode(zlib.compress(text, 1)).decode().rstrip("=")


@functools.lru_cache(8)
def unpack(packed: str) -> Edits:
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(base64.b64decode(packed.removeprefix(_PREFIX) + "=="), _LARGEST_BYTES + 1)
    except (ValueError, zlib.error):
        text = b""
    if not (packed.startswith(_PREFIX) and inflater.eof):
        raise InputError("the stored edits are damaged or from a newer rehue; undo, import again or upgrade")
    return Edits.from_json(text, "the stored edits")


def current(values: dict[str, Any]) -> Edits:
    """From the parameters edits and edits_file."""
    if values["edits"]:
        return unpack(values["edits"])
    if values["edits_file"]:
        return _load(Path(values["edits_file"]), stamp(values["edits_file"]))
    return Edits()


def store(host: Host, edits: Edits, label: str) -> None:
    """`label` names the step in the host's undo menu."""
    packed = pack(edits)
    host.tell("begin_edit", label)
    status = host.ask("set_parameter", "edits", packed)
    host.tell("end_edit")
    if status != [OK]:
        raise OutputError("the host refused to store the edits; export them and use Edits File")


def stamp(path: str) -> tuple[int, int] | None:
    """Changes when the file does."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@functools.lru_cache(4)
def _load(path: Path, _stamp: object) -> Edits:
    return Edits.load(path)
