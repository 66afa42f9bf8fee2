import numpy as np
import pytest

ONE, OTHER = "TGACGCAT", "CCATTAGG"


def findings_of(made, words, labels, **settings):
    return made.analysis(words, expression=made.expression(x=labels), **settings).findings


@pytest.mark.parametrize("step", [1, -1])
def test_look_alikes_fold_under_the_best_whatever_the_order_of_the_file(simulation, step):
    made = simulation()
    labels = made.some(0.3)
    made.plant(f"A{ONE}C", labels & made.some(0.15))
    made.plant(ONE, labels & made.some(0.15))
    words = {"longer": f"A{ONE}C", "core": ONE, "shorter": ONE[1:-1], "shifted": f"{ONE[3:]}C"}
    analysis = made.analysis(list(words.items())[::step], expression=made.expression(x=labels))
    (finding,) = analysis.findings.to_dict("records")
    assert finding["rule"] == "core -> x"
    assert {"longer", "shorter"} <= set(finding["similar"].split(", "))
    rules = analysis.rules
    assert (rules["finding"] == np.where(rules["significant"], "core -> x", "")).all()
    assert rules["significant"].sum() == finding["n_similar"] + 1


def test_two_motifs_that_act_apart_are_two_findings_and_their_pair_is_none(simulation):
    made = simulation()
    labels = made.some(0.3)
    for word in (ONE, OTHER):
        made.plant(word, made.some(np.where(labels, 0.4, 0.1)))
    findings = findings_of(made, {"one": ONE, "other": OTHER}, labels)
    assert sorted(findings["rule"]) == ["one -> x", "other -> x"]
    assert findings["similar"].str.contains("one & other").any()


def test_a_motif_that_only_travels_with_another_is_folded_under_it(simulation):
    made = simulation()
    has_one = made.some(0.2)
    made.plant(ONE, has_one, (0, 100))
    made.plant(OTHER, has_one & made.some(0.7) | made.some(0.05), (110, 200))
    findings = findings_of(made, {"one": ONE, "other": OTHER}, made.some(0.1 + 0.5 * has_one))
    assert findings[["rule", "similar"]].to_numpy().tolist() == [["one -> x", "other"]]


def test_a_pair_that_acts_only_together_is_one_finding(simulation):
    made = simulation()
    has_one, has_other, is_swapped = made.some(0.4), made.some(0.4), made.some(0.5)
    for near, far, genes in ((ONE, OTHER, is_swapped), (OTHER, ONE, ~is_swapped)):
        made.plant(near, genes & (has_one if near == ONE else has_other), (0, 100))
        made.plant(far, genes & (has_one if far == ONE else has_other), (110, 200))
    labels = made.some(0.1 + 0.6 * (has_one & has_other))
    assert findings_of(made, {"one": ONE, "other": OTHER}, labels)["rule"].tolist() == [
        "one & other -> x"
    ]


def test_an_order_is_found_where_nothing_else_differs_and_its_reverse_is_not_listed(simulation):
    made = simulation()
    has_both, is_in_order = made.some(0.5), made.some(0.5)
    for near, far, genes in ((OTHER, ONE, is_in_order), (ONE, OTHER, ~is_in_order)):
        made.plant(near, has_both & genes, (0, 100))
        made.plant(far, has_both & genes, (110, 200))
    labels = made.some(np.where(has_both, np.where(is_in_order, 0.7, 0.35), 0.1))
    analysis = made.analysis({"one": ONE, "other": OTHER}, expression=made.expression(x=labels))
    assert analysis.evaluate("other > one -> x")["p_order"][0] > 0.99
    assert "other > one -> x" not in set(analysis.rules["rule"])
    assert analysis.rules.set_index("rule").loc["one > other -> x", "q_order"] < 1e-10


def test_two_look_alikes_in_one_rule_read_as_two_copies(simulation):
    made = simulation()
    has_near, has_far = made.some(0.3), made.some(0.3)
    made.plant(ONE, has_near, (0, 100))
    made.plant(ONE, has_far, (110, 200))
    labels = made.some(0.1 + 0.7 * (has_near & has_far))
    words = {"core": ONE, "part": ONE[1:]}
    findings = findings_of(made, words, labels, grammar=[])
    assert findings["rule"][0] == "core & part -> x"
    assert findings["reads_as"][0] == "2 copies of core"
    assert findings["rule"].str.contains("core|part").sum() == 1


def test_the_funnel_says_how_many_significant_rules_each_slider_hides(demo):
    analysis = demo.motif_rules
    significant = analysis.rules.query("significant")
    analysis.update(min_confidence=0.35, min_lift=1.5)
    by_confidence = (significant["confidence"] < 0.35).sum()
    by_lift = (significant["lift"] < 1.5).sum()
    assert min(by_confidence, by_lift) > 0
    assert f"(confidence hides {by_confidence} more, lift hides {by_lift} more)" in analysis.funnel


def test_the_strongest_rules_keep_their_order_past_the_smallest_p(from_sites):
    sites = [(gene, "weaker", 0, 5) for gene in range(1500)]
    sites += [(gene, "stronger", 10, 15) for gene in range(2000)]
    rules = from_sites(sites, {"x": np.arange(4000) < 2000}, max_motifs=1).rules
    assert rules["p_value"].tolist() == [1e-300, 1e-300]
    assert rules["antecedent"].tolist() == ["stronger", "weaker"]
    assert rules["log10_p"][0] < rules["log10_p"][1] < -300
