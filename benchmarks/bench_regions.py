"""This suite times region selection on a simulated tensor, and on the mouse study."""

import numpy as np
from harness import (
    SEED,
    moves,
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

random = np.random.default_rng(SEED)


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


on_a_tensor()
report_time("`regulens run mouse.toml`", typical(lambda: run_command(study("mouse")), 1))
