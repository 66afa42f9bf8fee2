"""This module mixes the loci with decoys, for a search of its own that only enrichment reads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.budget import reserve_memory
from ..core.work import child_generator
from .labels import Labelled
from .merging import Merged, united
from .pairs import BetweenLoci, between_loci, coherent_pairs
from .search import Blocks, coherent_sets, loci_holding, pairs_above
from .sigmoid import normalised
from .similarity import between_marks, unit_signals, with_prior
from .tensor import Tensor

REAL = "real"


@dataclass(frozen=True)
class Pool:
    """Holds the similarities among the real loci and the decoys together."""

    between_loci: BetweenLoci
    between_marks: np.ndarray
    labelled: Labelled  # the real loci have the label

    def similar(self, prior: np.ndarray | None) -> np.ndarray:
        return with_prior(self.between_marks, self.between_loci.signals, prior)


def pool_with_decoys(
    tensor: Tensor, scales: np.ndarray | None, count: int, seed: int
) -> Pool | None:
    """Add decoys: random loci whose positions are shuffled, for each mark on its own."""
    if not count:
        return None
    reserve_memory(4 * count * tensor.raw[0].nbytes)  # the decoys are copied three times
    random = child_generator(seed, "decoys")
    decoys = random.permuted(tensor.raw[random.integers(0, len(tensor.raw), count)], axis=2)
    # The search breaks ties by position, so the decoys must not all come last.
    order = random.permutation(len(tensor.raw) + count)
    raw = np.concatenate([tensor.raw, decoys])[order]
    is_real = order < len(tensor.raw)
    mixed = Tensor(pd.DataFrame(index=range(len(raw))), tensor.marks, tensor.positions, raw)
    signals = unit_signals(mixed, normalised(mixed, scales))
    return Pool(between_loci(signals), between_marks(signals), Labelled(REAL, [REAL], is_real))


def search_pool(
    pool: Pool | None,
    merged: Merged,
    prior: np.ndarray | None,
    alpha: float,
    beta: float,
    coherence: str,
) -> Blocks | None:
    """Search again for the loci of each bicluster's marks, with the decoys on equal terms.

    Merely asking which decoys fit a finished bicluster would favour the loci that it was made from.
    """
    if pool is None:
        return None
    marks = merged.parts.marks
    held = Blocks(marks, loci_holding(pairs_above(pool.similar(prior), beta), marks))
    parts = coherent_sets(held, coherent_pairs(pool.between_loci, alpha), coherence)
    return united(parts, merged.owner)
