"""This module finds the best window on a grid, and asks whether searching would find one by chance.

Carriers are the genes that fit the rule at any position. Labels are shuffled among carriers of one
stratum with equally many sites, since a gene with more sites is in more windows.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.work import blocks, parallel_map
from ..numerics.kernels import kernel
from ..numerics.stats import FISHER, TESTS, from_log, log_factorials, log_p_value, permutation_p
from ..numerics.stratified import (
    cells_of,
    count_cells,
    excess_and_variance,
    log_p_stratified,
    stratified_test,
    table_of,
)
from .adjustment import LEFT_OUT
from .site_index import Window

MAX_GRID = 100
_SHUFFLES_PER_JOB = 500


@dataclass(frozen=True)
class Search:
    """A Search holds the p of every window, and what the same search finds in shuffled labels."""

    edges: np.ndarray
    log_p: np.ndarray  # start × end; NaN where a window lacks the support
    best: Window | None
    null: np.ndarray  # the best ln p of each shuffle
    held_out_window: Window | None
    p_held_out: float

    def p_search(self, log_p: float = -np.inf) -> float:
        """Return the corrected p of the best window, or of one with this ln p, chosen by eye.

        The shuffles search only the grid, so no window is credited with more than its best.
        """
        if self.best is None:
            return 1.0
        return float(permutation_p(max(log_p, np.nanmin(self.log_p)), self.null))


class _Grid(NamedTuple):
    """A _Grid holds marks whose sum over a window counts each carrier in it once.

    A site adds 1 to the windows that hold it, and two neighbouring sites of one carrier take 1
    from the windows that hold both.
    """

    carrier: np.ndarray
    last_start: np.ndarray
    first_end: np.ndarray
    weight: np.ndarray
    size: int


class _Windows(NamedTuple):
    """_Windows holds what it takes to test any window, with any number of expressed genes in it."""

    tables: np.ndarray  # start × end × cell: the genes in each window
    everyone: np.ndarray  # the table of all genes
    min_count: int
    test: int
    factorials: np.ndarray


def search_windows(
    gene: np.ndarray,
    value: np.ndarray,
    cells: np.ndarray,
    edges: np.ndarray,
    min_count: int,
    test: str,
    shuffles: int,
    random: np.random.Generator,
) -> Search:
    """Search the grid, in the data and in shuffles of them.

    `gene` and `value` are distinct pairs in ascending order, and `cells` covers all genes.
    """
    is_counted = cells[gene] != LEFT_OUT
    gene, value = gene[is_counted], value[is_counted]
    windows = _tabulate(gene, value, cells, edges, min_count, test)
    log_p = _test_windows(windows)
    best = _best(log_p, edges)
    if best is None:
        return Search(edges, log_p, None, np.empty(0), None, np.nan)
    held_out = _held_out(gene, value, cells, edges, min_count, test, random)
    carriers, n_sites = np.unique(gene, return_counts=True)
    finer_cells = _split_by(cells[carriers], n_sites)
    job = partial(_shuffled_minima, _grid(gene, value, edges), windows, log_p, finer_cells)
    sizes = [rows.stop - rows.start for rows in blocks(shuffles, _SHUFFLES_PER_JOB)]
    null = parallel_map(job, list(zip(sizes, random.spawn(len(sizes)), strict=True)), "Shuffling")
    return Search(edges, log_p, best, np.concatenate(null), *held_out)


def grid_edges(reach: int, step: int) -> np.ndarray:
    """Return edges from 0 to past `reach`, in a multiple of `step` that gives few enough."""
    step *= max(-(-reach // (step * MAX_GRID)), 1)
    return np.arange(0, reach + step, step)


def _grid(gene: np.ndarray, value: np.ndarray, edges: np.ndarray) -> _Grid:
    carrier = np.unique(gene, return_inverse=True)[1]
    last_start, first_end = edges.searchsorted(value, "right") - 1, edges.searchsorted(value)
    pairs = np.flatnonzero(gene[1:] == gene[:-1])
    return _Grid(
        np.append(carrier, carrier[pairs]),
        np.append(last_start, last_start[pairs]),
        np.append(first_end, first_end[pairs + 1]),
        np.repeat(np.array([1, -1], np.int32), [len(gene), len(pairs)]),
        len(edges),
    )


def _tabulate(
    gene: np.ndarray,
    value: np.ndarray,
    cells: np.ndarray,
    edges: np.ndarray,
    min_count: int,
    test: str,
) -> _Windows:
    n_cells = count_cells(cells)
    is_in_cell = cells[np.unique(gene), None] == np.arange(n_cells)
    tables = _count_in_windows(_grid(gene, value, edges), is_in_cell)
    everyone = table_of(cells, n_cells)
    return _Windows(tables, everyone, min_count, TESTS[test], log_factorials(len(cells)))


def _split_by(cells: np.ndarray, n_sites: np.ndarray) -> np.ndarray:
    """Return the cells of finer strata, whose genes have equally many sites too."""
    strata = np.unique(n_sites * 128 + cells // 2, return_inverse=True)[1]
    return cells_of(strata, cells % 2)


def _best(log_p: np.ndarray, edges: np.ndarray) -> Window | None:
    """Return the window with the smallest p, and among equals the narrowest."""
    if np.isnan(log_p).all():
        return None
    starts, ends = np.nonzero(log_p == np.nanmin(log_p))
    narrowest = (ends - starts).argmin()
    return int(edges[starts[narrowest]]), int(edges[ends[narrowest]])


def _held_out(
    gene: np.ndarray,
    value: np.ndarray,
    cells: np.ndarray,
    edges: np.ndarray,
    min_count: int,
    test: str,
    random: np.random.Generator,
) -> tuple[Window | None, float]:
    """Choose the window on half of the genes, and test it among the other half's carriers."""
    n_sites = np.bincount(gene, minlength=len(cells))
    chooses = np.zeros(len(cells), dtype=bool)
    chooses[np.lexsort((random.random(len(cells)), cells, n_sites > 0))[::2]] = True
    kept = chooses[gene]
    half = (np.cumsum(chooses) - 1)[gene[kept]]
    windows = _tabulate(half, value[kept], cells[chooses], edges, -(-min_count // 2), test)
    window = _best(_test_windows(windows), edges)
    if window is None:
        return None, np.nan
    is_inside = np.zeros(len(cells), dtype=bool)
    is_inside[gene[(value >= window[0]) & (value <= window[1])]] = True
    tested = ~chooses & (n_sites > 0)
    log_p, _excess = stratified_test(_split_by(cells[tested], n_sites[tested]), is_inside[tested])
    return window, float(from_log(log_p))


def _shuffled_minima(
    grid: _Grid,
    windows: _Windows,
    log_p: np.ndarray,
    cells: np.ndarray,
    job: tuple[int, np.random.Generator],
) -> np.ndarray:
    """Shuffle the carriers' labels within their strata, and return each shuffle's best ln p."""
    n_shuffles, random = job
    shuffled = np.tile(cells % 2 == 1, (n_shuffles, 1))
    for stratum in np.unique(cells // 2):
        members = np.flatnonzero(cells // 2 == stratum)
        shuffled[:, members] = random.permuted(shuffled[:, members], axis=1)
    return _least_log_p(windows, log_p, _count_in_windows(grid, np.ascontiguousarray(shuffled.T)))


@kernel
def _count_in_windows(grid: _Grid, is_member: np.ndarray) -> np.ndarray:
    """Given carrier × set, count each set's carriers in each window, as start × end × set."""
    n_sets = is_member.shape[1]
    counts = np.zeros((grid.size + 1, grid.size, n_sets), np.int32)
    for mark, carrier in enumerate(grid.carrier):
        total, members = counts[grid.last_start[mark], grid.first_end[mark]], is_member[carrier]
        weight = grid.weight[mark]
        for i in range(n_sets):
            total[i] += weight * members[i]
    in_row = np.empty(n_sets, np.int32)
    for start in range(grid.size - 1, -1, -1):
        in_row[:] = 0
        for end in range(start, grid.size):
            total, narrower = counts[start, end], counts[start + 1, end]
            for i in range(n_sets):
                in_row[i] += total[i]
                total[i] = in_row[i] + narrower[i]
    return counts


@kernel
def _log_p_of(windows: _Windows, start: int, end: int, n_more: int) -> float:
    """Return a window's ln p, had it `n_more` further expressed genes. If it is depleted, 0."""
    everyone, inside = windows.everyone, windows.tables[start, end]
    if excess_and_variance(everyone, inside)[0] + n_more <= 1e-9:
        return 0.0
    if windows.test == FISHER:
        return log_p_stratified(windows.factorials, everyone, inside, n_more)
    counts = everyone.sum(), inside.sum(), everyone[1::2].sum(), inside[1::2].sum() + n_more
    return log_p_value(windows.test, windows.factorials, *counts)


@kernel
def _test_windows(windows: _Windows) -> np.ndarray:
    size = windows.tables.shape[1]
    log_p = np.full((size, size), np.nan)
    for start in range(size):
        for end in range(start, size):
            if windows.tables[start, end, 1::2].sum() >= windows.min_count:
                log_p[start, end] = _log_p_of(windows, start, end, np.int64(0))
    return log_p


@kernel
def _least_log_p(windows: _Windows, log_p: np.ndarray, n_both: np.ndarray) -> np.ndarray:
    """Return the least ln p over all windows for each shuffle, given its counts in them.

    A window's p falls as its count rises. So its counts are tested from the highest down, and only
    for as long as the last p could still be the best of some shuffle.
    """
    size, minima = windows.tables.shape[1], np.zeros(n_both.shape[2])
    for width in range(size - 1, -1, -1):
        for start in range(size - width):
            end = start + width
            counts, observed = n_both[start, end], windows.tables[start, end, 1::2].sum()
            last_count, last_log_p = np.int32(1 << 30), -np.inf
            while True:
                count = np.int32(-1)
                for i in range(len(counts)):
                    is_open = (counts[i] < last_count) & (minima[i] > last_log_p)
                    count = max(count, counts[i] if is_open else np.int32(-1))
                if count < windows.min_count:
                    break
                if count < observed < last_count:  # the data's own p is a bound that costs nothing
                    count = np.int32(observed)
                last_count, last_log_p = count, log_p[start, end]
                if count != observed:
                    last_log_p = _log_p_of(windows, start, end, count - observed)
                for i in range(len(counts)):
                    minima[i] = min(minima[i], last_log_p if counts[i] == count else 0.0)
    return minima
