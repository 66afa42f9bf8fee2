"""This module decides where long work runs, reports its progress, and lets it be cancelled."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import numpy as np
from loky import cpu_count

from .processes import process_pool
from .threads import FairThreads, Share

CORES = cpu_count()  # within the process's affinity and a container's quota
COMPUTING = "Computing"
WAITING_FOR_THREADS = "Waiting for other jobs"
WAITING_FOR_MEMORY = "Waiting for memory that other jobs are using"
_THREADS = FairThreads(CORES)
_PATIENCE = 0.2  # seconds between two looks at a step that has not ended
_IS_STOPPING = Event()


class Cancelled(Exception):
    """Cancelled is raised to stop work whose result nobody waits for any more."""


@dataclass(frozen=True)
class Work:
    """A Work holds an executor, a callback for progress, and the signal that cancels.

    Read an analysis's tables inside `with Work(...).active():` to have them computed that way.
    """

    executor: Executor | None = field(default_factory=_THREADS.share)  # None is the calling thread
    report: Callable[[str, int, int], None] = lambda task, done, total: None
    cancelled: Event = field(default_factory=Event)

    @property
    def is_cancelled(self) -> bool:
        return self.cancelled.is_set() or _IS_STOPPING.is_set()

    def say_waiting(self, reason: str, is_waiting: bool) -> None:
        """Report why the work stands still, or that it goes on. Stop it if it is cancelled."""
        if self.is_cancelled:
            raise Cancelled
        self.report(reason if is_waiting else COMPUTING, 0, 0)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this the `Work` that `tracked` and `parallel_map` use inside the block."""
        token = _ACTIVE.set(self)
        try:
            yield
        finally:
            _ACTIVE.reset(token)


_ACTIVE = ContextVar("work", default=Work())  # noqa: B039 - frozen, and never cancelled


def stop_all_work() -> None:
    """Cancel all the work of this process, now and later. A server calls it as it stops."""
    _IS_STOPPING.set()


def report_progress(task: str, done: int, total: int) -> None:
    """Tell the active `Work` how far a task has come. Stop the task if it is cancelled."""
    work = _ACTIVE.get()
    if work.is_cancelled:
        raise Cancelled
    work.report(task, done, total)


def tracked[Item](items: Sequence[Item], task: str | None) -> Iterator[Item]:
    """Yield the items, and report progress under `task`. Stop before the next one if cancelled."""
    work = _ACTIVE.get()
    for done, item in enumerate(items):
        if work.is_cancelled:
            raise Cancelled
        if task:
            work.report(task, done, len(items))
        yield item
    if task and items:
        work.report(task, len(items), len(items))


def parallel_map[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    task: str | None = None,
    holds_gil: bool = False,
    keeps_workers: bool = True,
) -> list[Result]:
    """Call a function on each item, on the active `Work`'s executor, and list the results in order.

    The function must be pure, and picklable for a cluster. If it calls `parallel_map` itself, that
    call runs serially. With `holds_gil`, worker processes take the place of threads. They wait a
    while for the next call, unless `keeps_workers` is off.
    """
    work = _ACTIVE.get()
    executor = work.executor
    if executor is None or len(items) == 1:
        return [function(item) for item in tracked(items, task)]
    n_threads = _count_threads(executor)
    if holds_gil and n_threads > 1 and items:
        pool = process_pool(min(n_threads, len(items)))
        try:
            futures = [pool.submit(_run_serially, function, item, None) for item in items]
            results = [_result(future, work, can_stop=True) for future in tracked(futures, task)]
        except BaseException:
            pool.shutdown(kill_workers=True)  # or they would read on for minutes
            raise
        if not keeps_workers:
            pool.shutdown()
        return results
    # An Event cannot be sent to another process, so only a thread can be stopped within a job.
    cancelled = work.cancelled if n_threads else None
    futures = []
    try:
        for item in items:
            futures.append(executor.submit(_run_serially, function, item, cancelled))
        return [_result(future, work) for future in tracked(futures, task)]
    finally:
        for future in futures:
            future.cancel()


def _count_threads(executor: Executor) -> int:
    """Return how many threads an executor has, which is 0 if it works in other processes."""
    if isinstance(executor, Share):
        return executor.threads.count
    return executor._max_workers if isinstance(executor, ThreadPoolExecutor) else 0


def _result(future: Future, work: Work, can_stop: bool = False) -> Any:
    """Wait for a step's result, and say so while other jobs have the threads.

    Cancelled work lets a running step end first, unless it `can_stop` that step.
    """
    share = work.executor
    was_waiting = False
    while not future.done():
        if wait([future], _PATIENCE).done:
            break
        if can_stop and work.is_cancelled:
            raise Cancelled
        is_waiting = isinstance(share, Share) and share.threads.is_waiting(share)
        if is_waiting or was_waiting:
            work.say_waiting(WAITING_FOR_THREADS, is_waiting)
        was_waiting = is_waiting
    return future.result()


def _run_serially[Item, Result](
    function: Callable[[Item], Result], item: Item, cancelled: Event | None
) -> Result:
    """Run one job with no executor, since it could wait forever for work given to its own pool."""
    with Work(None, cancelled=cancelled or Event()).active():
        return function(item)


def blocks(count: int, size: int) -> list[slice]:
    """Split `range(count)` into slices of `size`. The last one may be shorter."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def child_generator(seed: int, *purpose: object) -> np.random.Generator:
    """Return a generator that depends on the seed and the purpose, not on the thread or order."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])
