"""This module finds frequent sets of items, depth first on bitsets (Eclat), and their rules.

Items 2m and 2m + 1 are the two states of mark m.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import uint64

from ..numerics.bitsets import popcount
from ..numerics.kernels import kernel
from ..numerics.vectors import count_bits, load, store

NO_ITEM = -1
_SORT_KEY_ITEMS = 16
_WORDS = 8  # in a vector; bitsets are padded to whole ones
_FEW_WORDS = 32  # in so short a bitset, leaving out the empty words does not pay
# The columns of the array of nodes that the search fills.
_PARENT, _ITEM, _N_ROWS, _SIZE, _FIRST_CHILD, _END_CHILD = range(6)


class Itemsets(NamedTuple):
    """Holds sets of items as a tree.

    Node 0 is the empty set, and each other node adds a later item to its parent.
    """

    parent: np.ndarray
    item: np.ndarray
    n_rows: np.ndarray
    size: np.ndarray
    children: np.ndarray  # node × 2: they are the nodes from the first to before the second


class Splits(NamedTuple):
    """Holds each itemset less each of its items in turn, which is a rule for that item."""

    first: np.ndarray  # for each node, where its splits start in the other arrays
    node: np.ndarray  # of the whole itemset
    rest: np.ndarray  # the node of the itemset without the item, which is the antecedent
    item: np.ndarray  # the consequent


def frequent_itemsets(
    has_item: np.ndarray, min_rows: int, max_size: int | None, max_nodes: int
) -> Itemsets | None:
    """Find the itemsets that at least `min_rows` rows of `has_item` (row × item) have.

    Returns None if there are more than `max_nodes`.
    """
    bits = _clustered_bits(np.ascontiguousarray(has_item).view(np.uint8))
    nodes = np.zeros((max_nodes + len(bits) + 1, 6), np.int32)  # only what is used takes memory
    count = _grow(bits, len(has_item), max(min_rows, 1), max_size or len(bits), nodes)
    if count > max_nodes:
        return None
    parent, item, n_rows, size = nodes[:count, :_FIRST_CHILD].T.copy()
    return Itemsets(parent, item, n_rows, size, nodes[:count, _FIRST_CHILD:].copy())


@kernel
def _clustered_bits(has_item: np.ndarray) -> np.ndarray:
    """Pack the rows as item × word, so that rows which agree in their first items are adjacent.

    Most words of an itemset are then empty, and the search below it can leave them out.
    """
    n_rows, n_items = has_item.shape
    key_items = min(n_items, _SORT_KEY_ITEMS if n_rows > 2048 else 0)
    # A counting sort of the rows, with their first items as the key.
    keys = np.zeros(n_rows, np.int32)
    starts = np.zeros((1 << key_items) + 1, np.int32)
    for row in range(n_rows):
        key = 0
        for item in range(key_items):
            key = 2 * key + has_item[row, item]
        keys[row] = key
        starts[key + 1] += 1
    places = np.cumsum(starts)
    order = np.empty(n_rows, np.int32)
    for row in range(n_rows):
        order[places[keys[row]]] = row
        places[keys[row]] += 1
    bits = np.zeros((n_items, -(-n_rows // (64 * _WORDS)) * _WORDS), np.uint64)
    words = np.empty(n_items, np.uint64)
    for word in range(bits.shape[1]):
        words[:] = 0
        for bit in range(min(64, n_rows - 64 * word)):
            row = has_item[order[64 * word + bit]]
            for item in range(n_items):
                words[item] |= np.uint64(row[item]) << np.uint64(bit)
        for item in range(n_items):
            bits[item, word] = words[item]
    return bits


@kernel
def _grow(bits: np.ndarray, n_rows: int, min_rows: int, max_size: int, nodes: np.ndarray) -> int:
    """Fill `nodes` depth first, until the search ends or it is full, and return their number.

    A node's children are its intersections with its later siblings. Each is written at the end,
    and is kept, by raising `count`, only if it has enough rows.
    """
    n_items, n_words = bits.shape
    deepest = min(max_size, n_items)
    # For each node on the path: the rows of its children, over the words where it has any itself.
    rows = np.empty((deepest + 1, n_items, n_words), np.uint64)
    widths, path, visited = np.zeros((3, deepest + 1), np.int64)
    # The places and contents of the present node's words that are not empty.
    used = np.zeros(n_words, np.uint32)
    used_words = np.empty(n_words, np.uint64)
    count = 1
    for item in range(n_items):
        total = 0
        for word in range(n_words):
            rows[0, count - 1, word] = bits[item, word]
            total += popcount(bits[item, word])
        nodes[count, _PARENT] = 0
        nodes[count, _ITEM] = item
        nodes[count, _N_ROWS] = total
        nodes[count, _SIZE] = 1
        count += total >= min_rows
    nodes[0, _ITEM] = NO_ITEM
    nodes[0, _N_ROWS] = n_rows
    nodes[0, _FIRST_CHILD] = 1
    nodes[0, _END_CHILD] = count
    widths[0] = n_words
    depth = 0

    while depth >= 0 and count + n_items < len(nodes):
        first, end = nodes[path[depth], _FIRST_CHILD], nodes[path[depth], _END_CHILD]
        slot = visited[depth]
        if first + slot + 1 >= end or depth + 2 > deepest:
            depth -= 1
            continue
        visited[depth] += 1
        # Unsigned indices and no views: either would cost more than a short loop does.
        node = uint64(first + slot)
        level, below = uint64(depth), uint64(depth + 1)
        width = widths[level]
        n_used = 0
        if width > _FEW_WORDS:
            for word in range(uint64(width)):
                used[n_used] = word
                used_words[n_used] = rows[level, uint64(slot), word]
                n_used += used_words[n_used] != 0
        is_sparse = 0 < 3 * n_used < width  # or else copying in step is quicker than picking
        if is_sparse:
            width = -(-n_used // _WORDS) * _WORDS
            used_words[n_used:width] = 0
        nodes[node, _FIRST_CHILD] = first_child = count
        node_at = (depth * n_items + slot) * n_words
        for sibling in range(node + uint64(1), uint64(end)):
            source, target = sibling - uint64(first), uint64(count - first_child)
            total = 0
            if is_sparse:
                for word in range(uint64(width)):
                    shared = rows[level, source, used[word]] & used_words[word]
                    rows[below, target, word] = shared
                    total += popcount(shared)
            else:
                sibling_at = (depth * n_items + np.int64(source)) * n_words
                child_at = ((depth + 1) * n_items + count - first_child) * n_words
                for word in range(0, width, _WORDS):
                    node_rows = load(rows, node_at + word, _WORDS)
                    both = node_rows & load(rows, sibling_at + word, _WORDS)
                    store(rows, child_at + word, both)
                    total += count_bits(both)
            child = uint64(count)
            nodes[child, _PARENT] = node
            nodes[child, _ITEM] = nodes[sibling, _ITEM]
            nodes[child, _N_ROWS] = total
            nodes[child, _SIZE] = depth + 2
            count += total >= min_rows
        nodes[node, _END_CHILD] = count
        depth += 1
        path[below] = node
        visited[below] = 0
        widths[below] = width
    return count


def splits_of(itemsets: Itemsets) -> Splits:
    """Split every itemset into each of its items and the rest."""
    first = np.zeros(len(itemsets.size) + 1, np.int32)
    np.cumsum(itemsets.size, out=first[1:])
    splits = Splits(
        first,
        node=np.empty(first[-1], np.int32),
        rest=np.empty(first[-1], np.int32),
        item=np.empty(first[-1], np.int16),
    )
    _fill_splits(itemsets, splits)
    return splits


@kernel
def _fill_splits(itemsets: Itemsets, splits: Splits) -> None:
    """Fill each node's splits from those of its parent, by adding its last item to each rest."""
    parent, last_item, _, size, children = itemsets
    first, nodes, rest, items = splits
    for node in range(uint64(1), uint64(len(parent))):
        at, parents_at = uint64(first[node]), uint64(first[parent[node]])
        inherited = uint64(size[node] - 1)
        item = last_item[node]
        is_eldest = node == children[parent[node], 0]
        for i in range(inherited):
            # Every subset of a frequent set is frequent, so this child is there, and it comes after
            # that of the sibling before.
            if is_eldest:
                child = uint64(children[uint64(rest[parents_at + i]), 1] - 1)
                while last_item[child] != item:
                    child -= uint64(1)
            else:
                child = uint64(rest[at + i - inherited - uint64(1)] + 1)
                while last_item[child] != item:
                    child += uint64(1)
            nodes[at + i], rest[at + i], items[at + i] = node, child, items[parents_at + i]
        at += inherited
        nodes[at], rest[at], items[at] = node, parent[node], item


def find_splits(
    tree: Itemsets, splits: Splits, antecedents: np.ndarray, consequents: np.ndarray
) -> np.ndarray:
    """Return each rule's index among the splits, or -1 if its items are no itemset of the tree."""
    items = np.sort(np.column_stack([antecedents, consequents]), axis=1)
    # A node goes by its parent and its last item, so all rules walk down the tree together.
    n_items = max(int(items.max(initial=0)), int(tree.item.max())) + 1
    children = pd.Index(tree.parent[1:].astype(np.int64) * n_items + tree.item[1:])
    nodes = np.zeros(len(items), np.int64)
    for column in items.T:
        is_moving = (column != NO_ITEM) & (nodes >= 0)
        found = children.get_indexer(nodes[is_moving] * n_items + column[is_moving])
        nodes[is_moving] = np.where(found < 0, -1, found + 1)
    place = ((items != NO_ITEM) & (items < consequents[:, None])).sum(axis=1)
    return np.where(nodes < 0, -1, splits.first[nodes] + place)


def items_of(splits: Splits, nodes: np.ndarray) -> np.ndarray:
    """Return the items of these nodes as node × place, ascending and padded with `NO_ITEM`."""
    items = np.empty((len(nodes), np.diff(splits.first).max(initial=1)), np.int16)
    _fill_items(splits.first, splits.item, nodes.astype(np.uint32), items)
    return items


@kernel
def _fill_items(first: np.ndarray, item: np.ndarray, nodes: np.ndarray, items: np.ndarray) -> None:
    for row in range(len(nodes)):
        start, end = first[nodes[row]], first[nodes[row] + 1]
        for place in range(items.shape[1]):
            value = item[uint64(min(start + place, len(item) - 1))]  # a branch would be slower
            items[row, place] = value if start + place < end else NO_ITEM


def membership(items: np.ndarray, n_items: int) -> np.ndarray:
    """Turn padded lists of items into booleans of set × item."""
    has_item = np.zeros((len(items), n_items + 1), dtype=bool)  # the last takes the padding
    has_item[np.arange(len(items))[:, None], items] = True
    return np.ascontiguousarray(has_item[:, :-1])


@kernel
def intersect(bits: np.ndarray, items: np.ndarray, rows: np.ndarray) -> int:
    """Fill `rows` with the bitset of those that have all of `items`, and count them."""
    total = 0
    for word in range(len(rows)):
        rows[word] = bits[items[0], word]
    for item in items[1:]:
        if item != NO_ITEM:
            for word in range(len(rows)):
                rows[word] &= bits[item, word]
    for word in range(len(rows)):
        total += popcount(rows[word])
    return total


@kernel
def count_rows(bits: np.ndarray, itemsets: np.ndarray) -> np.ndarray:
    """Count the rows that have each of these padded lists of items."""
    rows = np.empty(bits.shape[1], np.uint64)
    counts = np.empty(len(itemsets), np.int64)
    for i in range(len(itemsets)):
        counts[i] = intersect(bits, itemsets[i], rows)
    return counts
