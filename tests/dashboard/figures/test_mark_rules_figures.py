"""The figures and the summary of mark rules agree with its result tables."""

import holoviews as hv
import numpy as np
import pandas as pd
import pytest

from regulens import InputError, MarkRules, figures
from regulens.dashboard.components.figure import render
from regulens.dashboard.components.live import inline
from regulens.dashboard.mark_rules.page import MarkRulesPage
from regulens.dashboard.mark_rules.wording import caption


@pytest.fixture
def analysis(demo):
    demo.mark_rules.permutations = 100
    return demo.mark_rules


def drawn(plot, column):
    """The first data source of a Bokeh figure that has this column."""
    sources = (renderer.data_source.data for renderer in plot.renderers)
    return pd.DataFrame(dict(next(data for data in sources if column in data)))


def layers(figure):
    return {layer.label or type(layer).__name__: layer for layer in figure}


def n_naming(rules, state):
    return rules["rule"].str.contains(state, regex=False).sum()


def test_network(analysis):
    rules, plot = analysis.rules, figures(analysis)["network"]
    nodes = drawn(plot, "state")
    assert nodes["rules"].tolist() == [n_naming(rules, state) for state in nodes["state"]]
    state_at = {(node.x, node.y): node.state for node in nodes.itertuples()}
    arrows = {
        (state_at[edge.x0, edge.y0], state_at[edge.x1, edge.y1])
        for edge in drawn(plot, "x0").itertuples()
    }
    sides = zip(rules["antecedent"], rules["consequent"], strict=True)
    assert arrows == {(state, right) for left, right in sides for state in left.split(" & ")}


def test_support_and_confidence(analysis):
    columns = ["n_both", "confidence"]
    points = drawn(figures(analysis)["support_and_confidence"], "rule").set_index("rule")
    expected = analysis.rules.set_index("rule")[columns]
    assert points[columns].to_dict() == expected.to_dict()


def test_marks_in_rules(analysis):
    rules, bars = analysis.rules, layers(figures(analysis)["marks_in_rules"])
    for level, sign in (("High", "[+]"), ("Low", "[-]")):
        table = bars[level].data
        expected = [100 * n_naming(rules, mark + sign) / len(rules) for mark in table.index]
        assert (table["x1"] - table["x0"]).tolist() == pytest.approx(expected)


def test_expression(analysis):
    top = analysis.combinations.query("n_genes < 150").iloc[0]
    figure = figures(analysis, combination=top["combination"])["expression"]
    correlations = np.corrcoef(layers(figure)["Image"].data)
    assert len(correlations) == top["n_genes"]
    pairs = correlations[np.triu_indices(len(correlations), 1)]
    assert pairs.mean() == pytest.approx(top["ec"], abs=1e-4)


def test_binding(analysis):
    bound = analysis.combinations.query("kind == 'bound'").iloc[0]
    parts = layers(figures(analysis, combination=bound["combination"])["binding"])
    best = parts["Ordinary factor"].data.nlargest(1, "y").iloc[0]
    assert best["factor"] == bound["top_factor"]
    assert best["y"] == pytest.approx(-np.log10(bound["p_binding"]), rel=1e-3)
    assert best["y"] > parts["Significant above"]["y"][0]


def test_coherence(analysis):
    table, parts = analysis.combinations, layers(figures(analysis)["coherence"])
    histogram = parts["Combinations"]
    counts = np.histogram(table["ec"], histogram.edges)[0]
    assert histogram.dimension_values(1) == pytest.approx(100 * counts / len(table))
    threshold = parts["Threshold"]["x"][0]
    assert ((table["ec"] < threshold) == (table["kind"] == "incoherent")).all()


def test_combinations(analysis):
    counts = analysis.combinations["kind"].value_counts()
    expected = [counts.get(kind, 0) for kind in ("incoherent", "bound", "N2", "N1")]
    assert layers(figures(analysis)["combinations"])["Rectangles"]["value"].tolist() == expected


def test_marks_by_coherence(analysis):
    plot = render(figures(analysis)["marks_by_coherence"]).state
    image = plot.renderers[0].data_source.data["image"][0]  # its row 0 is at y = 0
    top_ten = analysis.combinations.query("kind in ('N1', 'N2')")["combination"][:10]
    for row, label in plot.yaxis[0].major_label_overrides.items():
        state = label.replace(" high", "[+]").replace(" low", "[-]")
        share = 100 * top_ten.str.contains(state, regex=False).mean()
        assert image[row, -1] == pytest.approx(share)
    assert image[:, -1].any()


def test_figures_say_what_they_need(analysis):
    filtered = figures(analysis, only_states=["H4ac[+]", "H4ac[-]"])
    assert "has H4ac[+] and H4ac[-]" in filtered["network"].data
    with pytest.raises(InputError, match="H9"):
        figures(analysis, rule="H9[+] -> H4ac[+]")["expression"]
    analysis.update(min_genes=900)
    for figure in figures(analysis).values():
        assert isinstance(figure, hv.Div) or render(figure).state.renderers
    analysis.transactions = "genes"
    assert "needs expression" in figures(analysis)["coherence"].data


def summary(analysis):
    return MarkRulesPage.summary(analysis.snapshot())


def test_the_summary_reads_out_a_planted_rule():
    levels = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)), columns=list("abc"))
    levels = levels.rename(index="gene{}".format).assign(b=lambda table: -table["a"])
    text = summary(MarkRules(marks=levels, transactions="genes", max_items=2, exclude=["c"]))
    assert text.startswith("4 of 4 rules are significant. Where ")
    assert "high" in text and "low" in text
    assert text.endswith("in 100% of genes, against 40% of all genes.")


def test_the_summary_waits_for_the_tests_and_finds_nothing_in_a_null(analysis):
    analysis.seed = 41  # no other test has left these results in the shared memory
    assert "has not finished" in summary(analysis)
    n_significant = analysis.rules["significant"].sum()
    assert summary(analysis).startswith(f"{n_significant} of {len(analysis.rules)} rules are sig")
    analysis.permutations = 0
    assert "was not tested" in summary(analysis)
    analysis.update(shuffle=True, transactions="genes", min_confidence=0.4, max_items=3)
    assert len(analysis.rules)
    assert summary(analysis).startswith("No rule is significant")
    assert "Where" not in summary(analysis)


def test_a_rule_that_passes_one_test_of_two_is_told_so_with_what_to_try(analysis):
    rules = analysis.rules
    assert "None here does" not in caption(analysis.snapshot(), rules)
    # Only the test among the genes reaches this rate.
    analysis.fdr = rules["q_coexpressed"].min() / 2
    assert analysis.rules["holds_in_genes"].any()
    assert "but none passes the second test" in summary(analysis)
    assert "look for rules among all genes" in caption(analysis.snapshot(), analysis.rules)


def test_a_view_with_a_tab_that_is_gone_keeps_its_rule(analysis):
    analysis.permutations = 0
    with inline():
        page = MarkRulesPage(analysis)
        page.set_view_state({"figure": "Random EC", "rule": "H3K9ac[+] -> H4ac[-]"})
        page.draw_once()
    assert (page.figure, page.pick) == ("Network", "H3K9ac[+] -> H4ac[-]")
    assert "If H3K9ac is high, then H4ac is low." in page._panel.evidence.html
