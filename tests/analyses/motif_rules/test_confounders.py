import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from regulens import InputError
from regulens.data.sequences.fasta import reverse_complement

PLANTED = "TGACGCAT"


def standardised(values):
    return (values - np.mean(values)) / np.std(values)


def by_gc(simulation):
    made = simulation()
    return made, lambda: {"x": made.some(expit(2 * standardised(made.gc) - 1))}


def by_length(simulation):
    made = simulation(lengths=(220, 1000))
    lengths = standardised(list(map(len, made.promoters)))
    return made, lambda: {"x": made.some(expit(2 * lengths - 1))}


def by_both(simulation):
    made = simulation(lengths=(220, 1000))
    logit = 1.5 * (standardised(list(map(len, made.promoters))) - standardised(made.gc))
    return made, lambda: {"x": made.some(expit(logit)), "y": made.some(expit(-logit - 2))}


def by_unknown_bases(simulation):
    made = simulation(lengths=(600, 601))
    masked = made.random.integers(0, 380, len(made.promoters))
    for letters, count in zip(made.promoters, masked, strict=True):
        letters[:count] = "N"
    return made, lambda: {"x": made.some(expit(-2 * standardised(masked)))}


def by_fixed_widths(simulation):
    made = simulation(lengths=(600, 601))
    whole = made.promoters

    def cut_one_group():
        is_cut = made.some(0.4)
        made.promoters = [p[-240:] if cut else p for p, cut in zip(whole, is_cut, strict=True)]
        return {"x": ~is_cut, "y": is_cut}

    return made, cut_one_group


def by_families(simulation):
    made = simulation(n_genes=1600, lengths=(600, 601))
    family = np.append(np.arange(400) // 25, np.arange(16, 1216))
    for gene in range(400):
        copy = made.promoters[gene - gene % 25].copy()
        copy[made.random.integers(0, 600, 6)] = "A"
        made.promoters[gene] = copy
    return made, lambda: {"x": (made.random.random(1216) < 0.2)[family]}


def by_breadth(simulation):
    made = simulation()
    has_site = made.some(0.3)
    made.plant(made.words["m12"], has_site)
    chance = expit(made.random.normal(-2, 1.5, len(has_site)) + 2 * has_site)
    return made, lambda: {name: made.some(chance) for name in "xyzabcdefghi"}


NULLS = [by_gc, by_length, by_both, by_unknown_bases, by_fixed_widths, by_families, by_breadth]


def specific(table):
    return table.query("significant and consequent != 'broad expression'")


@pytest.mark.parametrize(
    ("null", "n_runs"),
    [
        *((null, 20) for null in NULLS if null is not by_fixed_widths),
        # Its rate is 8%, which 20 runs cannot tell from the limit: the first 20 have 3.
        pytest.param(by_fixed_widths, 150, marks=pytest.mark.slow),
    ],
)
def test_a_confounder_alone_gives_a_significant_rule_in_at_most_one_run_of_ten(
    simulation, null, n_runs
):
    made, draw_labels = null(simulation)
    analysis, n_called = made.analysis(), 0
    for _ in range(n_runs):
        expression = made.expression(**draw_labels())
        if null is by_fixed_widths:
            analysis = made.analysis()
        analysis.expression = expression
        n_called += len(specific(analysis.rules)) > 0
    assert n_called <= n_runs / 10
    # Pairs are not only pruned: their own p is adjusted too.
    analysis.prune = "none"
    assert len(specific(analysis.rules)) <= 1
    analysis.adjust_for = []
    assert specific(analysis.rules)["p_added"].notna().sum() >= 3


@pytest.mark.parametrize("null", NULLS)
def test_a_motif_that_is_planted_in_confounded_data_is_found(simulation, null):
    made, draw_labels = null(simulation)
    labels = draw_labels()
    made.plant(PLANTED, labels["x"] & made.some(0.2))
    analysis = made.analysis({"planted": PLANTED}, expression=made.expression(**labels))
    assert specific(analysis.findings)["rule"].tolist() == ["planted -> x"]


def test_the_default_lift_does_not_hide_a_motif_that_a_confounder_makes_rare(simulation):
    made = simulation()
    is_gc_rich = expit(3 * standardised(made.gc))
    in_group = made.some(is_gc_rich)
    made.plant("ATTATAAT", made.some((1 - is_gc_rich) * np.where(in_group, 0.9, 0.45)))
    analysis = made.analysis({"planted": "ATTATAAT"}, expression=made.expression(x=in_group))
    finding = analysis.findings.iloc[0]
    assert (finding["rule"], finding["lift"] < 0.9) == ("planted -> x", True)
    assert "hides" not in analysis.snapshot().funnel(wait=True)
    assert analysis.rules.query("lift < 1")["significant"].all()
    analysis.min_lift = 1.01
    assert "planted -> x" not in analysis.rules["rule"].tolist()
    assert "lift hides" in analysis.snapshot().funnel(wait=True)


def test_a_motif_that_goes_with_breadth_is_reported_once_as_that(simulation):
    made, draw_labels = by_breadth(simulation)
    analysis = made.analysis(expression=made.expression(**draw_labels()))
    assert analysis.findings["rule"].tolist() == ["m12 -> broad expression"]


@pytest.mark.parametrize("n_groups", [2, 12])
def test_breadth_does_not_discard_the_background_of_exclusive_groups(simulation, n_groups):
    made = simulation()
    group = made.random.integers(0, 2 * n_groups, len(made.gc))
    made.plant(PLANTED, (group < n_groups) & made.some(0.4))  # in all groups alike
    labels = {f"x{number}": group == number for number in range(n_groups)}
    analysis = made.analysis({"planted": PLANTED}, expression=made.expression(**labels))
    assert "held equal: gc, length, duplicates" in analysis.check()
    assert (analysis.findings["antecedent"] == "planted").sum() >= n_groups / 2


def test_a_site_that_is_the_only_difference_in_gc_is_not_held_against_itself(simulation):
    made = simulation(n_genes=60)
    made.promoters = [made.random.choice(list("AT"), 300) for _ in range(60)]
    made.plant("GCCGCGGACC", np.arange(60) < 20)
    analysis = made.analysis(expression=made.expression(x=np.arange(60) < 25))
    assert analysis.evaluate("GCCGCGGACC -> x")["p_value"][0] < 1e-9


def test_counts_stay_plain_and_the_expected_count_follows_the_strata(simulation):
    made, draw_labels = by_gc(simulation)
    analysis = made.analysis(expression=made.expression(**draw_labels()))
    adjusted = analysis.evaluate("m23 -> x").iloc[0]
    analysis.adjust_for = []
    plain = analysis.evaluate("m23 -> x").iloc[0]
    same = ["n_antecedent", "n_both", "confidence", "lift", "p_unadjusted"]
    assert adjusted[same].equals(plain[same])
    assert plain["p_value"] == pytest.approx(plain["p_unadjusted"])
    assert plain["n_expected"] == pytest.approx(plain["n_both"] / plain["lift"])
    assert plain["lift"] > 1.3
    assert adjusted["n_expected"] == pytest.approx(adjusted["n_both"], rel=0.1)
    (row,) = analysis.composition.to_dict("records")
    assert row["gc"] > 0.5 > 0.43 > row["gc_background"]
    assert row["length"] == row["length_background"] == 300


def test_copies_count_once_but_stay_in_lists_and_a_divergent_pair_counts_twice(simulation):
    made = simulation(n_genes=300)
    made.plant(PLANTED, np.arange(300) == 0)
    made.promoters[1:10] = [made.promoters[0]] * 9
    made.promoters[21] = np.array(list(reverse_complement("".join(made.promoters[20]))))
    made.promoters[23] = np.append(made.promoters[23][:250], made.promoters[22][:50])
    made.promoters[25] = np.append(made.promoters[25][:150], made.promoters[24][:150])
    analysis = made.analysis(expression=made.expression(x=np.arange(300) < 30))
    assert any("passes over 10 genes" in notice for notice in analysis.notices)
    rule = analysis.evaluate(f"{PLANTED} -> x").iloc[0]
    assert rule["n_both"] == 10
    assert rule["p_unadjusted"] < 1e-7 < 0.05 < rule["p_value"]
    assert len(analysis.snapshot().picked(f"{PLANTED} -> x")) == 10


def test_shuffling_keeps_what_the_confounder_explains_and_loses_the_rest(simulation):
    made, draw_labels = by_gc(simulation)
    labels = draw_labels()
    made.plant(PLANTED, labels["x"] & made.some(0.3))
    analysis = made.analysis({"planted": PLANTED}, expression=made.expression(**labels))
    before = analysis.composition
    analysis.shuffle = True
    pd.testing.assert_frame_equal(analysis.composition, before, rtol=0.01)
    assert analysis.findings.empty
    assert analysis.evaluate("m23 -> x")["p_unadjusted"][0] < 1e-10


def test_a_window_is_not_credited_with_what_length_explains(simulation):
    made, draw_labels = by_length(simulation)
    analysis = made.analysis(expression=made.expression(**draw_labels()))
    analysis.pin("m12[400:1000] -> x")
    assert analysis.hypotheses["p_search"][0] > 0.05
    analysis.adjust_for = []
    assert analysis.hypotheses["p_search"][0] < 0.01


def test_the_papers_settings_and_the_chi_square_test_use_the_plain_table(simulation):
    made, draw_labels = by_gc(simulation)
    expression = made.expression(**draw_labels())
    paper = {"as_in_paper": True, "sequence_filter": False, "test": "fisher", "site_p_value": 1e-3}
    for settings in ({"test": "chi_square"}, paper):
        rules = made.analysis(expression=expression, **settings).rules
        assert rules["significant"].any()
        np.testing.assert_allclose(rules["p_value"], rules["p_unadjusted"])


def test_an_unknown_confounder_is_refused_with_the_nearest_name(demo):
    with pytest.raises(InputError, match="Did you mean 'length'"):
        demo.motif_rules.adjust_for = ["gc", "lenght"]
