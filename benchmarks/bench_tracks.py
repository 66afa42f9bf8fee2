"""This suite times reading tracks, against deepTools 4 if it is on PATH (it needs Python 3.12).

regulens is timed through `check()`, which reads an analysis's inputs, with an empty cache.
"""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pybigtools
from harness import SEED, report_ratio, report_time, seconds, side_by_side, threads, typical

from regulens import Biclusters, RegionSelection
from regulens.analyses.core.memory import MEMORY

SIZES = {"chr1": 60_000_000, "chr2": 40_000_000}
N_LOCI, N_TRACKS, MILLIONS_OF_READS = 20_000, 16, 50
MATRIX_COMMAND = (
    "computeMatrix reference-point -S 0.bw 1.bw -R loci.bed -a 2400 -b 2400 -bs 200"
    " --missingDataAsZero -p 1 -o matrix.gz"
)
SUMMARY_COMMAND = "multiBigwigSummary bins -b 0.bw 1.bw -bs 1000 -p 1 -o summary.npz"
random = np.random.default_rng(SEED)


def write_track(path):
    def rows():
        for chrom, size in SIZES.items():
            values = random.poisson(1.5, size // 100)
            for step in np.flatnonzero(values).tolist():
                yield chrom, 100 * step, 100 * step + 100, float(values[step])

    pybigtools.open(str(path), "w").write(SIZES, rows())
    return path


def bed_text(n_rows, width):
    starts = random.choice(SIZES["chr1"] - 20_000, n_rows, replace=False) + 10_000
    rows = pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + width})
    return rows.to_csv(sep="\t", header=False, index=False)


def read(kind, n_threads=1, **settings):
    MEMORY.clear()
    with tempfile.TemporaryDirectory() as cache, threads(n_threads):
        os.environ["REGULENS_CACHE"] = cache
        kind(**settings).check()


def compare(work, own, command, folder, factor):
    program, *options = command.split()
    if not shutil.which(program):
        report_time(f"{work} (deepTools is not on PATH)", typical(own, 2))
        return
    peer = partial(subprocess.run, [program, *options], cwd=folder, check=True, capture_output=True)
    report_ratio(work, side_by_side({"regulens": own, f"`{program}`": peer}, 1), factor)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    paths = [write_track(folder / f"{number}.bw") for number in range(N_TRACKS)]
    loci = folder / "loci.bed"
    loci.write_text(bed_text(N_LOCI, 1))

    shape = {"upstream": 2400, "downstream": 2400, "bin_size": 200}
    windows = partial(read, Biclusters, loci=loci, tracks={"a": paths[0], "b": paths[1]}, **shape)
    compare(f"{N_LOCI:,} windows from 2 bigWigs", windows, MATRIX_COMMAND, folder, 3)

    tiles = partial(read, RegionSelection, tracks=paths[:2], bin_size=1000)
    compare("100,000 tiles from 2 bigWigs", tiles, SUMMARY_COMMAND, folder, 10)

    both = {"two": partial(tiles, 2, tracks=paths), "one thread": partial(tiles, 1, tracks=paths)}
    report_ratio(f"Two threads: tiles from {N_TRACKS} bigWigs", side_by_side(both, 3), 1.7)

    reads = folder / "reads.bed"
    with reads.open("w") as file:
        file.writelines([bed_text(1_000_000, 50)] * MILLIONS_OF_READS)
    taken = seconds(partial(tiles, tracks=[reads], chrom_sizes=SIZES))
    report_time(f"Depth of {MILLIONS_OF_READS} million unsorted reads in BED", taken)
