"""Repeated cross-validation of 100 stumps on 900 × 1,040, with one thread for each tool."""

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
values = (random.normal(size=(900, 1040)) + labels[:, None] * random.normal(0, 0.12, 1040)).astype(
    np.float32
)
cohort, areas = Cohort("all", np.arange(900), labels, np.arange(900), np.zeros(900, int)), {}


def with_regulens():
    runs = cross_validate(bin_features(values).codes, cohort, Training(100, 0.1, 5, 0), REPLICATES)
    areas["regulens"] = np.mean([auc(labels, scores) for scores in runs.scores])


def with_peer(name, predict):
    found = []
    for replicate in REPLICATES:
        fold, scores = draw_split(cohort, 5, child_generator(0, "all", replicate))[1], np.empty(900)
        for is_test in fold == np.arange(5)[:, None]:
            scores[is_test] = predict(values[~is_test], labels[~is_test], values[is_test])
        found.append(auc(labels, scores))
    areas[name] = np.mean(found)


def by_xgboost(train, known, test):
    options = {
        "objective": "binary:logistic",
        "max_depth": 1,
        "eta": 0.1,
        "max_bin": 32,
        "nthread": 1,
    }
    data = xgboost.QuantileDMatrix(train, known, max_bin=32, nthread=1)
    return xgboost.train(options, data, 100).inplace_predict(test)


def by_lightgbm(train, known, test):
    options = {
        "objective": "binary",
        "num_leaves": 2,
        "max_bin": 32,
        "num_threads": 1,
        "verbose": -1,
    }
    return lightgbm.train(options, lightgbm.Dataset(train, known), 100).predict(test, num_threads=1)


peers = {
    "XGBoost": lambda: with_peer("XGBoost", by_xgboost),
    "LightGBM": lambda: with_peer("LightGBM", by_lightgbm),
}
times = side_by_side({"regulens": with_regulens} | peers, 1)
assert np.ptp(list(areas.values())) < 0.02, areas
report_ratio("8 × 5-fold cross-validation, 900 × 1,040", times, 4)
report_memory("The same, with the peers", 1)
report_time("`regulens run gm12878.toml`", typical(lambda: run_command(study("gm12878")), 1))
