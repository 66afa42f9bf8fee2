"""One journey runs in the system's Firefox, which Playwright drives through WebDriver BiDi."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser(lacking):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if firefox is None:
        lacking("There is no firefox on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        yield browser
        browser.close()


def test_a_rule_is_found_pinned_and_noted_in_firefox(visit, slow_demo_url, demo):
    visitor, analysis = visit(slow_demo_url), demo.motif_rules
    page, rule_box = visitor.page, visitor.page.get_by_role("textbox", name="Rule")
    assert "Firefox" in page.evaluate("navigator.userAgent")
    analysis.min_confidence = round(visitor.drag_slider("Confidence", 0.2, steps=8), 9)
    expect(visitor.funnel).to_have_text(analysis.funnel)
    assert (
        visitor.plotted("blue is significant", "n_both") == analysis.rules["n_both"][::-1].tolist()
    )

    visitor.type_over(page.get_by_role("searchbox").first, "elm")
    expect(page.locator('.findings [tabulator-field="rule"].tabulator-cell')).to_have_count(1)
    visitor.cells("rule").get_by_text("elm -> gut").click()
    expect(rule_box).to_have_value("elm -> gut")
    visitor.type_over(rule_box, "alder -> neuron")
    visitor.press("Pin")
    visitor.tab("Hypotheses")
    visitor.type_over(page.get_by_role("textbox", name="Note on alder"), "a & b (next!)\n")
    expect(visitor.cells("note")).to_have_text("a & b (next!)")

    page.wait_for_timeout(700)  # the tab stores the work a moment after each change
    page.reload()
    visitor.arrive()
    expect(visitor.cells("note")).to_have_text("a & b (next!)")
    expect(page).to_have_url(re.compile(f"min_confidence={analysis.min_confidence:g}"))
