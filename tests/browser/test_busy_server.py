"""A server whose visitors ask for too much at once, and one that is stopped in the midst of it."""

import signal

import psutil
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_a_job_that_does_not_fit_is_refused_and_the_others_carry_on(serving, demo_file, visit):
    with serving(demo_file, "--memory", "1.5") as url:
        greedy = visit(url, page="biclusters", decoys=70_000)
        greedy.tab("Overlap with annotation")
        expect(greedy.page.locator(".fault").first).to_contain_text("no room", timeout=120_000)
        other = visit(url, page="biclusters")
        expect(other.cells("bicluster").first).to_be_visible()
        assert psutil.Process(url.process.pid).memory_info().rss < 1.5e9


@pytest.mark.parametrize("program", ["regulens", "panel"])
def test_a_server_that_is_stopped_mid_job_ends_cleanly(
    serving, panel_serving, demo_file, visit, program
):
    """`serving` checks that the log has no error."""
    server = serving(demo_file) if program == "regulens" else panel_serving("--args", demo_file)
    with server as url:
        visitor = visit(url, page="biclusters", permutations=10_000)
        expect(visitor.page.locator(".task progress")).to_be_visible(timeout=120_000)
        url.process.send_signal(signal.SIGTERM)
        assert url.process.wait(30) == {"regulens": 143, "panel": 0}[program]
        visitor.page.goto("about:blank")
    assert "cannot schedule" not in url.log.read_text()
