"""Slow stages that fill in after the rest of a page is drawn."""

from collections.abc import Callable, Hashable
from functools import partial

from ...analyses.core.analysis import Analysis
from .live import Job, Live, Updates
from .status import Status


class Background:
    """Computes one stage, and then calls `redraw`. It starts again only if that stage changes."""

    def __init__(self, stage: str, status: Status, redraw: Callable[[], object]) -> None:
        self._stage, self._redraw = stage, redraw
        self._key: Hashable = None
        self._job: Job | None = None
        self.live = Live(lambda: self._job, status, is_slow=True)

    def updates(self, analysis: Analysis, is_wanted: bool = True, *arguments: Hashable) -> Updates:
        """For the page's own job to return."""
        if not is_wanted or analysis.knows(self._stage, *arguments):
            return [partial(self._aim, None, None)]
        key = (analysis.stages[self._stage].key(analysis, {}), arguments)
        return [partial(self._aim, key, partial(self._compute, analysis, *arguments))]

    def _compute(self, analysis: Analysis, *arguments: Hashable) -> Updates:
        analysis.stages[self._stage].recall(analysis, *arguments)
        return [self._redraw]

    def _aim(self, key: Hashable, job: Job | None) -> None:
        if key != self._key or (job and not self.live.is_busy):  # it was cancelled, or failed
            self._key, self._job = key, job
            self.live.request()
