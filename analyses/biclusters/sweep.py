"""This module repeats the search over a grid of alpha and beta, with and without the prior."""

from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ...data.budget import reserve_memory
from ...data.errors import InputError
from ..core.work import CORES, parallel_map, tracked
from .decoys import Pool
from .labels import Labelled
from .merging import merge
from .pairs import BetweenLoci, coherent_pairs
from .prior import Prior
from .search import Blocks, coherent_sets, holding_sets, maximal, pairs_above
from .similarity import with_prior

ALPHAS = np.arange(50, 96, 5) / 100
BETAS = np.arange(40, 91, 5) / 100


def sweep(
    between: BetweenLoci,
    plain: np.ndarray,
    prior: np.ndarray | None,
    labelled: Labelled | None,
    pool: Pool | None,
    *settings: Any,
) -> pd.DataFrame:
    """Return the count, coverage and enrichment of the biclusters at each alpha and beta.

    `enrichment` is the paper's, which is −log2 of the mean p. Without labels it comes from the
    search with decoys, if there are any. Settings that would give too many sets have no row.
    """
    grid = _grid(between, with_prior(plain, between.signals, prior), labelled, *settings)
    if labelled is not None or pool is None:
        return grid
    mixed = _grid(pool.between_loci, pool.similar(prior), pool.labelled, *settings)
    enrichment = mixed[["alpha", "beta", "enrichment"]]
    return grid.drop(columns="enrichment").merge(enrichment, how="left")


def _grid(
    between: BetweenLoci,
    similar: np.ndarray,
    labelled: Labelled | None,
    min_loci: int,
    min_marks: int,
    coherence: str,
    merge_overlap: float,
) -> pd.DataFrame:
    """Search one collection of loci at each alpha and beta."""
    sets = {}
    for beta in BETAS[::-1]:
        try:
            sets[beta] = holding_sets(pairs_above(similar, beta), min_loci, min_marks)
        except InputError:
            break
    job = partial(_at_alpha, between, sets, min_loci, coherence, merge_overlap, labelled)
    alphas, task = ALPHAS.tolist(), "Trying other thresholds"
    if not between.has_all_levels:  # there is room for the pairs of one alpha alone
        by_alpha = [job(alpha) for alpha in tracked(alphas, task)]
    else:
        # Each thread holds a bit for each pair of loci in each mark, at its own alpha.
        reserve_memory(min(CORES, len(alphas)) * len(between.signals) * between.first[-1] / 8)
        by_alpha = parallel_map(job, alphas, task)
    rows = chain.from_iterable(by_alpha)
    return pd.DataFrame(rows, columns=["alpha", "beta", "count", "coverage", "enrichment"])


def _at_alpha(
    between: BetweenLoci,
    sets: dict[float, Blocks],
    min_loci: int,
    coherence: str,
    merge_overlap: float,
    labelled: Labelled | None,
    alpha: float,
) -> list[tuple]:
    """Return the sweep's rows for one alpha, from the highest beta down to the last that works."""
    pairs = coherent_pairs(between, alpha)
    n_loci = between.signals.shape[2]
    rows = []
    for beta, held in sets.items():
        try:
            unmerged = maximal(coherent_sets(held, pairs, coherence), min_loci)
            blocks = merge(unmerged, merge_overlap).blocks
        except InputError:
            break
        enrichment = np.nan
        if labelled and len(blocks.marks):
            _counts, p = labelled.enrichment(blocks)
            enrichment = abs(np.log2(np.mean(p)))
        rows.append((alpha, beta, len(blocks.marks), blocks.n_covered / n_loci, enrichment))
    return rows


def both_sweeps(
    between: BetweenLoci, plain: np.ndarray, prior: Prior, *settings: Any
) -> dict[str, pd.DataFrame]:
    """Return the sweep without the prior and, if there is one, with it, by the method's name."""
    priors: dict[str, np.ndarray | None] = {"CoSBI": None}
    if prior.matrix is not None:
        priors["SS-CoSBI (with the prior)"] = prior.matrix
    return {name: sweep(between, plain, matrix, *settings) for name, matrix in priors.items()}
