"""The figures and the summary of tissue specificity show what its result tables hold."""

import holoviews as hv
import numpy as np
import pandas as pd
import pytest

from regulens import TissueSpecificity, figures
from regulens.dashboard.components.figure import render
from regulens.dashboard.components.live import inline
from regulens.dashboard.tissue_specificity.guide import GUIDE
from regulens.dashboard.tissue_specificity.page import TissueSpecificityPage


@pytest.fixture
def analysis(demo):
    demo.tissue_specificity.update(replicates=2, rounds=20)
    return demo.tissue_specificity


def summary(analysis):
    assert len(analysis.performance)  # which runs every replicate
    return TissueSpecificityPage.summary(analysis.snapshot())


def in_class(table, name="cpg"):
    return table.loc[table["promoter_class"] == name]


def layer(figure, label):
    return next(each for each in figure if each.label == label)


def test_the_summary_names_the_planted_mark_and_claims_nothing_of_shuffled_labels(analysis):
    auc = analysis.performance["auc"][0]
    text = summary(analysis)
    assert f"specific to blood from housekeeping genes. The AUC is {auc:.2f} at CpG" in text
    assert "led by H3K79me2" in text
    analysis.features = ["promoter"]
    assert "There is no control" in summary(analysis)
    analysis.update(features=["promoter", "control"], shuffle=True)
    assert "do not tell" in summary(analysis)
    assert "led by" not in summary(analysis)


def test_the_summary_says_that_replicates_are_still_to_come(analysis):
    analysis.update(replicates=100, seed=77)
    assert TissueSpecificityPage.summary(analysis.snapshot()).startswith("So far, ")


def test_the_curves_have_the_tables_areas_and_rates(analysis):
    made = figures(analysis, promoter_class="non_cpg")
    performance = in_class(analysis.performance, "non_cpg")
    _diagonal, lines, dot = (each.data_source.data for each in made["roc"].renderers[:3])
    areas = [-np.trapezoid(y, x) for x, y in zip(lines["xs"], lines["ys"], strict=True)]
    assert areas == pytest.approx(performance["auc"].tolist(), abs=0.02)
    rates = performance.iloc[0][["sensitivity", "ppv"]].tolist()
    assert dot["y"][0] == pytest.approx(rates[0])
    point = layer(made["precision"], "At the score cut-off").array()[0]
    assert point == pytest.approx(rates, abs=0.01)


def test_the_marks_and_their_positions_have_the_tables_gains(analysis):
    made = figures(analysis)
    importance = in_class(analysis.importance).query("features == 'promoter'")
    (bars,), (cells,) = made["marks"], made["positions"]
    shares = dict(zip(bars["id"], bars["value"] / 100, strict=True))
    assert shares == pytest.approx(importance.groupby("mark")["gain"].sum().to_dict())
    best = importance.nlargest(1, "gain").iloc[0]
    assert cells["id"][cells["value"].argmax()] == f"{best['mark']} at {best['position']}"


def test_a_mark_has_one_colour_in_every_analysis(analysis, demo):
    (bars,) = figures(analysis)["marks"]
    colours = dict(zip(bars["id"], bars["colour"], strict=True))
    assert len(set(colours.values())) == len(colours)
    sources = (each.data_source.data for each in figures(demo.region_selection)["tracks"].renderers)
    tracks = next(data for data in sources if "bottom" in data)
    assert tracks["colour"][0] == colours["H3K27ac"]


def test_the_marks_left_out_have_the_tables_aucs(analysis):
    (bars,) = figures(analysis)["marks_left_out"]
    assert bars["value"] == pytest.approx(in_class(analysis.ablation)["auc"].to_numpy())


def test_the_profile_is_that_of_the_leading_mark(analysis):
    means = layer(figures(analysis)["profile"], "Specific").dimension_values(1)
    expected = analysis.snapshot().profiles("cpg").summary("specific", "H3K79me2")["mean"]
    assert means == pytest.approx(expected.to_numpy())


def test_the_boxes_have_the_tables_medians(analysis):
    made = figures(analysis, mark="H3K4me3", length="long")
    bodies = analysis.body_contrast.query("track == 'H3K4me3' and length == 'long'")
    for name, table in (("gene_bodies", bodies), ("entropies", analysis.entropy_contrast)):
        _whiskers, boxes, _medians = made[name]
        assert boxes["median"] == pytest.approx(table["median"].to_numpy())


def test_the_atlas_figures_show_the_specific_genes_in_their_tissue(analysis):
    made = figures(analysis)
    specific = analysis.predictions.query("label == 'specific'")
    assert set(layer(made["labels"], "Specific")["id"]) == set(specific["name"])
    (image,) = made["tissues"]
    tissues = list(analysis.snapshot().atlas_table.values)
    assert tissues[image.data[:60].mean(axis=0).argmax()] == analysis.tissue


def test_the_tracks_are_those_of_the_chosen_gene_or_else_the_first(analysis):
    first, *_, last = in_class(analysis.predictions)["name"]
    assert f"at {first}," in figures(analysis)["gene_tracks"].title.text
    plot = figures(analysis, gene=last)["gene_tracks"]
    gene = analysis.snapshot().study.table.set_index("name").loc[last]
    assert plot.renderers[0].data_source.data["left"] * 1000 == pytest.approx(gene["exons"][::2])


@pytest.mark.parametrize("name", ["marks", "positions", "profile", "gene_bodies", "labels"])
def test_an_update_in_place_gives_the_axes_of_a_fresh_figure(analysis, name):
    def axes(plot):
        ranges = [(each.start, each.end) for each in (plot.x_range, plot.y_range)]
        ticks = [dict(axis.major_label_overrides) for axis in plot.axis]
        return ranges, ticks, [axis.major_label_orientation for axis in plot.axis], plot.title.text

    page = TissueSpecificityPage(analysis)
    shown = GUIDE.figures[name]()
    for choices in ({}, {"kind": "body", "mark": "H3K4me3", "promoter_class": "non_cpg"}, {}):
        view = page.looking_at()
        vars(view).update(choices, wait=True)
        shown.draw(shown.compute(analysis.snapshot(), view))
        assert axes(shown.figure) == axes(render(shown.make(analysis.snapshot(), view)).state)


@pytest.mark.parametrize("n_specific", [50, 3])
def test_every_tab_is_drawn_for_a_table_of_features_without_an_atlas(n_specific):
    genes = [f"gene{number}" for number in range(100)]
    levels = np.random.default_rng(0).normal(10, 1, size=(100, 3))
    analysis = TissueSpecificity(
        feature_table=pd.DataFrame(levels, index=genes, columns=["A", "B", "C"]),
        specific_genes=genes[:n_specific],
        housekeeping_genes=genes[50:],
        replicates=1,
        rounds=5,
    )
    with inline():
        page = TissueSpecificityPage(analysis)
        page.start()
        for name, tabs in (("figure", page._figures), ("listing", page._listings)):
            for tab in tabs:
                setattr(page, name, tab)
                assert "fault" not in page.status._line.html, tab
        page.close()
    assert "needs an atlas" in figures(analysis)["labels"].data
    assert isinstance(figures(analysis)["roc"], hv.Div) == (n_specific == 3)
