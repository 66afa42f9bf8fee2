"""The best window on a grid, and whether it is better than searching finds by chance.

Carriers are the genes that fit the rule at any position. Labels are shuffled among carriers with
equally many sites: a gene with more sites is in more windows, and may be expressed for that alone.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.work import blocks, parallel_map
from ..numerics.kernels import kernel
from ..numerics.stats import TESTS, log_factorials, log_p_value, permutation_p, stratified_fisher
from .site_index import Window

MAX_GRID = 100
_SHUFFLES_PER_JOB = 125


@dataclass(frozen=True)
class Search:
    edges: np.ndarray
    log_p: np.ndarray  # start × end; NaN where a window lacks the support
    best: Window | None
    null: np.ndarray  # the best ln p of each shuffle
    held_out_window: Window | None
    p_held_out: float

    def p_search(self, log_p: float = -np.inf) -> float:
        """For the best window, or for one with this ln p that was chosen by eye.

        The shuffles search only the grid, so no window is credited with more than its best.
        """
        if self.best is None:
            return 1.0
        return float(permutation_p(max(log_p, np.nanmin(self.log_p)), self.null))


class _Grid(NamedTuple):
    """Marks whose sum over a window counts each carrier in it once.

    A site adds 1 to the windows that hold it, and two neighbouring sites of one carrier take 1
    from the windows that hold both.
    """

    carrier: np.ndarray
    last_start: np.ndarray
    first_end: np.ndarray
    weight: np.ndarray
    size: int


def search_windows(
    gene: np.ndarray,
    value: np.ndarray,
    expressed: np.ndarray,
    edges: np.ndarray,
    least: int,
    test: str,
    shuffles: int,
    random: np.random.Generator,
) -> Search:
    """`gene` and `value` are distinct pairs in ascending order; `expressed` is for all genes."""
    log_p = _map(gene, value, expressed, edges, least, test)
    best = _best(log_p, edges)
    if best is None:
        return Search(edges, log_p, None, np.empty(0), None, np.nan)
    held_out = _held_out(gene, value, expressed, edges, least, test, random)
    carriers, n_sites = np.unique(gene, return_counts=True)
    job = partial(
        _shuffled_minima,
        _grid(gene, value, edges),
        expressed[carriers],
        n_sites,
        (len(expressed), int(expressed.sum()), least, TESTS[test]),
    )
    sizes = [rows.stop - rows.start for rows in blocks(shuffles, _SHUFFLES_PER_JOB)]
    null = parallel_map(job, list(zip(sizes, random.spawn(len(sizes)), strict=True)), "Shuffling")
    return Search(edges, log_p, best, np.concatenate(null), *held_out)


def grid_edges(reach: int, step: int) -> np.ndarray:
    """From 0 to past `reach`, in multiples of `step` that give at most `MAX_GRID` steps."""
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
        np.repeat([1, -1], [len(gene), len(pairs)]),
        len(edges),
    )


def _map(
    gene: np.ndarray,
    value: np.ndarray,
    expressed: np.ndarray,
    edges: np.ndarray,
    least: int,
    test: str,
) -> np.ndarray:
    margins = (len(expressed), int(expressed.sum()), least, TESTS[test])
    labels = expressed[np.unique(gene)][None]
    return _search(_grid(gene, value, edges), labels, margins)[1]


def _best(log_p: np.ndarray, edges: np.ndarray) -> Window | None:
    """Among equals, the narrowest."""
    if np.isnan(log_p).all():
        return None
    starts, ends = np.nonzero(log_p == np.nanmin(log_p))
    narrowest = (ends - starts).argmin()
    return int(edges[starts[narrowest]]), int(edges[ends[narrowest]])


def _held_out(
    gene: np.ndarray,
    value: np.ndarray,
    expressed: np.ndarray,
    edges: np.ndarray,
    least: int,
    test: str,
    random: np.random.Generator,
) -> tuple[Window | None, float]:
    """Choose the window on half of the genes, and test it among the other half's carriers."""
    n_sites = np.bincount(gene, minlength=len(expressed))
    chooses = np.zeros(len(expressed), dtype=bool)
    chooses[np.lexsort((random.random(len(expressed)), expressed, n_sites > 0))[::2]] = True
    kept = chooses[gene]
    half = (np.cumsum(chooses) - 1)[gene[kept]]
    window = _best(_map(half, value[kept], expressed[chooses], edges, -(-least // 2), test), edges)
    if window is None:
        return None, np.nan
    is_inside = np.zeros(len(expressed), dtype=bool)
    is_inside[gene[(value >= window[0]) & (value <= window[1])]] = True
    tested = ~chooses & (n_sites > 0)
    return window, stratified_fisher(n_sites[tested], is_inside[tested], expressed[tested])


def _shuffled_minima(
    grid: _Grid,
    labels: np.ndarray,
    strata: np.ndarray,
    margins: tuple[int, int, int, int],
    job: tuple[int, np.random.Generator],
) -> np.ndarray:
    count, random = job
    shuffled = np.tile(labels, (count, 1))
    for stratum in np.unique(strata):
        members = strata == stratum
        shuffled[:, members] = random.permuted(shuffled[:, members], axis=1)
    return _search(grid, shuffled, margins)[0]


@kernel
def _count_windows(grid: _Grid, counted: np.ndarray, counts: np.ndarray) -> None:
    counts[:] = 0
    for i, carrier in enumerate(grid.carrier):
        counts[grid.last_start[i], grid.first_end[i]] += grid.weight[i] * counted[carrier]
    for start in range(grid.size - 1, -1, -1):
        in_row = 0
        for end in range(start, grid.size):
            in_row += counts[start, end]
            counts[start, end] = in_row + counts[start + 1, end]


def _search(
    grid: _Grid, labels: np.ndarray, margins: tuple[int, int, int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The best ln p for each row of `labels`, and the last row's ln p of every window."""
    counts = np.empty((2, grid.size + 1, grid.size), np.int64)
    _count_windows(grid, np.ones(labels.shape[1], bool), counts[0])
    # Few tables occur, and again and again. Each is kept as ln p − 1, so that 0 means unknown.
    size_ranks = np.cumsum(np.bincount(counts[0].ravel()) > 0) - 1
    known = np.zeros((size_ranks[-1] + 1, labels[0].sum() + 1))
    minima, log_p = np.zeros(len(labels)), np.full((grid.size, grid.size), np.nan)
    factorials = log_factorials(margins[0])
    _test_windows(grid, labels, margins, factorials, counts, size_ranks, known, minima, log_p)
    return minima, log_p


@kernel
def _test_windows(
    grid: _Grid,
    labels: np.ndarray,
    margins: tuple[int, int, int, int],
    factorials: np.ndarray,
    counts: np.ndarray,
    size_ranks: np.ndarray,
    known: np.ndarray,
    minima: np.ndarray,
    log_p: np.ndarray,
) -> None:
    (n, n_consequent, least, test), inside, both = margins, counts[0], counts[1]
    for row in range(len(labels)):
        _count_windows(grid, labels[row], both)
        for start in range(grid.size):
            for end in range(start, grid.size):
                n_inside, n_both = inside[start, end], both[start, end]
                if n_both < least:
                    continue
                rank = size_ranks[n_inside]
                if known[rank, n_both] == 0:
                    known[rank, n_both] = -1
                    if n_both * n > n_inside * n_consequent:  # chi-square also sees depletion
                        table = (n, n_inside, n_consequent, n_both)
                        known[rank, n_both] += log_p_value(test, factorials, *table)
                minima[row] = min(minima[row], known[rank, n_both] + 1)
                if row == len(labels) - 1:
                    log_p[start, end] = known[rank, n_both] + 1
