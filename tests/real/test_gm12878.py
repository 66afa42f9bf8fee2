import numpy as np
import pandas as pd
import pytest

from regulens import TissueSpecificity, load_project
from regulens.analyses.core.work import child_generator
from regulens.analyses.tissue_specificity.scoring import auc
from regulens.analyses.tissue_specificity.validation import cross_validate, draw_split
from regulens.cli.main import main

FEW = "tissue_specificity.replicates=5"


def test_the_study_runs(shared, tmp_path):
    assert (
        main(["run", str(shared / "studies/gm12878.toml"), "--out", str(tmp_path), "--set", FEW])
        == 0
    )
    found = pd.read_csv(
        tmp_path / "tissue_specificity/performance.tsv", sep="\t", index_col=[0, 1]
    ).sort_index()
    assert (found.loc[("cpg", "promoter"), ["auc", "f_score"]] > [0.9, 0.85]).all()
    assert found.loc[("non_cpg", "promoter"), "auc"] > 0.83
    assert found.loc[("non_cpg", "promoter"), "n_housekeeping"] == 34
    assert found.loc[("cpg", "control"), "auc"] < 0.68
    assert found["p_baseline"].max() < 0.01
    assert found["p_baseline"].count() == 4


def test_silent_genes_are_seldom_called_even_without_an_atlas(shared):
    analysis = load_project(shared / "studies/gm12878.toml").tissue_specificity
    snapshot = analysis.snapshot()
    genes = snapshot.final_predictions.sort_index()
    is_empty = ~snapshot.features_of("promoter").values.any(axis=1)
    assert (genes["score"][is_empty] >= 0.5).sum() > 500
    assert not genes["predicted"][is_empty].any()
    is_silent = genes["expression"] < 1
    is_high = genes["score"] >= 0.5
    assert is_high[is_silent].mean() > 0.8
    assert (is_high & (snapshot.doubts == ""))[is_silent].mean() < 0.03

    lists = {f"{label}_genes": list(own["gene"]) for label, own in genes.groupby("label") if label}
    analysis.update(atlas=None, tissue=None, **lists)
    is_called = analysis.snapshot().final_predictions["predicted"].sort_index()
    assert is_called[is_silent].mean() < 0.03
    next_most_specific = genes.query("label == '' and expression >= 5 and score >= 0.5")
    assert is_called[next_most_specific.nsmallest(200, "q").index].mean() > 0.8


@pytest.mark.slow
def test_the_genes_that_are_called_are_higher_here_than_in_the_other_tissues(shared):
    genes = load_project(shared / "studies/gm12878.toml").tissue_specificity.predictions
    atlas = pd.read_csv(shared / "data/expression/roadmap_56epigenomes_RPKM.tsv.gz", sep="\t")
    levels = atlas.drop_duplicates("symbol", keep=False).set_index("symbol").filter(regex=r"^E\d")
    is_higher = levels["E116"] >= 2 * levels.drop(columns="E116").mean(axis=1)
    genes = genes.loc[genes["name"].isin(levels.index) & genes["expression"].notna()]
    assert is_higher[genes.query("predicted")["name"]].mean() > 0.99
    assert (genes["withheld"] == "as high elsewhere").sum() > 500
    assert {"CD19", "MS4A1"} <= set(genes.query("predicted")["name"])


def test_marks_moved_along_the_genes_tell_nothing(shared):
    """Neighbours keep their similar marks, and specific genes still lie in clusters."""
    snapshot = load_project(shared / "studies/gm12878.toml").tissue_specificity.snapshot()
    order = snapshot.study.table.sort_values(["chrom", "tss"]).index.to_numpy()
    codes = snapshot.features_of("promoter").binned.codes
    cohort = snapshot.cohorts.usable[0]
    areas = []
    for shift in range(1000, 21_000, 2000):
        source = pd.Series(np.roll(order, shift), order)[cohort.rows]
        runs = cross_validate(codes[:, source], cohort, snapshot.training, range(3))
        areas += [auc(cohort.labels, scores) for scores in runs.scores]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.03)


def test_the_model_goes_to_hela_and_its_file_gives_the_same_scores(shared, saved):
    analysis = load_project(shared / "studies/gm12878.toml").tissue_specificity
    hela = shared / "data/hela/tracks.tsv"
    analysis.update(features=["promoter", "control"], transfer_tracks=hela, transfer_tissue="E117")
    areas = analysis.transfer_performance.set_index(["features", "promoter_class"])["auc"]
    assert areas["promoter"].min() > 0.7 > 0.63 > areas["control"].max()
    assert "lack H2A.Z, H3K27me3, H3K9me3, H4K20me1" in analysis.notices[-1]

    again = TissueSpecificity(
        model=saved(analysis.snapshot().model_text(is_transfer=True), "models.json").path,
        tracks=hela,
        tissue="E117",
        min_expression=analysis.min_expression,
        **{name: analysis.inputs[name] for name in ("genes", "cpg_islands", "atlas")},
    )
    transfer = analysis.transfer.drop(columns="in_training").reset_index(drop=True)
    pd.testing.assert_frame_equal(again.predictions, transfer)
    assert again.performance["auc"].tolist() == pytest.approx(areas["promoter"].tolist(), abs=0.02)


def test_no_more_than_two_hundredths_below_lightgbm_on_the_same_folds(shared, peer):
    lightgbm = peer("lightgbm")
    analysis = load_project(shared / "studies/gm12878.toml", [FEW]).tissue_specificity
    options = {
        "objective": "binary",
        "num_leaves": 2,
        "verbose": -1,
        "min_data_in_leaf": 5,
        "num_threads": 1,
    }
    compared = {("cpg", "promoter"), ("non_cpg", "promoter"), ("cpg", "control")}
    snapshot = analysis.snapshot()
    trials = [trial for trial in snapshot.trials if (trial.cohort.name, trial.kind) in compared]
    assert len(trials) == len(compared)
    for trial in trials:
        values = snapshot.features_of(trial.kind).values[trial.cohort.rows]
        labels = trial.cohort.labels
        areas = []
        for replicate in range(5):
            is_sampled, fold = draw_split(
                trial.cohort, 5, child_generator(0, trial.cohort.name, replicate)
            )
            scores = np.empty(len(labels))
            for is_test in fold == np.arange(5)[:, None]:
                rows = is_sampled & ~is_test
                model = lightgbm.train(options, lightgbm.Dataset(values[rows], labels[rows]), 100)
                scores[is_test] = model.predict(values[is_test])
            areas.append(auc(labels[is_sampled], scores[is_sampled]))
        print(trial.cohort.name, trial.kind, trial.aucs().mean(), np.mean(areas))
        assert trial.aucs().mean() > np.mean(areas) - 0.02
