"""The start page's real studies, from a mirror on this machine."""

import pytest
from playwright.sync_api import expect

from regulens.data.examples.catalogue import EXAMPLES


@pytest.mark.slow
def test_an_example_comes_on_a_click_can_be_cancelled_and_costs_no_work(
    mirror, serving, visit, demo_file, tmp_path, monkeypatch
):
    monkeypatch.setenv("REGULENS_CACHE", str(tmp_path))
    folder = EXAMPLES["ctcf"].cached_folder
    button = "Download (720.8 kB)"
    with serving(demo_file) as url:
        visitor = visit(url, page="start")
        expect(visitor.page.get_by_role("button", name=button)).to_be_visible()
        assert mirror.requests == []

        mirror.cut_at["/ctcf/CTCF.bed.gz"] = 1000
        visitor.press(button)
        expect(visitor.page.get_by_role("alert")).to_contain_text("cut short")
        expect(visitor.page.get_by_role("alert")).to_be_in_viewport(ratio=1)

        mirror.cut_at, mirror.pause = {}, 0.5
        visitor.press(button)
        expect(visitor.page.locator(".toast progress")).to_be_visible()
        visitor.press("Cancel")
        visitor.until(lambda: not any(folder.iterdir()))

        mirror.pause = 0
        visitor.press("Run again")
        title = visitor.page.locator(".study", has_text=EXAMPLES["ctcf"].title)
        expect(title).to_be_visible(timeout=60_000)
        expect(visitor.page.get_by_text(EXAMPLES["ctcf"].look_for)).to_be_visible()
        expect(visitor.page.get_by_text("Simulated data")).to_have_count(0)
        expect(visitor.funnel).to_contain_text("→", timeout=180_000)
        result = visitor.funnel.inner_text()
        visitor.page.reload()
        expect(visitor.funnel).to_have_text(result, timeout=60_000)

        # The example is now this visitor's work, and the server has its files.
        mirror.requests.clear()
        visitor.tab("Start")
        visitor.press("Download (1.8 MB)")
        visitor.press("Keep my work")
        visitor.press(button)
        visitor.press("Discard and go on")
        expect(visitor.funnel).to_have_text(result, timeout=60_000)
        assert mirror.requests == []
