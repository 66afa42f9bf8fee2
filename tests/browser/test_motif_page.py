import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from regulens import load_project

SCATTER, MAP, SITES = "support and confidence", "Findings by", "Genes with a site"
_AS_SEEN = """element => {
    const text = document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode()
    const left = place => {
        const range = new Range()
        range.setStart(text, place)
        range.setEnd(text, place + 1)
        return range.getBoundingClientRect().left
    }
    const places = [...text.data].map((_, place) => place).sort((a, b) => left(a) - left(b))
    return places.map(place => text.data[place]).join("")
}"""


@pytest.fixture
def visitor(visit, demo_url):
    return visit(demo_url)


def rule_box(visitor):
    return visitor.page.get_by_role("textbox", name="Rule")


def enter(visitor, text):
    rule_box(visitor).fill(text)
    rule_box(visitor).press("Enter")


def test_each_slider_changes_the_table_and_the_plots(visitor, demo):
    analysis = demo.motif_rules
    expect(visitor.page.get_by_text("Simulated data")).to_be_visible()
    visitor.tab("All rules")
    for label, thumb, position, name, value in (
        ("Support", 0, 100, "min_support", 100),
        ("Confidence", 0, 0.25, "min_confidence", 0.25),
        ("Lift", 0, 1.5, "min_lift", 1.5),
        ("Promoter window", 0, -400, "window", (0, 400)),
    ):
        before = visitor.plotted(SCATTER, "n_both")
        setattr(analysis, name, value)
        visitor.slide(label, position, thumb)
        expect(visitor.funnel).to_have_text(analysis.funnel)
        expect(visitor.cells("rule")).to_have_text(analysis.rules["rule"][:16].tolist())
        assert visitor.plotted(SCATTER, "n_both") == analysis.rules["n_both"][::-1].tolist()
        assert visitor.plotted(SCATTER, "n_both") != before
    assert set(visitor.plotted(SITES, "right")) == {400}
    ends = visitor.page.locator("label", has_text="Promoter window").locator("strong")
    expect(ends).to_have_text("400 .. 0")
    assert ends.evaluate(_AS_SEEN) == "0 .. 400"
    visitor.tab("Motifs × groups")
    visitor.until(lambda: visitor.has_plot(MAP))
    assert visitor.plotted(MAP, "id") == analysis.findings["rule"].tolist() == ["alder -> neuron"]
    assert visitor.plotted(MAP, "value") == [-analysis.findings["log10_p"][0]]
    analysis.min_support = 10
    visitor.slide("Support", 10)
    visitor.until(lambda: set(visitor.plotted(MAP, "id")) == {"", *analysis.findings["rule"]})


def test_the_fdr_slider_changes_what_is_significant(visitor, demo):
    before = visitor.plotted(SCATTER, "colour")
    demo.motif_rules.fdr = 0.25
    visitor.slide("FDR", 0.25)
    expect(visitor.funnel).to_have_text(demo.motif_rules.funnel)
    assert visitor.plotted(SCATTER, "colour") != before


@pytest.mark.slow
def test_a_click_selects_in_the_scatter_the_map_and_the_sorted_filtered_table(visitor, demo):
    visitor.tab("All rules")
    elm = demo.motif_rules.rules.set_index("rule").loc["elm -> gut"]
    visitor.page.mouse.click(
        *visitor.point(SCATTER, elm["n_both"].item(), elm["confidence"].item())
    )
    expect(rule_box(visitor)).to_have_value("elm -> gut")
    expect(visitor.page.locator(".tabulator-selected")).to_contain_text("elm -> gut")
    expect(visitor.page.locator(".confounders")).to_contain_text(f"{elm['n_both']} of")
    expect(visitor.page.locator(".motif svg.logo")).to_have_count(1)

    visitor.tab("Motifs × groups")
    visitor.until(lambda: visitor.has_plot(MAP))
    visitor.page.mouse.click(*visitor.point(MAP, 1, 2))  # the second group, and the third motif
    expect(rule_box(visitor)).to_have_value("alder -> neuron")

    visitor.tab("All rules")
    visitor.page.locator(".tabulator-col-title", has_text="Lift").click()
    visitor.choose("Cell types", "muscle")
    rules = demo.motif_rules.rules.query("consequent == 'muscle'").sort_values("lift")["rule"]
    expect(visitor.cells("rule")).to_have_text(rules[:16].tolist())
    visitor.cells("rule").nth(2).click()
    expect(rule_box(visitor)).to_have_value(rules.iloc[2])
    visitor.slide("Support", 11)
    expect(visitor.page.locator(".tabulator-selected")).to_contain_text(rules.iloc[2])
    visitor.tab("Genes")
    expect(visitor.cells("name").first).to_have_text(re.compile(r"sim-\d+"))


@pytest.mark.slow
def test_the_papers_procedure(visitor, demo, tmp_path):
    """Select, drop a motif, drag a window, pin, see q."""
    page, analysis = visitor.page, demo.motif_rules
    analysis.prune = "none"
    visitor.tab("Pinned rules")  # while it is empty
    expect(page.get_by_text("Pin a rule to keep it here.")).to_be_visible()
    visitor.tab("All rules")
    visitor.choose("needless part", "Show them")
    visitor.choose("Motifs", "elm")
    visitor.choose("Cell types", "gut")
    pair = next(
        rule
        for rule in analysis.rules["rule"]
        if re.fullmatch(r"(elm . \w+|\w+ . elm) -> gut", rule)
    )
    visitor.cells("rule").get_by_text(pair).click()
    expect(rule_box(visitor)).to_have_value(pair)
    expect(page.locator(".comparison tbody tr")).to_have_count(3)

    visitor.press("Remove this motif", which=int(pair.startswith("elm")))
    expect(rule_box(visitor)).to_have_value("elm -> gut")
    visitor.drag(visitor.point(SITES, 100, 20), visitor.point(SITES, 250, -20))
    expect(rule_box(visitor)).to_have_value(re.compile(r"elm\[(9|10)\d:2[45]\d\] -> gut"))
    visitor.slide("Window", -110, thumb=1)
    expect(rule_box(visitor)).to_have_value(re.compile(r"elm\[110:"))
    assert visitor.plotted(SITES, "left") == [110]
    expect(page.locator(".measures")).to_contain_text(re.compile("Original.*Refined"))
    expect(page.locator(".verdict")).to_contain_text(
        re.compile("exploratory.*p search 0.001.*held-out")
    )

    refined = rule_box(visitor).input_value()
    visitor.press("Pin")
    visitor.tab("Pinned rules")
    analysis.hypotheses = [refined]
    expect(visitor.cells("rule")).to_have_text([refined])
    q_value = float(visitor.cells("q_value").inner_text().replace("×10−", "e-"))
    assert q_value == pytest.approx(analysis.hypotheses["q_value"][0], rel=0.06, abs=0)

    page.get_by_label("Note on").click()
    page.keyboard.type("looks real\n")
    expect(visitor.cells("note")).to_have_text("looks real")
    page.wait_for_timeout(500)
    visitor.tab("Save and open")
    saved = load_project(visitor.download("Project file")).motif_rules.hypotheses
    visitor.tab("Motif rules")
    assert saved[["rule", "note"]].to_numpy().tolist() == [[refined, "looks real"]]
    visitor.press("Unpin")
    expect(visitor.cells("rule")).to_have_count(0)
    visitor.press("Undo")
    expect(visitor.cells("note")).to_have_text("looks real")


@pytest.mark.slow
def test_the_editor_builds_a_rule_and_explains_a_typo(visitor):
    page = visitor.page
    enter(visitor, "birsh -> muscle")
    expect(page.get_by_text("Did you mean 'birch'?")).to_be_visible()
    enter(visitor, "cedar -> muscle")
    expect(page.locator(".motif svg.logo")).to_have_count(1)
    page.get_by_label("Add a motif").fill("birc")
    page.get_by_role("option", name="birch").click()
    expect(rule_box(visitor)).to_have_value("cedar & birch -> muscle")
    page.get_by_label("In this order").click()
    expect(rule_box(visitor)).to_have_value("cedar > birch -> muscle")
    visitor.press("Swap")
    expect(rule_box(visitor)).to_have_value("birch > cedar -> muscle")
    visitor.tab("Gaps")
    visitor.slide("Gap", 80, thumb=1)
    expect(rule_box(visitor)).to_have_value("birch >[0:80] cedar -> muscle")
    visitor.until(lambda: visitor.has_plot("Gaps between"))
    assert sum(visitor.plotted("Gaps between", "top")) == pytest.approx(1)
    visitor.press("Undo")
    expect(rule_box(visitor)).to_have_value("birch > cedar -> muscle")
    enter(visitor, "TGASTCA -> *")
    expect(page.locator(".comparison tbody tr")).to_have_count(6)


@pytest.mark.slow
def test_the_rule_box_shows_a_long_rule_whole_and_enter_adds_no_line(visitor):
    rule = " & ".join(f"{motif}[100:500]" for motif in ("birch", "cedar", "alder", "elm", "oak"))
    visitor.type_over(rule_box(visitor), f"{rule} -> muscle\n")
    expect(visitor.page.locator(".motif")).to_have_count(5)
    expect(rule_box(visitor)).to_have_value(f"{rule} -> muscle")
    assert rule_box(visitor).evaluate(
        "box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight"
    )


@pytest.mark.slow
def test_in_a_dragged_window_the_table_and_the_panel_agree_and_a_pin_keeps_it(visitor, demo):
    page, analysis = visitor.page, demo.motif_rules
    far = -int(visitor.drag_slider("Promoter window", 0.25, steps=8, pause=120))
    analysis.window = (0, far)
    expect(visitor.funnel).to_have_text(analysis.funnel)
    visitor.tab("All rules")
    rules = analysis.rules[:16]
    expect(visitor.cells("rule")).to_have_text(rules["rule"].tolist())
    # The window adds nothing to alder, which is where the two verdicts could part.
    chosen = [rules["rule"].tolist().index("alder -> neuron"), int(rules["significant"].argmin())]
    for row, verdict, cell in zip(
        chosen, ("significant", "not significant"), ("✓ yes", "no"), strict=True
    ):
        visitor.cells("rule").nth(row).click()
        expect(rule_box(visitor)).to_have_value(rules["rule"][row])
        expect(visitor.cells("significant").nth(row)).to_have_text(cell)
        expect(page.locator(".verdict .tag").last).to_have_text(verdict, timeout=30_000)

    visitor.type_over(rule_box(visitor), "elm -> gut\n")
    visitor.press("Pin")
    visitor.drag_slider("Promoter window", 0, steps=4, pause=120)
    analysis.update(window=None, hypotheses=[f"elm[0:{far}] -> gut"])
    expect(visitor.funnel).to_have_text(analysis.funnel)
    visitor.tab("Pinned rules")
    expect(visitor.cells("rule")).to_have_text([f"elm[0:{far}] -> gut"])
    expect(visitor.cells("n_both")).to_have_text(str(analysis.hypotheses["n_both"][0]))


@pytest.mark.slow
def test_sorting_by_q_keeps_the_order_of_strength_at_the_floor(serving, visit, tmp_path):
    """Each simulated motif is in part of one group, and in no other gene."""
    carriers = {"b": 1900, "c": 1500, "a": 1200, "weak": 20}
    sites = [f"g{gene}\t{motif}\t5\t12\n" for motif, n in carriers.items() for gene in range(n)]
    (tmp_path / "s.tsv").write_text(f"gene\tmotif\tstart\tend\n{''.join(sites)}")
    levels = [f"g{gene}\t{int(gene < 2000)}\n" for gene in range(6000)]
    (tmp_path / "e.tsv").write_text(f"gene\tx\n{''.join(levels)}")
    settings = "sites = 's.tsv'\nexpression = 'e.tsv'\nmax_motifs = 1"
    (tmp_path / "p.toml").write_text(f"format = 1\n[motif_rules]\n{settings}")
    by_strength = [f"{motif} -> x" for motif in carriers]
    with serving(tmp_path / "p.toml") as url:
        visitor = visit(url)
        visitor.tab("All rules")
        expect(visitor.cells("q_value").filter(has_text="< 10−300")).to_have_count(3)
        for column, order in (
            ("Rule", sorted(by_strength)),
            ("q", by_strength),
            ("q", by_strength[::-1]),
        ):
            visitor.page.locator(".tabulator-col-title").get_by_text(column, exact=True).click()
            expect(visitor.cells("rule")).to_have_text(order)
        visitor.type_over(visitor.page.locator("input[type=search]").first, "x")
        visitor.drag_slider("Support", 0.5, steps=6, pause=120)
        expect(visitor.cells("rule")).to_have_text(by_strength[2::-1])


def test_a_click_on_the_window_map_moves_the_slider(visitor):
    visitor.cells("rule").get_by_text("elm -> gut").click()
    visitor.tab("Best window")
    expect(visitor.page.locator(".best-window")).to_contain_text(
        re.compile("elm: best at 1.0–2.0 bp")
    )
    visitor.page.mouse.click(*visitor.point("every range", 200, 400))
    expect(rule_box(visitor)).to_have_value("elm[200:400] -> gut")
    expect(visitor.slider("Window").last).to_have_value("-200")
    visitor.tab("Position in sequence")
    expect(visitor.cells("rule").filter(has_text="elm[")).to_have_count(1)
    enter(visitor, "birch & cedar -> muscle")
    visitor.until(lambda: visitor.plotted(SITES, "left") == [])


@pytest.mark.slow
def test_two_tabs_are_independent(visitor, visit, demo_url, demo):
    other = visit(demo_url)
    visitor.slide("Confidence", 1)
    expect(visitor.page.locator(".advice")).to_contain_text("Lower it to")
    demo.motif_rules.min_lift = 1.5
    other.slide("Lift", 1.5)
    expect(other.funnel).to_have_text(demo.motif_rules.funnel)
    expect(visitor.funnel).to_contain_text("0 rules")


def test_a_table_downloads_whole(visitor, demo):
    visitor.tab("All rules")
    expect(visitor.cells("rule")).to_have_count(16)
    downloaded = pd.read_csv(visitor.download("TSV"), sep="\t")
    downloaded = downloaded.fillna({"finding": "", "reads_as": ""})
    pd.testing.assert_frame_equal(downloaded, demo.motif_rules.rules)


def test_a_fault_keeps_the_last_good_result(visitor):
    expect(visitor.page.locator(".folded .tabulator-row").first).to_be_visible()
    funnel, rules = visitor.funnel.inner_text(), visitor.cells("rule").all_inner_texts()
    visitor.page.get_by_role("button", name="Scanning").click()
    visitor.page.get_by_role("textbox", name="Background").fill("[1, 1, 1, 1]")
    visitor.page.keyboard.press("Enter")
    expect(visitor.page.locator(".fault")).to_contain_text("background must be the four")
    expect(visitor.funnel).to_have_text(funnel)
    expect(visitor.cells("rule")).to_have_text(rules)


def test_an_idle_page_does_no_work(visitor):
    session = visitor.page.context.new_cdp_session(visitor.page)
    session.send("Performance.enable")

    def layouts():
        visitor.page.wait_for_timeout(1000)
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "RecalcStyleCount")

    visitor.until(lambda: layouts() == layouts())


@pytest.mark.slow
def test_markup_in_names_stays_text(serving, visit, tmp_path):
    rows = "".join(f"<i>g{gene}</i>\t<b>m</b>\t5\t12\n" for gene in range(10))
    (tmp_path / "<u>s.tsv").write_text(f"gene\tmotif\tstart\tend\n{rows}<s>x</s>\t<b>m</b>\t1\t9\n")
    rows = "".join(f"<i>g{gene}</i>\t{int(gene < 9)}\t1\n" for gene in range(30))
    (tmp_path / "e.tsv").write_text(f"gene\t<b>c</b>\tall\n{rows}")
    settings = "[motif_rules]\nsites = '<u>s.tsv'\nexpression = 'e.tsv'"
    (tmp_path / "p.toml").write_text(f"format = 1\ntitle = '<b>t</b>'\n{settings}")
    with serving(tmp_path / "p.toml") as url:
        visitor = visit(url)
        expect(visitor.cells("rule").first).to_have_text('"<b>m</b>" -> "<b>c</b>"')
        for text in ("<b>t</b>", "<s>x</s>"):
            expect(visitor.page.get_by_text(text)).to_have_count(1)
        for tab in ("Cell types", "Compare with pins", "Best window", "Genes"):
            visitor.tab(tab)
            visitor.page.wait_for_timeout(700)
            assert (
                visitor.page.locator("b, i, s, u").get_by_text(re.compile(r"^[mct]$|^g\d")).count()
                == 0
            )
        expect(visitor.cells("gene").first).to_have_text("<i>g0</i>")


@pytest.mark.slow
def test_panel_serve_shows_the_worm_study(panel_serving, visit, shared):
    with panel_serving("--args", shared / "studies/worm.toml") as url:
        visitor = visit(url)
        expect(visitor.cells("rule").first).to_have_text("hlh-2::hlh-4 -> ADL")
        expect(visitor.page.get_by_text("Simulated data")).to_have_count(0)
