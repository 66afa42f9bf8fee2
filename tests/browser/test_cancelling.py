"""Each kind of long job is cancelled with a click, stays cancelled, and can be run again."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

# Each of these jobs would take ten minutes the first time that it is asked for.
_ENDLESS_AT_FIRST = """
import time
from regulens.analyses.core.work import tracked
from regulens.analyses.project.set_tests import SetTests
from regulens.dashboard.components.page import Page
from regulens.dashboard.workbench.downloadable import Downloadable

def endless_at_first(method, task, applies=lambda *arguments: True):
    calls = []

    def wrapped(*arguments):
        if applies(*arguments) and not calls:
            calls.append(task)
            for _ in tracked(range(12_000), task):
                time.sleep(0.05)
        return method(*arguments)

    return wrapped

SetTests.compare = endless_at_first(SetTests.compare, "Shifting")
Downloadable.project_file = endless_at_first(Downloadable.project_file, "Writing")
Page._compute_drawing = endless_at_first(
    Page._compute_drawing, "Mining", lambda page, snapshot, view: snapshot.min_confidence > 0
)
"""


@pytest.fixture(scope="module")
def url(panel_serving, demo_file, tmp_path_factory):
    setup = tmp_path_factory.mktemp("endless") / "setup.py"
    setup.write_text(_ENDLESS_AT_FIRST)
    with panel_serving("--setup", setup, "--args", demo_file) as url:
        yield url


def cancel(visitor, task):
    toast = visitor.page.locator(".toast")
    expect(toast).to_contain_text(task, timeout=60_000)
    visitor.press("Cancel")
    expect(toast).to_have_text("Cancelled. Run again")
    return toast


def test_a_pages_main_job(visit, url, demo):
    visitor = visit(url, page="motif_rules")
    expect(visitor.page.locator(".toast")).to_have_count(0, timeout=60_000)
    visitor.slider("Confidence").press("PageUp")
    toast = cancel(visitor, "Mining")
    outdated = visitor.page.get_by_text("the page does not show the result of the present")
    expect(outdated).to_be_visible()
    visitor.cells("q_value").nth(1).click()
    visitor.page.wait_for_timeout(1000)
    expect(toast).to_have_text("Cancelled. Run again")

    visitor.press("Run again")
    demo.motif_rules.min_confidence = float(visitor.slider("Confidence").input_value())
    expect(outdated).to_have_count(0)
    expect(visitor.funnel).to_have_text(demo.motif_rules.funnel)


def test_a_test_of_a_set(visit, url):
    visitor = visit(url, page="sets")
    visitor.type_over(visitor.page.get_by_label("Name of the list"), "mine")
    visitor.type_over(visitor.page.locator("textarea").first, "SIM00001 SIM00002")
    visitor.press("Add the list")
    toast = cancel(visitor, "Shifting")
    visitor.press("Run again")
    expect(visitor.page.get_by_text("There is no other set").first).to_be_visible()
    expect(toast).to_have_count(0)


def test_a_download(visit, url):
    visitor = visit(url, page="save")
    visitor.press("↓ Project file")
    cancel(visitor, "Writing")
    with visitor.page.expect_download() as started:
        visitor.press("Run again")
    assert "[motif_rules]" in started.value.path().read_text()
