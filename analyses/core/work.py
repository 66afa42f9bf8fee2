"""This module decides where long work runs, reports its progress, and lets it be cancelled."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event

import numpy as np

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = ThreadPoolExecutor(CORES, thread_name_prefix="regulens")


class Cancelled(Exception):
    """Cancelled is raised to stop work whose result nobody waits for any more."""


@dataclass(frozen=True)
class Work:
    """A Work holds an executor, a callback for progress, and the signal that cancels.

    Read an analysis's tables inside `with Work(...).active():` to have them computed that way.
    """

    executor: Executor | None = _THREADS  # None is the calling thread
    report: Callable[[str, int, int], None] = lambda task, done, total: None
    cancelled: Event = field(default_factory=Event)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this the `Work` that `tracked` and `parallel_map` use inside the block."""
        token = _ACTIVE.set(self)
        try:
            yield
        finally:
            _ACTIVE.reset(token)


_ACTIVE = ContextVar("work", default=Work())  # noqa: B039 - frozen, and never cancelled


def tracked[Item](items: Sequence[Item], task: str | None) -> Iterator[Item]:
    """Yield the items, and report progress under `task`. Stop before the next one if cancelled."""
    work = _ACTIVE.get()
    for done, item in enumerate(items):
        if work.cancelled.is_set():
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
) -> list[Result]:
    """Call a function on each item, on the active `Work`'s executor, and list the results in order.

    The function must be pure, and picklable for a cluster. If it calls `parallel_map` itself, that
    call runs serially. With `holds_gil`, worker processes take the place of threads.
    """
    work = _ACTIVE.get()
    executor = work.executor
    if executor is None or len(items) == 1:
        return [function(item) for item in tracked(items, task)]
    if holds_gil and isinstance(executor, ThreadPoolExecutor) and executor._max_workers > 1:
        # Unlike Python's own process pool, loky needs no `__main__` guard in a user's script.
        from loky import get_reusable_executor

        executor = get_reusable_executor(executor._max_workers, timeout=30)
    # An Event cannot be sent to another process, so only a thread can be stopped within a job.
    cancelled = work.cancelled if isinstance(executor, ThreadPoolExecutor) else None
    futures = [executor.submit(_run_serially, function, item, cancelled) for item in items]
    try:
        return [future.result() for future in tracked(futures, task)]
    finally:
        for future in futures:
            future.cancel()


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
