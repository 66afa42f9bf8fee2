"""What the visitor is told about, or has just asked for, is on the screen."""

import pytest
from playwright.sync_api import expect

from regulens.dashboard.registry import GUIDES

pytestmark = pytest.mark.slow
_MARKED_IN_VIEW = """() => [...Bokeh.index.all_views()]
    .filter(view => view.model.tags?.length && view.el?.getAnimations().length)
    .filter(({el}) => el.getBoundingClientRect().top < innerHeight - 150)
    .filter(({el}) => el.getBoundingClientRect().bottom > 300)
    .map(view => view.model.tags[0])"""


@pytest.mark.parametrize("key", ["motif_rules", "biclusters"])
def test_each_step_of_a_lesson_scrolls_to_its_card_and_marks_it(visit, demo_url, key):
    visitor = visit(demo_url, page=key, lesson=1)
    visitor.page.set_viewport_size({"width": 1280, "height": 700})
    for number, step in enumerate(GUIDES[key].lesson, 1):
        if number > 1:
            visitor.press("Next")
        text = visitor.page.locator(".lesson")
        expect(text).to_contain_text(f"{number} of", timeout=60_000)
        visitor.until(lambda step=step: visitor.page.evaluate(_MARKED_IN_VIEW) == [step.card])
        expect(text).to_be_in_viewport()


def test_keep_set_opens_in_view_on_a_page_that_is_scrolled(visit, demo_url):
    visitor = visit(demo_url, page="motif_rules")
    visitor.page.mouse.move(500, 100)
    visitor.page.mouse.wheel(0, 600)
    expect(visitor.funnel).not_to_be_in_viewport()
    visitor.press("Keep genes or regions as a set")
    name = visitor.page.get_by_label("Name of the set")
    expect(name).to_be_in_viewport()
    visitor.type_over(name, "muscle_genes\n")
    expect(visitor.page.locator(".done")).to_contain_text("as 'muscle_genes'")


def test_columns_follow_the_width_of_the_window(visit, demo_url):
    visitor = visit(demo_url, page="motif_rules")
    holder = visitor.page.locator(".findings .tabulator-tableholder")
    logos = visitor.cells("logos").first

    def logos_have_their_share():
        return abs(logos.bounding_box()["width"] / holder.bounding_box()["width"] - 0.23) < 0.01

    for width in (1920, 1280):
        with_old_width = holder.bounding_box()["width"]
        visitor.page.set_viewport_size({"width": width, "height": 900})
        visitor.until(lambda old=with_old_width: holder.bounding_box()["width"] != old)
        visitor.until(logos_have_their_share)
    visitor.until(lambda: holder.evaluate("el => el.scrollWidth <= el.clientWidth + 1"))


def test_a_page_of_a_table_is_drawn_again_only_if_it_has_changed(visit, demo_url, demo):
    settings = {"permutations": 0, "min_confidence": 0.4, "min_lift": 0}
    visitor = visit(demo_url, page="mark_rules", **settings)
    rows = visitor.page.locator(".tabulator-row")
    expect(rows).to_have_count(12)
    rows.first.evaluate("row => row.classList.add('old')")
    for min_confidence, n_old in ((0.41, 1), (0.95, 0)):
        demo.mark_rules.update(**settings | {"min_confidence": min_confidence})
        visitor.slide("Confidence", min_confidence)
        expect(visitor.page.locator(".summary")).to_contain_text(
            f" {len(demo.mark_rules.rules):,} rule"
        )
        expect(visitor.page.locator(".tabulator-row.old")).to_have_count(n_old)


def test_a_table_too_short_for_its_wrapped_rules_scrolls_to_the_selected_one(visit, demo_url):
    visitor = visit(demo_url, page="mark_rules", permutations=0, min_confidence=0.4, min_lift=0)
    rules = visitor.cells("rule")
    expect(rules).to_have_count(12)
    visitor.page.set_viewport_size({"width": 900, "height": 900})
    holder = visitor.page.locator(".tabulator-tableholder").first
    visitor.until(lambda: holder.evaluate("el => el.scrollHeight > el.clientHeight + 200"))
    visitor.type_over(visitor.page.get_by_label("Rule (type any"), f"{rules.last.text_content()}\n")
    visitor.until(lambda: holder.evaluate("el => el.scrollTop") > 150)
