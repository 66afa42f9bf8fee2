"""This module puts the reads of two conditions on one footing, so that equal means unchanged."""

import numpy as np

from .counts import pooled

_PEAK_FOLD = 3  # over the background
_FEWEST_PEAK_BINS = 20
_STRONGEST_SHARE = 0.02  # of the bins, in which counting hides least of the replicates' variation
_LAGS = 5  # over which that variation is followed along the genome
# Without replicates, each side is taken to vary by 20% over three bins together.
_ASSUMED_VARIANCE = 2 * 0.2**2 * 3


def balanced_sides(columns: list[np.ndarray], weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Pool the columns of positive and of negative weight, into reads that split evenly by chance.

    The third array has each bin's dispersion. Once the reads are divided by it, counting alone
    explains how much replicates differ.
    """
    masks = (weights > 0, weights < 0)
    sides = [[columns[i] for i in np.flatnonzero(mask)] for mask in masks]
    first, second = (
        pooled(side, np.abs(weights[mask])) for side, mask in zip(sides, masks, strict=True)
    )
    odds = _expected_odds(first, second)
    first, second = 2 * first / (1 + odds), 2 * second * odds / (1 + odds)
    total = first + second
    dispersion = 1 + total * _biological_variance(sides, total) / 4
    return first, second, dispersion


def _expected_odds(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the ratio of the two sides that each bin would have if nothing had changed.

    In the background it is that of the depths. In peaks it also depends on how well each
    immunoprecipitation worked, which is told from the peaks that both sides have.
    """
    # A bin's own reads must not decide whether it is background, or the depths would be biased.
    nearby = np.convolve(first / first.mean() + second / second.mean(), [1, 1, 0, 1, 1], "same")
    is_plain = nearby <= np.median(nearby)
    depths = [max(float(side[is_plain].mean()), 1e-3) for side in (first, second)]
    excess = [side / depth - 1 for side, depth in zip((first, second), depths, strict=True)]
    lowest_peak = _PEAK_FOLD - 1 + 4 / min(depths) ** 0.5
    is_shared = np.minimum(*excess) > lowest_peak
    efficiency = 1.0
    if is_shared.sum() >= _FEWEST_PEAK_BINS:
        above, below = (side[is_shared] for side in excess)
        is_strong = above * below >= np.median(above * below)  # the cut-off does not bias these
        efficiency = float(np.median((above / below)[is_strong])) ** 0.5
    common = np.maximum(np.minimum(excess[0] / efficiency, excess[1] * efficiency), 0)
    return depths[0] / depths[1] * (1 + common * efficiency) / (1 + common / efficiency)


def _biological_variance(sides: list[list[np.ndarray]], total: np.ndarray) -> float:
    """Return the variance of the log ratio that is not due to counting.

    A whole peak varies together, so the covariances of nearby bins are added to it.
    """
    rows = np.flatnonzero(total >= np.quantile(total, 1 - _STRONGEST_SHARE))
    excess = degrees = 0.0
    for side in sides:
        reads = np.array([column[rows] for column in side], float) + 0.5
        logs = np.log(reads)
        logs -= logs.mean(axis=0)
        logs -= logs.mean(axis=1, keepdims=True)
        excess += (logs**2).sum() - (1 / reads).sum() * (1 - 1 / len(side))
        for lag in range(1, _LAGS + 1):
            is_near = rows[lag:] - rows[:-lag] <= _LAGS
            excess += 2 * (logs[:, lag:] * logs[:, :-lag])[:, is_near].sum()
        degrees += len(rows) * (len(side) - 1)
    if not degrees:
        return _ASSUMED_VARIANCE
    return max(excess / degrees, 0) * sum(1 / len(side) for side in sides)
