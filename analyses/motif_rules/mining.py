"""Counting every pattern of motifs that enough genes have, in each cell type.

Sites that share no base lie in some order along the promoter. So a set of motifs fits a gene
exactly if one of its orders does, and an order fits if taking the nearest site each time works.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy import uint64

from ...data.errors import InputError
from ..core.work import blocks, parallel_map
from ..numerics.bitsets import count_shared, lowest_bit, pack, popcount
from ..numerics.kernels import kernel
from ..numerics.vectors import load, repeated, store, widened
from ..rules.measures import min_count
from .site_index import SiteIndex
from .study import Study

MAX_MOTIFS = 4
MAX_TESTS = 20_000_000
NO_MOTIF = -1
_COLUMNS = 16  # cell types that are counted at once


@dataclass(frozen=True)
class Patterns:
    motifs: (
        np.ndarray
    )  # pattern × MAX_MOTIFS: ascending, or if ordered, farthest from the SoT first
    ordered: np.ndarray
    n_antecedent: np.ndarray
    n_both: np.ndarray  # pattern × mined cell type
    min_count: int

    @cached_property
    def sizes(self) -> np.ndarray:
        return (self.motifs != NO_MOTIF).sum(axis=1)

    @cached_property
    def _sorted_keys(self) -> tuple[np.ndarray, np.ndarray]:
        keys = _keys(self.motifs, self.ordered)
        order = np.argsort(keys)
        return keys[order], order

    def find(self, motifs: np.ndarray, ordered: np.ndarray) -> np.ndarray:
        """The row of each of these patterns, or -1."""
        keys, order = self._sorted_keys
        wanted = _keys(motifs, ordered)
        if not len(keys):
            return np.full(len(wanted), -1)
        at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        return np.where(keys[at] == wanted, order[at], -1)


def _keys(motifs: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    digits = motifs.astype(np.int64) + 1
    return digits @ (2 << 15 * np.arange(motifs.shape[1])) + (ordered & (digits[:, 1] > 0))


class _Carriers(NamedTuple):
    """The genes with each motif. These two sites are all that the ends of a pattern need."""

    has_site: np.ndarray  # motif × word
    first: np.ndarray  # motif × word: where that word's genes begin in the next two
    nearest_end: np.ndarray
    farthest_start: np.ndarray


def _carriers(index: SiteIndex) -> _Carriers:
    begins, ends = index.first[:, :-1], index.first[:, 1:]
    has_site = pack(is_carrier := ends > begins)
    sizes = np.bitwise_count(has_site)
    return _Carriers(
        has_site,
        np.cumsum(sizes, dtype=np.int64).reshape(sizes.shape) - sizes,
        np.minimum.reduceat(index.end, begins[is_carrier]),
        index.start[ends[is_carrier] - 1],
    )


def mine(index: SiteIndex, study: Study, min_support: float, max_motifs: int) -> Patterns:
    """All patterns of up to `max_motifs` different motifs whose genes reach the support."""
    if len(index.first) >= 1 << 15:
        raise InputError(f"There are {len(index.first):,} motifs; the limit is 32,767.")
    least = min_count(min_support, len(study.genes))
    carriers, n_types = _carriers(index), len(study.mined)
    expressed = np.zeros((len(study.genes), -(-n_types // _COLUMNS) * _COLUMNS), np.uint8)
    expressed[:, :n_types] = study.expressed[:, study.mined]
    count = partial(_count, index, carriers, expressed, n_types, least)
    room = MAX_TESTS // max(n_types, 4)  # a pattern weighs as much as four tests
    sets = np.empty((1, 0), np.int32)
    parts = [count(np.empty((0, 1), np.int32))]
    for size in range(1, max_motifs + 1):
        sets = _extend(sets, carriers.has_site, least, room + 1)
        if len(sets) > room:
            raise _too_many(size, least)
        for batch in blocks(len(sets), 50_000):  # so that a refusal comes before memory is spent
            found = parallel_map(
                count, [sets[batch][rows] for rows in blocks(len(sets[batch]), 2000)]
            )
            parts += found
            if (room := room - sum(len(part[0]) for part in found)) < 0:
                raise _too_many(size, least)
    return Patterns(*map(np.concatenate, zip(*parts, strict=True)), least)  # type: ignore[call-arg]


def _too_many(size: int, least: int) -> InputError:
    return InputError(
        f"Rules of {size} motifs at a support of {least:,} would make over {MAX_TESTS:,} tests,"
        " which is the limit. Raise min_support, lower max_motifs, or pick fewer cell_types."
    )


@kernel
def _extend(sets: np.ndarray, has_site: np.ndarray, least: int, most: int) -> np.ndarray:
    """Each set with one later motif, where `least` genes have sites of them all."""
    size = sets.shape[1]
    larger = np.empty((min(most, len(sets) * len(has_site)), size + 1), np.int32)
    count = 0
    for motifs in sets:
        genes = ~np.zeros(has_site.shape[1], np.uint64)
        for motif in motifs:
            genes &= has_site[motif]
        for motif in range(motifs[-1] + 1 if size else 0, len(has_site)):
            if count_shared(genes, has_site[motif]) >= least:
                if count == most:
                    return larger
                for i in range(size):
                    larger[count, i] = motifs[i]
                larger[count, size] = motif
                count += 1
    return larger[:count].copy()


def _count(
    index: SiteIndex,
    carriers: _Carriers,
    expressed: np.ndarray,
    n_types: int,
    least: int,
    sets: np.ndarray,
) -> tuple[np.ndarray, ...]:
    size = sets.shape[1]
    orders = np.array(list(permutations(range(size))), np.uint8)
    n_antecedent = np.zeros((len(sets), len(orders) + 1), np.int32)
    n_both = np.zeros((*n_antecedent.shape, expressed.shape[1]), np.int32)
    _count_orders(index, carriers, expressed, sets, orders, n_antecedent, n_both)
    kept = n_antecedent >= least
    kept[:, 1:] &= size > 1
    row, variant = np.nonzero(kept)
    motifs = np.full((len(row), MAX_MOTIFS), NO_MOTIF, np.int32)
    motifs[:, :size] = sets[row[:, None], orders[np.maximum(variant - 1, 0)]]
    return motifs, variant > 0, n_antecedent[kept], n_both[..., :n_types][kept]


@kernel
def _count_orders(
    index: SiteIndex,
    carriers: _Carriers,
    expressed: np.ndarray,
    sets: np.ndarray,
    orders: np.ndarray,
    n_antecedent: np.ndarray,
    n_both: np.ndarray,
) -> None:
    """Fill the counts by set and variant. Variant 0 is unordered, and each order follows."""
    first, start, end = index.first, index.start, index.end
    has_site, first_carrier, nearest_end, farthest_start = carriers
    size, width = sets.shape[1], expressed.shape[1]
    fitting = np.empty((len(orders) + 1, len(expressed) + 1), np.uint32)
    places = np.empty(size, np.uint64)
    for row in range(len(sets)):
        for word in range(has_site.shape[1]):
            genes = ~uint64(0)
            for i in range(size):
                genes &= has_site[uint64(sets[row, i]), word]
            while genes:
                gene, earlier = 64 * word + lowest_bit(genes), (genes - uint64(1)) & ~genes
                genes &= genes - uint64(1)
                for i in range(size):
                    motif = uint64(sets[row, i])
                    places[i] = first_carrier[motif, word] + popcount(
                        has_site[motif, word] & earlier
                    )
                fits_any = False
                for order in range(len(orders)):
                    free_from = nearest_end[places[orders[order, size - 1]]]
                    for i in range(size - 2, 0, -1):
                        motif, nearest = uint64(sets[row, orders[order, i]]), 1 << 30
                        for site in range(first[motif, gene], first[motif, gene + 1]):
                            if start[site] >= free_from:
                                nearest = min(nearest, end[site])
                        free_from = nearest
                    fits = (size == 1) | (farthest_start[places[orders[order, 0]]] >= free_from)
                    # Written in any case, because a branch would be wrong half of the time.
                    fitting[order + 1, uint64(n_antecedent[row, order + 1])] = gene
                    n_antecedent[row, order + 1] += fits
                    fits_any |= fits
                fitting[0, uint64(n_antecedent[row, 0])] = gene
                n_antecedent[row, 0] += fits_any
        for variant in range(len(fitting)):
            for column in range(0, width, _COLUMNS):
                total = repeated(np.int32(0), _COLUMNS)
                for i in range(n_antecedent[row, variant]):
                    at = fitting[variant, i] * width + column
                    total = total + widened(load(expressed, at, _COLUMNS))
                store(n_both, (row * len(fitting) + variant) * width + column, total)
