"""Slow stages fill in after the rest of a page is drawn."""

from collections.abc import Callable, Hashable
from functools import partial

from ...analyses.core.snapshot import Snapshot
from .live import Job, Live, Updates
from .runners import PageRunner
from .status import Status


class Background:
    """Computes one stage, and then calls `redraw`. It starts again only if that stage changes."""

    def __init__(self, stage: str, status: Status, redraw: Callable[[], object]) -> None:
        self._stage = stage
        self._redraw = redraw
        self._key: Hashable = None
        self._job: Job | None = None
        self.live = Live(lambda: self._job, status, PageRunner(is_slow=True))

    def updates(self, snapshot: Snapshot, is_wanted: bool = True, *arguments: Hashable) -> Updates:
        """Return the update that starts the stage, or that stops it if it is not needed.

        The page's own job returns this among its updates.
        """
        if not is_wanted or snapshot.is_computed(self._stage, *arguments):
            return [partial(self._set_job, None, None)]
        key = (snapshot.key_of(self._stage), arguments)
        return [partial(self._set_job, key, partial(self._compute, snapshot, *arguments))]

    def _compute(self, snapshot: Snapshot, *arguments: Hashable) -> Updates:
        snapshot.stages[self._stage].recall(snapshot, *arguments)
        return [self._redraw]

    def _set_job(self, key: Hashable, job: Job | None) -> None:
        """Request this job, unless one with the same key is already under way."""
        has_stopped = job is not None and not self.live.is_busy  # it was cancelled, or failed
        if key != self._key or has_stopped:
            self._key = key
            self._job = job
            self.live.request()
