"""This suite times tissue specificity: whole runs, and its boosting against two peers."""

import os
import tempfile
from itertools import repeat
from pathlib import Path
from time import perf_counter

import lightgbm
import numpy as np
import pandas as pd
import pybigtools
import xgboost
from harness import (
    SEED,
    duration,
    report,
    report_memory,
    report_ratio,
    report_time,
    run_command,
    side_by_side,
    study,
    typical,
)

from regulens.analyses.core.work import child_generator
from regulens.analyses.tissue_specificity.boosting import bin_features
from regulens.analyses.tissue_specificity.scoring import auc
from regulens.analyses.tissue_specificity.validation import (
    Cohort,
    Training,
    cross_validate,
    draw_split,
)

REPLICATES = range(8)
SPACING, BIN = 5000, 200  # bp between the simulated genes, and in a bin of their tracks
random = np.random.default_rng(SEED)
labels = np.arange(900) % 2
noise = random.normal(size=(900, 1040))
effects = random.normal(0, 0.12, 1040)
values = (noise + labels[:, None] * effects).astype(np.float32)
rows = np.arange(900)
cohort = Cohort("all", rows, labels, groups=rows, strata=np.zeros(900, int))
mean_aucs = {}  # by tool, to check that all of them do the same job


def with_regulens():
    training = Training(rounds=100, shrinkage=0.1, folds=5, seed=0)
    runs = cross_validate(bin_features(values).codes, cohort, training, REPLICATES)
    mean_aucs["regulens"] = np.mean([auc(labels, scores) for scores in runs.scores])


def with_peer(name, predict):
    """Cross-validate another tool on the folds that regulens uses."""
    aucs = []
    for replicate in REPLICATES:
        _, folds = draw_split(cohort, 5, child_generator(0, "all", replicate))
        scores = np.empty(900)
        for fold in range(5):
            is_test = folds == fold
            scores[is_test] = predict(values[~is_test], labels[~is_test], values[is_test])
        aucs.append(auc(labels, scores))
    mean_aucs[name] = np.mean(aucs)


def by_xgboost(train, train_labels, test):
    options = {
        "objective": "binary:logistic",
        "max_depth": 1,
        "eta": 0.1,
        "max_bin": 32,
        "nthread": 1,
    }
    data = xgboost.QuantileDMatrix(train, train_labels, max_bin=32, nthread=1)
    return xgboost.train(options, data, 100).inplace_predict(test)


def by_lightgbm(train, train_labels, test):
    options = {
        "objective": "binary",
        "num_leaves": 2,
        "max_bin": 32,
        "num_threads": 1,
        "verbose": -1,
    }
    return lightgbm.train(options, lightgbm.Dataset(train, train_labels), 100).predict(
        test, num_threads=1
    )


def write_study(folder, n_genes, n_marks=39):
    """Simulate genes, an atlas and bigWigs whose peaks follow expression and specificity."""
    starts = 60_000 + SPACING * np.arange(n_genes)
    names = [f"gene{number}" for number in range(n_genes)]
    size = int(starts[-1]) + 60_000
    (folder / "genes.bed").write_text(
        "".join(
            f"chr1\t{start}\t{start + length}\t{name}\t0\t+\t{start}\t{start + length}\t0\t2"
            f"\t200,300\t0,{length - 300}\n"
            for start, name, length in zip(
                starts, names, random.integers(800, 2800, n_genes), strict=True
            )
        )
    )
    islands = starts[random.random(n_genes) < 0.6]
    (folder / "islands.bed").write_text(
        "".join(f"chr1\t{at - 300}\t{at + 300}\n" for at in islands)
    )
    level, spread = random.normal(2, 1, n_genes), random.uniform(0.1, 2, n_genes)
    atlas = np.exp(level[:, None] + spread[:, None] * random.normal(size=(n_genes, 30)))
    table = pd.DataFrame(atlas, pd.Index(names, name="gene")).add_prefix("tissue")
    table.to_csv(folder / "atlas.tsv", sep="\t", float_format="%.3f")
    edges = range(0, size + 1, BIN)
    for mark in range(n_marks):
        rate = np.full(size // BIN, 2.0)
        height = np.exp(random.normal(0, 0.2, 2) @ [level, spread] + random.normal(1, 0.7, n_genes))
        rate[starts[:, None] // BIN + np.arange(-2, 6)] += height[:, None]
        values = random.poisson(rate).astype(float).tolist()
        rows = zip(repeat("chr1"), edges, edges[1:], values, strict=False)
        pybigtools.open(str(folder / f"H3K{mark + 1}ac.bw"), "w").write({"chr1": size}, rows)
    (folder / "study.toml").write_text(
        'format = 1\n[tissue_specificity]\ntracks = "*.bw"\ngenes = "genes.bed"\n'
        'cpg_islands = "islands.bed"\natlas = "atlas.tsv"\ntissue = "tissue0"\n'
    )
    return folder / "study.toml"


def whole_run(n_genes):
    """Report the time and memory of `regulens run` with its report, with no track read before."""
    with tempfile.TemporaryDirectory() as folder:
        project = write_study(Path(folder), n_genes)
        os.environ["REGULENS_CACHE"] = folder
        start = perf_counter()
        peak = run_command(project)
        wall = perf_counter() - start
        del os.environ["REGULENS_CACHE"]
    work = f"Tissue specificity, {n_genes:,} genes × 39 bigWigs: `regulens run`"
    report(work, f"{duration(wall)}, {peak:.2f} GB", "under 60 s", wall < 60)


peers = {
    "XGBoost": lambda: with_peer("XGBoost", by_xgboost),
    "LightGBM": lambda: with_peer("LightGBM", by_lightgbm),
}
times = side_by_side({"regulens": with_regulens} | peers, 1)
assert np.ptp(list(mean_aucs.values())) < 0.02, mean_aucs
report_ratio("8 × 5-fold cross-validation, 900 × 1,040", times, 4)
report_memory("The same, with the peers", 1)
report_time("`regulens run gm12878.toml`", typical(lambda: run_command(study("gm12878")), 1))
whole_run(2000)
whole_run(20_000)
