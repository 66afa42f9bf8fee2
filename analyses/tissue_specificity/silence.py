"""This module finds the genes from which a second model learns what a silent gene looks like.

Only those that the first model would call are of use, since only they have to be told apart.
"""

import numpy as np

from .labels import SPECIFIC
from .validation import Cohort, Training, cross_validate

_MOST_SILENT = 500  # genes that a model learns from
_UNLIKE = 0.9  # a gene is unlike the specific ones if it is further out than this share of them
_LEAST_UNLIKE = 0.25  # share of the unknown genes; 1 − `_UNLIKE` of them are so by chance
_REPLICATES = range(3)


def silent_against_specific(
    codes: np.ndarray, cohort: Cohort, is_high: np.ndarray, training: Training
) -> Cohort | None:
    """Return a cohort in which silent genes have the label 1 and specific ones 0, if there are any.

    `codes` and `is_high`, which tells whom the first model would call, are for all genes.
    """
    fewest = 2 * training.folds
    silent = cohort.silent_rows[is_high[cohort.silent_rows]]
    unknown = cohort.unknown_rows[is_high[cohort.unknown_rows]]
    if len(silent) < fewest <= len(unknown):
        silent = _unlike_specific(codes, _against_specific(unknown, cohort), training)
    return _against_specific(silent, cohort) if len(silent) >= fewest else None


def _unlike_specific(codes: np.ndarray, mixed: Cohort, training: Training) -> np.ndarray:
    """Return the rows of the genes of unknown expression that a cross-validation sets apart.

    They are a mixture of specific and silent genes. If it has only the first, none is returned.
    """
    runs = cross_validate(codes[:, mixed.rows], mixed, training, _REPLICATES)
    scores = runs.scores.mean(axis=0)
    unknown, specific = scores[mixed.labels == 1], scores[mixed.labels == 0]
    if (unknown > np.quantile(specific, _UNLIKE)).mean() < _LEAST_UNLIKE:
        return mixed.rows[:0]
    # Half of the mixture's specific genes lie below this median, and hardly any of its silent ones.
    share_specific = min(2 * (unknown <= np.median(specific)).mean(), 1)
    # A score's odds are the mixture's density over the specific genes'. Silence is the likelier
    # where those genes make up less than half of that.
    is_silent = unknown > 2 * share_specific * (1 - unknown)
    return mixed.rows[mixed.labels == 1][is_silent]


def _against_specific(rows: np.ndarray, cohort: Cohort) -> Cohort:
    sample = rows[:: len(rows) // _MOST_SILENT + 1]
    both = np.append(sample, cohort.rows[cohort.labels == SPECIFIC])
    places = np.arange(len(both))
    labels = (places < len(sample)).astype(int)
    return Cohort(cohort.name, both, labels, groups=places, strata=np.zeros(len(both), int))
