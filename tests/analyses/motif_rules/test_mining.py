from itertools import combinations, pairwise, permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, fisher_exact

from regulens import InputError
from regulens.analyses.motif_rules import mining
from regulens.analyses.motif_rules.rule import Bound, Condition, Link, Rule

GENES = 6
site = st.tuples(
    st.integers(0, GENES - 1), st.sampled_from("abcd"), st.integers(0, 24), st.integers(1, 7)
).map(lambda drawn: (*drawn[:3], drawn[2] + drawn[3]))
sites = st.lists(site, min_size=15, max_size=60)
labels = st.lists(st.booleans(), min_size=GENES, max_size=GENES)
ranges = st.none() | st.tuples(st.integers(0, 20), st.integers(0, 20)).map(sorted).map(tuple)


def assignments(sites, gene, rule):
    """The definition, word for word."""
    options = [
        [
            (start, end)
            for owner, motif, start, end in sites
            if (owner, motif) == (gene, each.motif)
            and (each.window is None or each.window[0] <= start <= each.window[1])
        ]
        for each in rule.conditions
    ]
    for chosen in product(*options):
        if any(set(range(*a)) & set(range(*b)) for a, b in combinations(chosen, 2)):
            continue
        gaps = [max(a[0], b[0]) - min(a[1], b[1]) for a, b in pairwise(chosen)]
        if all(
            (not link.ordered or b[0] < a[0])
            and (not link.gap or link.gap[0] <= gap <= link.gap[1])
            for link, gap, (a, b) in zip(rule.links, gaps, pairwise(chosen), strict=True)
        ):
            yield [start for start, _ in chosen], gaps


def fitting(sites, rule):
    return np.array([any(assignments(sites, gene, rule)) for gene in range(GENES)])


def p_of(fits, expressed):
    table = [[(f & e).sum() for e in (expressed, ~expressed)] for f in (fits, ~fits)]
    return fisher_exact(table, "greater").pvalue


@given(sites, labels, labels, st.integers(1, 3), st.integers(1, 4), ranges)
def test_mining_equals_brute_force(from_sites, sites, x, y, support, most, window):
    expressed = {"x": np.array(x), "y": np.array(y)}
    analysis = from_sites(sites, expressed, min_support=support, max_motifs=most, window=window)
    present = list(dict.fromkeys(motif for _, motif, _, _ in sites))
    inside = [s for s in sites if window is None or window[0] <= s[2] <= window[1]]
    tests = {}
    for size, ordered in product(range(1, most + 1), (False, True)):
        for motifs in (permutations if ordered else combinations)(present, size):
            rule = Rule(tuple(map(Condition, motifs)), (Link(ordered),) * (size - 1), None)
            if (fits := fitting(inside, rule)).sum() >= support:
                rests = [fitting(inside, rule.without(i)) for i in range(size * (size > 1))]
                for name, on in expressed.items():
                    added = max((p_of(fits[rest], on[rest]) for rest in rests), default=np.nan)
                    counts = (fits.sum(), (fits & on).sum(), p_of(fits, on), added)
                    tests[str(rule.against(name))] = counts
    columns = ["n_antecedent", "n_both", "p_value", "p_added"]
    expected = pd.DataFrame(tests.values(), index=list(tests), columns=columns, dtype=float)
    expected["q_value"] = false_discovery_control(expected["p_value"]) if tests else 0
    expected = expected[expected["n_both"] >= support]
    rules = analysis.rules.set_index("rule")
    assert sorted(rules.index) == sorted(expected.index)
    np.testing.assert_allclose(rules.loc[expected.index, expected.columns], expected, rtol=1e-9)


@given(
    sites,
    st.lists(st.builds(Condition, st.sampled_from("abc"), ranges), min_size=1, max_size=4),
    st.lists(st.builds(Link, st.booleans(), ranges), min_size=3, max_size=3),
)
def test_any_typed_rule_equals_brute_force(from_sites, sites, conditions, links):
    sites += [(0, motif, 30, 31) for motif in "abc"]
    matcher = from_sites(sites, {"x": [1] * GENES}).snapshot().matcher
    rule = Rule(tuple(conditions), tuple(links[: len(conditions) - 1]), "x")
    assert matcher.genes(rule).tolist() == fitting(sites, rule).tolist()
    for bound in (Bound(len(conditions) - 1), *[Bound(0, True)][: len(rule.links)]):
        free = rule.with_range(bound, None)
        expected = {
            (gene, found[bound.is_gap][bound.position])
            for gene in range(GENES)
            for found in assignments(sites, gene, free)
        }
        assert list(zip(*matcher.values(rule, bound), strict=True)) == sorted(expected)


def test_look_alikes_make_no_rule_out_of_one_site(from_sites):
    analysis = from_sites([(0, "a", 10, 18), (0, "b", 17, 25)], {"x": [1, 0]})
    assert sorted(analysis.rules["rule"]) == ["a -> x", "b -> x"]


def test_the_gap_counts_the_bases_between_two_sites(from_sites):
    analysis = from_sites([(0, "near", 10, 16), (0, "far", 24, 30)], {"x": [1, 0]})
    texts = ["far >[8:8] near", "far >[9:20] near", "near > far", "near &[8:8] far", "near[10:10]"]
    assert [analysis.evaluate(f"{text} -> x")["n_both"][0] for text in texts] == [1, 0, 0, 1, 1]


def test_too_many_tests_are_refused_with_the_settings_to_change(from_sites, monkeypatch):
    monkeypatch.setattr(mining, "MAX_TESTS", 10_000)
    sites = [(gene, f"m{m}", 10 * m, 10 * m + 5) for gene in range(3) for m in range(40)]
    with pytest.raises(InputError, match=r"Rules of 3 motifs.*Raise min_support, lower max_motifs"):
        _ = from_sites(sites, {"x": [1, 1, 0]}, max_motifs=4).rules


def test_the_limit_on_tests_is_the_number_that_would_be_made(from_sites, monkeypatch):
    """330 motifs make more pairs than are counted in one batch."""
    sites = [(0, f"m{motif}", 10 * motif, 10 * motif + 5) for motif in range(330)]
    n_patterns = 330 + 330 * 329  # each pair fits in one order, and in any
    monkeypatch.setattr("regulens.analyses.motif_rules.mining.MAX_TESTS", 4 * n_patterns - 1)
    with pytest.raises(InputError, match="Raise min_support"):
        _ = from_sites(sites, {"cell": [1, 0]}).snapshot().patterns
    monkeypatch.setattr("regulens.analyses.motif_rules.mining.MAX_TESTS", 4 * n_patterns)
    assert len(from_sites(sites, {"cell": [1, 0]}).snapshot().patterns.motifs) == n_patterns
