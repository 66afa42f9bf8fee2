"""This suite times region selection from simulated BAM files, beside MACS2, which must be on PATH.

The files take 0.8 GB, and 2 GB more while they are written. If `BENCH_FOLDER` names a folder, they
are kept there and used again.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from time import perf_counter, sleep

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pysam
from harness import SEED, moves, report, report_ratio, report_time

from regulens import RegionSelection

N_READS = 20_000_000
N_CHROMS, CHROM_SIZE = 24, 125_000_000
READ_LENGTH = 36
OWN_COMMAND = """
from pathlib import Path
from regulens import RegionSelection
analysis = RegionSelection(tracks=["chip.bam", "input.bam"])
Path("own.narrowPeak").write_text(analysis.snapshot().export("domains.narrowPeak"))
"""
MACS_COMMAND = "macs2 callpeak -t chip.bam -c input.bam -f BAM -g 3e9 --nomodel --extsize 200"

random = np.random.default_rng(SEED)


def sam_rows(chrom, starts):
    """Return single-end reads as the columns of SAM."""
    letters = np.frombuffer(b"ACGT", np.uint8)
    bases = letters[random.integers(4, size=(len(starts), READ_LENGTH), dtype=np.uint8)]
    columns = {
        "name": "r",
        "flag": pysam.FREVERSE * random.integers(2, size=len(starts)),
        "chrom": chrom,
        "position": starts + 1,
        "quality": 40,
        "cigar": f"{READ_LENGTH}M",
        "mate_chrom": "*",
        "mate_position": 0,
        "pair_length": 0,
        "bases": pd.array(bases.view(f"S{READ_LENGTH}").ravel().astype(str), dtype="str"),
        "base_qualities": "?" * READ_LENGTH,
    }
    return pa.Table.from_pandas(pd.DataFrame(columns))


def write_bam(path, folds):
    """Write sorted reads, whose density in each kb of each chromosome follows `folds`."""
    chroms = [f"chr{number + 1}" for number in range(N_CHROMS)]
    header = "@HD\tVN:1.6\tSO:coordinate\n"
    header += "".join(f"@SQ\tSN:{chrom}\tLN:{CHROM_SIZE}\n" for chrom in chroms)
    as_sam = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    sam = path.with_suffix(".sam")
    with sam.open("wb") as file:
        file.write(header.encode())
        for chrom, fold in zip(chroms, folds, strict=True):
            rate = fold * random.gamma(10, 0.1, len(fold)) * N_READS / folds.sum()
            starts = 1000 * np.repeat(np.arange(len(fold)), random.poisson(rate))
            starts = np.sort(starts + random.integers(960, size=len(starts)))
            pyarrow.csv.write_csv(sam_rows(chrom, starts), file, as_sam)
    pysam.view("--fast", "--bam", "-o", str(path), str(sam), catch_stdout=False)
    sam.unlink()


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
