"""Saved work opens where none of its first paths exist, and inputs go by their content."""

import os
import shutil
import tomllib
import zipfile
from pathlib import Path

import pytest

from regulens import InputError, load_project
from regulens.analyses.project.saving import loaded, project_file
from regulens.analyses.project.set_definition import Definition
from regulens.cli.main import main
from regulens.data.tracks.sheet import TrackSource

FORMAT1 = Path(__file__).parents[2] / "format1"


def test_a_packed_study_runs_under_another_home_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(tmp_path / "first"))
    home = shutil.copytree(FORMAT1, tmp_path / "first")
    os.utime(home / "inputs/loci.bed", (0, 0))  # older than a zip can say
    study = load_project(home / "run/project.toml")
    study.biclusters.update(tracks=home / "inputs/blood_*.bedGraph.gz", loci="~/inputs/loci.bed")
    (home / "study.toml").write_text(study.to_toml())
    expected = study.biclusters.members
    assert main(["pack", str(home / "study.toml"), str(tmp_path / "work.zip")]) == 0
    size = sum(path.stat().st_size for path in set(load_project(home / "study.toml").input_files()))
    assert f"{size / 1e3:,.1f} kB" in capsys.readouterr().out

    shutil.rmtree(home)
    monkeypatch.setenv("HOME", str(tmp_path / "second"))
    with zipfile.ZipFile(tmp_path / "work.zip") as archive:
        assert "first" not in archive.read("project.toml").decode()
        archive.extractall(tmp_path / "second")
    opened = load_project("~/project.toml")
    assert opened.changed_inputs() == []
    assert len(expected) and opened.biclusters.members.equals(expected)


def test_packing_replaces_no_file_and_leaves_none_half_made(tmp_path, capsys):
    home = shutil.copytree(FORMAT1, tmp_path / "study")
    project, earlier = str(home / "run/project.toml"), (home / "project.zip").read_bytes()
    assert main(["pack", project, str(home / "project.zip")]) == 2
    assert (home / "project.zip").read_bytes() == earlier
    (home / "inputs/atlas.tsv").unlink()
    assert main(["pack", project, str(tmp_path / "new.zip")]) == 2
    assert "atlas.tsv is gone" in capsys.readouterr().err
    assert not (tmp_path / "new.zip").exists()


def test_work_is_saved_though_a_set_follows_an_analysis_without_inputs(demo):
    demo.sets.define("near", Definition("biclusters"))
    for analysis in demo.analyses.values():
        analysis.update(**dict.fromkeys(analysis.inputs))
    saved = tomllib.loads(project_file(loaded(demo), ()))
    assert saved["sets"]["near"]["from"] == "biclusters"
    assert "biclusters" in saved and "mark_rules" not in saved


def test_a_touch_is_no_change_but_new_content_with_the_old_time_is(saved):
    source = saved("one")
    assert source.checksum
    os.utime(source.path, (5, 5))
    assert (source.changed_files(), source.text()) == ([], "one")
    source.path.with_name("new").write_text("two")
    os.utime(source.path.with_name("new"), (5, 5))
    source.path.with_name("new").replace(source.path)
    assert source.changed_files() == [source]
    with pytest.raises(InputError, match="changed after it was loaded"):
        source.text()
    source.path.write_text("one")
    assert (source.changed_files(), source.text()) == ([], "one")


def test_a_change_to_a_sheet_or_to_one_of_its_tracks_is_noticed(saved):
    track, sheet = saved("chr1\t0\t9\t1\n", "a.bedGraph"), saved("file\tmark\na.bedGraph\tA\n")
    tracks = TrackSource(sheet.path)
    assert tracks.checksum and tracks.changed_files() == []
    sheet.path.write_text("file\tmark\na.bedGraph\tAB\n")
    track.path.unlink()
    assert [file.path for file in tracks.changed_files()] == [sheet.path, track.path]


def test_a_list_of_extra_consequents_stays_beside_a_set_that_is_handed_over(demo, saved):
    rules = demo.motif_rules
    genes = rules.snapshot().picked("elm -> gut")["gene"].tolist()
    rules.extra_consequents = saved("\n".join(genes), "my list (1).txt").path
    before = rules.evaluate("elm -> my list (1).txt")["n_both"].item()
    demo.sets.define("few", Definition(fixed=tuple(genes[:9])))
    assert demo.sets.hand_over("few", "motif_rules", "extra_consequents") == []
    assert rules.evaluate("elm -> my list (1).txt")["n_both"].item() == before == len(genes)
    assert rules.evaluate("elm -> few")["n_both"].item() == 9

    demo.sets.remove("few")
    assert rules.extra_consequents.names == ["my list (1).txt"]
