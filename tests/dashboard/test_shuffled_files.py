"""Whatever leaves regulens while the data are shuffled says so."""

import re
from pathlib import Path

import pytest

from regulens import load_project
from regulens.analyses.project.saving import script
from regulens.analyses.project.set_definition import Definition
from regulens.analyses.registry import ANALYSES
from regulens.dashboard.components.downloads import Downloads
from regulens.dashboard.registry import GUIDES
from regulens.dashboard.workbench.report import report
from regulens.data.intervals.reader import read_intervals
from regulens.data.source import Source


@pytest.fixture
def project():
    return load_project(Path(__file__).parents[1] / "format1/run/project.toml")


def test_a_shuffled_run_marks_every_file_and_replaces_no_real_one(demo, tmp_path):
    project = demo.copy(["region_selection"])
    project.region_selection.update(gene_sets=None, as_in_paper=True)  # which selects by chance too
    project.sets.define("domains", Definition("region_selection", "regions"))
    project.write_results(tmp_path)
    real = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    project.region_selection.shuffle = True
    project.write_results(tmp_path)
    assert all(path.read_bytes() == content for path, content in real.items())
    marked = {path.with_name(f"SHUFFLED_{path.name}") for path in real}
    assert set(tmp_path.rglob("*.*")) - set(real) == marked
    for path in marked:
        if path.suffix in (".bed", ".bedGraph"):
            assert re.match(r'track (type=bedGraph )?name="SHUFFLED_', path.read_text())
    domains = read_intervals(Source(tmp_path / "sets/SHUFFLED_domains.bed"))
    assert len(domains) == len(project.sets["domains"])


def test_the_script_of_an_analysis_that_uses_a_shuffled_set_says_so(project):
    assert "SHUFFLED" not in script(project.motif_rules)
    project.biclusters.shuffle = True
    assert "print('SHUFFLED: the data behind set:" in script(project.motif_rules)


def test_the_plots_of_a_report_say_so(project):
    project.tissue_specificity.shuffle = True
    assert '"SHUFFLED \\u00b7 ROC curves' in report(project, ["tissue_specificity"])


@pytest.mark.parametrize("key", ANALYSES)
def test_every_download_of_a_page_knows(key, project, monkeypatch):
    made = []
    build = Downloads.__init__

    def record(downloads, *arguments, **options):
        build(downloads, *arguments, **options)
        made.append(downloads)

    monkeypatch.setattr(Downloads, "__init__", record)
    monkeypatch.setattr("regulens.dashboard.components.live.Live.resume", lambda live: None)
    page = GUIDES[key].page(project.analyses[key])
    page.start()
    assert {downloads.is_shuffled() for downloads in made} == {False}
    project.analyses[key].shuffle = True
    assert {downloads.is_shuffled() for downloads in made} == {True}
