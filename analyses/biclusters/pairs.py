"""This module compares every pair of loci in each mark, and keeps a bit for those that cohere.

Pairs are held as a lower triangle: a locus's row has the loci before it, padded to a multiple of
64, and the rows lie end to end. What the padding holds means nothing.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from ...data.budget import reserve_memory
from ...data.errors import InputError
from ..core.work import blocks, parallel_map, tracked
from ..numerics.bitsets import members_of
from .kept_levels import KeptLevels, as_words, keep_highest
from .similarity import between_marks, graded

MAX_PAIRS = 20_000_000_000  # of all marks together; their bits take 2.5 GB
MAX_KEPT_BYTES = 850_000_000  # with these, 20,000 loci × 10 marks stay within 2 GB
_FEWEST_BYTES_PER_PAIR = 0.2  # with less, too few pairs could be kept to serve a usual alpha
LEVELS = 200  # similarities are bytes, in steps of 1 / LEVELS
WORDS_PER_READ = 8  # a triangle is padded by so many, which lets a vector start in its last row
_PAIRS_PER_JOB = 1 << 23
_UNSURE_AT_ONCE = 4096
_TOLERANCE = 1e-6  # of float32, so that equal signals reach 1
_INTEGER_ONE = 32767


@dataclass(frozen=True)
class BetweenLoci:
    """Holds the similarities between loci, so that a new alpha needs no new comparison.

    Where they would take too much memory, it holds the highest of them, or none.
    """

    levels: list[list[KeptLevels]] | None  # for each mark, and each run of rows in its triangle
    first: np.ndarray  # where each locus's row starts
    signals: np.ndarray

    @property
    def has_all_levels(self) -> bool:
        return len(self.signals) * self.first[-1] <= MAX_KEPT_BYTES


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
    bytes_per_pair = MAX_KEPT_BYTES / n_pairs
    if bytes_per_pair < _FEWEST_BYTES_PER_PAIR:
        return BetweenLoci(None, first, signals)
    reserve_memory(min(n_pairs, MAX_KEPT_BYTES))
    runs = _runs_of_rows(first)
    job = partial(_kept_levels, first, bytes_per_pair)
    kept = parallel_map(job, list(product(signals, runs)), "Comparing loci")
    levels = [kept[of_mark] for of_mark in blocks(len(kept), len(runs))]
    return BetweenLoci(levels, first, signals)


def coherent_pairs(between: BetweenLoci, alpha: float) -> Pairs:
    """Find the pairs of loci whose similarity is at least alpha."""
    first, signals = between.first, between.signals
    n_words = first[-1] // 64
    reserve_memory(8 * (len(signals) + 1) * n_words)
    words = np.zeros((len(signals), n_words + WORDS_PER_READ), np.uint64)
    runs = _runs_of_rows(first)
    for mark in tracked(range(len(signals)), None if between.has_all_levels else "Comparing loci"):
        levels = between.levels[mark] if between.levels else [None] * len(runs)
        job = partial(_coherent_in_run, first, signals[mark], alpha)
        jobs = list(zip(runs, levels, strict=True))
        # To look up whole levels takes less time than to hand the work out.
        parts = list(map(job, jobs)) if between.has_all_levels else parallel_map(job, jobs)
        np.concatenate(parts, out=words[mark, :n_words])
    return Pairs(words, first // 64)


def _runs_of_rows(first: np.ndarray) -> list[range]:
    """Cut a triangle into jobs. Each starts at a multiple of 64 loci, and so at a whole vector."""
    starts = first.searchsorted(np.arange(0, first[-1], _PAIRS_PER_JOB), "right") - 1
    edges = [*np.unique(starts // 64 * 64).tolist(), len(first) - 1]
    return [range(*ends) for ends in pairwise(edges)]


def _kept_levels(
    first: np.ndarray, bytes_per_pair: float, run: tuple[np.ndarray, range]
) -> KeptLevels:
    """Compare the loci in some rows of one mark's triangle, from its signal of position × locus."""
    signal, rows = run
    levels = graded(signal[:, : rows.stop], first, rows, _TOLERANCE, LEVELS)
    return keep_highest(levels, bytes_per_pair)


def _coherent_in_run(
    first: np.ndarray, signal: np.ndarray, alpha: float, run: tuple[range, KeptLevels | None]
) -> np.ndarray:
    """Return the bits of some rows of one mark's triangle, from their levels if those tell."""
    rows, kept = run
    exact_level = round(alpha * LEVELS, 9)
    level = int(exact_level)
    if kept is None or level < kept.lowest:
        return _screened(first, signal, alpha, rows)
    if level == exact_level:
        return kept.reaching(level)
    return _settled(kept.reaching(level + 1), kept.reaching(level), first, rows, signal, alpha)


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
    return _settled(as_words(grades > 1), as_words(grades > 0), first, rows, signal, alpha)


def _settled(
    sure: np.ndarray,
    possible: np.ndarray,
    first: np.ndarray,
    rows: range,
    signal: np.ndarray,
    alpha: float,
) -> np.ndarray:
    """Add to the pairs that surely cohere, by comparing the other possible ones once more."""
    unsure = possible & ~sure
    all_places = np.empty(np.bitwise_count(unsure).sum(), np.int64)
    members_of(unsure, all_places)
    for part in blocks(len(all_places), _UNSURE_AT_ONCE):
        places = all_places[part]
        in_triangle = places + first[rows.start]
        later = first.searchsorted(in_triangle, "right") - 1
        earlier = np.minimum(in_triangle - first[later], later)  # the padding has no loci
        similar = between_marks(np.stack([signal[:, later], signal[:, earlier]]))[0, 1]
        # This rounds as the kept similarities do.
        coherent = places[(similar + _TOLERANCE) * LEVELS >= round(alpha * LEVELS, 9)]
        np.bitwise_or.at(sure, coherent // 64, 1 << (coherent % 64).astype(np.uint64))
    return sure
