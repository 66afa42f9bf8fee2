"""A run replaces only what a run wrote, and leaves a folder that agrees with itself."""

import hashlib
import ntpath
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from regulens import load_project
from regulens.analyses.project import results
from regulens.analyses.project.writing import result_names
from regulens.cli.main import main

STUDY = """format = 1
[motif_rules]
sites = "sites.csv"
expression = "levels.csv"
[mark_rules]
marks = "marks.csv"
transactions = "genes"
permutations = 0
[sets.mine]
genes = ["a"]
[sets.marked]
from = "mark_rules"
"""


@pytest.fixture
def run(saved, tmp_path, monkeypatch, capsys):
    """Runs a tiny study of two analyses into `out`, and gives its fault or an empty text."""
    saved("gene,motif,start,end\na,m,1,9\nb,m,1,9\n", "sites.csv")
    saved("gene,x\na,1\nb,1\nc,0\n", "levels.csv")
    saved("gene,H3K4me3,H3K9ac\na,1,1\nb,1,1\nc,0,0\n", "marks.csv")
    saved(STUDY, "try.toml")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "regulens.dashboard.workbench.report.report", lambda study, only: f"a report on {only}"
    )

    def run(*options, out="out"):
        status = main(["run", "try.toml", "--out", out, *options])
        return capsys.readouterr().err if status else ""

    return run


@pytest.fixture
def refusal(run, monkeypatch):
    """Gives the fault of a run that must compute nothing and change no file."""

    def refusal(*options, **named):
        before = contents()
        with monkeypatch.context() as patch:
            patch.setattr(results, "result_files", lambda _: pytest.fail("It computes."))
            fault = run(*options, **named)
        assert contents() == before
        return fault

    return refusal


def contents(folder="."):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.parametrize(
    "name",
    [
        "project.toml",
        "report.html",
        "motif_rules/rules.tsv",
        "motif_rules/sites.bed",
        "sets/mine.txt",
        "regulens.sha256",
    ],
)
def test_a_file_of_the_users_own_is_never_replaced(refusal, name):
    write(name, "mine")
    assert refusal(out=".").startswith(f"regulens: {name}")


def test_a_result_that_was_edited_is_neither_replaced_nor_removed(run, refusal):
    assert not run()
    write("out/report.html", "with my notes")
    assert "report.html was changed after a run wrote it" in refusal()
    assert "report.html was changed after a run wrote it" in refusal("--no-report")


def test_the_input_of_an_analysis_that_is_not_run_is_safe(run, refusal):
    assert not run("--only", "motif_rules")
    options = ["--only", "motif_rules", "--set", "mark_rules.marks=out/motif_rules/rules.tsv"]
    assert "rules.tsv is an input" in refusal(*options)


def test_a_folder_that_cannot_be_written_is_refused_first(refusal):
    assert "sites.csv/out: cannot write" in refusal(out="sites.csv/out")
    write("out/mark_rules", "a file")
    assert "out/mark_rules: cannot write" in refusal()


def test_a_manifest_cannot_point_outside_its_folder(refusal):
    digest = hashlib.sha256(Path("marks.csv").read_bytes()).hexdigest()
    write("out/regulens.sha256", f"{digest}  ../marks.csv\n")
    assert "regulens.sha256, line 1" in refusal()


def test_a_second_run_leaves_what_a_first_one_would(run):
    assert not run()
    write("out/motif_rules/my_figure.svg", "mine")
    write("try.toml", STUDY.replace("sets.mine", "sets.yours"))
    options = ["--no-report", "--set", "motif_rules.hypotheses=m -> x"]
    assert not run(*options)
    assert not run(*options, out="fresh")
    assert contents("out") == contents("fresh") | {"motif_rules/my_figure.svg": b"mine"}
    assert not {"report.html", "sets/mine.txt"} & contents("out").keys()


def test_analyses_that_are_run_one_by_one_add_up_to_a_whole_run(run):
    for key in ("mark_rules", "motif_rules"):
        assert not run("--only", key, "--no-report")
    assert not run("--no-report", out="whole")
    files = contents("out")
    assert files == contents("whole")
    listed = dict(line.split()[::-1] for line in files.pop("regulens.sha256").decode().splitlines())
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def test_tables_that_the_new_record_would_contradict_are_refused(run, refusal):
    assert not run()
    only = ["--only", "motif_rules"]
    assert "(mark_rules.min_lift)" in refusal(*only, "--set", "mark_rules.min_lift=1.25")
    write("marks.csv", "gene,H3K4me3,H3K9ac\na,1,1\nb,0,1\nc,0,0\n")
    assert "(mark_rules.marks). Add --only mark_rules" in refusal(*only)
    write("try.toml", STUDY.partition("[mark_rules]")[0])
    assert "out/mark_rules holds an analysis that this project lacks" in refusal()


def test_tables_that_stand_on_a_changed_set_are_refused(run, refusal):
    study = STUDY.replace("[mark_rules]", 'extra_consequents = ["set:mine"]\n[mark_rules]')
    write("try.toml", study)
    assert not run()
    write("try.toml", study.replace('["a"]', '["b"]'))
    assert "(set:mine)" in refusal("--only", "mark_rules")


def test_a_partly_shuffled_run_changes_no_real_table(run, refusal):
    assert not run()
    real = contents("out")
    shuffled = ["--set", "mark_rules.shuffle=true"]
    assert "also belongs to project.toml" in refusal(*shuffled, "--set", "motif_rules.min_lift=9")
    assert not run(*shuffled)
    assert real.items() < contents("out").items()
    assert not run()
    assert "mark_rules/SHUFFLED_rules.tsv" in contents("out")


@pytest.mark.slow
def test_every_file_of_a_run_is_known_beforehand():
    folder = Path(__file__).parents[1] / "format1/run"
    for analysis in load_project(folder / "project.toml").analyses.values():
        assert analysis.snapshot().extra_files().keys() <= set(result_names(analysis))


def test_inputs_on_another_drive_are_recorded_by_their_whole_paths(run, monkeypatch, tmp_path):
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("D:/inputs", "C:/out"))
    assert not run()
    record = tomllib.loads(Path("out/project.toml").read_text())
    assert record["motif_rules"]["sites"] == (tmp_path / "sites.csv").as_posix()


@pytest.mark.slow
def test_redirected_output_survives_a_windows_code_page(run):
    command = [sys.executable, "-m", "regulens", "run", "try.toml", "--out", "σ", "--no-report"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([*command, "--only", "motif_rules"], env=environment).decode()
    assert "→" in printed
    assert "Results are in σ" in printed
