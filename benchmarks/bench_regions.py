"""This suite times region selection on simulated data, and on the mouse study."""

import subprocess
import sys

import numpy as np
import pandas as pd
from harness import (
    SEED,
    duration,
    moves,
    peak_memory,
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

random = np.random.default_rng(SEED)


def on_a_tensor():
    signal = random.standard_normal((3_000_000, 16, 2), np.float32)
    signal[np.repeat(random.random(300_000) < 0.05, 10), :, 0] += 2
    len(RegionSelection(signal=signal[:20_000], as_in_paper=True).regions)  # for the imports
    analysis = RegionSelection(signal=signal, as_in_paper=True)
    own = seconds(lambda: analysis.regions)
    sigmas = np.linspace(0.57, 0.69, 6)  # the background has 0.63 of the SD of these scores
    time = moves(analysis, "sigma", sigmas, lambda: analysis.regions)
    report_time(f"Regions as in the paper, {len(analysis.regions):,} selected: `sigma`", time, 0.1)
    report_memory("Regions as in the paper, 3,000,000 × 16 × 2, with the array itself", 1.5)
    # The peer computes only the HOSVD, with no iterations after it, as our own call does.
    peer = seconds(lambda: tucker(signal, rank=[32, 16, 2], init="svd", n_iter_max=0))
    times = {"regulens": own, "`tucker`": peer}
    report_ratio("Regions as in the paper, from that array to the table", times, 2)


def on_counts(n_bins):
    """Time the default model on three replicates of simulated counts, in a process of its own."""
    rate = 10 * np.repeat(np.where(random.random(n_bins // 10) < 0.02, 4, 1), 10)
    counts = {f"rep{n}": random.poisson(rate * random.gamma(10, 0.1, n_bins)) for n in (1, 2, 3)}
    start = np.arange(n_bins) % 100_000 * 1000
    chrom = pd.Series(np.arange(n_bins) // 100_000 + 1).map("chr{}".format)
    signal = pd.DataFrame(counts).assign(chrom=chrom, start=start, end=start + 1000)
    len(RegionSelection(signal=signal[:20_000]).domains)  # lets numba load
    time = seconds(lambda: RegionSelection(signal=signal).domains)
    report(f"Regions, {n_bins:,} bins × 3 samples", f"{duration(time)}, {peak_memory():.2f} GB")


if len(sys.argv) > 1:
    on_counts(int(sys.argv[1]))
else:
    for size in ("300000", "3000000"):
        subprocess.run([sys.executable, __file__, size], check=True)
    on_a_tensor()
    report_time("`regulens run mouse.toml`", typical(lambda: run_command(study("mouse")), 1))
