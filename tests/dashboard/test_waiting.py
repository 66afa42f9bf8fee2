"""A page is told when its job waits for other visitors, and when it goes on."""

from queue import SimpleQueue
from threading import Event

from regulens.analyses.core.work import COMPUTING, WAITING_FOR_MEMORY
from regulens.dashboard.components.runners import Run, ThreadRunner
from regulens.data import budget


def test_a_job_says_that_it_waits_for_memory_and_then_that_it_computes(monkeypatch):
    monkeypatch.setattr(budget, "used_memory", lambda: 0)
    monkeypatch.setattr(budget.BUDGET, "max_bytes", 3e9)
    heard = SimpleQueue()

    def job():
        budget.reserve_memory(2e9)
        return []

    run = Run(job, Event(), lambda task, *_: heard.put(task), lambda _, fault: heard.put(fault))
    with budget.BUDGET.job(print):
        budget.reserve_memory(2e9)
        ThreadRunner(lambda call: call()).start(run)
        while heard.get(timeout=60) != WAITING_FOR_MEMORY:
            pass
    assert list(iter(lambda: heard.get(timeout=60), ""))[-1] == COMPUTING
