"""LogitBoost with stumps (Friedman, Hastie and Tibshirani 2000), many models at a time.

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
    codes: np.ndarray  # feature × gene: how many of the cuts the value is above
    cuts: np.ndarray  # feature × cut


def bin_features(values: np.ndarray) -> Binned:
    """At quantiles, which need no label. The lowest value, often a 0 of most genes, has one bin."""
    columns = np.ascontiguousarray(values.T)
    ascending = np.sort(columns, axis=1)
    n_lowest = (ascending == ascending[:, :1]).sum(axis=1, keepdims=True)
    at = n_lowest - 1 + (len(values) - n_lowest) * np.arange(N_BINS - 1) // (N_BINS - 1)
    cuts = np.take_along_axis(ascending, at, axis=1)
    return Binned(
        np.array([own.searchsorted(x) for own, x in zip(cuts, columns, strict=True)], np.uint8),
        cuts,
    )


class Stumps(NamedTuple):
    """Model × round. A gene whose code is above `cut` gets `high`, and any other `low`."""

    feature: np.ndarray
    cut: np.ndarray
    low: np.ndarray
    high: np.ndarray
    gain: np.ndarray

    def steps(self, codes: np.ndarray, model: int) -> np.ndarray:
        """Round × gene: what each stump adds to the log-odds."""
        is_high = codes[self.feature[model]] > self.cut[model, :, None]
        return np.where(is_high, self.high[model, :, None], self.low[model, :, None])


def fit(
    codes: np.ndarray, labels: np.ndarray, weights: np.ndarray, rounds: int, shrinkage: float
) -> Stumps:
    """`weights` is model × gene, with 0 for the genes that a model must not see."""
    codes, parts = np.ascontiguousarray(codes), []
    order = np.argsort(codes, axis=1, kind="stable").astype(np.uint32)
    places = codes + np.arange(len(codes))[:, None] * (N_BINS + 1) + 1
    sizes = np.bincount(places.ravel(), minlength=len(codes) * (N_BINS + 1))
    starts = sizes.reshape(len(codes), -1).cumsum(axis=1)  # feature × bin, into `order`
    for models in blocks(len(weights), _LANES):
        own = np.ascontiguousarray(weights[models].T, np.float32)
        gradients = aligned_zeros((len(labels), 2, _LANES), np.float32)
        found = np.zeros((5, own.shape[1], rounds), np.float32)
        _fit(codes, order, starts, labels.astype(np.float32), own, shrinkage, gradients, found)
        parts.append(found)
    feature, cut, *rest = np.concatenate(parts, axis=1)
    return Stumps(feature.astype(int), cut.astype(int), *rest)


@kernel(error_model="numpy")
def _fit(
    codes: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    shrinkage: float,
    gradients: np.ndarray,
    found: np.ndarray,
) -> None:
    """Fill `found` with the fields of `Stumps`. `gradients` is gene × (residual, weight) × lane."""
    (n_genes, n_models), ridge = weights.shape, np.float32(RIDGE)
    log_odds, splits = np.zeros(weights.shape, np.float32), np.zeros((5, _LANES), np.float32)
    for round_ in range(found.shape[2]):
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
            residual = weight = 0.0
            for gene in order[feature, starts[feature, cut + 1] :]:
                residual += gradients[gene, 0, model]
                weight += gradients[gene, 1, model]
            low = shrinkage * (all_residual - residual) / (all_weight - weight + ridge)
            high = shrinkage * residual / (weight + ridge)
            gain = max(score - all_residual**2 / (all_weight + ridge), 0)
            for column, value in enumerate((float(feature), float(cut), low, high, float(gain))):
                found[column, model, round_] = value
            for gene in range(n_genes):
                log_odds[gene, model] += high if codes[feature, gene] > cut else low


@kernel
def _best_splits(
    gradients: np.ndarray, order: np.ndarray, starts: np.ndarray, splits: np.ndarray
) -> None:
    """Fill the rows of `splits`: feature, cut, score, and the residual and weight of all genes."""
    zero, ridge = _all(0), _all(RIDGE)
    all_residual, all_weight = _added(gradients, order, 0, 0, len(gradients), zero, zero)
    best, best_feature, best_cut = _all(-1), zero, _all(N_BINS - 1)
    for feature in range(len(order)):
        high = weight = zero
        for cut in range(N_BINS - 2, -1, -1):
            first, last = starts[feature, cut + 1], starts[feature, cut + 2]
            if first < last:
                high, weight = _added(gradients, order, feature, first, last, high, weight)
                high_weight = weight + ridge
                low, low_weight = all_residual - high, all_weight - weight + ridge
                score = high * high * low_weight + low * low * high_weight
                score = score / (high_weight * low_weight)
                best_feature = where_above(score, best, _all(feature), best_feature)
                best_cut = where_above(score, best, _all(cut), best_cut)
                best = where_above(score, best, score, best)
    for row, values in enumerate((best_feature, best_cut, best, all_residual, all_weight)):
        store(splits, row * _LANES, values)


@kernel(inline="always")
def _all(value: float) -> Any:
    return repeated(np.float32(value), _LANES)


@kernel(inline="always")
def _added(
    gradients: np.ndarray,
    order: np.ndarray,
    feature: int,
    first: int,
    last: int,
    residual: Any,
    weight: Any,
) -> tuple[Any, Any]:
    """With the genes from `first` to `last` in a feature's order. Two at a time wait less."""
    row, size = uint64(feature), 2 * _LANES
    for i in range(first, last - 1, 2):
        a, b = order[row, uint64(i)] * size, order[row, uint64(i + 1)] * size
        residual = residual + (load(gradients, a, _LANES) + load(gradients, b, _LANES))
        a, b = a + _LANES, b + _LANES
        weight = weight + (load(gradients, a, _LANES) + load(gradients, b, _LANES))
    if (last - first) % 2:
        a = order[row, uint64(last - 1)] * size
        residual = residual + load(gradients, a, _LANES)
        weight = weight + load(gradients, a + _LANES, _LANES)
    return residual, weight


def probability(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2
