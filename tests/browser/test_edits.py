"""The protocol of `components/edits.py`, on a page that has nothing else."""

import pytest
from playwright.sync_api import expect

_APP = """
import asyncio
import panel as pn
import panel_material_ui as mui
from regulens.dashboard.components.fields import Field
from regulens.dashboard.components.html import Html, action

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

pn.Column(field.widget, Html(lambda _: pn.state.execute(push), html=action("Push")), log).servable()
"""


@pytest.fixture
def url(panel_serving, tmp_path):
    app = tmp_path / "app.py"
    app.write_text(_APP)
    with panel_serving(app=app, says="app running at:") as url:
        yield url


def test_what_the_server_sends_never_comes_back_as_an_edit(visit, url):
    visitor = visit(url)
    visitor.press("Push")
    expect(visitor.slider("Number")).to_have_value("40")
    visitor.slider("Number").press("ArrowRight")
    expect(visitor.page.locator("h1")).to_have_text("Edits: [41]")
