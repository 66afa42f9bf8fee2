import re

import pytest
from playwright.sync_api import expect

from regulens.dashboard.mark_rules.selection import best_first

SCATTER, GRAPH = "by support and confidence", "predict one another"


def listed(analysis):
    rules = analysis.snapshot().rules_so_far()
    return rules.iloc[best_first(rules)].reset_index(drop=True)


@pytest.fixture
def visitor(visit, demo_url):
    return visit(demo_url, page="mark_rules")


@pytest.mark.slow
def test_each_slider_changes_the_result_and_permutations_fill_in(visitor, demo):
    analysis = demo.mark_rules
    visitor.tab("Support and confidence")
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
        assert sorted(visitor.plotted(SCATTER, "n_both")) == sorted(expected) != sorted(before)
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


@pytest.mark.slow
def test_the_views_are_linked(visitor, demo):
    expect(visitor.funnel).to_contain_text("significant", timeout=60_000)
    assert demo.mark_rules.snapshot().coexpression
    page, rules = visitor.page, listed(demo.mark_rules)
    visitor.cells("rule").nth(3).click()
    expect(page.get_by_role("textbox", name="Rule")).to_have_value(rules["rule"][3])
    expect(page.locator(".measures")).to_contain_text(f"{rules['genes_both'][3]} of")
    visitor.press("Pin")
    node = [visitor.plotted(GRAPH, axis)[0] for axis in ("x", "y")]
    page.mouse.click(*visitor.point(GRAPH, *node))
    with_state = rules.loc[rules["rule"].str.contains("H3K9ac[+]", regex=False), "rule"]
    expect(visitor.cells("rule")).to_have_text(with_state[:12].tolist())
    visitor.tab("Pinned rules")
    expect(visitor.cells("rule")).to_have_text([rules["rule"][3]])

    visitor.tab("Combinations")
    visitor.cells("combination").first.click()
    top = demo.mark_rules.combinations.iloc[0]
    visitor.until(lambda: visitor.has_plot(f"Expression at {top['combination'][:30]}"))
    assert visitor.has_plot("threshold of 0.090")
    for tab, title in (
        ("Bound factors", f"Binding at {top['combination'][:30]}"),
        ("Marks by coherence", "by coherence"),
        ("Commonest marks", "the rules name"),
    ):
        visitor.tab(tab)
        visitor.until(lambda title=title: visitor.has_plot(title))
    visitor.choose("Look for rules among", "All genes")
    expect(visitor.funnel).not_to_contain_text("combinations")
    expect(page.locator(".empty", has_text="This view needs expression")).to_be_visible()


@pytest.mark.slow
def test_a_long_rule_wraps_in_its_box_and_enter_ends_it(visitor, demo):
    box = visitor.page.get_by_role("textbox", name="Rule")
    one_line = box.bounding_box()["height"]
    *left, right = (f"{mark}[+]" for mark in demo.mark_rules.snapshot().all_states.marks)
    rule = f"{' & '.join(left)} -> {right}"
    visitor.page.set_viewport_size({"width": 900, "height": 900})
    box.fill(rule)
    box.press("Enter")
    expect(visitor.page.locator(".measures")).to_contain_text("It is not listed")
    expect(box).to_have_value(rule)
    assert box.bounding_box()["height"] > 1.5 * one_line


def test_a_filter_with_no_match_says_so_and_can_be_undone(visitor):
    for state in ("H3K9ac high", "H3K9ac low"):
        visitor.choose("Only rules with", state)
    message = visitor.page.locator(".empty", has_text="has H3K9ac[+] and H3K9ac[-]")
    expect(message).to_be_visible()
    expect(visitor.cells("rule")).to_have_count(0)
    visitor.choose("Only rules with", "H3K9ac low")
    expect(message).to_have_count(0)
    visitor.until(lambda: visitor.has_plot(GRAPH))
