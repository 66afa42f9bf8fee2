"""This module repeats the search over a grid of alpha and beta, with and without the prior."""

from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ...data.errors import InputError
from ..core.work import parallel_map
from .labels import Labelled
from .merging import merge
from .prior import Prior
from .search import Blocks, coherent_sets, holding_sets, maximal, pairs_above
from .similarity import BetweenLoci, coherent_pairs, with_prior

ALPHAS = np.arange(50, 96, 5) / 100
BETAS = np.arange(40, 91, 5) / 100


def sweep(
    between: BetweenLoci,
    similar: np.ndarray,
    min_loci: int,
    min_marks: int,
    coherence: str,
    merge_overlap: float,
    labelled: Labelled | None,
) -> pd.DataFrame:
    """Return the count, coverage and enrichment of the biclusters at each alpha and beta.

    `enrichment` is the paper's, which is −log2 of the mean p. Settings that would give too many
    sets have no row.
    """
    sets = {}
    for beta in BETAS[::-1]:
        try:
            sets[beta] = holding_sets(pairs_above(similar, beta), min_loci, min_marks)
        except InputError:
            break
    job = partial(_at_alpha, between, sets, min_loci, coherence, merge_overlap, labelled)
    rows = chain.from_iterable(parallel_map(job, ALPHAS.tolist(), "Mapping alpha and beta"))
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
    between: BetweenLoci, plain: np.ndarray, signals: np.ndarray, prior: Prior, *settings: Any
) -> dict[str, pd.DataFrame]:
    """Return the sweep without the prior and, if there is one, with it, by the method's name."""
    by_method = {"CoSBI": plain}
    if prior.matrix is not None:
        by_method["SS-CoSBI (with the prior)"] = with_prior(plain, signals, prior.matrix)
    return {name: sweep(between, similar, *settings) for name, similar in by_method.items()}
