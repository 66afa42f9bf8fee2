from itertools import combinations, pairwise, permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, fisher_exact

from regulens import InputError
from regulens.analyses.motif_rules import mining, patterns
from regulens.analyses.motif_rules.mined import ORDERED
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


@given(sites, labels, labels, st.integers(1, 3), st.integers(1, 4), ranges, st.booleans())
def test_mining_equals_brute_force(from_sites, sites, x, y, support, most, window, is_pooled):
    expressed = {"x": np.array(x), "y": np.array(y)}
    analysis = from_sites(sites, expressed, min_support=support, max_motifs=most, window=window)
    analysis.update(fdr_family="pooled" if is_pooled else "tested", grammar=["copies"])
    present = list(dict.fromkeys(motif for _, motif, _, _ in sites))
    inside = [s for s in sites if window is None or window[0] <= s[2] <= window[1]]
    tests = {}
    patterns = [
        (motifs, ordered)
        for size, ordered in product(range(1, most + 1), (False, True))
        for motifs in (permutations if ordered else combinations)(present, size)
        if size > 1 or not ordered
    ]
    if most > 1:
        patterns += [((motif,) * copies, False) for motif in present for copies in (2, 3)]
    for motifs, ordered in patterns:
        size = len(motifs)
        kind = size + ordered / 2 + (len(set(motifs)) < size) / 4
        rule = Rule(tuple(map(Condition, motifs)), (Link(ordered),) * (size - 1), None)
        if (fits := fitting(inside, rule)).sum() >= support:
            rests = [fitting(inside, rule.without(i)) for i in range(size * (size > 1))]
            for name, on in expressed.items():
                added = max((p_of(fits[rest], on[rest]) for rest in rests), default=np.nan)
                counts = fits.sum(), (fits & on).sum()
                tests[str(rule.against(name))] = (*counts, p_of(fits, on), added, kind)
    columns = ["n_antecedent", "n_both", "p_value", "p_added", "kind"]
    expected = pd.DataFrame(tests.values(), index=list(tests), columns=columns, dtype=float)
    kind = expected.pop("kind")
    families = expected["p_value"].groupby(np.zeros(len(kind)) if is_pooled else kind)
    expected["q_value"] = families.transform(false_discovery_control)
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


@pytest.mark.parametrize("n_types", [2, 20])
def test_the_screen_keeps_every_pair_that_testing_them_all_would_list(simulation, n_types):
    made = simulation(n_genes=1200, lengths=(300, 900))
    made.words |= {f"w{i}": "".join(made.random.choice(list("ACGT"), 6)) for i in range(60)}
    labels = {f"x{i}": made.some(share) for i, share in enumerate(np.linspace(0.1, 0.9, n_types))}
    for number, is_expressed in enumerate(labels.values()):
        chosen = is_expressed & made.some(30 / is_expressed.sum() + number / n_types / 4)
        made.plant(made.words[f"w{number}"], chosen, (110, 200))
        made.plant(made.words[f"w{number + 20}"], chosen, (0, 100))
    analysis = made.analysis(expression=made.expression(**labels), min_lift=0)
    screened = analysis.snapshot().mined
    analysis.prune = "none"
    everything = analysis.snapshot().mined
    assert screened.n_tests == everything.n_tests
    assert len(screened.tests.log_p) < len(everything.tests.log_p) / 10
    kept, expected = (each.tests.take(each.is_ranked) for each in (screened, everything))
    assert (expected.form == ORDERED).any()
    assert kept.log_p.tolist() == expected.log_p.tolist()


@pytest.mark.parametrize(
    ("settings", "remedy", "message"),
    [
        ({"max_motifs": 4}, {"max_motifs": 2}, "sets of 3 motifs.*Set max_motifs to 2"),
        ({"prune": "none"}, {"prune": "longer"}, 'keep every test.*Set prune to "longer"'),
    ],
)
def test_what_is_too_large_is_refused_by_check_too_with_a_value_that_works(
    from_sites, monkeypatch, settings, remedy, message
):
    monkeypatch.setattr(patterns, "MAX_SETS", 5000)
    monkeypatch.setattr(mining, "MAX_LISTED", 1000)
    sites = [(gene, f"m{m}", 10 * m, 10 * m + 5) for gene in range(3) for m in range(40)]
    analysis = from_sites(sites, {"x": [1, 1, 0]}, **{"prune": "longer", "grammar": []} | settings)
    for action in (analysis.check, lambda: analysis.rules):
        with pytest.raises(InputError, match=message):
            action()
    analysis.update(**remedy)
    assert len(analysis.rules) == 40


def test_too_many_sites_are_refused_by_check_with_a_threshold_that_works(demo, monkeypatch):
    monkeypatch.setattr("regulens.analyses.motif_rules.scan.MAX_SITES", 30_000)
    analysis = demo.motif_rules
    analysis.site_p_value = 0.003
    with pytest.raises(InputError, match=r"Set site_p_value to 0\.0005\."):
        analysis.check()
    analysis.site_p_value = 0.0005
    assert 15_000 < len(analysis.sites) < 33_000
