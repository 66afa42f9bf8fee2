"""This module searches the gaps between one motif, the anchor, and every other, for one cell type.

Each range of gaps in each layout gets a rough z. The few that are promising are tested exactly, and
the best of each pair is kept.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from ..numerics.bitsets import popcount
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.stratified import count_labels
from ..numerics.vectors import any_above, load, prefetch, repeated, store, unsaturated, where_above
from .adjustment import LEFT_OUT
from .carriers import Carriers
from .spacing import (
    AFTER,
    ANCHOR_NEARER,
    ANY_WAY,
    BEFORE,
    MAX_GAP,
    MOST_CLASSES,
    RANGES,
    chance_class,
    lacks_background,
    log_p_gap,
)

_WAYS = np.array([1, 1, 1, 1, 8, 4, 4])  # how many orders and strands each layout allows
_SLACK = 6.0  # of ln p: by this much a wider range can be better by chance
_N_CELLS = 2 * MOST_CLASSES + 4
_LABEL, _RESIDUAL, _VARIANCE = range(3)  # what a gene adds to the sums of a gap
_LANES = 8  # a vector has a lane for each layout, and a byte has a bit
_LANES_OF_BYTE = (np.arange(256)[:, None] >> np.arange(_LANES) & 1).astype(np.float32)
_AHEAD = 8  # by how many rows their sites are fetched before they are needed
_ROW = 64  # room for a byte for each gap


class Searched(NamedTuple):
    """Searched holds the outcome for one anchor."""

    n_tests: int
    best: np.ndarray  # rows of partner, layout and row of `RANGES`
    log_p: np.ndarray


class _Pair(NamedTuple):
    """A _Pair is room for what is known of the anchor and one partner.

    A gene is *near* if the stretches that hold its sites of each come within `MAX_GAP`. Only such a
    gene can have one of the gaps, and it gets a row.
    """

    compared: np.ndarray  # the table of all genes with the pair
    cell: np.ndarray  # by row
    places: np.ndarray  # row × the anchor's and the partner's
    lacking: np.ndarray  # row × gap, with a bit for each layout in which the gene lacks that gap
    weights: np.ndarray  # cell × what it adds
    sums: np.ndarray  # gap × what is added × layout: the weights of all shorter gaps
    promising: np.ndarray  # range × layout: above 0 if it is worth an exact test


@kernel
def search_gaps(
    carriers: Carriers,
    anchor: int,
    partners: np.ndarray,
    cells: np.ndarray,
    crowding: np.ndarray,
    n_layouts: int,
    min_count: int,
    min_z: float,
    enough_log_p: float,
    factorials: np.ndarray,
) -> Searched:
    """Find the best range and layout of the anchor with each partner, where any reaches `min_z`.

    The best is the narrowest whose p is nearly the least, as long as that reaches `enough_log_p`.
    """
    most_rows = carriers.first_place[anchor, -1] - carriers.first_place[anchor, 0] + 1
    pair = _Pair(
        np.empty(_N_CELLS, np.int32),
        np.empty(most_rows, np.uint8),
        np.empty((most_rows, 2), np.uint32),
        np.empty((most_rows, _ROW), np.uint8),
        np.empty((_N_CELLS, 3), np.float32),
        np.empty((MAX_GAP + 2, 3, _LANES), np.float32),
        np.empty((len(RANGES), _LANES), np.float32),
    )
    best, best_log_p = np.empty((len(partners), 3), np.int64), np.empty(len(partners))
    log_p = np.empty((n_layouts, len(RANGES)))
    n_pairs = n_found = 0
    for partner in partners:
        n_shared = _list_shared(carriers, anchor, partner, pair.places)
        reach = carriers.widths[anchor] + carriers.widths[partner] + MAX_GAP
        n_genes, n_near, n_cells = _tabulate(carriers, cells, crowding, n_shared, reach, pair)
        if n_genes < min_count:
            continue
        n_pairs += 1
        _sum_gaps(carriers, n_near, n_cells, pair)
        if not _mark_promising(pair, n_cells, min_count, min_z):
            continue
        least = _test_ranges(pair, n_near, n_cells, min_count, factorials, log_p)
        if least < 0:
            layout, gaps = _narrowest(log_p, min(least + _SLACK, max(least, enough_log_p)))
            best[n_found, 0], best[n_found, 1], best[n_found, 2] = partner, layout, gaps
            best_log_p[n_found] = log_p[layout, gaps]
            n_found += 1
    return Searched(n_pairs * n_layouts * len(RANGES), best[:n_found], best_log_p[:n_found])


@kernel(**WITHOUT_ALLOCATION)
def _list_shared(carriers: Carriers, anchor: int, partner: int, places: np.ndarray) -> int:
    """Write the two places of each gene that has both motifs, and count those genes."""
    has_site, first_place, count = carriers.has_site, carriers.first_place, 0
    for word in range(has_site.shape[1]):
        with_anchor, with_partner = has_site[anchor, word], has_site[partner, word]
        first_own, first_other = first_place[anchor, word], first_place[partner, word]
        with_both = with_anchor & with_partner
        # Most words have up to two such genes. Writing two in any case spares a wrong guess.
        while True:
            for _ in range(2):
                earlier = (with_both - uint64(1)) & ~with_both
                places[uint64(count), 0] = first_own + popcount(with_anchor & earlier)
                places[uint64(count), 1] = first_other + popcount(with_partner & earlier)
                count += with_both != 0
                with_both &= with_both - uint64(1)
            if not with_both:
                break
    return count


@kernel(**WITHOUT_ALLOCATION)
def _tabulate(
    carriers: Carriers,
    cells: np.ndarray,
    crowding: np.ndarray,
    n_shared: int,
    reach: int,
    pair: _Pair,
) -> tuple[int, int, int]:
    """Fill `compared`, and keep only the rows of the near genes.

    `reach` is `MAX_GAP` plus the widths of the two motifs. Return how many genes have two sites
    that do not overlap, how many are near, and the number of cells.
    """
    first_site, nearest_end = carriers.first_site, carriers.nearest_end
    for cell in range(_N_CELLS):
        pair.compared[cell] = 0
    n_genes = n_near = n_cells = 0
    for row in range(n_shared):
        own, other = pair.places[row, 0], pair.places[row, 1]
        n_own = first_site[own + uint64(1)] - first_site[own]
        n_other = first_site[other + uint64(1)] - first_site[other]
        if_farther = carriers.farthest_start[own] - nearest_end[other]
        if_nearer = carriers.farthest_start[other] - nearest_end[own]
        is_apart = bool(max(if_farther, if_nearer) >= 0)
        is_near = is_apart & (min(if_farther, if_nearer) >= -reach)
        gene = uint64(carriers.gene[own])
        cell = 2 + 2 * chance_class(n_own * n_other, crowding[gene]) + (cells[gene] & 1)
        is_counted = cells[gene] != LEFT_OUT
        pair.compared[uint64(cell)] += is_apart & is_counted
        n_genes += is_apart
        n_cells = max(n_cells, (cell | 1) + 1)
        near = uint64(n_near)
        pair.cell[near], pair.places[near, 0], pair.places[near, 1] = cell, own, other
        n_near += is_near & is_counted
    return n_genes, n_near, n_cells


@kernel(error_model="numpy", **WITHOUT_ALLOCATION)  # an empty stratum has weights that no gene uses
def _sum_gaps(carriers: Carriers, n_near: int, n_cells: int, pair: _Pair) -> None:
    """Fill `lacking` and `sums`. A gene counts once for each gap that it has in a layout."""
    first_site, start, end = carriers.first_site, carriers.start, carriers.end
    compared, weights, sums = pair.compared, pair.weights, pair.sums
    for cell in range(n_cells):
        chance = compared[cell | 1] / (compared[cell] + compared[cell ^ 1])
        weights[cell, _LABEL], weights[cell, _RESIDUAL] = cell & 1, (cell & 1) - chance
        weights[cell, _VARIANCE] = chance * (1 - chance)
    for at in range(0, sums.size, _LANES):
        store(sums, at, _all(0))
    for row in range(uint64(n_near)):
        store(pair.lacking, row * uint64(_ROW), repeated(np.uint8(255), _ROW))
        for side in range(2):
            ahead = first_site[pair.places[min(row + uint64(_AHEAD), uint64(n_near - 1)), side]]
            prefetch(start, ahead)
            prefetch(end, ahead)
            prefetch(carriers.strand, ahead)
        own, other = pair.places[row, 0], pair.places[row, 1]
        site, past_own = uint64(first_site[own]), uint64(first_site[own + uint64(1)])
        first_other, past_other = uint64(first_site[other]), uint64(first_site[other + uint64(1)])
        second = first_other
        # This is one loop for two, since the processor often guesses wrong where a loop ends.
        while site < past_own:
            gap = uint64(max(start[site] - end[second], start[second] - end[site]))
            if gap <= MAX_GAP:
                new = _layouts(carriers, site, second) & pair.lacking[row, gap]
                pair.lacking[row, gap] ^= new
                lanes = load(_LANES_OF_BYTE, new * _LANES, _LANES)
                for added in range(3):
                    at = (3 * (np.int64(gap) + 1) + added) * _LANES
                    weight = _all(weights[pair.cell[row], added])
                    store(sums, at, load(sums, at, _LANES) + lanes * weight)
            second += uint64(1)
            is_last = second == past_other
            site += uint64(is_last)
            second = first_other if is_last else second
    for at in range(3 * _LANES, sums.size, _LANES):
        store(sums, at, load(sums, at, _LANES) + load(sums, at - 3 * _LANES, _LANES))


@kernel
def _layouts(carriers: Carriers, site: np.uint64, second: np.uint64) -> int:
    """Return a bit for each layout in which a site of the anchor and one of the partner lie."""
    is_farther = carriers.start[site] > carriers.start[second]
    own, other = carriers.strand[site], carriers.strand[second]
    side = AFTER if is_farther == (own > 0) else BEFORE
    by_strand = (own * other != 0) << (side + (own != other))
    return by_strand | 1 << ANY_WAY | 1 << (ANCHOR_NEARER - is_farther)


@kernel(**WITHOUT_ALLOCATION)
def _mark_promising(pair: _Pair, n_cells: int, min_count: int, min_z: float) -> bool:
    """Fill `promising` from each range's rough z, and tell whether any is."""
    sums, is_scarce = pair.sums, lacks_background(pair.compared[:n_cells])
    all_hits, total = _sum_between(sums, 0, MAX_GAP + 1, _LABEL), _all(0)
    for number in range(len(RANGES)):
        first, past = RANGES[number, 0], RANGES[number, 1] + 1
        n_hits = _sum_between(sums, first, past, _LABEL)
        excess = _sum_between(sums, first, past, _RESIDUAL)
        marks = _stands_out(excess, _sum_between(sums, first, past, _VARIANCE), min_z)
        if is_scarce:
            n_if_even = all_hits * _all((past - first) / (MAX_GAP + 1))
            marks = marks + _stands_out(n_hits - n_if_even, n_if_even, min_z)
        marks = where_above(_all(min_count), n_hits, _all(0), marks)
        store(pair.promising, number * _LANES, marks)
        total = total + marks
    return any_above(total, _all(0))


@kernel
def _all(value: float) -> Any:
    """Return a vector with this value for each layout."""
    return repeated(np.float32(value), _LANES)


@kernel(inline="always")
def _sum_between(sums: np.ndarray, first: int, past: int, added: int) -> Any:
    """Return one of the sums over a range of gaps, for each layout."""
    before = load(sums, (3 * first + added) * _LANES, _LANES)
    return load(sums, (3 * past + added) * _LANES, _LANES) - before


@kernel
def _stands_out(excess: Any, variance: Any, min_z: float) -> Any:
    """Return 1 for each layout whose z is above `min_z`, and 0 for the others."""
    is_far = where_above(excess * excess, variance * _all(min_z * min_z), _all(1), _all(0))
    return where_above(excess, _all(0), is_far, _all(0))


@kernel
def _test_ranges(
    pair: _Pair,
    n_near: int,
    n_cells: int,
    min_count: int,
    factorials: np.ndarray,
    log_p: np.ndarray,
) -> float:
    """Fill `log_p`, which is layout × range and 0 where that is not promising. Return the least."""
    least, compared = 0.0, pair.compared[:n_cells]
    inside, n_gaps = np.empty(n_cells, np.int32), np.empty(n_near, np.int64)
    for layout in range(len(log_p)):
        other_layouts = repeated(np.uint8(255 - (1 << layout)), _ROW)
        for number in range(len(RANGES)):
            log_p[layout, number] = 0
            if not pair.promising[number, layout]:
                continue
            first, past = RANGES[number, 0], RANGES[number, 1] + 1
            bits = (uint64(1) << uint64(past)) - (uint64(1) << uint64(first))
            inside[:] = n_with_gaps = 0
            for row in range(n_near):
                gaps = unsaturated(load(pair.lacking, row * _ROW, _ROW) | other_layouts)
                inside[pair.cell[row]] += gaps & bits != 0
                n_gaps[n_with_gaps] = popcount(gaps)
                n_with_gaps += (gaps != 0) & pair.cell[row]
            if count_labels(inside)[1] >= min_count:
                own = log_p_gap(factorials, compared, inside, n_gaps[:n_with_gaps], past - first)
                log_p[layout, number], least = own, min(least, own)
    return least


@kernel
def _narrowest(log_p: np.ndarray, largest_log_p: float) -> tuple[int, int]:
    """Return the layout and range that allow the fewest arrangements, among those that pass."""
    best = (np.inf, 0.0, 0, 0)
    for layout in range(len(log_p)):
        for gaps in range(len(RANGES)):
            if log_p[layout, gaps] <= largest_log_p:
                n_ways = float(_WAYS[layout] * (RANGES[gaps, 1] - RANGES[gaps, 0] + 1))
                if n_ways < best[0] or (n_ways == best[0] and log_p[layout, gaps] < best[1]):
                    best = (n_ways, log_p[layout, gaps], layout, gaps)
    return best[2], best[3]
