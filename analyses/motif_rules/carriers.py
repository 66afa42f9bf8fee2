"""This module finds the genes that fit a mined pattern, which is some motifs, in order or not.

Sites that share no base lie in some order along the promoter. So a set of motifs fits a gene
exactly if one of its orders does, and an order fits if taking the nearest site each time works.
"""

from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from ...data.motifs.sites import MAX_DISTANCE
from ..numerics.bitsets import lowest_bit, popcount
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from .site_index import SiteIndex, Window

MAX_MOTIFS = 4
NO_MOTIF = -1
WHOLE = 1 << 30  # as a length: longer than any promoter

# The orders of 1 motif, then those of 2, and so on. Each size begins with the order as it is given.
_ORDERS = np.array(
    [
        order + (0,) * (MAX_MOTIFS - size)
        for size in range(1, MAX_MOTIFS + 1)
        for order in permutations(range(size))
    ],
    np.uint8,
)
_FIRST_ORDER = np.array([0, 0, 1, 3, 9, 33])  # by size


class Carriers(NamedTuple):
    """Carriers holds the genes with each motif. A *place* is one motif in one gene that has it."""

    n_genes: int
    is_oriented: bool  # peaks are not, so the order of two motifs in one means nothing
    has_site: np.ndarray  # motif × word
    first_place: np.ndarray  # motif × word, and one more column for the end of the motif's places
    gene: np.ndarray  # by place
    nearest_end: np.ndarray  # by place: these two are all that the ends of a pattern need
    farthest_start: np.ndarray
    first_site: np.ndarray  # by place, and one more, into `start` and `end`
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray
    widths: np.ndarray  # by motif: that of its widest site

    @property
    def n_carriers(self) -> np.ndarray:
        return self.first_place[:, -1] - self.first_place[:, 0]


def find_carriers(index: SiteIndex, window: Window | None, length: int = WHOLE) -> Carriers:
    """Count only the sites in the window that are left when sequences are cut to `length`."""
    near, far = window or (0, 2 * MAX_DISTANCE)
    has_site = np.zeros((len(index.bounds) - 1, -(-index.n_genes // 64)), np.uint64)
    first_place = np.zeros((len(has_site), has_site.shape[1] + 1), np.int32)
    columns = [np.empty(len(index.start) + 1, dtype) for dtype in [np.int32] * 6 + [np.int8]]
    columns.append(np.zeros(len(has_site), np.int32))
    carriers = Carriers(index.n_genes, index.is_oriented, has_site, first_place, *columns)
    _fill(carriers, index, near, far, length)
    return carriers


@kernel(**WITHOUT_ALLOCATION)
def _fill(carriers: Carriers, index: SiteIndex, near: int, far: int, length: int) -> None:
    """Fill the arrays. Each site opens a place, which is kept if its gene is a new one."""
    has_site, first_place, gene, nearest_end, farthest_start, first_site = carriers[2:8]
    n_places = n_sites = uint64(0)
    for motif in range(len(has_site)):
        first_place[motif, 0], last_gene = n_places, -1
        nearest, widest = WHOLE, 0
        for site in range(uint64(index.bounds[motif]), uint64(index.bounds[motif + 1])):
            if (
                not (near <= index.distance[site])
                & (index.distance[site] <= far)
                & (index.extent[site] <= length)
            ):
                continue
            own_gene, start, end = index.gene[site], index.start[site], index.end[site]
            is_new, last_gene = own_gene != last_gene, own_gene
            has_site[motif, uint64(own_gene >> 6)] |= uint64(1) << uint64(own_gene & 63)
            gene[n_places], first_site[n_places] = own_gene, n_sites
            n_places += uint64(is_new)
            nearest = min(WHOLE if is_new else nearest, end)
            nearest_end[n_places - uint64(1)], farthest_start[n_places - uint64(1)] = nearest, start
            carriers.start[n_sites], carriers.end[n_sites] = start, end
            carriers.strand[n_sites] = index.strand[site]
            n_sites += uint64(1)
            widest = max(widest, end - start)
        carriers.widths[motif] = widest
        for word in range(has_site.shape[1]):
            n_in_word = popcount(has_site[motif, word])
            first_place[motif, word + 1] = first_place[motif, word] + n_in_word
    first_site[n_places] = n_sites


@kernel
def list_fitting(carriers: Carriers, motifs: np.ndarray, ordered: bool, genes: np.ndarray) -> int:
    """Write the genes that fit into `genes`, which has room for all and one more, and count them.

    `motifs` is padded with `NO_MOTIF`. If `ordered`, the one farthest from the SoT comes first.
    """
    has_site, first_place, _, nearest_end, farthest_start, first_site, start, end = carriers[2:10]
    size = 1
    while size < MAX_MOTIFS and motifs[size] != NO_MOTIF:
        size += 1
    if size == 1 or motifs[0] == motifs[1]:
        return _list_fitting_copies(carriers, motifs[0], size, genes)
    if size == 2:
        return _list_fitting_pair(carriers, motifs[0], motifs[1], ordered, genes)
    last_order = _FIRST_ORDER[size] + 1 if ordered else _FIRST_ORDER[size + 1]
    places = np.empty(MAX_MOTIFS, np.uint64)
    count: Any = 0
    for word in range(has_site.shape[1]):
        with_all = ~uint64(0)
        for i in range(size):
            with_all &= has_site[uint64(motifs[i]), word]
        while with_all:
            earlier = (with_all - uint64(1)) & ~with_all
            for i in range(size):
                motif = uint64(motifs[i])
                places[i] = first_place[motif, word] + popcount(has_site[motif, word] & earlier)
            fits = False
            for order in range(_FIRST_ORDER[size], last_order):
                free_from = nearest_end[places[_ORDERS[order, size - 1]]]
                for i in range(size - 2, 0, -1):
                    place, nearest = places[_ORDERS[order, i]], WHOLE
                    for site in range(first_site[place], first_site[place + uint64(1)]):
                        if start[site] >= free_from:
                            nearest = min(nearest, end[site])
                    free_from = nearest
                fits |= farthest_start[places[_ORDERS[order, 0]]] >= free_from
            # The gene is written in any case, because a branch would be wrong half of the time.
            genes[count] = 64 * word + lowest_bit(with_all)
            count += fits
            with_all &= with_all - uint64(1)
    return count


@kernel(**WITHOUT_ALLOCATION)
def _list_fitting_pair(
    carriers: Carriers, farther: int, nearer: int, ordered: bool, genes: np.ndarray
) -> int:
    """Do as `list_fitting` does, without its loops over motifs and orders, which cost the most."""
    nearest_end, farthest_start, count = carriers.nearest_end, carriers.farthest_start, 0
    for word in range(carriers.has_site.shape[1]):
        with_one, with_other = carriers.has_site[farther, word], carriers.has_site[nearer, word]
        first_one, first_other = (
            carriers.first_place[farther, word],
            carriers.first_place[nearer, word],
        )
        with_both = with_one & with_other
        while with_both:
            earlier = (with_both - uint64(1)) & ~with_both
            one = uint64(first_one + popcount(with_one & earlier))
            other = uint64(first_other + popcount(with_other & earlier))
            in_order = farthest_start[one] >= nearest_end[other]
            in_reverse = farthest_start[other] >= nearest_end[one]
            genes[uint64(count)] = 64 * word + popcount(earlier)
            count += in_order | (in_reverse & (not ordered))
            with_both &= with_both - uint64(1)
    return count


@kernel(**WITHOUT_ALLOCATION)
def _list_fitting_copies(carriers: Carriers, motif: int, n_copies: int, genes: np.ndarray) -> int:
    """Do as `list_fitting` does, for one or more copies of one motif."""
    first_site, n_listed, count = carriers.first_site, uint64(0), 0
    first, past = carriers.first_place[motif, 0], carriers.first_place[motif, -1]
    # The places that may fit are listed first. For up to two copies, that settles it.
    for place in range(uint64(first), uint64(past)):
        has_two = carriers.farthest_start[place] >= carriers.nearest_end[place]
        has_enough = first_site[place + uint64(1)] - first_site[place] >= n_copies
        genes[n_listed] = place
        n_listed += uint64((has_two & has_enough) | (n_copies == 1))
    for row in range(n_listed):
        place = uint64(genes[row])
        genes[uint64(count)] = carriers.gene[place]
        count += n_copies <= 2 or _count_apart(carriers, place) >= n_copies
    return count


@kernel(inline="always")
def _count_apart(carriers: Carriers, place: np.uint64) -> int:
    """Count the most sites of a place that share no base."""
    n_apart, free_from = 0, -WHOLE
    for site in range(carriers.first_site[place], carriers.first_site[place + uint64(1)]):
        is_free, end = carriers.start[site] >= free_from, carriers.end[site]
        n_apart += is_free
        # A site that is not free can take the last one's place, if it ends sooner.
        free_from = end if is_free else min(free_from, end)
    return n_apart


@kernel(inline="always")
def place_of(carriers: Carriers, motif: int, gene: int) -> int:
    earlier = (uint64(1) << uint64(gene & 63)) - uint64(1)
    return carriers.first_place[motif, gene >> 6] + popcount(
        carriers.has_site[motif, gene >> 6] & earlier
    )


@kernel
def places_of(carriers: Carriers, motif: int, genes: np.ndarray) -> np.ndarray:
    """Return the places of a motif in some genes that have it."""
    return np.array([place_of(carriers, motif, gene) for gene in genes])


def fitting_genes(carriers: Carriers, motifs: np.ndarray, ordered: bool) -> np.ndarray:
    """Return the rows of the genes that fit one pattern."""
    genes = np.empty(carriers.n_genes + 1, np.int32)
    return genes[: list_fitting(carriers, motifs.copy(), bool(ordered), genes)]
