"""A Dask cluster as an executor."""

import asyncio
import io
import logging
import pickle
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import Any

import numpy as np

from ...data.errors import InputError

_SHARED_BYTES = 1 << 16  # a smaller array is cheaper to repeat than to keep track of


@contextmanager
def cluster(address: str) -> Iterator["Cluster"]:
    """Use as `with cluster(address) as executor, Work(executor).active():`."""
    try:
        import dask.config
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError(
            "A cluster needs Dask. Install it with: pip install 'regulens[cluster]'"
        ) from error
    with ExitStack() as stack:
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)  # or it prints tracebacks for the faults caught below
        # Its advice is to scatter, but scattered data is lost with the workers that hold it.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"})
        )
        try:
            asyncio.run(_knock(address))
            client = stack.enter_context(Client(address, set_as_default=False))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Check that it runs, and that"
                " the address has the form tcp://HOST:PORT."
            ) from error
        _refuse_other_versions(client)
        try:
            yield Cluster(client)
        except KilledWorker as error:
            raise InputError(
                "One job ended several workers in a row. They may need more memory."
            ) from error
        except CancelledError as error:
            raise InputError(f"The Dask scheduler at {address} stopped or was lost.") from error


async def _knock(address: str) -> None:
    """A `Client` that fails to connect would hang, and then print a traceback, as Python exits."""
    from distributed import Security
    from distributed.comm.core import connect

    await (await connect(address, **Security().get_connection_args("client"))).close()


def _refuse_other_versions(client: Any) -> None:
    own = version("regulens")
    try:
        others = {client.run_on_scheduler(version, "regulens")}
        others.update(client.run(version, "regulens").values())
    except ImportError:
        others = {"none"}
    if others != {own}:
        raise InputError(
            f"The Dask scheduler and its workers need regulens {own}, as here, but one has"
            f" {min(others - {own})}."
        )


class Cluster(Executor):
    """A large array goes out once, however many jobs use it, so it must not change afterwards.

    Each is a task of its own, which the scheduler can give to a new worker when one is lost.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._sent: dict[int, Any] = {}

    @property
    def n_workers(self) -> int:
        return len(self._client.nthreads())

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future:
        if self._client.status != "running":
            raise CancelledError
        file, shared = io.BytesIO(), []

        def place(value: Any) -> int | None:
            if not isinstance(value, np.ndarray) or value.nbytes < _SHARED_BYTES:
                return None
            shared.append(self._send(value))
            return len(shared) - 1

        class Packer(pickle.Pickler):
            persistent_id = staticmethod(place)  # type: ignore[assignment]

        Packer(file, pickle.HIGHEST_PROTOCOL).dump((function, arguments, named))
        return self._executor.submit(_run_job, file.getvalue(), *shared)

    def _send(self, array: np.ndarray) -> Any:
        if id(array) not in self._sent:
            packed = pickle.dumps(array, pickle.HIGHEST_PROTOCOL)
            self._sent[id(array)] = self._client.submit(_shared_array, packed, pure=False)
            weakref.finalize(array, self._sent.pop, id(array))  # the workers then drop it too
        return self._sent[id(array)]


def _shared_array(packed: bytes) -> np.ndarray:
    return pickle.loads(packed)


def _run_job(packed: bytes, *shared: np.ndarray) -> Any:
    class Unpacker(pickle.Unpickler):
        persistent_load = staticmethod(shared.__getitem__)  # type: ignore[assignment]

    function, arguments, named = Unpacker(io.BytesIO(packed)).load()
    return function(*arguments, **named)
