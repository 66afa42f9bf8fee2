import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

FINDINGS = ["birch > cedar -> muscle", "alder -> neuron", "elm -> gut"]


def cells(visitor, table, column="rule"):
    return visitor.page.locator(f'.{table} .tabulator-cell[tabulator-field="{column}"]:visible')


def rule_box(visitor):
    return visitor.page.get_by_role("textbox", name="Rule")


@pytest.mark.slow
def test_findings_lead_and_a_row_opens_to_show_its_rules(visit, demo_url, demo):
    visitor, analysis = visit(demo_url), demo.motif_rules
    page, findings = visitor.page, analysis.findings
    expect(cells(visitor, "findings")).to_have_text(FINDINGS)
    others = (findings["n_antecedent"] - findings["n_both"]) / (2000 - findings["n_consequent"])
    for column, shares in (
        ("within_cell_support", findings["n_both"] / findings["n_consequent"]),
        ("others_share", others),
    ):
        expect(cells(visitor, "findings", column)).to_have_text([f"{s:.1%}" for s in shares])
    expect(cells(visitor, "findings", "n_similar")).to_have_text(
        [f"{findings['n_similar'][0]} rules{findings['similar'][0]}", "1 ruleaspen", ""]
    )
    expect(cells(visitor, "findings", "logos").locator("svg")).to_have_count(4)
    expect(page.locator(".summary")).to_contain_text("strongest of 3 findings in 3 cell types")
    folded = analysis.rules.query("finding == @FINDINGS[0] and rule != finding")["rule"]
    expect(cells(visitor, "folded")).to_have_text(folded[:4].tolist())
    pd.testing.assert_frame_equal(
        pd.read_csv(visitor.download("TSV"), sep="\t").fillna({"similar": ""}), findings
    )

    cells(visitor, "findings").nth(1).click()
    expect(cells(visitor, "folded")).to_have_text(["aspen -> neuron"])
    cells(visitor, "folded").click()
    expect(rule_box(visitor)).to_have_value("aspen -> neuron")
    expect(page.locator(".tabulator-selected")).to_contain_text(["alder", "aspen"])
    cells(visitor, "findings").nth(2).click()
    expect(page.locator(".finding-message")).to_contain_text("elm -> gut has no other rule")
    expect(cells(visitor, "folded")).to_have_count(0)

    visitor.choose("Motifs", "aspen")
    expect(cells(visitor, "findings")).to_have_text(["alder -> neuron"])
    visitor.choose("Cell types", "gut")
    expect(page.locator(".no-finding")).to_contain_text("No finding passes “Show only”")


@pytest.mark.slow
def test_a_page_without_findings_says_why(visit, demo_url, demo):
    visitor = visit(demo_url)
    message = visitor.page.locator(".no-finding")
    visitor.slide("Confidence", 0.9)
    n_hidden = demo.motif_rules.rules["significant"].sum()
    expect(message).to_contain_text(f"The Confidence slider hides {n_hidden} significant rules.")
    expect(cells(visitor, "findings")).to_have_count(0)
    visitor.slide("Confidence", 0)
    expect(cells(visitor, "findings")).to_have_text(FINDINGS)
    expect(message).to_have_count(0)
    visitor.page.get_by_label("Shuffle the data").first.click()
    demo.motif_rules.shuffle = True
    expect(message).to_contain_text(f"The strongest is {demo.motif_rules.rules['rule'][0]},")
    expect(visitor.page.locator(".summary")).to_contain_text("No motif is significantly enriched")
    visitor.tab("Motifs × groups")
    expect(visitor.page.get_by_text("This view needs a finding")).to_be_visible()


@pytest.mark.slow
def test_a_rule_that_gc_explains_says_so_until_gc_is_not_held_equal(visit, serving, tmp_path):
    """The simulated group follows GC and nothing else, and so does the motif."""
    random = np.random.default_rng(0)
    gc = random.uniform(0.3, 0.7, 1500)
    in_group = random.random(len(gc)) < 1 / (1 + np.exp(-20 * (gc - 0.55)))
    fasta, table = "", "gene\trich\n"
    for gene, share in enumerate(gc):
        chances = np.array([1 - share, share, share, 1 - share]) / 2
        fasta += f">g{gene}\n{''.join(random.choice(list('ACGT'), 500, p=chances))}\n"
        table += f"g{gene}\t{int(in_group[gene])}\n"
    (tmp_path / "p.fa").write_text(fasta)
    (tmp_path / "e.tsv").write_text(table)
    inputs = "promoters = 'p.fa'\nexpression = 'e.tsv'\nmotifs = ['GCCGGG']"
    (tmp_path / "p.toml").write_text(f"format = 1\n[motif_rules]\n{inputs}")
    shares = [f"{gc[side].mean():.0%}" for side in (in_group, ~in_group)]
    with serving(tmp_path / "p.toml") as url:
        visitor = visit(url)
        page, explained = visitor.page, visitor.page.locator(".explained")
        expect(page.locator(".no-finding")).to_contain_text("There is no finding.")
        expect(explained).to_contain_text("This rule is explained by GC.")
        stated = re.search(r"GC (\S+)% against (\S+)%\.$", explained.inner_text()).groups()
        assert [f"{float(each):.0f}%" for each in stated] == shares
        expect(page.locator(".confounders")).to_contain_text(re.compile("unadjusted p is .*10−"))

        chip = page.locator(".MuiChip-root", has_text="GC")
        chip.locator(".MuiChip-deleteIcon").click()
        expect(cells(visitor, "findings")).to_have_text(["GCCGGG -> rich"])
        expect(explained).to_have_count(0)
        visitor.choose("Correct for", "GC")
        expect(explained).to_contain_text("explained by GC")
        expect(visitor.funnel).to_contain_text("0 findings")

        visitor.tab("GC bias")
        expect(visitor.cells("gc")).to_have_text(f"{stated[0]}%")
        expect(visitor.cells("gc_background")).to_have_text(f"{stated[1]}%")
        expect(visitor.cells("breadth")).to_be_hidden()
