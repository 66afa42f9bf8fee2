"""This module finds every set of states that enough genes have, and sums over each one's genes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...data.errors import InputError
from ..core.work import blocks
from ..numerics.bitsets import lowest_bit, unpack
from ..numerics.kernels import kernel
from ..numerics.sums import add_rows
from .itemsets import Itemsets, Splits, frequent_itemsets, intersect, items_of, splits_of
from .states import States

MAX_COMBINATIONS = 300_000
MAX_ADDITIONS = 100_000_000
_SUMS_PER_BLOCK = 8 << 20  # of 4 bytes each


class Plan(NamedTuple):
    """A plan says how to sum over each combination's genes with few additions.

    A combination's genes are those of its two parts, and a few that are left over. The parts are
    larger combinations, which add the high and the low state of one mark.
    """

    order: np.ndarray  # larger combinations first
    parts: np.ndarray  # combination × 2; -1 where there is none
    first: np.ndarray  # where each combination starts in `genes`
    genes: np.ndarray  # the left-over genes of all combinations, end to end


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
    if tree is not None:
        splits = splits_of(tree)
        items = items_of(splits, np.arange(1, len(tree.parent)))
        parts, n_left = _best_parts(tree, splits, len(states.marks))
        if n_left.sum() <= MAX_ADDITIONS:
            first = np.append(0, np.cumsum(n_left))
            genes = _left_over(states.bits, items, parts, first)
            plan = Plan(np.argsort(-tree.size[1:], kind="stable"), parts, first, genes)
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
    n_fitting = _SUMS_PER_BLOCK // max(len(plan.order), 1)
    return blocks(n_columns, max(n_fitting // 8 * 8, 8))


def _best_parts(tree: Itemsets, splits: Splits, n_marks: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each combination's two parts, and how many of its genes they leave over."""
    parts, pair = np.full((2, len(tree.parent), 2), -1, np.int32)
    n_left = tree.n_rows.astype(np.int64)
    mark_of = np.full(len(tree.parent), n_marks)
    order = np.argsort(splits.item // 2, kind="stable")
    _choose_parts(tree, splits, order, mark_of, pair, parts, n_left)
    return parts[1:].copy(), n_left[1:]


@kernel
def _choose_parts(
    tree: Itemsets,
    splits: Splits,
    order: np.ndarray,
    mark_of: np.ndarray,
    pair: np.ndarray,
    parts: np.ndarray,
    n_left: np.ndarray,
) -> None:
    """Fill `parts` and `n_left` for each node, by the added mark that leaves fewest genes over.

    `order` takes the splits mark by mark. For each node, `mark_of` holds the mark that is being
    tried, and `pair` the parts that this mark gives.
    """
    for split in order:
        rest, item = splits.rest[split], splits.item[split]
        if mark_of[rest] != item // 2:
            mark_of[rest] = item // 2
            pair[rest, 0] = pair[rest, 1] = -1
        pair[rest, item % 2] = splits.node[split] - 1
        left = tree.n_rows[rest]
        for part in pair[rest]:
            if part >= 0:
                left -= tree.n_rows[part + 1]
        if left < n_left[rest]:
            n_left[rest] = left
            parts[rest, 0], parts[rest, 1] = pair[rest, 0], pair[rest, 1]


@kernel
def _left_over(
    bits: np.ndarray, items: np.ndarray, parts: np.ndarray, first: np.ndarray
) -> np.ndarray:
    """List the genes of each combination that are in neither of its parts, end to end."""
    genes = np.empty(first[-1], np.uint32)
    count = 0
    gene_bits, part_bits = np.empty((2, bits.shape[1]), np.uint64)
    for combination in range(len(items)):
        intersect(bits, items[combination], gene_bits)
        for part in parts[combination]:
            if part >= 0:
                intersect(bits, items[part], part_bits)
                for word in range(len(gene_bits)):
                    gene_bits[word] &= ~part_bits[word]
        for word in range(len(gene_bits)):
            left = gene_bits[word]
            while left:
                genes[count] = 64 * word + lowest_bit(left)
                left &= left - np.uint64(1)
                count += 1
    return genes


@kernel(fastmath=True)
def sums(plan: Plan, values: np.ndarray) -> np.ndarray:
    """Sum `values` (gene × column) over each combination's genes, as combination × column."""
    totals = np.zeros((len(plan.order), values.shape[1]), values.dtype)
    for combination in plan.order:
        total = totals[combination]
        add_rows(values, plan.genes[plan.first[combination] : plan.first[combination + 1]], total)
        for part in plan.parts[combination]:
            if part >= 0:
                for column in range(len(total)):
                    total[column] += totals[part, column]
    return totals
