"""This module keeps the jobs of a server within one budget of memory.

Code that is about to take much memory says so with `reserve_memory`. That does nothing outside a
server's job, where only the limits on each input and setting apply.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from threading import Condition

import psutil

from .errors import InputError

SMALL_BYTES = 32_000_000  # a job that needs less always goes on, so that light work never stops
_PATIENCE = 0.2  # seconds between two looks at the memory, while a job waits
# Where Linux states a container's limit, in version 2 and version 1 of its control groups.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def machine_memory() -> int:
    """Return the bytes of memory that this machine has, or the limit of its container."""
    sizes = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is no such file, or it says "max"
            sizes.append(int(Path(path).read_bytes()))
    return min(sizes)


def used_memory() -> int:
    """Return the bytes that this process holds."""
    return psutil.Process().memory_info().rss


@dataclass(eq=False)
class _Claim:
    budget: "Budget"
    say_waiting: Callable[[bool], object]


_CLAIM: ContextVar[_Claim | None] = ContextVar("claim", default=None)


class Budget:
    """A Budget lets a job take memory only while the process would stay within `max_bytes`.

    It counts what the process holds, and what running jobs have reserved. A job that does not fit
    waits for those jobs, and is refused if it still does not fit.
    """

    def __init__(self, max_bytes: int | None = None) -> None:
        self.max_bytes = max_bytes
        self._reserved: dict[_Claim, int] = {}
        self._changed = Condition()

    @contextmanager
    def job(self, say_waiting: Callable[[bool], object]) -> Iterator[None]:
        """Hold the block to the budget.

        `say_waiting` gets True again and again while the block waits, and then False. It may raise.
        """
        claim = _Claim(self, say_waiting)
        token = _CLAIM.set(claim)
        try:
            yield
        finally:
            _CLAIM.reset(token)
            self.release(claim)

    def release(self, claim: _Claim) -> None:
        with self._changed:
            if self._reserved.pop(claim, 0):
                self._changed.notify_all()

    def reserve(self, claim: _Claim, n_bytes: int) -> None:
        """Replace a job's reservation, since it has taken the earlier one or no longer needs it."""
        if self.max_bytes is None or n_bytes < SMALL_BYTES:
            return
        self.release(claim)
        has_waited = False
        while True:
            with self._changed:
                if used_memory() + sum(self._reserved.values()) + n_bytes <= self.max_bytes:
                    self._reserved[claim] = n_bytes
                    break
                is_worth_waiting = bool(self._reserved) and n_bytes < self.max_bytes
                if is_worth_waiting:
                    self._changed.wait(_PATIENCE)
            if is_worth_waiting:
                has_waited = True
                claim.say_waiting(True)
            else:
                self.refuse_unless_free(n_bytes, n_bytes)
        if has_waited:
            claim.say_waiting(False)

    def refuse_unless_free(self, n_free: int, n_needed: int) -> None:
        """Raise unless `n_free` bytes of the budget are free. The message names `n_needed`."""
        if self.max_bytes is None or used_memory() + n_free <= self.max_bytes:
            return
        gc.collect()  # the results of a closed tab are in cycles of references
        if used_memory() + n_free > self.max_bytes:
            raise InputError(
                f"The server has no room for this. It needs about {n_needed / 1e9:.2f} GB, and"
                f" {(used_memory() + n_free - n_needed) / 1e9:.2f} of the server's"
                f" {self.max_bytes / 1e9:.2f} GB are in use. Ask for less, try again when other"
                " tabs are closed, or start the server with a larger --memory."
            )


BUDGET = Budget()  # it has a size only in a server


def reserve_memory(n_bytes: float) -> None:
    """Wait until the job has room for about this many bytes, or raise if it cannot have them.

    They are reserved until the job's present stage ends.
    """
    if claim := _CLAIM.get():
        claim.budget.reserve(claim, int(n_bytes))


def release_memory() -> None:
    """End the job's reservation, before it waits for a job that may be waiting for that."""
    if claim := _CLAIM.get():
        claim.budget.release(claim)


def keep_result(n_bytes: int) -> None:
    """End a stage's reservation, and raise if its result takes the server past the budget."""
    if claim := _CLAIM.get():
        claim.budget.release(claim)
        if n_bytes >= SMALL_BYTES:
            claim.budget.refuse_unless_free(0, n_bytes)
