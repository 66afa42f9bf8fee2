"""Jobs share a server's threads and memory. Events order the steps, and nothing is timed."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

import numpy as np
import pytest

from regulens import Biclusters, InputError
from regulens.analyses.core import threads
from regulens.analyses.core.memory import Memory
from regulens.analyses.core.threads import FairThreads
from regulens.analyses.core.work import WAITING_FOR_THREADS, Cancelled, Work, parallel_map
from regulens.data import budget
from regulens.data.budget import Budget, reserve_memory

GB = 10**9
PATIENCE = 60


@pytest.fixture
def gate():
    """An event that steps wait for. It is set at the end, so that no thread is left."""
    event = Event()
    yield event
    event.set()


def test_a_short_job_ends_while_a_long_one_has_every_thread(gate):
    pool = FairThreads(2)
    long_job = pool.share()
    steps = [long_job.submit(gate.wait) for _ in range(100)]
    with Work(pool.share()).active():
        assert parallel_map(abs, range(-50, 0)) == list(range(50, 0, -1))
    assert sum(step.running() for step in steps) == 2
    assert not any(step.done() for step in steps)


def test_jobs_get_equal_time_and_not_equal_numbers_of_steps(gate, monkeypatch):
    clock, order, opened = [0], [], Event()
    monkeypatch.setattr(threads, "monotonic", lambda: clock[0])

    def step(seconds):
        clock[0] += seconds
        order.append(seconds)

    pool = FairThreads(1)
    pool.share().submit(gate.wait)  # this leaves one thread, for the two jobs below
    pool.share().submit(opened.wait)
    slow, quick = pool.share(), pool.share()
    steps = [slow.submit(step, 10) for _ in range(3)] + [quick.submit(step, 1) for _ in range(30)]
    opened.set()
    for each in steps:
        each.result(PATIENCE)
    assert order == [10, *[1] * 10] * 3


def test_a_job_with_no_thread_says_so_and_can_be_cancelled(gate):
    pool, reports, cancelled = FairThreads(1), [], Event()
    for _ in range(2):
        pool.share().submit(gate.wait)

    def report(task, _done, _total):
        reports.append(task)
        if task == WAITING_FOR_THREADS:
            cancelled.set()

    with Work(pool.share(), report, cancelled).active(), pytest.raises(Cancelled):
        parallel_map(abs, [1, 2], "Shuffling")
    assert reports == ["Shuffling", WAITING_FOR_THREADS]


def test_the_count_of_cores_respects_a_containers_quota():
    script = """
import builtins, io, os
real_open, real_exists, quota = open, os.path.exists, "/sys/fs/cgroup/cpu.max"
os.cpu_count, os.sched_getaffinity = lambda: 64, lambda pid: set(range(64))
os.path.exists = lambda path: path == quota or real_exists(path)
builtins.open = lambda path, *more, **named: (
    io.StringIO("300000 100000") if path == quota else real_open(path, *more, **named)
)
from regulens.analyses.core.work import CORES
print(CORES)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "3\n"


@pytest.fixture
def used(monkeypatch):
    """The bytes that the process seems to hold, in a list of one."""
    held = [GB]
    monkeypatch.setattr(budget, "used_memory", lambda: held[0])
    return held


@pytest.mark.parametrize("first_keeps_it", [False, True])
def test_a_job_waits_for_memory_and_then_runs_or_is_refused(used, first_keeps_it):
    server, waits = Budget(4 * GB), Semaphore(0)

    def job(n_bytes):
        with server.job(lambda _: waits.release()):
            reserve_memory(n_bytes)
        return "ran"

    with ThreadPoolExecutor(2) as visitors:
        with server.job(pytest.fail):
            reserve_memory(2 * GB)
            second = visitors.submit(job, 2 * GB)
            assert waits.acquire(timeout=PATIENCE)
            assert visitors.submit(job, GB // 2).result(PATIENCE) == "ran"
            assert not second.done()
            if first_keeps_it:
                used[0] += 2 * GB
        if first_keeps_it:
            with pytest.raises(InputError, match=r"needs about 2\.00 GB.* 3\.00 of .* 4\.00 GB"):
                second.result(PATIENCE)
        else:
            assert second.result(PATIENCE) == "ran"


def test_a_full_server_keeps_no_large_result_but_goes_on_with_small_ones(used):
    used[0] = 5 * GB
    memory = Memory(GB)
    with Budget(4 * GB).job(pytest.fail):
        assert len(memory.recall("small", lambda: np.zeros(1000))) == 1000
        with pytest.raises(InputError, match="no room"):
            memory.recall("large", lambda: np.zeros(10**7))
    assert not memory.holds("large")


def test_many_decoys_are_refused_before_they_take_the_memory(used):
    signal = np.random.default_rng(0).random((100, 8, 8))
    with Budget(1.5 * GB).job(pytest.fail), pytest.raises(InputError, match=r"about 0\.85 GB"):
        _ = Biclusters(signal=signal, decoys=15_000).snapshot().pool


def test_the_memory_of_a_container_is_its_limit(tmp_path, monkeypatch):
    (tmp_path / "none").write_text("max\n")
    (tmp_path / "some").write_text("1234567\n")
    monkeypatch.setattr(budget, "_CONTAINER_LIMITS", [tmp_path / n for n in ("none", "some", "x")])
    assert budget.machine_memory() == 1234567
