"""The figures and the summary of biclusters agree with its result tables."""

import holoviews as hv
import numpy as np
import pandas as pd
import pytest

from regulens import Biclusters, InputError, figures
from regulens.dashboard.biclusters.page import BiclustersPage
from regulens.dashboard.biclusters.selection import strongest
from regulens.dashboard.components.figure import render

MARKS = ["H3K27ac", "H3K4me1", "H3K36me3"]


@pytest.fixture
def analysis(demo):
    return demo.biclusters


def planted(n_marks=3, **settings):
    """Simulated noise, in which the first two marks share a peak at 40 of 200 loci."""
    signal = np.random.default_rng(0).random((200, n_marks, 25))
    signal[:40, :2, 10:15] += [2, 4, 6, 4, 2]
    names = [*MARKS, *(f"mark{number}" for number in range(n_marks - 3))]
    return Biclusters(signal=signal, marks=names, **settings)


def drawn(plot, column):
    """The first data source of a Bokeh figure that has this column."""
    sources = (renderer.data_source.data for renderer in plot.renderers)
    return next(data for data in sources if column in data)


def layers(figure):
    assert render(figure).state.renderers
    return {layer.label or type(layer).__name__: layer for layer in figure}


def n_loci_with(analysis, *marks):
    table, members = analysis.biclusters, analysis.members
    names = table.loc[[{*marks} <= {*each.split(",")} for each in table["marks"]], "bicluster"]
    return members.loc[members["bicluster"].isin(names), "locus"].nunique()


def test_biclusters(analysis):
    table, bars = analysis.biclusters, drawn(figures(analysis)["biclusters"], "top")
    assert bars["bicluster"] == table["bicluster"].tolist()
    largest = table["n_loci"].max()
    assert bars["top"] * largest == pytest.approx(table["n_loci"].to_numpy())
    assert bars["chance"] * largest == pytest.approx(table["expected_loci"].to_numpy())


def test_signals():
    analysis = planted(normalise="none")
    plot = figures(analysis)["signals"]
    assert plot.title.text == "Signal of H3K27ac+H3K4me1"
    assert list(plot.xaxis[0].major_label_overrides.values()) == MARKS
    image = drawn(plot, "image")["image"][0]
    loci = analysis.members["locus"].astype(int)
    expected = analysis.snapshot().tensor.raw[loci].mean(axis=0)
    assert len(image) == len(loci)
    assert image[:, ~np.isnan(image[0])].mean(axis=0) == pytest.approx(expected.ravel(), rel=1e-4)
    with pytest.raises(InputError, match="H9"):
        figures(analysis, bicluster="H9")["signals"]


def test_marks_that_are_left_out_are_counted():
    made = figures(planted(16, permutations=0))
    assert "12 of 16 marks" in made["signals"].title.text
    assert "12 of 16 marks" in made["biclusters"].title.text
    assert "14 of 16 marks" in render(made["pairs_of_marks"]).state.title.text


def test_thresholds():
    analysis = planted(alpha=0.8, beta=0.7, permutations=0)
    parts = layers(figures(analysis, measure="coverage")["thresholds"])
    cell = parts["Rectangles"].data.set_index("id").loc["α 0.80, β 0.70"]
    assert 0 < cell["value"] == analysis.members["locus"].nunique() / 200
    outline = parts["The present thresholds"]
    assert (outline["x0"][0], outline["y0"][0]) == pytest.approx((cell["x0"], cell["y0"]), abs=0.1)


def test_marks(analysis):
    shares = layers(figures(analysis)["marks"])["Is in a bicluster"].data["in_biclusters"]
    assert shares.tolist() == pytest.approx([n_loci_with(analysis, m) / 6 for m in shares.index])


def test_pairs_of_marks(analysis):
    cells = layers(figures(analysis)["pairs_of_marks"])["Rectangles"].data.set_index("id")
    one, two = analysis.biclusters["marks"][0].split(",")[:2]
    expected = n_loci_with(analysis, one) * n_loci_with(analysis, two) / 600
    ratio = n_loci_with(analysis, one, two) / expected
    assert 10 ** cells.loc[f"{one} and {two}", "value"] == pytest.approx(ratio)


def test_prior(analysis):
    cells = layers(figures(analysis)["prior"])["Rectangles"].data
    prior = analysis.snapshot().prior_table
    assert cells["value"].tolist() == [prior.loc[*pair.split(" and ")] for pair in cells["id"]]


def test_enrichment():
    labels = pd.DataFrame({"locus": [str(n) for n in range(0, 60, 2)], "label": "known"})
    analysis = planted(alpha=0.8, beta=0.7, permutations=0, labels=labels)
    points = layers(figures(analysis)["enrichment"])["CoSBI"].data
    here = points.query("alpha == 0.8 and beta == 0.7").iloc[0]
    assert here["enrichment"] == pytest.approx(-np.log2(analysis.enrichment["p_value"].mean()))


def test_values(analysis):
    variable = analysis.value_tests["variable"].iloc[-1]
    tests = analysis.value_tests.query("variable == @variable")
    boxes = layers(figures(analysis, variable=variable)["values"])["Differs from the others"]
    differing = tests.query("p_corrected <= 0.05")
    assert boxes["id"].tolist() == differing["group"].tolist()
    assert boxes["q3"].tolist() == differing["q3"].tolist()


def test_values_against_expression(analysis):
    points = layers(figures(analysis)["values_against_expression"])["Points"]
    r = np.corrcoef(points["x"], points["y"])[0, 1]
    assert r == pytest.approx(analysis.value_correlations["r"][0])


def test_profiles():
    analysis = planted(permutations=0)
    curves = layers(figures(analysis, track="H3K4me1", mark="H3K27ac")["profiles"])
    loci = analysis.members["locus"].astype(int)
    expected = analysis.snapshot().tensor.raw[loci, 1].mean(axis=0)
    means = curves[f"In a bicluster with H3K27ac ({len(loci)})"]["y"]
    assert means == pytest.approx(expected, rel=1e-4)


def test_compared_results(analysis):
    best = analysis.biclusters.iloc[0]
    marks = ",".join(sorted(best["marks"].split(",")))
    analysis.update(kept={"liver": {marks: 0.5}}, kept_expression={"liver": {marks: 2.0}})
    made = figures(analysis)
    *_, coverage = layers(made["coverage_compared"]).values()
    point = coverage.data.set_index("marks").loc[marks]
    assert point.tolist() == pytest.approx([100 * best["coverage"], 50])
    (expression,) = layers(made["expression_compared"]).values()
    median = analysis.value_tests.query("group == @best.bicluster")["median"].iloc[0]
    assert expression.data.to_numpy().tolist() == [[marks, median, 2.0]]


def test_figures_say_what_they_need():
    made = figures(planted(min_loci=150))
    for name, need in {
        "signals": "needs a bicluster",
        "prior": "needs a prior",
        "enrichment": "needs labels",
        "values": "add Expression",
        "coverage_compared": "needs another result",
    }.items():
        assert need in made[name].data
    assert all(isinstance(figure, hv.Div) or layers(figure) for figure in made.values())


def test_the_strongest_is_significant_and_need_not_be_the_largest():
    rows = [("large", 9, 8, 0.3, False), ("control", 8, 1, 0.01, False), ("weak", 7, 5, 0.01, True)]
    rows.append(("best", 4, 1, 0.01, True))
    columns = ["bicluster", "n_loci", "expected_loci", "p_corrected", "significant"]
    table = pd.DataFrame(rows, columns=columns)
    assert strongest(table)["bicluster"] == "best"
    untested = table.assign(expected_loci=np.nan, p_corrected=np.nan, significant=pd.NA)
    assert strongest(untested)["bicluster"] == "large"


def test_the_summary_names_what_was_planted_once_it_is_tested():
    analysis = planted(seed=41)  # no other test has left these shuffles in the shared memory
    assert "has not finished" in BiclustersPage.summary(analysis.snapshot())
    expected = analysis.biclusters["expected_loci"][0]
    assert BiclustersPage.summary(analysis.snapshot()).endswith(
        "is significant. The farthest above chance is H3K27ac + H3K4me1, at 40 of 200 loci,"
        " where chance"
        f" gives {expected:.1f}."
    )


def test_the_summary_finds_nothing_in_a_null(analysis):
    analysis.shuffle = True
    assert len(analysis.biclusters)
    assert "none is significant" in BiclustersPage.summary(analysis.snapshot())
