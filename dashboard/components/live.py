"""The one mechanism that connects settings to plots."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from threading import Event, Thread, Timer
from time import monotonic

import panel as pn
from panel.io.state import set_curdoc

from ...analyses.core.work import CORES, Cancelled, Work
from ...data.errors import InputError
from .status import Status

Updates = Iterable[Callable[[], object]]
Job = Callable[[], Updates]

# Slow extras have threads of their own, so that a slider never queues behind them.
_SLOW_THREADS = ThreadPoolExecutor(CORES, thread_name_prefix="regulens-slow")
_PATIENCE = 0.3  # seconds before a job shows that it is running, and between progress reports
_LOG = logging.getLogger("regulens")


_IS_INLINE = ContextVar("is_inline", default=False)


@contextmanager
def inline() -> Iterator[None]:
    """For a page that no browser shows: its jobs run at once, in this thread."""
    token = _IS_INLINE.set(True)
    try:
        yield
    finally:
        _IS_INLINE.reset(token)


class Live:
    """Runs one job at a time in a thread. The newest request wins; an overtaken one is not drawn.

    `plan` takes a snapshot of the settings and returns the job, or None if there is nothing to do.
    The job computes, and returns the updates to make on the page.
    """

    def __init__(
        self, plan: Callable[[], Job | None], status: Status, is_slow: bool = False
    ) -> None:
        self._plan, self._status, self.is_slow = plan, status, is_slow
        self._document = None if _IS_INLINE.get() else pn.state.curdoc
        self._is_served = bool(self._document and self._document.session_context)
        self._waiting: Job | None = None
        self._is_running = self._is_paused = False
        self._overtaken = Event()

    @property
    def is_busy(self) -> bool:
        return self._waiting is not None or (self._is_running and not self._overtaken.is_set())

    def request(self, *_events: object) -> None:
        if self._is_paused:
            return
        self._overtaken.set()
        self._waiting = self._plan()
        if not self._is_running:
            self._start()

    def cancel(self) -> None:
        self._waiting = None
        self._overtaken.set()

    def pause(self) -> None:
        self._is_paused = True
        self.cancel()

    def resume(self) -> None:
        self._is_paused = False
        self.request()

    def _start(self) -> None:
        job, self._waiting = self._waiting, None
        if job is None:
            self._status.finish(self)
            return
        self._is_running, self._overtaken = True, Event()
        if _IS_INLINE.get():  # under the caller's `Work`, and a fault is the caller's
            self._finish(self._overtaken, list(job()), "")
        elif post := self._mailbox():
            Thread(target=self._run, args=(job, self._overtaken, post), daemon=True).start()
        else:  # a script: there is no page to keep responsive
            self._run(job, self._overtaken, None)

    def _mailbox(self) -> Callable[[Callable[[], None]], object] | None:
        """A way for a thread to have something done where the page lives."""
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return None
        return partial(loop.call_soon_threadsafe, self._deliver)

    def _deliver(self, callback: Callable[[], None]) -> None:
        """In the server's thread: from another, a callback is lost if Panel is holding events."""
        if not self._is_served:
            callback()
        elif self._document is not None and self._document.session_context is not None:
            self._document.add_next_tick_callback(callback)

    def _run(
        self, job: Job, overtaken: Event, post: Callable[[Callable[[], None]], object] | None
    ) -> None:
        reported = monotonic()

        def report(task: str, done: int = 0, total: int = 0) -> None:
            nonlocal reported
            if post and monotonic() - reported >= _PATIENCE and not overtaken.is_set():
                reported = monotonic()
                post(partial(self._report, overtaken, task, done, total))

        work = Work(report=report, cancelled=overtaken)
        work = Work(_SLOW_THREADS, report, overtaken) if self.is_slow else work
        timer = Timer(_PATIENCE, report, ["Computing"])
        timer.start()
        updates, fault = [], ""
        try:
            with work.active():
                updates = list(job())
        except Cancelled:
            pass
        except Exception as error:
            fault = explain(error)
        timer.cancel()
        finish = partial(self._finish, overtaken, updates, fault)
        if post is None:
            finish()
        else:
            with suppress(RuntimeError):  # the server has stopped
                post(finish)

    def _report(self, overtaken: Event, task: str, done: int, total: int) -> None:
        if self._is_running and not overtaken.is_set():
            self._status.progress(self, task, done, total, self.cancel if self.is_slow else None)

    def _finish(self, overtaken: Event, updates: Updates, fault: str) -> None:
        is_current = not overtaken.is_set()
        overtaken.set()
        with set_curdoc(self._document), pn.io.hold(self._document):
            try:
                for update in updates if is_current else ():
                    update()
            except Exception as error:
                if _IS_INLINE.get():
                    raise
                fault = explain(error)
            self._is_running = False
            if is_current:
                self._status.finish(self, fault)
            elif self._waiting is None:
                self._status.finish(self)
        self._status.push()
        if self._waiting is not None:
            self._start()


class OnDemandJobs(Live):
    """For jobs that a click asks for."""

    def __init__(self, status: Status) -> None:
        self._job: Job | None = None
        super().__init__(lambda: self._job, status)

    def run(self, job: Job) -> None:
        self._job = job
        self.request()
        self._job = None


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    _LOG.error("A job failed", exc_info=error)
    return f"regulens failed here, through no fault of your input: {error!r}"
