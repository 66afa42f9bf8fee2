"""The test of whether a rule is special to co-expressed genes, on simulated genes."""

import numpy as np
import pandas as pd
import pytest

from regulens import MarkRules
from regulens.analyses.mark_rules.combinations import targets
from regulens.analyses.mark_rules.itemsets import NO_ITEM, find_splits, items_of
from regulens.analyses.mark_rules.side_draws import in_blocks, plan_draws, score_random_sets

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


def test_the_defaults_list_a_planted_rule():
    """Among the transactions, its confidence is near 1/2 and its lift is below 1."""
    random = np.random.default_rng(0)
    marks, expression = study(random)
    is_high = marks > marks.quantile(0.6)
    expression[is_high["b"] & is_high["c"]] += random.normal(size=30)
    rules = MarkRules(marks=marks, expression=expression, random_sets=500, permutations=20).rules
    rule = rules.set_index("rule").loc["b[+] -> c[+]"]
    assert rule["significant"]
    assert rule["confidence"] < 0.6
    assert rule["lift"] < 1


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


def test_random_sets_have_the_mean_and_variance_of_plain_draws():
    """The sides differ in size, and a set has few, half or nearly all of its side's genes."""
    random = np.random.default_rng(0)
    snapshot = analysis_of(*study(random)).snapshot()
    combinations, z = snapshot.all_combinations, snapshot.profiles.z
    sides = np.repeat(np.argsort(combinations.n_genes)[[-30, 0, 40]], 3)
    sizes = (combinations.n_genes[sides] * np.tile([0.9, 0.25, 0.5], 3)).astype(np.int32)
    draws, place = plan_draws(combinations, sides, sizes)
    moments, counts = score_random_sets(draws, combinations.states.bits, in_blocks(z), 2001, random)
    assert counts.sum() == 2001 * len(sides)
    for side, size, (mean, variance) in zip(sides, sizes, moments[place], strict=True):
        items = combinations.items[side]
        own = z[targets(combinations.states, tuple(items[items != NO_ITEM]))]
        sets = own[random.random((2000, len(own))).argsort()[:, :size]]
        ec = (np.square(sets.sum(axis=1)).sum(axis=1) - size) / (size * (size - 1))
        assert mean == pytest.approx(ec.mean(), abs=0.12 * ec.std())
        assert variance == pytest.approx(ec.var(), rel=0.25)
