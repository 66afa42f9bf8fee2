"""This module finds the sets of marks that hold at enough loci, and loci that cohere in each.

A set's loci are maximal, and all of their pairs cohere.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import uint64

from ...data.errors import InputError
from ..core.work import blocks, parallel_map
from ..numerics.bitsets import count_shared, members_of, pack, popcount
from ..numerics.kernels import kernel
from .coherence import coherent_loci
from .pairs import Pairs

MAX_MARK_SETS = 50_000
MAX_STEPS = 3e10  # about 20 seconds
_STEPS_PER_JOB = 2e7


class Blocks(NamedTuple):
    """Holds sets of marks, each with a set of loci, as bitsets."""

    marks: np.ndarray  # bit m is mark m
    loci: np.ndarray  # set × word

    @property
    def sizes(self) -> np.ndarray:
        return np.bitwise_count(self.loci).sum(axis=1, dtype=np.int64)

    @property
    def n_covered(self) -> int:
        """Count the loci that are in any of the sets."""
        return int(np.bitwise_count(np.bitwise_or.reduce(self.loci, axis=0)).sum())

    def sizes_among(self, is_counted: np.ndarray) -> np.ndarray:
        """Count each set's loci, among those where `is_counted` is true."""
        return Blocks(self.marks, self.loci & pack(is_counted[None])).sizes

    def take(self, rows: np.ndarray | slice) -> "Blocks":
        return Blocks(self.marks[rows], self.loci[rows])


def pairs_above(similar: np.ndarray, beta: float) -> np.ndarray:
    """Return the loci where two marks are more alike than beta, as mark × mark × word."""
    n_marks = len(similar)
    return pack(similar.reshape(n_marks**2, -1) > np.float32(beta)).reshape(n_marks, n_marks, -1)


def holding_sets(above: np.ndarray, min_loci: int, min_marks: int) -> Blocks:
    """Return each set of marks that holds at enough loci, with those loci.

    A set holds at a locus if all of its pairs are above beta there.
    """
    marks = np.empty(min(MAX_MARK_SETS, 2 ** len(above)) + 1, np.uint64)
    loci = np.empty((len(marks), above.shape[2]), np.uint64)  # only what is used takes memory
    count = _cliques(above, min_loci, min_marks, marks, loci)
    if count <= MAX_MARK_SETS:
        sets = Blocks(marks[:count].copy(), loci[:count].copy())
        if _steps(sets).sum() <= MAX_STEPS:
            return sets
    raise InputError(
        f"Too many sets of marks hold at {min_loci:,} or more loci to search them all. Raise"
        " beta or min_loci, or pick fewer marks."
    )


def _steps(sets: Blocks) -> np.ndarray:
    """Estimate the work of searching each set's loci."""
    sizes = sets.sizes.astype(float)
    return sizes * (np.bitwise_count(sets.marks) * float(sets.loci.shape[1]) + sizes / 8)


@kernel
def _cliques(
    above: np.ndarray, min_loci: int, min_marks: int, marks: np.ndarray, loci: np.ndarray
) -> int:
    """Fill `marks` and `loci` with the sets that hold, depth first.

    Returns how many there are, or `len(marks)` if it gave up.
    """
    n_marks, _, n_words = above.shape
    path = np.full(n_marks + 1, -1)  # the marks of the present set
    held = np.empty((n_marks + 1, n_words), np.uint64)  # the loci where its first marks hold
    held[0] = ~uint64(0)
    depth = count = visits = 0
    while depth >= 0:
        path[depth] += 1
        mark = path[depth]
        if mark >= n_marks:
            depth -= 1
            continue
        for word in range(n_words):  # numba takes seconds to compile the copy of a slice
            held[depth + 1, word] = held[depth, word]
        mask = uint64(1) << uint64(mark)
        for earlier in path[:depth]:
            mask |= uint64(1) << uint64(earlier)
            for word in range(n_words):
                held[depth + 1, word] &= above[mark, earlier, word]
        if depth and count_shared(held[depth + 1], held[depth + 1]) < min_loci:
            continue
        depth += 1
        visits += 1
        path[depth] = mark
        if count == len(marks) or visits > 100 * len(marks):
            return len(marks)
        if depth >= min_marks:
            marks[count] = mask
            for word in range(n_words):
                loci[count, word] = held[depth, word]
            count += 1
    return count


def coherent_sets(sets: Blocks, pairs: Pairs, coherence: str) -> Blocks:
    """Reduce each set's loci to a maximal set that all cohere, in parallel jobs."""
    n_jobs = int(min(_steps(sets).sum() // _STEPS_PER_JOB + 1, 16))
    parts = blocks(len(sets.marks), max(-(-len(sets.marks) // n_jobs), 1))
    search = partial(_search_part, pairs, coherence)
    loci = parallel_map(search, list(map(sets.take, parts)), "Searching loci")
    no_rows = sets.loci[:0]  # gives the shape when there are no sets
    return Blocks(sets.marks, np.concatenate([no_rows, *loci]))


def _search_part(pairs: Pairs, coherence: str, sets: Blocks) -> np.ndarray:
    return coherent_loci(sets.marks, sets.loci, pairs, coherence, origin=None)


@kernel
def loci_holding(above: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Return the loci where each of these sets of marks holds, as set × word."""
    held = ~np.zeros((len(marks), above.shape[2]), np.uint64)
    used = np.empty(64, np.int64)
    for row in range(len(marks)):
        for i in range(members_of(marks[row : row + 1], used)):
            for earlier in used[:i]:
                for word in range(above.shape[2]):
                    held[row, word] &= above[used[i], earlier, word]
    return held


def maximal(sets: Blocks, min_loci: int) -> Blocks:
    """Return the sets with enough loci that no other contains, the largest first."""
    sizes = sets.sizes
    by_size = np.argsort(-sizes, kind="stable")
    large = sets.take(by_size[sizes[by_size] >= min_loci])
    return large.take(~_is_contained(large.marks, large.loci, large.sizes))


@kernel
def _is_contained(marks: np.ndarray, loci: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Tell which sets another contains in both marks and loci. The largest must come first."""
    is_contained = np.zeros(len(marks), np.bool_)
    for row in range(len(marks)):
        for other in range(len(marks)):
            if sizes[other] < sizes[row]:
                break
            is_wider = marks[other] & marks[row] == marks[row] and other != row
            if is_wider and count_shared(loci[row], loci[other]) == sizes[row]:
                is_contained[row] = True
                break
    return is_contained


@kernel
def overlap_ratios(marks: np.ndarray, loci: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the overlap of each pair of sets, in the order of scipy's condensed distances.

    The overlap is shared loci × shared marks over all loci × all marks.
    """
    ratios = np.zeros(len(marks) * (len(marks) - 1) // 2)
    at = 0
    for a in range(len(marks)):
        for b in range(a + 1, len(marks)):
            shared_marks = popcount(marks[a] & marks[b])
            if shared_marks:
                shared = count_shared(loci[a], loci[b])
                whole = (sizes[a] + sizes[b] - shared) * popcount(marks[a] | marks[b])
                ratios[at] = shared * shared_marks / whole
            at += 1
    return ratios
