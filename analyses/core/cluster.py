"""This module lets a Dask cluster serve as an executor."""

import asyncio
import io
import logging
import pickle
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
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
            with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has a running loop
                thread.submit(asyncio.run, _check_connection(address)).result()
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
        except ImportError as error:
            if error.name != "regulens":
                raise
            raise InputError(str(error)) from error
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
    """Raise unless the scheduler and the present workers have the same regulens as this process."""
    check = _with_version_check()
    try:
        client.run_on_scheduler(check)
        client.run(check)
    except ImportError as error:
        raise InputError(str(error)) from error


def _with_version_check() -> Callable[..., Any]:
    """Return a function that runs a packed job, but only where regulens has this version.

    Each job is checked, since a worker can join at any time. The function is sent as code and uses
    no global name, so it also runs where regulens is missing or differs.
    """
    own = version("regulens")

    def run_job(*job: Any) -> Any:
        from importlib import import_module, metadata

        try:
            found = metadata.version("regulens")
        except metadata.PackageNotFoundError:
            found = "none"
        if found != own:
            raise ImportError(
                f"The Dask scheduler and its workers need regulens {own}, as here, but one has"
                f" {found}.",
                name="regulens",
            )
        return import_module("regulens.analyses.core.cluster")._run_job(*job) if job else None

    return run_job


class Cluster(Executor):
    """A Cluster runs jobs on Dask workers, and sends each large array only once.

    Such an array must not change afterwards. It is a task of its own, which the scheduler can give
    to a new worker when one is lost.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._run_job = _with_version_check()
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
        arrays = map(self._send, pickler.arrays)
        return self._executor.submit(self._run_job, file.getvalue(), *arrays)

    def _send(self, array: np.ndarray) -> Any:
        """Return the future that stands for an array on the cluster, sending it if need be."""
        if id(array) not in self._sent:
            packed = pickle.dumps(array, pickle.HIGHEST_PROTOCOL)
            self._sent[id(array)] = self._client.submit(pickle.loads, packed, pure=False)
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


def _run_job(packed: bytes, *arrays: np.ndarray) -> Any:
    """Unpack a job on a worker and run it."""
    function, arguments, named = _JobUnpickler(packed, arrays).load()
    return function(*arguments, **named)
