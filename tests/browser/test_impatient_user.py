"""A user presses real keys, drags slowly and never waits, while the server is made slow."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
NOTE = 'ztf-6 & hlh-4 sites (#1!), "test" next'


def box(visitor, name="Rule"):
    return visitor.page.get_by_role("textbox", name=name)


def search(visitor, text):
    visitor.type_over(visitor.page.locator("input[type=search]:visible").first, text)


def reload(visitor):
    visitor.page.wait_for_timeout(700)  # the tab stores the work a moment after each change
    visitor.page.reload()
    visitor.arrive()


def test_a_dragged_window_edits_no_rule_and_goes_with_a_pin(visit, slow_demo_url, demo):
    visitor, analysis = visit(slow_demo_url, permutations=50), demo.motif_rules
    page = visitor.page
    visitor.cells("rule").get_by_text("elm -> gut").click()
    far = -int(visitor.drag_slider("Promoter window", 0.45, steps=12, pause=220))
    analysis.window = (0, far)
    expect(visitor.funnel).to_have_text(analysis.funnel)
    expect(visitor.slider("Window").first).to_have_value(str(-far))
    expect(box(visitor)).to_have_value("elm -> gut")
    # The far end is on the left in the plot, as it is on the slider.
    assert visitor.point("with a site", far, 0)[0] < visitor.point("with a site", 0, 0)[0]
    visitor.press("Pin")
    visitor.drag_slider("Promoter window", 0, steps=4)
    visitor.tab("Pinned rules")
    expect(visitor.cells("rule")).to_have_text([f"elm[0:{far}] -> gut"])
    expect(page).not_to_have_url(re.compile("window="))


def test_typed_rules_notes_and_numbers_are_kept(visit, slow_demo_url, demo):
    visitor = visit(slow_demo_url)
    page = visitor.page
    visitor.press("Pin")
    expect(page.get_by_role("button", name="Pinned")).to_be_visible()
    visitor.slider("Confidence").press("ArrowRight")  # its result arrives during the typing
    box(visitor).click()
    page.keyboard.press("Control+A")
    page.keyboard.type("aspen -> gut", delay=130)
    page.get_by_role("button", name=re.compile("^Pin")).click()
    visitor.tab("Pinned rules")
    expect(visitor.cells("rule")).to_have_text(["birch > cedar -> muscle", "aspen -> gut"])

    visitor.cells("rule").first.click()
    visitor.type_over(box(visitor, "Note on"), NOTE)
    visitor.cells("rule").last.click()
    expect(visitor.cells("note").first).to_have_text(NOTE)
    expect(box(visitor, "Note on aspen")).to_have_value("")

    expect(box(visitor)).to_have_value("aspen -> gut")
    visitor.type_over(box(visitor), "birsh -> muscle\n")
    reload(visitor)
    expect(box(visitor)).to_have_value("birsh -> muscle")
    expect(page.get_by_text("Did you mean 'birch'?")).to_be_visible()
    expect(page.locator(".motif")).to_contain_text("aspen")
    expect(visitor.cells("note").first).to_have_text(NOTE)

    visitor.press("Scanning")
    visitor.type_over(box(visitor, "Site p below"), "1e-5\n")
    expect(page).to_have_url(re.compile("site_p_value=1e-05"))
    expect(box(visitor, "Site p below")).to_have_value("0.00001")


def test_filters_stay_in_sight_and_downloads_follow_search_and_order(visit, slow_demo_url, demo):
    visitor = visit(slow_demo_url)
    page = visitor.page
    visitor.tab("All rules")
    expect(page.locator(".findings")).to_have_count(0)
    page.locator(".tabulator-col-title", has_text="Lift").click()
    search(visitor, "ELM gut")
    rules = demo.motif_rules.rules.query("consequent == 'gut'")
    rules = rules.loc[rules["rule"].str.contains("elm")].sort_values("lift", kind="stable")
    expect(visitor.cells("rule")).to_have_text(rules["rule"][:16].tolist())
    expect(page.get_by_text("Only TSV and xlsx follow")).to_be_visible()
    assert pd.read_csv(visitor.download("TSV"), sep="\t")["rule"].tolist() == rules["rule"].tolist()

    visitor.choose("Cell types", "gut")
    visitor.press("What is searched")
    visitor.choose("Cell types to search", "muscle")
    expect(visitor.cells("rule")).to_have_count(0)
    page.locator(".MuiChip-root", has_text="gut").locator(".MuiChip-deleteIcon").click()
    search(visitor, "birch")
    expect(visitor.cells("rule").first).to_contain_text("-> muscle")


def test_mark_rules_use_the_newest_value_and_outlive_a_dropped_mark(visit, slow_demo_url, demo):
    visitor = visit(slow_demo_url, page="mark_rules", permutations=0)
    page = visitor.page
    visitor.slider("Genes in a").press("ArrowRight")
    page.wait_for_timeout(250)  # the automatic coherence is now on its way to the slider
    coherence = visitor.drag_slider("Coherence", 0.2, steps=2, pause=20)
    expect(page).to_have_url(re.compile(f"min_ec={coherence:g}(&|$)"))
    page.wait_for_timeout(1000)
    assert float(visitor.slider("Coherence").input_value()) == coherence

    rule = "H3K9ac[+] -> H4ac[+]"
    visitor.type_over(box(visitor), rule)
    visitor.press("Pin")
    visitor.press("Marks to use, and rule length")
    for mark in ("H4ac", "H3K36me3", "H3K79me3"):
        visitor.choose(re.compile("^Marks(?! left| read)"), mark)
    faults = page.locator(".pin-faults")
    expect(faults).to_contain_text(f"{rule} is left out")
    demo.mark_rules.update(
        use_marks=["H4ac", "H3K36me3", "H3K79me3"],
        min_ec=coherence,
        min_genes=int(visitor.slider("Genes in a").input_value()),
        permutations=0,
    )
    expect(visitor.funnel).to_have_text(demo.mark_rules.funnel)
    faults.get_by_role("button", name="Unpin").dblclick()
    expect(page.locator(".fault")).to_have_count(0)


def test_a_cancelled_job_waits_to_be_run_again(visit, slow_demo_url):
    visitor = visit(slow_demo_url, page="biclusters", permutations=20_000, seed=7)
    page, toast = visitor.page, visitor.page.locator(".toast")
    expect(toast.locator("progress").first).to_be_visible(timeout=60_000)
    visitor.press("Cancel")
    expect(toast).to_contain_text("Cancelled")
    visitor.cells("bicluster").nth(1).click()
    visitor.tab("Marks that co-occur")
    visitor.until(lambda: visitor.has_plot("How often") and visitor.plotted("How often", "top"))
    page.wait_for_timeout(1000)
    expect(toast).to_have_text("Cancelled. Run again")
    visitor.press("Run again")
    expect(toast.locator("progress").first).to_be_visible()
    expect(toast).not_to_contain_text("Cancelled")
    visitor.press("Cancel")
    expect(toast).to_contain_text("Cancelled")


def test_biclusters_keep_each_result_and_their_menu(visit, slow_demo_url):
    visitor = visit(slow_demo_url, page="biclusters", permutations=0)
    visitor.choose("Colour by", "Share of the loci covered")
    stored = "Object.values(sessionStorage).join()"  # the grid's search can keep the server busy
    visitor.until(lambda: re.search(r"measure\W+coverage", visitor.page.evaluate(stored)))
    reload(visitor)
    menu = visitor.page.locator(".MuiFormControl-root", has_text="Colour by")
    expect(menu.get_by_role("combobox")).to_have_text("Share of the loci covered")
    visitor.tab("Compare two runs")
    visitor.type_over(box(visitor, "Keep this"), "liver")
    visitor.press("Keep")
    expect(visitor.page.get_by_text("Kept as liver.")).to_be_visible()
    visitor.drag_slider("Fewest loci", 0.6, steps=4)
    visitor.press("Keep")
    visitor.until(lambda: visitor.plotted("and their marks", "x") and visitor.has_plot("each set"))
    expect(visitor.page.get_by_text("Kept as liver 2.")).to_be_visible()


def test_a_bin_size_with_a_comma_and_an_axis_after_reopening(visit, slow_demo_url, demo):
    visitor, analysis = visit(slow_demo_url, page="region_selection"), demo.region_selection

    def top_of_axis():
        return visitor.page.evaluate(
            """[...Bokeh.index.all_views()].map(view => view.model)
                .find(model => model.title?.text?.endsWith("the genome")).y_range.end"""
        )

    visitor.tab("Start")
    expect(visitor.page.locator(".cards").first).to_be_visible()
    visitor.tab(analysis.title)
    visitor.until(lambda: visitor.has_plot("the genome") and visitor.plotted("the genome", "high"))
    before = top_of_axis()
    visitor.type_over(box(visitor, "Bin width"), "10,000\n")
    visitor.page.get_by_label("Shuffle the data").first.click()  # which lowers the scores
    analysis.update(bin_size=10_000, shuffle=True)
    expect(visitor.funnel).to_have_text(analysis.snapshot().headline(wait=True), timeout=30_000)
    highest = max(visitor.plotted("the genome", "high"))
    assert highest < 0.7 * before
    visitor.until(lambda: top_of_axis() == pytest.approx(highest, rel=0.2))


def test_the_show_menus_reach_the_table_and_why(visit, slow_demo_url, demo):
    visitor = visit(slow_demo_url, page="tissue_specificity", replicates=1)
    page, analysis = visitor.page, demo.tissue_specificity
    analysis.update(replicates=1, features=["body"])
    genes = analysis.predictions
    first_class, second_class = analysis.snapshot().study.classes
    visitor.choose("Promoters", "No CpG island")
    visitor.choose(re.compile("^Model"), "Marks in the gene body")
    names = genes.loc[genes["promoter_class"] == second_class, "name"]
    expect(visitor.cells("name")).to_have_text(names[:12].tolist(), timeout=30_000)

    wanted = genes.loc[genes["promoter_class"] == first_class, "name"].iloc[-1]
    search(visitor, wanted.upper())
    visitor.cells("name").get_by_text(wanted, exact=True).click()
    expect(page.locator(".why")).to_contain_text(re.compile(f"{wanted}.*marks in the gene body"))
    promoters = page.locator(".MuiFormControl-root", has_text=re.compile("^Promoters"))
    expect(promoters.get_by_role("combobox")).to_have_text("CpG island")

    visitor.press("Cut-offs for training genes")
    visitor.type_over(box(visitor, "Largest Q").last, "5\n")
    expect(visitor.slider(r"Specific genes \(set by Largest Q\)")).to_be_disabled()
