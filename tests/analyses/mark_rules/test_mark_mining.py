from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, fisher_exact

from regulens import InputError, MarkRules


def on_genes(signs, **settings):
    """Mark rules on a gene × mark table of 1, 0 and -1, with genes added to centre each mark."""
    signs = np.vstack([signs, np.zeros((len(signs) + 1, np.shape(signs)[1]))])
    marks = pd.DataFrame(signs, index=[f"g{i}" for i in range(len(signs))]).add_prefix("m")
    return MarkRules(
        marks=marks, transactions="genes", high_percentile=50, low_percentile=50, **settings
    )


def as_sets(rules):
    return {
        (frozenset(rule.antecedent.split(" & ")), rule.consequent): rule
        for rule in rules.itertuples()
    }


def transactions(analysis):
    snapshot = analysis.snapshot()
    labels = np.array(snapshot.all_states.labels)
    return [frozenset(labels[row].tolist()) for row in snapshot.source.has_item]


@given(
    st.lists(
        st.lists(st.sampled_from([1, 1, 0, -1]), min_size=4, max_size=4), min_size=6, max_size=20
    ),
    st.integers(1, 4),
    st.sampled_from(["0", "0.5", "0.8", "1"]),
    st.sampled_from(["0", "3", "4.5"]),
    st.sampled_from([None, 2, 3]),
    st.sampled_from(["none", "longer", "both"]),
)
def test_rules_and_pruning_equal_brute_force(signs, support, confidence, lift, most, prune):
    thresholds = {"min_confidence": float(confidence), "min_lift": float(lift)}
    analysis = on_genes(signs, min_support=support, max_items=most, prune=prune, **thresholds)
    snapshot = analysis.snapshot()
    rows = transactions(analysis)

    def count(*items):
        return sum(row.issuperset(items) for row in rows)

    passed, p_genes = {}, {}
    for size in range(1, most or 4):
        for left, right in product(
            combinations(snapshot.all_states.labels, size),
            snapshot.all_states.labels,
        ):
            if len({item[:2] for item in (*left, right)}) <= size or count(*left) < support:
                continue
            a, c, both, key = (
                count(*left),
                count(right),
                count(*left, right),
                (frozenset(left), right),
            )
            table = [[both, a - both], [c - both, len(rows) - a - c + both]]
            p_genes[key] = fisher_exact(table, "greater").pvalue if both >= support else 1.0
            share = Fraction(both, a)
            if (
                both >= support
                and share >= Fraction(confidence)
                and share * len(rows) / c >= Fraction(lift)
            ):
                passed[key] = (share, fisher_exact(table).pvalue)
    expected = {
        (left, right)
        for (left, right), (share, _) in passed.items()
        if not any(
            (prune != "none" and other < left and rival >= share)
            or (prune == "both" and other > left and rival > share)
            for (other, same), (rival, _) in passed.items()
            if same == right
        )
    }
    found = as_sets(analysis.rules)
    assert set(found) == expected
    q_genes = dict(zip(p_genes, false_discovery_control([*p_genes.values()] or [1]), strict=False))
    for key, rule in found.items():
        assert (rule.p_value, rule.q_genes) == pytest.approx((passed[key][1], q_genes[key]))


@pytest.mark.parametrize(("rows", "marks", "support"), [(60, 6, 3), (700, 40, 40), (9000, 9, 150)])
def test_rules_equal_pyfims(peer, rows, marks, support):
    random = np.random.default_rng(rows)
    signs = np.sign(np.round(random.normal(size=(rows, marks)) + random.normal(size=(rows, 1)) / 2))
    analysis = on_genes(signs, min_support=support, min_confidence=0.5, min_lift=0, prune="none")
    theirs = peer("fim").arules(
        transactions(analysis), supp=-support, conf=50, zmin=2, mode="o", report="ab"
    )
    expected = {(frozenset(left), right): (both, a) for right, left, both, a in theirs}
    assert {k: (r.n_both, r.n_antecedent) for k, r in as_sets(analysis.rules).items()} == expected
    assert 0.5 in set(analysis.rules["confidence"])
    assert support in set(analysis.rules["n_both"])


def test_forty_high_marks_stop_at_the_limit_and_work_with_a_limit_on_items():
    analysis = on_genes(np.ones((30, 40)), min_support=1)
    with pytest.raises(InputError, match=r"the limit\. Set max_items"):
        _ = analysis.rules
    analysis.max_items = 3
    assert len(analysis.rules) == 40 * 39
    assert any("leave no gene in m0[-]" in notice for notice in analysis.notices)


def test_states_are_strict_and_a_missing_value_has_none():
    marks = pd.DataFrame({"a": [1, 2, 3, 4, 5, 6, None], "b": 1.0}, index=list("abcdefg"))
    states = MarkRules(marks=marks, transactions="genes").snapshot().all_states
    assert states.has_item[:, :2].T.tolist() == [[0, 0, 0, 0, 1, 1, 0], [1, 1, 0, 0, 0, 0, 0]]
    assert "b[+], b[-]" in states.notices[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m0 -> m1[+]", "Give 'm0' a state"),
        ("m0[+] > m2[+] -> m1[+]", "joined by '&'"),
        ("m0[+] -> m0[-]", "each mark only once"),
        ("M0[+] -> m1[+]", "Did you mean 'm0'"),
    ],
)
def test_faults_in_a_typed_rule_are_explained(text, message):
    with pytest.raises(InputError, match=message):
        on_genes(np.eye(3)).evaluate(text)


@pytest.mark.parametrize("confidence", [0.6, 0.7, 0.8])
def test_q_is_the_same_though_the_weak_tests_are_only_counted(confidence):
    random = np.random.default_rng(0)
    levels = random.normal(size=(3000, 7)) + random.normal(size=(3000, 1)) * np.linspace(0, 2, 7)
    analysis = on_genes(np.sign(levels), min_support=100, min_confidence=confidence, prune="none")
    everything = analysis.copy()
    everything.update(min_confidence=0, min_lift=0)
    rules, all_rules = analysis.rules.set_index("rule"), everything.rules.set_index("rule")
    assert rules["q_genes"].tolist() == all_rules["q_genes"][rules.index].tolist() != []
    n_tested = len(analysis.snapshot().family(rules["p_genes"].max()).p_values)
    assert n_tested < len(everything.snapshot().family(1.0).p_values) == len(all_rules)
    weakest = all_rules["p_genes"].idxmax()
    assert analysis.evaluate(weakest)["q_genes"].item() == all_rules["q_genes"][weakest]
