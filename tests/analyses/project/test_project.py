import shutil

import pytest

from regulens import InputError, load_project


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[motif_rules]", "'format' is missing"),
        ("format = 2\n[motif_rules]", "'format' is 2"),
        ("format = 1", "names no analysis"),
        ("format = 1\n[motif_rule]", "line 2: .*Did you mean 'motif_rules'"),
        ("format = 1\n[motif_rules]\n\nmin_suport = 3", "line 4: .*Did you mean 'min_support'"),
        ("format = 1\n[motif_rules]\nfdr = 'low'", "line 3: fdr must be a number"),
        ("format = 1\n[motif_rules]\nhypotheses = 3", "line 3: hypotheses must be a list"),
        ("format = 1\ntitle = 3\n[motif_rules]", "line 2: 'title' must be text"),
        ("format = 1\n[motif_rules\n", "not valid TOML.*line 2"),
    ],
)
def test_a_faulty_project_names_its_line_and_cause(saved, text, message):
    with pytest.raises(InputError, match=f"study.toml.*{message}"):
        load_project(saved(text, "study.toml").path)


@pytest.mark.parametrize(
    ("change", "value"),
    [
        ("min_support=0.02", 0.02),
        ("prune=none", "none"),
        ("window=0,200", (0, 200)),
        ("window=[0, 200]", (0, 200)),
        ("max_cell_types=none", None),
        ("cell_types=gut, skin", ["gut", "skin"]),
        ('cell_types=["gut"]', ["gut"]),
        ("hypotheses=elm[0:9] -> gut", ("elm[0:9] -> gut",)),
    ],
)
def test_changes_are_read_as_people_type_them(demo_file, change, value):
    analysis = load_project(demo_file, [f"motif_rules.{change}"]).motif_rules
    assert analysis.setting(change.partition("=")[0]) == value


def test_a_saved_project_opens_the_same_after_a_move(demo_file, tmp_path):
    shutil.copytree(demo_file.parent, tmp_path / "a" / "inputs")
    project = load_project(tmp_path / "a/inputs/project.toml")
    rule = "elm[100:250] -> gut"
    project.motif_rules.update(
        hypotheses=[rule], hypothesis_notes={rule: 'a "note"'}, window=(0, 500), seed=7
    )
    project.write_results(tmp_path / "a" / "results", ["motif_rules"])
    expected = project.motif_rules.hypotheses
    (tmp_path / "a").rename(tmp_path / "b")
    again = load_project(tmp_path / "b/results/project.toml")
    assert again.simulated
    assert again.changed_inputs() == []
    assert again.motif_rules.hypotheses.equals(expected)
    assert expected["note"].tolist() == ['a "note"']

    with (tmp_path / "b/inputs/gene_names.tsv").open("a") as file:
        file.write("x\ty\n")
    (notice,) = load_project(tmp_path / "b/results/project.toml").changed_inputs()
    assert "gene_names.tsv is not the file" in notice


def test_a_linked_track_keeps_its_mark_when_it_is_saved(saved, tmp_path):
    (tmp_path / "H3K4me3.bed").symlink_to(saved("chr1\t0\t9\n", "ENCFF001.bed").path)
    path = saved("format = 1\n[biclusters]\ntracks = ['H3K4me3.bed']", "study.toml").path
    path.write_text(load_project(path).to_toml(tmp_path))
    assert load_project(path).biclusters.tracks.tracks[0].mark == "H3K4me3"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("background = ['a']", "line 3: background must be a list of numbers"),
        ("promoters = 'set:g'", "line 3: promoters cannot be a set"),
        ("expression = '~nosuchuser/x.tsv'", "cannot be read"),
    ],
)
def test_odd_values_get_a_message(saved, setting, message):
    path = saved(f"format = 1\n[motif_rules]\n{setting}", "study.toml").path
    with pytest.raises(InputError, match=message):
        _ = load_project(path).motif_rules.snapshot().levels
