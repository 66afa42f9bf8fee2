"""Every set of states that enough genes have, and sums over each one's genes."""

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


class Plan(NamedTuple):
    """A combination's genes are those of two larger ones, a mark high and low, and a few more."""

    order: np.ndarray  # larger combinations first
    parts: np.ndarray  # combination × 2; -1 where there is none
    first: np.ndarray
    genes: np.ndarray


@dataclass(frozen=True)
class Combinations:
    """Combination i is node i + 1 of the tree."""

    states: States
    tree: Itemsets
    splits: Splits
    items: np.ndarray
    plan: Plan
    notices: tuple[str, ...]

    @property
    def n_genes(self) -> np.ndarray:
        return self.tree.n_rows[1:]

    @cached_property
    def texts(self) -> Any:
        return self.states.texts(self.items)


def enumerate_states(states: States, min_genes: int, max_states: int | None) -> Itemsets | None:
    return frequent_itemsets(states.has_item, min_genes, max_states, MAX_COMBINATIONS)


def find_combinations(
    states: States, tree: Itemsets | None, min_genes: int, forced_limit: int | None
) -> Combinations:
    """`tree` is None if it was too large, and `forced_limit` is then the size to stop at."""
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
    """Whether each gene has all of these states."""
    return unpack(np.bitwise_and.reduce(states.bits[list(items)]), len(states.genes))


def column_blocks(plan: Plan, columns: int) -> list[slice]:
    """As many columns at a time as keep their sums within 32 MB."""
    return blocks(columns, max((8 << 20) // max(len(plan.order), 1) // 8 * 8, 8))


def _best_parts(tree: Itemsets, splits: Splits, n_marks: int) -> tuple[np.ndarray, np.ndarray]:
    parts, pair = np.full((2, len(tree.parent), 2), -1, np.int32)
    n_left, mark_of = tree.n_rows.astype(np.int64), np.full(len(tree.parent), n_marks)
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
    for split in order:
        rest, item = splits.rest[split], splits.item[split]
        if mark_of[rest] != item // 2:
            mark_of[rest], pair[rest, 0], pair[rest, 1] = item // 2, -1, -1
        pair[rest, item % 2] = splits.node[split] - 1
        left = tree.n_rows[rest]
        for part in pair[rest]:
            left -= tree.n_rows[part + 1] if part >= 0 else 0
        if left < n_left[rest]:
            n_left[rest], parts[rest, 0], parts[rest, 1] = left, pair[rest, 0], pair[rest, 1]


@kernel
def _left_over(
    bits: np.ndarray, items: np.ndarray, parts: np.ndarray, first: np.ndarray
) -> np.ndarray:
    genes, count = np.empty(first[-1], np.uint32), 0
    own, covered = np.empty((2, bits.shape[1]), np.uint64)
    for combination in range(len(items)):
        intersect(bits, items[combination], own)
        for part in parts[combination]:
            if part >= 0:
                intersect(bits, items[part], covered)
                for word in range(len(own)):
                    own[word] &= ~covered[word]
        for word in range(len(own)):
            left = own[word]
            while left:
                genes[count] = 64 * word + lowest_bit(left)
                left &= left - np.uint64(1)
                count += 1
    return genes


@kernel(fastmath=True)
def sums(plan: Plan, values: np.ndarray) -> np.ndarray:
    """Combination × column: the sum of `values`, which is gene × column, over its genes."""
    totals = np.zeros((len(plan.order), values.shape[1]), values.dtype)
    for combination in plan.order:
        total = totals[combination]
        add_rows(values, plan.genes[plan.first[combination] : plan.first[combination + 1]], total)
        for part in plan.parts[combination]:
            if part >= 0:
                for column in range(len(total)):
                    total[column] += totals[part, column]
    return totals
