"""This module arranges the sites of a study's genes, so that those of one motif are a slice.

A site's `start` and `end` count from the 3' end of its sequence. Its `distance` is what a window
applies to, and its `extent` is the least length that the sequence can be cut to with the site still
in it. In a promoter those are its start and its end. In a peak they count from the centre.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.motifs.sites import Sites
from ..numerics.kernels import kernel

Window = tuple[int, int]


class SiteIndex(NamedTuple):
    """A SiteIndex holds all sites, by motif, then by gene, and then nearest the SoT first."""

    n_genes: int
    is_oriented: bool
    bounds: np.ndarray  # motif m has the sites `bounds[m]` to `bounds[m + 1]`
    gene: np.ndarray
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray
    p_value: np.ndarray
    distance: np.ndarray
    extent: np.ndarray

    @property
    def motif(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.bounds) - 1, dtype=np.int32), np.diff(self.bounds))


class RuleSites(NamedTuple):
    """RuleSites holds the sites of a few motifs, so that those in one gene are a slice too."""

    first: np.ndarray  # motif m has the sites `first[m, g]` to `first[m, g + 1]` in gene g
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray
    p_value: np.ndarray
    distance: np.ndarray
    extent: np.ndarray


def index_sites(
    sites: Sites, genes: pd.Index, n_motifs: int, widths: np.ndarray | None
) -> SiteIndex:
    """Sort the sites that lie in these genes, and leave out the rest. Peaks have `widths`."""
    row_of_gene = genes.get_indexer(sites.genes).astype(np.int32)
    given = (row_of_gene[sites.gene], sites.start, sites.end, sites.strand, sites.p_value)
    bounds, places = _places_by_motif(sites.motif, given[0], n_motifs)
    columns = [np.empty(bounds[-1], column.dtype) for column in given]
    for column, values in zip(columns, given, strict=True):
        _scatter(values, places, column)
    for first, last in pairwise(bounds):  # one motif's sites are few enough to sort in the cache
        own = [column[first:last] for column in columns]
        gene, start, _, strand, _ = own
        order = np.argsort((gene.astype(np.int64) << 20 | start) << 1 | (strand < 0), kind="stable")
        for values in own:
            values[:] = values.take(order)
    gene, start, end, strand, p_value = columns
    distance, extent = start, end
    if widths is not None:
        twice_distance = np.abs(start + end - widths.astype(np.int32)[gene])
        distance, extent = twice_distance // 2, twice_distance + end - start
    return SiteIndex(
        len(genes), widths is None, bounds, gene, start, end, strand, p_value, distance, extent
    )


@kernel
def _places_by_motif(
    motif: np.ndarray, gene: np.ndarray, n_motifs: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the bounds of the motifs, and each site's place. That is -1 if its gene is."""
    bounds = np.zeros(n_motifs + 1, np.int64)
    for site in range(len(motif)):
        bounds[motif[site] + 1] += gene[site] >= 0
    bounds = np.cumsum(bounds)
    places, free = np.full(len(motif), -1, np.int32), bounds.copy()
    for site in range(len(motif)):
        if gene[site] >= 0:
            places[site] = free[motif[site]]
            free[motif[site]] += 1
    return bounds, places


@kernel
def _scatter(values: np.ndarray, places: np.ndarray, column: np.ndarray) -> None:
    for site, place in enumerate(places):
        if place >= 0:
            column[place] = values[site]


def sorted_by(keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return `rows` in the order of their keys, which are small counts. Ties keep their order."""
    return _counting_sort(keys.take(rows).astype(np.int32, copy=False), rows)


@kernel
def _counting_sort(keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
    highest = 0
    for key in keys:
        highest = max(highest, key)
    places = np.zeros(highest + 2, np.int64)
    for key in keys:
        places[key + 1] += 1
    for key in range(highest):
        places[key + 1] += places[key]
    ordered = np.empty(len(rows), np.int32)
    for i, key in enumerate(keys):
        ordered[places[key]] = rows[i]
        places[key] += 1
    return ordered


def of_motif(index: SiteIndex, motif: int) -> RuleSites:
    rows = slice(index.bounds[motif], index.bounds[motif + 1])
    first = np.zeros((1, index.n_genes + 1), np.int32)
    first[0, 1:] = np.cumsum(np.bincount(index.gene[rows], minlength=index.n_genes))
    columns = (index.start, index.end, index.strand, index.p_value, index.distance, index.extent)
    return RuleSites(first, *(column[rows] for column in columns))


def stack(parts: Sequence[RuleSites]) -> RuleSites:
    """Join the sites of several motifs, with a row of `first` for each."""
    offsets = np.cumsum([0, *(len(part.start) for part in parts[:-1])], dtype=np.int32)
    first = np.vstack([part.first + offset for part, offset in zip(parts, offsets, strict=True)])
    columns = zip(*(part[1:] for part in parts), strict=True)
    return RuleSites(first, *map(np.concatenate, columns))


def up_to(sites: RuleSites, length: int) -> RuleSites:
    """Keep the sites that are left when the sequences are cut to `length`."""
    is_kept = sites.extent <= length
    n_kept_before = np.append(np.int32(0), np.cumsum(is_kept, dtype=np.int32))
    return RuleSites(n_kept_before[sites.first], *(column[is_kept] for column in sites[1:]))


def owners(sites: RuleSites) -> tuple[np.ndarray, np.ndarray]:
    """Return the motif and the gene of each site."""
    counts = np.diff(sites.first, axis=1)
    motif, gene = np.nonzero(counts)
    return np.repeat(motif, counts[motif, gene]), np.repeat(gene, counts[motif, gene])
