"""Runners decide where a job computes, and how its result gets back to the page."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from threading import Event, Thread, Timer
from time import monotonic
from typing import Any

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc

from ...analyses.core.threads import FairThreads
from ...analyses.core.work import (
    COMPUTING,
    CORES,
    WAITING_FOR_MEMORY,
    WAITING_FOR_THREADS,
    Cancelled,
    Work,
)
from ...data.budget import BUDGET
from ...data.errors import InputError

Post = Callable[[Callable[[], None]], object]  # has a callback called in the page's thread

# Slow extras have threads of their own, so that a slider never queues behind them.
_SLOW_THREADS = FairThreads(CORES)
_REPORT_INTERVAL = 0.3  # seconds before a job shows that it is running, and between its reports
_LOG = logging.getLogger("regulens")
_IS_INLINE = ContextVar("is_inline", default=False)


@dataclass(frozen=True)
class Run:
    """A Run holds a computation, the signal that stops it, and the callbacks that hear from it.

    A runner calls both callbacks in the page's thread, and `on_finish` exactly once.
    """

    compute: Callable[[], Any]
    cancelled: Event
    on_progress: Callable[[str, int, int], None]  # the task, the steps done, and all its steps
    on_finish: Callable[[Any, str], None]  # the record, and the fault or an empty text


class Runner:
    """Runs jobs for the page in `document`. A subclass says where they compute."""

    def __init__(self, document: Document | None = None, is_slow: bool = False) -> None:
        self.document = document
        self.is_slow = is_slow

    def start(self, run: Run) -> None:
        """Compute the job, now or later, and pass its result to `run.on_finish`."""
        raise NotImplementedError

    @contextmanager
    def drawing(self) -> Iterator[None]:
        """Collect the changes that are made to the page, and send them together at the end."""
        with set_curdoc(self.document), pn.io.hold(self.document):
            yield

    def handle_error(self, error: Exception) -> str:
        """Return the message that the page shows for an error in computing or in drawing."""
        return explain(error)


class InlineRunner(Runner):
    """Runs a job at once under the caller's `Work`, and leaves any error to the caller."""

    def start(self, run: Run) -> None:
        run.on_finish(run.compute(), "")

    def handle_error(self, error: Exception) -> str:
        raise error


class BlockingRunner(Runner):
    """Runs a job at once, and shows an error on the page.

    It suits a script, which has no page to keep responsive.
    """

    def start(self, run: Run) -> None:
        run.on_finish(*self._compute(run.compute, Work(cancelled=run.cancelled)))

    def _compute(self, compute: Callable[[], Any], work: Work) -> tuple[Any, str]:
        """Return a job's record and no fault, or else no record and its fault."""
        if self.is_slow:
            work = replace(work, executor=_SLOW_THREADS.share())
        try:
            with work.active(), BUDGET.job(partial(work.say_waiting, WAITING_FOR_MEMORY)):
                return compute(), ""
        except Cancelled:
            return None, "The job was cancelled."
        except Exception as error:
            return None, self.handle_error(error)


class ThreadRunner(BlockingRunner):
    """Runs a job in a new thread, and hands its progress and its result to `post`."""

    def __init__(self, post: Post, document: Document | None = None, is_slow: bool = False) -> None:
        super().__init__(document, is_slow)
        self._post = post

    def start(self, run: Run) -> None:
        Thread(target=self._compute_and_post, args=(run,), daemon=True).start()

    def _compute_and_post(self, run: Run) -> None:
        last_report = monotonic()
        last_task = ""

        def report(task: str, done: int = 0, total: int = 0) -> None:
            nonlocal last_report, last_task
            ends_wait = task != last_task and last_task in (WAITING_FOR_MEMORY, WAITING_FOR_THREADS)
            is_due = ends_wait or monotonic() - last_report >= _REPORT_INTERVAL
            if is_due and not run.cancelled.is_set():
                last_report, last_task = monotonic(), task
                self._post(partial(run.on_progress, task, done, total))

        timer = Timer(_REPORT_INTERVAL, report, [COMPUTING])  # for a job that reports nothing
        timer.start()
        record, fault = self._compute(run.compute, Work(report=report, cancelled=run.cancelled))
        timer.cancel()
        with suppress(RuntimeError):  # the server has stopped
            self._post(partial(run.on_finish, record, fault))


class PageRunner(Runner):
    """Hands each job to the runner that suits the place where the page is running.

    It chooses for each job, because one page can meet several: a notebook's page is first drawn
    inline, and a script can build a page before it serves it.
    """

    def __init__(self, is_slow: bool = False) -> None:
        document = None if _IS_INLINE.get() else pn.state.curdoc
        super().__init__(document, is_slow)
        self._is_served = bool(document and document.session_context)

    def start(self, run: Run) -> None:
        self._choose_runner().start(run)

    def handle_error(self, error: Exception) -> str:
        return self._choose_runner().handle_error(error)

    def _choose_runner(self) -> Runner:
        if _IS_INLINE.get():
            return InlineRunner(self.document, self.is_slow)
        if self._is_served:  # a server may call from a worker thread, which has no event loop
            return ThreadRunner(self._schedule_in_session, self.document, self.is_slow)
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # neither a server nor a notebook
            return BlockingRunner(self.document, self.is_slow)
        return ThreadRunner(loop.call_soon_threadsafe, self.document, self.is_slow)

    def _schedule_in_session(self, callback: Callable[[], None]) -> None:
        """Have the callback called under the document's lock, unless the visitor has left."""
        if self.document is not None and self.document.session_context is not None:
            self.document.add_next_tick_callback(on_event_loop(callback))


def on_event_loop(callback: Callable[[], None]) -> Callable[[], Any]:
    """Wrap a callback so that a server calls it on its event loop, and not in a worker thread.

    After a worker thread has changed a page, Panel 1.12 holds the page's events a moment longer. A
    slider's move that arrives then can be sent back later, which leaves the slider on an old value.
    """

    async def call() -> None:
        callback()

    return call


@contextmanager
def inline() -> Iterator[None]:
    """Run the jobs of every page at once, in this thread. It is for pages that no browser shows."""
    token = _IS_INLINE.set(True)
    try:
        yield
    finally:
        _IS_INLINE.reset(token)


def explain(error: Exception) -> str:
    """Return what to tell the visitor of an error, and log it unless their input caused it."""
    if isinstance(error, InputError):
        return str(error)
    _LOG.error("A job failed", exc_info=error)
    return f"regulens failed here, through no fault of your input: {error!r}"
