"""This module fits LogitBoost with stumps (Friedman, Hastie and Tibshirani 2000), many at a time.

The folds and replicates of a cross-validation share their rows and differ in their weights. So one
pass over a feature's bins sums the gradients of all of them, side by side in the vector units.
"""

from typing import NamedTuple

import numpy as np

from ..core.work import blocks
from ..numerics.kernels import kernel
from ..numerics.vectors import FLOAT_LANES as _LANES
from .splits import RIDGE, ByBin, Search, best_splits, new_search, sort_into_bins

N_BINS = 32
_FEATURES_AT_ONCE = 16  # which lie in one line of the processor's cache
MAX_RESPONSE = 4.0  # LogitBoost's bound on the working response


class Binned(NamedTuple):
    """Holds the features as small integers, and the values at which they were cut."""

    codes: np.ndarray  # feature × gene: how many of the cuts the value is above
    cuts: np.ndarray  # feature × cut


def bin_features(values: np.ndarray) -> Binned:
    """Cut each feature of gene × feature values at its quantiles, which need no label.

    The lowest value, often a 0 that most genes have, gets one bin to itself.
    """
    n_genes, n_features = values.shape
    codes = np.empty((n_features, n_genes), np.uint8)
    cuts = np.empty((n_features, N_BINS - 1), values.dtype)
    for block in blocks(n_features, _FEATURES_AT_ONCE):
        for feature, own in enumerate(values[:, block].T.copy(), block.start):
            ascending = np.sort(own)
            n_lowest = ascending.searchsorted(ascending[0], "right")
            steps = (n_genes - n_lowest) * np.arange(N_BINS - 1) // (N_BINS - 1)
            cuts[feature] = ascending[n_lowest - 1 + steps]
            codes[feature] = (own > cuts[feature, :, None]).view(np.uint8).sum(0, np.uint8)
    return Binned(codes, cuts)


class Stumps(NamedTuple):
    """Holds the stumps of several models, with each field as model × round.

    A stump adds `high` to the log-odds of a gene whose code is above `cut`, and `low` to any other.
    """

    feature: np.ndarray
    cut: np.ndarray
    low: np.ndarray
    high: np.ndarray
    gain: np.ndarray

    def steps(self, codes: np.ndarray, model: int) -> np.ndarray:
        """Return what each of a model's stumps adds to each gene's log-odds, as round × gene."""
        is_high = codes[self.feature[model]] > self.cut[model, :, None]
        return np.where(is_high, self.high[model, :, None], self.low[model, :, None])

    def log_odds(self, codes: np.ndarray) -> np.ndarray:
        """Return the sum of each model's steps, as model × gene."""
        return _log_odds(self, np.ascontiguousarray(codes))


@kernel
def _log_odds(stumps: Stumps, codes: np.ndarray) -> np.ndarray:
    log_odds = np.zeros((len(stumps.feature), codes.shape[1]), np.float32)
    for model in range(len(log_odds)):
        for round_, feature in enumerate(stumps.feature[model]):
            cut = stumps.cut[model, round_]
            low, high = stumps.low[model, round_], stumps.high[model, round_]
            for gene in range(codes.shape[1]):
                log_odds[model, gene] += high if codes[feature, gene] > cut else low
    return log_odds


def fit(
    codes: np.ndarray, labels: np.ndarray, weights: np.ndarray, rounds: int, shrinkage: float
) -> Stumps:
    """Fit one model for each row of `weights`.

    `weights` is model × gene, with 0 for the genes that a model must not see. `labels` has that
    shape too, or is one row for all models.
    """
    codes = np.ascontiguousarray(codes)
    by_bin = sort_into_bins(codes, N_BINS)
    batches = []
    for models in blocks(len(weights), _LANES):
        own_labels, own_weights = (
            np.array(values[models].T, np.float32, order="C")
            for values in np.broadcast_arrays(labels, weights)
        )
        search = new_search(len(codes), codes.shape[1], N_BINS)
        fields = np.zeros((len(Stumps._fields), own_weights.shape[1], rounds), np.float32)
        _fit_batch(codes, by_bin, own_labels, own_weights, shrinkage, search, fields)
        batches.append(fields)
    feature, cut, low, high, gain = np.concatenate(batches, axis=1)
    return Stumps(feature.astype(int), cut.astype(int), low, high, gain)


@kernel(error_model="numpy")
def _fit_batch(
    codes: np.ndarray,
    by_bin: ByBin,
    labels: np.ndarray,
    weights: np.ndarray,
    shrinkage: float,
    search: Search,
    fields: np.ndarray,
) -> None:
    """Fit one model in each lane, and fill `fields` with those of `Stumps`.

    `labels` and `weights` are gene × model.
    """
    n_genes, n_models = weights.shape
    ridge = np.float32(RIDGE)
    log_odds = np.zeros(weights.shape, np.float32)
    splits = np.zeros((5, _LANES), np.float32)
    for round_ in range(fields.shape[2]):
        gradients = search.gradients[round_ % len(search.gradients)]
        for gene in range(n_genes):
            for model in range(n_models):
                p = 1 / (1 + np.exp(-log_odds[gene, model]))
                variance = p * (1 - p)
                bound = MAX_RESPONSE * variance
                residual = min(max(labels[gene, model] - p, -bound), bound)
                gradients[gene, 0, model] = weights[gene, model] * residual
                gradients[gene, 1, model] = weights[gene, model] * variance
        best_splits(by_bin, search, round_, splits)
        for model in range(n_models):
            feature, cut, score = int(splits[0, model]), int(splits[1, model]), splits[2, model]
            all_residual, all_weight = splits[3, model], splits[4, model]
            own_codes = codes[feature]
            residual = weight = 0.0  # of the genes above the cut
            for gene in range(n_genes):
                is_high = np.float32(own_codes[gene] > cut)
                residual += is_high * gradients[gene, 0, model]
                weight += is_high * gradients[gene, 1, model]
            low = shrinkage * (all_residual - residual) / (all_weight - weight + ridge)
            high = shrinkage * residual / (weight + ridge)
            gain = max(score - all_residual**2 / (all_weight + ridge), 0)
            for field, value in enumerate((float(feature), float(cut), low, high, float(gain))):
                fields[field, model, round_] = value
            steps = (low, high)
            for gene in range(n_genes):
                log_odds[gene, model] += steps[np.int64(own_codes[gene] > cut)]


def probability(log_odds: np.ndarray) -> np.ndarray:
    """Return the logistic function of the log-odds, in a form that cannot overflow."""
    return (1 + np.tanh(log_odds / 2)) / 2
