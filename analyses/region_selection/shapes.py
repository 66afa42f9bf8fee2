"""This module weighs where in a bin its reads lie, so that a peak narrower than a bin can count.

Given their number, a bin's reads fall into its slices as a Dirichlet-multinomial, which may be
anything from even to piled up in one. How often each degree occurs is learnt from the data, apart
for the background and for the high state. Where the two are alike, the shape decides nothing.
"""

from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import gammaln

from ...data.intervals.windows import tiles
from ..core.track_set import SLICES, USUAL_BIN, TrackSet, read_means
from ..core.work import CORES, blocks
from .bins import Bins
from .design import Roles

_NARROWEST_SLICE = 100  # bp; narrower ones would only divide single fragments
_EVENNESS = 4.0 ** np.arange(-1, 5)  # the Dirichlet's parameter for each slice
_SAMPLED_BINS = 20_000
_EM_STEPS = 100
_BLOCK_ROWS = 1 << 16


def read_slices(
    tracks: TrackSet | None, bins: Bins, roles: Roles, bin_size: int | None, shuffle: bool
) -> np.ndarray | None:
    """Return the signals' summed reads as bin × slice, or None if their places are not known.

    The short bin at a chromosome's end is left empty, and so has no shape.
    """
    width, remainder = divmod(bin_size or USUAL_BIN, SLICES)
    if tracks is None or shuffle or remainder or width < _NARROWEST_SLICE:
        return None
    if roles.design.control is not None:  # conditions are compared by whole bins
        return None
    windows = tiles(tracks.reach, width)
    slices = np.zeros((len(bins), SLICES), np.float32)
    for columns in batched(roles.signals, CORES, strict=False):  # all at once may not fit in memory
        chosen = [tracks.tracks[column] for column in columns]
        all_means = read_means(tracks.where(chosen.__contains__), windows)
        for column, means in zip(columns, all_means, strict=True):
            for block in blocks(len(bins), _BLOCK_ROWS):
                is_whole = bins.end[block] - bins.start[block] == width * SLICES
                rows = block.start + np.flatnonzero(is_whole)
                first = windows.first[bins.chrom[rows]] + bins.start[rows] // width
                parts = np.maximum(sliding_window_view(means, SLICES)[first], 0)
                shares = parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-30)
                slices[rows] += shares * bins.values[rows, column, None]
    return slices


class Shapes(NamedTuple):
    """Shapes holds what the places of the reads say of each bin."""

    odds: np.ndarray  # how much likelier they are in the high state than outside it
    height: np.ndarray  # in that state, the expected level of the highest slice over the bin's


def weigh_shapes(slices: np.ndarray, high: np.ndarray, rows: np.ndarray) -> Shapes:
    """Weigh the shapes of the bins in these rows.

    `high` is each bin's chance of the high state by its number of reads. It is not fitted again, so
    piles of reads that are all over the background, as PCR leaves them, stay the background's.
    """
    in_high, in_background = _mixture(slices, high), _mixture(slices, 1 - high)
    # As much unevenness as the background has is noise, and only the rest is a peak's shape.
    variances = 1 / (SLICES * _EVENNESS + 1)
    reliability = max(1 - (in_background @ variances) / (in_high @ variances), 0)
    shapes = Shapes(np.empty(len(rows)), np.empty(len(rows)))
    for block in blocks(len(rows), _BLOCK_ROWS):
        reads = slices[rows[block]]
        likelihood = _likelihood(reads)
        highest, mean = reads.max(axis=1, keepdims=True), reads.mean(axis=1, keepdims=True)
        heights = ((highest + _EVENNESS) / (mean + _EVENNESS)) ** reliability
        shapes.odds[block] = (likelihood @ in_high) / (likelihood @ in_background)
        shapes.height[block] = ((likelihood * heights) @ in_high) / (likelihood @ in_high)
    return shapes


def summit_shares(slices: np.ndarray, starts_stretch: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return how far along each of these bins the reads around its highest slice balance."""
    is_last = np.append(starts_stretch[1:], True)
    before = np.where(starts_stretch[rows], 0, slices[rows - 1, -1])
    after = np.where(is_last[rows], 0, slices[(rows + 1) % len(slices), 0])
    reads = np.column_stack([before, slices[rows], after])
    highest = slices[rows].argmax(axis=1)
    left, top, right = np.take_along_axis(reads, highest[:, None] + np.arange(3), axis=1).T
    shares = (highest + 0.5 + (right - left) / np.maximum(left + top + right, 1e-12)) / SLICES
    return np.where(top > 0, shares, 0.5)


def _mixture(slices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fit the share of each evenness by EM, on bins that are sampled evenly by their weights."""
    running = np.cumsum(weights, dtype=float)
    n_bins = min(int(running[-1]), _SAMPLED_BINS)
    rows = running.searchsorted((np.arange(n_bins) + 0.5) * running[-1] / max(n_bins, 1))
    likelihood = _likelihood(slices[rows])
    shares = np.full(len(_EVENNESS), 1 / len(_EVENNESS))
    for _ in range(_EM_STEPS):
        counts = shares * (likelihood.T @ (1 / (likelihood @ shares))) + 1  # none is impossible
        shares = counts / counts.sum()
    return shares


def _likelihood(slices: np.ndarray) -> np.ndarray:
    """Return the likelihood of each bin's shape as bin × evenness, in any unit for each bin."""
    reads = slices.astype(float)[:, :, None]
    logs = (gammaln(reads + _EVENNESS) - gammaln(_EVENNESS)).sum(axis=1)
    logs -= gammaln(reads.sum(axis=1) + SLICES * _EVENNESS) - gammaln(SLICES * _EVENNESS)
    return np.exp(logs - logs.max(axis=1, keepdims=True))
