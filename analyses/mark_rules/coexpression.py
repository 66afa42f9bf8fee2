"""This module tests whether a rule is special to co-expressed genes.

The genes that fit both sides are compared with random sets of as many genes that fit the left
side, and again with sets that fit the right. Co-expression that one side brings alone is then in
the random sets too, and counts for nothing.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from ...data.errors import InputError
from ..core.work import child_generator, parallel_map
from ..numerics.stats import benjamini_hochberg
from .coherence import Profiles
from .combinations import Combinations
from .itemsets import find_splits
from .permutations import MAX_ADDITIONS
from .side_draws import (
    LEAST_VARIANCE,
    N_STEPS,
    SCORE_STEP,
    Draws,
    in_blocks,
    plan_draws,
    score_random_sets,
)

# The draws of all sides are pooled, so a few for each side resolve very small p-values.
FEWEST_DRAWS, MOST_DRAWS = 20, 200
_ADDITIONS_PER_JOB = 2_000_000_000


@dataclass(frozen=True)
class Coexpression:
    """Holds the q of every rule that enough genes fit, by its index among the splits."""

    combinations: Combinations
    q: np.ndarray

    def q_of(self, antecedents: np.ndarray, consequents: np.ndarray) -> np.ndarray:
        """Return the q of these rules. It is NaN for those whose states are no combination."""
        rows = find_splits(
            self.combinations.tree, self.combinations.splits, antecedents, consequents
        )
        return np.append(self.q, np.nan)[rows]


def draws_for(permutations: int) -> int:
    """Return how many random sets are drawn from each side."""
    return min(max(permutations, FEWEST_DRAWS), MOST_DRAWS)


def compare_with_sides(
    combinations: Combinations, ec: np.ndarray, profiles: Profiles, n_draws: int, seed: int
) -> Coexpression:
    """Test every rule against both of its sides, and correct the larger p over all of the rules.

    No threshold on rules plays a part, so no slider can change a q.
    """
    tree, splits = combinations.tree, combinations.splits
    rules = np.flatnonzero(splits.rest > 0)
    singles = np.arange(*tree.children[0])
    right = singles[tree.item[singles].searchsorted(splits.item[rules])]
    # Combination i is node i + 1. The comparisons with left sides come first.
    sides = np.append(splits.rest[rules], right) - 1
    wholes = np.tile(splits.node[rules], 2) - 1
    p = _p_within(combinations, profiles.z, sides, wholes, ec[wholes], n_draws, seed)
    q = np.full(len(splits.node), np.nan)
    q[rules] = benjamini_hochberg(p.reshape(2, -1).max(axis=0))
    return Coexpression(combinations, q)


def _p_within(
    combinations: Combinations,
    z: np.ndarray,
    sides: np.ndarray,
    wholes: np.ndarray,
    ec: np.ndarray,
    n_draws: int,
    seed: int,
) -> np.ndarray:
    """Return the p that each whole's EC is that of a random set from its side's genes.

    Each EC becomes a standard score among its own random sets, and p is the share of the scores of
    all random sets that are as large.
    """
    sizes, n_genes = combinations.n_genes[wholes], combinations.n_genes
    # Where every gene of a side fits the rule, there is nothing to compare with.
    compared = np.flatnonzero(sizes < n_genes[sides])
    p = np.ones(len(sides))
    if not len(compared):
        return p
    draws, draw_of = plan_draws(combinations, sides[compared], sizes[compared])
    additions = np.cumsum(draws.n_drawn[draws.first[1:] - 1]) * n_draws * z.shape[1]
    if additions[-1] > MAX_ADDITIONS:
        raise InputError(
            f"Testing the co-expression of {len(combinations.items):,} combinations would take too"
            " long. Lower permutations, or raise min_genes."
        )
    starts = np.unique(additions // _ADDITIONS_PER_JOB, return_index=True)[1].tolist()
    jobs = [(start, draws.part(start, end)) for start, end in pairwise([*starts, len(additions)])]
    job = partial(_draw_sides, combinations.states.bits, in_blocks(z), n_draws, seed)
    moments, counts = zip(*parallel_map(job, jobs, "Testing co-expression"), strict=True)
    mean, variance = np.concatenate(moments)[draw_of].T
    scores = (ec[compared] - mean) / np.sqrt(np.maximum(variance, LEAST_VARIANCE))
    steps = np.clip(scores / SCORE_STEP, 0, N_STEPS - 1).astype(int)
    as_large = np.sum(counts, axis=0)[::-1].cumsum()[::-1]
    p[compared] = (as_large[steps] + 1) / (as_large[0] + 1)
    return p


def _draw_sides(
    bits: np.ndarray, z: np.ndarray, n_draws: int, seed: int, job: tuple[int, Draws]
) -> tuple[np.ndarray, np.ndarray]:
    first_side, draws = job
    return score_random_sets(draws, bits, z, n_draws, child_generator(seed, "sides", first_side))
