"""This suite times repeated cross-validation of 100 stumps on 900 × 1,040, on one thread."""

import lightgbm
import numpy as np
import xgboost
from harness import (
    SEED,
    report_memory,
    report_ratio,
    report_time,
    run_command,
    side_by_side,
    study,
    typical,
)

from regulens.analyses.core.work import child_generator
from regulens.analyses.tissue_specificity.boosting import bin_features
from regulens.analyses.tissue_specificity.scoring import auc
from regulens.analyses.tissue_specificity.validation import (
    Cohort,
    Training,
    cross_validate,
    draw_split,
)

REPLICATES = range(8)
random = np.random.default_rng(SEED)
labels = np.arange(900) % 2
noise = random.normal(size=(900, 1040))
effects = random.normal(0, 0.12, 1040)
values = (noise + labels[:, None] * effects).astype(np.float32)
rows = np.arange(900)
cohort = Cohort("all", rows, labels, groups=rows, strata=np.zeros(900, int))
mean_aucs = {}  # by tool, to check that all of them do the same job


def with_regulens():
    training = Training(rounds=100, shrinkage=0.1, folds=5, seed=0)
    runs = cross_validate(bin_features(values).codes, cohort, training, REPLICATES)
    mean_aucs["regulens"] = np.mean([auc(labels, scores) for scores in runs.scores])


def with_peer(name, predict):
    """Cross-validate another tool on the folds that regulens uses."""
    aucs = []
    for replicate in REPLICATES:
        _, folds = draw_split(cohort, 5, child_generator(0, "all", replicate))
        scores = np.empty(900)
        for fold in range(5):
            is_test = folds == fold
            scores[is_test] = predict(values[~is_test], labels[~is_test], values[is_test])
        aucs.append(auc(labels, scores))
    mean_aucs[name] = np.mean(aucs)


def by_xgboost(train, train_labels, test):
    options = {
        "objective": "binary:logistic",
        "max_depth": 1,
        "eta": 0.1,
        "max_bin": 32,
        "nthread": 1,
    }
    data = xgboost.QuantileDMatrix(train, train_labels, max_bin=32, nthread=1)
    return xgboost.train(options, data, 100).inplace_predict(test)


def by_lightgbm(train, train_labels, test):
    options = {
        "objective": "binary",
        "num_leaves": 2,
        "max_bin": 32,
        "num_threads": 1,
        "verbose": -1,
    }
    return lightgbm.train(options, lightgbm.Dataset(train, train_labels), 100).predict(
        test, num_threads=1
    )


peers = {
    "XGBoost": lambda: with_peer("XGBoost", by_xgboost),
    "LightGBM": lambda: with_peer("LightGBM", by_lightgbm),
}
times = side_by_side({"regulens": with_regulens} | peers, 1)
assert np.ptp(list(mean_aucs.values())) < 0.02, mean_aucs
report_ratio("8 × 5-fold cross-validation, 900 × 1,040", times, 4)
report_memory("The same, with the peers", 1)
report_time("`regulens run gm12878.toml`", typical(lambda: run_command(study("gm12878")), 1))
