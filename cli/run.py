"""`regulens run` computes a project's analyses and writes their results."""

import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from ..analyses.core.cluster import cluster
from ..analyses.core.threads import FairThreads
from ..analyses.core.work import CORES, Work
from ..analyses.project.project import load_project
from ..data.errors import InputError
from .importing import import_for_good
from .progress import progress_bars


def run(
    project: Path,
    out: Path,
    only: list[str] | None,
    changes: list[str],
    workers: int | None,
    scheduler: str | None,
    wants_report: bool,
) -> None:
    """Write the results to `out`, then print each analysis's notices and funnel."""
    study = load_project(project, changes)
    with (
        ThreadPoolExecutor(1) as importer,
        _executor(workers, scheduler) as executor,
        progress_bars() as show_progress,
        Work(executor, show_progress).active(),
    ):
        more = {}
        if wants_report:
            # The plotting libraries take seconds to import, so that goes on beside the analyses.
            reporting = importer.submit(import_for_good, "..dashboard.workbench.report")
            more["report.html"] = lambda: reporting.result().report(study, only)
        study.write_results(out, only, more)
    for notice in study.changed_inputs(only):
        print(f"note: {notice}", file=sys.stderr)
    for key, analysis in study.only(only).items():
        for notice in analysis.notices:
            print(f"note: {notice}", file=sys.stderr)
        label = f"{key} (simulated data)" if key in study.simulated else key
        print(f"{label}: {analysis.snapshot().headline(wait=True)}")
        if analysis.advice:
            print(f"  {analysis.advice}")
    print(f"Results are in {out}")


@contextmanager
def _executor(workers: int | None, scheduler: str | None) -> Iterator[Executor]:
    """Yield the Dask cluster at `scheduler`, or without one, a pool of threads."""
    if scheduler is None:
        yield FairThreads(workers or CORES).share()
        return
    if workers:
        raise InputError("Give --workers or --scheduler, not both: a cluster has its own workers.")
    with cluster(scheduler) as executor:
        if not executor.n_workers:
            print(f"note: {scheduler} has no workers yet; waiting for them.", file=sys.stderr)
        yield executor
