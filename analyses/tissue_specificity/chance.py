"""This module trains models on shuffled labels, to show which genes chance alone would favour.

Such a model is still some function of the marks, and the marks follow the entropy. So its best
genes differ from other genes far more than a test between the genes allows for.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from ..core.work import blocks, child_generator, parallel_map
from .boosting import fit
from .features import Features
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
        labels, weights = _shuffled_labels(cohort, measures["expression"], training.seed)
        own_codes = (codes[:, cohort.rows], codes[:, candidates.index[is_own]])
        for models in blocks(len(weights), _MODELS_PER_JOB):
            jobs.append(((models, is_own), (*own_codes, labels[models], weights[models])))
    results = parallel_map(partial(_score, training), [job for _, job in jobs], "Shuffling labels")
    log_odds = np.empty((1 + SHUFFLES, len(candidates)), np.float32)
    for (place, _), result in zip(jobs, results, strict=True):
        log_odds[place] = result
    best = np.argsort(-log_odds, axis=1, kind="stable")[:, :LARGEST_GROUP]
    return candidates["entropy"].to_numpy()[best]


def _shuffled_labels(
    cohort: Cohort, expression: pd.Series, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each model's labels and weights, both as model × gene."""
    random = child_generator(seed, "entropy", cohort.name)
    strata = expression_strata(expression, cohort.rows)
    by_stratum = np.argsort(strata, kind="stable")
    labels = np.tile(cohort.labels, (1 + SHUFFLES, 1))
    for previous, own in pairwise(labels):
        own[by_stratum] = previous[np.lexsort((random.random(len(own)), strata))]
    return labels, np.array([replace(cohort, labels=own).weights() for own in labels])


def _score(training: Training, job: tuple[np.ndarray, ...]) -> np.ndarray:
    """Fit some models, and return their log-odds as model × candidate."""
    codes, candidate_codes, labels, weights = job
    stumps = fit(codes, labels, weights, training.rounds or _ROUNDS, training.shrinkage)
    return stumps.log_odds(candidate_codes)
