"""Slow stages fill in after the rest of a page is drawn."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

from ...analyses.core.snapshot import Snapshot
from .live import Job, Live
from .runners import PageRunner
from .status import Status


class Demand(NamedTuple):
    """A demand asks for one stage of a snapshot. Its `key` identifies the result."""

    snapshot: Snapshot
    arguments: tuple[Hashable, ...]
    key: Hashable


def demand(snapshot: Snapshot, stage: str, arguments: tuple[Hashable, ...]) -> Demand | None:
    """Return the demand for this stage, or None if it is computed already."""
    if snapshot.is_computed(stage, *arguments):
        return None
    return Demand(snapshot, arguments, (snapshot.key_of(stage), arguments))


class Background:
    """Computes one stage, and then calls `redraw`. It starts again only if that stage changes."""

    def __init__(self, stage: str, status: Status, redraw: Callable[[], object]) -> None:
        self._stage = stage
        self._redraw = redraw
        self._demand: Demand | None = None
        self.live = Live(self._plan, status, PageRunner(is_slow=True))

    def meet(self, new: Demand | None) -> None:
        """Compute what is demanded, unless that is under way. None stops the work."""
        old, self._demand = self._demand, new
        is_same = (old and old.key) == (new and new.key)
        if not is_same or (new and not self.live.is_busy):
            self.live.request()

    def _plan(self) -> Job[None] | None:
        if self._demand is None:
            return None
        return Job(partial(self._compute, self._demand), lambda _: self._redraw(), self._demand.key)

    def _compute(self, demand: Demand) -> None:
        snapshot = demand.snapshot
        snapshot.stages[self._stage].recall(snapshot, *demand.arguments)
