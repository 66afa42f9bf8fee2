"""This module compares every pair of loci in each mark, and keeps a bit for those that cohere.

Pairs are held as a lower triangle: a locus's row has the loci before it, padded to a multiple of
64, and the rows lie end to end. What the padding holds means nothing.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...data.budget import reserve_memory
from ...data.errors import InputError
from ..core.work import blocks, parallel_map, tracked
from .similarity import between_marks, graded

MAX_PAIRS = 20_000_000_000  # of all marks together; their bits take 2.5 GB
MAX_KEPT_LEVELS = 1_000_000_000
LEVELS = 200  # similarities are bytes, in steps of 1 / LEVELS
WORDS_PER_READ = 8  # a triangle is padded by so many, which lets a vector start in its last row
_PAIRS_PER_JOB = 1 << 23
_UNSURE_AT_ONCE = 4096
_TOLERANCE = 1e-6  # of float32, so that equal signals reach 1
_INTEGER_ONE = 32767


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
    job = partial(_levels, first)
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
            parts = parallel_map(partial(_screened, first, signals[mark], alpha), jobs)
        else:
            job = partial(_looked_up, between.levels[mark], first, signals[mark], alpha)
            parts = list(map(job, jobs))
        np.concatenate(parts, out=words[mark, :n_words])
    return Pairs(words, first // 64)


def _levels(first: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """Return one mark's similarities between loci, from its signal of position × locus."""
    return graded(signal, first, range(signal.shape[1]), _TOLERANCE, LEVELS)


def _looked_up(
    levels: np.ndarray, first: np.ndarray, signal: np.ndarray, alpha: float, rows: range
) -> np.ndarray:
    """Return the bits of these rows of one mark's triangle, from the similarities that are kept."""
    levels = levels[first[rows.start] : first[rows.stop]]
    level = round(alpha * LEVELS)
    if abs(alpha * LEVELS - level) < 1e-9:
        return np.packbits(levels >= level, bitorder="little").view(np.uint64)
    return _bits_above(levels, int(alpha * LEVELS), first, rows, signal, alpha)


def _screened(first: np.ndarray, signal: np.ndarray, alpha: float, rows: range) -> np.ndarray:
    """Return the bits of these rows of one mark's triangle, by comparing their loci.

    In 16-bit integers, a vector holds twice as many loci. Their error has a bound, so the grade 1
    is made wide enough to take every pair that could be on either side of alpha.
    """
    n_bins = len(signal)
    rounding = np.sqrt(n_bins) / 2 + 1  # of the signals; each product is also rounded down
    highest = alpha * _INTEGER_ONE**2 / 2**16 + rounding
    width = n_bins + 2 * rounding
    integers = np.rint(signal[:, : rows.stop] * _INTEGER_ONE).astype(np.int16)
    grades = graded(integers, first, rows, 2 * width - highest, 1 / width)
    return _bits_above(grades, 1, first, rows, signal, alpha)


def _bits_above(
    grades: np.ndarray,
    unsure: int,
    first: np.ndarray,
    rows: range,
    signal: np.ndarray,
    alpha: float,
) -> np.ndarray:
    """Set the bits of the pairs above the grade `unsure`, and compare those at it once more."""
    is_coherent = grades > unsure
    all_places = np.flatnonzero(grades == unsure)
    for part in blocks(len(all_places), _UNSURE_AT_ONCE):
        places = all_places[part]
        in_triangle = places + first[rows.start]
        later = first.searchsorted(in_triangle, "right") - 1
        earlier = np.minimum(in_triangle - first[later], later)  # the padding has no loci
        similar = between_marks(np.stack([signal[:, later], signal[:, earlier]]))[0, 1]
        # This rounds as the kept similarities do.
        is_coherent[places] = (similar + _TOLERANCE) * LEVELS >= round(alpha * LEVELS, 9)
    return np.packbits(is_coherent, bitorder="little").view(np.uint64)
