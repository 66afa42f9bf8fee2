import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from regulens.dashboard.registry import GUIDES

pytestmark = pytest.mark.slow
CENSUS = """
import gc, pathlib, sys, threading, time
from regulens.dashboard.workbench import workspace

workspace.KEEP_SECONDS, KINDS = 0, ("Shell", "Workspace", "MotifRulesPage", "UploadBatch")

def count():
    gc.collect()
    # Holding all objects would keep another thread from resizing a tuple that it is building.
    modules = sys.modules.copy().items()
    spaces = [getattr(each, "__dict__", {}) for name, each in modules if "regulens." in name]
    kinds = {space[name] for space in spaces for name in KINDS if name in space}
    alive = (each for each in gc.get_referrers(*kinds) if type(each) in kinds)
    names = (str(vars(each).get("folder") or type(each).__name__) for each in alive)
    return " ".join(sorted(names, key=lambda name: ("upload" in name, name))) or "nothing"

def watch():
    while not time.sleep(2):
        pathlib.Path(PATH).write_text(count())

pathlib.Path(PATH).touch()
threading.Thread(target=watch, daemon=True).start()
"""
MARKUP = "<b>x</b>"


def test_markup_in_genes_marks_and_columns_is_text_on_every_page(
    serving, visit, demo_file, tmp_path
):
    folder = shutil.copytree(demo_file.parent, tmp_path / "demo")
    names = re.compile(r"(?<![\w/])(?=H3K|H4|sim-|enh\d|TF\d|rep\d|gut\b|liver|DNA |planted\b)")
    for path in folder.glob("*.*"):
        if path.suffix not in (".fa", ".jaspar") and path.name != "truth.tsv":
            path.write_text(names.sub(MARKUP, path.read_text()))
    with serving(folder / "project.toml") as url:
        for key in GUIDES:
            visitor = visit(url, page=key, permutations=20, replicates=2)
            page = visitor.page
            for tab in page.locator(".main [role=tab]").all():
                tab.click()
                page.wait_for_timeout(400)
                expect(page.locator(".toast")).to_have_count(0, timeout=120_000)
                assert page.locator('b:text-is("x"), .fault').all_inner_texts() == [], key
            visitor.press("Inputs")
            expect(page.locator(".list button").first).to_be_visible()
            visitor.press("Show the results")
            expect(page.get_by_text(MARKUP).first).to_be_attached()


def test_an_error_in_a_background_job_shows_and_the_page_goes_on(
    serving, visit, demo_file, tmp_path
):
    files = {"marks": "marks.tsv", "expression": "profiles.tsv"}
    inputs = "".join(f"{name} = '{demo_file.with_name(file)}'\n" for name, file in files.items())
    (tmp_path / "p.toml").write_text(f"format = 1\n[mark_rules]\n{inputs}null = 'transactions'")
    with serving(tmp_path / "p.toml") as url:
        visitor = visit(url)
        expect(visitor.page.get_by_role("alert")).to_contain_text("every draw is the same")
        before = visitor.funnel.inner_text()
        visitor.slide("Support", 20)
        expect(visitor.funnel).not_to_have_text(before)


def test_200_rapid_moves_end_on_the_last_value(visit, demo_url, demo):
    visitor = visit(demo_url)
    visitor.slider("Confidence").focus()
    for number in range(200):
        visitor.page.keyboard.press("ArrowRight" if number % 40 < 21 else "ArrowLeft")
    demo.motif_rules.min_confidence = 0.1
    expect(visitor.page).to_have_url(re.compile(r"min_confidence=0.1$"))
    expect(visitor.funnel).to_have_text(demo.motif_rules.funnel)
    visitor.tab("All rules")
    expect(visitor.cells("rule")).to_have_text(demo.motif_rules.rules["rule"][:16].tolist())
    assert float(visitor.slider("Confidence").input_value()) == pytest.approx(0.1)


def test_20_closed_tabs_leave_no_objects_and_no_files(panel_serving, visit, demo_file, tmp_path):
    census, setup = tmp_path / "census", tmp_path / "setup.py"
    setup.write_text(CENSUS.replace("PATH", repr(str(census))))
    options = ["--check-unused-sessions", "500", "--unused-session-lifetime", "8000"]
    with panel_serving(*options, "--setup", setup, "--args", demo_file) as url:
        visitor = visit(url)
        visitor.press("Inputs")
        visitor.upload_as("Expression", demo_file.with_name("cell_types.tsv"))
        visitor.until(lambda: "upload" in census.read_text())
        *kinds, folder = census.read_text().split()
        assert (kinds, Path(folder).exists()) == (["MotifRulesPage", "Shell", "Workspace"], True)
        for _ in range(19):  # a new session each time
            visitor.page.evaluate("sessionStorage.clear()")
            visitor.page.goto(f"{url}&page=start")
            visitor.arrive()
        visitor.page.goto("about:blank")
        visitor.until(lambda: census.read_text() == "nothing")
        assert not Path(folder).exists()
