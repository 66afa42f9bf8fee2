"""`Live` is the one mechanism that connects settings to plots."""

from collections.abc import Callable
from functools import partial
from threading import Event
from typing import Any, NamedTuple

from .runners import PageRunner, Run, Runner, explain, inline
from .status import Status

__all__ = ["Job", "Live", "OnDemandJobs", "explain", "inline"]


class Job[Record](NamedTuple):
    """A job computes a plain record in a worker thread, and then draws it in the page's thread.

    `compute` must touch no widget. Jobs with the same `key` do the same work, so one that the
    visitor has cancelled is not started again until they ask for that.
    """

    compute: Callable[[], Record]
    draw: Callable[[Record], object]
    key: object = None


class Live:
    """Runs one job at a time. The newest request wins, and an overtaken one is not drawn.

    `plan` takes a snapshot of the settings and returns the job, or None if there is nothing to do.
    The job computes wherever `runner` puts it.
    """

    def __init__(self, plan: Callable[[], Job[Any] | None], status: Status, runner: Runner) -> None:
        self._plan = plan
        self._status = status
        self._runner = runner
        self._waiting: Job[Any] | None = None
        self._is_running = False
        self._is_paused = False
        self._overtaken = Event()  # of the latest job; set once nobody waits for that job
        self._latest_key: object = None
        self._cancelled_key: object = None

    @property
    def is_slow(self) -> bool:
        """Tell whether the jobs are slow extras, without which the page is still up to date."""
        return self._runner.is_slow

    @property
    def is_busy(self) -> bool:
        """Tell whether a result is still to be drawn."""
        return self._waiting is not None or (self._is_running and not self._overtaken.is_set())

    def request(self, *_events: object) -> None:
        """Plan a job that replaces all earlier ones. It starts once the running one has stopped."""
        if self._is_paused:
            return
        self._overtaken.set()
        self._waiting = job = self._plan()
        self._latest_key = job.key if job else None
        if self._latest_key is not None and self._latest_key == self._cancelled_key:
            self._cancel_for_visitor()
            return
        self._status.clear_cancelled(self)
        if not self._is_running:
            self._start_waiting_job()

    def restart(self, *_events: object) -> None:
        """Request a job, even if it is one that the visitor has cancelled."""
        self._cancelled_key = None
        self.request()

    def cancel(self) -> None:
        """Drop the waiting job, and tell the running one to stop."""
        self._waiting = None
        self._overtaken.set()
        self._status.clear_cancelled(self)

    def pause(self) -> None:
        """Cancel the jobs, and ignore requests until `resume`."""
        self._is_paused = True
        self.cancel()

    def resume(self) -> None:
        """Accept requests again, and catch up with whatever has changed."""
        self._is_paused = False
        self.request()

    def _cancel_for_visitor(self) -> None:
        self.cancel()
        self._cancelled_key = self._latest_key
        self._status.cancelled(self, self.restart, is_outdated=not self.is_slow)

    def _start_waiting_job(self) -> None:
        job = self._waiting
        self._waiting = None
        if job is None:
            self._status.finish(self)
            return
        self._is_running = True
        self._overtaken = Event()
        run = Run(
            job.compute,
            cancelled=self._overtaken,
            on_progress=partial(self._show_progress, self._overtaken),
            on_finish=partial(self._finish, self._overtaken, job.draw),
        )
        self._runner.start(run)

    def _show_progress(self, overtaken: Event, task: str, done: int, total: int) -> None:
        if self._is_running and not overtaken.is_set():
            self._status.progress(self, task, done, total, self._cancel_for_visitor)

    def _finish(
        self, overtaken: Event, draw: Callable[[Any], object], record: Any, fault: str
    ) -> None:
        """Draw a job's result unless the job was overtaken, and then start the waiting job."""
        is_current = not overtaken.is_set()
        overtaken.set()  # so that a late progress report is ignored
        with self._runner.drawing():
            if is_current and not fault:
                try:
                    draw(record)
                except Exception as error:
                    fault = self._runner.handle_error(error)
            self._is_running = False
            if is_current:
                self._status.finish(self, fault)
            elif self._waiting is None:
                self._status.finish(self)
        self._status.push()
        if self._waiting is not None:
            self._start_waiting_job()


class OnDemandJobs(Live):
    """Runs the jobs that clicks ask for. As in any `Live`, the newest wins."""

    def __init__(self, status: Status) -> None:
        self._job: Job[Any] | None = None
        super().__init__(lambda: self._job, status, PageRunner())

    def run[Record](self, compute: Callable[[], Record], draw: Callable[[Record], object]) -> None:
        """Call `compute` in a worker thread, and then `draw` with what it returns."""
        self._job = Job(compute, draw)
        self.request()
