"""The figures, the summary and the logos of motif rules say what the result tables say."""

import re

import holoviews as hv
import numpy as np
import pytest

from regulens import InputError, MotifRules, figures
from regulens.dashboard.components.figure import render
from regulens.dashboard.components.live import inline
from regulens.dashboard.motif_rules.logo import logo, rule_logos
from regulens.dashboard.motif_rules.page import MotifRulesPage
from regulens.dashboard.motif_rules.summary import consensus, summary
from regulens.data.motifs.families import jaspar_family
from regulens.data.motifs.motif import Motif, consensus_motif

TOP = "birch > cedar -> muscle"


@pytest.fixture
def analysis(demo):
    demo.motif_rules.permutations = 20
    return demo.motif_rules


def title(figure):
    return render(figure).state.title.text


def column(plot, name):
    sources = (renderer.data_source.data for renderer in plot.renderers)
    return list(next(data[name] for data in sources if name in data))


def test_findings_has_the_share_in_the_group_and_in_the_others(analysis):
    found = analysis.findings
    group, others = figures(analysis)["findings"]
    assert group["x1"] == pytest.approx(found["n_both"] / found["n_consequent"])
    n_others = found["n_antecedent"] - found["n_both"]
    assert others["x1"] == pytest.approx(n_others / (2000 - found["n_consequent"]))


def test_the_map_has_a_cell_for_each_motif_of_each_finding(analysis):
    figure = figures(analysis)["findings_map"]
    (cells,) = figure
    drawn = cells.data.dropna()
    strength = -analysis.findings.set_index("rule")["log10_p"]
    assert drawn["id"].tolist() == [TOP, *strength.index]
    assert drawn["value"].tolist() == strength[drawn["id"]].tolist()
    rows = figure.opts.get("plot").kwargs["yticks"]
    assert [name for _, name in rows] == ["birch", "cedar", "alder", "elm"]


def test_rules_has_a_dot_for_each_rule(analysis):
    plot = figures(analysis)["rules"]
    assert column(plot, "confidence")[::-1] == analysis.rules["confidence"].tolist()


def test_sites_has_a_dot_for_each_site_with_the_group_on_top(analysis):
    plot = figures(analysis, rule="elm -> gut")["sites"]
    sites = analysis.sites.query("motif == 'elm'")
    assert sorted(column(plot, "start")) == sorted(sites["start"])
    assert max(column(plot, "row")) == analysis.evaluate("elm -> gut")["n_both"][0]


def test_the_density_of_sites_peaks_in_the_planted_window(analysis):
    group, others = figures(analysis, rule="elm -> gut")["site_density"]
    assert 100 <= group["distance"][group["density"].argmax()] <= 250
    assert np.nanmax(others["density"]) < np.nanmax(group["density"]) / 2


def test_combined_effect_has_the_confidence_with_and_without_each_motif(analysis):
    (bars,) = figures(analysis)["combined_effect"]
    rules = [analysis.evaluate(text) for text in (TOP, "cedar -> muscle", "birch -> muscle")]
    by_chance = rules[0]["n_consequent"][0] / 2000
    assert bars["value"].tolist() == [*(rule["confidence"][0] for rule in rules), by_chance]


def test_the_best_of_the_windows_is_that_of_the_table(analysis):
    image, best, own = figures(analysis, rule="elm[0:300] -> gut")["windows"]
    found = analysis.windows.set_index("original").loc["elm -> gut"]
    window = (found["window_start"], found["window_end"])
    assert (best.array().tolist(), own.array().tolist()) == ([list(window)], [[0, 300]])
    assert image[window] == pytest.approx(-found["log10_p"], rel=1e-4)


@pytest.mark.parametrize("name", ["gaps", "short_gaps"])
def test_gaps_are_those_of_the_strongest_pair_even_if_a_single_motif_leads(analysis, name):
    analysis.update(cell_types=["neuron", "muscle"], prune="none")
    assert title(figures(analysis)[name]).endswith("aps between birch and cedar in muscle")
    assert isinstance(figures(analysis, rule="elm -> gut")[name], hv.Div)
    analysis.cell_types = ["neuron"]
    assert analysis.findings["rule"].tolist() == ["alder -> neuron"]
    pairs = (re.fullmatch(r"(\w+) [&>] (\w+)", text) for text in analysis.rules["antecedent"])
    first, second = next(filter(None, pairs)).groups()
    assert title(figures(analysis)[name]).endswith(f"between {first} and {second} in neuron")


def test_gaps_lie_where_they_were_planted(analysis):
    group, _, _ = figures(analysis)["gaps"]
    assert group["share"].sum() == pytest.approx(1)
    assert group["share"][group["gap"] < 100].sum() > 0.8


def test_each_group_has_its_lift_with_the_strongest_first(analysis):
    bars, _ = figures(analysis, rule="alder -> *")["each_group"]
    measures = analysis.evaluate("alder -> *").sort_values("p_value")
    assert bars["id"].tolist() == measures["consequent"].tolist()
    assert bars["value"].tolist() == measures["lift"].tolist()


def test_hypotheses_follow_the_selected_rule(analysis):
    assert isinstance(figures(analysis)["hypotheses"], hv.Div)
    analysis.pin("oak -> gut")
    bars, _ = figures(analysis)["hypotheses"]
    assert bars["id"].tolist() == [TOP, "oak -> gut"]
    assert bars["value"][1] == analysis.hypotheses["lift"][0]


def test_without_a_rule_each_figure_says_so_and_a_typo_is_refused(analysis):
    with pytest.raises(InputError, match="Did you mean 'birch'"):
        figures(analysis, rule="birsh -> gut")["sites"]
    analysis.min_confidence = 1
    assert all(isinstance(figure, hv.Div) for figure in figures(analysis).values())


def test_a_figure_that_is_updated_in_place_has_the_axes_of_a_fresh_one(analysis):
    def axes(plot):
        ranges = [(each.start, each.end) for each in (plot.x_range, plot.y_range)]
        names = list(plot.yaxis[0].major_label_overrides.values())
        return plot.title.text, ranges, names

    with inline():
        page = MotifRulesPage(analysis)
        page.start()
        for question, part, name, rules in (
            ("Combined effect", "_bars", "combined_effect", (TOP, "elm -> gut")),
            ("Gaps", "_all", "gaps", (TOP, "oak & elm -> muscle")),
            ("Cell types", "_bars", "each_group", (TOP, "elm -> gut")),
        ):
            page.question = question
            for rule in rules:
                page.draft.type(rule)
            fresh = render(figures(analysis, rule=rule)[name]).state
            assert axes(getattr(page._questions[question], part).figure) == axes(fresh)
        page.close()


def test_the_summary_names_the_planted_rule_and_is_honest_on_a_null(analysis):
    snapshot, best = analysis.snapshot(), analysis.findings.iloc[0]
    birch, cedar = (consensus(snapshot.motif_library.motif(name)) for name in ("birch", "cedar"))
    others = (best["n_antecedent"] - best["n_both"]) / (2000 - best["n_consequent"])
    assert summary(snapshot) == (
        f"The sites {birch} (birch) and {cedar} (cedar), in this order, are in"
        f" {best['n_both'] / best['n_consequent']:.0%} of muscle's genes and {others:.0%} of the"
        " others. It is the strongest of 3 findings in 3 cell types."
    )
    analysis.min_confidence = 0.9
    assert summary(analysis.snapshot()).startswith("No finding passes the sliders")
    analysis.update(min_confidence=0, shuffle=True)
    assert summary(analysis.snapshot()).startswith("No motif is significantly enriched")


def test_the_summary_of_peaks_gives_the_gap_and_the_background(small_genome):
    peaks = MotifRules(
        peaks=[small_genome / "bound.bed", small_genome / "other.bed"],
        genome=small_genome / "genome.fa",
        motifs=["TGATAAGC", "CCGTTACG"],
    )
    text = summary(peaks.snapshot())
    assert text.startswith("The sites TGATAAGC and CCGTTACG, 7 bp apart and in one orientation,")
    assert "of the others, which are other's." in text


def test_a_consensus_drops_vague_ends_and_a_family_needs_both_id_and_name():
    counts = consensus_motif("NNCANNTGRN").counts
    assert consensus(Motif("m", "m", counts)) == "CANNTGR"
    assert jaspar_family("MA1123.1", "TWIST1") == "Tal-related family"
    assert jaspar_family("MA1123.1", "my own") == jaspar_family("SIM001.1", "TWIST1") == ""


def test_a_motif_on_the_other_strand_has_the_logo_of_its_reverse_complement(analysis):
    snapshot = analysis.snapshot()
    logos = rule_logos(snapshot.motif_library, snapshot.parse("TGATAAGC[-] -> gut"))
    assert logo(consensus_motif("GCTTATCA")) in logos


def test_the_controls_of_a_lone_file_are_not_called_peaks(small_genome):
    bed = small_genome / "bound.bed"
    peaks = MotifRules(peaks=bed, genome=small_genome / "genome.fa", motifs=["TGATAAGC"])
    n_peaks = len(bed.read_text().splitlines())
    assert peaks.funnel.startswith(f"{n_peaks} peaks and {2 * n_peaks} control regions →")
    assert [curve.label for curve in figures(peaks)["site_density"]] == [
        "In bound",
        "Control regions",
    ]


def test_a_long_name_of_a_group_is_whole_in_the_plot_of_sites():
    promoters = {f"g{i}": "ACGT" * 20 + "TGATAAGC" * (i < 8) for i in range(20)}
    groups = {"CD4+/CD45RO+": [f"g{i}" for i in range(10)]}
    analysis = MotifRules(promoters=promoters, groups=groups, motifs=["TGATAAGC"], adjust_for=[])
    assert figures(analysis)["sites"].title.text.endswith(", in CD4+/CD45RO+")
