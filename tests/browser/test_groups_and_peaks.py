"""A newcomer goes from a pasted list, or from two peak files, to findings."""

import re

import anndata
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

SPACED = "TGATAAGC[fwd] >[7:7] CCGTTACG[fwd]"


def rule_box(visitor):
    return visitor.page.get_by_role("textbox", name="Rule")


def select_input(visitor, label):
    visitor.page.locator(".list button", has_text=re.compile(f"^{label}")).click()
    expect(visitor.page.get_by_role("heading", name=label, exact=True)).to_be_visible()


def type_into(visitor, label, text):
    visitor.page.get_by_label(label).first.click()
    visitor.page.keyboard.type(text, delay=5)


def start_with_words(visitor):
    visitor.press("Inputs")
    visitor.press("Start empty")
    select_input(visitor, "Motifs")
    type_into(visitor, "consensus words", "TGATAAGC CCGTTACG\n")
    expect(visitor.page.locator(".list")).to_contain_text("TGATAAGC, CCGTTACG")


def load_and_show(visitor, *answers):
    for button in ("Load", *answers):
        visitor.press(button)
    expect(visitor.page.locator(".done")).to_contain_text("Loaded", timeout=60_000)
    visitor.press("Show the results")
    expect(visitor.funnel).to_contain_text("→", timeout=120_000)


@pytest.mark.slow
def test_from_a_pasted_list_to_findings(visit, demo_url, small_genome):
    visitor = visit(demo_url)
    page = visitor.page
    start_with_words(visitor)
    visitor.upload_as("Genome", small_genome / "genome.fa")
    visitor.upload_as("Gene models", small_genome / "models.bed")
    select_input(visitor, "Groups")
    type_into(visitor, "Or paste gene", "\n".join(f"g{gene}" for gene in range(30)))
    type_into(visitor, "Name of the group", "hits")
    visitor.press("Add the list")
    expect(page.locator(".list")).to_contain_text("hits (30 genes)")
    load_and_show(visitor)
    expect(page.locator(".compared-with")).to_contain_text("all other promoters")
    expect(rule_box(visitor)).to_have_value(f"{SPACED} -> hits")

    rule_box(visitor).click()
    page.keyboard.press("Control+A")
    page.keyboard.type("TGATAAGC -> hits\n")
    expect(page.locator(".motif svg.logo")).to_have_count(1)
    upstream, near = (visitor.point("Genes with a site", bp, 0) for bp in (300, 100))
    assert upstream[0] < near[0]
    assert abs(visitor.point("Site density", 300, 0)[0] - upstream[0]) < 2
    visitor.drag(upstream, near)
    expect(rule_box(visitor)).to_have_value(re.compile(r"C\[(9|10)\d:(29|30)\d\] -> hits"))
    visitor.choose("Strand", "+")
    expect(rule_box(visitor)).to_have_value(re.compile(r"C\[\+,\d+:\d+\] -> hits"))


@pytest.mark.slow
def test_from_two_peak_files_to_findings(visit, demo_url, small_genome):
    visitor = visit(demo_url)
    page = visitor.page
    start_with_words(visitor)
    visitor.upload_as("Genome", small_genome / "genome.fa")
    visitor.upload_as("Peaks", small_genome / "bound.bed", small_genome / "other.bed")
    load_and_show(visitor)
    expect(visitor.funnel).to_contain_text("600 peaks")
    expect(page.locator(".compared-with")).to_contain_text("the peaks of the other files")
    expect(rule_box(visitor)).to_have_value(f"{SPACED} -> bound")
    of_genes = page.get_by_text(re.compile(r"\b(genes?|cell types?|SoT)\b", re.I))
    expect(of_genes.filter(visible=True)).to_have_text([])

    visitor.slider("Peak width").focus()
    page.keyboard.press("ArrowLeft")
    expect(visitor.slider("Peak window").last).to_have_value("245")
    visitor.tab("Gaps")
    visitor.until(lambda: visitor.has_plot("Short gaps"))
    page.mouse.click(*visitor.point("Short gaps", 12, 0.5))
    expect(rule_box(visitor)).to_have_value(re.compile(r">\[12:12\]"))


@pytest.mark.slow
def test_single_cells_load_once_their_column_is_chosen(visit, demo_url, demo, tmp_path):
    study = demo.motif_rules.snapshot().study
    types = np.repeat(study.cell_types, 2)
    obs = pd.DataFrame({"kind": types, "batch": ["x", "y"] * len(study.cell_types)})
    counts = np.repeat(study.expressed.T, 2, axis=0).astype(np.float32)
    cells = anndata.AnnData(counts, obs=obs.rename(index=str), var=pd.DataFrame(index=study.genes))
    cells.write_h5ad(tmp_path / "cells.h5ad")
    visitor = visit(demo_url)
    visitor.press("Inputs")
    visitor.upload_as("Expression", tmp_path / "cells.h5ad")
    visitor.press("Load")
    visitor.press("Mix them")
    expect(visitor.page.locator(".fault")).to_contain_text("set group_by")
    visitor.choose("Cell types are in", "kind")
    load_and_show(visitor, "Mix them")
    expect(rule_box(visitor)).to_have_value("birch > cedar -> muscle")
    expect(visitor.slider("Share of cells")).to_have_value("0.1")
