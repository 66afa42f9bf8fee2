"""This module finds every set of states that enough genes have."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...data.errors import InputError
from ..core.work import blocks
from ..numerics.bitsets import unpack
from .itemsets import Itemsets, Splits, frequent_itemsets, items_of, splits_of
from .states import States
from .summing import Plan, plan_sums

MAX_COMBINATIONS = 300_000
_SUMS_PER_BLOCK = 8 << 20  # of 4 bytes each


@dataclass(frozen=True)
class Combinations:
    """Holds the sets of states that enough genes have. Combination i is node i + 1 of the tree."""

    states: States
    tree: Itemsets
    splits: Splits
    items: np.ndarray  # combination × place, padded
    plan: Plan
    notices: tuple[str, ...]

    @property
    def n_genes(self) -> np.ndarray:
        return self.tree.n_rows[1:]

    @cached_property
    def texts(self) -> Any:
        return self.states.texts(self.items)


def enumerate_states(states: States, min_genes: int, max_states: int | None) -> Itemsets | None:
    """Return the tree of all sets of states with enough genes, or None if they are too many."""
    return frequent_itemsets(states.has_item, min_genes, max_states, MAX_COMBINATIONS)


def find_combinations(
    states: States, tree: Itemsets | None, min_genes: int, forced_limit: int | None
) -> Combinations:
    """List the combinations in the tree, and plan the sums over their genes.

    `tree` is None if it was too large, and `forced_limit` is then the size to stop at.
    """
    notices = ()
    if forced_limit:
        tree = enumerate_states(states, min_genes, forced_limit)
        notices = (f"Combinations stop at {forced_limit} states, as rules do: all are too many.",)
    if tree is not None and (plan := plan_sums(tree, states.has_item)):
        splits = splits_of(tree)
        items = items_of(splits, np.arange(1, len(tree.parent)))
        return Combinations(states, tree, splits, items, plan, notices)
    raise InputError(
        f"{len(states.marks)} marks give too many combinations with at least {min_genes:,} genes"
        f" (the limit is {MAX_COMBINATIONS:,}). Limit the items with max_items or max_states (try"
        " 3), raise min_genes, or pick fewer marks with use_marks."
    )


def targets(states: States, items: tuple[int, ...]) -> np.ndarray:
    """Tell for each gene whether it has all of these states."""
    return unpack(np.bitwise_and.reduce(states.bits[list(items)]), len(states.genes))


def column_blocks(plan: Plan, n_columns: int) -> list[slice]:
    """Split columns into blocks, each a multiple of 8 wide, whose sums stay within 32 MB."""
    n_fitting = _SUMS_PER_BLOCK // max(len(plan.results), 1)
    return blocks(n_columns, max(n_fitting // 8 * 8, 8))
