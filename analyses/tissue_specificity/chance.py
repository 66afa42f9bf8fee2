"""This module trains models on shuffled labels, to show which genes chance alone would favour.

Such a model is still some function of the marks, and the marks follow the entropy. So its best
genes differ from other genes far more than a test between the genes allows for.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..core.work import blocks, child_generator, parallel_map
from .boosting import fit
from .features import Features
from .labels import HOUSEKEEPING, SPECIFIC
from .models import Models
from .validation import Cohort, Cohorts, Training, expression_strata

SHUFFLES = 199
LARGEST_GROUP = 1000
_ROUNDS = 100  # if the settings leave them open, since choosing them would take nine times as long
_MODELS_PER_JOB = 16


def best_by_chance(
    saved_models: Models | None,
    features_of: Callable[[str], Features],
    kind: str,
    cohorts: Cohorts,
    training: Training,
    measures: pd.DataFrame,
    candidates: pd.DataFrame,
) -> np.ndarray | None:
    """Return the entropies of each model's best candidates, as model × rank.

    The first model has the real labels. For each other one, they are shuffled among the genes of
    one class and similar expression. A saved model has no labels to shuffle.
    """
    if saved_models is not None or candidates.empty:
        return None
    codes = features_of(kind).binned.codes
    jobs = []
    for cohort in cohorts.usable:
        is_own = (candidates["promoter_class"] == cohort.name).to_numpy()
        weights = _shuffled_weights(cohort, measures["expression"], training.seed)
        own_codes = (codes[:, cohort.rows], codes[:, candidates.index[is_own]])
        for models in blocks(len(weights), _MODELS_PER_JOB):
            jobs.append(((models, is_own), (*own_codes, weights[models])))
    results = parallel_map(partial(_score, training), [job for _, job in jobs], "Shuffling labels")
    log_odds = np.empty((1 + SHUFFLES, len(candidates)), np.float32)
    for (place, _), result in zip(jobs, results, strict=True):
        log_odds[place] = result
    best = np.argsort(-log_odds, axis=1, kind="stable")[:, :LARGEST_GROUP]
    return candidates["entropy"].to_numpy()[best]


def _shuffled_weights(cohort: Cohort, expression: pd.Series, seed: int) -> np.ndarray:
    """Return model × (label, gene): the weight of each gene under its label, and 0 otherwise."""
    random = child_generator(seed, "entropy", cohort.name)
    strata = expression_strata(expression, cohort.rows)
    by_stratum = np.argsort(strata, kind="stable")
    labels = cohort.labels.copy()
    rows = []
    for _ in range(1 + SHUFFLES):
        weights = replace(cohort, labels=labels).weights()
        rows.append([np.where(labels == label, weights, 0) for label in (HOUSEKEEPING, SPECIFIC)])
        labels[by_stratum] = labels[np.lexsort((random.random(len(labels)), strata))]
    return np.reshape(rows, (len(rows), -1))


def _score(training: Training, job: tuple[np.ndarray, np.ndarray, np.ndarray]) -> np.ndarray:
    """Return model × candidate log-odds. Models that are fitted together share their labels.

    So each gene is there twice, once with each label, and the weights pick one.
    """
    codes, candidate_codes, weights = job
    labels = np.repeat([HOUSEKEEPING, SPECIFIC], codes.shape[1])
    rounds = training.rounds or _ROUNDS
    stumps = fit(np.tile(codes, 2), labels, weights, rounds, training.shrinkage)
    return np.array([stumps.steps(candidate_codes, i).sum(axis=0) for i in range(len(weights))])
