"""The Reference parameter, as one more key of the edits."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

from rehue.auto.footage import Source
from rehue.color.proxy import Proxy
from rehue.edits import keys
from rehue.edits.document import Edits, Key
from rehue.plugin import stored


def with_reference(edits: Edits, values: dict[str, Any], source: Source, index: int) -> Edits:
    """Where the source lacks the reference's frame, each frame is matched to the reference by itself."""
    if not values["reference"]:
        return edits
    for frame in (values["reference_frame"], index):
        if proxy := source.proxy(frame):
            return _added(edits, frame, proxy, values["reference"], stored.stamp(values["reference"]))
    return edits


def with_placeholder(edits: Edits, values: dict[str, Any]) -> Edits:
    """Edits that read the same frames as those with the reference."""
    if not values["reference"]:
        return edits
    key = edits.key_at(values["reference_frame"]) or Key(values["reference_frame"])
    return edits.with_key(dataclasses.replace(key, reference=b"?"))


@functools.lru_cache(8)
def _added(edits: Edits, frame: int, proxy: Proxy, path: str, _stamp: object) -> Edits:
    from rehue.media.images import read_upright

    return keys.add_reference(edits, frame, proxy, read_upright(Path(path)))
