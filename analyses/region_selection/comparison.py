"""This module compares the selected bins with another caller's peaks, and with mixture models."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.genes.nearest import overlapping
from ..core.work import blocks
from .bins import Bins
from .null import fit_mixture, quantile_sample
from .selection import Selected

_MOST_GAUSSIANS = 4
_BLOCK_ROWS = 1 << 14


def in_peaks(bins: Bins, peaks: pd.DataFrame | None) -> np.ndarray | None:
    """Tell for each bin whether it overlaps a peak."""
    if peaks is None:
        return None
    return overlapping(bins.chroms, bins.chrom, bins.start, bins.end, peaks)


def peak_rows(is_in_peak: np.ndarray | None) -> np.ndarray | None:
    return None if is_in_peak is None else np.flatnonzero(is_in_peak)


def agreement_table(selected: Selected, is_in_peak: np.ndarray | None) -> pd.DataFrame:
    """Give the precision and recall of the enriched bins, against those that overlap a peak."""
    columns = ["n_enriched", "n_in_peaks", "n_both", "precision", "recall"]
    if is_in_peak is None:
        return pd.DataFrame(columns=columns)
    enriched = selected.rows_in_direction("enriched")
    n_enriched = len(enriched)
    n_in_peaks = int(is_in_peak.sum())
    n_both = int(is_in_peak[enriched].sum())
    precision = n_both / n_enriched if n_enriched else np.nan
    recall = n_both / n_in_peaks if n_in_peaks else np.nan
    return pd.DataFrame([(n_enriched, n_in_peaks, n_both, precision, recall)], columns=columns)


class Clustering(NamedTuple):
    """Holds how well one mixture of Gaussians fits the scores, and each bin's cluster in it."""

    n_gaussians: int
    bic: float  # as mclust gives it: larger is better
    cluster: np.ndarray


def mixture_clusters(scores: np.ndarray) -> list[Clustering]:
    """Cluster the bins by their scores, with mixtures of 1 to 4 Gaussians."""
    sample = quantile_sample(np.sort(scores))
    n_bins = len(scores)
    clusterings = []
    for n_gaussians in range(1, _MOST_GAUSSIANS + 1):
        mixture, mean_log_likelihood = fit_mixture(sample, n_gaussians)
        n_parameters = 3 * n_gaussians - 1
        bic = 2 * n_bins * mean_log_likelihood - n_parameters * np.log(n_bins)
        cluster = np.empty(n_bins, np.int8)
        for rows in blocks(n_bins, _BLOCK_ROWS):
            cluster[rows] = mixture.log_densities(scores[rows]).argmax(axis=0)
        clusterings.append(Clustering(n_gaussians, bic, cluster))
    return clusterings


def mixture_table(clusterings: list[Clustering], selected: Selected) -> pd.DataFrame:
    """Count the selected and the other bins in each cluster, as the paper's Table 6 does."""
    rows = []
    for n_gaussians, bic, cluster in clusterings:
        n_selected = np.bincount(cluster[selected.rows], minlength=n_gaussians)
        n_other = np.bincount(cluster, minlength=n_gaussians) - n_selected
        rows += [(n_gaussians, bic, i + 1, n_other[i], n_selected[i]) for i in range(n_gaussians)]
    return pd.DataFrame(rows, columns=["n_gaussians", "bic", "cluster", "n_other", "n_selected"])
