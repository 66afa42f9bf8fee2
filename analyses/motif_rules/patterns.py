"""This module lists the patterns of one size that enough genes fit."""

from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ...data.errors import InputError
from ..core.work import blocks, parallel_map
from ..numerics.bitsets import count_shared
from ..numerics.kernels import kernel
from .carriers import MAX_MOTIFS, NO_MOTIF, Carriers, list_fitting

MAX_SETS = 5_000_000
_SETS_PER_JOB = 2000


class Patterns(NamedTuple):
    """Patterns holds antecedents, each of which is some motifs, in order or not."""

    motifs: np.ndarray  # pattern × MAX_MOTIFS: ascending, or if ordered, the farthest first
    ordered: np.ndarray

    @property
    def counts(self) -> tuple[int, int]:
        """Return how many have no order, and how many have one."""
        n_ordered = int(self.ordered.sum())
        return len(self.ordered) - n_ordered, n_ordered

    def take(self, rows: np.ndarray | slice) -> "Patterns":
        return Patterns(self.motifs[rows], self.ordered[rows])


def padded(motifs: np.ndarray) -> np.ndarray:
    """Widen pattern × motif to `MAX_MOTIFS` columns."""
    wide = np.full((len(motifs), MAX_MOTIFS), NO_MOTIF, np.int32)
    wide[:, : motifs.shape[1]] = motifs
    return wide


def motif_sets(carriers: Carriers, size: int, min_count: int) -> np.ndarray:
    """Return the sets of `size` different motifs that at least `min_count` genes have sites of."""
    sets = np.empty((1, 0), np.int32)
    for reached in range(size):
        sets = _extend(sets, carriers.has_site, min_count, MAX_SETS + 1).copy()
        if len(sets) > MAX_SETS:
            raise InputError(
                f"Over {MAX_SETS:,} sets of {reached + 1} motifs reach the support of"
                f" {min_count:,} genes, which is the limit. Set max_motifs to {reached}."
            )
    return sets


def supported_patterns(carriers: Carriers, size: int, min_count: int) -> Patterns:
    """Return every pattern of this size that `min_count` genes fit: each set, and its orders."""
    sets = motif_sets(carriers, size, min_count)
    jobs = [sets[rows] for rows in blocks(max(len(sets), 1), _SETS_PER_JOB)]
    found = parallel_map(partial(_supported_variants, carriers, min_count), jobs)
    return Patterns(*map(np.concatenate, zip(*found, strict=True)))


def supported_copies(carriers: Carriers, size: int, min_count: int) -> Patterns:
    """Return `size` copies of each motif that `min_count` genes have so many sites of."""
    motifs = np.repeat(np.arange(len(carriers.has_site))[:, None], size, axis=1)
    copies = Patterns(padded(motifs), np.zeros(len(motifs), dtype=bool))
    return copies.take(_count_fitting(carriers, copies) >= min_count)


@kernel
def _extend(sets: np.ndarray, has_site: np.ndarray, min_count: int, most: int) -> np.ndarray:
    """Add one later motif to each set in every way that keeps the support, up to `most` sets."""
    size = sets.shape[1]
    larger = np.empty((min(most, len(sets) * len(has_site)), size + 1), np.int32)
    genes, count = np.empty(has_site.shape[1], np.uint64), 0
    for motifs in sets:
        for word in range(len(genes)):
            genes[word] = ~np.uint64(0)
            for motif in motifs:
                genes[word] &= has_site[motif, word]
        for motif in range(motifs[-1] + 1 if size else 0, len(has_site)):
            if count_shared(genes, has_site[motif]) >= min_count:
                if count == most:
                    return larger
                for i in range(size):
                    larger[count, i] = motifs[i]
                larger[count, size] = motif
                count += 1
    return larger[:count]


def _supported_variants(carriers: Carriers, min_count: int, sets: np.ndarray) -> Patterns:
    size = sets.shape[1]
    orders = [tuple(range(size))]  # the set without an order
    if size > 1 and carriers.is_oriented:
        orders += permutations(range(size))
    ordered = np.tile(np.arange(len(orders)) > 0, len(sets))
    variants = Patterns(padded(sets[:, orders].reshape(-1, size)), ordered)
    return variants.take(_count_fitting(carriers, variants) >= min_count)


@kernel
def _count_fitting(carriers: Carriers, patterns: Patterns) -> np.ndarray:
    genes = np.empty(carriers.n_genes + 1, np.int32)
    counts = np.empty(len(patterns.ordered), np.int32)
    for row in range(len(counts)):
        counts[row] = list_fitting(carriers, patterns.motifs[row], patterns.ordered[row], genes)
    return counts
