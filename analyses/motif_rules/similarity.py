"""How alike two motifs are: the best sum of column correlations, over the shorter width."""

from collections.abc import Sequence

import numpy as np

from ...data.motifs.motif import Motif
from ..numerics.kernels import kernel

LOOK_ALIKE = 0.6


def similarities(motif: Motif, others: Sequence[Motif], either_strand: bool = False) -> np.ndarray:
    columns, bounds = _columns(others)
    own = _columns([motif])[0]
    strands = (own, np.ascontiguousarray(own[::-1, ::-1])) if either_strand else (own,)
    return np.max([_best_alignments(each, columns, bounds) for each in strands], axis=0)


def redundant(motifs: Sequence[Motif], max_similarity: float) -> np.ndarray:
    """Which motifs are more like an earlier one than `max_similarity`."""
    dropped = np.zeros(len(motifs), dtype=bool)
    if max_similarity < 1:
        columns, bounds = _columns(motifs)
        for i in range(1, len(motifs)):
            own = columns[bounds[i] : bounds[i + 1]]
            dropped[i] = _best_alignments(own, columns, bounds[: i + 1]).max() > max_similarity
    return dropped


def _columns(motifs: Sequence[Motif]) -> tuple[np.ndarray, np.ndarray]:
    """All columns, centred and of unit length, so that a dot product is Pearson's r."""
    columns = np.concatenate(
        [each.probabilities if each.log_odds is None else each.log_odds for each in motifs]
    )
    columns = columns - columns.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(columns, axis=1, keepdims=True)
    bounds = np.cumsum([0, *(each.width for each in motifs)])
    return np.ascontiguousarray(columns / np.where(lengths > 1e-9, lengths, np.inf)), bounds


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
