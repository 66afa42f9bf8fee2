"""The test of whether a rule is special to co-expressed genes, on simulated genes."""

import numpy as np
import pandas as pd
import pytest

from regulens import MarkRules
from regulens.analyses.mark_rules.itemsets import NO_ITEM, find_splits, items_of

GENES = [f"g{number}" for number in range(1000)]


def study(random):
    """The marks b to e go together, and a is independent of them."""
    levels = random.normal(size=(len(GENES), 5))
    levels[:, 1:] += random.normal(size=(len(GENES), 1))
    programmes = random.normal(size=(len(GENES), 2)) @ random.normal(size=(2, 30))
    expression = 0.5 * programmes + random.normal(size=programmes.shape)
    return pd.DataFrame(levels, GENES, list("abcde")), pd.DataFrame(expression, GENES)


def analysis_of(marks, expression, **settings):
    lenient = {
        "random_sets": 500,
        "permutations": 20,
        "min_confidence": 0,
        "min_lift": 0,
        "prune": "none",
    }
    return MarkRules(marks=marks, expression=expression, **lenient | settings)


def test_coexpression_that_one_mark_brings_is_credited_to_no_rule():
    random, called, by_paper = np.random.default_rng(0), 0, 0
    for _ in range(20):
        marks, expression = study(random)
        expression[marks["a"] > marks["a"].quantile(0.6)] += random.normal(size=30)
        rules = analysis_of(marks, expression).rules
        by_paper += len(rules.query("holds_in_genes and p_corrected <= 0.05")) > 0
        called += rules["significant"].any()
    assert called <= 3 < by_paper


def test_coexpression_that_needs_both_sides_is_found():
    random = np.random.default_rng(0)
    marks, expression = study(random)
    is_high = marks > marks.quantile(0.6)
    expression[is_high["b"] & is_high["c"]] += 0.7 * random.normal(size=30)
    analysis = analysis_of(marks, expression)
    assert analysis.rules.set_index("rule").loc["b[+] -> c[+]", "significant"]
    passenger = analysis.evaluate("b[+] & c[+] -> d[+]").iloc[0]
    assert (passenger["holds_in_genes"], passenger["coexpressed"]) == (True, False)


def test_every_rule_is_found_among_the_splits_in_any_order():
    combinations = analysis_of(*study(np.random.default_rng(0))).snapshot().all_combinations
    tree, splits = combinations.tree, combinations.splits
    rules = np.flatnonzero(splits.rest > 0)
    antecedents = items_of(splits, splits.rest[rules])[:, ::-1]
    assert (find_splits(tree, splits, antecedents, splits.item[rules]) == rules).all()
    rare = np.array([[2, 5, 6, 9], [2, NO_ITEM, NO_ITEM, NO_ITEM]])
    assert find_splits(tree, splits, rare, np.array([0, 99])).tolist() == [-1, -1]


@pytest.mark.parametrize("settings", [{"permutations": 0}, {"seed": 4242}])
def test_untested_rules_are_blank(settings):
    snapshot = analysis_of(*study(np.random.default_rng(1)), min_ec=0, **settings).snapshot()
    rules = snapshot.rules_so_far()
    assert rules[["q_coexpressed", "coexpressed", "significant"]].isna().all(axis=None)
    holding = rules["holds_in_genes"].sum()
    assert holding
    assert f"{holding} true among genes → co-expression not tested" in snapshot.funnel(wait=False)
    assert snapshot.rules["significant"].isna().all() == (snapshot.permutations == 0)


def test_a_rule_of_too_few_genes_is_not_tested():
    analysis = analysis_of(*study(np.random.default_rng(0)))
    rule = analysis.evaluate("a[+] & b[+] & c[-] & d[+] -> e[-]").iloc[0]
    assert rule["genes_both"] < 20
    assert rule[["q_coexpressed", "significant"]].isna().all()
