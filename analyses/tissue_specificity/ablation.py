"""This module measures how much the model loses without some of its marks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .features import Features
from .models import Models
from .scoring import Trial
from .validation import Cohorts, Training, run_all

REPLICATES = 8
_MOST_ALONE = 40  # the paper has 40 marks
_MOST_TOGETHER = 6


class Ablated(NamedTuple):
    """Holds the marks that were dropped, and the trial without them."""

    dropped: list[str]
    trial: Trial


def drop_marks(
    saved_models: Models | None,
    features_of: Callable[[str], Features],
    kind: str,
    cohorts: Cohorts,
    training: Training,
) -> list[Ablated]:
    """Cross-validate with all marks, without each, and without the strongest two, three and so on.

    All of these use the same splits. A saved model cannot be trained again without a mark.
    """
    if saved_models is not None:
        return []
    features = features_of(kind)
    codes, marks = features.binned.codes, features.marks
    replicates = range(REPLICATES)
    ablated = []
    for cohort in cohorts.usable:
        (full_runs,) = run_all([(codes, cohort)], training, replicates, "Dropping marks")
        ablated.append(Ablated([], Trial(cohort, kind, marks, features.positions, full_runs)))
        gains = pd.Series(full_runs.gains.sum(axis=0)).groupby(marks).sum()
        mark_sets = _sets_to_drop(list(gains.sort_values(ascending=False, kind="stable").index))
        tasks = ((codes[~np.isin(marks, dropped)], cohort) for dropped in mark_sets)
        all_runs = run_all(tasks, training, replicates, "Dropping marks")
        for dropped, runs in zip(mark_sets, all_runs, strict=True):
            is_kept = ~np.isin(marks, dropped)
            trial = Trial(cohort, kind, marks[is_kept], features.positions[is_kept], runs)
            ablated.append(Ablated(dropped, trial))
    return ablated


def _sets_to_drop(strongest_first: list[str]) -> list[list[str]]:
    """List each mark alone and then the strongest few together, always leaving at least one."""
    if len(strongest_first) == 1:
        return []
    alone = [[mark] for mark in strongest_first[:_MOST_ALONE]]
    most_together = min(len(strongest_first) - 1, _MOST_TOGETHER)
    return alone + [strongest_first[:count] for count in range(2, most_together + 1)]


def ablation_table(ablated: Sequence[Ablated], threshold: float) -> pd.DataFrame:
    """Tabulate the mean F and AUC without each set of marks."""
    rows = []
    for dropped, trial in ablated:
        _sensitivity, _ppv, f_score, auc = trial.measures(threshold).mean(axis=0)
        rows.append((trial.cohort.name, trial.kind, ",".join(dropped), len(dropped), f_score, auc))
    return pd.DataFrame(
        rows, columns=["promoter_class", "features", "dropped", "n_dropped", "f_score", "auc"]
    )
