"""This module counts all pairs of motifs, and picks the few tests that could be significant.

A library in pairs, against an atlas, makes a hundred million tests. Each is given a rough z from
sums over its genes, and is dropped at once if that is far too small. Nothing else of it is kept.
"""

import math
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from ..core.work import blocks, parallel_map
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.vectors import aligned_zeros, load, prefetch, repeated, store, where_above
from .carriers import Carriers
from .pattern_tests import Strata

# A gene adds 1, and for each of some cell types a residual and a variance, to the sums of a pair.
_LANES = 8  # in one vector
_TYPES_PER_PASS = 15
_PLACES_PER_JOB = 1 << 16
_WORDS_AT_ONCE = 16  # the places of these 1,024 genes are few enough to be sorted in the cache
_AHEAD = 4  # by how many genes their places are fetched before they are needed
_CHUNK = (
    16  # places that are added at a time, since a loop over single ones costs more than they do
)
_IN_CHUNK = np.arange(_CHUNK, dtype=np.int32)
# How a gene's sites let a pair lie. It is the sum of the two where both orders fit.
_FIRST_FARTHER, _SECOND_FARTHER = 1, 2
_EITHER = _FIRST_FARTHER + _SECOND_FARTHER


class Screened(NamedTuple):
    """Screened holds what is left of all pairs: how many there are, and the promising tests."""

    n_unordered: int  # pairs that enough genes fit
    n_ordered: int
    tests: np.ndarray  # rows of first motif, second motif, whether ordered, and cell type


class _ByGene(NamedTuple):
    """The places of `Carriers` are sorted here by gene, and then by motif."""

    row_of_place: np.ndarray
    gene_end: np.ndarray
    places: np.ndarray  # three rows: the motif, its nearest end and its farthest start


def least_z(largest_p: float) -> float:
    """Return a z that a test is sure to pass roughly, if its exact p is at most `largest_p`.

    The margin is for a cell type with nearly every gene, whose z is up to a quarter too small.
    """
    if largest_p > 0.1:
        return -math.inf
    return -0.72 * NormalDist().inv_cdf(largest_p) - 0.1


def screen_pairs(carriers: Carriers, strata: Strata, min_count: int, min_z: float) -> Screened:
    """Go through all pairs that `min_count` genes fit, against each cell type of `strata`.

    A test is kept if the pair, each of its motifs given the other, and any order all reach `min_z`.
    """
    by_gene = _sort_by_gene(carriers)
    n_motifs = len(carriers.has_site)
    n_parts = min(int(carriers.first_place[-1, -1]) // _PLACES_PER_JOB + 1, n_motifs, 16)
    jobs = []
    for rows in blocks(max(len(strata.cells), 1), _TYPES_PER_PASS):
        weights, totals = _weights(carriers, strata.cells[rows], strata.motif_tables[:, rows])
        # Early motifs have the most partners, so each job takes some of all.
        jobs += [
            (rows.start, weights, totals, np.arange(part, n_motifs, n_parts))
            for part in range(n_parts)
        ]
    job = partial(_screen_job, carriers, by_gene, min_count, min_z)
    found = parallel_map(job, jobs, "Counting pairs of motifs")
    n_unordered, n_ordered = np.sum([counts for counts, _ in found[:n_parts]], axis=0).tolist()
    return Screened(n_unordered, n_ordered, np.concatenate([tests for _, tests in found]))


def _weights(
    carriers: Carriers, cells: np.ndarray, motif_tables: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return gene × lane: a 1, and each cell type's residual and variance within its strata.

    Also return their sums over the genes with each motif, and in a last row over all genes.
    """
    width = (2 * len(cells) // _LANES + 1) * _LANES
    weights = aligned_zeros((carriers.n_genes, width), np.float32)
    totals = np.zeros((len(motif_tables), width), np.float32)
    weights[:, 0], totals[:, 0] = 1, np.append(carriers.n_carriers, carriers.n_genes)
    for row, own in enumerate(cells):
        everyone = motif_tables[-1, row].reshape(-1, 2)
        chance = np.repeat(everyone[:, 1] / np.maximum(everyone.sum(axis=1), 1), 2)
        residual, variance = np.arange(len(chance)) % 2 - chance, chance * (1 - chance)
        for lane, by_cell in enumerate((residual, variance), 1 + 2 * row):
            weights[:, lane] = by_cell.take(own)
            totals[:, lane] = (motif_tables[:, row] * by_cell).sum(axis=1)
    return weights, totals


def _sort_by_gene(carriers: Carriers) -> _ByGene:
    n_places = carriers.first_place[-1, -1]
    by_gene = _ByGene(
        np.empty(n_places, np.int32),
        np.zeros(carriers.n_genes + 1, np.int64),
        np.zeros((3, n_places + _CHUNK), np.int32),
    )
    _fill(by_gene, carriers)
    return by_gene


@kernel(**WITHOUT_ALLOCATION)
def _fill(by_gene: _ByGene, carriers: Carriers) -> None:
    row_of_place, free_row, places = by_gene
    first_place = carriers.first_place
    for place in range(len(row_of_place)):
        free_row[uint64(carriers.gene[place] + 1)] += 1
    for after in range(1, len(free_row)):
        free_row[after] += free_row[after - 1]
    n_motifs, n_words = carriers.has_site.shape
    for word in range(0, n_words, _WORDS_AT_ONCE):
        past = min(word + _WORDS_AT_ONCE, n_words)
        for motif in range(n_motifs):
            for place in range(uint64(first_place[motif, word]), uint64(first_place[motif, past])):
                gene = uint64(carriers.gene[place])
                row = uint64(free_row[gene])
                row_of_place[place], free_row[gene] = row, row + uint64(1)
                places[0, row] = motif
                places[1, row] = carriers.nearest_end[place]
                places[2, row] = carriers.farthest_start[place]


def _screen_job(
    carriers: Carriers,
    by_gene: _ByGene,
    min_count: int,
    min_z: float,
    job: tuple[int, np.ndarray, np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    first_row, weights, totals, first_motifs = job
    sums = aligned_zeros((_EITHER + 1, len(carriers.has_site), weights.shape[1]), np.float32)
    counts = np.zeros(2, np.int64)
    found = _screen(
        carriers, by_gene, weights, totals, first_motifs, min_count, min_z, sums, counts
    )
    tests = found.reshape(-1, 4)
    tests[:, 3] += first_row
    return counts, tests


@kernel(error_model="numpy")  # a lane with no variance gives NaN, which passes nothing
def _screen(
    carriers: Carriers,
    by_gene: _ByGene,
    weights: np.ndarray,
    totals: np.ndarray,
    first_motifs: np.ndarray,
    min_count: int,
    min_z: float,
    sums: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    """Return the tests that pass, as four numbers each, and add the supported pairs to `counts`."""
    found, everyone = [np.int32(0)][:0], len(totals) - 1
    offsets = np.empty(everyone + _CHUNK, np.int32)
    for first in first_motifs:
        if totals[first, 0] < min_count:
            continue
        sums[:, first:] = 0
        _sum_over_partners(carriers, by_gene, weights, first, offsets, sums)
        for second in range(first + 1, everyone):
            _to_variants(sums, second)
            for variant in (_EITHER, _FIRST_FARTHER, _SECOND_FARTHER):
                is_ordered = variant != _EITHER
                if sums[variant, second, 0] < min_count or (
                    is_ordered and not carriers.is_oriented
                ):
                    continue
                counts[int(is_ordered)] += 1
                for lane in range(1, totals.shape[1] - 1, 2):
                    own = sums[variant, second, lane], sums[variant, second, lane + 1]
                    in_any_order = sums[_EITHER, second, lane], sums[_EITHER, second, lane + 1]
                    if (
                        _passes(own, (totals[everyone, lane], totals[everyone, lane + 1]), min_z)
                        and _passes(own, (totals[first, lane], totals[first, lane + 1]), min_z)
                        and _passes(own, (totals[second, lane], totals[second, lane + 1]), min_z)
                        and (not is_ordered or _passes(own, in_any_order, min_z))
                    ):
                        is_swapped = variant == _SECOND_FARTHER
                        found.append(np.int32(second if is_swapped else first))
                        found.append(np.int32(first if is_swapped else second))
                        found.append(np.int32(is_ordered))
                        found.append(np.int32(lane // 2))
    return np.array(found)


@kernel(**WITHOUT_ALLOCATION)
def _sum_over_partners(
    carriers: Carriers,
    by_gene: _ByGene,
    weights: np.ndarray,
    first: int,
    offsets: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each gene with the first motif to the sums of every later motif that the gene has.

    `sums` is how the two lie × later motif × lane. `offsets` is room for one gene's places in it.
    """
    row_of_place, gene_end, places = by_gene
    width, n_rows = sums.shape[2], places.shape[1]
    # Where order means nothing, all genes go to one set of sums, which then stays in the cache.
    lies = (_FIRST_FARTHER, _SECOND_FARTHER) if carriers.is_oriented else (_EITHER, _EITHER)
    if_in_order, if_reversed = _all(lies[0] * sums.shape[1]), _all(lies[1] * sums.shape[1])
    if_either, if_neither = _all(_EITHER * sums.shape[1]), _all(0)
    past = carriers.first_place[first, -1]
    for place in range(carriers.first_place[first, 0], past):
        gene, own = carriers.gene[uint64(place)], row_of_place[uint64(place)]
        own_end, own_start = _all(places[1, uint64(own)]), _all(places[2, uint64(own)])
        # The processor cannot foresee which rows come next, so they are fetched ahead.
        coming = uint64(min(place + _AHEAD, past - 1))
        prefetch(weights, carriers.gene[coming] * width)
        prefetch(weights, carriers.gene[coming] * width + width - 1)
        ahead, past_row = row_of_place[coming] - own - 1, gene_end[uint64(gene)]
        for row in range(own + 1, past_row, _CHUNK):
            for column in range(3):
                prefetch(places, column * n_rows + row + ahead)
            ends = load(places, n_rows + row, _CHUNK)
            starts = load(places, 2 * n_rows + row, _CHUNK)
            lie = where_above(
                own_end,
                starts,
                where_above(ends, own_start, if_neither, if_in_order),
                where_above(ends, own_start, if_reversed, if_either),
            )
            # A chunk may run on into the next gene. Nothing reads the sums of `if_neither`.
            lie = where_above(_all(past_row - row), load(_IN_CHUNK, 0, _CHUNK), lie, if_neither)
            store(offsets, row - own - 1, (lie + load(places, row, _CHUNK)) * _all(width))
        for lane in range(0, width, _LANES):
            weight = load(weights, gene * width + lane, _LANES)
            for chunk in range(0, past_row - own - 1, _CHUNK):
                for i in range(_CHUNK):
                    at = offsets[uint64(chunk + i)] + lane
                    store(sums, at, load(sums, at, _LANES) + weight)


@kernel(inline="always")
def _all(value: int) -> Any:
    """Return a vector with this value for each place of a chunk."""
    return repeated(np.int32(value), _CHUNK)


@kernel(inline="always")
def _to_variants(sums: np.ndarray, second: int) -> None:
    """Turn sums over the genes with only one order, or with both, into sums over those that fit."""
    for lane in range(sums.shape[2]):
        both_orders = sums[_EITHER, second, lane]
        only_one = sums[_FIRST_FARTHER, second, lane] + sums[_SECOND_FARTHER, second, lane]
        sums[_FIRST_FARTHER, second, lane] += both_orders
        sums[_SECOND_FARTHER, second, lane] += both_orders
        sums[_EITHER, second, lane] += only_one


@kernel(inline="always")
def _passes(own: tuple[float, float], wider: tuple[float, float], min_z: float) -> bool:
    """Tell whether some genes stand out from wider ones, given each one's residual and variance."""
    part = own[1] / wider[1]
    excess = own[0] - part * wider[0]
    return excess > 0 and excess * excess > min_z * min_z * own[1] * (1 - part)
