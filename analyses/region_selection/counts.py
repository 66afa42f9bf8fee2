"""This module turns signal in any unit back into reads, and finds where there are no data."""

from dataclasses import replace

import numpy as np

from ...data.errors import InputError
from .bins import Bins, without
from .design import column_labels

_SAMPLED_PAIRS = 200_000
_FINEST_STEP = 0.02  # of the noise's unit; a lattice finer than this is only rounding
_READS_MISSED = 30  # an empty stretch that should have held this many reads has no data
_DEEPEST = 300  # reads in a bin; past this, counting is no longer what limits precision
_MOST_SHARED = 0.35  # correlation of the noise in adjacent bins


def as_reads(bins: Bins) -> Bins:
    """Put each column in reads, and leave out the stretches where no track has data."""
    for label, values in zip(column_labels(bins.columns), bins.values.T, strict=True):
        if values.min() == values.max():
            raise InputError(f"The track '{label}' is constant. Remove it.")
    units = np.array([read_unit(values) for values in bins.values.T], np.float32)
    is_missing = lacks_data(bins.values @ (1 / units))
    covered = without(bins, is_missing, "in stretches with no signal in any track")
    return replace(covered, values=np.asfortranarray(covered.values / units))


def _noise(values: np.ndarray, lag: int) -> np.ndarray:
    """Return estimates of the variance over the mean, from pairs of bins this far apart."""
    rows = np.flatnonzero(values[:-lag] + values[lag:])
    rows = rows[:: len(rows) // _SAMPLED_PAIRS + 1]
    left, right = values[rows].astype(float), values[rows + lag].astype(float)
    sums = left + right
    is_ordinary = sums <= np.quantile(sums, 0.8)  # the slopes of peaks are not noise
    return ((left - right) ** 2 / sums)[is_ordinary]


def independence(reads: np.ndarray, size: int) -> float:
    """Return what a bin's evidence counts for, given the reads that it shares with its neighbours.

    Raise if they share most of them, since each read would then look like a domain.
    """
    near, far = _noise(reads, 1), _noise(reads, 2)
    cap = 5 * np.median(far)  # or the edges of many short domains would pass for smoothing
    correlation = 1 - np.minimum(near, cap).mean() / max(np.minimum(far, cap).mean(), 1e-12)
    if correlation > _MOST_SHARED:
        raise InputError(
            f"Neighbouring bins of {size:,} bp repeat each other, so the tracks are"
            " smoothed, have wider steps, or hold peaks. Raise bin_size, or give tracks of reads."
        )
    return 1 / (1 + 2 * max(correlation, 0))


def read_unit(values: np.ndarray) -> float:
    """Return what one read adds to a bin of this track.

    Counts lie on a lattice, however they were scaled. Where smoothing hides it, half of the noise
    between nearby bins is put down to counting, and the model fits the rest as overdispersion.
    """
    positive = values[values > 0]
    positive = positive[:: len(positive) // _SAMPLED_PAIRS + 1].astype(float)
    noise = _noise(values, 2).mean()
    step = _lattice_step(positive)
    unit = step if step > _FINEST_STEP * noise else noise / 2
    return float(max(unit, np.median(positive) / _DEEPEST))


def _lattice_step(values: np.ndarray) -> float:
    """Return the step of which most values are multiples, or 0 if there is none."""
    typical = np.median(values)
    levels, counts = np.unique(np.round(values / typical, 5), return_counts=True)
    common = levels[counts >= counts.max() / 10] * typical
    step = np.diff(common, prepend=0).min()
    if step <= 0:
        return 0
    multiples = values / step
    is_on_lattice = np.abs(multiples - np.round(multiples)) < 0.1
    return step if is_on_lattice.mean() > 0.6 else 0


def lacks_data(reads: np.ndarray) -> np.ndarray:
    """Mark the runs of empty bins that are too long for chance. Shorter ones are background."""
    occupied = np.flatnonzero(reads)
    gaps = np.diff(occupied, prepend=-1, append=len(reads))
    # Nine in ten waiting times are within 2.3 times their mean, whatever the long gaps are.
    mean_gap = max(np.quantile(gaps, 0.9) / 2.3, 1)
    reads_per_bin = np.quantile(reads[occupied], 0.25) / mean_gap
    is_long = (gaps - 1) * reads_per_bin >= _READS_MISSED
    return np.repeat(is_long, gaps)[:-1] & (reads == 0)


def pooled(columns: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Add up weighted counts, on the scale at which the sum's variance is that of a count."""
    depths = np.array([column.mean(dtype=float) for column in columns])
    weights = weights * (weights @ depths) / (weights**2 @ depths)
    total = np.zeros(len(columns[0]), np.float32)
    for column, weight in zip(columns, weights.tolist(), strict=True):
        total += weight * column
    return total
