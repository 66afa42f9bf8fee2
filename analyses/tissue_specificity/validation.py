"""This module runs balanced, repeated cross-validation with related genes in one fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted
from ..core.work import blocks, child_generator, parallel_map
from .boosting import Stumps, fit, probability
from .genes import PROMOTERS, Genes
from .labels import HOUSEKEEPING, SPECIFIC, UNLABELLED, Labels
from .neighbours import linked_groups

MOST_ROUNDS = 300  # that an inner cross-validation may choose
_INNER_FOLDS = 3
_EXPRESSION_STRATA = 20
_REPLICATES_PER_JOB = 8
_REPLICATES_PER_WAVE = 16


@dataclass(frozen=True)
class Cohort:
    """A Cohort holds the labelled genes of one promoter class."""

    name: str
    rows: np.ndarray  # among all the genes of the study
    labels: np.ndarray
    groups: np.ndarray  # the genes of one group share their signal
    strata: np.ndarray  # the two labels are balanced within each
    # These genes have no label, and an expression that is too low or is not known.
    silent_rows: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    unknown_rows: np.ndarray = field(default_factory=lambda: np.zeros(0, int))

    @property
    def cells(self) -> np.ndarray:
        """Return each gene's place in the flattened table of stratum × label."""
        return 2 * self.strata + self.labels

    def stratum_sizes(self) -> np.ndarray:
        """Count the genes, as stratum × label."""
        n_strata = self.strata.max(initial=0) + 1
        return np.bincount(self.cells, minlength=2 * n_strata).reshape(-1, 2)

    def weights(self) -> np.ndarray:
        """Return weights that stand in for sampling: the labels weigh the same in each stratum."""
        sizes = self.stratum_sizes()
        return (sizes.min(axis=1, keepdims=True) / np.maximum(sizes, 1))[self.strata, self.labels]

    @property
    def n_independent(self) -> int:
        """Return the number of groups that have a gene of a label, for the label with fewer."""
        return min(len(set(self.groups[self.labels == each])) for each in (SPECIFIC, HOUSEKEEPING))

    @property
    def n_balanced(self) -> int:
        """Return the number of genes of each label in a balanced sample."""
        return int(self.stratum_sizes().min(axis=1).sum())

    @property
    def n_specific(self) -> int:
        return int((self.labels == SPECIFIC).sum())

    @property
    def n_housekeeping(self) -> int:
        return int((self.labels == HOUSEKEEPING).sum())


@dataclass(frozen=True)
class Cohorts:
    """Holds the cohorts that are large enough, and a notice for each that is not."""

    usable: tuple[Cohort, ...]
    notices: tuple[str, ...]


def form_cohorts(
    genes: Genes,
    labels: Labels,
    measures: pd.DataFrame,
    min_expression: float,
    match_expression: bool,
    folds: int,
) -> Cohorts:
    """Divide the labelled genes by promoter class. A class needs two balanced pairs a fold."""
    usable, notices = [], []
    is_labelled = labels.label != UNLABELLED
    for name in genes.classes:
        is_in_class = genes.table["promoter_class"] == name
        rows = np.flatnonzero(is_in_class & is_labelled)
        groups = linked_groups(genes.table.iloc[rows])
        is_other = is_in_class & ~is_labelled
        silent = np.flatnonzero(is_other & (measures["expression"] < min_expression))
        unknown = np.flatnonzero(is_other & measures["expression"].isna())
        if match_expression:
            strata = expression_strata(measures["expression"], rows)
        else:
            strata = np.zeros(len(rows), int)
        cohort = Cohort(name, rows, labels.label[rows].astype(int), groups, strata, silent, unknown)
        skipped = (
            f"No model is trained for {PROMOTERS[name]}: their {cohort.n_specific} specific and"
            f" {cohort.n_housekeeping} housekeeping genes"
        )
        if cohort.n_balanced < 2 * folds:
            notices.append(
                f"{skipped} give {counted(cohort.n_balanced, 'balanced pair')}, and {folds} folds"
                f" need {2 * folds}."
            )
        elif cohort.n_independent < folds:
            notices.append(
                f"{skipped} overlap or are identical, so that those of one label can fill only"
                f" {cohort.n_independent} of the {folds} folds."
            )
        else:
            usable.append(cohort)
    return Cohorts(tuple(usable), tuple(notices))


def expression_strata(expression: pd.Series, rows: np.ndarray) -> np.ndarray:
    """Divide the genes in these rows into equal strata by expression, with unknown ones lowest."""
    if expression.isna().all():
        raise InputError("match_expression needs an 'atlas'.")
    ranks = expression.iloc[rows].fillna(-1).rank(method="min").to_numpy()
    return ((ranks - 1) * _EXPRESSION_STRATA // max(len(rows), 1)).astype(int)


class Training(NamedTuple):
    """Holds the settings of the boosting and of its cross-validation."""

    rounds: int  # with 0, an inner cross-validation chooses
    shrinkage: float
    folds: int
    seed: int


def draw_split(
    cohort: Cohort, folds: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a balanced sample, and return whether each gene is in it, and each gene's fold."""
    cells = cohort.cells
    sizes = cohort.stratum_sizes()
    order = np.lexsort((random.random(len(cells)), cells))  # by cell, and at random within each
    cell_starts = np.cumsum(sizes) - sizes.ravel()
    rank_in_cell = np.empty(len(cells), int)
    rank_in_cell[order] = np.arange(len(cells)) - cell_starts[cells[order]]
    is_sampled = rank_in_cell < sizes.min(axis=1)[cohort.strata]
    return is_sampled, _assign_folds(cohort, is_sampled, folds, random)


def _assign_folds(
    cohort: Cohort, is_sampled: np.ndarray, folds: int, random: np.random.Generator
) -> np.ndarray:
    """Return each gene's fold, which is that of its whole group.

    Groups are dealt in turn, sorted by the sampled genes they hold, so each fold is balanced too.
    """
    names, group = np.unique(cohort.groups, return_inverse=True)
    n_housekeeping = np.bincount(group, is_sampled & (cohort.labels == HOUSEKEEPING))
    n_specific = np.bincount(group, is_sampled & (cohort.labels == SPECIFIC))
    order = np.lexsort((random.random(len(names)), n_housekeeping, n_specific))
    fold_of_group = np.empty(len(names), int)
    fold_of_group[order] = np.arange(len(names)) % folds
    return fold_of_group[group]


def train(
    codes: np.ndarray, cohort: Cohort, weights: np.ndarray, training: Training, purpose: object
) -> Stumps:
    """Train one model for each row of `weights`.

    If the rounds are not set, each model's are chosen among its own genes alone, with random
    numbers that depend on `purpose`. Its stumps after those rounds are set to 0.
    """
    stumps = fit(codes, cohort.labels, weights, training.rounds or MOST_ROUNDS, training.shrinkage)
    if training.rounds:
        return stumps
    random = child_generator(training.seed, "inner", cohort.name, purpose)
    for model, model_weights in enumerate(weights):
        rounds = _best_rounds(codes, cohort, model_weights, training.shrinkage, random)
        for values in (stumps.low, stumps.high, stumps.gain):
            values[model, rounds:] = 0
    return stumps


def _best_rounds(
    codes: np.ndarray,
    cohort: Cohort,
    weights: np.ndarray,
    shrinkage: float,
    random: np.random.Generator,
) -> int:
    """Return the number of rounds with the lowest logistic loss in an inner cross-validation."""
    fold_of_gene = _assign_folds(cohort, weights > 0, _INNER_FOLDS, random)
    is_test = fold_of_gene == np.arange(_INNER_FOLDS)[:, None]
    stumps = fit(codes, cohort.labels, np.where(is_test, 0, weights), MOST_ROUNDS, shrinkage)
    signs = 2 * cohort.labels - 1
    loss = np.zeros(MOST_ROUNDS)
    for fold, test_weights in enumerate(np.where(is_test, weights, 0)):
        margins = np.cumsum(stumps.steps(codes, fold), axis=0) * signs  # round × gene
        loss += np.logaddexp(0, -margins) @ test_weights
    return int(loss.argmin()) + 1


class Runs(NamedTuple):
    """Holds the results of some replicates, for one class on one kind of features."""

    is_sampled: np.ndarray  # replicate × gene
    scores: np.ndarray  # the same, from the model that saw no gene of its group
    top: np.ndarray  # replicate × fold: the first stump's feature
    gains: np.ndarray  # replicate × feature


def cross_validate(
    codes: np.ndarray, cohort: Cohort, training: Training, replicates: range
) -> Runs:
    """Run one cross-validation for each of these replicates, on the codes of the cohort's genes.

    A replicate has the same split whatever the features are.
    """
    is_sampled = np.empty((len(replicates), len(cohort.rows)), bool)
    folds = np.empty(is_sampled.shape, int)
    for row, replicate in enumerate(replicates):
        random = child_generator(training.seed, cohort.name, replicate)
        is_sampled[row], folds[row] = draw_split(cohort, training.folds, random)
    is_test = folds[:, None] == np.arange(training.folds)[:, None]  # replicate × fold × gene
    weights = (is_sampled[:, None] & ~is_test).reshape(-1, len(cohort.rows))
    stumps = train(codes, cohort, weights, training, replicates.start)

    scores = np.zeros(is_sampled.shape, np.float32)
    gains = np.zeros((len(replicates), len(codes)))
    log_odds = stumps.log_odds(codes)
    for model, is_tested in enumerate(is_test.reshape(weights.shape)):
        row = model // training.folds
        scores[row, is_tested] = probability(log_odds[model, is_tested])
        np.add.at(gains[row], stumps.feature[model], stumps.gain[model])
    return Runs(is_sampled, scores, stumps.feature[:, 0].reshape(len(replicates), -1), gains)


def waves(replicates: int) -> tuple[range, ...]:
    """Divide the replicates into waves. The first is alone, so that it shows at once."""
    later = range(1, replicates)
    return (range(1), *(later[part] for part in blocks(len(later), _REPLICATES_PER_WAVE)))


def run_all(
    tasks: Iterable[tuple[np.ndarray, Cohort]], training: Training, replicates: range, title: str
) -> list[Runs]:
    """Cross-validate each task in parallel, reporting progress under `title`.

    A task is the codes of all genes, and a cohort.
    """
    parts = [replicates[rows] for rows in blocks(len(replicates), _REPLICATES_PER_JOB)]
    jobs = [(codes[:, cohort.rows], cohort, part) for codes, cohort in tasks for part in parts]
    job_runs = parallel_map(partial(_run_job, training), jobs, title)
    return [join_runs(job_runs[task_jobs]) for task_jobs in blocks(len(job_runs), len(parts))]


def _run_job(training: Training, job: tuple[np.ndarray, Cohort, range]) -> Runs:
    codes, cohort, replicates = job
    return cross_validate(codes, cohort, training, replicates)


def join_runs(parts: Sequence[Runs]) -> Runs:
    """Concatenate each field along the replicates."""
    return Runs(*map(np.concatenate, zip(*parts, strict=True)))
