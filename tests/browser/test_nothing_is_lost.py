"""The workbench under real keys and clicks, with a server that hears of each one late."""

import re
import shutil
import socket
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
SLOW = {"timeout": 120_000}
LAG = """() => {
    const {send} = WebSocket.prototype
    WebSocket.prototype.send = function (data) { setTimeout(() => send.call(this, data), 400) }
}"""


@pytest.fixture
def visit_slowly(visit):
    def open_tab(url, **query):
        visitor = visit(url, **query)
        visitor.page.evaluate(LAG)
        visitor.page.set_default_timeout(30_000)
        return visitor

    return open_tab


def type_over(box, text):
    box.click()
    box.page.keyboard.press("Control+A")
    box.page.keyboard.type(text, delay=15)


def sheet(visitor):
    rows = visitor.page.locator(".sheet tbody tr")
    return rows.evaluate_all(
        "rows => rows.map(row => [...row.querySelectorAll('input')].map(cell => cell.value))"
    )


def paste_set(visitor, name, genes):
    type_over(visitor.page.get_by_label("Name of the list"), name)
    type_over(visitor.page.locator("textarea").first, " ".join(genes))
    visitor.press("Add the list")
    expect(visitor.page.get_by_role("heading", name=f"{name}: ")).to_be_visible()


def copied_link(visitor):
    visitor.page.context.grant_permissions(["clipboard-read"])
    visitor.press("Copy link to this view")
    expect(visitor.page.locator(".link [role=status]")).to_have_text("Copied.")
    visitor.page.get_by_label("Include the token").check()
    return visitor.page.evaluate("navigator.clipboard.readText()")


def test_the_track_sheet_keeps_every_key(visit_slowly, demo_url, demo_file, tmp_path):
    tracks = [demo_file.parent / f"tracks/H3K27ac_rep{number}.bw" for number in (1, 2, 3)]
    tracks.insert(1, shutil.copy(tracks[0], tmp_path / "spare.bw"))
    visitor = visit_slowly(demo_url, page="start")
    page = visitor.page
    visitor.press("Use my data", 3)
    expect(page.get_by_role("button", name="Load", exact=True)).to_be_disabled()
    visitor.upload_as("Tracks", *tracks)
    remove = page.get_by_title("Remove").nth(1)
    remove.click()
    expect(page.get_by_title("Remove")).to_have_count(3)
    page.mouse.down(click_count=2)  # the late half of a double click, on the row that moved up
    page.mouse.up(click_count=2)

    type_over(page.get_by_label("sample of H3K27ac_rep1.bw"), 'a & "b"')
    for text in ("ChIP", "h3k27ac", "#2 (new)"):
        page.keyboard.press("Tab")
        page.keyboard.type(text, delay=15)
    type_over(page.get_by_label("sample of H3K27ac_rep3.bw"), "last")
    load = page.get_by_role("button", name="Load", exact=True)
    load.click(delay=600)  # the answer to the last cell comes while the button is down
    expect(page.get_by_role("alert").first).to_contain_text("cannot be used as typed")
    type_over(page.get_by_label("mark of H3K27ac_rep2.bw"), "H3K27ac\n")
    typed = [["H3K27ac", sample, "ChIP"] for sample in ('a & "b"', "#2 (new)", "last")]
    visitor.upload(tracks[0])
    expect(page.get_by_text("Replaced by the upload of the same name")).to_be_visible()
    assert sheet(visitor) == typed

    visitor.press("Show the results")
    expect(page.locator(".unloaded")).to_be_visible(**SLOW)
    page.reload()
    expect(page.locator(".unloaded")).to_be_visible(**SLOW)
    visitor.press("Back to Inputs")
    visitor.until(lambda: sheet(visitor) == typed)
    visitor.press("Load")
    expect(page.locator(".done")).to_contain_text("3 samples", **SLOW)
    expect(page.locator(".study")).to_have_text("My study")
    visitor.tab("Save and open")
    expect(page.locator(".advice")).to_contain_text("only simulated data, and are left out")
    text = visitor.download("Project file").read_text()
    assert "#2 (new)" in text and "biclusters" not in text


def test_one_bad_item_on_sets_blocks_nothing(visit_slowly, demo_url, demo, tmp_path):
    genes = demo.motif_rules.snapshot().picked("elm -> gut")["gene"].tolist()[:6]
    visitor = visit_slowly(demo_url, page="sets")
    page = visitor.page
    paste_set(visitor, "first", genes)
    visitor.press("Use as extra groups in Motif rules")
    rule_box = page.get_by_role("textbox", name="Rule")
    expect(rule_box).to_have_value(re.compile("->"), **SLOW)
    type_over(rule_box, "elm -> first\n")
    visitor.press("Pin")
    expect(page).to_have_url(re.compile("hypotheses.*first"))

    visitor.tab("Sets")
    paste_set(visitor, "gut", genes[:3])
    (tmp_path / "other.gmt").write_text("term\t\tTP53\tBRCA1\n")
    (tmp_path / "other.tsv").write_text("gene\tturnover\nTP53\t1.5\nBRCA1\t2.5\n")
    for number, name in enumerate(("other.gmt", "other.tsv")):
        page.locator("input[type=file]").nth(number).set_input_files(tmp_path / name)
    expect(page.get_by_role("alert")).to_have_count(2)
    expect(visitor.cells("set")).to_have_text(["first"])
    visitor.press("Stop using this table")
    visitor.choose("Library of gene sets", "none")
    expect(page.get_by_role("alert")).to_have_count(0)

    visitor.press("Use as extra groups in Motif rules")
    expect(page.get_by_role("alert")).to_contain_text("a name that no cell type has")
    visitor.press("Go on anyway")
    expect(page.locator(".status .fault")).to_contain_text("no cell type has", **SLOW)
    visitor.tab("Sets")
    page.get_by_role("button", name="Remove", exact=True).dblclick()
    expect(page.locator(".sets button b")).to_have_text(["first"])
    visitor.tab("Motif rules")
    expect(page.get_by_role("button", name="Pinned")).to_be_visible(**SLOW)
    expect(page.locator(".fault")).to_have_count(0)
    page.go_back()
    page.get_by_text("Removed gut.").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Stop using as extra")).to_be_visible()
    expect(page.locator(".sets button b")).to_have_text(["first", "gut"])


def test_a_teachers_link_gives_the_teachers_state(visit, visit_slowly, demo_url, demo):
    teacher = visit_slowly(demo_url, page="motif_rules")
    teacher.cells("rule").get_by_text("alder -> neuron").click()
    teacher.slider("Confidence").press("ArrowRight")
    link = copied_link(teacher)
    demo.motif_rules.min_confidence = float(teacher.slider("Confidence").input_value())
    assert demo.motif_rules.min_confidence > 0

    student = visit(demo_url, page="motif_rules", shuffle="true", hypotheses='["elm -> gut"]')
    page = student.page
    expect(student.funnel).to_contain_text("SHUFFLED")
    page.context.clear_cookies()
    page.goto(link)
    expect(student.funnel).to_have_text(demo.motif_rules.funnel, **SLOW)
    expect(page.get_by_role("textbox", name="Rule")).to_have_value("alder -> neuron")
    expect(page.locator(".advice").first).to_contain_text(
        re.compile("Shuffle the data.*keep 1 pinned")
    )
    expect(page).not_to_have_url(re.compile("token"))

    teacher.press("Guided lesson")
    expect(teacher.page.locator(".lesson")).to_be_visible(**SLOW)
    teacher.press("Next")
    expect(teacher.page).to_have_url(re.compile("lesson=2"))
    teacher.slider("Lift").press("ArrowRight")
    page.goto(copied_link(teacher))
    expect(page.locator(".lesson")).to_contain_text("2 of", **SLOW)
    expect(student.slider("Lift")).to_have_value(teacher.slider("Lift").input_value())
    expect(student.funnel).to_have_text(teacher.funnel.inner_text())

    for key, title in (("sets", "Sets"), ("save", "Save and open")):
        teacher.tab(title)
        expect(teacher.page).to_have_url(re.compile(f"page={key}$"))
    teacher.page.go_back()
    teacher.page.go_back()
    expect(teacher.page.locator(".lesson")).to_contain_text("2 of", **SLOW)
    teacher.page.go_forward()
    expect(teacher.page.get_by_role("heading", name="Sets", exact=True)).to_be_visible()


def test_work_outlives_a_changed_file_and_a_restart(visit, serving, demo_url, tmp_path):
    sites, levels, names = (tmp_path / f"{name}.csv" for name in ("sites", "levels", "names"))
    sites.write_text("gene,motif,start,end\nA,m,1,9\nB,m,1,9\nC,n,1,9\nD,n,1,9\n")
    levels.write_text("gene,gut\nA,1\nB,0\nC,1\n")
    names.write_text("gene,name\nA,mine\n")
    study = tmp_path / "study.toml"
    study.write_text("format = 1\n[motif_rules]\nsites = 'sites.csv'\nexpression = 'levels.csv'")
    with socket.create_server(("127.0.0.1", 0)) as free:
        options = (study, "--no-token", "--port", str(free.getsockname()[1]))
    with ExitStack() as servers:
        visitor = visit(servers.enter_context(serving(*options)))
        page = visitor.page
        levels.write_text("gene,gut\nA,1\nB,0\nC,1\nD,1\n")
        expect(page.locator(".changed")).to_contain_text("since it was loaded: levels.csv.")
        visitor.press("Reload the files")
        expect(visitor.funnel).to_contain_text("4 genes")
        visitor.press("Inputs")
        visitor.upload_as("Gene names", names)
        visitor.press("Load")
        expect(page).to_have_url(re.compile("inputs=own"))
        visitor.tab("Save and open")
        expect(page).to_have_url(re.compile("page=save"))

        servers.close()
        servers.enter_context(serving(*options))
        expect(page.locator(".lost")).to_contain_text("are gone: names.csv.", **SLOW)
        expect(page.locator(".list")).to_contain_text("Motif rules files are gone")
        assert 'gene_names = "names.csv"' in visitor.download("Project file").read_text()
        page.locator("input[type=file]").first.set_input_files(names)
        expect(page.get_by_text("and every input (3 files, 0.1 kB)")).to_be_visible()
        saved = visitor.download("Project and all inputs")
    other = visit(demo_url, page="save")
    other.upload(saved)
    expect(other.funnel).to_contain_text("4 genes", **SLOW)


def test_a_set_joins_the_uploaded_groups_that_were_there(visit_slowly, demo_url, demo, tmp_path):
    genes = demo.motif_rules.snapshot().picked("elm -> gut")["gene"].tolist()
    (tmp_path / "uploaded.txt").write_text("\n".join(genes[:20]))
    label = demo.motif_rules.declared["extra_consequents"].label
    visitor = visit_slowly(demo_url, page="motif_rules")
    visitor.press("Inputs")
    visitor.upload_as(label, tmp_path / "uploaded.txt")
    visitor.press("Load")
    visitor.press("Mix them")
    expect(visitor.page.locator(".done")).to_be_visible(**SLOW)
    visitor.tab("Sets")
    paste_set(visitor, "pasted", genes[20:40])
    visitor.press(f"Use as {label.lower()} in Motif rules")
    expect(visitor.funnel).to_contain_text("→", **SLOW)
    groups = ["uploaded.txt", "pasted"]
    for group in groups:
        type_over(visitor.page.get_by_role("textbox", name="Rule"), f"elm -> {group}\n")
        visitor.press("Pin")
    visitor.tab("Save and open")
    assert re.findall(r'"elm -> (.+?)"', visitor.download("Project file").read_text()) == groups
