"""The page of motif rules and its Inputs panel, on groups and peaks, without a browser."""

import re
from contextlib import contextmanager

import anndata
import numpy as np
import pandas as pd
import panel as pn
import pytest
from bokeh.models import Axis, HoverTool, Title

from regulens import InputError, MotifRules, figures
from regulens.analyses.project.set_definition import Definition
from regulens.dashboard.components.live import inline
from regulens.dashboard.motif_rules.density_plot import site_density
from regulens.dashboard.motif_rules.guide import GUIDE
from regulens.dashboard.motif_rules.page import MotifRulesPage
from regulens.dashboard.server.config import ServerConfig
from regulens.dashboard.workbench.inputs_panel import InputsPanel
from regulens.dashboard.workbench.report import report
from regulens.dashboard.workbench.workspace import Workspace

WORDS = ["TGATAAGC", "CCGTTACG", "CACGTGAC"]
SPACED = "TGATAAGC[fwd] >[7:7] CCGTTACG[fwd]"
OF_GENES = re.compile(r"\b(genes?|express(ing|ed|ion|es)?|cell|promoters?|SoT|upstream)\b", re.I)
OF_CELL_TYPES = re.compile(r"\b(cell|express(ing|ed|es))\b", re.I)


@pytest.fixture
def peaks(small_genome):
    files = [small_genome / "bound.bed", small_genome / "other.bed"]
    return MotifRules(peaks=files, genome=small_genome / "genome.fa", motifs=WORDS)


@pytest.fixture
def promoters(small_genome):
    return {
        "genome": small_genome / "genome.fa",
        "genes": small_genome / "models.bed",
        "motifs": WORDS,
    }


@pytest.fixture
def groups(small_genome, promoters):
    return MotifRules(groups=small_genome / "changes.tsv", **promoters)


@contextmanager
def opened(analysis):
    with inline():
        page = MotifRulesPage(analysis)
        page.start()
        yield page
        page.close()


def visible(part):
    """Yields a part of a page and all within it, unless they are hidden."""
    if part.visible:
        yield part
        for child in getattr(part, "objects", ()):
            yield from visible(child)


def texts(part):
    for each in visible(part):
        for name in ("label", "description", "placeholder", "html", "items", "_names"):
            yield str(getattr(each, name, None) or "")
        if isinstance(each, pn.widgets.Tabulator):
            yield from (*each.titles.values(), *each.header_tooltips.values())
        if isinstance(each, pn.pane.Bokeh | pn.pane.HoloViews):
            plot = each.object if isinstance(each, pn.pane.Bokeh) else each.get_root()
            yield from (title.text for title in plot.select({"type": Title}))
            yield from (str(axis.axis_label) for axis in plot.select({"type": Axis}))
            for tool in plot.select({"type": HoverTool}):
                yield from (label for label, _ in tool.tooltips)


def all_text(page, rule):
    """Opens every tab and every folded group of settings, and returns what they say."""
    for part in visible(page.sidebar):
        if hasattr(part, "active") and hasattr(part, "_names"):
            part.active = list(range(len(part.objects)))
    page.draft.type(rule)
    page.draft.pin()
    found = set(texts(page.sidebar))
    for listing in (
        "Findings",
        "All rules",
        "Motifs × groups",
        "Pinned rules",
        "Position in sequence",
        "GC bias",
    ):
        page.listing = listing
        found.update(texts(page.main))
    for question in page._questions:
        page.question = question
        found.update(texts(page.main))
    assert not [text for text in found if 'class="fault"' in text]
    return found


def labels(part):
    return {getattr(each, "label", "") for each in visible(part)}


def prose_of_report(demo, analysis):
    project = demo.copy(["motif_rules"])
    project.motif_rules.update(**analysis.settings)
    text = report(project)
    return re.sub("<style>.*?</style>", "", text[: text.index("<script>")], flags=re.S)


def test_a_page_of_peaks_never_speaks_of_genes(peaks):
    with opened(peaks) as page:
        found = all_text(page, "TGATAAGC[0:50] > CCGTTACG -> bound")
    assert [text for text in found if OF_GENES.search(text)] == []
    assert {"Peak window (bp)", "Support (peaks)", "Group", "Groups", "Peak width (bp)"} <= found
    assert any("Others</b> are the peaks of the other files." in text for text in found)


@pytest.mark.slow
def test_the_words_follow_a_change_of_inputs(peaks, groups, small_genome, promoters):
    analysis = MotifRules(expression=small_genome / "changes.tsv", **promoters)
    with opened(analysis) as page:
        found = all_text(page, "TGATAAGC[0:300] > CCGTTACG -> up")
        assert [text for text in found if OF_CELL_TYPES.search(text)] == []
        analysis.update(**peaks.settings)
        found = all_text(page, "TGATAAGC & CCGTTACG -> bound")
        assert [text for text in found if OF_GENES.search(text)] == []


def test_the_report_on_peaks_speaks_of_peaks_and_states_its_methods(demo, peaks):
    peaks.motifs = "jaspar2024:urochordates"
    text = prose_of_report(demo, peaks)
    assert re.findall(f".{{30}}{OF_GENES.pattern}.{{30}}", text, re.I) == []
    for phrase in (
        "Peaks were 500 bp wide",
        "compared with the peaks of the other files",
        "of JASPAR 2024 CORE urochordates",
        "each gap from 0 to 50 bp",
        "three copies",
    ):
        assert phrase in text
    assert "tested on each strand" not in text


def test_the_methods_state_the_cut_offs_and_only_the_grammar_that_was_mined(groups):
    groups.update(min_log2_fold_change=2, grammar=["strand"])
    text = GUIDE.methods(groups.snapshot())
    assert "log2 fold change was above 2 " in text
    assert "compared with the other genes that the table tested" in text
    assert "tested on each strand" in text
    assert "copies" not in text
    assert not OF_CELL_TYPES.search(text)


def test_a_slider_is_shown_only_where_it_applies(peaks, groups, promoters):
    own = {"Log2 fold change above", "Adjusted p below", "Share of cells", "Peak width (bp)"}
    with opened(MotifRules(groups=["g1", "g2"], **promoters)) as page:
        assert labels(page.sidebar) & own == set()
    with opened(groups) as page:
        assert labels(page.sidebar) & own == {"Log2 fold change above", "Adjusted p below"}
        slider = page.controls.fields["min_log2_fold_change"].widget
        assert slider.value == 1
        slider.value = 2
        assert "of 80</b> genes" in page._panel._confounders.html
    with opened(peaks) as page:
        assert labels(page.sidebar) & own == {"Peak width (bp)"}
        page.controls.fields["peak_width"].widget.value = 200
        assert page._panel._plot.figure.x_range.end == 100


def test_the_column_of_cell_types_can_be_chosen_while_its_absence_is_the_fault(promoters):
    counts = np.zeros((40, 600), np.float32)
    counts[:20, :100] = counts[20:, 100:200] = 1
    obs = pd.DataFrame({"kind": ["a"] * 20 + ["b"] * 20, "batch": ["x", "y"] * 20})
    var = pd.DataFrame(index=[f"g{gene}" for gene in range(600)])
    cells = anndata.AnnData(counts, obs=obs.rename(index=str), var=var)
    with inline():
        page = MotifRulesPage(MotifRules(expression=cells, **promoters))
        with pytest.raises(InputError, match="set group_by"):
            page.start()
        assert {"Cell types are in", "Share of cells"} <= labels(page.sidebar)
        menu = page.controls.fields["group_by"].widget
        assert menu.options == ["not set", "kind", "batch"]
        menu.value = "kind"
    with opened(page.analysis) as page:
        assert page.pick.endswith("-> a")


def test_a_mined_gap_opens_as_mined_and_its_strands_can_be_edited(groups):
    with opened(groups) as page:
        assert page.pick == f"{SPACED} -> up"
        assert page._overview.findings._folded._marked_id == page.pick
        assert "The gap was mined" in page._panel._verdict.html
        assert "p layout" in page._panel._measures.html
        first, second = (row.strand.widget for row in page._panel.editor._conditions)
        assert (first.value, second.value) == ("fwd", "fwd")
        second.value = "-"
        assert page.pick == "TGATAAGC[+] >[7:7] CCGTTACG[-] -> up"
        assert first.value == "+"
        second.value = "either"
        assert page.pick == "TGATAAGC[+] >[7:7] CCGTTACG -> up"
        assert "exploratory" in page._panel._verdict.html


def test_in_peaks_an_order_goes_with_the_last_strand(peaks):
    with opened(peaks) as page:
        page.draft.type("TGATAAGC > CCGTTACG -> bound")
        menu = page._panel.editor._conditions[0].strand.widget
        assert (menu.options, menu.value) == (["either", "fwd", "rev"], "fwd")
        menu.value = "either"
        assert page.pick == "TGATAAGC & CCGTTACG -> bound"


def test_each_gap_has_a_bar_of_its_own(groups):
    group, others, _ = figures(groups, rule=f"{SPACED} -> up")["short_gaps"]
    assert (len(group["share"]), group["share"][7], group["share"][6]) == (51, 1, 0)
    assert others["share"][7] < 0.05


def test_density_counts_only_the_sequence_that_reaches_a_bin():
    lengths, edges = np.array([100, 200]), np.array([0, 100, 200, 300])
    in_promoters = site_density(np.array([5, 50, 150]), lengths, edges, 1)
    np.testing.assert_allclose(in_promoters, [10, 10, np.nan])
    in_peaks = site_density(np.array([5, 20, 70]), lengths, edges // 2, 2)
    np.testing.assert_allclose(in_peaks, [10, 10, np.nan])
    in_a_sliver = site_density(np.array([5, 205]), np.array([230]), edges, 1)
    np.testing.assert_allclose(in_a_sliver, [10, 0, np.nan])


def test_density_rises_where_the_sites_were_planted_and_upstream_is_left(groups):
    with opened(groups) as page:
        page.draft.type("TGATAAGC -> up")
        x_range = page._panel._density.figure.x_range
        assert (x_range.start, x_range.end) == (1000, 0)
    group, others = figures(groups, rule="TGATAAGC -> up")["site_density"]
    densities = group["density"]
    assert 180 <= group["distance"][densities.argmax()] <= 220
    assert densities.sum() * 40 / 1000 == pytest.approx(1, abs=0.1)  # one site in each gene
    assert others["density"].max() < densities.max() / 5


def test_genes_are_handed_over_as_groups(demo):
    project = demo.copy()
    genes = project.motif_rules.snapshot().picked("elm -> gut")["gene"]
    project.sets.define("mine", Definition(fixed=tuple(genes)))
    with opened(project.motif_rules) as page:
        page.draft.choose("alder -> neuron")
        assert project.sets.hand_over("mine", "motif_rules", "groups") == ["expression"]
        assert page.pick == "elm -> mine"


@pytest.mark.parametrize("origin", ["region_selection", "biclusters"])
def test_regions_are_handed_over_as_peaks(demo, origin, tmp_path):
    """The demo has no genome, so one is simulated with a word in the middle of each region."""
    project = demo.copy()
    project.sets.define("mine", Definition(origin, "regions"))
    random = np.random.default_rng(0)
    with (tmp_path / "genome.fa").open("wb") as genome:
        for name, regions in project.sets["mine"].groupby("chrom"):
            bases = np.frombuffer(b"ACGT", np.uint8)[
                random.integers(4, size=regions["end"].max() + 1000, dtype=np.uint8)
            ]
            for middle in (regions["start"] + regions["end"]) // 2:
                bases[middle : middle + 8] = list(b"TGATAAGC")
            genome.write(b">%s\n%s\n" % (name.encode(), bases.tobytes()))
    project.sets.hand_over("mine", "motif_rules", "peaks")
    project.motif_rules.update(genome=tmp_path / "genome.fa", motifs=WORDS)
    with opened(project.motif_rules) as page:
        assert page.pick == "TGATAAGC -> mine"
        assert "other places in the genome" in page._overview.findings._compared.html


def test_pasted_lists_become_groups_and_outlive_a_reload(demo):
    config = ServerConfig(demo)
    workspace = Workspace(config)
    genes = demo.motif_rules.snapshot().picked("elm -> gut")["gene"].tolist()
    with inline():
        panel = InputsPanel(workspace, "motif_rules", GUIDE, lambda _: None)
        panel.start()
        assert "Expressed above" in labels(panel.sidebar)
        for name, text in (("", ", ".join(genes)), ("", genes[0]), ("few", "\n".join(genes[:9]))):
            panel.editor.paster.name.value, panel.editor.paster.genes.value = name, text
            panel.editor.paster.add()
        assert "list2 (1 gene), few (9 genes)" in panel._input_list.html
        assert "Expressed above" not in labels(panel.sidebar)
        panel.press("Load")
    restored = Workspace(config, workspace.work()).project.motif_rules
    assert restored.composition["n_consequent"].tolist() == [len(genes), 1, 9]
