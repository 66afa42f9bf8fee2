"""This script times the mining of mark rules against pyfim, and the pipeline on the yeast study."""

import fim
import numpy as np
import pandas as pd
from harness import (
    SEED,
    SHARED,
    moves,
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
from mlxtend.frequent_patterns import association_rules, fpgrowth

from regulens import load_project
from regulens.analyses.core.memory import MEMORY
from regulens.analyses.mark_rules.itemsets import items_of
from regulens.analyses.mark_rules.listing import list_mined
from regulens.analyses.mark_rules.mining import mine
from regulens.analyses.mark_rules.states import call_states
from regulens.data.tables.matrices import Matrix

random = np.random.default_rng(SEED)


def compare(rows, marks, support, max_items):
    """Time the mining of simulated states, against pyfim's three algorithms and mlxtend."""
    noise = random.normal(size=(rows, marks))
    levels = noise + random.normal(size=(rows, 3)) @ random.normal(0, 0.6, (3, marks))
    states = call_states(Matrix("", pd.DataFrame(levels).add_prefix("m"), ()), [], 40, 60)
    lists = [np.flatnonzero(row).tolist() for row in states.has_item]
    n_rules = {}

    def with_regulens():
        mined = mine(states.has_item, support, max_items)
        n_rules["regulens"] = len(list_mined(mined, mined.passing(0.8, 0), states).table)

    def to_measures():
        """Compute only what pyfim gives: items, counts and lift, but no text, p-value or order."""
        mined = mine(states.has_item, support, max_items)
        rules = mined.passing(0.8, 0)
        return items_of(mined.splits, mined.splits.rest[rules]), mined.counts_of(rules).lift

    def with_pyfim(algorithm):
        options = {"supp": -support, "conf": 80, "zmin": 2, "mode": "o", "report": "abhl"}
        if max_items:
            options["zmax"] = max_items
        n_rules[algorithm] = len(getattr(fim, algorithm)(lists, target="r", **options))

    def with_mlxtend():
        sets = fpgrowth(pd.DataFrame(states.has_item), (support - 0.5) / rows, max_len=max_items)
        rules = association_rules(sets, rows, min_threshold=0.8 - 1e-9, return_metrics=["lift"])
        n_rules["mlxtend"] = sum(len(items) == 1 for items in rules["consequents"])

    peers = {
        f"pyfim {name}": lambda name=name: with_pyfim(name)
        for name in ("eclat", "fpgrowth", "apriori")
    }
    with threads(1):
        times = side_by_side({"table": with_regulens, "measures": to_measures} | peers, 3)
    times["mlxtend"] = seconds(with_mlxtend)
    assert len(set(n_rules.values())) == 1, n_rules
    fastest = min(peers, key=times.get)
    work = f"Mine {rows:,} × {2 * marks} items, {n_rules['regulens']:,} rules"
    for version, words, factor in (
        ("measures", "to measures", 2),
        ("table", "to a finished table", 3),
    ):
        report_ratio(f"{work}, {words}", {name: times[name] for name in (version, fastest)}, factor)
    report_ratio("The same", {name: times[name] for name in ("table", "mlxtend")}, 100)


def files_to_transactions():
    """Go from the yeast study's files to its transactions, with nothing remembered."""
    MEMORY.clear()
    marks = f"mark_rules.marks={SHARED / 'data/yeast/marks_11.tsv.gz'}"
    analysis = load_project(study("yeast"), [marks]).mark_rules
    _ = analysis.combinations
    return analysis


report_time("Yeast, 11 marks: files to transactions", typical(files_to_transactions, 3), 2)
yeast = files_to_transactions()
_ = yeast.rules
for name, values in (
    ("min_support", range(6, 12)),
    ("min_confidence", np.linspace(0.6, 0.9, 6)),
    ("min_lift", np.linspace(1, 2, 6)),
):
    report_time(f"Yeast, 11 marks: `{name}`", moves(yeast, name, values, lambda: yeast.rules), 0.05)
report_memory("Yeast, 11 marks, 1,000 permutations", 1)
report_time("Yeast: `regulens run`", typical(lambda: run_command(study("yeast")), 1))
for case in (
    (1000, 11, 5, None),
    (6000, 26, 120, 5),
    (30_000, 12, 150, None),
    (200_000, 12, 1000, None),
):
    compare(*case)
