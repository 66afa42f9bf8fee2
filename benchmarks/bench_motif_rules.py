"""This suite times motif rules on real studies, through Python and the command line."""

from functools import partial
from statistics import median

import numpy as np
from harness import (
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
