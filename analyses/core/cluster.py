"""This module lets a Dask cluster serve as an executor."""

import asyncio
import io
import logging
import pickle
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import Any

import numpy as np

from ...data.errors import InputError

_SHARED_BYTES = 1 << 16  # a smaller array is cheaper to repeat than to keep track of


@contextmanager
def cluster(address: str) -> Iterator["Cluster"]:
    """Connect to the Dask scheduler at this address, and report its faults in a user's words.

    Use it as `with cluster(address) as executor, Work(executor).active():`.
    """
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
        # Dask warns of large jobs and advises scattering their data. That does not suit here,
        # because scattered data is lost with the workers that hold it.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"})
        )
        try:
            asyncio.run(_check_connection(address))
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


async def _check_connection(address: str) -> None:
    """Open and close a connection to the scheduler, which raises if it does not answer.

    A `Client` that fails to connect would hang, and then print a traceback, as Python exits.
    """
    from distributed import Security
    from distributed.comm.core import connect

    connection = await connect(address, **Security().get_connection_args("client"))
    await connection.close()


def _refuse_other_versions(client: Any) -> None:
    """Raise unless the scheduler and every worker have the same regulens as this process."""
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
    """A Cluster runs jobs on Dask workers, and sends each large array only once.

    Such an array must not change afterwards. It is a task of its own, which the scheduler can give
    to a new worker when one is lost.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._sent: dict[int, Any] = {}  # the future of each large array, by the array's id

    @property
    def n_workers(self) -> int:
        return len(self._client.nthreads())

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future:
        if self._client.status != "running":
            raise CancelledError
        file = io.BytesIO()
        pickler = _JobPickler(file)
        pickler.dump((function, arguments, named))
        return self._executor.submit(_run_job, file.getvalue(), *map(self._send, pickler.arrays))

    def _send(self, array: np.ndarray) -> Any:
        """Return the future that stands for an array on the cluster, sending it if need be."""
        if id(array) not in self._sent:
            packed = pickle.dumps(array, pickle.HIGHEST_PROTOCOL)
            self._sent[id(array)] = self._client.submit(_shared_array, packed, pure=False)
            weakref.finalize(array, self._sent.pop, id(array))  # the workers then drop it too
        return self._sent[id(array)]


class _JobPickler(pickle.Pickler):
    """A _JobPickler collects the large arrays in `arrays`, and writes only their positions."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.arrays: list[np.ndarray] = []

    def persistent_id(self, obj: Any) -> int | None:
        if not isinstance(obj, np.ndarray) or obj.nbytes < _SHARED_BYTES:
            return None
        self.arrays.append(obj)
        return len(self.arrays) - 1


class _JobUnpickler(pickle.Unpickler):
    """A _JobUnpickler puts back the arrays that a `_JobPickler` left out."""

    def __init__(self, packed: bytes, arrays: Sequence[np.ndarray]) -> None:
        super().__init__(io.BytesIO(packed))
        self._arrays = arrays

    def persistent_load(self, pid: int) -> np.ndarray:
        return self._arrays[pid]


def _shared_array(packed: bytes) -> np.ndarray:
    """Unpack a large array on a worker. Dask names the task after this function."""
    return pickle.loads(packed)


def _run_job(packed: bytes, *arrays: np.ndarray) -> Any:
    """Unpack a job on a worker and run it."""
    function, arguments, named = _JobUnpickler(packed, arrays).load()
    return function(*arguments, **named)
