"""This module compiles the kernels of motif rules while the first visitor reads the start page.

It runs the demo in other processes, since numba holds the GIL and compiles one kernel at a time.
Two processes begin at different stages, and each loads from disk what the other has finished.
"""

import atexit
import os
import subprocess
import sys
from pathlib import Path

import tomli_w

from ...analyses.core.work import CORES
from ...analyses.motif_rules.gap_search import search_gaps
from ...analyses.motif_rules.grammar import spaced_rules
from ...analyses.motif_rules.pattern_tests import run_tests
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.numerics.kernels import is_compiled
from ...analyses.project.project import load_project
from ...data.demo.organism import Organism
from ...data.demo.promoters import motif_part
from ...data.export.folders import cache_folder
from ...data.export.text import write_files


def _mine(demo: MotifRulesSnapshot) -> None:
    _ = demo.carriers, demo.findings


def _do_the_rest(demo: MotifRulesSnapshot) -> None:
    _ = demo.adjustment, demo.alike_motifs
    anchors = [[0] for _ in demo.study.mined]
    spaced_rules(anchors, demo.carriers, demo.evaluator, demo.motif_library, demo.min_count)
    _ = demo.pinned, demo.windows


# Each part has a niceness. A visitor's own page compiles what `_mine` does first, so if cores are
# short, that part gives way to the other.
_PARTS = ((_mine, 19), (_do_the_rest, 5))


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


def _demo(folder: Path) -> MotifRulesSnapshot:
    """Write the demo's motif study alone, which takes a tenth of the time that all five do."""
    part = motif_part(Organism(0))
    project = tomli_w.dumps({"format": 1, "motif_rules": part.settings})
    files = {**part.files, "project.toml": project}
    write_files({folder / name: content for name, content in files.items()})
    return load_project(folder / "project.toml").motif_rules.snapshot()


if __name__ == "__main__":
    compile_part, niceness = _PARTS[int(sys.argv[1])]
    os.nice(niceness)
    compile_part(_demo(cache_folder() / f"warming-{sys.argv[1]}"))
