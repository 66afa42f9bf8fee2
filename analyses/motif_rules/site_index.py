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
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel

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
    gene = genes.get_indexer(sites.genes).astype(np.int32).take(sites.gene)
    bounds, places = _places(np.where(gene >= 0, sites.motif, np.int32(n_motifs)), n_motifs)
    given = (gene, sites.start, sites.end, sites.strand, sites.p_value)
    columns = [_placed(values, places, bounds[-1]) for values in given]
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


def sorted_by(keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return `rows` in the order of their keys, which are small counts. Ties keep their order."""
    own = keys.take(rows).astype(np.int32, copy=False)
    return _placed(rows, _places(own, int(own.max(initial=0)) + 1)[1], len(rows))


def _places(keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort by counting. Return the bounds of the keys below `n_keys`, and each key's place.

    A key may also be `n_keys`, which is placed past the bounds.
    """
    bounds, places = np.zeros(n_keys + 2, np.int64), np.empty(len(keys), np.int32)
    _count_and_place(keys, bounds, places)
    return np.append(0, bounds[:n_keys]), places


@kernel(**WITHOUT_ALLOCATION)
def _count_and_place(keys: np.ndarray, free: np.ndarray, places: np.ndarray) -> None:
    """Fill `places`. `free` starts as zeros, and is left with the place past each key's last."""
    for key in keys:
        free[key + 1] += 1
    for key in range(1, len(free)):
        free[key] += free[key - 1]
    for row in range(len(keys)):
        places[row] = free[keys[row]]
        free[keys[row]] += 1


def _placed(values: np.ndarray, places: np.ndarray, count: int) -> np.ndarray:
    """Move each value to its place, and keep the first `count`."""
    placed = np.empty(len(values), values.dtype)
    _scatter(values, places, placed)
    return placed[:count]


@kernel(**WITHOUT_ALLOCATION)
def _scatter(values: np.ndarray, places: np.ndarray, placed: np.ndarray) -> None:
    for row in range(len(places)):
        placed[places[row]] = values[row]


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
