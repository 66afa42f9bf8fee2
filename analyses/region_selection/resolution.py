"""This module chooses a bin size that is wide enough for sparse counts and weak, broad domains."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...data.errors import InputError
from ..core.work import parallel_map
from .bins import Bins, without_empty
from .decomposition import choose_component, decompose, project
from .design import build_design
from .null import fit_null

FACTORS = (1, 2, 5, 10, 25, 50, 100)  # by which the finest bins may be widened
# These two are reads in a typical bin, over all tracks.
FEWEST_READS = 12  # below this, the fit breaks
ENOUGH_READS = 30  # from this, the counts are near enough to Gaussian for the stated FDR
_FEWEST_WIDENED_BINS = 300
_SAMPLED_BINS = 50_000
_FDR = 0.01  # of the selections by which sizes are compared
_NEARLY_ALL_SIGNAL = 0.93
_LAGS = (3, 4, 6, 10, 15, 20, 30, 50, 75, 100, 200)


def typical_reads(bins: Bins) -> float:
    """Estimate the number of reads in a typical bin, over all tracks.

    It is told from how often values are tied, as if they were Poisson, so that units do not matter.
    """
    values = bins.values[:: len(bins) // _SAMPLED_BINS + 1]
    values = values[values.any(axis=1)]
    if not len(values):
        return 0
    n_at_mode = np.array([np.unique(column, return_counts=True)[1].max() for column in values.T])
    share = n_at_mode / len(values)
    # A Poisson's mode has the share exp(−λ) if λ is below 1, and otherwise about 1 / √(2πλ).
    reads = np.where(share > 1 / np.e, -np.log(share), 1 / (2 * np.pi * share**2))
    return float(reads.sum())


def at_resolution(finest: Bins, bin_size: int | None, control: str | None) -> Bins:
    """Widen the bins as far as the data need, unless their size is set, and drop the empty ones."""
    may_widen = bin_size is None and finest.is_placed
    size = _size_for_sparse_counts(finest, control, may_widen)
    if not may_widen:
        return without_empty(finest)
    reason = "narrower ones hold too few reads"
    sizes = [candidate for candidate in _candidate_sizes(finest) if candidate >= size]
    broad_size = _size_for_broad_domains(without_empty(finest), control, sizes)
    if broad_size > size:
        reason = "the signal is in weak, broad domains"
    notices = finest.notices
    if broad_size > finest.size:
        notices += (f"The bins are widened to {broad_size:,} bp, because {reason}.",)
    return without_empty(replace(finest.widened(broad_size), notices=notices))


def _candidate_sizes(finest: Bins) -> list[int]:
    """List the sizes that leave enough bins, from the finest up."""
    factors = [factor for factor in FACTORS if len(finest) >= _FEWEST_WIDENED_BINS * factor]
    return [finest.size * factor for factor in factors or [1]]


def _size_for_sparse_counts(finest: Bins, control: str | None, may_widen: bool) -> int:
    """Return the narrowest size whose bins hold enough reads. Raise if it cannot be had."""
    reads = typical_reads(finest)
    if reads >= (ENOUGH_READS if may_widen else FEWEST_READS):
        return finest.size
    decompose(finest, build_design(finest.columns, control))  # a constant track has its own message
    size = _narrowest_size_with_reads(finest)
    if size is None:
        remedy = "Use wider bins or deeper tracks of reads, not peaks."
    elif may_widen:
        return size
    else:
        remedy = f"Set bin_size to {size}, or leave it unset."
    raise InputError(
        "The counts are too sparse and tied for a Gaussian fit: a typical bin has"
        f" about {reads:.1f} reads in all. {remedy}"
    )


def _narrowest_size_with_reads(finest: Bins) -> int | None:
    """Return the first size that gives `ENOUGH_READS`, or failing that `FEWEST_READS`, if any."""
    if not finest.is_placed:
        return None
    reads_by_size = {size: typical_reads(finest.widened(size)) for size in _candidate_sizes(finest)}
    for needed in (ENOUGH_READS, FEWEST_READS):
        for size, reads in reads_by_size.items():
            if reads >= needed:
                return size
    return None


def _size_for_broad_domains(bins: Bins, control: str | None, sizes: list[int]) -> int:
    """Return the narrowest of these sizes whose selection holds nearly as much signal as any.

    Sizes stop at half the distance over which the autocorrelation halves, or peaks would smear.
    """
    design = build_design(bins.columns, control)
    decomposition = decompose(bins, design)
    component = choose_component(decomposition, design, None, None, None)
    scores = project(bins, design, decomposition, component)
    widest = _correlation_length(scores) * bins.size / 2
    sizes = [sizes[0]] + [size for size in sizes[1:] if size <= widest]
    if len(sizes) == 1:
        return sizes[0]
    first_rows = [bins.first_rows(size) for size in sizes]
    signals = parallel_map(partial(_selected_signal, scores), first_rows, "Choosing the bin size")
    is_enough = np.array(signals) >= _NEARLY_ALL_SIGNAL * max(signals)
    return sizes[int(is_enough.argmax())]


def _selected_signal(scores: np.ndarray, first_rows: np.ndarray) -> float:
    """Select among the wider bins that start at these rows, and sum the signal that they hold."""
    n_merged = np.diff(first_rows, append=len(scores))
    null = fit_null(np.add.reduceat(scores, first_rows) / n_merged)
    rows = null.farthest_rows(null.n_selected(null.sigma, _FDR))
    return float(np.abs(null.scores[rows] - null.centre) @ n_merged[rows])


def _correlation_length(scores: np.ndarray) -> int:
    """Return the lag, in bins, at which the autocorrelation has halved, or 0 if there is none.

    It is measured from lag 2, which a narrow peak's neighbours do not reach.
    """
    low, high = np.percentile(scores[:: len(scores) // _SAMPLED_BINS + 1], [1, 99])
    clipped = np.clip(scores, low, high)
    clipped -= clipped.mean()

    def correlation(lag: int) -> float:
        return float(clipped[lag:] @ clipped[:-lag] / (clipped @ clipped))

    nearest = correlation(2)
    if nearest < 4 / np.sqrt(len(scores)):  # within four standard errors of 0
        return 0
    lags = [lag for lag in _LAGS if lag < len(scores)]
    return next((lag for lag in lags if correlation(lag) < nearest / 2), lags[-1])
