"""This module fits LogitBoost with stumps (Friedman, Hastie and Tibshirani 2000), many at a time.

The folds and replicates of a cross-validation share their rows and differ in their weights. So one
pass over a feature's bins sums the gradients of all of them, side by side in the vector units.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from ..core.work import blocks
from ..numerics.kernels import kernel
from ..numerics.vectors import FLOAT_LANES as _LANES
from ..numerics.vectors import aligned_zeros, load, repeated, store, where_above

N_BINS = 32
MAX_RESPONSE = 4.0  # LogitBoost's bound on the working response
RIDGE = 1.0  # added to a leaf's weight, so that a leaf of few genes stays near 0


class Binned(NamedTuple):
    """Holds the features as small integers, and the values at which they were cut."""

    codes: np.ndarray  # feature × gene: how many of the cuts the value is above
    cuts: np.ndarray  # feature × cut


def bin_features(values: np.ndarray) -> Binned:
    """Cut each feature of gene × feature values at its quantiles, which need no label.

    The lowest value, often a 0 that most genes have, gets one bin to itself.
    """
    by_feature = np.ascontiguousarray(values.T)
    ascending = np.sort(by_feature, axis=1)
    n_lowest = (ascending == ascending[:, :1]).sum(axis=1, keepdims=True)
    ranks = n_lowest - 1 + (len(values) - n_lowest) * np.arange(N_BINS - 1) // (N_BINS - 1)
    cuts = np.take_along_axis(ascending, ranks, axis=1)
    codes = np.empty(by_feature.shape, np.uint8)
    for feature in range(len(by_feature)):
        codes[feature] = cuts[feature].searchsorted(by_feature[feature])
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


def fit(
    codes: np.ndarray, labels: np.ndarray, weights: np.ndarray, rounds: int, shrinkage: float
) -> Stumps:
    """Fit one model for each row of `weights`.

    `weights` is model × gene, with 0 for the genes that a model must not see.
    """
    codes = np.ascontiguousarray(codes)
    labels = labels.astype(np.float32)
    order = np.argsort(codes, axis=1, kind="stable").astype(np.uint32)
    starts = _bin_starts(codes)
    batches = []
    for models in blocks(len(weights), _LANES):
        batch_weights = np.ascontiguousarray(weights[models].T, np.float32)
        gradients = aligned_zeros((len(labels), 2, _LANES), np.float32)
        fields = np.zeros((len(Stumps._fields), batch_weights.shape[1], rounds), np.float32)
        _fit_batch(codes, order, starts, labels, batch_weights, shrinkage, gradients, fields)
        batches.append(fields)
    feature, cut, low, high, gain = np.concatenate(batches, axis=1)
    return Stumps(feature.astype(int), cut.astype(int), low, high, gain)


def _bin_starts(codes: np.ndarray) -> np.ndarray:
    """Return where each bin starts among the genes sorted by code, as feature × bin.

    A last column has the end of the last bin.
    """
    cells = codes + np.arange(len(codes))[:, None] * (N_BINS + 1) + 1
    sizes = np.bincount(cells.ravel(), minlength=len(codes) * (N_BINS + 1))
    return sizes.reshape(len(codes), -1).cumsum(axis=1)


@kernel(error_model="numpy")
def _fit_batch(
    codes: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    shrinkage: float,
    gradients: np.ndarray,
    fields: np.ndarray,
) -> None:
    """Fit one model in each lane, and fill `fields` with those of `Stumps`.

    `order` has each feature's genes sorted by code, and `starts` points into it. `weights` is
    gene × model. `gradients` is room to work in, as gene × (residual, weight) × lane.
    """
    n_genes, n_models = weights.shape
    ridge = np.float32(RIDGE)
    log_odds = np.zeros(weights.shape, np.float32)
    splits = np.zeros((5, _LANES), np.float32)
    for round_ in range(fields.shape[2]):
        for gene in range(n_genes):
            for model in range(n_models):
                if weights[gene, model]:
                    p = 1 / (1 + np.exp(-log_odds[gene, model]))
                    variance = p * (1 - p)
                    bound = MAX_RESPONSE * variance
                    residual = min(max(labels[gene] - p, -bound), bound)
                    gradients[gene, 0, model] = weights[gene, model] * residual
                    gradients[gene, 1, model] = weights[gene, model] * variance
        _best_splits(gradients, order, starts, splits)
        for model in range(n_models):
            feature, cut, score = int(splits[0, model]), int(splits[1, model]), splits[2, model]
            all_residual, all_weight = splits[3, model], splits[4, model]
            residual = weight = 0.0  # of the genes above the cut
            for gene in order[feature, starts[feature, cut + 1] :]:
                residual += gradients[gene, 0, model]
                weight += gradients[gene, 1, model]
            low = shrinkage * (all_residual - residual) / (all_weight - weight + ridge)
            high = shrinkage * residual / (weight + ridge)
            gain = max(score - all_residual**2 / (all_weight + ridge), 0)
            for field, value in enumerate((float(feature), float(cut), low, high, float(gain))):
                fields[field, model, round_] = value
            for gene in range(n_genes):
                log_odds[gene, model] += high if codes[feature, gene] > cut else low


@kernel
def _best_splits(
    gradients: np.ndarray, order: np.ndarray, starts: np.ndarray, splits: np.ndarray
) -> None:
    """Find each lane's best split, over all features and cuts.

    The rows of `splits` get its feature, cut and score, and the residual and weight of all genes.
    """
    zero = _in_all_lanes(0)
    ridge = _in_all_lanes(RIDGE)
    all_residual, all_weight = _add_gradients(gradients, order, 0, 0, len(gradients), zero, zero)
    best_score = _in_all_lanes(-1)
    best_feature = zero
    best_cut = _in_all_lanes(N_BINS - 1)
    for feature in range(len(order)):
        high = weight = zero  # the residual and the weight of the genes above the cut
        for cut in range(N_BINS - 2, -1, -1):
            first, last = starts[feature, cut + 1], starts[feature, cut + 2]
            if first < last:
                high, weight = _add_gradients(gradients, order, feature, first, last, high, weight)
                high_weight = weight + ridge
                low = all_residual - high
                low_weight = all_weight - weight + ridge
                # This is high² / high_weight + low² / low_weight, with only one division.
                score = high * high * low_weight + low * low * high_weight
                score = score / (high_weight * low_weight)
                best_feature = where_above(score, best_score, _in_all_lanes(feature), best_feature)
                best_cut = where_above(score, best_score, _in_all_lanes(cut), best_cut)
                best_score = where_above(score, best_score, score, best_score)
    for row, values in enumerate((best_feature, best_cut, best_score, all_residual, all_weight)):
        store(splits, row * _LANES, values)


@kernel(inline="always")
def _in_all_lanes(value: float) -> Any:
    return repeated(np.float32(value), _LANES)


@kernel(inline="always")
def _add_gradients(
    gradients: np.ndarray,
    order: np.ndarray,
    feature: int,
    first: int,
    last: int,
    residual: Any,
    weight: Any,
) -> tuple[Any, Any]:
    """Add to the two sums the gradients of the genes from `first` to `last` in a feature's order.

    Genes are added two at a time, so that each sum waits less for its previous addition.
    """
    row = uint64(feature)
    stride = 2 * _LANES  # from one gene's gradients to the next's
    for i in range(first, last - 1, 2):
        a, b = order[row, uint64(i)] * stride, order[row, uint64(i + 1)] * stride
        residual = residual + (load(gradients, a, _LANES) + load(gradients, b, _LANES))
        a, b = a + _LANES, b + _LANES
        weight = weight + (load(gradients, a, _LANES) + load(gradients, b, _LANES))
    if (last - first) % 2:
        a = order[row, uint64(last - 1)] * stride
        residual = residual + load(gradients, a, _LANES)
        weight = weight + load(gradients, a + _LANES, _LANES)
    return residual, weight


def probability(log_odds: np.ndarray) -> np.ndarray:
    """Return the logistic function of the log-odds, in a form that cannot overflow."""
    return (1 + np.tanh(log_odds / 2)) / 2
