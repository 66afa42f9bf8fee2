"""This module compares signals, between marks and between loci.

The similarity of two signals is their largest cross-correlation over all lags.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import uint64

from ...data.budget import reserve_memory
from ...data.errors import InputError
from ..core.work import blocks, parallel_map
from ..numerics.kernels import kernel
from ..numerics.vectors import FLOAT_LANES as _LANES
from ..numerics.vectors import aligned_zeros, load, multiply_add, repeated, store, where_above
from .tensor import Tensor

MIN_BINS = 6  # with fewer non-zero bins, a signal is like nothing
MAX_BYTES = 2_500_000_000
LEVELS = 200  # similarities between loci are kept as bytes, in steps of 1 / LEVELS
_TOLERANCE = 1e-6  # of float32, so that equal signals reach 1
_LOCI_IN_CACHE = 256


def unit_signals(tensor: Tensor, values: np.ndarray) -> np.ndarray:
    """Centre each profile and scale it to length 1, as mark × position × locus.

    A profile that is constant or too sparse becomes 0.
    """
    n_loci, n_marks, n_bins = values.shape
    unit = np.zeros((n_marks, n_bins, n_loci), np.float32)
    _fill_unit(np.ascontiguousarray(tensor.raw), np.ascontiguousarray(values), unit)
    return unit


@kernel
def _fill_unit(raw: np.ndarray, values: np.ndarray, unit: np.ndarray) -> None:
    n_loci, n_marks, n_bins = values.shape
    centred = np.empty(n_bins)
    for mark in range(n_marks):
        for locus in range(n_loci):
            total = squares = 0.0
            n_known = n_filled = 0
            for i in range(n_bins):
                is_known = not math.isnan(values[locus, mark, i])
                total += values[locus, mark, i] if is_known else 0
                n_known += is_known
                n_filled += abs(raw[locus, mark, i]) > 0
            mean = total / max(n_known, 1)
            for i in range(n_bins):
                value = values[locus, mark, i]
                centred[i] = 0 if math.isnan(value) else value - mean
                squares += centred[i] * centred[i]
            length = math.sqrt(squares)
            if n_filled >= MIN_BINS and length > 1e-12 * abs(mean):
                for i in range(n_bins):
                    unit[mark, i, locus] = centred[i] / length


def _in_vectors(signals: np.ndarray) -> np.ndarray:
    """Lay signals out for vector instructions, as group of loci × mark × position × lane.

    Loci are padded to a multiple of 64, and several marks to a multiple of 4.
    """
    n_marks, n_bins, n_loci = signals.shape
    n_groups = -(-n_loci // 64) * 64 // _LANES
    padded_marks = -(-n_marks // 4) * 4 if n_marks > 1 else 1
    vectors = aligned_zeros((n_groups, padded_marks, n_bins, _LANES), np.float32)
    n_full, n_left = divmod(n_loci, _LANES)
    groups = signals[..., : n_loci - n_left].reshape(n_marks, n_bins, n_full, _LANES)
    vectors[:n_full, :n_marks] = groups.transpose(2, 0, 1, 3)
    if n_left:
        vectors[n_full, :n_marks, :, :n_left] = signals[..., n_loci - n_left :]
    return vectors


@kernel
def _best_lags(four: np.ndarray, two: np.ndarray, n_bins: int, best: np.ndarray) -> None:
    """Fill `best` (4 × 2 × lane) with the similarity of each of four signals to each of two.

    The signals are each position × lane, and lie end to end. Eight sums at a time keep the
    processor's multipliers busy, and fit in its registers.
    """
    zero = repeated(np.float32(0), _LANES)
    size = n_bins * _LANES
    best[:] = 0
    for lag in range(1 - n_bins, n_bins):
        ax = ay = bx = by = cx = cy = dx = dy = zero
        for i in range(max(0, -lag), min(n_bins, n_bins - lag)):
            at, other = i * _LANES, (i + lag) * _LANES
            x, y = load(two, other, _LANES), load(two, other + size, _LANES)
            a, b = load(four, at, _LANES), load(four, at + size, _LANES)
            c, d = load(four, at + 2 * size, _LANES), load(four, at + 3 * size, _LANES)
            ax, ay = multiply_add(a, x, ax), multiply_add(a, y, ay)
            bx, by = multiply_add(b, x, bx), multiply_add(b, y, by)
            cx, cy = multiply_add(c, x, cx), multiply_add(c, y, cy)
            dx, dy = multiply_add(d, x, dx), multiply_add(d, y, dy)
        totals = (ax, ay, bx, by, cx, cy, dx, dy)
        for pair in range(8):
            known = load(best, pair * _LANES, _LANES)
            store(best, pair * _LANES, where_above(totals[pair], known, totals[pair], known))


def between_marks(signals: np.ndarray) -> np.ndarray:
    """Return the similarity of each pair of marks at each locus, as mark × mark × locus."""
    similar = np.zeros((len(signals), len(signals), signals.shape[2]), np.float32)
    _between_marks(_in_vectors(signals), aligned_zeros((4, 2, _LANES), np.float32), similar)
    return similar


@kernel
def _between_marks(vectors: np.ndarray, best: np.ndarray, similar: np.ndarray) -> None:
    """Fill `similar`, taking four marks against two at one vector of loci at a time."""
    n_marks, _, n_loci = similar.shape
    for start in range(0, n_loci, _LANES):
        group = vectors[start // _LANES]
        for rows in range(0, n_marks, 4):
            for columns in range(0, min(rows + 4, n_marks) - 1, 2):
                _best_lags(group[rows:], group[columns:], group.shape[1], best)
                for a in range(rows, min(rows + 4, n_marks)):
                    for b in range(columns, min(columns + 2, a)):
                        for lane in range(uint64(min(_LANES, n_loci - start))):
                            value = best[a - rows, b - columns, lane]
                            locus = uint64(start) + lane
                            similar[a, b, locus] = similar[b, a, locus] = value


def with_prior(similar: np.ndarray, signals: np.ndarray, prior: np.ndarray | None) -> np.ndarray:
    """Adjust the similarities C between marks by the prior P, if there is one.

    The result is 1 − the shortest paths of (1 − P)(1 − C). A mark without signal is on no path.
    """
    if prior is None:
        return similar
    has_signal = np.count_nonzero(signals, axis=1) > 0
    distance = (1 - prior[:, :, None].astype(np.float32)) * (1 - np.minimum(similar, 1))
    distance[~(has_signal[:, None] & has_signal)] = 1
    _shortest_paths(distance)
    return 1 - distance


@kernel(fastmath=True)
def _shortest_paths(distance: np.ndarray) -> None:
    """Replace the distances by the shortest paths (Floyd-Warshall), at all loci together."""
    for via in range(len(distance)):
        for a in range(len(distance)):
            for b in range(a):
                for j in range(distance.shape[2]):
                    detour = (
                        distance[max(a, via), min(a, via), j]
                        + distance[max(b, via), min(b, via), j]
                    )
                    distance[a, b, j] = min(distance[a, b, j], detour)
    for a in range(len(distance)):
        for b in range(a):
            for j in range(distance.shape[2]):
                distance[b, a, j] = distance[a, b, j]


@dataclass(frozen=True)
class BetweenLoci:
    """Holds, for each mark, the lower triangle of the similarities between loci.

    Each row is padded to whole 64-bit words of flags.
    """

    levels: list[np.ndarray]  # for each mark, the rows end to end, in steps of 1 / LEVELS
    first: np.ndarray  # where each locus's row starts
    signals: np.ndarray


def between_loci(signals: np.ndarray) -> BetweenLoci:
    """Compare every pair of loci in each mark, unless that would take too much memory."""
    n_marks, _, n_loci = signals.shape
    first = np.append(0, np.cumsum((np.arange(n_loci) // 64 + 1) * 64))
    if n_marks * first[-1] > MAX_BYTES:
        max_loci = int(np.sqrt(2 * MAX_BYTES / n_marks)) - 64
        raise InputError(
            f"{n_loci:,} loci are too many for {n_marks} marks; the limit is {max_loci:,}. Keep"
            " the strongest loci, raise min_tss_distance, or pick fewer marks."
        )
    reserve_memory(n_marks * first[-1])
    levels = parallel_map(partial(_levels, first), list(signals), "Comparing loci")
    return BetweenLoci(levels, first, signals)


def _levels(first: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """Return one mark's similarities between loci, from its signal of position × locus."""
    levels = np.zeros(first[-1], np.uint8)
    vectors = _in_vectors(signal[None])[:, 0]
    four_loci = aligned_zeros((4, len(signal), _LANES), np.float32)
    best = aligned_zeros((4, 2, _LANES), np.float32)
    _fill_levels(vectors, four_loci, best, first, levels)
    return levels


@kernel
def _fill_levels(
    vectors: np.ndarray,
    four_loci: np.ndarray,
    best: np.ndarray,
    first: np.ndarray,
    levels: np.ndarray,
) -> None:
    """Compare every later locus with one block of loci at a time, which stays in the cache.

    `four_loci` and `best` are working space. The first holds four signals, repeated in every lane.
    """
    n_bins = vectors.shape[1]
    n_loci = len(first) - 1
    for start in range(0, n_loci, _LOCI_IN_CACHE):
        for rows in range(start, n_loci, 4):
            for row in range(4):
                for i in range(n_bins):
                    value = vectors[rows // _LANES, i, rows % _LANES + row]
                    store(four_loci, (row * n_bins + i) * _LANES, repeated(value, _LANES))
            for columns in range(start, min(start + _LOCI_IN_CACHE, rows + 4), 2 * _LANES):
                _best_lags(four_loci, vectors[columns // _LANES :], n_bins, best)
                for row in range(min(4, n_loci - rows)):
                    at = uint64(first[rows + row] + columns)
                    values = best[row].ravel()
                    for j in range(uint64(2 * _LANES)):
                        level = (values[j] + np.float32(_TOLERANCE)) * np.float32(LEVELS)
                        levels[at + j] = np.int32(level)


def coherent_pairs(between: BetweenLoci, alpha: float) -> np.ndarray:
    """Return the loci whose similarity to each locus is at least alpha, as mark × locus × word."""
    n_loci = len(between.first) - 1
    n_words = -(-n_loci // 64)
    reserve_memory(len(between.levels) * n_loci**2 / 8)
    bits = np.zeros((len(between.levels), 64 * n_words, n_words), np.uint64)
    level = round(alpha * LEVELS)
    is_exact = abs(alpha * LEVELS - level) < 1e-9
    if not is_exact:
        level = int(alpha * LEVELS) + 1
    for levels, signal, mark_bits in zip(between.levels, between.signals, bits, strict=True):
        parts = blocks(len(levels), 1 << 18)
        flags = np.concatenate(
            [np.packbits(levels[part] >= level, bitorder="little") for part in parts]
        )
        if not is_exact:  # the few pairs in the step that holds alpha are computed again
            _settle(levels, level - 1, between.first, np.ascontiguousarray(signal.T), alpha, flags)
        _mirror(flags.view(np.uint64), between.first // 64, mark_bits)
    return bits


@kernel(fastmath=True)
def _settle(
    levels: np.ndarray,
    level: int,
    first: np.ndarray,
    signal: np.ndarray,
    alpha: float,
    flags: np.ndarray,
) -> None:
    """Compare the pairs at this level again, and set the flags of those that reach alpha."""
    n_bins = signal.shape[1]
    for a in range(len(signal)):
        for b in range(min(first[a + 1] - first[a], len(signal))):
            at = first[a] + b
            if levels[at] != level:
                continue
            for lag in range(1 - n_bins, n_bins):
                total = np.float32(0)
                shift = uint64(max(-lag, 0))
                for i in range(uint64(n_bins - abs(lag))):
                    total += signal[a, i + shift] * signal[b, i + uint64(max(lag, 0))]
                if total + _TOLERANCE >= alpha:
                    flags[at // 8] |= 1 << at % 8
                    break


@kernel
def _mirror(words: np.ndarray, first: np.ndarray, bits: np.ndarray) -> None:
    """Fill the whole symmetric matrix from its lower triangle, by transposing 64 × 64 blocks."""
    block = np.empty(64, np.uint64)
    one = uint64(1)
    for locus in range(len(first) - 1):
        for word in range(locus // 64 + 1):
            bits[locus, word] = words[first[locus] + word]
    for row in range(bits.shape[1]):
        for column in range(row + 1):
            for i in range(64):
                block[i] = bits[64 * row + i, column]
            if row == column:  # the lower half decides, in case rounding made the two differ
                for i in range(64):
                    bits[64 * row + i, row] = block[i] = block[i] & ((one << uint64(i)) - one)
            # Swap the two off-diagonal quarters of ever smaller squares.
            span = 32
            mask = uint64(0xFFFFFFFF)
            while span:
                for base in range(0, 64, 2 * span):
                    for i in range(base, base + span):
                        swapped = ((block[i] >> uint64(span)) ^ block[i + span]) & mask
                        block[i] ^= swapped << uint64(span)
                        block[i + span] ^= swapped
                span //= 2
                mask ^= mask << uint64(span)
            for i in range(64):
                bits[64 * column + i, row] |= block[i]
