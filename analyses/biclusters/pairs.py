"""This module compares every pair of loci in each mark, and keeps a bit for those that cohere.

Pairs are held as a lower triangle: a locus's row has the loci before it, padded to a multiple of
64, and the rows lie end to end. What the padding holds means nothing.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy import uint64

from ...data.budget import reserve_memory
from ...data.errors import InputError
from ..core.work import parallel_map, tracked
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.vectors import FLOAT_LANES as _LANES
from ..numerics.vectors import aligned_zeros, repeated, store
from .similarity import best_lags, in_vectors

MAX_PAIRS = 20_000_000_000  # of all marks together; their bits take 2.5 GB
MAX_KEPT_LEVELS = 1_000_000_000
LEVELS = 200  # similarities are bytes, in steps of 1 / LEVELS
WORDS_PER_READ = 8  # a triangle is padded by so many, which lets a vector start in its last row
_PAIRS_PER_JOB = 1 << 23
_TOLERANCE = 1e-6  # of float32, so that equal signals reach 1
_LOCI_IN_CACHE = 256


@dataclass(frozen=True)
class BetweenLoci:
    """Holds the similarities between loci, so that a new alpha needs no new comparison.

    Where they would take too much memory, it holds only the signals that they come from.
    """

    levels: list[np.ndarray] | None  # a triangle for each mark
    first: np.ndarray  # where each locus's row starts
    signals: np.ndarray


class Pairs(NamedTuple):
    """Holds a bit for each pair of loci in each mark, which is set if the two cohere."""

    words: np.ndarray  # mark × word of its triangle
    first: np.ndarray  # the word where each locus's row starts


def between_loci(signals: np.ndarray) -> BetweenLoci:
    """Compare every pair of loci in each mark, if there is room to keep the similarities."""
    n_marks, _, n_loci = signals.shape
    first = np.append(0, np.cumsum((np.arange(n_loci) // 64 + 1) * 64))
    n_pairs = n_marks * first[-1]
    if n_pairs > MAX_PAIRS:
        max_loci = int(np.sqrt(2 * MAX_PAIRS / n_marks)) - 64
        raise InputError(
            f"{n_loci:,} loci are too many for {n_marks} marks; the limit is {max_loci:,}. Keep"
            " the strongest loci, raise min_tss_distance, or pick fewer marks."
        )
    if n_pairs > MAX_KEPT_LEVELS:
        return BetweenLoci(None, first, signals)
    reserve_memory(n_pairs)
    job = partial(_levels, first, range(n_loci))
    return BetweenLoci(parallel_map(job, list(signals), "Comparing loci"), first, signals)


def coherent_pairs(between: BetweenLoci, alpha: float) -> Pairs:
    """Find the pairs of loci whose similarity is at least alpha."""
    first, signals = between.first, between.signals
    n_words = first[-1] // 64
    reserve_memory(8 * (len(signals) + 1) * n_words)
    words = np.zeros((len(signals), n_words + WORDS_PER_READ), np.uint64)
    # A job starts at a multiple of 64 loci, so that no vector of them lies in two jobs.
    starts = first.searchsorted(np.arange(0, first[-1], _PAIRS_PER_JOB), "right") - 1
    edges = [*np.unique(starts // 64 * 64).tolist(), signals.shape[2]]
    jobs = [range(*ends) for ends in pairwise(edges)]
    task = "Comparing loci" if between.levels is None else None
    for mark in tracked(range(len(signals)), task):
        if between.levels is None:
            parts = parallel_map(partial(_compared, first, signals[mark], alpha), jobs)
        else:
            levels = between.levels[mark]
            parts = [
                _flags(
                    levels[first[rows.start] : first[rows.stop]], first, rows, signals[mark], alpha
                )
                for rows in jobs
            ]
        np.concatenate(parts, out=words[mark, :n_words])
    return Pairs(words, first // 64)


def _compared(first: np.ndarray, signal: np.ndarray, alpha: float, rows: range) -> np.ndarray:
    """Compare the pairs in these rows of one mark's triangle, and return only their bits."""
    return _flags(_levels(first, rows, signal), first, rows, signal, alpha)


def _levels(first: np.ndarray, rows: range, signal: np.ndarray) -> np.ndarray:
    """Return these rows of one mark's similarities, from its signal of position × locus."""
    levels = np.zeros(first[rows.stop] - first[rows.start], np.uint8)
    vectors = in_vectors(signal[None, :, : rows.stop])[:, 0]
    four_loci = aligned_zeros((4, len(signal), _LANES), np.float32)
    best = aligned_zeros((4, 2 * _LANES), np.float32)
    starts = first[: rows.stop] - first[rows.start]
    _fill_levels(vectors, four_loci, best, starts, rows.start, levels)
    return levels


@kernel(**WITHOUT_ALLOCATION)
def _fill_levels(
    vectors: np.ndarray,
    four_loci: np.ndarray,
    best: np.ndarray,
    starts: np.ndarray,
    first_row: int,
    levels: np.ndarray,
) -> None:
    """Compare the loci from `first_row` on with one block at a time, which stays in the cache.

    `four_loci` and `best` are working space. The first holds four signals, repeated in every lane.
    """
    n_bins = vectors.shape[1]
    n_loci = len(starts)
    for block in range(0, n_loci, _LOCI_IN_CACHE):
        for rows in range(max(block, first_row), n_loci, 4):
            for row in range(4):
                for i in range(n_bins):
                    value = vectors[rows // _LANES, i, rows % _LANES + row]
                    store(four_loci, (row * n_bins + i) * _LANES, repeated(value, _LANES))
            for columns in range(block, min(block + _LOCI_IN_CACHE, rows + 4), 2 * _LANES):
                best_lags(four_loci, vectors[columns // _LANES :], n_bins, best)
                for row in range(min(4, n_loci - rows)):
                    at = uint64(starts[rows + row] + columns)
                    for j in range(uint64(2 * _LANES)):
                        level = (best[row, j] + np.float32(_TOLERANCE)) * np.float32(LEVELS)
                        levels[at + j] = np.int32(level)


def _flags(
    levels: np.ndarray, first: np.ndarray, rows: range, signal: np.ndarray, alpha: float
) -> np.ndarray:
    """Turn the similarities of these rows into words of bits, set where they reach alpha."""
    level = round(alpha * LEVELS)
    is_exact = abs(alpha * LEVELS - level) < 1e-9
    if not is_exact:
        level = int(alpha * LEVELS) + 1
    flags = np.packbits(levels >= level, bitorder="little")
    if not is_exact:  # the few pairs in the step that holds alpha are computed again
        places = np.flatnonzero(levels == level - 1)
        in_triangle = places + first[rows.start]
        later = first.searchsorted(in_triangle, "right") - 1
        by_locus = np.ascontiguousarray(signal.T)
        _settle(places, later, in_triangle - first[later], by_locus, alpha, flags)
    return flags.view(np.uint64)


@kernel(fastmath=True)
def _settle(
    places: np.ndarray,
    later: np.ndarray,
    earlier: np.ndarray,
    signal: np.ndarray,
    alpha: float,
    flags: np.ndarray,
) -> None:
    """Compare these pairs of loci again, and set the flags at the places of those that cohere."""
    n_bins = signal.shape[1]
    for pair, at in enumerate(places):
        a, b = later[pair], earlier[pair]
        if b >= a:  # in the padding
            continue
        for lag in range(1 - n_bins, n_bins):
            total = np.float32(0)
            shift = uint64(max(-lag, 0))
            for i in range(uint64(n_bins - abs(lag))):
                total += signal[a, i + shift] * signal[b, i + uint64(max(lag, 0))]
            if total + _TOLERANCE >= alpha:
                flags[at // 8] |= 1 << at % 8
                break
