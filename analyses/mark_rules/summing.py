"""This module sums values over the genes of every combination, with few additions.

Below a node of the tree, only later marks are asked about. So the node's genes that agree in all of
those are added up once, and go on as one row. The additions are planned once, as a list of steps
that any values can then go through, such as those of each permutation.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import uint64

from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.vectors import aligned_zeros, lane_sum, load, repeated, store
from .itemsets import Itemsets

MAX_STEPS = 50_000_000
_LANES = 8
# The columns of a list of rows, while the steps are planned.
_SLOT, _GENE, _DIFFERS = range(3)


class Plan(NamedTuple):
    """A plan lists the additions, on slots that each hold a row of values.

    The first slots have the genes' own values, the next has zeros, and the others are for sums.
    """

    steps: np.ndarray  # step × 4: the slot to write, and the three slots to add up
    results: np.ndarray  # × 3: a combination, the steps done when its sum is ready, and its slot
    n_slots: int


def plan_sums(tree: Itemsets, has_item: np.ndarray) -> Plan | None:
    """Plan the sums of all combinations, or return None if they take too many steps."""
    states = has_item[:, ::2] + 2 * has_item[:, 1::2].view(np.uint8)
    n_genes, n_marks = states.shape
    genes = np.lexsort(states.T)  # so that genes which agree in their last marks are adjacent
    is_new = np.diff(states[genes], axis=0) != 0
    last_new_mark = np.where(is_new, np.arange(n_marks, dtype=np.int16), -1).max(axis=1)
    rows = np.empty((tree.size.max() + 1, n_genes, 3), np.int32)
    results = np.empty((len(tree.parent) - 1, 3), np.int32)

    def fill(steps: np.ndarray) -> tuple[int, int]:
        rows[0] = np.column_stack([genes, genes, np.append(n_marks, last_new_mark)])
        return _plan(tree, np.ascontiguousarray(has_item), rows, steps, results)

    n_steps, n_slots = fill(np.empty((0, 4), np.uint32))  # without room, they are only counted
    if n_steps > MAX_STEPS:
        return None
    steps = np.empty((n_steps, 4), np.uint32)
    fill(steps)
    return Plan(steps, results, n_slots)


@kernel
def _plan(
    tree: Itemsets, has_item: np.ndarray, rows: np.ndarray, steps: np.ndarray, results: np.ndarray
) -> tuple[int, int]:
    """Fill `steps` and `results` depth first, and return the numbers of steps and of slots.

    `rows` has a list for each node on the path, of which the root's is given. A row has its slot,
    one of its genes, and the last mark in which it differs from the row before.
    """
    n_genes, n_marks = len(has_item), has_item.shape[1] // 2
    path, next_child, n_rows, free_slot = np.zeros((4, len(rows)), np.int64)
    next_child[0], n_rows[0], free_slot[0] = tree.children[0, 0], n_genes, n_genes + 1
    depth = n_steps = n_results = 0
    n_slots = n_genes + 1
    while n_steps <= MAX_STEPS:
        node, child = path[depth], next_child[depth]
        is_done = child >= tree.children[node, 1]
        if is_done and depth == 0:
            break
        first_asked = n_marks if is_done else tree.item[child] // 2
        n_rows[depth], free_slot[depth], n_steps = _merge(
            rows[depth, : n_rows[depth]], first_asked, n_genes, free_slot[depth], steps, n_steps
        )
        n_slots = max(n_slots, free_slot[depth])
        if is_done:
            for column, value in enumerate((node - 1, n_steps, np.int64(rows[depth, 0, _SLOT]))):
                results[n_results, column] = value
            n_results += 1
            depth -= 1
            continue
        next_child[depth] += 1
        depth += 1
        path[depth], next_child[depth] = child, tree.children[child, 0]
        free_slot[depth] = free_slot[depth - 1]
        parents = rows[depth - 1, : n_rows[depth - 1]]
        n_rows[depth] = _keep_with(parents, has_item, tree.item[child], rows[depth])
    return n_steps, n_slots


@kernel(inline="always")
def _merge(
    rows: np.ndarray, first_asked: int, zeros: int, free_slot: int, steps: np.ndarray, n_steps: int
) -> tuple[int, int, int]:
    """Make one row of those that agree from the mark `first_asked` on, and list the steps.

    Returns the new number of rows, the first slot that is still free, and the number of steps.
    """
    count = row = 0
    while row < len(rows):
        end = row + 1
        while end < len(rows) and rows[end, _DIFFERS] < first_asked:
            end += 1
        slot = rows[row, _SLOT]
        for other in range(row + 1, end, 2):
            if n_steps < len(steps):
                steps[n_steps, 0] = free_slot
                steps[n_steps, 1] = slot
                steps[n_steps, 2] = rows[other, _SLOT]
                steps[n_steps, 3] = rows[other + 1, _SLOT] if other + 1 < end else zeros
            n_steps += 1
            slot = free_slot
        if end > row + 1:
            free_slot += 1
        rows[count, _SLOT] = slot
        rows[count, _GENE] = rows[row, _GENE]
        rows[count, _DIFFERS] = rows[row, _DIFFERS]
        count += 1
        row = end
    return count, free_slot, n_steps


@kernel(inline="always")
def _keep_with(rows: np.ndarray, has_item: np.ndarray, item: int, kept: np.ndarray) -> int:
    """Fill `kept` with the rows that have this item, and count them."""
    count = 0
    differs = -1
    for row in range(len(rows)):
        differs = max(differs, rows[row, _DIFFERS])
        if has_item[rows[row, _GENE], item]:
            kept[count, _SLOT] = rows[row, _SLOT]
            kept[count, _GENE] = rows[row, _GENE]
            kept[count, _DIFFERS] = differs
            count += 1
            differs = -1
    return count


def sums(plan: Plan, values: np.ndarray) -> np.ndarray:
    """Sum `values` (gene × column) over each combination's genes, as combination × column."""
    slots = _slots(plan, values)
    totals = np.empty((len(plan.results), slots.shape[1]), np.float32)
    _run(plan.steps, plan.results, slots, totals, False)
    return totals[:, : values.shape[1]]


def squared_sums(
    plan: Plan, values: np.ndarray, shuffles: Iterable[np.ndarray]
) -> Iterator[np.ndarray]:
    """Yield the squared length of each row of `sums`, for each shuffle of the genes.

    Gene g takes its values from row `shuffle[g]`.
    """
    slots = _slots(plan, values)
    unshuffled = slots[: len(values)].copy()
    for shuffle in shuffles:
        # In any other mode, numpy would write to a buffer first.
        unshuffled.take(shuffle, axis=0, out=slots[: len(values)], mode="clip")
        squares = np.empty((len(plan.results), 1), np.float32)
        _run(plan.steps, plan.results, slots, squares, True)
        yield squares[:, 0]


def _slots(plan: Plan, values: np.ndarray) -> np.ndarray:
    """Lay out the slots with these values of the genes, padded to whole vectors."""
    n_genes, n_columns = values.shape
    slots = aligned_zeros((plan.n_slots, -(-n_columns // _LANES) * _LANES), np.float32)
    slots[:n_genes, :n_columns] = values
    return slots


@kernel(**WITHOUT_ALLOCATION)
def _run(
    steps: np.ndarray, results: np.ndarray, slots: np.ndarray, out: np.ndarray, is_squared: bool
) -> None:
    """Take the steps, and write each combination's sum, or its squared length, to `out`."""
    width = slots.shape[1]
    done = 0
    for result in range(len(results)):
        combination, ready, slot = results[result, 0], results[result, 1], results[result, 2]
        for step in range(uint64(done), uint64(ready)):
            target, a = steps[step, 0] * width, steps[step, 1] * width
            b, c = steps[step, 2] * width, steps[step, 3] * width
            for column in range(0, width, _LANES):
                two = load(slots, b + column, _LANES) + load(slots, c + column, _LANES)
                store(slots, target + column, load(slots, a + column, _LANES) + two)
        done = ready
        squares = repeated(np.float32(0), _LANES)
        for column in range(0, width, _LANES):
            total = load(slots, slot * width + column, _LANES)
            if is_squared:
                squares = squares + total * total
            else:
                store(out, combination * width + column, total)
        if is_squared:
            out[uint64(combination), 0] = lane_sum(squares)
