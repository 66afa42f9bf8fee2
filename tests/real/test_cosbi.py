import numpy as np
import pandas as pd
import pytest

from regulens import Biclusters, load_project
from regulens.cli.main import main


def test_similarities_equal_the_authors_program(shared):
    rows = pd.read_csv(shared / "reference/cosbi/xcorr_vectors.tsv", sep="\t")
    pairs = np.array(
        [[x.split(","), y.split(",")] for x, y in zip(rows["x"], rows["y"], strict=True)], float
    )
    has_signal, expected = pairs.any(axis=(1, 2)), rows["max_cross_correlation"].to_numpy()
    between_marks = Biclusters(signal=pairs, normalise="none").snapshot().between_marks[0, 1]
    np.testing.assert_allclose(between_marks, expected[has_signal], atol=1e-5)
    as_loci = np.stack([pairs.reshape(400, -1), np.ones((400, pairs.shape[2]))], axis=1)
    between = Biclusters(signal=as_loci, normalise="none").snapshot().between_loci
    (all_of_first_mark,) = between.levels[0]
    levels = all_of_first_mark.levels[between.first[1::2] + np.arange(0, 400, 2)]
    np.testing.assert_allclose(levels / 200 + 0.0025, expected, atol=0.00251)


def test_each_wholly_coherent_set_is_found_or_contained(shared):
    """The list follows the authors' rule. Their program gave its members at 20 of 24 settings."""
    with np.load(shared / "reference/cosbi/synthetic_gcp.npz") as archive:
        analysis = Biclusters(
            signal=archive["counts"], normalise="none", min_loci=43, min_marks=3, merge_overlap=1
        )
    rows = pd.read_csv(shared / "reference/cosbi/whole_sets.tsv", sep="\t")
    assert len(rows) == 344
    for (coherence, alpha, beta), group in rows.groupby(["coherence", "alpha", "beta"]):
        analysis.update(coherence=coherence, alpha=alpha, beta=beta)
        found = [
            (set(name.split("+")), set(own["locus"]))
            for name, own in analysis.members.groupby("bicluster")
        ]
        for row in group.itertuples():
            marks, loci = set(row.marks.split(",")), set(row.loci.split(","))
            assert any(marks <= own_marks and loci <= own_loci for own_marks, own_loci in found)


@pytest.mark.parametrize(("name", "loci"), [("enhancers", 1000), ("h1", 60)])
def test_the_studies_run(shared, tmp_path, capsys, name, loci):
    assert main(["run", str(shared / f"studies/{name}.toml"), "--out", str(tmp_path)]) == 0
    assert f"{loci:,} loci" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "biclusters/biclusters.tsv", sep="\t")["significant"].any()


def test_the_k562_enhancers_are_covered_and_no_decoy_is_taken_in(shared):
    analysis = load_project(shared / "studies/enhancers.toml").biclusters
    assert 0 < analysis.snapshot().study_prior.matrix.max() <= 0.065
    analysis.merge_overlap = 1
    for analysis.use_prior, expected in ((True, (25, 222)), (False, (23, 227))):
        assert (len(analysis.snapshot().described), analysis.members["locus"].nunique()) == expected
    snapshot = analysis.snapshot()
    assert snapshot.chance.n_covered == pytest.approx(165, abs=3)
    assert analysis.biclusters["significant"].sum() == 21
    holding = pd.Series(snapshot.holding.sizes, snapshot.holding.marks)
    coherent = pd.Series(snapshot.coherent.sizes, snapshot.coherent.marks)
    assert (coherent < holding[coherent.index]).sum() == len(holding) == 26  # none coheres whole
    analysis.decoys = 500
    for analysis.use_prior in (True, False):
        assert analysis.enrichment["n_label"].equals(analysis.enrichment["n_loci"])


@pytest.mark.parametrize("null", ["shuffled marks", "one shape at the real depths"])
def test_at_most_three_of_twenty_nulls_of_the_k562_marks_are_significant(shared, null):
    raw = load_project(shared / "studies/enhancers.toml").biclusters.snapshot().tensor.raw
    random, tables = np.random.default_rng(0), []
    shapes = raw.mean(axis=0) / raw.mean(axis=(0, 2))[:, None]
    for _ in range(20):
        if null == "shuffled marks":
            signal = np.stack([random.permutation(raw[:, mark]) for mark in range(5)], axis=1)
        else:  # a bin is the mean of five counts
            signal = random.poisson(5 * raw[:400].mean(axis=2, keepdims=True) * shapes)
        tables.append(Biclusters(signal=signal, permutations=19, decoys=500).biclusters)
    assert min(map(len, tables)) >= 3
    assert sum(table["significant"].any() for table in tables) <= 3
