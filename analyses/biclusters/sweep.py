"""The search over a grid of alpha and beta, with and without the prior."""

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

ALPHAS, BETAS = np.arange(50, 96, 5) / 100, np.arange(40, 91, 5) / 100


def sweep(
    between: BetweenLoci,
    similar: np.ndarray,
    min_loci: int,
    min_marks: int,
    coherence: str,
    merge_overlap: float,
    labelled: Labelled | None,
) -> pd.DataFrame:
    """`enrichment` is the paper's: −log2 of the mean p. Settings that would explode have no row."""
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
    pairs, rows = coherent_pairs(between, alpha), []
    for beta, held in sets.items():
        try:
            found = maximal(coherent_sets(held, pairs, coherence), min_loci)
            blocks = merge(found, merge_overlap).blocks
        except InputError:
            break
        covered = np.bitwise_count(np.bitwise_or.reduce(blocks.loci, axis=0)).sum()
        p = labelled.enrichment(blocks)[1] if labelled else []
        score = abs(np.log2(np.mean(p))) if len(p) else np.nan
        rows.append((alpha, beta, len(blocks.marks), covered / between.signals.shape[2], score))
    return rows


def both_sweeps(
    between: BetweenLoci, plain: np.ndarray, signals: np.ndarray, prior: Prior, *settings: Any
) -> dict[str, pd.DataFrame]:
    similar = {"CoSBI": plain}
    if prior.matrix is not None:
        similar["SS-CoSBI (with the prior)"] = with_prior(plain, signals, prior.matrix)
    return {name: sweep(between, each, *settings) for name, each in similar.items()}
