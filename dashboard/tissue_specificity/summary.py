"""This module says in plain sentences what tissue specificity has found."""

from collections.abc import Sequence

import pandas as pd

from ...analyses.tissue_specificity.genes import PROMOTERS
from ...analyses.tissue_specificity.paired import baseline_p
from ...analyses.tissue_specificity.scoring import Trial
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ...data.errors import counted
from .words import KINDS

_LEVEL = 0.05  # of significance, which the classes of promoter share
_SCALE = "(0.5 is chance, 1 is perfect)"


def summary(snapshot: TissueSpecificitySnapshot) -> str:
    """Say how well the marks tell the two kinds of genes apart, and which mark counts most."""
    all_trials, next_wave = snapshot.trials_so_far()
    trials = [trial for trial in all_trials if trial.kind == snapshot.main_kind]
    if snapshot.model:
        n_predicted = int(snapshot.final_predictions["predicted"].sum())
        text = f"The saved model predicts {counted(n_predicted, 'specific gene')}."
        return f"{text} Its AUC here is {_areas(trials)} {_SCALE}." if trials else text
    if not trials:
        return "There are too few specific and housekeeping genes to train a model."
    subject = KINDS[snapshot.main_kind]
    if next_wave is not None:
        subject = f"So far, {subject.lower()}"
    task = "specific from housekeeping genes"
    if snapshot.tissue and not snapshot.specific_genes:
        task = f"genes specific to {snapshot.tissue} from housekeeping genes"
    p_values = [baseline_p(trial, all_trials) for trial in trials]
    if pd.isna(p_values).any():
        return (
            f"{subject} reach an AUC of {_areas(trials)} in telling {task} {_SCALE}. There is no"
            " control to test that against."
        )
    passed = [trial for trial, p in zip(trials, p_values, strict=True) if p <= _LEVEL / len(trials)]
    if not passed:
        return (
            f"{subject} do not tell {task} significantly better than the controls do. The AUC is"
            f" {_areas(trials)} {_SCALE}."
        )
    marks = " and ".join(dict.fromkeys(map(_leading_mark, passed)))
    text = f"{subject}, led by {marks}, tell {task}. The AUC is {_areas(passed)} {_SCALE}"
    failed = [trial for trial, p in zip(trials, p_values, strict=True) if p > _LEVEL / len(trials)]
    if failed:
        text += f"; the AUC of {_areas(failed)} is not significantly above the controls'"
    return f"{text}."


def _areas(trials: Sequence[Trial]) -> str:
    """Write each trial's mean AUC, with its class of promoters if there are classes."""
    areas = []
    for trial in trials:
        area, _ = trial.auc_influence
        name = trial.cohort.name
        areas.append(f"{area:.2f}" if name == "all" else f"{area:.2f} at {PROMOTERS[name]}")
    return " and ".join(areas)


def _leading_mark(trial: Trial) -> str:
    return str(pd.Series(trial.runs.gains.sum(axis=0)).groupby(trial.marks).sum().idxmax())
