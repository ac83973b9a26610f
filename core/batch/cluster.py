"""Rendering chunks on a Dask cluster whose machines see the files under the same paths."""

import dataclasses
import logging
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rehue.batch.output import Advance, Output
from rehue.batch.render import Writer, output_for
from rehue.batch.session import Order, open_session, span, version
from rehue.errors import ModelError, RehueError, UsageError

_RETRIES = 3
_PATIENCE = 15
"""Seconds to wait for the scheduler."""


class ClusterError(RehueError):
    """A scheduler that cannot be reached, or a chunk that no worker finished."""

    exit_code = 7


@contextmanager
def connect(address: str) -> Iterator[Writer]:
    try:
        import distributed
    except ImportError as error:
        raise UsageError("--scheduler needs Dask; install rehue with its farm extra") from error
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"no Dask scheduler answers at {address}; start one, or check the address"
        ) from error

    def write(output: Output, parts: list[range], advance: Advance) -> None:
        if parts and not client.nthreads():
            logging.getLogger(__name__).info("waiting for a worker to join %s", address)
        # One copy for all tasks: a feature's order lists 130,000 names.
        order = client.submit(pickle.loads, pickle.dumps(_portable(output.session.order)), pure=False)
        expected = version(), output.session.clip.automatic.model.sha256
        futures = {
            client.submit(_render, order, part, expected, retries=_RETRIES, pure=False): part
            for part in parts
        }
        try:
            for future in dask.as_completed(futures, loop=client.loop):
                part = futures.pop(future)
                try:
                    future.result()
                except RehueError:
                    raise
                except Exception as error:  # Whatever a worker raised, or Dask's word that it died.
                    raise ClusterError(
                        f"frames {span(part)} failed on the cluster ({type(error).__name__}); "
                        "see the workers' logs, then run again with --resume"
                    ) from error
                future.release()  # Or Dask would render it again if its worker were lost.
                advance(len(part))
        finally:
            for future in futures:
                future.release()

    with client:
        yield write


def _portable(order: Order) -> Order:
    """Workers have working folders of their own."""
    job, model = order.job, order.settings.model
    input = dataclasses.replace(job.input, path=job.input.path.absolute())
    return dataclasses.replace(
        order,
        job=dataclasses.replace(job, input=input, output=job.output.absolute()),
        settings=dataclasses.replace(order.settings, model=model and str(Path(model).absolute())),
    )


def _render(order: Order, part: range, expected: tuple[str, str]) -> None:
    with open_session(order) as session:
        if (version(), session.clip.automatic.model.sha256) != expected:
            raise ModelError("a worker has another model or release of rehue; install the same everywhere")
        output_for(session).write([part], lambda frames: None)
