"""This module measures how alike two motifs look.

Their similarity is the best sum of column correlations, over all offsets, per column of the shorter.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data.motifs.motif import Motif
from ..numerics.kernels import kernel

LOOK_ALIKE = 0.6


class Columns(NamedTuple):
    """These are the columns of some motifs, scaled so that a dot product is Pearson's r."""

    values: np.ndarray  # column × ACGT
    bounds: np.ndarray  # where each motif starts, and the number of columns


def stacked_columns(motifs: Sequence[Motif]) -> Columns:
    matrices = [each.probabilities if each.log_odds is None else each.log_odds for each in motifs]
    values = np.concatenate([np.empty((0, 4)), *matrices])
    values = values - values.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    bounds = np.cumsum([0, *(each.width for each in motifs)])
    return Columns(np.ascontiguousarray(values / np.where(lengths > 1e-9, lengths, np.inf)), bounds)


def similarities(motif: Motif, others: Columns, either_strand: bool = False) -> np.ndarray:
    """Return the similarity of one motif to each of the others."""
    own = stacked_columns([motif]).values
    scores = _best_alignments(own, *others)
    if either_strand:
        reverse = np.ascontiguousarray(own[::-1, ::-1])
        scores = np.maximum(scores, _best_alignments(reverse, *others))
    return scores


def redundant(motifs: Sequence[Motif], max_similarity: float) -> np.ndarray:
    """Mark the motifs that are more like an earlier one than `max_similarity`."""
    dropped = np.zeros(len(motifs), dtype=bool)
    if max_similarity < 1:
        values, bounds = stacked_columns(motifs)
        for i in range(1, len(motifs)):
            own = values[bounds[i] : bounds[i + 1]]
            dropped[i] = _best_alignments(own, values, bounds[: i + 1]).max() > max_similarity
    return dropped


@kernel
def _best_alignments(own: np.ndarray, columns: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    best = np.full(len(bounds) - 1, -np.inf)
    for motif in range(len(best)):
        other = columns[bounds[motif] : bounds[motif + 1]]
        for offset in range(1 - len(own), len(other)):
            total = 0.0
            for i in range(max(0, -offset), min(len(own), len(other) - offset)):
                for base in range(4):
                    total += own[i, base] * other[i + offset, base]
            best[motif] = max(best[motif], total / min(len(own), len(other)))
    return best
