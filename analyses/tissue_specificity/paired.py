"""This module tests whether one kind of features scores better than another, on the same genes.

The unit is the gene. Replicates draw from the same genes, so a test over replicates would call any
difference significant, given enough of them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..numerics.stats import SMALLEST_P

if TYPE_CHECKING:
    from .scoring import Trial

# Sums along a gene grow with its length, so the body must also beat the length alone.
_BASELINES = {"promoter": ("control",), "body": ("control", "length")}
# In a cross-validation, a gene counts once when it is tested and once more when the others are,
# through their model. Where there is nothing to learn, that doubles the variance of the AUC.
_CROSS_VALIDATION = 2


def baseline_p(trial: "Trial", trials: Sequence["Trial"]) -> float:
    """Return the largest p of a trial against its baselines, or NaN if one was not run."""
    by_kind = {other.kind: other for other in trials if other.cohort.name == trial.cohort.name}
    baselines = _BASELINES.get(trial.kind, ())
    if not baselines or not all(kind in by_kind for kind in baselines):
        return np.nan
    return max(paired_p(trial, by_kind[kind]) for kind in baselines)


def paired_p(trial: "Trial", baseline: "Trial") -> float:
    """Return the one-sided p that a trial's mean AUC is above the baseline's, by DeLong's test.

    Genes that share a fold because they share their signal count as one.
    """
    from scipy.special import stdtr

    area, influence = trial.auc_influence
    baseline_area, baseline_influence = baseline.auc_influence
    by_group = np.bincount(trial.cohort.groups, influence - baseline_influence)
    # No difference is known more finely than one gene could move it.
    variance = max(np.square(by_group).sum(), trial.cohort.n_balanced**-2)
    t = (area - baseline_area) / np.sqrt(_CROSS_VALIDATION * variance)
    return max(float(stdtr(trial.cohort.n_independent - 1, -t)), SMALLEST_P)
