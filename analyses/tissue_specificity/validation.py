"""Balanced, repeated cross-validation that keeps the genes of one promoter in one fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.errors import InputError
from ..core.work import blocks, child_generator, parallel_map
from .boosting import Stumps, fit, probability
from .genes import Genes
from .labels import UNLABELLED, Labels

MOST_ROUNDS, _INNER_FOLDS = 300, 3
_REPLICATES_PER_JOB, _REPLICATES_PER_WAVE = 8, 16


@dataclass(frozen=True)
class Cohort:
    """The labelled genes of one promoter class."""

    name: str
    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    strata: np.ndarray  # the classes are balanced within each

    def stratum_sizes(self) -> np.ndarray:
        """Stratum × label."""
        return np.bincount(
            2 * self.strata + self.labels, minlength=2 * self.strata.max(initial=0) + 2
        ).reshape(-1, 2)

    @property
    def n_balanced(self) -> int:
        return int(self.stratum_sizes().min(axis=1).sum())


@dataclass(frozen=True)
class Cohorts:
    usable: tuple[Cohort, ...]
    notices: tuple[str, ...]


def form_cohorts(
    genes: Genes, labels: Labels, measures: pd.DataFrame, is_matched: bool, folds: int
) -> Cohorts:
    usable, notices = [], []
    for name in genes.classes:
        rows = np.flatnonzero(
            (genes.table["promoter_class"] == name) & (labels.label != UNLABELLED)
        )
        strata = np.zeros(len(rows), int)
        if is_matched:
            if measures["expression"].isna().all():
                raise InputError("match_expression needs an 'atlas'.")
            ranks = measures["expression"].iloc[rows].fillna(-1).rank(method="min").to_numpy()
            strata = ((ranks - 1) * 20 // max(len(rows), 1)).astype(int)
        cohort = Cohort(
            name,
            rows,
            labels.label[rows].astype(int),
            genes.table["group"].to_numpy()[rows],
            strata,
        )
        if cohort.n_balanced >= 2 * folds:
            usable.append(cohort)
        else:
            others, specific = cohort.stratum_sizes().sum(axis=0)
            notices.append(
                f"The class '{name}' is skipped: its {specific} specific and {others}"
                " housekeeping genes give"
                f" {cohort.n_balanced} balanced pairs, and {folds} folds need {2 * folds}."
            )
    return Cohorts(tuple(usable), tuple(notices))


class Training(NamedTuple):
    rounds: int | None  # None: chosen by an inner cross-validation
    shrinkage: float
    folds: int
    seed: int


def draw_split(
    cohort: Cohort, folds: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each gene is in the balanced sample, and its fold."""
    cells, sizes = 2 * cohort.strata + cohort.labels, cohort.stratum_sizes()
    order, rank = np.lexsort((random.random(len(cells)), cells)), np.empty(len(cells), int)
    rank[order] = np.arange(len(cells)) - (np.cumsum(sizes) - sizes.ravel())[cells[order]]
    is_sampled = rank < sizes.min(axis=1)[cohort.strata]
    return is_sampled, _deal(cohort, is_sampled, folds, random)


def _deal(
    cohort: Cohort, is_sampled: np.ndarray, folds: int, random: np.random.Generator
) -> np.ndarray:
    """Groups are dealt in turn, sorted by what they hold, so each fold is balanced too."""
    group = np.unique(cohort.groups, return_inverse=True)[1]
    held = [np.bincount(group, is_sampled & (cohort.labels == label)) for label in (0, 1)]
    fold = np.empty(len(held[0]), int)
    fold[np.lexsort((random.random(len(fold)), *held))] = np.arange(len(fold)) % folds
    return fold[group]


def train(
    codes: np.ndarray, cohort: Cohort, weights: np.ndarray, training: Training, purpose: object
) -> Stumps:
    """One model for each row of `weights`. Rounds are chosen among its own genes alone."""
    stumps = fit(codes, cohort.labels, weights, training.rounds or MOST_ROUNDS, training.shrinkage)
    if training.rounds:
        return stumps
    random = child_generator(training.seed, "inner", cohort.name, purpose)
    for model, own in enumerate(weights):
        is_test = _deal(cohort, own > 0, _INNER_FOLDS, random) == np.arange(_INNER_FOLDS)[:, None]
        inner, loss = fit(codes, cohort.labels, own * ~is_test, MOST_ROUNDS, training.shrinkage), 0
        for fold, tested in enumerate(own * is_test):
            margins = np.cumsum(inner.steps(codes, fold), axis=0) * (2 * cohort.labels - 1)
            loss = loss + np.logaddexp(0, -margins) @ tested
        for column in (stumps.low, stumps.high, stumps.gain):
            column[model, np.argmin(loss) + 1 :] = 0
    return stumps


class Runs(NamedTuple):
    """Replicates of one class on one kind of features."""

    is_sampled: np.ndarray  # replicate × gene
    scores: np.ndarray  # from the model that saw neither the gene nor its promoter
    top: np.ndarray  # replicate × fold: the first stump's feature
    gains: np.ndarray  # replicate × feature


def cross_validate(
    codes: np.ndarray, cohort: Cohort, training: Training, replicates: range
) -> Runs:
    """`codes` are those of the cohort's genes. A replicate has the same split for all features."""
    splits = [
        draw_split(cohort, training.folds, child_generator(training.seed, cohort.name, r))
        for r in replicates
    ]
    is_sampled, fold = map(np.array, zip(*splits, strict=True))
    is_test = fold[:, None] == np.arange(training.folds)[:, None]
    weights = (is_sampled[:, None] & ~is_test).reshape(-1, len(cohort.rows))
    stumps = train(codes, cohort, weights, training, replicates.start)
    scores, gains = np.zeros(fold.shape, np.float32), np.zeros((len(fold), len(codes)))
    for model, tested in enumerate(is_test.reshape(weights.shape)):
        scores[model // training.folds, tested] = probability(
            stumps.steps(codes[:, tested], model).sum(axis=0)
        )
        np.add.at(gains[model // training.folds], stumps.feature[model], stumps.gain[model])
    return Runs(is_sampled, scores, stumps.feature[:, 0].reshape(len(fold), -1), gains)


def waves(replicates: int) -> list[range]:
    """The first replicate alone, so that it shows at once, and then the rest a part at a time."""
    return [range(1)] + [
        range(1 + part.start, 1 + part.stop)
        for part in blocks(replicates - 1, _REPLICATES_PER_WAVE)
    ]


def run_all(
    tasks: Iterable[tuple[np.ndarray, Cohort]], training: Training, replicates: range, name: str
) -> list[Runs]:
    """A task is the codes of all genes, and a cohort."""
    parts = [replicates[rows] for rows in blocks(len(replicates), _REPLICATES_PER_JOB)]
    jobs = [(codes[:, cohort.rows], cohort, part) for codes, cohort in tasks for part in parts]
    found = parallel_map(partial(_run, training), jobs, name)
    return [joined(found[rows]) for rows in blocks(len(found), len(parts))]


def _run(training: Training, job: tuple[np.ndarray, Cohort, range]) -> Runs:
    return cross_validate(job[0], job[1], training, job[2])


def joined(parts: Sequence[Runs]) -> Runs:
    return Runs(*map(np.concatenate, zip(*parts, strict=True)))
