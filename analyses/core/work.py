"""Where long work runs, who hears of its progress, and how it is stopped."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = ThreadPoolExecutor(CORES, thread_name_prefix="regulens")


class Cancelled(Exception):
    """Nobody waits for this result any more."""


@dataclass(frozen=True)
class Work:
    """Use as `with Work(...).active():` around reading an analysis's tables."""

    executor: Executor | None = _THREADS  # None is the calling thread
    report: Callable[[str, int, int], None] = lambda task, done, total: None
    cancelled: Event = field(default_factory=Event)

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _ACTIVE.set(self)
        try:
            yield
        finally:
            _ACTIVE.reset(token)


_ACTIVE = ContextVar("work", default=Work())  # noqa: B039 - frozen, and never cancelled


def tracked(items: Sequence[Item], task: str | None) -> Iterator[Item]:
    """The items, with progress reported under `task` and a chance to cancel before each."""
    work = _ACTIVE.get()
    for done, item in enumerate(items):
        if work.cancelled.is_set():
            raise Cancelled
        if task:
            work.report(task, done, len(items))
        yield item
    if task and items:
        work.report(task, len(items), len(items))


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    task: str | None = None,
    holds_gil: bool = False,
) -> list[Result]:
    """`function` must be pure, and picklable for a cluster. If it calls this, that runs serially.

    With `holds_gil`, processes stand in for threads.
    """
    work = _ACTIVE.get()
    executor = work.executor
    if executor is None or len(items) == 1:
        return [function(item) for item in tracked(items, task)]
    if holds_gil and isinstance(executor, ThreadPoolExecutor) and executor._max_workers > 1:
        from loky import get_reusable_executor  # unlike Python's own, needs no guard in a script

        executor = get_reusable_executor(executor._max_workers, timeout=30)
    cancelled = work.cancelled if isinstance(executor, ThreadPoolExecutor) else None
    futures = [executor.submit(_job, function, item, cancelled) for item in items]
    try:
        return [future.result() for future in tracked(futures, task)]
    finally:
        for future in futures:
            future.cancel()


def _job(function: Callable[[Item], Result], item: Item, cancelled: Event | None) -> Result:
    """A job that handed work to its own pool could wait for it forever."""
    with Work(None, cancelled=cancelled or Event()).active():
        return function(item)


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def child_generator(seed: int, *purpose: object) -> np.random.Generator:
    """Random numbers that depend on what they are for, and not on who draws them or when."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])
