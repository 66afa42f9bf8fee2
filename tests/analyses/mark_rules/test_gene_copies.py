"""Families of near-identical genes count once, on simulated genes."""

import numpy as np
import pandas as pd
import pytest

from regulens import MarkRules

QUICK = {"random_sets": 300, "permutations": 20}


def with_families(random, noise, n_marks=5, n_conditions=30):
    """Simulate 600 genes that are not co-expressed, and add nine copies of each of the first 15."""
    levels = random.normal(size=(600, n_marks))
    levels[:, 1:] += random.normal(size=(600, 1))
    rows = np.append(np.arange(600), np.repeat(np.arange(15), 9))
    marks = pd.DataFrame(levels[rows]).add_prefix("m").add_prefix("g", axis=0)
    expression = pd.DataFrame(random.normal(size=(600, n_conditions))[rows], marks.index)
    return {
        "marks": marks + random.normal(0, noise, marks.shape),
        "expression": expression + random.normal(0, 2 * noise, expression.shape),
    }


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0, 0.1])
def test_families_are_not_taken_for_coexpression(noise):
    random = np.random.default_rng(0)
    runs = [MarkRules(**with_families(random, noise), **QUICK) for _ in range(20)]
    assert sum(run.rules["significant"].any() for run in runs) <= 3


@pytest.mark.parametrize(("transactions", "noise"), [("combinations", 0.02), ("genes", 0)])
def test_copies_count_once_and_stay_in_lists(transactions, noise):
    tables = with_families(np.random.default_rng(0), noise)
    analysis = MarkRules(**tables, transactions=transactions, permutations=0, random_sets=300)
    rule = "m1[+] -> m2[+]"
    counts, snapshot = analysis.evaluate(rule).iloc[0], analysis.snapshot()
    is_high = tables["marks"] > tables["marks"].quantile(0.6)
    fitting = is_high.index[is_high["m1"] & is_high["m2"]]
    assert counts["genes"] == 600
    assert list(snapshot.picked(rule)["gene"]) == list(fitting)
    assert counts["genes_both"] < len(fitting)
    assert len(snapshot.universe) == 735
    assert any("135 genes" in notice for notice in snapshot.notices)


def with_silent_genes(levels):
    return levels.mul(levels["m0"] > -0.5, axis=0) + 0.0  # the sum turns -0 into 0


@pytest.mark.parametrize("coarse", [np.sign, np.round, with_silent_genes])
def test_genes_that_share_common_values_are_no_copies(coarse):
    marks = coarse(with_families(np.random.default_rng(0), 0)["marks"][:600])
    assert marks.duplicated().sum() > 50
    assert len(MarkRules(marks=marks, transactions="genes").snapshot().source.has_item) >= 594


def test_a_large_family_is_not_taken_for_chance():
    tables = with_families(np.random.default_rng(0), 0)
    rows, random = np.append(np.arange(600), np.zeros(50, int)), np.random.default_rng(1)
    for name, table in tables.items():
        noise = random.normal(0, 0.02, (650, table.shape[1]))
        tables[name] = table.iloc[rows].set_axis([f"g{row}" for row in range(650)]) + noise
    assert len(MarkRules(**tables).snapshot().profiles.genes) == 600


def test_few_marks_and_conditions_make_hardly_any_copies_by_chance():
    tables = with_families(np.random.default_rng(0), 0, n_marks=2, n_conditions=3)
    analysis = MarkRules(**{name: table[:600] for name, table in tables.items()})
    assert len(analysis.snapshot().profiles.genes) >= 594
