"""This module finds the best rule that chance gives, which `p_corrected` is measured against."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...data.errors import InputError
from ..core.work import blocks, child_generator, parallel_map
from ..numerics.kernels import kernel
from ..numerics.stats import (
    FISHER_TWO_SIDED,
    log_factorials,
    log_hypergeometric,
    log_p_value,
    permutation_p,
)
from .binding import kinds, strongest_after_shuffle
from .coherence import Profiles, coherent_rows
from .itemsets import Splits
from .mining import mine
from .summing import squared_sums
from .transactions import Selection, is_functional

MAX_ADDITIONS = 3e12  # some ten minutes
_PERMUTATIONS_PER_JOB = 25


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
    additions = 2 * len(selection.combinations.plan.steps) * profiles.z.shape[1]  # a permutation's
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
    randoms = [child_generator(seed, "genes", each) for each in range(numbers.start, numbers.stop)]
    shuffles = [random.permutation(len(z)) for random in randoms]
    all_squares = squared_sums(combinations.plan, z, shuffles)
    draws = []
    for shuffle, squares in zip(shuffles, all_squares, strict=True):
        rows = coherent_rows(squares, combinations.n_genes, float(selection.min_ec))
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
    jobs = [draws[rows] for rows in blocks(len(draws), 2 * _PERMUTATIONS_PER_JOB)]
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
        factorials = log_factorials(len(rows))
        best.append(_smallest_log_p(mined.tree.n_rows, mined.splits, mined.item_counts, factorials))
    return best


@kernel
def _smallest_log_p(
    n_rows: np.ndarray, splits: Splits, item_counts: np.ndarray, factorials: np.ndarray
) -> float:
    """Return the smallest two-sided ln p among the rules with a lift of at least 1."""
    n = np.int64(n_rows[0])
    best = 0.0
    for rule in range(len(splits.node)):
        n_a, n_both = np.int64(n_rows[splits.rest[rule]]), np.int64(n_rows[splits.node[rule]])
        n_c = item_counts[splits.item[rule]]
        # A p is at least the probability of its own table, so few rules need the whole test.
        if log_hypergeometric(factorials, n, n_a, n_c, n_both) < best and n_both * n >= n_a * n_c:
            best = min(best, log_p_value(FISHER_TWO_SIDED, factorials, n, n_a, n_c, n_both))
    return best
