"""This module compiles the kernels of motif rules while the first visitor reads the start page.

It runs the demo in other processes, since numba holds the GIL and compiles one kernel at a time.
Two processes begin at different stages, and each loads from disk what the other has finished.
"""

import atexit
import os
import subprocess
import sys

from ...analyses.core.work import CORES
from ...analyses.motif_rules.gap_search import search_gaps
from ...analyses.motif_rules.grammar import spaced_rules
from ...analyses.motif_rules.pattern_tests import run_tests
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.numerics.kernels import is_compiled
from ...analyses.project.project import load_project
from ...data.demo.study import cached_demo


def _mine(demo: MotifRulesSnapshot) -> None:
    _ = demo.carriers, demo.findings


def _do_the_rest(demo: MotifRulesSnapshot) -> None:
    _ = demo.adjustment, demo.alike_motifs
    anchors = [[0] for _ in demo.study.mined]
    spaced_rules(anchors, demo.carriers, demo.evaluator, demo.motif_library, demo.min_count)
    _ = demo.pinned, demo.windows


_PARTS = (_mine, _do_the_rest)


def compile_ahead() -> list[subprocess.Popen[bytes]]:
    """Start the processes, unless the kernels are on disk. They end with this one at the latest."""
    if is_compiled(run_tests) and is_compiled(search_gaps):
        return []
    quiet = subprocess.DEVNULL  # any fault is reported when the same is computed for a user
    processes = []
    for part in range(min(len(_PARTS), CORES)):
        command = [sys.executable, "-P", "-m", __name__, str(part)]
        processes.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))
        atexit.register(processes[-1].kill)
    return processes


if __name__ == "__main__":
    os.nice(10)
    _PARTS[int(sys.argv[1])](load_project(cached_demo()).motif_rules.snapshot())
