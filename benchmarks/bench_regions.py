"""This suite times region selection on simulated data: from BAM beside MACS2, and on a tensor.

It needs `macs2` on PATH, and takes about ten minutes, most of which are MACS2's.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from time import perf_counter, sleep

import numpy as np
import psutil
import pysam
from harness import (
    SEED,
    moves,
    report,
    report_memory,
    report_ratio,
    report_time,
    run_command,
    seconds,
    study,
    typical,
)
from tensorly.decomposition import tucker

from regulens import RegionSelection
from regulens.analyses.region_selection.decomposition import decompose, project
from regulens.analyses.region_selection.null import fit_null

N_READS = 20_000_000
N_CHROMS, CHROM_SIZE = 24, 125_000_000
# A single-end read of 36 bases, as the BAM format lays it out.
RECORD = np.dtype(
    [
        ("size", "<i4"),
        ("chrom", "<i4"),
        ("start", "<i4"),
        ("name_length", "u1"),
        ("quality", "u1"),
        ("bin", "<u2"),
        ("n_operations", "<u2"),
        ("flag", "<u2"),
        ("length", "<i4"),
        ("mate", "<i4", 3),
        ("name", "S2"),
        ("cigar", "<u4"),
        ("bases", "u1", 18),
        ("base_qualities", "u1", 36),
    ]
)
OWN_COMMAND = """
from pathlib import Path
from regulens import RegionSelection
analysis = RegionSelection(tracks=["chip.bam", "input.bam"])
Path("own.narrowPeak").write_text(analysis.snapshot().export("domains.narrowPeak"))
"""
MACS_COMMAND = "macs2 callpeak -t chip.bam -c input.bam -f BAM -g 3e9 --nomodel --extsize 200"

random = np.random.default_rng(SEED)


def write_bam(path, folds):
    """Write sorted reads, whose density in each kb of each chromosome follows `folds`."""
    header = b"@HD\tVN:1.6\tSO:coordinate\n"
    header = b"BAM\1" + np.int32(len(header)).tobytes() + header + np.int32(N_CHROMS).tobytes()
    for chrom in range(N_CHROMS):
        name = f"chr{chrom + 1}\0".encode()
        header += np.int32(len(name)).tobytes() + name + np.int32(CHROM_SIZE).tobytes()
    base_pairs = np.array([a << 4 | b for a in (1, 2, 4, 8) for b in (1, 2, 4, 8)], np.uint8)
    with pysam.BGZFile(str(path), "wb1") as file:
        file.write(header)
        for chrom, fold in enumerate(folds):
            rate = fold * random.gamma(10, 0.1, len(fold)) * N_READS / folds.sum()
            start = 1000 * np.repeat(np.arange(len(fold)), random.poisson(rate))
            reads = np.zeros(len(start), RECORD)
            reads[:] = (RECORD.itemsize - 4, chrom, 0, 2, 40, 0, 1, 0, 36, 0, b"r", 36 << 4, 0, 30)
            reads["mate"] = (-1, -1, 0)
            reads["start"] = np.sort(start + random.integers(960, size=len(start)))
            reads["flag"] = 16 * random.integers(2, size=len(start))
            reads["bases"] = base_pairs[random.integers(16, size=(len(start), 18), dtype=np.uint8)]
            file.write(reads.tobytes())


def measured(command, folder):
    """Run a command. Return its wall time, its CPU time and its processes' peak memory in GB."""
    start, before, peak = perf_counter(), os.times(), 0
    process = psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        sleep(0.1)
    assert process.returncode == 0, command
    after = os.times()
    cpu = after.children_user + after.children_system
    return perf_counter() - start, cpu - before.children_user - before.children_system, peak / 2**30


def on_a_tensor():
    signal = random.standard_normal((3_000_000, 16, 2), np.float32)
    signal[np.repeat(random.random(300_000) < 0.05, 10), :, 0] += 2
    analysis = RegionSelection(signal=signal, as_in_paper=True)
    tenth = signal[:300_000].copy()
    del signal
    snapshot = analysis.snapshot()
    _ = snapshot.regions  # computes every stage, so that each timing below is of one step alone

    def decompose_and_project():
        bins, design = snapshot.bins, snapshot.design
        return project(bins, design, decompose(bins, design), snapshot.component)

    hosvd_time = typical(decompose_and_project, 3)
    fit_time = typical(lambda: fit_null(snapshot.scores), 3)
    report_time("Regions as in the paper, 3,000,000 bins: fit σ", fit_time, 0.5)
    sigmas = np.linspace(0.9, 1.1, 6) * snapshot.used_sigma
    time = moves(analysis, "sigma", sigmas, lambda: analysis.regions)
    report_time(f"Regions as in the paper, {len(analysis.regions):,} selected: `sigma`", time, 0.1)
    report_memory("Regions as in the paper, 3,000,000 × 16 × 2", 1.5)
    tucker_time = 10 * seconds(lambda: tucker(tenth.astype(float), rank=[32, 16, 2]))
    times = {"regulens": hosvd_time, "`tucker` (a tenth, times 10)": tucker_time}
    report_ratio("HOSVD, 3,000,000 × 16 × 2", times, 50)


def from_bam(folder):
    os.environ["REGULENS_CACHE"] = str(folder / "cache")
    n_bins = N_CHROMS * CHROM_SIZE // 1000
    in_peak = np.repeat(random.random(n_bins // 2) < 0.01, 2)
    in_domain = np.repeat(random.random(n_bins // 50) < 0.03, 50)
    folds = np.select([in_peak, in_domain], [12, 4], 1).reshape(N_CHROMS, -1)
    write_bam(folder / "chip.bam", folds)
    write_bam(folder / "input.bam", np.ones_like(folds))
    wall, cpu, memory = measured([sys.executable, "-c", OWN_COMMAND], folder)
    macs_wall, macs_cpu, macs_memory = measured(MACS_COMMAND.split(), folder)
    work = "20,000,000 reads and as many of input, from BAM to domains"
    report_ratio(f"{work}: wall time", {"regulens": wall, "MACS2": macs_wall}, 3)
    report_ratio(f"{work}: CPU time", {"regulens": cpu, "MACS2": macs_cpu}, 3)
    figure = f"{memory:.2f} GB; MACS2 {macs_memory:.2f} GB"
    report(f"{work}: peak memory of all processes", figure, "under 1 GB", memory < 1)
    analysis = RegionSelection(tracks=[folder / "chip.bam", folder / "input.bam"])
    work = f"Regions, 3,000,000 bins, {len(analysis.domains):,} domains: `fdr`"
    fdrs = [0.02, 0.03, 0.04, 0.05, 0.06]
    report_time(work, moves(analysis, "fdr", fdrs, lambda: analysis.domains), 0.1)


on_a_tensor()
report_time("`regulens run mouse.toml`", typical(lambda: run_command(study("mouse")), 1))
with tempfile.TemporaryDirectory() as temporary:
    from_bam(Path(temporary))
