import pytest
from playwright.sync_api import expect

COVERAGE = "Biclusters and their marks"
GRID = "biclusters at other thresholds"


@pytest.fixture
def visitor(visit, demo_url):
    return visit(demo_url, page="biclusters")


def test_each_control_changes_the_result(visitor, demo):
    analysis = demo.biclusters
    for label, name, value in (
        ("Likeness of loci", "alpha", 0.65),
        ("Likeness of marks", "beta", 0.7),
        ("Favour known pairs", "use_prior", False),
        ("Fewest loci", "min_loci", 60),
        ("Merge", "merge_overlap", 0.5),
        ("Fewest marks", "min_marks", 3),
    ):
        before = analysis.snapshot().described["n_loci"].tolist()
        setattr(analysis, name, value)
        visitor.slide(label, value) if value else visitor.page.get_by_label(label).first.click()
        sizes = analysis.snapshot().described["n_loci"].tolist()
        assert sizes != before
        expect(visitor.cells("n_loci")).to_have_text(list(map(str, sizes)))
        assert visitor.plotted(COVERAGE, "n_loci") == sizes
    expect(visitor.funnel).to_contain_text("1 significant")
    expect(visitor.cells("p_corrected")).to_have_text("0.0099")
    assert (
        visitor.plotted(COVERAGE, "expected_loci") == analysis.biclusters["expected_loci"].tolist()
    )


@pytest.mark.slow
def test_the_views_are_linked(visitor, demo):
    page, second = visitor.page, demo.biclusters.snapshot().described.iloc[1]
    page.mouse.click(*visitor.point(COVERAGE, 1.5, 0.1))
    expect(page.locator(".tabulator-selected")).to_contain_text(second["bicluster"])
    assert visitor.has_plot(f"Signal of {second['bicluster']}")
    bed = visitor.download("Selected loci as BED")
    assert len(bed.read_text().splitlines()) == second["n_loci"]

    visitor.until(lambda: visitor.has_plot(GRID))
    page.mouse.click(*visitor.point(GRID, 4, 7))
    expect(visitor.slider("Likeness of loci")).to_have_value("0.7")
    expect(visitor.slider("Likeness of marks")).to_have_value("0.55")
    for tab, title in (
        ("Marks that co-occur", "Pairs of marks"),
        ("Known pairs", "one histone tail"),
        ("Expression of nearby genes", "Biclusters by expression"),
        ("Mean profiles", "each class of loci"),
        ("Overlap with annotation", "Enrichment at other"),
    ):
        visitor.tab(tab)
        visitor.until(lambda title=title: visitor.has_plot(title))
    visitor.press("Add decoy loci")
    expect(visitor.cells("label").last).to_have_text("real")
    expect(visitor.funnel).to_contain_text("600 loci")
    visitor.tab("Compare two runs")
    expect(page.locator(".empty", has_text="needs another result")).to_be_visible()
    visitor.press("Keep")
    visitor.until(lambda: visitor.has_plot("each set of marks covers"))
