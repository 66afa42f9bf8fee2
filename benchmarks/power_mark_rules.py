"""This script plants co-expression in the yeast study, and counts how often each test finds it."""

import numpy as np
import pandas as pd
from harness import SHARED

from regulens import load_project
from regulens.analyses.mark_rules.combinations import targets

SIZES = (30, 100, 300)
SHARES = (0.02, 0.05, 0.1, 0.2)
REPEATS = 10

yeast = load_project(SHARED / "studies/yeast.toml").mark_rules
real = yeast.snapshot()
yeast.update(min_ec=real.ec_threshold, random_sets=100, permutations=40)
everything = yeast.copy()
everything.update(min_confidence=0, prune="none")
candidates = everything.rules.query("holds_in_genes and q_coexpressed > 0.5")
random = np.random.default_rng(0)
rows = []
for _ in range(REPEATS):
    # One rule of each size is planted at a time, each with a programme of its own.
    rules = [
        random.choice(candidates.query("0.8 * @size <= genes_both <= 1.2 * @size")["rule"])
        for size in SIZES
    ]
    programmes = random.normal(size=(len(SIZES), len(real.profiles.conditions)))
    programmes /= np.linalg.norm(programmes, axis=1, keepdims=True)
    for share in SHARES:
        z = real.profiles.z.copy()
        for rule, programme in zip(rules, programmes, strict=True):
            fits = targets(real.states, real.states.parse(rule))
            z[fits] = np.sqrt(1 - share) * z[fits] + np.sqrt(share) * programme
        yeast.update(expression=pd.DataFrame(z, real.profiles.genes), hypotheses=rules)
        rows.append(yeast.hypotheses.assign(size=SIZES, share=share))

table = pd.concat(rows).assign(by_p_corrected=lambda table: table["p_corrected"] <= 0.05)
print(f"Planted rules that are found, of {REPEATS}:")
print(table.groupby(["share", "size"])[["coexpressed", "by_p_corrected"]].sum().unstack())
