"""Each test forces one order of events that a slow machine meets only now and then."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
SLOW = {"timeout": 60_000}
# A message has three frames, of which the last says what it is about.
NEVER_READY = """
const {send} = WebSocket.prototype, frames = []
WebSocket.prototype.send = function (frame) {
    if (frames.push(frame) < 3) return
    const message = frames.splice(0)
    if (!message[2].includes("document_ready")) message.forEach(each => send.call(this, each))
}"""
HOLD_THE_SHEET = """() => {
    const load = importShim, gate = new Promise(open => window.open_gate = open)
    window.importShim = Object.assign(async url => {
        const source = await (await fetch(url)).text()
        if (source.includes("sheet")) { window.is_held = true; await gate }
        return load(url)
    }, load)
}"""
REMOVE_A_NEW_TABLE = """async () => {
    const view = [...Bokeh.index.all_views()].find(each => each.tabulator)
    view.render()
    view.remove()
    await new Promise(done => setTimeout(done, 300))
}"""


def test_a_page_arrives_though_its_session_expired_and_it_never_says_ready(
    panel_serving, browser, demo_file
):
    """Bokeh then makes a second session, which must not turn to the internet for its styles."""
    options = ["--check-unused-sessions", "200", "--unused-session-lifetime", "200"]
    with panel_serving(*options, "--args", demo_file) as url:
        page, outside = browser.new_page(), []
        page.add_init_script(NEVER_READY)
        # These are never answered, as behind a firewall that drops them.
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: outside.append(route))
        page.route(
            "**/bokeh.min.js*", lambda route: page.wait_for_timeout(2500) or route.continue_()
        )
        page.goto(f"{url}&page=motif_rules", wait_until="commit", timeout=120_000)
        expect(page.locator(".funnel")).to_contain_text("→", timeout=180_000)
        served_root = page.locator("[data-root-id]").first.get_attribute("data-root-id")
        assert not page.evaluate("id => Bokeh.documents[0].get_model_by_id(id)", served_root)
        assert [route.request.url for route in outside] == []
        expect(page.locator(".tabulator-cell[tabulator-field=rule]").first).to_be_visible()
        page.context.close()


def test_a_change_that_comes_while_a_page_is_built_is_shown(visit, demo_url):
    visitor = visit(demo_url, page="start")
    page = visitor.page
    page.evaluate(HOLD_THE_SHEET)
    page.locator(".list button", has_text="Region selection").click()
    page.wait_for_function("window.is_held")
    page.locator(".inputs button", has_text="Gene models").click()
    expect(page.locator(".inputs .on")).to_contain_text("Gene models")
    page.wait_for_timeout(300)
    page.evaluate("open_gate()")
    expect(page.get_by_role("heading", name="Gene models", exact=True)).to_be_visible(**SLOW)
    assert page.evaluate(
        """[...Bokeh.index.all_views()].every(
            view => !view.child_models || view.child_views.length == view.child_models.length)"""
    )


def test_a_button_gets_its_click_though_it_is_drawn_anew_meanwhile(visit, demo_url):
    visitor = visit(demo_url, page="start")
    visitor.page.get_by_role("button", name="Use my data").first.hover()
    visitor.page.mouse.down()
    visitor.page.evaluate(
        """[...Bokeh.index.all_views()].find(view => view.model.data?.html?.includes("Use my data"))
            .model.data.html += " " """
    )
    visitor.page.mouse.up()
    expect(visitor.page.get_by_role("heading", name="Inputs of")).to_be_visible(**SLOW)


def test_a_table_that_is_removed_before_it_is_built_raises_no_error(visit, demo_url):
    visitor = visit(demo_url, page="motif_rules")
    visitor.page.evaluate(REMOVE_A_NEW_TABLE)
    assert visitor.errors == []
