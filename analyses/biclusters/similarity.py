"""This module compares signals, between marks and between loci.

The similarity of two signals is their largest cross-correlation over all lags.
"""

import math

import numpy as np
from numpy import uint64

from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.vectors import FLOAT_LANES as _LANES
from ..numerics.vectors import aligned_zeros, load, multiply_add, repeated, store, where_above
from .tensor import Tensor

MIN_BINS = 6  # with fewer non-zero bins, a signal is like nothing
_INTEGER_LANES = 2 * _LANES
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


def in_vectors(signals: np.ndarray, lanes: int) -> np.ndarray:
    """Lay signals out for vector instructions, as group of loci × mark × position × lane.

    Loci are padded to a multiple of 64, and several marks to a multiple of 4.
    """
    n_marks, n_bins, n_loci = signals.shape
    n_groups = -(-n_loci // 64) * 64 // lanes
    padded_marks = -(-n_marks // 4) * 4 if n_marks > 1 else 1
    vectors = aligned_zeros((n_groups, padded_marks, n_bins, lanes), signals.dtype)
    n_full, n_left = divmod(n_loci, lanes)
    groups = signals[..., : n_loci - n_left].reshape(n_marks, n_bins, n_full, lanes)
    vectors[:n_full, :n_marks] = groups.transpose(2, 0, 1, 3)
    if n_left:
        vectors[n_full, :n_marks, :, :n_left] = signals[..., n_loci - n_left :]
    return vectors


@kernel(inline="always")
def _best_lags(
    four: np.ndarray, two: np.ndarray, n_bins: int, best: np.ndarray, lanes: int
) -> None:
    """Fill `best` (4 × 2 × lane) with the similarity of each of four signals to each of two.

    The signals are each position × lane, and lie end to end. Eight sums at a time keep the
    processor's multipliers busy, and fit in its registers. `lanes` must be a constant.
    """
    zero = repeated(best.dtype.type(0), lanes)
    size = n_bins * lanes
    best[:] = 0
    for lag in range(1 - n_bins, n_bins):
        ax = ay = bx = by = cx = cy = dx = dy = zero
        for i in range(max(0, -lag), min(n_bins, n_bins - lag)):
            at, other = i * lanes, (i + lag) * lanes
            x, y = load(two, other, lanes), load(two, other + size, lanes)
            a, b = load(four, at, lanes), load(four, at + size, lanes)
            c, d = load(four, at + 2 * size, lanes), load(four, at + 3 * size, lanes)
            ax, ay = multiply_add(a, x, ax), multiply_add(a, y, ay)
            bx, by = multiply_add(b, x, bx), multiply_add(b, y, by)
            cx, cy = multiply_add(c, x, cx), multiply_add(c, y, cy)
            dx, dy = multiply_add(d, x, dx), multiply_add(d, y, dy)
        totals = (ax, ay, bx, by, cx, cy, dx, dy)
        for pair in range(8):
            known = load(best, pair * lanes, lanes)
            store(best, pair * lanes, where_above(totals[pair], known, totals[pair], known))


def between_marks(signals: np.ndarray) -> np.ndarray:
    """Return the similarity of each pair of marks at each locus, as mark × mark × locus."""
    similar = np.zeros((len(signals), len(signals), signals.shape[2]), np.float32)
    _between_marks(in_vectors(signals, _LANES), aligned_zeros((4, 2, _LANES), np.float32), similar)
    return similar


@kernel(**WITHOUT_ALLOCATION)
def _between_marks(vectors: np.ndarray, best: np.ndarray, similar: np.ndarray) -> None:
    """Fill `similar`, taking four marks against two at one vector of loci at a time."""
    n_marks, _, n_loci = similar.shape
    for start in range(0, n_loci, _LANES):
        group = vectors[start // _LANES]
        for rows in range(0, n_marks, 4):
            for columns in range(0, min(rows + 4, n_marks) - 1, 2):
                _best_lags(group[rows:], group[columns:], group.shape[1], best, _LANES)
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


def graded(
    signal: np.ndarray, first: np.ndarray, rows: range, offset: float, scale: float
) -> np.ndarray:
    """Compare the loci in `rows` with those before them, in one signal of position × locus.

    Each pair gets a byte, which is (similarity + offset) × scale. A locus's bytes start where
    `first` says. The signal is of float32, or of int16 in fixed point.
    """
    if signal.dtype == np.int16:
        fill, lanes = _grade_integers, _INTEGER_LANES
    else:
        fill, lanes = _grade_floats, _LANES
    starts = first[: rows.stop] - first[rows.start]
    grades = np.zeros(first[rows.stop] - first[rows.start], np.uint8)
    vectors = in_vectors(signal[None], lanes)[:, 0]
    four_loci = aligned_zeros((4, len(signal), lanes), signal.dtype)
    best = aligned_zeros((4, 2 * lanes), signal.dtype)
    fill((vectors, four_loci, best, starts, rows.start, offset, scale, grades))
    return grades


@kernel(**WITHOUT_ALLOCATION)
def _grade_floats(task: tuple) -> None:
    _grade(task, _LANES)


@kernel(**WITHOUT_ALLOCATION)
def _grade_integers(task: tuple) -> None:
    _grade(task, _INTEGER_LANES)


@kernel(inline="always")
def _grade(task: tuple, lanes: int) -> None:
    """Compare the loci from `first_row` on with one block at a time, which stays in the cache.

    `four_loci` and `best` are working space. The first holds four signals, repeated in every lane.
    """
    vectors, four_loci, best, starts, first_row, offset, scale, grades = task
    n_bins = vectors.shape[1]
    n_loci = len(starts)
    for block in range(0, n_loci, _LOCI_IN_CACHE):
        for rows in range(max(block, first_row), n_loci, 4):
            for row in range(4):
                for i in range(n_bins):
                    value = vectors[rows // lanes, i, rows % lanes + row]
                    store(four_loci, (row * n_bins + i) * lanes, repeated(value, lanes))
            for columns in range(block, min(block + _LOCI_IN_CACHE, rows + 4), 2 * lanes):
                _best_lags(four_loci, vectors[columns // lanes :], n_bins, best, lanes)
                for row in range(min(4, n_loci - rows)):
                    at = uint64(starts[rows + row] + columns)
                    for j in range(uint64(2 * lanes)):
                        grade = (np.float32(best[row, j]) + np.float32(offset)) * np.float32(scale)
                        grades[at + j] = min(max(np.int32(grade), 0), 255)
