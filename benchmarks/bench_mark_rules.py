"""This script times the mining of mark rules against pyfim, and the pipeline on the yeast study."""

from time import process_time

import fim
import numpy as np
import pandas as pd
from harness import (
    SEED,
    SHARED,
    duration,
    moves,
    report,
    report_memory,
    report_ratio,
    report_time,
    run_command,
    seconds,
    side_by_side,
    study,
    threads,
    typical,
)

from regulens import MarkRules, load_project
from regulens.analyses.core.memory import MEMORY

random = np.random.default_rng(SEED)


def simulated_marks(rows, marks):
    """Simulate the levels of marks that go together."""
    noise = random.normal(size=(rows, marks))
    levels = noise + random.normal(size=(rows, 3)) @ random.normal(0, 0.6, (3, marks))
    return pd.DataFrame(levels).add_prefix("m").add_prefix("g", axis=0)


def simulated_study(n_genes):
    """Simulate 12 marks and 40 conditions, with three groups of genes that stand out in both."""
    marks = simulated_marks(n_genes, 12)
    expression = pd.DataFrame(random.normal(size=(n_genes, 40)), marks.index).add_prefix("c")
    for _ in range(3):
        is_member = random.random(n_genes) < 1 / 30
        marks.iloc[is_member, random.choice(12, 3, replace=False)] += random.choice([-3, 3], 3)
        expression[is_member] += random.normal(0, 0.7, 40)
    return MarkRules(marks=marks, expression=expression)


def whole_job(n_genes):
    """Report the time and memory of the rules with both slow tests, under default settings."""
    analysis = simulated_study(n_genes)
    start = process_time()
    wall = seconds(lambda: analysis.rules)
    cpu = process_time() - start
    assert analysis.rules["p_corrected"].notna().any()  # without rules, nothing is permuted
    work = f"Mark rules, {n_genes:,} genes × 12 marks × 40 conditions, 1,000 permutations"
    n_combinations = len(analysis.combinations)
    report(work, f"{duration(wall)}; {duration(cpu)} of CPU for {n_combinations:,} combinations")
    report_memory("The same", 1)


def compare(rows, marks, support, max_items):
    """Time the rules of simulated marks through the public API, against pyfim's algorithms."""
    settings = {
        "marks": simulated_marks(rows, marks),
        "transactions": "genes",
        "prune": "none",
        "min_support": support,
        "min_confidence": 0.8,
        "min_lift": 0,
        "max_items": max_items,
    }
    has_item = MarkRules(**settings).snapshot().all_states.has_item
    lists = [np.flatnonzero(row).tolist() for row in has_item]
    n_rules = {}

    def with_regulens():
        MEMORY.clear()
        n_rules["regulens"] = len(MarkRules(**settings).rules)

    def with_pyfim(algorithm):
        options = {"supp": -support, "conf": 80, "zmin": 2, "mode": "o", "report": "abhl"}
        if max_items:
            options["zmax"] = max_items
        n_rules[algorithm] = len(getattr(fim, algorithm)(lists, target="r", **options))

    peers = {
        f"pyfim {name}": lambda name=name: with_pyfim(name)
        for name in ("eclat", "fpgrowth", "apriori")
    }
    with threads(1):
        times = side_by_side({"regulens": with_regulens} | peers, 3)
    assert len(set(n_rules.values())) == 1, n_rules
    fastest = min(peers, key=times.get)
    work = f"Mine {rows:,} × {2 * marks} items, {n_rules['regulens']:,} rules"
    report_ratio(work, {name: times[name] for name in ("regulens", fastest)}, 3)


def files_to_transactions():
    """Go from the yeast study's files to its transactions, with nothing remembered."""
    MEMORY.clear()
    marks = f"mark_rules.marks={SHARED / 'data/yeast/marks_11.tsv.gz'}"
    analysis = load_project(study("yeast"), [marks]).mark_rules
    _ = analysis.combinations
    return analysis


report_time("Yeast, 11 marks: files to transactions", typical(files_to_transactions, 3), 2)
yeast = files_to_transactions()
yeast.update(**{name: MarkRules.param[name].default for name in ("min_confidence", "min_lift")})
_ = yeast.rules
for name, values in (
    ("min_support", range(6, 12)),
    ("min_confidence", np.linspace(0.3, 0.8, 6)),
    ("min_lift", np.linspace(1, 2, 6)),
):
    report_time(f"Yeast, 11 marks: `{name}`", moves(yeast, name, values, lambda: yeast.rules), 0.05)
report_memory("Yeast, 11 marks, 1,000 permutations", 1)
report_time("Yeast: `regulens run`", typical(lambda: run_command(study("yeast")), 1))
whole_job(2000)
whole_job(20_000)
for case in (
    (1000, 11, 5, None),
    (9000, 22, 70, 5),
    (30_000, 32, 500, 4),
    (200_000, 12, 1000, None),
):
    compare(*case)
