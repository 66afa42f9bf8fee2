"""`regulens example`, against a mirror on this machine. No test tries the public addresses."""

import pandas as pd
import pytest

from regulens import load_project
from regulens.cli.main import main
from regulens.data.examples.catalogue import EXAMPLES
from regulens.data.examples.download import download


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def fetched(name, folder):
    assert main(["example", name, str(folder)]) == 0
    return load_project(folder / "project.toml").analyses[EXAMPLES[name].analysis]


def test_the_catalogue_has_the_pinned_originals(shared):
    originals = pd.read_csv(shared / "data/ORIGINALS.tsv", sep="\t", index_col="url")
    for example in EXAMPLES.values():
        for file in example.files:
            pinned = originals.loc[file.url]
            assert (file.n_bytes, file.sha256) == (pinned["bytes"], pinned["sha256"])
            assert example.licence.startswith(pinned["licence"])


def test_the_list_describes_each_and_downloads_nothing(mirror, capsys):
    assert main(["example"]) == 0
    listed = capsys.readouterr().out
    assert "heart-limb: Enhancers of the mouse heart and limb (4.2 MB)" in listed
    for example in EXAMPLES.values():
        assert all(text in listed for text in (example.source, example.licence, example.look_for))
    assert mirror.requests == []


@pytest.mark.slow
def test_heart_and_limb_show_what_is_promised(mirror, tmp_path):
    findings = fetched("heart-limb", tmp_path).findings
    for group, factors in {"heart": ["GATA", "MEF2"], "limb": ["HOX", "TWIST1"]}.items():
        first = " ".join(findings.loc[findings["consequent"] == group, "antecedent"].head(3))
        assert all(factor in first.upper() for factor in factors)


@pytest.mark.slow
def test_oct4_shows_what_is_promised(mirror, tmp_path):
    assert fetched("oct4", tmp_path).findings["rule"][0] == "Pou5f1::Sox2 -> oct4"


def test_k562_shows_what_is_promised(mirror, tmp_path):
    analysis = fetched("k562", tmp_path)
    narrow = analysis.domains.eval("end - start")
    analysis.mark = "H3K36me3"
    assert narrow.mean() * 3 < analysis.domains.eval("end - start").mean()


def test_ctcf_shows_what_is_promised_and_is_downloaded_once(mirror, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["example", "ctcf"]) == 0
    assert "regulens serve ctcf/project.toml" in capsys.readouterr().out
    analysis = fetched("ctcf", tmp_path / "ctcf")
    assert mirror.requests == ["/ctcf/CTCF.bed.gz", "/ctcf/Input.bed.gz"]
    assert 200 < len(analysis.domains.query("direction == 'enriched'")) < 1000
    assert len({path.stat().st_mode for path in (tmp_path / "ctcf").iterdir()}) == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("changed", "does not match its checksum"),
        ("longer", "does not match its checksum"),
        ("cut", "cut short"),
        ("missing", "the error 404"),
    ],
)
def test_a_bad_file_is_not_kept_and_another_try_goes_on(damage, cause, mirror, tmp_path, capsys):
    path = "/ctcf/Input.bed.gz"
    whole = mirror.files.pop(path)
    if damage == "changed":
        mirror.files[path] = whole[:-1] + b"x"
    elif damage == "longer":
        mirror.files[path] = whole + b"x"
    elif damage == "cut":
        mirror.files[path], mirror.cut_at[path] = whole, 100_000
    assert main(["example", "ctcf", str(tmp_path)]) == 2
    message = capsys.readouterr().err
    assert "Input.bed.gz could not be downloaded from the mirror" in message
    assert cause in message
    assert names(tmp_path) == ["CTCF.bed.gz"]

    mirror.files[path], mirror.cut_at, mirror.requests = whole, {}, []
    assert main(["example", "ctcf", str(tmp_path)]) == 0
    assert mirror.requests == [path]


def test_a_file_that_is_far_too_long_is_not_read_to_its_end(mirror, tmp_path):
    mirror.files["/oct4/oct4.fa"] *= 20
    seen = []
    with pytest.raises(ValueError, match="checksum"):
        download(EXAMPLES["oct4"], tmp_path, None, seen.append)
    assert 0 < max(seen) <= EXAMPLES["oct4"].n_bytes


def test_no_connection_is_said_without_a_password(mirror, dead_mirror, tmp_path, capsys):
    url = dead_mirror.replace("//", "//lab:secret@")
    assert main(["example", "oct4", str(tmp_path), "--mirror", url]) == 2
    printed = capsys.readouterr()
    assert "There is no connection" in printed.err
    assert "secret" not in printed.out + printed.err
    assert names(tmp_path) == []
    assert mirror.requests == []  # the option wins over the variable


@pytest.mark.parametrize("name", ["oct4.fa", "project.toml"])
def test_a_file_of_ones_own_is_not_replaced(name, mirror, tmp_path, capsys):
    (tmp_path / name).write_text("mine")
    assert main(["example", "oct4", str(tmp_path)]) == 2
    assert f"{name} exists and would be overwritten" in capsys.readouterr().err
    assert (tmp_path / name).read_text() == "mine"
    assert mirror.requests == []


def test_other_faults_get_one_message(tmp_path, capsys):
    (tmp_path / "file").touch()
    for arguments, message in [
        (["oct"], "Did you mean 'oct4'?"),
        (["oct4", str(tmp_path), "--mirror", "copies"], "must start with http://"),
        (["oct4", str(tmp_path / "file")], "cannot be stored: Not a directory"),
    ]:
        assert main(["example", *arguments]) == 2
        assert message in capsys.readouterr().err
