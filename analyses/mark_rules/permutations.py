"""This module finds the best rule that chance gives, which `p_corrected` is measured against."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...data.errors import InputError
from ..core.work import blocks, child_generator, parallel_map
from ..numerics.stats import log_p_values, permutation_p
from .binding import kinds, strongest_after_shuffle
from .coherence import Profiles, coherence_of
from .mining import mine
from .transactions import Selection, is_functional

MAX_ADDITIONS = 3e12  # some ten minutes
_PERMUTATIONS_PER_JOB = 10


def draw_transactions(
    selection: Selection, profiles: Profiles, null: str, permutations: int, seed: int
) -> list[np.ndarray]:
    """Return, for each permutation, the combinations that are its transactions."""
    if null == "transactions":
        if len(selection.functional) == len(selection.coherent):
            raise InputError(
                'With null = "transactions" every draw is the same, because the binding step'
                ' removed no combination. Use null = "genes".'
            )
        random = child_generator(seed, "transactions")
        size = len(selection.functional)
        return [random.choice(selection.coherent, size, replace=False) for _ in range(permutations)]
    additions = len(selection.combinations.plan.genes) * profiles.z.shape[1]  # in one permutation
    if additions * permutations > MAX_ADDITIONS:
        raise InputError(
            f"Permuting {len(selection.ec):,} combinations {permutations:,} times would take too"
            f" long. Lower permutations to {int(MAX_ADDITIONS // additions):,}, or raise"
            " min_genes."
        )
    job = partial(_permuted, selection, profiles.z, seed)
    parts = parallel_map(job, blocks(permutations, _PERMUTATIONS_PER_JOB), "Permuting genes")
    return [rows for part in parts for rows in part]


def _permuted(selection: Selection, z: np.ndarray, seed: int, numbers: slice) -> list[np.ndarray]:
    """Select the functional combinations again, under each of these permutations of the genes."""
    combinations = selection.combinations
    binding = selection.binding
    draws = []
    for number in range(numbers.start, numbers.stop):
        shuffle = child_generator(seed, "genes", number).permutation(len(z))
        plan = combinations.plan._replace(genes=shuffle.astype(np.uint32)[combinations.plan.genes])
        ec = coherence_of(plan, combinations.n_genes, z)
        rows = np.flatnonzero(ec >= selection.min_ec).astype(np.int32)
        if binding is not None:
            strongest = strongest_after_shuffle(combinations, binding, rows, shuffle)
            n_tests = len(rows) * len(binding.factors)
            kind = kinds(np.ones(len(rows), bool), strongest, n_tests, selection.alpha)
            rows = rows[is_functional(kind)]
        draws.append(rows)
    return draws


@dataclass(frozen=True)
class Null:
    """Holds the smallest ln p of each permutation, among its rules with enough support.

    Confidence and lift play no part. If they did, a slider that thins out the permutations' rules
    would lower the p of a rule that it leaves unchanged.
    """

    best_log_p: np.ndarray
    min_count: int

    def p_corrected(self, log_p: np.ndarray, n_both: np.ndarray) -> np.ndarray:
        """Return how often a permutation's best rule has as small a p.

        It is NaN for a rule with less support than the permutations were mined at.
        """
        return np.where(n_both >= self.min_count, permutation_p(log_p, self.best_log_p), np.nan)


def mine_draws(
    selection: Selection,
    draws: list[np.ndarray],
    is_used: np.ndarray,
    min_count: int,
    max_items: int | None,
) -> Null:
    """Mine the transactions of every permutation, and keep the p of its best rule."""
    job = partial(_best_rules, selection, is_used, min_count, max_items)
    jobs = [draws[rows] for rows in blocks(len(draws), 5 * _PERMUTATIONS_PER_JOB)]
    return Null(np.concatenate(parallel_map(job, jobs, "Mining the permutations")), min_count)


def _best_rules(
    selection: Selection,
    is_used: np.ndarray,
    min_count: int,
    max_items: int | None,
    draws: list[np.ndarray],
) -> list[float]:
    """Return each draw's smallest ln p of a rule whose sides go together, or 0 if it has none."""
    best = []
    for rows in draws:
        mined = mine(selection.has_item(rows) & is_used, min_count, max_items)
        counts = mined.counts_of(mined.passing(0, 1))
        best.append(log_p_values(*counts.table, "fisher_two_sided").min(initial=0))
    return best
