"""This module tells which motifs stand for one kind of site: they look alike, or share sites."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.work import blocks, parallel_map
from ..numerics.bitsets import pack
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
_MOTIFS_PER_JOB = 64
_MOST_SITES = 1_000_000  # a larger study is judged on some of its genes


class _Neighbours(NamedTuple):
    """_Neighbours holds sites in their order along the promoters."""

    gene: np.ndarray
    motif: np.ndarray
    start: np.ndarray
    end: np.ndarray


def alike_motifs(index: SiteIndex, library: Library, reach: int) -> np.ndarray:
    """Return, as a bitset for each motif, those that look like it or that share its sites."""
    one_in = len(index.gene) // _MOST_SITES + 1
    rows = np.flatnonzero(index.gene % one_in == 0).astype(np.int32)
    rows = sorted_by(index.gene, sorted_by(index.start, rows))
    neighbours = _Neighbours(
        index.gene[rows], index.motif[rows], index.start[rows], index.end[rows]
    )
    by_motif = sorted_by(neighbours.motif, np.arange(len(rows), dtype=np.int32))
    bounds = neighbours.motif[by_motif].searchsorted(np.arange(len(library.ids) + 1))
    n_bases = max(reach * index.n_genes // one_in, 1)
    sharing = partial(_sharing_sites, neighbours, by_motif, bounds, n_bases)
    is_alike = np.concatenate(parallel_map(sharing, blocks(len(library.ids), _MOTIFS_PER_JOB)))

    with_matrix = np.flatnonzero([id_ in library.matrices for id_ in library.ids])
    columns = stacked_columns([library.matrices[library.ids[row]] for row in with_matrix])
    looking = partial(_looking_alike, columns, with_matrix, len(library.ids))
    jobs = blocks(len(with_matrix), _MOTIFS_PER_JOB)
    for part, bitsets in zip(jobs, parallel_map(looking, jobs), strict=True):
        is_alike[with_matrix[part]] |= bitsets
    return is_alike


def _sharing_sites(
    neighbours: _Neighbours, by_motif: np.ndarray, bounds: np.ndarray, n_bases: int, motifs: slice
) -> np.ndarray:
    n_sites, is_alike = np.diff(bounds), []
    for motif in range(motifs.start, motifs.stop):
        own_sites = by_motif[bounds[motif] : bounds[motif + 1]]
        shared = _count_shared(neighbours, own_sites, len(n_sites))
        n_covered = (neighbours.end[own_sites] - neighbours.start[own_sites]).sum()
        enough = np.maximum(SHARED_SITES * np.minimum(n_sites, len(own_sites)), _FEWEST_SHARED)
        is_alike.append(shared - n_covered * n_sites / n_bases >= enough)
        is_alike[-1][motif] = True
    return pack(np.array(is_alike))


def _looking_alike(
    columns: Columns, with_matrix: np.ndarray, n_motifs: int, part: slice
) -> np.ndarray:
    is_alike = np.zeros((part.stop - part.start, n_motifs), dtype=bool)
    for row, marks in enumerate(is_alike, part.start):
        is_short = np.minimum(columns.widths, columns.widths[row]) <= SHORT
        scores = similarities(columns, row, either_strand=True)
        marks[with_matrix] = scores >= np.where(is_short, SAME_SHORT_SHAPE, SAME_SHAPE)
    return pack(is_alike)


@kernel
def _count_shared(neighbours: _Neighbours, own_sites: np.ndarray, n_motifs: int) -> np.ndarray:
    """Count, for each motif, the own sites that one of its sites overlaps by half the narrower."""
    gene, motif, start, end = neighbours
    shared, last_counted = np.zeros(n_motifs, np.int64), np.full(n_motifs, -1)
    for site in own_sites:
        first = site
        while (
            first > 0
            and gene[first - 1] == gene[site]
            and start[first - 1] > start[site] - _REACH_BACK
        ):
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
