"""A visitor's own data: drafts, the demo's files, a restart, and files that change on disk."""

import io
import shutil
import tomllib
import zipfile
from pathlib import Path

import pytest

from regulens import load_project
from regulens.analyses.project.set_definition import Definition
from regulens.dashboard.components.live import inline
from regulens.dashboard.registry import GUIDES
from regulens.dashboard.server.config import ServerConfig
from regulens.dashboard.server.file_access import UPLOAD_PREFIX, FileAccess, UploadBatch
from regulens.dashboard.server.saved_work import open_saved
from regulens.dashboard.workbench import hand_over
from regulens.dashboard.workbench import workspace as workspaces
from regulens.dashboard.workbench.downloadable import Downloadable
from regulens.dashboard.workbench.file_alerts import ChangedFiles, LostFiles
from regulens.dashboard.workbench.inputs_panel import InputsPanel
from regulens.dashboard.workbench.report import report
from regulens.dashboard.workbench.workspace import Workspace


@pytest.fixture(autouse=True)
def _jobs_run_at_once():
    with inline():
        yield


@pytest.fixture
def workspace(demo):
    return Workspace(ServerConfig(demo))


def upload(file_access, *paths):
    batch = UploadBatch()
    for path in paths:
        shutil.copy(path, file_access.make_room(batch, path.name, path.stat().st_size))
    file_access.batches.append(batch)
    return list(batch.sizes)


def opened_inputs(workspace, key, is_empty=False):
    panel = InputsPanel(workspace, key, GUIDES[key], lambda _event: None)
    panel.start(is_empty)
    return panel


def replicates(demo_file):
    return [demo_file.parent / f"tracks/H3K27ac_rep{number}.bw" for number in (1, 2)]


def load_own_tracks(workspace, demo_file):
    """Loads two uploads into region selection, and corrects the sample of the second."""
    panel = opened_inputs(workspace, "region_selection", is_empty=True)
    panel.editor._take_files(upload(workspace.file_access, *replicates(demo_file)))
    sheet = panel.editor.sheet
    sheet._handle_msg({"id": sheet.tracks[1]["id"], "label": "sample", "text": "second"})
    panel.press("Load")
    return panel


def samples(workspace):
    return workspace.project.region_selection.tracks.sheet["sample"]


def test_own_files_are_not_mixed_with_the_demos_unasked(workspace, demo_file):
    selection = workspace.project.region_selection
    served = selection.inputs
    panel = opened_inputs(workspace, "region_selection")
    own = demo_file.with_name("mine.bw")
    own.write_bytes(replicates(demo_file)[0].read_bytes())
    panel.editor._take_files(upload(workspace.file_access, own))
    own.unlink()
    panel.press("Load")
    assert "mixed with simulated data" in panel._question.html
    assert selection.inputs == served
    panel.press("Load only my data")
    assert [path.name for source in selection.inputs.values() for path in source.files] == [
        own.name
    ]
    assert "region_selection" not in workspace.project.simulated
    assert workspace.project.title == "My study"

    workspace.project.sets.define("domains", Definition("region_selection", "regions"))
    change = hand_over.of_set("domains", "biclusters", "loci")
    assert "mix simulated" in change.objection(workspace.project.copy(), workspace.provenance)


def test_a_refused_sheet_blocks_loading_and_outlives_a_reload(workspace, demo_file):
    panel = load_own_tracks(workspace, demo_file)
    sheet = panel.editor.sheet
    sheet._handle_msg({"id": sheet.tracks[1]["id"], "label": "mark", "text": "h3k27ac"})
    with pytest.raises(ValueError, match=r"cannot be used as typed.*Use one spelling"):
        panel.press("Load")
    assert UPLOAD_PREFIX not in workspace.work()
    reloaded = Workspace(workspace.config, workspace.work())
    rows = opened_inputs(reloaded, "region_selection").editor.sheet.tracks
    assert [(row["mark"], row["sample"]) for row in rows] == [
        ("H3K27ac", "rep1"),
        ("h3k27ac", "second"),
    ]


def test_a_restart_keeps_the_sheet_and_the_sets_until_the_files_are_back(workspace, demo_file):
    load_own_tracks(workspace, demo_file)
    workspace.project.sets.define("domains", Definition("region_selection", "regions"))
    expected = workspace.project.sets["domains"]
    for _ in range(2):  # a second restart loses nothing either
        work = workspace.work()
        workspaces._UPLOADS.clear()
        workspace = Workspace(workspace.config, work)
    names = [path.name for path in replicates(demo_file)]
    assert workspace.lost.file_names() == names

    saved = tomllib.loads(Downloadable(workspace).project_file())
    assert saved["region_selection"]["tracks"]["file"] == names
    assert saved["region_selection"]["tracks"]["sample"] == ["rep1", "second"]
    assert list(saved["sets"]) == ["domains"] and "mark_rules" not in saved

    notices = []
    box = LostFiles(workspace, notices.extend)
    box._take_files(upload(workspace.file_access, replicates(demo_file)[0]))
    assert workspace.lost.file_names() == names[1:]
    box._take_files(upload(workspace.file_access, replicates(demo_file)[1]))
    assert (workspace.lost.values, notices, samples(workspace)) == ({}, [], ["rep1", "second"])
    assert workspace.project.sets["domains"].equals(expected)


@pytest.mark.slow
@pytest.mark.parametrize("has_demo_pin", [False, True])
def test_a_zip_from_the_demo_server_opens_under_another_account(
    demo_file, tmp_path, monkeypatch, has_demo_pin
):
    workspace = Workspace(ServerConfig())
    load_own_tracks(workspace, demo_file)
    workspace.project.biclusters.alpha = 0.7
    if has_demo_pin:
        workspace.project.motif_rules.pin("elm -> gut")
    (archive := tmp_path / "work.zip").write_bytes(Downloadable(workspace).zip_with_uploads())

    monkeypatch.setenv("HOME", str(tmp_path / "other"))
    monkeypatch.setenv("REGULENS_CACHE", str(tmp_path / "other/cache"))
    opened = open_saved([archive], file_access := FileAccess())
    assert set(opened.input_files()) <= set(file_access.uploads)
    assert opened.simulated == ({"motif_rules"} if has_demo_pin else set())
    assert set(opened.analyses) == {"region_selection", *opened.simulated}
    assert (opened.title, opened.changed_inputs()) == ("My study", [])


def test_the_zip_with_all_inputs_names_no_path_of_the_server(demo, demo_file):
    workspace = Workspace(ServerConfig(demo.copy(["motif_rules"])))
    with zipfile.ZipFile(io.BytesIO(Downloadable(workspace).zip_with_all_inputs())) as archive:
        assert str(demo_file.parent) not in archive.read("project.toml").decode()
        assert archive.read("inputs/promoters.fa") == demo.motif_rules.promoters.path.read_bytes()


def test_a_changed_file_is_named_and_reloaded_only_if_it_can_be_read(saved):
    sites = saved("gene,motif,start,end\nA,m,1,9\nB,m,1,9\nC,n,1,9\n", "sites.csv").path
    levels = saved("gene,gut\nA,1\nB,0\nC,0\n", "levels.csv").path
    text = f"format = 1\n[motif_rules]\nsites = '{sites.name}'\nexpression = '{levels.name}'"
    config = ServerConfig(load_project(saved(text, "study.toml").path))
    config.project.motif_rules.check()
    earlier_work = Workspace(config).work()

    def n_expressed(workspace):
        return workspace.project.motif_rules.evaluate("m -> gut")["n_consequent"].item()

    levels.touch()
    visitor = Workspace(config)
    alert = ChangedFiles(visitor, lambda _notices: None)
    alert.check()
    assert (alert._text.html, n_expressed(visitor)) == ("", 1)
    levels.write_text("")
    alert.check()
    assert "levels.csv" in alert._text.html and "sites.csv" not in alert._text.html
    with pytest.raises(ValueError, match=r"is empty\. Nothing was reloaded"):
        ChangedFiles(visitor, lambda _notices: None)._reload("")
    assert n_expressed(visitor) == 1
    levels.write_text("gene,gut\nA,1\nB,1\nC,0\n")
    alert._reload("")
    assert (alert._text.html, n_expressed(visitor), n_expressed(Workspace(config))) == ("", 2, 2)
    assert "levels.csv is not the file" in Workspace(config, earlier_work).faults[0]


def test_a_removed_set_comes_back_to_the_inputs_that_used_it(workspace):
    sets = workspace.project.sets
    sets.define("domains", Definition("region_selection", "regions"))
    sets.hand_over("domains", "biclusters", "loci")
    for name in ("a", "b"):
        sets.define(name, Definition(fixed=("SIM00001",)))
        sets.hand_over(name, "motif_rules", "extra_consequents")
    before = workspace.project.content()
    for name in list(sets.definitions):
        hand_over.remove_set(workspace, name)
    assert workspace.project.biclusters.loci is None and not sets.definitions
    for undo in list(workspace.removed_sets.values()):
        undo()
    assert workspace.project.content() == before


def test_a_rule_on_a_set_that_is_gone_blocks_neither_loading_nor_the_report():
    served = load_project(Path(__file__).parents[1] / "format1/run/project.toml")
    workspace = Workspace(ServerConfig(served))
    rules = workspace.project.motif_rules
    rules.pin("elm -> candidates")
    panel = opened_inputs(workspace, "motif_rules")
    panel.editor.select("extra_consequents")
    panel.press("Clear this input")
    panel.press("Load")
    assert rules.extra_consequents is None
    html = report(workspace.project, ["motif_rules"])
    assert "The pinned rule elm -&gt; candidates is left out" in html and "<h3>Methods" in html
    assert "elm -> candidates" in rules.setting("hypotheses")


def test_what_makes_way_for_a_set_can_be_brought_back(workspace):
    workspace.project.sets.define("mine", Definition(fixed=("SIM00001",)))
    before = workspace.project.content()
    (offer,) = hand_over.of_set("mine", "motif_rules", "groups").make(workspace)
    assert "expression" in offer.text
    offer.accept()
    assert workspace.project.content() == before
