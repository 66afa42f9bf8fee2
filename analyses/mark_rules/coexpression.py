"""This module tests whether a rule is special to co-expressed genes.

The genes that fit both sides are compared with random sets of as many genes that fit the left
side, and again with sets that fit the right. Co-expression that one side brings alone is then in
the random sets too, and counts for nothing.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...data.errors import InputError
from ..core.work import blocks, child_generator, parallel_map
from ..numerics.stats import benjamini_hochberg
from .coherence import Profiles, random_sets_ec
from .combinations import Combinations, targets
from .itemsets import NO_ITEM, find_splits
from .permutations import MAX_ADDITIONS

# The draws of all sides are pooled, so a few for each side resolve very small p-values.
FEWEST_DRAWS, MOST_DRAWS = 20, 200
_SIDES_PER_JOB = 100
_SCORE_STEP, _N_STEPS = 0.01, 10_000  # of the histogram that the random scores are kept in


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
    sizes = combinations.n_genes[wholes]
    # Where every gene of a side fits the rule, there is nothing to compare with.
    compared = np.flatnonzero(sizes < combinations.n_genes[sides])
    compared = compared[np.argsort(sides[compared], kind="stable")]
    distinct, starts = np.unique(sides[compared], return_index=True)
    p = np.ones(len(sides))
    if not len(compared):
        return p
    if np.maximum.reduceat(sizes[compared], starts).sum() * n_draws > MAX_ADDITIONS / z.shape[1]:
        raise InputError(
            f"Testing the co-expression of {len(combinations.items):,} combinations would take too"
            " long. Lower permutations, or raise min_genes."
        )
    tasks = [
        (int(side), sizes[rows], ec[rows])
        for side, rows in zip(distinct, np.split(compared, starts[1:]), strict=True)
    ]
    jobs = [tasks[part] for part in blocks(len(tasks), _SIDES_PER_JOB)]
    job = partial(_score_sides, combinations, z, n_draws, seed)
    scores, counts = zip(*parallel_map(job, jobs, "Testing co-expression"), strict=True)
    as_large = np.sum(counts, axis=0)[::-1].cumsum()[::-1]
    p[compared] = (as_large[_step_of(np.concatenate(scores))] + 1) / (as_large[0] + 1)
    return p


def _step_of(scores: np.ndarray) -> np.ndarray:
    """Return the steps of these scores. The first step takes all that are below 0 too."""
    return np.clip(scores / _SCORE_STEP, 0, _N_STEPS - 1).astype(int)


def _score_sides(
    combinations: Combinations,
    z: np.ndarray,
    n_draws: int,
    seed: int,
    tasks: list[tuple[int, np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores of these sides' wholes, and a histogram of those of their random sets."""
    random = child_generator(seed, "sides", tasks[0][0])
    scores, random_scores = [], []
    for side, sizes, ec in tasks:
        items = combinations.items[side]
        genes = np.flatnonzero(targets(combinations.states, tuple(items[items != NO_ITEM])))
        distinct, column = np.unique(sizes, return_inverse=True)
        random_ec = random_sets_ec(z, genes, distinct, n_draws, random)
        mean, variance = random_ec.mean(axis=0), random_ec.var(axis=0, ddof=1)
        scores.append(_standard(ec - mean[column], variance[column]))
        # A random set is scored among the others, as a real one is, and not among itself.
        apart = (random_ec - mean) * n_draws / (n_draws - 1)
        of_others = (variance - apart**2 / n_draws) * (n_draws - 1) / (n_draws - 2)
        random_scores.append(_standard(apart, of_others).ravel())
    counts = np.bincount(_step_of(np.concatenate(random_scores)), minlength=_N_STEPS)
    return np.concatenate(scores), counts


def _standard(difference: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Divide differences in EC by their SD, which is taken to be no less than EC's rounding."""
    return difference / np.sqrt(np.maximum(variance, 1e-10))
