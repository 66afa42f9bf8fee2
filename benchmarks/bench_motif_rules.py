"""This suite times motif rules on real studies, through Python and the command line."""

from functools import partial
from statistics import median

import numpy as np
from harness import (
    SEED,
    moves,
    peak_memory,
    report,
    report_time,
    run_command,
    seconds,
    study,
    typical,
)

from regulens import load_project
from regulens.analyses.core.memory import MEMORY
from regulens.analyses.motif_rules.window_search import grid_edges, search_windows


def from_files():
    MEMORY.clear()
    return load_project(study("worm")).motif_rules.findings


report_time("Worm: files to findings", typical(from_files, 3))
report_time("Worm: `regulens run`", typical(lambda: run_command(study("worm")), 3))

heart = study("heart_limb"), "--set=motif_rules.motifs=jaspar2024:vertebrates"
report_time("Heart and limb × 879 motifs: `regulens run`", typical(lambda: run_command(*heart), 3))

worm = load_project(study("worm")).motif_rules
rows = f"{len(worm.rules):,} rules"
for label, name, values in (
    ("confidence", "min_confidence", np.linspace(0.1, 0.3, 8)),
    ("lift", "min_lift", np.linspace(0.5, 1.5, 8)),
    ("support", "min_support", [2, 3, 4, 5, 7, 8, 9]),
    ("Promoter window", "window", [(0, end) for end in range(420, 500, 10)]),
):
    taken = moves(worm, name, values, lambda: (worm.findings, worm.rules))
    report_time(f"Worm, {rows}: {label}", taken)

for label, text in (("a rule's window", "{} -> ADL"), ("an edit of a pair", "ztf-6 > {} -> ADL")):
    texts = [text.format(f"hlh-2::hlh-4[0:{end}]") for end in range(200, 215)]
    report_time(f"Worm: {label}", median(seconds(partial(worm.evaluate, t)) for t in texts))

search = moves(worm, "permutations", range(1001, 1006), lambda: worm.hypotheses)
report_time("Worm: window search, 1,000 shuffles", search)
report("Worm: peak memory", f"{peak_memory():.2f} GB")

random, calls = np.random.default_rng(SEED), []
for _ in range(200):
    n_sites = random.poisson(0.25, 3000)
    keys = np.repeat(np.arange(3000), n_sites) * 1000 + random.integers(0, 500, n_sites.sum())
    expressed = random.random(3000) < np.where(n_sites, 0.3, 0.15)
    sites = np.divmod(np.unique(keys), 1000)
    found = search_windows(
        *sites, np.uint8(2) + expressed, grid_edges(500, 10), 6, "fisher", 1000, random
    )
    calls.append([found.p_search(), found.p_held_out, np.exp(np.nanmin(found.log_p))])
rates = (np.array(calls) <= 0.05).mean(axis=0)
report(
    "A real motif at random positions, 200 simulated trials: share with p ≤ 0.05",
    "`p_search` {:.1%}, held-out {:.1%}, the best window's plain p {:.1%}".format(*rates),
)
