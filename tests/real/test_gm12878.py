import numpy as np
import pandas as pd

from regulens import load_project
from regulens.analyses.core.work import child_generator
from regulens.analyses.tissue_specificity.scoring import auc
from regulens.analyses.tissue_specificity.validation import draw_split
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
