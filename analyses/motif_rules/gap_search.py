"""This module searches the gaps between one motif, the anchor, and every other, for one cell type.

Each range of gaps in each layout gets a rough z. The few that are promising are tested exactly, and
the best of each pair is kept.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64

from ..numerics.bitsets import popcount
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.vectors import load, store
from .adjustment import LEFT_OUT
from .carriers import Carriers
from .spacing import (
    AFTER,
    ANCHOR_FARTHER,
    ANCHOR_NEARER,
    ANY_WAY,
    BEFORE,
    MAX_GAP,
    MOST_CLASSES,
    N_LAYOUTS,
    RANGES,
    chance_class,
    lacks_background,
    log_p_gap,
)

_WAYS = np.array([1, 1, 1, 1, 8, 4, 4])  # how many orders and strands each layout allows
_SLACK = 6.0  # of ln p: by this much a wider range can be better by chance
_N_CELLS = 2 * MOST_CLASSES + 4
# What a gene adds to the sums of a gap. The fourth lane only makes the vector whole.
_LABEL, _RESIDUAL, _VARIANCE = range(3)
_LANES = 4


class Searched(NamedTuple):
    """Searched holds the outcome for one anchor."""

    n_tests: int
    best: np.ndarray  # rows of partner, layout and row of `RANGES`
    log_p: np.ndarray


class _Pair(NamedTuple):
    """A _Pair is room for what is known of the anchor and one partner.

    A *near* gene has a site of each with a gap of at most `MAX_GAP`. It gets a row.
    """

    compared: np.ndarray  # the table of all genes with the pair
    cell: np.ndarray  # by row
    places: np.ndarray  # row × the anchor's and the partner's
    gaps: np.ndarray  # row × layout, with a bit for each gap
    weights: np.ndarray  # cell × lane
    sums: np.ndarray  # layout × gap × lane: the weights of all shorter gaps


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
        np.empty((most_rows, N_LAYOUTS), np.uint64),
        np.zeros((_N_CELLS, _LANES), np.float32),
        np.empty((N_LAYOUTS, MAX_GAP + 2, _LANES), np.float32),
    )
    best, best_log_p = np.empty((len(partners), 3), np.int64), np.empty(len(partners))
    log_p = np.empty((n_layouts, len(RANGES)))
    n_pairs = n_found = 0
    for partner in partners:
        n_shared = _list_shared(carriers, anchor, partner, pair.places)
        n_genes, n_near, n_cells = _tabulate(carriers, cells, crowding, n_shared, pair)
        if n_genes < min_count:
            continue
        n_pairs += 1
        _sum_gaps(carriers, n_near, n_cells, pair)
        least = _test_ranges(pair, n_near, n_cells, min_count, min_z, factorials, log_p)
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
        while with_both:
            earlier = (with_both - uint64(1)) & ~with_both
            places[uint64(count), 0] = first_own + popcount(with_anchor & earlier)
            places[uint64(count), 1] = first_other + popcount(with_partner & earlier)
            count += 1
            with_both &= with_both - uint64(1)
    return count


@kernel(**WITHOUT_ALLOCATION)
def _tabulate(
    carriers: Carriers, cells: np.ndarray, crowding: np.ndarray, n_shared: int, pair: _Pair
) -> tuple[int, int, int]:
    """Fill `compared`, and keep only the rows of the near genes.

    Return how many genes have two sites that do not overlap, how many are near, and the cells.
    """
    first_site, start, end = carriers.first_site, carriers.start, carriers.end
    for cell in range(_N_CELLS):
        pair.compared[cell] = 0
    n_genes = n_near = n_cells = 0
    for row in range(n_shared):
        own, other = pair.places[row, 0], pair.places[row, 1]
        first_own, past_own = uint64(first_site[own]), uint64(first_site[own + uint64(1)])
        first_other, past_other = uint64(first_site[other]), uint64(first_site[other + uint64(1)])
        is_apart = is_near = False
        site, second = first_own, first_other
        # This is one loop for two, since the processor often guesses wrong where a loop ends.
        while site < past_own:
            gap = max(start[site] - end[second], start[second] - end[site])
            is_apart |= gap >= 0
            is_near |= uint64(gap) <= MAX_GAP
            second += uint64(1)
            is_last = second == past_other
            site += uint64(is_last)
            second = first_other if is_last else second
        gene = uint64(carriers.gene[own])
        n_combinations = np.int64(past_own - first_own) * np.int64(past_other - first_other)
        cell = 2 + 2 * chance_class(n_combinations, crowding[gene]) + (cells[gene] & 1)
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
    """Fill `gaps` and `sums`. A gene counts once for each gap that it has in a layout."""
    first_site, start, end, strand = carriers[7:]
    compared, weights, sums = pair.compared, pair.weights, pair.sums
    for cell in range(n_cells):
        chance = compared[cell | 1] / (compared[cell] + compared[cell ^ 1])
        weights[cell, _LABEL], weights[cell, _RESIDUAL] = cell & 1, (cell & 1) - chance
        weights[cell, _VARIANCE] = chance * (1 - chance)
    for layout in range(N_LAYOUTS):
        for gap in range(MAX_GAP + 2):
            for lane in range(_LANES):
                sums[layout, gap, lane] = 0
    for row in range(n_near):
        own, other = pair.places[row, 0], pair.places[row, 1]
        for layout in range(N_LAYOUTS):
            pair.gaps[row, layout] = 0
        for site in range(uint64(first_site[own]), uint64(first_site[own + uint64(1)])):
            for second in range(uint64(first_site[other]), uint64(first_site[other + uint64(1)])):
                gap = uint64(max(start[site] - end[second], start[second] - end[site]))
                if gap <= MAX_GAP:
                    is_farther = start[site] > start[second]
                    _add_gap(pair, row, ANY_WAY, gap)
                    _add_gap(pair, row, ANCHOR_FARTHER if is_farther else ANCHOR_NEARER, gap)
                    if strand[site] and strand[second]:
                        side = AFTER if is_farther == (strand[site] > 0) else BEFORE
                        _add_gap(pair, row, side + (strand[site] != strand[second]), gap)
    for layout in range(N_LAYOUTS):
        first = layout * (MAX_GAP + 2) * _LANES
        total = load(sums, first, _LANES)
        for at in range(first + _LANES, first + (MAX_GAP + 2) * _LANES, _LANES):
            total = total + load(sums, at, _LANES)
            store(sums, at, total)


@kernel(inline="always")
def _add_gap(pair: _Pair, row: int, layout: int, gap: np.uint64) -> None:
    bit = uint64(1) << gap
    if not pair.gaps[row, uint64(layout)] & bit:
        pair.gaps[row, uint64(layout)] |= bit
        at = (layout * (MAX_GAP + 2) + np.int64(gap) + 1) * _LANES
        weight = load(pair.weights, pair.cell[row] * _LANES, _LANES)
        store(pair.sums, at, load(pair.sums, at, _LANES) + weight)


@kernel
def _test_ranges(
    pair: _Pair,
    n_near: int,
    n_cells: int,
    min_count: int,
    min_z: float,
    factorials: np.ndarray,
    log_p: np.ndarray,
) -> float:
    """Fill `log_p`, which is layout × range and 0 where that is not promising. Return the least."""
    least, sums, compared = 0.0, pair.sums, pair.compared[:n_cells]
    is_scarce = lacks_background(compared)
    for layout in range(len(log_p)):
        for number in range(len(RANGES)):
            log_p[layout, number] = 0
            first, past = uint64(RANGES[number, 0]), uint64(RANGES[number, 1] + 1)
            n_hits = sums[layout, past, _LABEL] - sums[layout, first, _LABEL]
            excess = sums[layout, past, _RESIDUAL] - sums[layout, first, _RESIDUAL]
            variance = sums[layout, past, _VARIANCE] - sums[layout, first, _VARIANCE]
            is_promising = excess * abs(excess) > min_z * min_z * variance
            if is_scarce:
                n_if_even = sums[layout, -1, _LABEL] * (past - first) / (MAX_GAP + 1)
                is_promising |= n_hits > n_if_even + min_z * math.sqrt(n_if_even)
            if is_promising and n_hits >= min_count:
                near = pair.cell[:n_near], pair.gaps[:n_near, layout]
                log_p[layout, number] = _test_range(compared, *near, number, min_count, factorials)
                least = min(least, log_p[layout, number])
    return least


@kernel
def _test_range(
    compared: np.ndarray,
    cells: np.ndarray,
    gaps: np.ndarray,
    number: int,
    min_count: int,
    factorials: np.ndarray,
) -> float:
    """Return the ln p of one of the `RANGES`, given the near genes' cells and gaps in a layout."""
    first, past = RANGES[number, 0], RANGES[number, 1] + 1
    bits = (uint64(1) << uint64(past)) - (uint64(1) << uint64(first))
    inside, n_gaps = np.zeros(len(compared), np.int32), np.empty(len(cells), np.int64)
    n_with_gaps = 0
    for row, cell in enumerate(cells):
        inside[cell] += gaps[row] & bits != 0
        n_gaps[n_with_gaps] = popcount(gaps[row])
        n_with_gaps += (gaps[row] != 0) & cell
    if inside[1::2].sum() < min_count:
        return 0.0
    return log_p_gap(factorials, compared, inside, n_gaps[:n_with_gaps], past - first)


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
