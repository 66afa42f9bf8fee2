import re

import pytest
from playwright.sync_api import expect


def test_replicates_stream_in_and_every_view_follows(visit, demo_url, demo):
    visitor, analysis = visit(demo_url, page="tissue_specificity"), demo.tissue_specificity
    page = visitor.page
    visitor.slide("Specific genes", 200)
    expect(visitor.funnel).to_contain_text(re.compile(r"200 specific.* \d\d? of 100"))
    analysis.n_specific = 200
    scores = analysis.performance.iloc[0]
    expect(visitor.funnel).to_have_text(analysis.funnel, timeout=90_000)
    expect(page.locator(".scores")).to_contain_text(f"{scores['auc']:.2f} ± {scores['auc_sd']:.2f}")
    expect(page.locator(".scores")).to_contain_text(re.compile("The models use .*H3K79me2"))

    visitor.tab("Wrong calls")
    expect(page.locator(".confusion td")).to_have_count(4)
    confusion = page.locator(".confusion td").all_inner_texts()
    visitor.slide("Score cut-off", 0.8)
    expect(page.locator(".confusion td")).not_to_have_text(confusion)
    expect(visitor.funnel).to_contain_text("100 of 100")
    visitor.cells("name").first.click()
    expect(page.locator(".why")).to_contain_text(
        re.compile(r"H3K79me2 on nucleosome \+\d+ is .*toward specific")
    )
    visitor.until(lambda: visitor.has_plot("Marks at"))
    visitor.tab("Key marks")
    visitor.until(lambda: visitor.has_plot("relies on"))
    second_mark = visitor.plotted("relies on", "id")[1]
    page.mouse.click(*visitor.point("relies on", 1, 1))
    visitor.until(lambda: visitor.has_plot(f"Mean profile of {second_mark}"))
    for tab, title in (
        ("AUC without each mark", "AUC when marks are left out"),
        ("Training genes", "learns from"),
        ("Calls in other tissues", "newly predicted"),
        ("Calls in other tissues", "in each tissue"),
        ("Marks along genes", f"{second_mark} along genes"),
    ):
        visitor.tab(tab)
        visitor.until(lambda title=title: visitor.has_plot(title))
    visitor.choose("Gene length", "The longest third")
    visitor.until(lambda: visitor.has_plot("along long genes"))
    visitor.tab("Predict in another cell type")
    expect(page.locator(".transfer")).to_contain_text(re.compile("in muscle.*50 kb awayCpG island"))


@pytest.mark.slow
def test_a_saved_model_is_applied_to_new_tracks(visit, demo_url, demo, demo_file):
    visitor = visit(demo_url, page="tissue_specificity", replicates=1, features="promoter")
    page = visitor.page
    visitor.tab("Predict in another cell type")
    expect(page.locator(".transfer")).to_contain_text("uses H3K27ac, H3K4me3", timeout=60_000)
    model = visitor.download("This model")

    visitor.press("Inputs")
    visitor.press("Start empty")
    expect(page.get_by_role("button", name="Load", exact=True)).to_be_disabled()
    visitor.upload(*sorted(demo_file.parent.glob("tracks/muscle_*.bw")))
    expect(page.locator('.list [data-action="tracks"]')).to_contain_text("4 files")
    visitor.upload_as("Gene models", demo_file.with_name("genes.gff3"))
    visitor.upload_as("CpG islands", demo_file.with_name("islands.bed"))
    visitor.upload_as("Saved model", model)
    visitor.press("Load")
    expect(page.locator(".done")).to_contain_text("Loaded", timeout=60_000)
    visitor.press("Show the results")
    expect(visitor.funnel).to_have_text(
        "2,000 genes → the saved model transfer_models.json", timeout=60_000
    )
    expect(page.locator(".scores")).to_contain_text("transfer_models.json is in use")
    expect(page.locator(".fault")).to_have_count(0)

    analysis = demo.tissue_specificity
    analysis.transfer_tissue = None
    expect(page.locator(".calls")).to_contain_text(f"predicts {analysis.transfer.predicted.sum()} ")
    listed = analysis.transfer.query("promoter_class == 'cpg'")
    expect(visitor.cells("name").first).to_have_text(listed["name"].iloc[0])


@pytest.mark.slow
def test_files_and_plots_say_so_while_the_data_are_shuffled(visit, demo_url):
    visitor = visit(demo_url, page="tissue_specificity", replicates=1, features="promoter")
    name = "ROC_curves_for_CpG_island_promoters.svg"
    assert visitor.export("ROC", "SVG").name.replace("-", "_") == name
    visitor.page.get_by_label("Shuffle the data").first.click()
    expect(visitor.funnel).to_contain_text("SHUFFLED")
    plot = visitor.export("ROC", "SVG")
    assert plot.name.replace("-", "_") == f"SHUFFLED_{name}"
    assert "SHUFFLED · ROC" in plot.read_text()
    assert visitor.download("Model").name == "SHUFFLED_models.json"
    visitor.press("Python script")
    assert visitor.download("Script").name == "SHUFFLED_tissue_specificity.py"
