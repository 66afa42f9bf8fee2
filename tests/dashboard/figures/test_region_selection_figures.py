"""The figures, tables and summary of region selection show what its result tables hold."""

from types import SimpleNamespace

import holoviews as hv
import numpy as np
import pandas as pd
import pytest

from regulens import RegionSelection, figures
from regulens.analyses.numerics.stats import SMALLEST_P
from regulens.analyses.region_selection.layout import find_place
from regulens.dashboard.components.colours import BLUE
from regulens.dashboard.components.figure import render
from regulens.dashboard.components.live import inline
from regulens.dashboard.components.locus_plot import lay_out_genes
from regulens.dashboard.region_selection.fit import PValues, Sigma
from regulens.dashboard.region_selection.listings import listed, reported_domains
from regulens.dashboard.region_selection.page import RegionSelectionPage
from regulens.data.errors import InputError


@pytest.fixture
def analysis(demo):
    return demo.region_selection


def simulated(rise):
    """Three simulated replicates of 20 reads a bin, with this rise from 200 to 205 kb."""
    depth = np.random.default_rng(0).poisson(20, size=(1000, 3))
    depth[200:205] += rise
    start = np.arange(1000) * 1000
    signal = pd.DataFrame(depth, columns=["rep1", "rep2", "rep3"])
    return RegionSelection(signal=signal.assign(chrom="chr1", start=start, end=start + 1000))


def source_with(plot, *columns):
    sources = [renderer.data_source.data for renderer in plot.renderers]
    return pd.DataFrame(next(data for data in sources if set(columns) <= data.keys()))


def layer(figure, label):
    return next(each for each in figure if each.label == label)


def test_the_summary_names_the_planted_domain_and_nothing_in_noise():
    planted = simulated(40)
    assert RegionSelectionPage.summary(planted.snapshot()) == (
        "The signal is enriched in 1 domain, covering 0.5% of the 1.0 Mb analysed. The"
        " top-scoring one,"
        f" at chr1:200000-205000, has {planted.domains['fold_enrichment'][0]:.2g} times the reads"
        " of an average place in the genome."
    )
    assert "stands out nowhere" in RegionSelectionPage.summary(simulated(0).snapshot())


def test_a_domain_whose_p_is_too_small_to_hold_shows_no_false_digits_of_q():
    planted = simulated(4000)
    planted.update(as_in_paper=True, sigma=0.01)
    assert planted.domains["q_value"].min() > SMALLEST_P == planted.regions["p_value"].min()
    assert "&lt; 10<sup>−300</sup>" in reported_domains(planted.snapshot())


def test_the_genome_reaches_the_highest_score(analysis):
    bars = source_with(figures(analysis)["genome"], "high")
    bars = bars.loc[bars["colour"] == BLUE]
    assert bars["high"].max() == pytest.approx(analysis.regions["score"].max())


def test_the_tracks_shade_the_strongest_domain(analysis):
    plot = figures(analysis)["tracks"]
    domain = analysis.domains.nlargest(1, "score").iloc[0]
    shaded = source_with(plot, "left", "colour")
    assert set(range(domain["start"], domain["end"], 1000)) <= set(shaded["left"] * 1000)
    assert plot.title.text.startswith(f"H3K27ac at {domain['chrom']}:")


def test_a_whole_chromosome_counts_its_genes_in_place_of_naming_them(analysis):
    plot = figures(analysis, place="chr1")["tracks"]
    n_genes = (analysis.snapshot().placed_genes["chrom"] == "chr1").sum()
    assert source_with(plot, "label").empty
    assert f"The {n_genes:,} genes" in source_with(plot, "text")["text"][0]


def test_crowded_genes_are_named_only_where_there_is_room():
    start = np.arange(40) * 100
    genes = pd.DataFrame({"name": "abcdefgh", "start": start, "end": start + 90, "strand": "+"})
    named = lay_out_genes(genes, (0, 4000)).query("label != ''")
    assert 9 < len(named) < 40
    assert named.groupby("row")["middle"].diff().min() > 4 / 60 * len("abcdefgh →")


def test_the_models_figures_count_the_bins(analysis):
    made = figures(analysis)
    n_bins = {each.label: (each.dimension_values(1) ** 2).sum() for each in made["fold_changes"]}
    snapshot = analysis.snapshot()
    assert n_bins == pytest.approx(
        {"All bins": len(snapshot.bins), "Enriched": len(analysis.regions)}
    )
    x, height = layer(made["states"], "Enriched").array().T
    share = len(analysis.regions) / len(snapshot.bins)
    assert np.trapezoid(height**2, x) == pytest.approx(share, rel=0.3)
    assert isinstance(made["sigma"], hv.Div)


def test_the_papers_figures_show_its_p_values_and_sigma(analysis):
    analysis.as_in_paper = True
    made, snapshot = figures(analysis), analysis.snapshot()
    counts = layer(made["p_values"], "Observed").dimension_values(1)
    assert counts.sum() == len(snapshot.bins)
    assert counts[-1] >= len(analysis.regions) > 0
    x, y = layer(made["sigma"], "Each σ that was tried").array().T
    assert 10 ** x[y.argmin()] == pytest.approx(snapshot.used_sigma, rel=0.05)
    assert isinstance(made["states"], hv.Div)


@pytest.mark.parametrize("kind", [PValues, Sigma])
def test_a_moved_sigma_gives_the_axes_of_a_fresh_figure(analysis, kind):
    def axes(plot):
        ranges = [(each.start, each.end) for each in (plot.x_range, plot.y_range)]
        return ranges, [getattr(axis.ticker, "ticks", None) for axis in plot.axis]

    shown = kind()
    for sigma in (None, 0.05):
        analysis.update(as_in_paper=True, sigma=sigma)
        shown.draw(kind.compute(analysis.snapshot(), None))
    assert axes(shown.figure) == axes(render(kind.make(analysis.snapshot(), None)).state)


def test_the_weights_are_those_of_the_decomposition(analysis):
    assert isinstance(figures(analysis)["core"], hv.Div)
    analysis.as_in_paper = True  # which makes the control a second condition
    made, decomposed = figures(analysis), analysis.snapshot().decomposed
    for name, values in (
        ("sample_weights", decomposed.samples),
        ("condition_weights", decomposed.conditions),
        ("core", decomposed.core),
    ):
        cells, _outline = made[name]
        assert cells["value"] == pytest.approx(values.ravel())


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("chr1", (0, 1_000_000)),
        (" 1 ", (0, 1_000_000)),
        ("chr1:1,000-2,000", (1000, 2000)),
        ("chr1: 2000 .. 1000", (1000, 2000)),
        ("chr1:999,000-2,000,000", (999_000, 1_000_000)),
        ("chr1\t1000\t2000", (1000, 2000)),
        ("chr1\t1000\t2000\tchr2:5-9\t0\t+", (1000, 2000)),
        ("chr1 1000 2000 peak", (1000, 2000)),
    ],
)
def test_a_place_is_read_as_it_is_typed(text, span):
    snapshot = simulated(0).snapshot()
    assert find_place(snapshot.bins, snapshot.placed_genes, text) == (0, *span)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chr1:1,000,000", "stop at 1,000,000"),
        ("chr2\t5\t9", "no chromosome 'chr2'"),
        ("Gata3", "needs gene models"),
    ],
)
def test_a_place_that_is_not_there_is_refused(text, message):
    snapshot = simulated(0).snapshot()
    with pytest.raises(InputError, match=message):
        find_place(snapshot.bins, snapshot.placed_genes, text)


def test_a_table_says_which_inputs_it_lacks(analysis):
    def lack(tab):
        return listed(analysis.snapshot(), SimpleNamespace(listing=tab, place="")).text

    analysis.peaks = None
    assert "needs another caller's peaks." in lack("The same for a peak file")
    analysis.update(genes=None, gene_sets=None)
    assert "needs gene models and gene sets" in lack("Enriched gene sets")
    assert "needs gene models" in lack("Genes")


def test_every_tab_is_drawn_for_rows_without_coordinates():
    values = np.random.default_rng(0).normal(size=(500, 3))
    values[:10] += 8
    with inline():
        page = RegionSelectionPage(RegionSelection(signal=values))
        page.start()
        for name, tabs in (("listing", page._listings), ("figure", page._figures)):
            for tab in tabs:
                setattr(page, name, tab)
                assert "fault" not in page.status._line.html
        page.close()
    assert "of the rows" in page.status._line.html
