"""Edits and clicks that cross what the server sends, on a page that has nothing else."""

import pytest
from playwright.sync_api import expect

_APP = """
import asyncio
import pandas as pd
import panel as pn
import panel_material_ui as mui
from regulens.dashboard.components.fields import Field
from regulens.dashboard.components.html import Html, action
from regulens.dashboard.components.result_table import ResultTable

pn.extension("tabulator")

edits = []
log = Html(html="<h1>Edits:</h1>")

def edited(value):
    edits.append(value)
    log.write(f"<h1>Edits: {edits}</h1>")

field = Field(mui.IntSlider(label="Number", start=0, end=100), edited)

async def push():
    for value in range(1, 41):
        with pn.io.hold():
            field.show(value=value)
        if value % 3:  # every third value follows the last one at once
            await asyncio.sleep(0.03)

rows = pd.DataFrame({"gene": ["a", "b", "c"]})
table = ResultTable("genes", ["gene"], edited)
table.show(rows)

pn.Column(
    field.widget,
    Html(lambda _: pn.state.execute(push), html=action("Push")),
    Html(lambda _: table.show(rows[::-1]), html=action("Reverse")),
    table.layout,
    log,
).servable()
"""
_HOLD_MESSAGES = """() => {
    const {send} = WebSocket.prototype, held = []
    WebSocket.prototype.send = function (data) { held.push(() => send.call(this, data)) }
    window.release = () => { WebSocket.prototype.send = send; held.forEach(each => each()) }
}"""


@pytest.fixture
def url(panel_serving, tmp_path):
    app = tmp_path / "app.py"
    app.write_text(_APP)
    with panel_serving(app=app, says="app running at:") as url:
        yield url


@pytest.mark.slow
def test_what_the_server_sends_never_comes_back_as_an_edit(visit, url):
    visitor = visit(url)
    visitor.press("Push")
    expect(visitor.slider("Number")).to_have_value("40")
    visitor.slider("Number").press("ArrowRight")
    expect(visitor.page.locator("h1")).to_have_text("Edits: [41]")


@pytest.mark.slow
def test_a_click_picks_the_row_that_was_on_screen(visit, url):
    visitor = visit(url)
    expect(visitor.cells("gene")).to_have_text(["a", "b", "c"])
    visitor.page.evaluate(_HOLD_MESSAGES)
    visitor.press("Reverse")
    visitor.cells("gene").first.click()
    visitor.page.evaluate("release()")
    expect(visitor.cells("gene")).to_have_text(["c", "b", "a"])
    expect(visitor.page.locator("h1")).to_have_text("Edits: ['a']")
