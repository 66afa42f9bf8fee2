"""This module finds the narrow piles of reads that one replicate has and the others lack.

PCR leaves such piles, and a track of signal no longer shows that their reads are copies.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

_HIGH = 3.5  # SDs over a track's background
_WIDEST = 2  # bins, since a pile may lie across an edge
_APART = 2.5  # SDs between a track and the others, which are then deep enough to contradict it
_LEAST_FOLD = 2  # between them, since deep replicates differ by more than counting explains
_CUTS = np.linspace(0, 3, 13)  # SDs over their background, up to which the others may lack a pile
_READS_IN_A_WINDOW = 100  # over which the first guess at the background is taken


def background_depth(reads: np.ndarray, level: np.ndarray) -> float:
    """Return the reads in a bin of background, roughly, even if half of the genome is enriched."""
    width = min(max(int(_READS_IN_A_WINDOW / reads.mean()), 25), len(reads) // 4)
    without_peaks = np.minimum(reads, 2 * np.quantile(reads, 0.9) + 1)
    ratios = uniform_filter1d(without_peaks, width) / uniform_filter1d(level, width)
    return max(float(np.quantile(ratios, 0.35)), 0.02 * float(reads.mean()))


def without_piles(replicates: list[np.ndarray], level: np.ndarray) -> tuple[list[np.ndarray], int]:
    """Lower each replicate's own piles to its background. Return the reads, and the bins' count."""
    if len(replicates) == 1:
        return replicates, 0
    depths = [background_depth(reads, level) for reads in replicates]
    total = sum(replicates[1:], replicates[0])
    cleaned, n_bins = [], 0
    for reads, depth in zip(replicates, depths, strict=True):
        rows = _narrow_rises(reads, level * np.float32(depth))
        others, other_depth = total[rows] - reads[rows], sum(depths) - depth
        ratio = other_depth / depth
        own = reads[rows] * ratio  # at the others' depth
        is_apart = _sds_above(own, others) > _APART * np.sqrt(1 + ratio)
        is_apart &= own > _LEAST_FOLD * others
        support = _sds_above(others, level[rows] * other_depth)
        rows = rows[(support <= _cut(support)) & is_apart]
        reads = reads.copy()
        reads[rows] = level[rows] * depth
        cleaned.append(reads)
        n_bins += len(rows)
    return cleaned, n_bins


def _narrow_rises(reads: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return the rows of the high bins that lie in short runs."""
    rows = np.flatnonzero(_sds_above(reads, background) > _HIGH)
    run = np.cumsum(np.diff(rows, prepend=-2) > 1)
    return rows[np.bincount(run)[run] <= _WIDEST]


def _cut(support: np.ndarray) -> float:
    """Return the support up to which a rise is likelier a pile than a peak.

    At a pile, the other tracks are as often above their background as below it. So the rises below
    tell how many of those above are piles. Where there are none, weak support is enough for a peak.
    """
    n_above = ((support > 0) & (support <= _CUTS[:, None])).sum(axis=1)
    n_mirrored = ((support < 0) & (support >= -_CUTS[:, None])).sum(axis=1)
    return float(_CUTS[np.argmax(2 * n_mirrored - n_above)])


def _sds_above(reads: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return 2 * (np.sqrt(reads + 3 / 8) - np.sqrt(expected + 3 / 8))
