"""`regulens run` computes a project's analyses and writes their results."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from pathlib import Path

from ..analyses.core.cluster import cluster
from ..analyses.core.threads import FairThreads
from ..analyses.core.work import CORES, Work
from ..analyses.project.project import Project, load_project
from ..data.errors import InputError
from .importing import importing_meanwhile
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
        _reporting(study, only) if wants_report else nullcontext({}) as more,
        _executor(workers, scheduler) as executor,
        progress_bars() as show_progress,
        Work(executor, show_progress).active(),
    ):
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
def _reporting(study: Project, only: list[str] | None) -> Iterator[dict[str, Callable[[], str]]]:
    """Yield what writes the report, by the name of its file."""
    with importing_meanwhile("..dashboard.workbench.report") as module:
        yield {"report.html": lambda: module.result().report(study, only)}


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
