"""This module has MAST's E-values and its overlap rule (Bailey and Gribskov 1998)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...data.motifs.sites import Sites
from ...data.sequences.fasta import Promoters
from ..core.work import parallel_map
from ..numerics.kernels import kernel
from ..numerics.stats import log_factorials
from .scan import best_deficits
from .scoring import Matrix


def log_combined_p(
    promoters: Promoters, genes: np.ndarray, matrices: Sequence[Matrix]
) -> np.ndarray:
    """Return ln of each promoter's p over all the motifs that are short enough to lie in it."""
    each = partial(_log_sequence_p, promoters, genes)
    log_p = np.array(parallel_map(each, matrices, "Scoring promoters as MAST does"))
    log_product, motifs = np.nansum(log_p, axis=0), np.isfinite(log_p).sum(axis=0)
    # K · Σ (−ln K)^i / i!, for i below the number of motifs
    i = np.arange(len(matrices))[:, None]
    terms = i * np.log(np.maximum(-log_product, 1e-300)) - log_factorials(len(matrices))[i]
    terms[i >= np.maximum(motifs, 1)] = -np.inf
    return np.minimum(log_product + np.logaddexp.reduce(terms, axis=0), 0)


def _log_sequence_p(promoters: Promoters, genes: np.ndarray, matrix: Matrix) -> np.ndarray:
    best = best_deficits(promoters, genes, matrix)
    p_best = np.minimum(matrix.p_values(max(best.max(), 0))[best], 1 - 1e-16)
    chances = 2 * np.maximum(promoters.lengths[genes] - len(matrix.deficits) + 1, 1)
    return np.where(best < 0, np.nan, np.log(-np.expm1(chances * np.log1p(-p_best))))


def without_overlaps(sites: Sites) -> Sites:
    """Let a later site replace those that it overlaps, if its p is below the product of theirs.

    Later is as MAST goes: motif by motif, each from 5' to 3', the better strand first.
    """
    order = np.lexsort((-sites.strand, sites.p_value, -sites.end, sites.motif, sites.gene))
    sites = sites.take(order)
    return sites.take(_survivors(sites.gene, sites.start, sites.end, np.log(sites.p_value)))


@kernel
def _survivors(
    gene: np.ndarray, start: np.ndarray, end: np.ndarray, log_p: np.ndarray
) -> np.ndarray:
    kept = np.zeros(len(gene), np.bool_)
    holder = np.full(end.max() if len(end) else 0, -1)  # the last site to claim each base
    for site in range(len(gene)):
        bases, product, previous = holder[start[site] : end[site]], 0.0, -1
        for rival in bases:
            if rival != previous and rival >= 0 and kept[rival] and gene[rival] == gene[site]:
                product, previous = product + log_p[rival], rival
        if previous < 0 or log_p[site] < product:
            for rival in bases:
                if rival >= 0 and gene[rival] == gene[site]:
                    kept[rival] = False
            kept[site] = True
            bases[:] = site
    return kept
