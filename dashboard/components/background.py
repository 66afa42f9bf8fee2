"""Slow stages that fill in after the rest of a page is drawn."""

from collections.abc import Callable, Hashable
from functools import partial

from ...analyses.core.snapshot import Snapshot
from .live import Job, Live, Updates
from .status import Status


class Background:
    """Computes one stage, and then calls `redraw`. It starts again only if that stage changes."""

    def __init__(self, stage: str, status: Status, redraw: Callable[[], object]) -> None:
        self._stage, self._redraw = stage, redraw
        self._key: Hashable = None
        self._job: Job | None = None
        self.live = Live(lambda: self._job, status, is_slow=True)

    def updates(self, snapshot: Snapshot, is_wanted: bool = True, *arguments: Hashable) -> Updates:
        """For the page's own job to return."""
        if not is_wanted or snapshot.is_computed(self._stage, *arguments):
            return [partial(self._aim, None, None)]
        key = (snapshot.key_of(self._stage), arguments)
        return [partial(self._aim, key, partial(self._compute, snapshot, *arguments))]

    def _compute(self, snapshot: Snapshot, *arguments: Hashable) -> Updates:
        snapshot.stages[self._stage].recall(snapshot, *arguments)
        return [self._redraw]

    def _aim(self, key: Hashable, job: Job | None) -> None:
        if key != self._key or (job and not self.live.is_busy):  # it was cancelled, or failed
            self._key, self._job = key, job
            self.live.request()
