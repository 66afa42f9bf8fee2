"""This suite times reading tracks, against deepTools 4 if it is on PATH (it needs Python 3.12)."""

import gzip
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pybigtools
from harness import SEED, report, report_ratio, report_time, seconds, side_by_side, threads

from regulens.analyses.core.track_set import open_tracks, read_means
from regulens.data.intervals.windows import around, tiles
from regulens.data.source import Source
from regulens.data.tracks.sheet import TrackSource
from regulens.data.tracks.signal import track_means

SIZES = {"chr1": 60_000_000, "chr2": 40_000_000}
random = np.random.default_rng(SEED)


def write_track(path):
    rows = (
        (chrom, start, start + 100, value)
        for chrom, size in SIZES.items()
        for start, value in zip(
            range(0, size, 100),
            random.poisson(1.5, size // 100).astype(float).tolist(),
            strict=True,
        )
        if value
    )
    pybigtools.open(str(path), "w").write(SIZES, rows)
    return path


def compare(work, paths, windows, command, their_values, factor):
    found = []

    def own():
        with threads(1):
            found[:] = read_means(open_tracks(TrackSource(paths), None), windows, is_cached=False)

    if not shutil.which(command[0]):
        report_time(f"{work} (deepTools is not on PATH)", side_by_side({"": own}, 2)[""])
        return
    peer = {f"`{command[0]}`": lambda: subprocess.run(command, check=True, capture_output=True)}
    times = side_by_side({"regulens": own} | peer, 1)
    np.testing.assert_allclose(found, their_values(), atol=1e-4)
    report_ratio(work, times, factor)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    paths = [write_track(folder / f"{number}.bw") for number in range(2)]
    centres = np.sort(random.choice(np.arange(10_000, 59_000_000), 20_000, replace=False))
    (folder / "loci.bed").write_text("".join(f"chr1\t{at}\t{at + 1}\n" for at in centres))
    command = [
        "computeMatrix",
        "reference-point",
        "-S",
        *paths,
        "-R",
        folder / "loci.bed",
        "-a",
        "2400",
        "-b",
        "2400",
    ]
    command += ["-bs", "200", "--missingDataAsZero", "-p", "1", "-o", folder / "matrix.gz"]

    def matrix():
        with gzip.open(folder / "matrix.gz", "rt") as file:
            values = pd.read_csv(file, sep="\t", header=None, skiprows=1).sort_values(1).iloc[:, 6:]
        return values.to_numpy().reshape(-1, 2, 24).swapaxes(0, 1).reshape(2, -1)

    windows = around(np.full(20_000, "chr1"), centres, np.zeros(20_000, bool), 2400, 200, 24, SIZES)
    compare("20,000 windows from 2 bigWigs", paths, windows, command, matrix, 3)

    command = [
        "multiBigwigSummary",
        "bins",
        "-b",
        *paths,
        "-bs",
        "1000",
        "-p",
        "1",
        "-o",
        folder / "t.npz",
    ]
    own_tiles = tiles(SIZES, 1000)

    # It averages over the covered bases alone, so only its shape can be compared.
    def summary():
        assert np.load(folder / "t.npz")["matrix"].shape == (own_tiles.first[-1], 2)
        return [
            pybigtools.open(str(p)).values("chr1", fillna=0).reshape(-1, 1000).mean(axis=1).tolist()
            + pybigtools.open(str(p))
            .values("chr2", fillna=0)
            .reshape(-1, 1000)
            .mean(axis=1)
            .tolist()
            for p in paths
        ]

    compare("100,000 tiles from 2 bigWigs", paths, own_tiles, command, summary, 10)

    def read_with(count, files):
        with threads(count):
            read_means(open_tracks(TrackSource(files), None), own_tiles, is_cached=False)

    for files in (paths, [shutil.copy(paths[0], folder / f"copy{n}.bw") for n in range(40)]):
        both = {"two": partial(read_with, 2, files), "one thread": partial(read_with, 1, files)}
        report_ratio(f"Two threads: tiles from {len(files)} bigWigs", side_by_side(both, 3), 1.7)

    starts = random.integers(0, 59_000_000, 1_000_000)
    block = pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 50}).to_csv(
        sep="\t", header=False, index=False
    )
    with (folder / "reads.bed").open("w") as file:
        file.writelines([block] * 50)
    time = seconds(lambda: track_means(Source(folder / "reads.bed"), own_tiles))
    report("Depth of 50,000,000 unsorted reads in BED", f"{time:.1f} s")
