"""This module tests whether a rule still holds, given the rules that lead stronger findings."""

import math

import numpy as np
from numpy import uint64

from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.stats import log_factorials
from ..numerics.stratified import count_cells, log_p_stratified
from .carriers import NO_MOTIF, Carriers, place_of

NO_ROW = -1
_MOST_GIVEN = 5  # findings that a rule is tested against at once; each doubles the strata


class Leads:
    """Leads holds the rules that have opened a finding of one cell type, as rows of the tests."""

    def __init__(self, motifs_by_row: np.ndarray, cells: np.ndarray, carriers: Carriers) -> None:
        self._motifs_by_row, self._cells, self._carriers = motifs_by_row, cells, carriers
        self._n_cells = count_cells(cells)
        self._rows: list[int] = []
        self._fits = np.zeros((0, len(cells)), np.uint8)  # lead × gene
        self._effects = np.zeros((0, len(cells)), np.float32)  # what a lead adds to a gene's chance

    def add(self, row: int, genes: np.ndarray) -> None:
        """Add the rule of this row, which these genes fit."""
        lead = len(self._rows)
        if lead == len(self._fits):
            self._fits, self._effects = _with_more_rows(self._fits), _with_more_rows(self._effects)
        self._rows.append(row)
        self._fits[lead, genes] = 1
        _regress(self._cells, self._n_cells, self._fits[lead], self._effects[lead])

    def test_given(self, genes: np.ndarray, motifs: list[int]) -> tuple[float, int]:
        """Test some genes given the leads that explain them best. Return ln p and the first lead.

        A gene counts only if each of `motifs` has a site there that those leads do not use.
        """
        if not self._rows:
            return -math.inf, NO_ROW
        explained = _sum_over_genes(self._effects[: len(self._rows)], genes)
        given = np.argsort(-explained, kind="stable")[:_MOST_GIVEN]
        rows, fits = np.array(self._rows)[given], self._fits[given]
        own_motifs = np.array(motifs, np.int32)
        genes = _with_own_sites(self._carriers, genes, own_motifs, self._motifs_by_row[rows], fits)
        tables = _tables_given(self._cells, self._n_cells, fits, genes)
        return log_p_stratified(log_factorials(len(self._cells)), *tables, 0), int(rows[0])


def _with_more_rows(array: np.ndarray) -> np.ndarray:
    more = np.zeros((max(len(array), 8), array.shape[1]), array.dtype)
    return np.concatenate([array, more])


@kernel
def _regress(cells: np.ndarray, n_cells: int, fits: np.ndarray, effects: np.ndarray) -> None:
    """Fill `effects` from a regression of the labels on `fits`, within the strata."""
    n_genes, n_fitting = np.zeros(n_cells // 2), np.zeros(n_cells // 2)
    for gene, cell in enumerate(cells):
        n_genes[cell >> 1] += 1
        n_fitting[cell >> 1] += fits[gene]
    share_fitting = n_fitting / np.maximum(n_genes, 1)
    products = squares = 0.0
    for gene, cell in enumerate(cells):
        centred = fits[gene] - share_fitting[cell >> 1]
        products += centred * (cell & 1)
        squares += centred * centred
    slope = products / max(squares, 1e-9)
    for gene, cell in enumerate(cells):
        effects[gene] = slope * (fits[gene] - share_fitting[cell >> 1])


@kernel
def _sum_over_genes(values: np.ndarray, genes: np.ndarray) -> np.ndarray:
    totals = np.empty(len(values))
    for row in range(len(values)):
        total = 0.0
        for gene in genes:
            total += values[row, uint64(gene)]
        totals[row] = total
    return totals


@kernel
def _with_own_sites(
    carriers: Carriers,
    genes: np.ndarray,
    motifs: np.ndarray,
    lead_motifs: np.ndarray,
    fits: np.ndarray,
) -> np.ndarray:
    """Keep the genes in which each motif has a site apart from each motif of a lead that fits."""
    is_kept = np.ones(len(genes), np.bool_)
    for motif in motifs:
        for lead in range(len(fits)):
            for other in lead_motifs[lead]:
                if other != NO_MOTIF:
                    _unmark_overlapped(carriers, motif, other, genes, fits[lead], is_kept)
    return genes[is_kept]


@kernel(**WITHOUT_ALLOCATION)
def _unmark_overlapped(
    carriers: Carriers,
    motif: int,
    other: int,
    genes: np.ndarray,
    applies: np.ndarray,
    is_kept: np.ndarray,
) -> None:
    """Unmark the genes in which every site of `motif` overlaps one of `other`, if that applies."""
    first_site, start, end = carriers.first_site, carriers.start, carriers.end
    for row, gene in enumerate(genes):
        if applies[gene] & is_kept[row]:
            own, rival = place_of(carriers, motif, gene), place_of(carriers, other, gene)
            is_kept[row] = False
            for site in range(first_site[own], first_site[own + 1]):
                is_free = True
                for taken in range(first_site[rival], first_site[rival + 1]):
                    is_free &= start[site] >= end[taken] or start[taken] >= end[site]
                is_kept[row] |= is_free


@kernel
def _tables_given(
    cells: np.ndarray, n_cells: int, fits: np.ndarray, genes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split the strata by the rows of `fits`, and tabulate all genes and the listed ones."""
    finer = cells.astype(np.uint16)
    for lead in range(len(fits)):
        step = np.uint16(n_cells << (len(fits) - 1 - lead))
        for gene in range(len(finer)):
            finer[gene] += fits[lead, gene] * step
    everyone = np.zeros(n_cells << len(fits), np.int32)
    listed = np.zeros(n_cells << len(fits), np.int32)
    for cell in finer:
        everyone[cell] += 1
    for gene in genes:
        listed[finer[gene]] += 1
    return everyone, listed
