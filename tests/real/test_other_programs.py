"""Whole studies on files as other programs write them, each against its known answer."""

import pytest

from regulens import load_project


@pytest.fixture
def case(shared, monkeypatch):
    def load(name, *changes):
        monkeypatch.chdir(shared / "cases" / name)
        return load_project("project.toml", changes)

    return load


@pytest.mark.parametrize(
    ("name", "expression", "cell_types"),
    [
        ("cengen-second-id-column", "cengen.csv", ["ADL", "ASH"]),
        ("featurecounts-refused", "counts.txt", ["gut.bam", "skin.bam"]),
        ("featurecounts-refused", "with_length.tsv", ["gut.bam", "skin.bam"]),
        ("headerless-counts-lose-a-gene", "counts.txt", ["column_2"]),
        ("headerless-counts-lose-a-gene", "one_column_from_r.txt", ["gut"]),
        ("seurat-numbered-clusters", "markers.csv", ["1", "0", "2"]),
        ("utf8-read-as-windows", "expression.tsv", ["β", "ductal"]),
    ],
)
def test_the_planted_rule_is_of_the_first_cell_type(case, name, expression, cell_types):
    analysis = case(name, f"motif_rules.expression={expression}").motif_rules
    rule = analysis.rules.set_index("rule").loc[f"GCCGCGGACC -> {cell_types[0]}"]
    assert (rule["n"], rule["n_both"]) == (40, 20)
    assert set(analysis.composition.iloc[:, 0]) == set(cell_types)


@pytest.mark.parametrize("genes", ["genes.tsv", "as_exported.tsv"])
def test_biomart_counts_from_one(case, genes):
    sites = case("biomart-r-off-by-one", f"motif_rules.genes={genes}").motif_rules.sites
    assert set(zip(sites["start"], sites["end"], strict=True)) == {(25, 35)}


def test_weights_make_no_noise_coherent(case):
    found = case("pcl-weights-as-data").mark_rules.combinations
    plain = case("pcl-weights-as-data", "mark_rules.expression=plain.tsv").mark_rules.combinations
    assert found.equals(plain)
    assert (len(found), round(found["ec"].mean(), 3)) == (18, 0.008)


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [("bismark-coverage-reads-zero", 100, 0), ("narrowpeak-summits-add-up", 5, 5)],
)
def test_a_track_has_its_own_values(case, name, inside, outside):
    found = case(name).biclusters.value_tests
    assert found[["median", "median_others"]].to_numpy().tolist() == [[inside, outside]]
