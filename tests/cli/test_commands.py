import pandas as pd
import pytest

from regulens.analyses.core.memory import MEMORY
from regulens.cli.main import main


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.slow
def test_run_gives_the_same_bytes_with_any_workers_and_from_its_own_record(demo_file, tmp_path):
    for project, out, workers in ((demo_file, "a", "1"), (tmp_path / "a/project.toml", "b", "3")):
        MEMORY.clear()
        options = [
            "--workers",
            workers,
            "--set",
            "tissue_specificity.replicates=10",
            "--set",
            "mark_rules.permutations=100",
        ]
        assert main(["run", str(project), "--out", str(tmp_path / out), *options]) == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_files_hold_the_tables_that_python_gives(demo_file, demo, tmp_path):
    arguments = ["--only", "motif_rules", "--set", "motif_rules.min_confidence=0.3"]
    assert main(["run", str(demo_file), "--out", str(tmp_path), *arguments]) == 0
    demo.motif_rules.min_confidence = 0.3
    for name in ("findings", "rules", "windows", "composition", "sites"):
        written = pd.read_csv(tmp_path / f"motif_rules/{name}.tsv", sep="\t")
        written = written.fillna({"similar": ""})
        pd.testing.assert_frame_equal(written, getattr(demo.motif_rules, name), check_dtype=False)
    assert "\ttrue\t" in (tmp_path / "motif_rules/rules.tsv").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "motif_rules.motifs=gone.meme"], "gone.meme: cannot be read"),
        (["--set", "motif_rules.min_suport=3"], "Did you mean 'min_support'"),
        (["--set", "fdr=0.1"], "expected ANALYSIS.SETTING=VALUE"),
        (["--set", "motif_rules.hypotheses=elk -> gut"], "'elk -> gut'.*Did you mean 'elm'"),
        (["--only", "motifs"], "Did you mean 'motif_rules'"),
    ],
)
def test_a_fault_is_one_line_and_status_two(demo_file, tmp_path, capsys, arguments, message):
    assert main(["run", str(demo_file), "--out", str(tmp_path / "out"), *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert pd.Series(line).str.contains(message).item()
    assert not (tmp_path / "out").exists()


def test_run_never_overwrites_its_project(demo_file, capsys):
    before = demo_file.read_bytes()
    arguments = ["--out", str(demo_file.parent), "--only", "motif_rules"]
    assert main(["run", str(demo_file), *arguments]) == 2
    assert "is an input" in capsys.readouterr().err
    assert demo_file.read_bytes() == before


@pytest.mark.slow
def test_demo_is_the_same_each_time_and_keeps_an_edited_project(demo_file, tmp_path):
    assert main(["demo", str(tmp_path)]) == 0
    assert contents(tmp_path) == contents(demo_file.parent)
    (tmp_path / "project.toml").write_text("mine")
    assert main(["demo", str(tmp_path)]) == 2
    assert (tmp_path / "project.toml").read_text() == "mine"


def test_check_reports_sizes(demo_file, capsys):
    assert main(["check", str(demo_file)]) == 0
    assert "study: 2,000 genes × 6 cell types" in capsys.readouterr().out


def test_serve_refuses_a_faulty_study_before_it_listens(saved, capsys):
    saved(">a\nACGTACGTAC\n", "p.fa")
    inputs = "promoters = 'p.fa'\nmotifs = ['TGASTCA']\nexpression = 'gone.tsv'"
    project = saved(f"format = 1\n[motif_rules]\n{inputs}", "study.toml")
    assert main(["serve", str(project.path), "--no-show"]) == 2
    assert "gone.tsv: cannot be read" in capsys.readouterr().err
