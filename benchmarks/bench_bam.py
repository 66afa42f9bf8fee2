"""This suite times region selection from simulated BAM files, beside MACS2, which must be on PATH.

The files take 0.8 GB. If `BENCH_FOLDER` names a folder, they are kept there and used again.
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
from harness import SEED, moves, report, report_ratio, report_time

from regulens import RegionSelection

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


def write_study(folder):
    n_bins = N_CHROMS * CHROM_SIZE // 1000
    in_peak = np.repeat(random.random(n_bins // 2) < 0.01, 2)
    in_domain = np.repeat(random.random(n_bins // 50) < 0.03, 50)
    folds = np.select([in_peak, in_domain], [12, 4], 1).reshape(N_CHROMS, -1)
    write_bam(folder / "chip.bam", folds)
    write_bam(folder / "input.bam", np.ones_like(folds))


def from_bam(chip_and_input, folder):
    for path in chip_and_input:
        (folder / path.name).symlink_to(path)
    os.environ["REGULENS_CACHE"] = str(folder / "cache")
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


with tempfile.TemporaryDirectory() as temporary:
    kept = Path(os.environ.get("BENCH_FOLDER", temporary), "reads").resolve()
    if not kept.exists():
        unfinished = Path(tempfile.mkdtemp(dir=kept.parent))
        write_study(unfinished)
        unfinished.rename(kept)
    from_bam(kept.glob("*.bam"), Path(temporary))
