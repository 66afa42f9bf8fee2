"""This suite times motif rules at full size, from files to findings, under default settings.

The promoters are simulated, with the spread of GC that vertebrate ones have. Each group's genes
lean to a GC of their own, and a fifth of them get a site of one JASPAR motif.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from harness import SEED, duration, moves, peak_memory, report, report_time, study

from regulens import MotifRules, load_project
from regulens.data.motifs.reader import read_motifs
from regulens.data.source import Source

MOTIFS = "jaspar:vertebrates"
# Genes, bases in each, groups, and whether those overlap.
SIZES = [(20_000, 1000, 128, True), (200_000, 500, 10, False)]


def write_study(folder, n_genes, length, n_groups, is_overlapping):
    random = np.random.default_rng(SEED)
    gc = np.clip(random.normal(0.48, 0.08, n_genes), 0.25, 0.75)
    is_strong = random.random((n_genes, length), np.float32) < gc[:, None]
    codes = np.array([[0, 3], [1, 2]], np.uint8)[
        is_strong.view(np.uint8), random.integers(0, 2, is_strong.shape, np.uint8)
    ]
    leaning = np.outer(gc - 0.48, random.normal(0, 5, n_groups))
    leaning += random.logistic(size=leaning.shape)
    if is_overlapping:
        expressed = leaning + random.normal(-2, 2, (n_genes, 1)) > 0
    else:
        expressed = leaning == leaning.max(axis=1, keepdims=True)
    library = [motif for motif in read_motifs(Source(MOTIFS, MOTIFS)) if motif.width >= 8]
    for members, row in zip(expressed.T, random.choice(len(library), n_groups), strict=True):
        word = library[row].counts.argmax(axis=1)
        narrow = members & (expressed.sum(axis=1) <= 10)
        genes = np.flatnonzero(narrow & (random.random(n_genes) < 0.2))
        starts = random.integers(0, length - len(word), (len(genes), 1))
        codes[genes[:, None], starts + np.arange(len(word))] = word
    genes = [f"g{number}" for number in range(n_genes)]
    with (folder / "promoters.fa").open("w") as file:
        for gene, letters in zip(genes, np.frombuffer(b"ACGT", np.uint8)[codes], strict=True):
            file.write(f">{gene}\n{letters.tobytes().decode()}\n")
    calls = pd.DataFrame(expressed.astype(int), genes).add_prefix("type")
    calls.to_csv(folder / "expression.tsv", sep="\t", index_label="gene")


def report_filters(name, analysis):
    for setting, values in (
        ("min_confidence", np.linspace(0.05, 0.3, 6)),
        ("min_lift", np.linspace(0.5, 1.5, 6)),
        ("fdr", np.linspace(0.01, 0.2, 6)),
    ):
        taken = moves(analysis, setting, values, lambda: (analysis.findings, analysis.rules))
        report_time(f"{name}: `{setting}`", taken)


def time_study(folder, name):
    start = perf_counter()
    analysis = MotifRules(
        promoters=folder / "promoters.fa", motifs=MOTIFS, expression=folder / "expression.tsv"
    )
    n_findings = len(analysis.findings)
    measured = f"{duration(perf_counter() - start)}, {peak_memory():.2f} GB; {n_findings} findings"
    report(f"{name}: files to findings", measured)
    report_filters(name, analysis)


def time_peaks():
    analysis = load_project(study("heart_limb")).motif_rules
    analysis.motifs = "jaspar2024:vertebrates"
    name = f"{analysis.findings['n'][0]:,} heart and limb peaks × 879 motifs"
    for setting, values in (
        ("min_support", [6, 8, 10, 15, 20, 30, 50]),
        ("window", [(0, end) for end in range(200, 1500, 200)]),
    ):
        taken = moves(analysis, setting, values, lambda: analysis.findings)
        report_time(f"{name}: `{setting}`", taken)
    analysis.update(window=None, min_support=5)
    report_filters(name, analysis)


if len(sys.argv) > 1:  # a process of its own, so that its peak memory is the study's alone
    time_study(Path(sys.argv[1]), sys.argv[2])
else:
    time_peaks()
    for n_genes, length, n_groups, is_overlapping in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_study(Path(folder), n_genes, length, n_groups, is_overlapping)
            name = f"{n_genes:,} × {length:,} bp × JASPAR in pairs × {n_groups} groups"
            subprocess.run([sys.executable, __file__, folder, name], check=True)
