import re

import pytest
from playwright.sync_api import expect

SCATTER = "support and confidence"


@pytest.fixture
def visitor(visit, demo_url):
    return visit(demo_url, page="mark_rules")


def test_each_slider_changes_the_result_and_permutations_fill_in(visitor, demo):
    analysis = demo.mark_rules
    for label, name, value in (
        ("Coherence", "min_ec", 0.06),
        ("Support", "min_support", 6),
        ("Confidence", "min_confidence", 0.7),
        ("Lift", "min_lift", 2),
        ("High above", "high_percentile", 65),
        ("Low below", "low_percentile", 35),
        ("Genes in a", "min_genes", 15),
    ):
        before = analysis.snapshot().rules_so_far()["n_both"].tolist()
        setattr(analysis, name, value)
        visitor.slide(label, value)
        expect(visitor.funnel).to_contain_text(analysis.snapshot().funnel(False).rpartition("→")[0])
        expected = analysis.snapshot().rules_so_far()["n_both"].tolist()
        assert visitor.plotted(SCATTER, "n_both") == expected[::-1] != before[::-1]
    significant = analysis.rules["significant"].sum()
    expect(visitor.funnel).to_contain_text(f"→ {significant} significant", timeout=60_000)
    expect(visitor.cells("q_coexpressed").first).to_have_text(re.compile(r"\d"))


def test_a_double_click_pins_or_unpins_once(visitor):
    page = visitor.page
    visitor.cells("rule").first.click()
    for pressed, after in (("Pin", "Pinned"), ("Unpin", "Pin")):
        page.get_by_role("button", name=pressed, exact=True).dblclick(delay=20)
        page.wait_for_timeout(700)  # a second click that counted would have been drawn by now
        expect(page.get_by_role("button", name=after, exact=True)).to_be_visible()


def test_the_views_are_linked(visitor, demo):
    page, rules = visitor.page, demo.mark_rules.snapshot().rules_so_far()
    visitor.cells("rule").nth(3).click()
    expect(page.get_by_role("textbox", name="Rule")).to_have_value(rules["rule"][3])
    expect(page.locator(".measures")).to_contain_text(f"{rules['genes_both'][3]} of")
    visitor.press("Pin")
    node = [visitor.plotted("Arrows", axis)[0] for axis in ("x", "y")]
    page.mouse.click(*visitor.point("Arrows", *node))
    with_state = rules.loc[rules["rule"].str.contains("H3K9ac[+]", regex=False), "rule"]
    expect(visitor.cells("rule")).to_have_text(with_state[:14].tolist())
    visitor.tab("Hypotheses")
    expect(visitor.cells("rule")).to_have_text([rules["rule"][3]])

    visitor.tab("Combinations")
    visitor.cells("combination").first.click()
    top = demo.mark_rules.combinations.iloc[0]
    visitor.until(lambda: visitor.has_plot(f"its {top['n_genes']} genes, EC {top['ec']:.3f}"))
    for tab, title in (
        ("By EC", "windows of 10"),
        ("Random EC", "threshold of 0.090"),
        ("States", "name each"),
    ):
        visitor.tab(tab)
        visitor.until(lambda title=title: visitor.has_plot(title))
    visitor.choose("Look for rules among", "genes")
    expect(visitor.funnel).not_to_contain_text("combinations")
