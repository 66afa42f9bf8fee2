"""This module finds the best rule that chance gives, which `p_corrected` is measured against."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...data.errors import InputError
from ..core.work import blocks, child_generator, parallel_map
from ..numerics.kernels import kernel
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


class _Contenders(NamedTuple):
    """Holds the rules that are the best of their permutation under some thresholds."""

    permutation: np.ndarray
    n_both: np.ndarray
    confidence: np.ndarray
    lift: np.ndarray
    log_p: np.ndarray


@dataclass(frozen=True)
class Null:
    """Holds each permutation's contenders for its best rule, so that sliders only filter them."""

    permutations: int
    contenders: _Contenders

    def p_corrected(
        self, log_p: np.ndarray, min_count: int, min_confidence: float, min_lift: float
    ) -> np.ndarray:
        """Return how often a permutation's best rule under these thresholds has as small a p."""
        rules = self.contenders
        best = np.zeros(self.permutations)  # a permutation without rules has a p of 1
        passes = (
            (rules.n_both >= min_count)
            & (rules.confidence >= min_confidence)
            & (rules.lift >= min_lift)
        )
        np.minimum.at(best, rules.permutation[passes].astype(int), rules.log_p[passes])
        return permutation_p(log_p, best)


def mine_draws(
    selection: Selection,
    draws: list[np.ndarray],
    is_used: np.ndarray,
    min_count: int,
    max_items: int | None,
) -> Null:
    """Mine the transactions of every permutation, and keep the rules that could be its best."""
    job = partial(_contenders, selection, is_used, min_count, max_items)
    jobs = [(rows.start, draws[rows]) for rows in blocks(len(draws), 5 * _PERMUTATIONS_PER_JOB)]
    contenders = np.hstack(parallel_map(job, jobs, "Mining the permutations"))
    return Null(len(draws), _Contenders(*contenders))


def _contenders(
    selection: Selection,
    is_used: np.ndarray,
    min_count: int,
    max_items: int | None,
    job: tuple[int, list[np.ndarray]],
) -> np.ndarray:
    """Mine one job's draws, and return an array with a row for each field of `_Contenders`."""
    first_number, draws = job
    contenders = []
    for number, rows in enumerate(draws, first_number):
        mined = mine(selection.has_item(rows) & is_used, min_count, max_items)
        counts = mined.counts_of(np.flatnonzero(mined.is_rule))
        log_p = log_p_values(*counts.table, "fisher_two_sided")
        rules = np.array(
            [np.full(len(log_p), number), counts.n_both, counts.confidence, counts.lift, log_p]
        )
        contenders.append(rules[:, _undominated(rules, np.argsort(log_p))])
    return np.hstack(contenders)


@kernel
def _undominated(rules: np.ndarray, by_p: np.ndarray) -> np.ndarray:
    """Return the rules that have more support, confidence or lift than each rule of smaller p."""
    kept = np.empty(len(by_p), np.int64)
    count = 0
    for rule in by_p:
        n_both, confidence, lift = rules[1, rule], rules[2, rule], rules[3, rule]
        for better in kept[:count]:
            if (
                rules[1, better] >= n_both
                and rules[2, better] >= confidence
                and rules[3, better] >= lift
            ):
                break
        else:
            kept[count] = rule
            count += 1
    return kept[:count]
