import asyncio
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from regulens import load_project
from regulens.analyses.core import cluster
from regulens.analyses.core.memory import MEMORY
from regulens.analyses.core.work import Work, parallel_map
from regulens.cli.main import main
from regulens.data.errors import InputError
from regulens.data.motifs.jaspar import jaspar_motifs
from regulens.data.motifs.reader import read_motifs
from regulens.data.source import Source

# Every port, that for HTTP too, is on the loopback interface.
WORKER = """
import asyncio, sys, distributed
async def work():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "nthreads": 1}
    async with distributed.Worker(sys.argv[1], local_directory=sys.argv[2], **options) as worker:
        await worker.finished()
asyncio.run(work())
"""
QUICK = [
    "--set=mark_rules.permutations=100",
    "--set=biclusters.permutations=10",
    "--set=region_selection.shifts=500",
    "--set=tissue_specificity.replicates=2",
    "--set=tissue_specificity.rounds=10",
]


def empty_cluster():
    from distributed import LocalCluster

    addresses = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **addresses)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """Its `processes` are two workers."""
    from distributed import Client

    folder = tmp_path_factory.mktemp("workers")
    with empty_cluster() as local:
        command = [sys.executable, "-c", WORKER, local.scheduler_address, folder]
        local.processes = [subprocess.Popen(command, cwd=folder) for _ in range(2)]
        try:
            with Client(local, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield local
        finally:
            for process in local.processes:
                process.kill()
                process.wait()


def test_a_large_array_goes_out_once(scheduler, monkeypatch):
    values, sent = np.arange(100_000), []
    with cluster.cluster(scheduler.scheduler_address) as executor, Work(executor).active():
        submit = executor._client.submit

        def counting(function, packed, *shared, **options):
            sent.append(len(packed))
            return submit(function, packed, *shared, **options)

        monkeypatch.setattr(executor._client, "submit", counting)
        for _ in range(2):
            assert parallel_map(partial(np.take, values), range(10)) == list(range(10))
    assert values.nbytes < sum(sent) < 1.1 * values.nbytes


def test_a_worker_names_a_file_that_it_cannot_read(scheduler, tmp_path):
    with (
        cluster.cluster(scheduler.scheduler_address) as executor,
        Work(executor).active(),
        pytest.raises(InputError, match=r"gone\.bed: cannot be read"),
    ):
        parallel_map(Source.head, [Source(tmp_path / "gone.bed")] * 2)


def test_a_cluster_is_used_from_a_running_event_loop_as_in_a_notebook(scheduler):
    async def cell():
        with cluster.cluster(scheduler.scheduler_address) as executor, Work(executor).active():
            return parallel_map(abs, [-1, -2])

    assert asyncio.run(cell()) == [1, 2]


@pytest.mark.slow
def test_a_worker_that_joins_late_with_another_version_is_refused(tmp_path):
    (tmp_path / "regulens-0.0.1.dist-info").mkdir()
    (tmp_path / "regulens-0.0.1.dist-info/METADATA").write_text("Name: regulens\nVersion: 0.0.1\n")
    older = os.environ | {"PYTHONPATH": str(tmp_path)}
    workers = []
    refusal = partial(pytest.raises, InputError, match=r"need regulens .* but one has 0\.0\.1")
    with empty_cluster() as local:
        command = [sys.executable, "-c", WORKER, local.scheduler_address, tmp_path]
        try:
            with (
                refusal(),
                cluster.cluster(local.scheduler_address) as executor,
                Work(executor).active(),
            ):
                workers.append(subprocess.Popen(command, cwd=tmp_path, env=older))
                parallel_map(abs, [-1, -2])
            with refusal(), cluster.cluster(local.scheduler_address):
                pytest.fail("A worker that is there already is checked at the start.")
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_bam_files_are_read_by_workers_with_the_same_result(
    scheduler, shared, tmp_path, monkeypatch
):
    def regions(name):
        MEMORY.clear()
        monkeypatch.setenv("REGULENS_CACHE", str(tmp_path / name))
        return load_project(shared / "studies/k562.toml").region_selection.regions.to_csv()

    tasks = set()
    with cluster.cluster(scheduler.scheduler_address) as executor:
        before = scheduler.scheduler.n_tasks
        with Work(executor, lambda task, done, total: tasks.add(task)).active():
            remote = regions("remote")
    assert "Reading BAM files" in tasks and scheduler.scheduler.n_tasks > before
    assert remote == regions("local") and remote.count("\n") > 100


@pytest.mark.slow
def test_screened_pairs_and_gaps_have_the_same_bytes_as_a_local_run(scheduler, demo_file):
    """The demo's own motifs are too few for the screen of pairs, so JASPAR's are added."""
    planted = read_motifs(Source(demo_file.with_name("motifs.jaspar")))
    motifs = {motif.id: motif.counts for motif in (*planted, *jaspar_motifs("jaspar:insects"))}

    def rules(executor):
        MEMORY.clear()
        analysis, most_jobs = load_project(demo_file).motif_rules, {}
        analysis.update(motifs=motifs, hypotheses=[])

        def report(task, _done, total):
            most_jobs[task] = max(total, most_jobs.get(task, 0))

        with Work(executor, report).active():
            found = analysis.rules
        # A single job would run in this process.
        tasks = ("Counting pairs of motifs", "Testing rules", "Searching gaps")
        assert min(most_jobs[task] for task in tasks) > 1
        assert found["p_added"].notna().any() and found["p_layout"].notna().any()
        return found.to_csv()

    with cluster.cluster(scheduler.scheduler_address) as executor:
        assert rules(executor) == rules(None)


@pytest.mark.slow
def test_the_same_bytes_as_a_local_run_even_if_a_worker_is_lost(
    scheduler, demo_file, tmp_path, monkeypatch
):
    def results(name, *options):
        MEMORY.clear()
        monkeypatch.setenv("REGULENS_CACHE", str(tmp_path / f"{name} cache"))
        out = tmp_path / name
        assert main(["run", str(demo_file), "--out", str(out), *QUICK, *options]) == 0
        return {path.relative_to(out): path.read_bytes() for path in out.rglob("*.*")}

    @contextmanager
    def stopping_a_worker():
        def report(task, done, total):
            if task == "Permuting genes" and done == 1 < total:
                scheduler.processes[0].kill()

        yield report

    local, remote = results("local"), ("--scheduler", scheduler.scheduler_address)
    before = scheduler.scheduler.n_tasks
    assert results("both", *remote) == local
    assert scheduler.scheduler.n_tasks > before + 50
    monkeypatch.setattr("regulens.cli.run.progress_bars", stopping_a_worker)
    after_loss = results("one lost", *remote, "--only", "mark_rules", "--no-report")
    del after_loss[Path("project.toml")], after_loss[Path("regulens.sha256")]
    assert after_loss == {path: local[path] for path in local if path.parts[0] == "mark_rules"}
    assert len(scheduler.scheduler.workers) == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("silent", "No Dask scheduler answers at tcp://127.0.0.1"),
        ("not installed", "pip install 'regulens[cluster]'"),
        ("workers", "--workers or --scheduler"),
    ],
)
def test_a_fault_is_one_line(demo_file, tmp_path, capsys, monkeypatch, fault, message):
    import dask.config

    if fault == "not installed":
        monkeypatch.setitem(sys.modules, "distributed", None)
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        options = ["--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"]
        if fault == "workers":
            options += ["--workers", "2"]
        assert main(["run", str(demo_file), "--out", str(tmp_path / "out"), *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
