"""This module turns motifs into integer matrices, with the exact p-value of each score.

A matrix holds deficits: how far each base falls short of the best base at its position. The best
site has the deficit 0, so the few scores that matter come first in the dynamic programming.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...data.motifs.motif import Motif
from ..numerics.kernels import kernel

STEPS_PER_NAT = 1000
MAST_RANGE = 100
_COARSE = 128
_LEAST_PROBABILITY = 1e-30  # stands for 0, when there is no pseudocount


@dataclass(frozen=True)
class Matrix:
    """A Matrix scores the words of one strand against a motif."""

    deficits: np.ndarray  # width × ACGT
    background: np.ndarray
    is_consensus: bool
    has_best_word: bool = True  # whether its best word is a site, however common that is

    def p_values(self, most: int | None = None) -> np.ndarray:
        """Return P(deficit ≤ d) in random sequence, for each d up to `most`."""
        most = self._worst if most is None else min(most, self._worst)
        return _masses(self.deficits, self.background, most).cumsum()

    def p_values_below(self, threshold: float) -> np.ndarray:
        """Return the p of each deficit that makes a site."""
        if self.is_consensus:
            return self.p_values(0)
        # Rounding deficits up on a coarse scale bounds, cheaply, how far the fine one must go.
        coarse = -(-self.deficits // _COARSE)
        bound = _masses(coarse, self.background, 64 * STEPS_PER_NAT // _COARSE).cumsum()
        steps = bound.searchsorted(threshold)
        p = self.p_values(int(steps + 1) * _COARSE if steps < len(bound) else None)
        return p[: max(p.searchsorted(threshold), int(self.has_best_word))]

    @cached_property
    def _worst(self) -> int:
        return int(self.deficits.max(axis=1).sum())

    def reverse(self) -> "Matrix":
        deficits = np.ascontiguousarray(self.deficits[::-1, ::-1])
        return replace(self, deficits=deficits)


def scoring_matrix(
    motif: Motif, background: np.ndarray, pseudocount: float, scoring: str
) -> Matrix:
    """Score a motif by its log-odds, exactly or rounded as MAST rounds them."""
    if motif.is_consensus:
        return Matrix((motif.counts == 0).astype(np.int32), background, True)
    counts = motif.counts + pseudocount * background
    probabilities = np.maximum(counts / counts.sum(axis=1, keepdims=True), _LEAST_PROBABILITY)
    scores = np.log(probabilities / background)
    if scoring == "mast":
        scores = scores if motif.log_odds is None else motif.log_odds
        scores = np.floor((scores - scores.min()) * MAST_RANGE / (np.ptp(scores) or 1) + 0.5)
    else:
        scores = scores * STEPS_PER_NAT
    deficits = np.rint(scores.max(axis=1, keepdims=True) - scores).astype(np.int32)
    return Matrix(deficits, background, False, has_best_word=scoring != "mast")


@kernel
def _masses(deficits: np.ndarray, background: np.ndarray, most: int) -> np.ndarray:
    """Return the probability of each deficit up to `most`, by dynamic programming."""
    mass, following = np.zeros(most + 1), np.zeros(most + 1)
    mass[0] = 1.0
    for position in range(len(deficits)):
        following[:] = 0.0
        for base in range(4):
            target, frequency = following[deficits[position, base] :], background[base]
            for d in range(len(target)):
                target[d] += mass[d] * frequency
        mass, following = following, mass
    return mass
