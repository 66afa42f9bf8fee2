"""This module shares threads among jobs, so that a long job does not hold up the others."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from time import monotonic
from typing import Any, NamedTuple


class _Step(NamedTuple):
    share: "Share"
    future: Future
    call: Callable[[], Any]

    def run(self) -> None:
        if self.future.set_running_or_notify_cancel():
            try:
                self.future.set_result(self.call())
            except BaseException as error:  # a panic in Rust is no `Exception`
                self.future.set_exception(error)


class FairThreads:
    """FairThreads runs the steps of several jobs, and gives each job an equal part of the time.

    It keeps `count` threads busy. A job that has none gets a spare one, since a step of another
    job can take seconds, and it waits only when `count` spare ones are in use too. The threads are
    daemons, so the steps that are left do not keep a process from ending.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._active: list[Share] = []  # the jobs that have steps queued or running
        self._starting: SimpleQueue[_Step] = SimpleQueue()  # for the idle threads
        self._n_threads = 0
        self._lock = Lock()

    def share(self) -> "Share":
        """Return the executor for one job."""
        return Share(self)

    def is_waiting(self, share: "Share") -> bool:
        """Tell whether other jobs have all the threads, while this one has steps to run."""
        with self._lock:
            return bool(share.queue) and not share.n_running

    def add(self, step: _Step) -> None:
        """Queue a step, and start it if a thread is free."""
        share = step.share
        with self._lock:
            if share not in self._active:
                # A job gets no credit for the time before it asked.
                least = min((other.seconds for other in self._active), default=0.0)
                share.seconds = max(share.seconds, least)
                self._active.append(share)
            share.queue.append(step)
            if first := self._take_step():
                self._starting.put(first)
            if self._n_running > self._n_threads:
                Thread(target=self._work, name="regulens", daemon=True).start()
                self._n_threads += 1

    @property
    def _n_running(self) -> int:
        return sum(share.n_running for share in self._active)

    def _take_step(self) -> _Step | None:
        """Return the step whose turn it is, if a thread is free for it. The lock must be held."""
        ready = [share for share in self._active if share.queue]
        if not ready:
            return None
        share = min(ready, key=lambda share: (share.n_running, share.seconds))
        most = self.count if share.n_running else 2 * self.count
        if self._n_running >= most:
            return None
        share.n_running += 1
        return share.queue.popleft()

    def _work(self) -> None:
        while True:
            self._run_steps(self._starting.get())

    def _run_steps(self, step: _Step | None) -> None:
        """Run this step and then others, until there is none for this thread."""
        while step:
            start = monotonic()
            step.run()
            share = step.share
            with self._lock:
                share.seconds += monotonic() - start
                share.n_running -= 1
                if not share.queue and not share.n_running:
                    self._active.remove(share)
                step = self._take_step()


class Share(Executor):
    """A Share is one job's part of some `FairThreads`."""

    def __init__(self, threads: FairThreads) -> None:
        self.threads = threads
        self.queue: deque[_Step] = deque()
        self.n_running = 0
        self.seconds = 0.0  # that its steps have taken

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future:
        future = Future()
        self.threads.add(_Step(self, future, partial(function, *arguments, **named)))
        return future
