"""The sites of a study's genes, arranged so that one motif's sites in one gene are a slice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.motifs.sites import Sites

Window = tuple[int, int]


class SiteIndex(NamedTuple):
    """Motif m has the sites `first[m, g]` to `first[m, g + 1]` in gene g, nearest the SoT first."""

    first: np.ndarray
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray
    p_value: np.ndarray


def index_sites(sites: Sites, genes: pd.Index, n_motifs: int) -> SiteIndex:
    gene = genes.get_indexer(sites.genes)[sites.gene]
    rows = np.flatnonzero(gene >= 0)
    slot = sites.motif[rows].astype(np.int64) * (len(genes) + 1) + gene[rows]
    rank = (slot << 20 | sites.start[rows]) << 1 | (sites.strand[rows] < 0)
    rows = rows[np.argsort(rank, kind="stable")]
    counts = np.bincount(slot, minlength=n_motifs * (len(genes) + 1)).astype(np.int32)
    first = (np.cumsum(counts, dtype=np.int32) - counts).reshape(n_motifs, len(genes) + 1)
    columns = (sites.start, sites.end, sites.strand, sites.p_value)
    return SiteIndex(first, *(column[rows] for column in columns))


def within(index: SiteIndex, window: Window | None) -> SiteIndex:
    if window is None:
        return index
    kept = (index.start >= window[0]) & (index.start <= window[1])
    before = np.append(np.int32(0), np.cumsum(kept, dtype=np.int32))
    return SiteIndex(before[index.first], *(column[kept] for column in index[1:]))


def of_motif(index: SiteIndex, motif: int) -> SiteIndex:
    first = index.first[motif : motif + 1]
    rows = slice(first[0, 0], first[0, -1])
    return SiteIndex(first - rows.start, *(column[rows] for column in index[1:]))


def stack(indexes: Sequence[SiteIndex]) -> SiteIndex:
    offsets = np.cumsum([0, *(len(index.start) for index in indexes)], dtype=np.int32)
    first = np.vstack([index.first + at for index, at in zip(indexes, offsets, strict=False)])
    return SiteIndex(first, *map(np.concatenate, zip(*(i[1:] for i in indexes), strict=True)))


def owners(index: SiteIndex) -> tuple[np.ndarray, np.ndarray]:
    """The motif and the gene of each site."""
    counts = np.diff(index.first, axis=1)
    motif, gene = np.nonzero(counts)
    return np.repeat(motif, counts[motif, gene]), np.repeat(gene, counts[motif, gene])
