import io
import re
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from regulens import load_project
from regulens.cli.main import main
from regulens.dashboard.registry import GUIDES
from regulens.dashboard.server.file_access import MAX_FILE_BYTES

pytestmark = pytest.mark.slow
SLOW = {"timeout": 120_000}


def start_empty(visitor, page):
    visitor.tab(page)
    visitor.press("Inputs")
    visitor.press("Start empty")
    expect(visitor.page.get_by_role("button", name="Load", exact=True)).to_be_disabled()


def load(visitor, mixes=False):
    visitor.press("Load")
    if mixes:
        visitor.press("Mix them")
    expect(visitor.page.locator(".done")).to_contain_text("Loaded", **SLOW)
    report = visitor.page.locator(".done").inner_text()
    visitor.press("Show the results")
    expect(visitor.funnel).to_contain_text("→", **SLOW)
    return report


def keep(visitor, name, kind):
    visitor.press("Keep genes or regions as a set")
    visitor.fill("Name of the set", name)
    expect(visitor.page.get_by_text(kind, exact=True)).to_be_visible()
    visitor.press("Keep")
    expect(visitor.page.locator(".done")).to_contain_text(f"as '{name}'")
    visitor.press("Use it")


def test_the_worm_files_are_uploaded_and_lead_to_hlh4(visit, demo_url, shared):
    visitor, worm = visit(demo_url, page="start"), shared / "data/worm"
    start_empty(visitor, "Motif rules")
    visitor.upload_as("Promoters", worm / "promoters_500.fa.gz")
    expect(visitor.page.locator(".preview")).to_contain_text(">WBGene")
    visitor.upload_as("Motifs", worm / "motifs.meme")
    visitor.upload_as("Expression", worm / "expression.tsv.gz")
    visitor.fill("Most cell types", "10")
    assert "2,955 genes" in load(visitor)
    expect(visitor.cells("rule").first).to_have_text("hlh-2::hlh-4 -> ADL")
    expect(visitor.page.get_by_text("Simulated data")).to_have_count(0)


def test_regions_go_to_biclusters_and_on_to_the_planted_motif(visit, demo_url, demo_file, tmp_path):
    visitor = visit(demo_url, page="region_selection")
    keep(visitor, "domains", "regions")
    visitor.press("Use as loci in Biclusters")
    expect(visitor.page.locator(".advice")).to_contain_text("made way: labels, values, loci")
    expect(visitor.funnel).to_contain_text("477 loci", **SLOW)
    visitor.cells("bicluster").get_by_text("H3K4me1+H3K27ac", exact=True).click()
    visitor.until(lambda: visitor.has_plot("Signal of H3K4me1+H3K27ac"))
    keep(visitor, "near", "genes")
    expect(visitor.cells("set")).to_have_text(["domains"])
    visitor.choose("Library of gene sets", "gene_sets.gmt")
    expect(visitor.cells("term")).to_have_count(8)
    (tmp_path / "mine.gmt").write_text(demo_file.with_name("gene_sets.gmt").read_text())
    visitor.page.locator("input[type=file]").first.set_input_files(tmp_path / "mine.gmt")
    expect(visitor.page.get_by_text("mine.gmt (uploaded)")).to_be_visible()
    visitor.press("Use as extra groups in Motif rules")
    expect(visitor.cells("rule").get_by_text("hazel -> near", exact=True)).to_be_visible(**SLOW)

    visitor.tab("Sets")
    visitor.press("From Tissue specificity")
    expect(visitor.funnel).to_contain_text("combinations", **SLOW)
    visitor.press("Python script")
    expect(visitor.page.locator(".script")).to_contain_text("blood_tracks.tsv")


def test_work_is_saved_and_restored_after_a_restart(visit, serving, demo_file, tmp_path):
    folder, marked = demo_file.parent, tmp_path / "<b>x&.tsv"
    marked.write_text((folder / "cell_types.tsv").read_text().replace("muscle", "<b>x</b>"))
    with serving(demo_file) as url:
        visitor = visit(url, page="start")
        visitor.page.locator(".list button").first.click()
        visitor.upload_as("Expression", marked)
        load(visitor, mixes=True)
        visitor.slide("Confidence", 0.3)
        expect(visitor.page).to_have_url(re.compile(r"=motif_rules&inputs=own&min_confidence=0.3$"))
        visitor.cells("rule").get_by_text("alder -> neuron").click()
        expect(visitor.page.get_by_role("textbox", name="Rule")).to_have_value("alder -> neuron")
        visitor.press("Pin")
        expect(visitor.page).to_have_url(re.compile("hypotheses"))
        findings = visitor.download("TSV").read_text()
        assert "<b>x</b>" in findings

        visitor.page.reload()
        visitor.arrive()
        expect(visitor.page.get_by_role("button", name="Pinned")).to_be_visible()
        assert visitor.download("TSV").read_text() == findings
        keep(visitor, "mine", "genes")
        members = visitor.download("The whole list").read_text()
        visitor.tab("Save and open")
        saved = visitor.download("Project and uploads")
    expect(visitor.page.get_by_text("The connection dropped")).to_be_visible()

    with serving(demo_file) as url:
        visitor = visit(url, page="save")
        visitor.upload(saved)
        expect(visitor.funnel).to_contain_text("→", **SLOW)
        assert visitor.download("TSV").read_text() == findings
        visitor.tab("Sets")
        assert visitor.download("The whole list").read_text() == members

    with zipfile.ZipFile(saved) as archive:
        assert archive.namelist() == ["project.toml", f"inputs/{marked.name}"]
        archive.extractall(tmp_path / "unpacked")
    options = ["--out", str(tmp_path / "out"), "--only", "motif_rules", "--no-report"]
    assert main(["run", str(tmp_path / "unpacked/project.toml"), *options]) == 0
    assert (tmp_path / "out/motif_rules/findings.tsv").read_text() == findings


@pytest.mark.parametrize("key", GUIDES)
def test_a_lesson_moves_the_real_controls_and_leaves_the_work_alone(visit, demo_url, key):
    visitor, steps = visit(demo_url, page="start"), GUIDES[key].lesson
    visitor.press("Take the lesson", list(GUIDES).index(key))
    for number, step in enumerate(steps, 1):
        expect(visitor.page.locator(".lesson")).to_contain_text(f"{number} of {len(steps)}", **SLOW)
        if step.view_state.get("shows_truth"):
            expect(visitor.page.locator(".truth")).to_contain_text("Planted:", **SLOW)
        if number < len(steps):
            visitor.press("Next")
    expect(visitor.funnel).to_contain_text("SHUFFLED", **SLOW)
    expect(visitor.page.get_by_label("Shuffle the data")).to_be_checked()
    expect(visitor.page.get_by_role("alert")).to_have_count(0)
    visitor.press("Finish")
    expect(visitor.funnel).to_have_text(re.compile(r"^\d.*→"), **SLOW)
    expect(visitor.page).to_have_url(re.compile(rf"\?page={key}$"))


def test_tracks_are_picked_and_their_sheet_is_corrected(visit, demo_url, demo_file):
    visitor, tracks = visit(demo_url, page="start"), demo_file.parent / "tracks"
    start_empty(visitor, "Region selection")
    visitor.upload_as(
        "Tracks", *(tracks / f"{name}.bw" for name in ("H3K27ac_rep1", "H3K27me3_rep2"))
    )
    expect(visitor.page.get_by_label("mark of H3K27me3_rep2.bw")).to_have_value("H3K27me3")
    visitor.press("Load")
    expect(visitor.page.get_by_role("alert")).to_contain_text("your work is as it was")
    visitor.page.get_by_title("Remove").nth(1).click()
    visitor.page.get_by_label("Or pick a file").fill("H3K27ac_rep3")
    visitor.page.get_by_role("option").click()
    expect(visitor.page.locator(".sheet tbody th")).to_have_text(
        ["H3K27ac_rep1.bw", "H3K27ac_rep3.bw"]
    )
    visitor.fill("sample of H3K27ac_rep3.bw", "second")
    assert "2 samples" in load(visitor, mixes=True)  # the picked file is the demo's
    visitor.press("Python script")
    expect(visitor.page.locator(".script")).to_contain_text("'second'")


def test_uploaded_tracks_that_show_no_mark_are_replicates(visit, demo_url, demo_file, tmp_path):
    paths = [tmp_path / "SRR101.bw", tmp_path / "SRR102.bw"]
    for number, path in enumerate(paths, 1):
        path.write_bytes((demo_file.parent / f"tracks/H3K27ac_rep{number}.bw").read_bytes())
    visitor = visit(demo_url, page="start")
    start_empty(visitor, "Region selection")
    visitor.upload_as("Tracks", *paths)
    assert "2 samples" in load(visitor)


def test_a_pasted_list_of_unknown_genes_is_a_fault(visit, demo_url):
    visitor = visit(demo_url)
    visitor.tab("Sets")
    visitor.page.get_by_label("Name of the list").press_sequentially("human")
    visitor.page.locator("textarea").first.press_sequentially("TP53 BRCA1")
    visitor.press("Add the list")
    expect(visitor.page.get_by_role("alert")).to_contain_text("no gene in common", **SLOW)
    visitor.press("Remove")
    expect(visitor.page.get_by_text("There is no set yet.")).to_be_visible()


def test_the_roles_of_columns_are_shown_and_corrected(visit, demo_url, tmp_path):
    (sites := tmp_path / "sites.csv").write_text("gene,motif,start,end\nALB,m,1,9\nMYC,m,1,9\n")
    (levels := tmp_path / "levels.csv").write_text("Time,0,30\nALB,1,1\nMYC,1,1\nFOS,0,1\n")
    visitor = visit(demo_url, page="start")
    visitor.page.set_default_timeout(60_000)  # the demo's page is computed before it is left
    start_empty(visitor, "Motif rules")
    visitor.upload_as("Sites", sites)
    visitor.upload_as("Expression", levels)
    expect(visitor.page.locator(".preview")).to_contain_text("could be the header or a gene")
    visitor.choose("First row", "Names the columns")
    expect(visitor.cells("role")).to_have_text(["id", "value", "value"])
    visitor.cells("role").nth(2).click()
    visitor.page.locator(".tabulator-edit-list-item", has_text="annotation").click()
    expect(visitor.cells("meaning").nth(2)).to_contain_text("left out")
    assert "id: Time; value: 0; annotation: 30" in load(visitor)
    visitor.page.reload()
    visitor.arrive()
    visitor.press("Python script")
    expect(visitor.page.locator(".script")).to_contain_text("'30': 'annotation'")


def test_a_large_upload_works_and_a_failed_one_changes_nothing(visit, demo_url, demo, tmp_path):
    visitor, other = visit(demo_url), visit(demo_url)
    with (huge := tmp_path / "huge.fa").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 10**6)
    (large := tmp_path / "large.fa").write_text(f">stranger {'x' * 30_000_000}\nACGTACGTACGT\n")
    visitor.press("Inputs")
    visitor.upload(huge)
    expect(visitor.page.get_by_role("alert")).to_contain_text("501 MB, and the limit is 500 MB")
    visitor.upload_as("Promoters", large)
    visitor.press("Load")
    visitor.press("Mix them")
    expect(visitor.page.get_by_role("alert")).to_contain_text(
        re.compile(r" and large\.fa have no gene in common"), **SLOW
    )
    visitor.press("Show the results")
    expect(visitor.funnel).to_have_text(demo.motif_rules.funnel)
    other.press("Inputs")
    other.page.get_by_label("Or pick a file").fill(".fa")
    expect(other.page.get_by_role("option")).to_have_text(["promoters.fa"])


def test_the_address_sets_what_is_within_bounds(visit, demo_url, demo):
    query = {"min_lift": 1.5, "min_confidence": 7, "motifs": "/etc/hostname"}
    visitor = visit(demo_url, page="motif_rules", **query)
    demo.motif_rules.min_lift = 1.5
    expect(visitor.funnel).to_have_text(demo.motif_rules.funnel)
    expect(visitor.page.locator(".advice")).to_contain_text(
        re.compile("min_confidence must be at most 1.*motifs cannot be set there")
    )
    visitor.slider("Lift").press("ArrowRight")
    expect(visitor.page).to_have_url(re.compile(r"\?page=motif_rules&min_lift=1\.(55|6)$"))


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # in pandas's own call
def test_plots_tables_and_the_script_are_taken_away(visit, demo_url, demo):
    visitor = visit(demo_url, theme="dark")
    svg = ElementTree.parse(visitor.export("support and confidence", "SVG")).getroot()
    texts = {text.text: text.get("fill") for text in svg.iter("{http://www.w3.org/2000/svg}text")}
    assert texts["Confidence"] in ("#222", "#222222", "rgb(34 34 34)")
    assert "Simulated data" in texts
    assert not list(svg.iter("{http://www.w3.org/2000/svg}image"))
    visitor.tab("Motifs × groups")
    visitor.until(lambda: visitor.has_plot("Findings by"))
    with Image.open(visitor.export("Findings by", "PNG")) as image:
        pixels = np.asarray(image.convert("RGBA"))
    assert pixels.shape[0] == 4 * (460 + 24)
    assert (pixels[2, 2] == 255).all()
    assert (pixels[:, :, 0] < 128).mean() > 0.05

    visitor.tab("All rules")
    expect(visitor.cells("rule")).to_have_count(16)
    sheet = pd.read_excel(visitor.download("xlsx"), engine="calamine")
    sheet = sheet.fillna({"finding": "", "reads_as": ""})
    pd.testing.assert_frame_equal(sheet, demo.motif_rules.rules, check_dtype=False)
    visitor.slide("Confidence", 0.3)
    visitor.press("Python script")
    expect(visitor.page.locator(".script")).to_contain_text("min_confidence=0.3")
    script = visitor.download("Script").read_text() + "rules.to_csv('/dev/stderr', index=False)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    shown = pd.read_csv(visitor.download("TSV"), sep="\t")
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(done.stderr)), shown)


def test_the_report_of_the_button_opens_offline(visit, serving, demo_file, tmp_path, browser):
    project = load_project(demo_file).copy(["motif_rules", "region_selection"])
    project.title = "</script><b>x</b>"
    (tmp_path / "study.toml").write_text(project.to_toml())
    with serving(tmp_path / "study.toml") as url:
        report = visit(url, page="save").download("Report")
    page, requests = browser.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator("h1")).to_have_text(project.title)
    expect(page.locator(".bk-Figure")).to_have_count(page.locator(".plots > div").count())
    assert page.locator(".bk-Figure").count() >= 8
    for text in ("birch > cedar -> muscle", "doi:10.3390", project.motif_rules.motifs.checksum):
        expect(page.locator("body")).to_contain_text(text)
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    page.context.close()
