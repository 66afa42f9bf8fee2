"""This module measures how alike two motifs look.

Their similarity is the best sum of column correlations at any offset, over the shorter width.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data.motifs.motif import Motif
from ..numerics.kernels import kernel

LOOK_ALIKE = 0.6


class Columns(NamedTuple):
    """These are the columns of some motifs, scaled so that a dot product is Pearson's r."""

    values: np.ndarray  # position × ACGT × motif, with zeros past a motif's end
    widths: np.ndarray


def stacked_columns(motifs: Sequence[Motif]) -> Columns:
    widths = np.array([motif.width for motif in motifs], int)
    values = np.zeros((widths.max(initial=0), 4, len(motifs)))
    for row, motif in enumerate(motifs):
        values[: motif.width, :, row] = (
            motif.probabilities if motif.log_odds is None else motif.log_odds
        )
    values -= values.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    return Columns(values / np.where(lengths > 1e-9, lengths, np.inf), widths)


def similarities(columns: Columns, row: int, either_strand: bool = False) -> np.ndarray:
    """Return the similarity of one of the motifs to each of them."""
    own = columns.values[: columns.widths[row], :, row]
    scores = _best_alignments(own.copy(), *columns)
    if either_strand:
        scores = np.maximum(scores, _best_alignments(own[::-1, ::-1].copy(), *columns))
    return scores


def redundant(motifs: Sequence[Motif], max_similarity: float) -> np.ndarray:
    """Mark the motifs that are more like an earlier one than `max_similarity`."""
    dropped = np.zeros(len(motifs), dtype=bool)
    if max_similarity < 1:
        columns = stacked_columns(motifs)
        for row in range(1, len(motifs)):
            dropped[row] = similarities(columns, row)[:row].max() > max_similarity
    return dropped


@kernel
def _best_alignments(own: np.ndarray, values: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Slide one motif along all the others at once, which lets the inner loops be vectorised."""
    best, total = np.full(len(widths), -np.inf), np.empty(len(widths))
    for offset in range(1 - len(own), len(values)):
        total[:] = 0
        for i in range(max(0, -offset), min(len(own), len(values) - offset)):
            a, c, g, t = own[i, 0], own[i, 1], own[i, 2], own[i, 3]
            other = values[i + offset]
            for motif in range(len(total)):
                weak = a * other[0, motif] + t * other[3, motif]
                total[motif] += weak + c * other[1, motif] + g * other[2, motif]
        for motif in range(len(total)):
            if offset < widths[motif]:
                best[motif] = max(best[motif], total[motif])
    return best / np.minimum(widths, len(own))
