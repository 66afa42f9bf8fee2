"""A command that is stopped leaves no process behind, and no traceback."""

import signal
import subprocess
import sys
import time

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals.")

# `run`, with eight threads, on a study whose two tracks each take ten minutes in a worker.
SLOW_RUN = """
import os, pathlib, sys, time
from regulens.analyses.core.work import parallel_map
from regulens.analyses.project.project import Project
from regulens.cli.main import main

def read(name):
    pathlib.Path(name + ".draft").write_text(str(os.getpid()))
    os.rename(name + ".draft", name + ".pid")
    time.sleep(600)

Project.write_results = lambda *_: parallel_map(read, ["a", "b"], holds_gil=True)
sys.exit(main(["run", sys.argv[1], "--out", "out", "--workers", "8"]))
"""


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("It did not happen within a minute.")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_workers_are_as_few_as_the_jobs_and_end_with_the_run(demo_file, tmp_path, name, status):
    command = [sys.executable, "-c", SLOW_RUN, demo_file]
    children = []
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        try:
            until(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
            children = psutil.Process(run.pid).children(recursive=True)
            assert sum("LokyProcess" in " ".join(child.cmdline()) for child in children) == 2
            run.send_signal(getattr(signal, name))
            assert run.wait(60) == status
            until(lambda: not any(map(is_running, children)))
            assert "Traceback" not in run.stderr.read()
        finally:
            run.kill()
            for child in filter(is_running, children):
                child.kill()
