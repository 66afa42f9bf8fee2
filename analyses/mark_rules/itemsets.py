"""Frequent sets of items, found depth first on bitsets (Eclat), and the rules within them.

Items 2m and 2m + 1 are the two states of mark m.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from ..numerics.bitsets import popcount
from ..numerics.kernels import kernel
from ..numerics.vectors import count_bits, load, store

NO_ITEM = -1
_SORT_KEY_ITEMS = 16
_WORDS = 8  # in a vector; bitsets are padded to whole ones
_FEW_WORDS = 32  # not worth thinning


class Itemsets(NamedTuple):
    """A tree. Node 0 is the empty set, and each other node adds a later item to its parent."""

    parent: np.ndarray
    item: np.ndarray
    n_rows: np.ndarray
    size: np.ndarray
    children: np.ndarray  # node × 2: they are the nodes from the first to before the second


class Splits(NamedTuple):
    """Each itemset, less each of its items in turn. With the item as consequent, that is a rule."""

    first: np.ndarray  # by node
    node: np.ndarray
    rest: np.ndarray
    item: np.ndarray


def frequent_itemsets(
    has_item: np.ndarray, least: int, max_size: int | None, max_nodes: int
) -> Itemsets | None:
    """`has_item` is row × item. None if there are more than `max_nodes`."""
    bits = _clustered_bits(np.ascontiguousarray(has_item).view(np.uint8))
    nodes = np.zeros((max_nodes + len(bits) + 1, 6), np.int32)  # only what is used takes memory
    count = _grow(bits, len(has_item), max(least, 1), max_size or len(bits), nodes)
    if count > max_nodes:
        return None
    parent, item, n_rows, size = nodes[:count, :4].T.copy()
    return Itemsets(parent, item, n_rows, size, nodes[:count, 4:].copy())


@kernel
def _clustered_bits(has_item: np.ndarray) -> np.ndarray:
    """Item × word, with rows that agree in their first items next to each other.

    Most words of an itemset are then empty, and the search below it can leave them out.
    """
    n_rows, n_items = has_item.shape
    key_items = min(n_items, _SORT_KEY_ITEMS if n_rows > 2048 else 0)
    keys, starts = np.zeros(n_rows, np.int32), np.zeros((1 << key_items) + 1, np.int32)
    for row in range(n_rows):
        key = 0
        for item in range(key_items):
            key = 2 * key + has_item[row, item]
        keys[row] = key
        starts[key + 1] += 1
    places, order = np.cumsum(starts), np.empty(n_rows, np.int32)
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
def _grow(bits: np.ndarray, n_rows: int, least: int, max_size: int, nodes: np.ndarray) -> int:
    """Fill `nodes` with parent, item, count, size and the span of children, until it is full."""
    n_items, n_words = bits.shape
    deepest = min(max_size, n_items)
    # For each node on the path: the rows of its children, over the words where it has any itself.
    rows = np.empty((deepest + 1, n_items, n_words), np.uint64)
    widths, path, visited = np.zeros((3, deepest + 1), np.int64)
    used, own_words, count = np.zeros(n_words, np.uint32), np.empty(n_words, np.uint64), 1
    for item in range(n_items):
        total = 0
        for word in range(n_words):
            rows[0, count - 1, word] = bits[item, word]
            total += popcount(bits[item, word])
        nodes[count, 0], nodes[count, 1], nodes[count, 2], nodes[count, 3] = 0, item, total, 1
        count += total >= least
    nodes[0, 1], nodes[0, 2], nodes[0, 4], nodes[0, 5] = NO_ITEM, n_rows, 1, count
    widths[0], depth = n_words, 0

    while depth >= 0 and count + n_items < len(nodes):
        first, end, slot = nodes[path[depth], 4], nodes[path[depth], 5], visited[depth]
        if first + slot + 1 >= end or depth + 2 > deepest:
            depth -= 1
            continue
        visited[depth] += 1
        # Unsigned indices and no views: either would cost more than a short loop does.
        node, level, below = uint64(first + slot), uint64(depth), uint64(depth + 1)
        width = widths[level]
        n_used = 0
        for word in range(uint64(width if width > _FEW_WORDS else 0)):
            used[n_used], own_words[n_used] = word, rows[level, uint64(slot), word]
            n_used += own_words[n_used] != 0
        is_sparse = 0 < 3 * n_used < width  # or else copying in step is quicker than picking
        if is_sparse:
            width = -(-n_used // _WORDS) * _WORDS
            own_words[n_used:width] = 0
        nodes[node, 4] = born = count
        own = (depth * n_items + slot) * n_words
        for sibling in range(node + uint64(1), uint64(end)):
            source, target, total = sibling - uint64(first), uint64(count - born), 0
            if is_sparse:
                for word in range(uint64(width)):
                    shared = rows[level, source, used[word]] & own_words[word]
                    rows[below, target, word] = shared
                    total += popcount(shared)
            else:
                other = (depth * n_items + np.int64(source)) * n_words
                into = ((depth + 1) * n_items + count - born) * n_words
                for word in range(0, width, _WORDS):
                    both = load(rows, own + word, _WORDS) & load(rows, other + word, _WORDS)
                    store(rows, into + word, both)
                    total += count_bits(both)
            new = uint64(count)
            nodes[new, 0], nodes[new, 1] = node, nodes[sibling, 1]
            nodes[new, 2], nodes[new, 3] = total, depth + 2
            count += total >= least
        nodes[node, 5] = count
        depth += 1
        path[below], visited[below], widths[below] = node, 0, width
    return count


def splits_of(itemsets: Itemsets) -> Splits:
    first = np.zeros(len(itemsets.size) + 1, np.int32)
    np.cumsum(itemsets.size, out=first[1:])
    columns = (np.empty(first[-1], kind) for kind in (np.int32, np.int32, np.int16))
    splits = Splits(first, *columns)
    _fill_splits(itemsets, splits)
    return splits


@kernel
def _fill_splits(itemsets: Itemsets, splits: Splits) -> None:
    (parent, last_item, _, size, children), (first, nodes, rest, items) = itemsets, splits
    for node in range(uint64(1), uint64(len(parent))):
        at, parents_at = uint64(first[node]), uint64(first[parent[node]])
        inherited, item = uint64(size[node] - 1), last_item[node]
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


def items_of(splits: Splits, nodes: np.ndarray) -> np.ndarray:
    """Node × place, ascending and padded with `NO_ITEM`."""
    items = np.empty((len(nodes), np.diff(splits.first).max(initial=1)), np.int16)
    _fill_items(splits.first, splits.item, nodes.astype(np.uint32), items)
    return items


@kernel
def _fill_items(first: np.ndarray, item: np.ndarray, nodes: np.ndarray, items: np.ndarray) -> None:
    for row in range(len(nodes)):
        start, end = first[nodes[row]], first[nodes[row] + 1]
        for place in range(items.shape[1]):
            own = item[uint64(min(start + place, len(item) - 1))]  # a branch would be slower
            items[row, place] = own if start + place < end else NO_ITEM


def membership(items: np.ndarray, n_items: int) -> np.ndarray:
    """Set × item booleans, from padded lists of items."""
    has_item = np.zeros((len(items), n_items + 1), dtype=bool)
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
    rows, counts = np.empty(bits.shape[1], np.uint64), np.empty(len(itemsets), np.int64)
    for i in range(len(itemsets)):
        counts[i] = intersect(bits, itemsets[i], rows)
    return counts
