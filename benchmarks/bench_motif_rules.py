"""This suite times motif rules on the worm study, through Python and the command line."""

from statistics import median

import numpy as np
from harness import (
    SEED,
    moves,
    report,
    report_memory,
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

worm = load_project(study("worm")).motif_rules
for prune in ("longer", "none"):
    worm.prune = prune
    rows = f"{len(worm.rules):,} rules"
    for label, name, values, limit in (
        ("confidence", "min_confidence", np.linspace(0.1, 0.3, 8), 0.05),
        ("lift", "min_lift", np.linspace(0.5, 1.5, 8), 0.05),
        ("support", "min_support", [2, 3, 4, 5, 7, 8, 9], 0.25),
        ("Promoter window", "window", [(0, end) for end in range(420, 500, 10)], 0.25),
    ):
        report_time(
            f"Worm, {rows}: {label}",
            moves(worm, name, values, lambda: (worm.findings, worm.rules)),
            limit,
        )


def edit(text):
    """Compute all that the page does for an edited rule."""
    now = worm.snapshot()
    rule = now.parse(text)
    for query in (now.measures, now.rule_genes, now.rule_sites, now.combined_effect):
        query(rule)


for label, text in (("a rule's window", "{} -> ADL"), ("an edit of a pair", "ztf-6 > {} -> ADL")):
    texts = [text.format(f"hlh-2::hlh-4[0:{end}]") for end in range(200, 215)]
    report_time(f"Worm: {label}", median(seconds(lambda t=t: edit(t)) for t in texts), 0.02)

worm.prune = "longer"
search = moves(worm, "permutations", range(1001, 1006), lambda: worm.hypotheses)
report_time("Worm: window search, 1,000 shuffles", search, 1)
report_memory("Worm", 1)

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
    "`p_search` about 5%",
)
