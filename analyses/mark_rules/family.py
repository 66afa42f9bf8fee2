"""This module gathers the tests among the genes that `q_genes` is corrected over.

Most of them are far weaker than any rule on show. Those cannot change its q, so they are only
counted.
"""

import math

import numpy as np
from numpy import uint64

from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.stats import Family, log_factorials, log_hypergeometric, p_values
from .combinations import Combinations
from .itemsets import Itemsets, Splits
from .mining import Mined

_DECADES_PER_STEP = 2
_FIRST_MARGIN = 100
_LEAST_P_BELOW_CHANCE = 0.01  # no rule that fewer genes fit than chance gives has so small a p


def largest_p(p: np.ndarray) -> float:
    """Round the largest p up, so that a family lasts while a slider moves a little."""
    exponent = math.log10(p.max(initial=1e-300))
    return 10.0 ** (math.ceil(exponent / _DECADES_PER_STEP) * _DECADES_PER_STEP)


def gene_family(mined: Mined, is_used: np.ndarray, max_items: int | None, up_to: float) -> Family:
    """Test every frequent antecedent with every state of another mark, one-sided on the genes.

    `mined` is from the genes. A rule that too few genes fit to be in it counts as a p of 1. The
    family gives the right q for any p that is no more than `up_to`.
    """
    tree, splits = mined.tree, mined.splits
    max_size = max_items or len(is_used)
    is_named = _only_used(tree, is_used)
    is_antecedent = is_named & (tree.size > 0) & (tree.size < max_size)
    # Each state of an antecedent rules out both states of its mark as the consequent.
    n_rules = int((is_used.sum() - 2 * tree.size[is_antecedent]).sum())
    is_tested = is_named & (tree.size > 1) & (tree.size <= max_size)
    factorials = log_factorials(tree.n_rows[0])

    def tests_within(limit: float) -> np.ndarray:
        rules = np.empty(len(splits.node), np.int32)
        limit = limit if limit < _LEAST_P_BELOW_CHANCE else math.inf
        count = _may_reach(tree, splits, mined.item_counts, is_tested, factorials, limit, rules)
        return p_values(*mined.counts_of(rules[:count]).table)

    # A weaker test lowers a q only if its rank is higher by as large a factor as its p is.
    tested = tests_within(up_to * _FIRST_MARGIN)
    margin = len(splits.node) / max(np.count_nonzero(tested <= up_to), 1)
    if margin > _FIRST_MARGIN:
        tested = tests_within(up_to * margin)
    return Family.of(tested, untested=n_rules - len(tested))


def combinations_family(
    combinations: Combinations, is_used: np.ndarray, max_items: int | None, up_to: float
) -> Family:
    """Return `gene_family` of the combinations, which are the genes' frequent sets of states."""
    return gene_family(Mined(combinations.tree, combinations.splits), is_used, max_items, up_to)


@kernel
def _only_used(tree: Itemsets, is_used: np.ndarray) -> np.ndarray:
    """Tell for each node whether all of its items are in use."""
    only_used = np.ones(len(tree.parent), np.bool_)
    for node in range(1, len(only_used)):
        only_used[node] = only_used[tree.parent[node]] and is_used[tree.item[node]]
    return only_used


@kernel(**WITHOUT_ALLOCATION)
def _may_reach(
    tree: Itemsets,
    splits: Splits,
    item_counts: np.ndarray,
    is_tested: np.ndarray,
    factorials: np.ndarray,
    limit: float,
    rules: np.ndarray,
) -> int:
    """Fill `rules` with all whose p is within the limit, and a few more, and count them.

    A p is at least the probability of its own table.
    """
    n, log_limit = np.int64(tree.n_rows[0]), math.log(limit)
    count = 0
    for node in range(len(is_tested)):
        if is_tested[node]:
            n_both = np.int64(tree.n_rows[node])
            for rule in range(uint64(splits.first[node]), uint64(splits.first[node + 1])):
                n_a = np.int64(tree.n_rows[uint64(splits.rest[rule])])
                n_c = item_counts[uint64(splits.item[rule])]
                is_rare = log_hypergeometric(factorials, n, n_a, n_c, n_both) <= log_limit
                rules[uint64(count)] = rule
                count += is_rare & ((n_both * n >= n_a * n_c) | (limit > 1))
    return count
