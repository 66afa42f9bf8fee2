"""The files that version 0.1.0 wrote open whole.

What is expected comes from their own content, so that later settings and methods do not matter.
"""

import tomllib
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from regulens import load_project
from regulens.analyses.registry import ANALYSES
from regulens.cli.main import main
from regulens.dashboard.server.file_access import FileAccess, UploadBatch
from regulens.dashboard.server.saved_work import open_saved

FIXTURES = Path(__file__).parents[2].resolve() / "format1"


def assert_holds(actual, expected, where):
    """Every value of `expected` is in `actual`, whose tables may have further keys."""
    if isinstance(expected, dict) and expected:
        for key, value in expected.items():
            assert key in actual, f"{where}.{key} is lost"
            assert_holds(actual[key], value, f"{where}.{key}")
    else:
        assert actual == expected, where


def assert_opened_whole(project):
    written = tomllib.loads(project.path.read_text())
    opened = tomllib.loads(project.to_toml(project.path.parent))
    del written["record"]["version"], written["format"]  # these describe the writer
    assert_holds(opened, written, "project")
    assert project.recorded_checksums == written["record"]["sha256"]
    assert project.changed_inputs() == []

    for key in written.keys() & ANALYSES.keys():
        analysis = project.analyses[key]
        assert analysis.seed == written["seed"]
        for name in analysis.tables:
            assert isinstance(getattr(analysis, name), pd.DataFrame)
    for key in ("motif_rules", "mark_rules"):
        assert len(project.analyses[key].hypotheses) == len(written[key]["hypotheses"])
    notes = written["motif_rules"]["hypothesis_notes"]
    assert set(notes.values()) <= set(project.motif_rules.hypotheses["note"])

    members = {name: project.sets[name] for name in written["sets"]}
    assert members["candidates"] == written["sets"]["candidates"]["genes"]
    assert members["places"]["name"].tolist() == written["sets"]["places"]["regions"]
    linked = project.motif_rules.extra_consequents.value
    assert linked == {name: members[name] for name in ("near_biclusters", "candidates")}


def test_the_project_file_of_a_run_opens_whole():
    assert_opened_whole(load_project(FIXTURES / "run/project.toml"))


def test_the_zip_opens_whole_on_the_page():
    content = (FIXTURES / "project.zip").read_bytes()
    file_access, batch = FileAccess(), UploadBatch()
    upload = file_access.make_room(batch, "project.zip", len(content))
    upload.write_bytes(content)
    file_access.batches.append(batch)
    assert_opened_whole(open_saved([upload], file_access))


def test_the_zip_runs_whole_on_the_command_line(tmp_path, capsys):
    with zipfile.ZipFile(FIXTURES / "project.zip") as archive:
        archive.extractall(tmp_path)
    project = load_project(tmp_path / "project.toml")
    assert_opened_whole(project)

    out = tmp_path / "out"
    assert main(["run", str(project.path), "--out", str(out), "--no-report"]) == 0
    assert "is not the file" not in capsys.readouterr().err
    for key, analysis in project.analyses.items():
        assert {f"{name}.tsv" for name in analysis.tables} <= {
            path.name for path in (out / key).iterdir()
        }
    assert {path.stem for path in (out / "sets").iterdir()} == set(project.set_definitions)


def test_the_saved_model_gives_the_scores_that_it_gave():
    analysis = load_project(FIXTURES / "run/project.toml").tissue_specificity
    analysis.update(model=FIXTURES / "models.json", seed=99)  # training would now differ
    expected = pd.read_csv(FIXTURES / "model_scores.tsv", sep="\t", index_col="gene")["score"]
    scores = analysis.predictions.set_index("gene")["score"]
    assert scores.to_dict() == pytest.approx(expected.to_dict())
