"""This module counts and tests mined patterns against cell types, within each type's strata."""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64

from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.stats import log_factorials
from ..numerics.stratified import count_cells, excess_and_variance, log_p_stratified, table_of
from .carriers import MAX_MOTIFS, NO_MOTIF, Carriers, list_fitting
from .patterns import Patterns

# The columns of what `run_tests` returns.
LOG_P, LOG_P_ADDED, LOG_P_ORDER, EXCESS = range(4)


class Strata(NamedTuple):
    """Strata holds the cells of some cell types, and the tables that many tests share."""

    cells: np.ndarray  # cell type × gene
    n_cells: np.ndarray
    motif_tables: np.ndarray  # motif × cell type × cell, with all genes as one more motif
    factorials: np.ndarray


class Limits(NamedTuple):
    """Limits holds what every comparison of a test must reach, for the test to be finished."""

    min_z: float  # a rough bound that spares most of the exact tests
    max_log_p: tuple[float, float]  # for a pattern without an order, and with one


NO_LIMITS = Limits(-math.inf, (0.0, 0.0))


def tabulate_motifs(carriers: Carriers, cells: np.ndarray) -> Strata:
    """Count the carriers of each motif in each cell of each cell type."""
    n_cells = np.array(list(map(count_cells, cells)), int)
    tables = np.zeros((len(carriers.has_site) + 1, len(cells), n_cells.max(initial=0)), np.int32)
    _tabulate_motifs(carriers.first_place, carriers.gene, cells, tables)
    for column, own in enumerate(cells):
        tables[-1, column] = table_of(own, tables.shape[2])
    return Strata(cells, n_cells, tables, log_factorials(carriers.n_genes))


@kernel(**WITHOUT_ALLOCATION)
def _tabulate_motifs(
    first_place: np.ndarray, gene: np.ndarray, cells: np.ndarray, tables: np.ndarray
) -> None:
    for column in range(len(cells)):
        for motif in range(len(first_place)):
            genes = gene[first_place[motif, 0] : first_place[motif, -1]]
            _tabulate(cells[column], genes, tables[motif, column])


@kernel(inline="always")
def _tabulate(cells: np.ndarray, genes: np.ndarray, table: np.ndarray) -> None:
    for cell in range(len(table)):
        table[cell] = 0
    for gene in genes:
        table[cells[uint64(gene)]] += 1


@kernel
def count_genes(
    carriers: Carriers,
    expressed: np.ndarray,
    patterns: Patterns,
    pattern: np.ndarray,
    column: np.ndarray,
) -> np.ndarray:
    """Return `n_antecedent` and `n_both` of each test. `expressed` is cell type × gene."""
    genes, n_fitting = np.empty(carriers.n_genes + 1, np.int32), 0
    counts = np.empty((2, len(pattern)), np.int64)
    for test, row in enumerate(pattern):
        if test == 0 or row != pattern[test - 1]:
            n_fitting = list_fitting(carriers, patterns.motifs[row], patterns.ordered[row], genes)
        own, n_both = uint64(column[test]), 0
        for i in range(n_fitting):
            n_both += expressed[own, uint64(genes[i])]
        counts[0, test], counts[1, test] = n_fitting, n_both
    return counts


@kernel
def run_tests(
    carriers: Carriers,
    strata: Strata,
    patterns: Patterns,
    pattern: np.ndarray,
    column: np.ndarray,
    limits: Limits,
) -> np.ndarray:
    """Test each `pattern` against its `column` of the strata. Tests of one pattern lie together.

    The genes that fit are compared with all genes, with those that fit the pattern less each of its
    motifs, and with those that fit it in any order. If one comparison misses the `limits`, the
    test is given up, and its row of the result stays NaN.
    """
    results = np.full((len(pattern), 4), np.nan)
    # View 0 is the pattern itself, and the wider patterns follow.
    views = Patterns(
        np.empty((MAX_MOTIFS + 2, MAX_MOTIFS), np.int32), np.empty(MAX_MOTIFS + 2, "?")
    )
    genes = np.empty((MAX_MOTIFS + 2, carriers.n_genes + 1), np.int32)
    n_listed = np.empty(MAX_MOTIFS + 2, np.int64)
    tables = np.empty((MAX_MOTIFS + 2, strata.motif_tables.shape[2]), np.int32)
    log_p, n_views = np.empty(MAX_MOTIFS + 2), 0
    for test, row in enumerate(pattern):
        if test == 0 or row != pattern[test - 1]:
            n_views = _write_views(patterns.motifs[row], patterns.ordered[row], views)
            n_listed[:] = -1
        own = column[test]
        n_cells = strata.n_cells[own]
        everyone, fitting = strata.motif_tables[-1, own, :n_cells], tables[0, :n_cells]
        weakest, weakest_z = 0, math.inf
        for view in range(n_views):
            motifs, table = views.motifs[view], tables[view, :n_cells]
            if motifs[1] == NO_MOTIF:
                for cell in range(n_cells):
                    table[cell] = strata.motif_tables[motifs[0], own, cell]
            else:
                if n_listed[view] < 0:
                    n_listed[view] = list_fitting(
                        carriers, motifs, views.ordered[view], genes[view]
                    )
                _tabulate(strata.cells[own], genes[view, : n_listed[view]], table)
            excess, variance = excess_and_variance(table if view else everyone, fitting)
            z = excess / math.sqrt(variance) if variance > 0 else 0.0
            if z < weakest_z:
                weakest, weakest_z = view, z
            if weakest_z < limits.min_z:
                break
        if weakest_z < limits.min_z:
            continue
        is_ordered = patterns.ordered[row]
        max_log_p = limits.max_log_p[1] if is_ordered else limits.max_log_p[0]
        for turn in range(n_views):
            view = (weakest + turn) % n_views  # the likeliest to miss the limit goes first
            compared = tables[view, :n_cells] if view else everyone
            log_p[view] = log_p_stratified(strata.factorials, compared, fitting, np.int64(0))
            if log_p[view] > max_log_p:
                break
        else:
            results[test, LOG_P] = log_p[0]
            results[test, EXCESS] = excess_and_variance(everyone, fitting)[0]
            for view in range(1, n_views - is_ordered):
                if view == 1 or log_p[view] > results[test, LOG_P_ADDED]:
                    results[test, LOG_P_ADDED] = log_p[view]
            if is_ordered:
                results[test, LOG_P_ORDER] = log_p[n_views - 1]
    return results


@kernel
def _write_views(motifs: np.ndarray, ordered: bool, views: Patterns) -> int:
    """Write the pattern, then it less each motif, then it without its order. Return how many."""
    size = 0
    for i in range(MAX_MOTIFS):
        size += motifs[i] != NO_MOTIF
    n_views = 1 + size + ordered
    if size == 1:
        n_views = 1
    elif motifs[0] == motifs[1]:
        n_views = 2  # it makes no difference which copy is left out
    for view in range(n_views):
        views.ordered[view] = ordered and view <= size
        n_written = 0
        for i in range(size):
            if i != view - 1:
                views.motifs[view, n_written] = motifs[i]
                n_written += 1
        views.motifs[view, n_written:] = NO_MOTIF
    return n_views
