import pytest
from playwright.sync_api import expect

GENOME = " along the genome"


@pytest.fixture
def visitor(visit, demo_url):
    return visit(demo_url, page="region_selection")


def test_the_sliders_and_the_choice_of_tracks_change_the_result(visitor, demo):
    analysis = demo.region_selection
    expect(visitor.page.get_by_text("Input (automatic)").first).to_be_visible()
    width = visitor.page.get_by_role("textbox", name="Bin width")
    expect(width).to_have_attribute("placeholder", "1,000 (automatic)")
    for label, name, value in (("FDR", "fdr", 0.2), ("σ of", "sigma", 0.3)):
        if name == "sigma":
            visitor.page.get_by_text("Test as in the 2023 paper").click()
            analysis.as_in_paper = True
            expect(visitor.funnel).to_have_text(analysis.funnel)
        before = visitor.plotted(GENOME, "high")
        setattr(analysis, name, value)
        visitor.slide(label, value)
        expect(visitor.funnel).to_have_text(analysis.funnel)
        assert visitor.plotted(GENOME, "high") != before
    visitor.press("Reset")
    visitor.choose("Mark", "H3K27me3")
    visitor.choose("Control", "Input")
    analysis.update(sigma=None, mark="H3K27me3", control="Input")
    expect(visitor.funnel).to_have_text(analysis.funnel)
    visitor.tab("Weight of each track")
    expect(visitor.page.locator(".reason")).to_contain_text("best separates")
    visitor.until(lambda: visitor.has_plot("Weight of each sample"))
    visitor.page.mouse.click(*visitor.point("Weight of each sample", 1, 0))
    expect(visitor.page.locator(".reason")).to_contain_text("Sample vector 2 is your choice")


@pytest.mark.slow
def test_zooming_clicking_and_searching(visitor, demo):
    page, analysis = visitor.page, demo.region_selection
    visitor.drag(visitor.point(GENOME, 5, 3), visitor.point(GENOME, 5.5, 3))
    visitor.until(
        lambda: (
            4.8 < min(visitor.plotted(GENOME, "left")) < max(visitor.plotted(GENOME, "left")) < 5.7
        )
    )
    page.mouse.click(*visitor.point(GENOME, 5.25, 1))
    visitor.until(lambda: visitor.has_plot("chr1:5,2"))
    gene = analysis.genes.iloc[0]
    search = page.get_by_role("textbox", name="Go to")
    search.fill(gene["name"].upper())
    search.press("Enter")
    visitor.until(lambda: visitor.has_plot(f"{gene['chrom']}:{gene['start'] - 25_000:,}"))
    assert any(gene["name"] in name for name in visitor.plotted("H3K27ac at", "label"))
    search.fill("chr1:999,000,000")
    search.press("Enter")
    expect(page.get_by_text("That is past the end")).to_be_visible()
    peaks = analysis.snapshot().export("domains.narrowPeak")
    assert visitor.download("narrowPeak").read_text() == peaks
    assert visitor.download("BED").read_text() == analysis.snapshot().export("domains.bed")
    visitor.tab("Signal histogram")
    visitor.tab("Single bins")
    visitor.cells("bin").nth(9).click()
    region = analysis.regions.iloc[9]
    visitor.until(lambda: visitor.has_plot(f"-{region['end'] + 25_000:,}"))
    visitor.tab("Enriched gene sets")
    expect(visitor.cells("term").first).to_have_text("H3K27ac targets (planted)")
    expect(visitor.cells("p_value").first).to_be_visible()
    visitor.tab("The same for a peak file")
    expect(visitor.cells("n_selected").first).to_have_text(
        str(analysis.peak_enrichment["n_selected"][0])
    )
    visitor.tab("Quality")
    expect(page.locator(".checks")).to_contain_text(f"{analysis.agreement['n_both'][0]:,}")


@pytest.mark.slow
def test_a_tab_is_not_offered_if_the_inputs_leave_it_nothing_to_show(serving, shared, visit):
    with serving(shared / "studies/k562.toml") as url:
        visitor = visit(url, page="region_selection")
        tabs = visitor.page.get_by_role("tab")
        visitor.tab("Quality")
        expect(visitor.page.locator(".checks")).to_contain_text("Precision")
        expect(tabs.filter(has_text="Weight of each track")).to_have_count(0)
        expect(tabs.filter(has_text="for a peak file")).to_have_count(0)
        visitor.page.goto("about:blank")
