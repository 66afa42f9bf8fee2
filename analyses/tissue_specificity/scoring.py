"""This module turns cross-validated scores into performance, curves and importance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..core.work import child_generator
from .features import BASELINES, Features
from .genes import Genes
from .labels import HOUSEKEEPING, SPECIFIC
from .models import Models
from .paired import baseline_p
from .tables import IMPORTANCE, PERFORMANCE
from .validation import Cohort, Cohorts, Runs, Training, draw_split, join_runs, run_all, waves

MEASURES = ("sensitivity", "ppv", "f_score", "auc")
Counts = np.ndarray | float  # one for each replicate, or a single one


@dataclass(frozen=True)
class Trial:
    """A Trial holds the cross-validations of one promoter class on one kind of features."""

    cohort: Cohort
    kind: str
    marks: np.ndarray  # this and `positions` are by feature
    positions: np.ndarray
    runs: Runs
    is_saved: bool = False  # whether the scores are a saved model's, and nothing was trained

    @property
    def n_replicates(self) -> int:
        return len(self.runs.scores)

    def confusion(self, threshold: float) -> np.ndarray:
        """Count the calls among each replicate's sampled genes, as replicate × (TP, FN, FP, TN)."""
        is_called = self.runs.scores >= threshold
        is_specific = self.runs.is_sampled & (self.cohort.labels == SPECIFIC)
        is_housekeeping = self.runs.is_sampled & (self.cohort.labels == HOUSEKEEPING)
        cells = [
            is_specific & is_called,
            is_specific & ~is_called,
            is_housekeeping & is_called,
            is_housekeeping & ~is_called,
        ]
        return np.sum(cells, axis=2).T

    def aucs(self) -> np.ndarray:
        """Return each replicate's AUC among its sampled genes."""
        labels = self.cohort.labels
        replicates = zip(self.runs.scores, self.runs.is_sampled, strict=True)
        return np.array([auc(labels[sample], scores[sample]) for scores, sample in replicates])

    @cached_property
    def auc_influence(self) -> tuple[float, np.ndarray]:
        """Return the mean AUC, and how much each gene adds to it or takes from it."""
        labels = self.cohort.labels
        total, influence = 0.0, np.zeros(len(labels))
        for scores, is_sampled in zip(self.runs.scores, self.runs.is_sampled, strict=True):
            specific = is_sampled & (labels == SPECIFIC)
            housekeeping = is_sampled & (labels == HOUSEKEEPING)
            wins = _share_below(scores[specific], scores[housekeeping])
            losses = 1 - _share_below(scores[housekeeping], scores[specific])
            area = wins.mean()
            influence[specific] += (wins - area) / len(wins)
            influence[housekeeping] += (losses - area) / len(losses)
            total += area
        return total / self.n_replicates, influence / self.n_replicates

    def measures(self, threshold: float) -> np.ndarray:
        """Return the performance of each replicate, as replicate × `MEASURES`."""
        true_positives, false_negatives, false_positives, _ = self.confusion(threshold).T
        call_rates = rates(true_positives, false_negatives, false_positives)
        return np.column_stack([*call_rates, self.aucs()])

    def curve(self) -> pd.DataFrame:
        """Return the ROC and precision of the replicates pooled, at thresholds from 0 to 1."""
        thresholds = np.linspace(0, 1, 201)

        def share_called(label: int) -> np.ndarray:
            scores = np.sort(self.runs.scores[self.runs.is_sampled & (self.cohort.labels == label)])
            return (len(scores) - scores.searchsorted(thresholds)) / len(scores)

        sensitivity = share_called(SPECIFIC)
        false_rate = share_called(HOUSEKEEPING)
        with np.errstate(invalid="ignore"):
            ppv = sensitivity / (sensitivity + false_rate)  # since the samples are balanced
        return pd.DataFrame(
            {
                "threshold": thresholds,
                "sensitivity": sensitivity,
                "false_rate": false_rate,
                "ppv": ppv,
            }
        )


def rates(
    true_positives: Counts, false_negatives: Counts, false_positives: Counts
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sensitivity, the PPV and F. With no call, the PPV is 0."""
    return (
        true_positives / np.maximum(true_positives + false_negatives, 1),
        true_positives / np.maximum(true_positives + false_positives, 1),
        2 * true_positives / np.maximum(2 * true_positives + false_negatives + false_positives, 1),
    )


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the chance that a specific gene scores above a housekeeping one, ties being a half."""
    specific = scores[labels == SPECIFIC]
    housekeeping = scores[labels == HOUSEKEEPING]
    if not (len(specific) and len(housekeeping)):
        return np.nan
    return float(_share_below(specific, housekeeping).mean())


def _share_below(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return for each score the share of the others that are lower, ties being a half."""
    others = np.sort(others)
    return (others.searchsorted(scores) + others.searchsorted(scores, "right")) / 2 / len(others)


def run_wave(
    features_of: Callable[[str], Features],
    kinds: Sequence[str],
    cohorts: Cohorts,
    training: Training,
    replicates: range,
) -> tuple[Trial, ...]:
    """Run these replicates for each promoter class on each kind of features."""
    cases = [(cohort, kind, features_of(kind)) for cohort in cohorts.usable for kind in kinds]
    tasks = [(features.binned.codes, cohort) for cohort, _, features in cases]
    title = f"Replicates {replicates.start + 1} to {replicates.stop}"
    all_runs = run_all(tasks, training, replicates, title)
    return tuple(
        Trial(cohort, kind, features.marks, features.positions, runs)
        for (cohort, kind, features), runs in zip(cases, all_runs, strict=True)
    )


def join_waves(
    wave: Callable[[range], tuple[Trial, ...]], ranges: Sequence[range]
) -> tuple[Trial, ...]:
    """Join the waves of these replicates, into one trial for each class and kind of features."""
    by_wave = [wave(replicates) for replicates in ranges]
    return tuple(
        replace(parts[0], runs=join_runs([part.runs for part in parts]))
        for parts in zip(*by_wave, strict=True)
    )


def saved_trials(
    models: Models | None,
    genes: Genes,
    features_of: Callable[[str], Features],
    cohorts: Cohorts,
    training: Training,
    replicates: int,
) -> tuple[Trial, ...] | None:
    """Try saved models on the balanced samples that a cross-validation would have drawn."""
    if models is None:
        return None
    features = features_of(models.kind)
    scores = models.score(genes, features)
    trials = []
    for cohort in cohorts.usable:
        own_scores = scores[cohort.rows]
        if np.isnan(own_scores).any():  # the file has no model for this class
            continue
        randoms = (child_generator(training.seed, cohort.name, n) for n in range(replicates))
        is_sampled = np.array([draw_split(cohort, training.folds, each)[0] for each in randoms])
        unknown = np.zeros((replicates, 0))
        runs = Runs(is_sampled, np.tile(own_scores, (replicates, 1)), unknown, unknown)
        trials.append(Trial(cohort, models.kind, features.marks, features.positions, runs, True))
    return tuple(trials)


def all_trials(
    saved: tuple[Trial, ...] | None,
    trials_of: Callable[[tuple[range, ...]], tuple[Trial, ...]],
    replicates: int,
) -> tuple[Trial, ...]:
    """Return the trials of the saved models if there are any, and otherwise cross-validate."""
    return trials_of(waves(replicates)) if saved is None else saved


def with_held_out_scores(scores: np.ndarray, trials: Sequence[Trial], kind: str) -> np.ndarray:
    """Replace each labelled gene's score by its mean from the folds that left it out."""
    scores = scores.copy()
    for trial in trials:
        if trial.kind == kind and not trial.is_saved:
            scores[trial.cohort.rows] = trial.runs.scores.mean(axis=0)
    return scores


def performance_table(trials: Sequence[Trial], threshold: float) -> pd.DataFrame:
    """Tabulate the mean and SD of each measure over each trial's replicates."""
    rows = []
    for trial in trials:
        cohort = trial.cohort
        measures = trial.measures(threshold)
        if trial.n_replicates > 1:
            spreads = measures.std(axis=0, ddof=1)
        else:
            spreads = np.full(len(MEASURES), np.nan)
        counts = (cohort.n_specific, cohort.n_housekeeping, trial.n_replicates)
        figures = (*measures.mean(axis=0), *spreads, baseline_p(trial, trials))
        model = "saved" if trial.is_saved else "cross-validated"
        rows.append((cohort.name, trial.kind, *counts, *figures, model))
    return pd.DataFrame(rows, columns=list(PERFORMANCE.columns))


def importance_table(trials: Sequence[Trial], saved_models: Models | None) -> pd.DataFrame:
    """Tabulate how often each feature is a model's first stump, and its share of all the gain."""
    if saved_models is None:
        parts = [_trained_uses(trial) for trial in trials if trial.kind not in BASELINES]
    else:
        parts = [_saved_uses(saved_models, name) for name in saved_models.by_class]
    if not parts:
        return pd.DataFrame(columns=list(IMPORTANCE.columns)).astype({"n_top": int, "gain": float})
    for part in parts:
        part["gain"] /= part["gain"].sum() or 1
    parts = [part.sort_values(["n_top", "gain"], ascending=False, kind="stable") for part in parts]
    return pd.concat(parts, ignore_index=True)[list(IMPORTANCE.columns)]


def _trained_uses(trial: Trial) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "promoter_class": trial.cohort.name,
            "features": trial.kind,
            "mark": trial.marks,
            "position": trial.positions,
            "n_top": np.bincount(trial.runs.top.ravel(), minlength=len(trial.marks)),
            "gain": trial.runs.gains.sum(axis=0),
        }
    )


def _saved_uses(models: Models, promoter_class: str) -> pd.DataFrame:
    """A file does not hold the gains, so the height of each stump's step stands in for them."""
    stumps = models.by_class[promoter_class].stumps
    uses = stumps.assign(
        n_top=(np.arange(len(stumps)) == 0).astype(int), gain=(stumps["high"] - stumps["low"]).abs()
    )
    by_feature = uses.groupby(["mark", "position"], as_index=False)[["n_top", "gain"]].sum()
    return by_feature.assign(promoter_class=promoter_class, features=models.kind)
