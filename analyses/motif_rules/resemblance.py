"""This module tells which motifs stand for one kind of site: they look alike, or share sites."""

from typing import NamedTuple

import numpy as np

from ..numerics.kernels import kernel
from .library import Library
from .similarity import Columns, similarities, stacked_columns
from .site_index import SiteIndex, sorted_by

SAME_SHAPE = 0.8  # a similarity of two matrices
SAME_SHORT_SHAPE = 0.95  # a few columns are like some part of many a matrix
SHORT = 6
SHARED_SITES = 0.15  # a share of the rarer motif's sites, beyond those that chance gives
_FEWEST_SHARED = 2.5
_REACH_BACK = 30  # how far before a site another may start, and still be looked at
_MOST_SITES = 2_000_000  # a larger study is judged on some of its genes


class Neighbours(NamedTuple):
    """Neighbours holds sites in their order along the promoters, and the motifs' matrices."""

    gene: np.ndarray
    motif: np.ndarray
    start: np.ndarray
    end: np.ndarray
    n_sites: np.ndarray  # by motif
    n_bases: int
    with_matrix: np.ndarray  # the rows of the motifs that have one
    columns: Columns


def arrange_neighbours(index: SiteIndex, library: Library, reach: int) -> Neighbours:
    one_in = len(index.gene) // _MOST_SITES + 1
    rows = np.flatnonzero(index.gene % one_in == 0).astype(np.int32)
    rows = sorted_by(index.gene, sorted_by(index.start, rows))
    motif = index.motif[rows]
    with_matrix = [row for row, id_ in enumerate(library.ids) if id_ in library.matrices]
    return Neighbours(
        index.gene[rows],
        motif,
        index.start[rows],
        index.end[rows],
        np.bincount(motif, minlength=len(library.ids)),
        reach * index.n_genes // one_in,
        np.array(with_matrix, int),
        stacked_columns([library.matrices[library.ids[row]] for row in with_matrix]),
    )


def alike_motifs(neighbours: Neighbours, library: Library, motif: int) -> np.ndarray:
    """Mark the motifs that look like this one on either strand, or that share its sites."""
    own_sites = np.flatnonzero(neighbours.motif == motif)
    widths = neighbours.end[own_sites] - neighbours.start[own_sites]
    n_sites = neighbours.n_sites
    shared = _count_shared(*neighbours[:4], own_sites, len(n_sites))
    by_chance = widths.sum() * n_sites / max(neighbours.n_bases, 1)
    enough = np.maximum(SHARED_SITES * np.minimum(n_sites, len(own_sites)), _FEWEST_SHARED)
    is_alike = shared - by_chance >= enough
    matrix = library.matrices.get(library.ids[motif])
    if matrix is not None:
        scores = similarities(matrix, neighbours.columns, either_strand=True)
        is_short = np.minimum(np.diff(neighbours.columns.bounds), matrix.width) <= SHORT
        is_alike[neighbours.with_matrix] |= scores >= np.where(is_short, SAME_SHORT_SHAPE, SAME_SHAPE)
    is_alike[motif] = True
    return is_alike


@kernel
def _count_shared(
    gene: np.ndarray,
    motif: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    own_sites: np.ndarray,
    n_motifs: int,
) -> np.ndarray:
    """Count, for each motif, the own sites that one of its sites overlaps by half the narrower."""
    shared, last_counted = np.zeros(n_motifs, np.int64), np.full(n_motifs, -1)
    for site in own_sites:
        first = site
        while first > 0 and gene[first - 1] == gene[site] and start[first - 1] > start[site] - _REACH_BACK:
            first -= 1
        for other in range(first, len(gene)):
            if gene[other] != gene[site] or start[other] >= end[site]:
                break
            overlap = min(end[site], end[other]) - max(start[site], start[other])
            narrower = min(end[site] - start[site], end[other] - start[other])
            if 2 * overlap >= narrower and last_counted[motif[other]] != site:
                last_counted[motif[other]] = site
                shared[motif[other]] += 1
    return shared
