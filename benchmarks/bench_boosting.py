"""This suite times `regulens run` on tissue specificity, with its report and no track read before.

A genome's genes do not grow tenfold, so the larger job has ten times the marks.
"""

import os
import tempfile
from itertools import repeat
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import pybigtools
from harness import SEED, duration, report, run_command

from regulens import TissueSpecificity

N_GENES, USUAL_MARKS, MOST_MARKS = 20_000, 4, 39
SPACING, BIN = 5000, 200  # bp between the simulated genes, and in a bin of their tracks
random = np.random.default_rng(SEED)


def write_inputs(folder, n_genes, n_marks):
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
        pybigtools.open(str(folder / f"H3K{mark + 10}ac.bw"), "w").write({"chr1": size}, rows)


def compile_kernels():
    """Train a tiny model, so that the timed runs find the compiled code on disk."""
    genes = [f"gene{number}" for number in range(40)]
    features = pd.DataFrame(random.random((40, 2)), genes, ["a", "b"])
    lists = {"specific_genes": genes[:20], "housekeeping_genes": genes[20:]}
    return TissueSpecificity(feature_table=features, replicates=1, **lists).performance


def whole_run(folder, n_marks):
    """Report the time of a run on the first marks, and the memory of its largest process."""
    tracks = sorted(path.name for path in folder.glob("*.bw"))[:n_marks]
    project = folder / "study.toml"
    project.write_text(
        f'format = 1\n[tissue_specificity]\ntracks = {tracks}\ngenes = "genes.bed"\n'
        'cpg_islands = "islands.bed"\natlas = "atlas.tsv"\ntissue = "tissue0"\n'
    )
    os.environ["REGULENS_CACHE"] = str(folder / f"cache{n_marks}")
    start = perf_counter()
    peak = run_command(project)
    wall = perf_counter() - start
    work = f"Tissue specificity, {N_GENES:,} genes × {n_marks} bigWigs: `regulens run`"
    report(work, f"{duration(wall)}, {peak:.2f} GB", "under 60 s", wall < 60)


compile_kernels()
with tempfile.TemporaryDirectory() as name:
    write_inputs(Path(name), N_GENES, MOST_MARKS)
    for count in (USUAL_MARKS, MOST_MARKS):
        whole_run(Path(name), count)
