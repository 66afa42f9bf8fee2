"""This module searches the gaps between one motif and every other, for one cell type.

A pair of sites is at some gap in up to three of the layouts below. Each range of gaps in each
layout is tested among the genes that have both motifs, and the best of a pair is kept.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64

from ..numerics.bitsets import lowest_bit, popcount
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.stats import log_binomial_tail
from ..numerics.stratified import log_p_stratified
from .adjustment import LEFT_OUT
from .carriers import NO_MOTIF, Carriers, list_fitting, place_of
from .rule import FORWARD, REVERSE, Condition, Link, Rule

MAX_GAP = 50  # a gene's gaps are the bits of one word, so this is at most 63
# Exact gaps, then ever wider ranges, each overlapping the next by about half.
RANGES = np.array(
    [
        (first, min(first + width - 1, MAX_GAP))
        for width, step in ((1, 1), (3, 1), (6, 3), (11, 5), (21, 10), (51, 51))
        for first in range(0, MAX_GAP + 2 - width, step)
    ]
)
# In the first four, the partner lies after or before the anchor as the anchor's own strand reads,
# on that strand or on the other. The last two go by the gene, and do not apply to peaks.
_AFTER, _AFTER_REVERSED, _BEFORE, _BEFORE_REVERSED, _ANY_WAY, _ANCHOR_FARTHER, _ANCHOR_NEARER = (
    range(7)
)
_WAYS = np.array([1, 1, 1, 1, 8, 4, 4])  # how many orders and strands each layout allows
_SLACK = 6.0  # of ln p: by this much a wider range can be better by chance
_SCARCE = 0.25  # the share of the background among the genes with a pair
_CLASSES_PER_DOUBLING = 3
_MOST_CLASSES = 126


class Searched(NamedTuple):
    """Searched holds the outcome for one anchor."""

    n_tests: int
    best: np.ndarray  # rows of partner, layout and row of `RANGES`
    log_p: np.ndarray


def count_layouts(is_oriented: bool) -> int:
    return _ANCHOR_NEARER + 1 if is_oriented else _ANY_WAY + 1


def spaced_rule(anchor: str, partner: str, layout: int, gap_range: int, cell_type: str) -> Rule:
    """Write one of the searched arrangements as a rule."""
    conditions = [Condition(anchor), Condition(partner)]
    if layout < _ANY_WAY:
        strand = REVERSE if layout in (_AFTER_REVERSED, _BEFORE_REVERSED) else FORWARD
        conditions = [Condition(anchor, strand=FORWARD), Condition(partner, strand=strand)]
    if layout in (_BEFORE, _BEFORE_REVERSED, _ANCHOR_NEARER):
        conditions.reverse()
    link = Link(layout != _ANY_WAY, tuple(RANGES[gap_range].tolist()))
    return Rule(tuple(conditions), (link,), cell_type)


@kernel(inline="always")
def _chance_class(n_combinations: float, crowding: float) -> int:
    """Class a gene by its chance of any one arrangement, which grows with its sites.

    `crowding` is how many times shorter the gene's sequence is than the longest.
    """
    # A float's exponent and first bits are its logarithm, nearly enough and at a tenth of the cost.
    bits = np.float32(n_combinations * crowding).view(np.int32) - np.float32(1).view(np.int32)
    return min(_CLASSES_PER_DOUBLING * int(bits) >> 23, _MOST_CLASSES)


@kernel
def cells_by_chance(
    cells: np.ndarray, n_combinations: np.ndarray, crowding: np.ndarray
) -> np.ndarray:
    """Return cells whose strata are the classes of chance. A gene that is left out stays so."""
    by_chance = np.empty(len(cells), np.uint8)
    for row, cell in enumerate(cells):
        stratum = 1 + _chance_class(n_combinations[row], crowding[row])
        by_chance[row] = LEFT_OUT if cell == LEFT_OUT else 2 * stratum + cell % 2
    return by_chance


@kernel(inline="always")
def _lacks_background(compared: np.ndarray) -> bool:
    return compared[::2].sum() < _SCARCE * compared.sum()


@kernel
def log_p_gap(
    factorials: np.ndarray, compared: np.ndarray, inside: np.ndarray, n_gaps: np.ndarray, width: int
) -> float:
    """Test a range of `width` gaps, given tables of the genes with the pair and of those inside it.

    The test is against the background's genes with the pair. Where those are too scarce to show
    anything, the range is also tested against the other gaps up to `MAX_GAP`, as SpaMo does. For
    that, `n_gaps` says how many of those gaps each expressed gene has, if it has any.
    """
    log_p = log_p_stratified(factorials, compared, inside, 0)
    if not _lacks_background(compared):
        return log_p
    n_hits, n_expressed = inside[1::2].sum(), compared[1::2].sum()
    is_rarer_in_background = 2 * inside[::2].sum() * n_expressed <= n_hits * compared[::2].sum()
    if is_rarer_in_background and len(n_gaps):
        chance = 0.0
        for count in n_gaps:
            chance += min(count * width / (MAX_GAP + 1), 1.0) / len(n_gaps)
        log_p = min(log_p, log_binomial_tail(factorials, len(n_gaps), chance, n_hits))
    return min(log_p + math.log(2), 0.0)  # there were two tests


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
    genes = np.empty(carriers.n_genes + 1, np.int32)
    near_cells = np.empty(carriers.n_genes, np.uint8)  # of the genes with a gap up to `MAX_GAP`
    near_gaps = np.empty((carriers.n_genes, _ANCHOR_NEARER + 1), np.uint64)
    compared = np.empty(2 * _MOST_CLASSES + 4, np.int32)
    best, best_log_p = np.empty((len(partners), 3), np.int64), np.empty(len(partners))
    log_p = np.empty((n_layouts, len(RANGES)))
    pair = np.full(4, NO_MOTIF, np.int32)
    n_pairs = n_found = 0
    for partner in partners:
        pair[0], pair[1] = anchor, partner
        n_genes = list_fitting(carriers, pair, False, genes)
        if n_genes < min_count:
            continue
        n_pairs += 1
        n_near, n_near_expressed, n_cells = _tabulate_pair(
            carriers, pair, genes[:n_genes], cells, crowding, compared, near_cells, near_gaps
        )
        if n_near_expressed < min_count:
            continue
        near = near_cells[:n_near], near_gaps[:n_near]
        least = _test_ranges(compared[:n_cells], *near, min_count, min_z, factorials, log_p)
        if least < 0:
            layout, gaps = _narrowest(log_p, min(least + _SLACK, max(least, enough_log_p)))
            best[n_found, 0], best[n_found, 1], best[n_found, 2] = partner, layout, gaps
            best_log_p[n_found] = log_p[layout, gaps]
            n_found += 1
    return Searched(n_pairs * n_layouts * len(RANGES), best[:n_found], best_log_p[:n_found])


@kernel(**WITHOUT_ALLOCATION)
def _tabulate_pair(
    carriers: Carriers,
    pair: np.ndarray,
    genes: np.ndarray,
    cells: np.ndarray,
    crowding: np.ndarray,
    compared: np.ndarray,
    near_cells: np.ndarray,
    near_gaps: np.ndarray,
) -> tuple[int, int, int]:
    """Fill the last three arrays. Count the near genes, the expressed of those, and the cells."""
    for cell in range(len(compared)):
        compared[cell] = 0
    n_near = n_near_expressed = n_cells = 0
    for gene in genes:
        if cells[gene] == LEFT_OUT:
            continue
        n_combinations = _mark_gaps(carriers, pair[0], pair[1], gene, near_gaps, n_near)
        cell = 2 + 2 * _chance_class(n_combinations, crowding[gene]) + cells[gene] % 2
        compared[cell] += 1
        n_cells = max(n_cells, cell // 2 * 2 + 2)
        near_cells[n_near] = cell
        if near_gaps[n_near, _ANY_WAY]:
            n_near += 1
            n_near_expressed += cell % 2
    return n_near, n_near_expressed, n_cells


@kernel(inline="always")
def _mark_gaps(
    carriers: Carriers, anchor: int, partner: int, gene: int, gaps: np.ndarray, row: int
) -> float:
    """Set a bit for each of the gene's gaps in each layout, and count its pairs of sites."""
    first_site, start, end, strand = carriers[7:]
    own, other = place_of(carriers, anchor, gene), place_of(carriers, partner, gene)
    for layout in range(_ANCHOR_NEARER + 1):
        gaps[row, layout] = 0
    for site in range(first_site[own], first_site[own + 1]):
        for second in range(first_site[other], first_site[other + 1]):
            gap = max(start[site] - end[second], start[second] - end[site])
            if 0 <= gap <= MAX_GAP:
                bit, is_farther = uint64(1) << uint64(gap), start[site] > start[second]
                gaps[row, _ANY_WAY] |= bit
                gaps[row, _ANCHOR_FARTHER if is_farther else _ANCHOR_NEARER] |= bit
                if strand[site] and strand[second]:
                    side = _AFTER if is_farther == (strand[site] > 0) else _BEFORE
                    gaps[row, side + (strand[site] != strand[second])] |= bit
    n_own, n_other = (
        first_site[own + 1] - first_site[own],
        first_site[other + 1] - first_site[other],
    )
    return float(n_own) * float(n_other)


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


@kernel
def _test_ranges(
    compared: np.ndarray,
    near_cells: np.ndarray,
    near_gaps: np.ndarray,
    min_count: int,
    min_z: float,
    factorials: np.ndarray,
    log_p: np.ndarray,
) -> float:
    """Fill `log_p`, which is layout × range and 0 where that is not promising. Return the least."""
    log_p[:] = least = 0.0
    # Running sums over the gaps give each range a rough z: of labels, residuals, variances.
    sums, inside = np.empty((MAX_GAP + 2, 3)), np.empty(len(compared), np.int32)
    n_gaps, lacks_background = np.empty(len(near_cells), np.int64), _lacks_background(compared)
    for layout in range(len(log_p)):
        sums[:] = n_with_gaps = 0
        for row, cell in enumerate(near_cells):
            gaps = near_gaps[row, layout]
            if gaps and cell % 2:
                n_gaps[n_with_gaps] = popcount(gaps)
                n_with_gaps += 1
            while gaps:
                chance = compared[cell | 1] / (compared[cell] + compared[cell ^ 1])
                at = lowest_bit(gaps) + 1
                sums[at, 0] += cell % 2
                sums[at, 1] += cell % 2 - chance
                sums[at, 2] += chance * (1 - chance)
                gaps &= gaps - uint64(1)
        for gap in range(MAX_GAP + 1):
            for column in range(3):
                sums[gap + 1, column] += sums[gap, column]
        if sums[-1, 0] < min_count:
            continue
        for number in range(len(RANGES)):
            first, past = RANGES[number, 0], RANGES[number, 1] + 1
            excess, variance = sums[past, 1] - sums[first, 1], sums[past, 2] - sums[first, 2]
            n_hits, n_if_even = (
                sums[past, 0] - sums[first, 0],
                sums[-1, 0] * (past - first) / (MAX_GAP + 1),
            )
            is_promising = excess > 0 and excess * excess >= min_z * min_z * variance
            if lacks_background and n_hits > n_if_even + min_z * math.sqrt(n_if_even):
                is_promising = True
            if n_hits < min_count or not is_promising:
                continue
            bits = (uint64(1) << uint64(past)) - (uint64(1) << uint64(first))
            inside[:] = 0
            n_both = 0
            for row, cell in enumerate(near_cells):
                if near_gaps[row, layout] & bits:
                    inside[cell] += 1
                    n_both += cell % 2
            if n_both >= min_count:
                own_gaps = n_gaps[:n_with_gaps]
                log_p[layout, number] = log_p_gap(
                    factorials, compared, inside, own_gaps, past - first
                )
                least = min(least, log_p[layout, number])
    return least
