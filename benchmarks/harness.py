"""This module takes and reports the timings of every suite."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter

from regulens.analyses.core.memory import MEMORY
from regulens.analyses.core.work import Work

REGULENS = Path(sys.executable).with_name("regulens")
SHARED = Path(os.environ.get("REGULENS_SHARED", Path(__file__).parents[2] / "shared")).resolve()
SEED = (
    int(os.environ["BENCH_SEED"]) if "BENCH_SEED" in os.environ else int.from_bytes(os.urandom(3))
)


def study(name):
    return SHARED / "studies" / f"{name}.toml"


@contextmanager
def threads(count):
    with ThreadPoolExecutor(count) as pool, Work(pool).active():
        yield


def seconds(action):
    start = perf_counter()
    action()
    return perf_counter() - start


def typical(action, repeats=5):
    """Return the median time, after one call that lets numba load."""
    action()
    return median(seconds(action) for _ in range(repeats))


def side_by_side(actions, repeats=5, is_warm=False):
    """Return each action's median time. They take turns, so that noise hits all alike."""
    rounds = [
        [seconds(action) for action in actions.values()] for _ in range(repeats + (not is_warm))
    ]
    return dict(zip(actions, map(median, zip(*rounds[-repeats:], strict=True)), strict=True))


def moves(analysis, name, values, read):
    """Return the median time from setting each value to the result, which is not remembered."""
    original, times = analysis.setting(name), []
    for value in values:
        MEMORY.clear()
        times.append(seconds(lambda value=value: (setattr(analysis, name, value), read())))
    setattr(analysis, name, original)
    read()
    return median(times)


def duration(time):
    return f"{time * 1000:.3g} ms" if time < 1 else f"{time:.3g} s"


def report(work, figure, target="", is_met=None):
    verdict = "" if is_met is None else " (met)" if is_met else " (**missed**)"
    print(f"| {work} | {figure} | {target}{verdict} |", flush=True)


def report_time(work, time, limit=None):
    target = "" if limit is None else f"under {duration(limit)}"
    report(work, duration(time), target, None if limit is None else time < limit)


def report_ratio(work, times, factor):
    """Report how much faster regulens is than its best peer. It comes first in `times`."""
    (_, own), *peers = times.items()
    ratio = min(time for _, time in peers) / own
    others = ", ".join(f"{name} {duration(time)}" for name, time in peers)
    report(work, f"{duration(own)}; {others}: {ratio:.1f}×", f"{factor}×", ratio >= factor)


def peak_memory():
    """Return the most memory that this process has held, in GB."""
    # Unlike `ru_maxrss`, this does not start from what the parent process held.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 2**20


def report_memory(work, gigabytes):
    peak = peak_memory()
    report(f"{work}: peak memory", f"{peak:.2f} GB", f"under {gigabytes} GB", peak < gigabytes)


def run_command(project, *options, status=0):
    """Run a project, and return the command's peak memory in GB."""
    with tempfile.TemporaryDirectory() as out:
        command = [REGULENS, "run", project, "--out", out, *options]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
            _, ending, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(ending) == status, command
    return usage.ru_maxrss / 2**20
