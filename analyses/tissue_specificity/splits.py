"""This module finds the best stump of one round of boosting, for one model in each vector lane.

A split's score is Σ residual² / (weight + ridge) over its two leaves. Its root is a norm of the
residuals, so by the triangle inequality it can grow only as far as the gradients move, and a round
moves them little. A feature that scored too low a few rounds ago to have caught up since is passed
over. The stump is the same as if every feature had been tried.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.vectors import FLOAT_LANES as _LANES
from ..numerics.vectors import (
    aligned_zeros,
    lane_sum,
    load,
    repeated,
    square_root,
    store,
    where_above,
)

RIDGE = 1.0  # added to a leaf's weight, so that a leaf of few genes stays near 0
_MOST_ROUNDS_KEPT = 8
_FEATURES_PER_ROUND_KEPT = 24  # keeping a round costs time, which only many features repay
_CLOSE = 0.9  # features whose root came this close to the best are tried first
_MARGIN = 1.001  # on a bound, for rounding
_STRIDE = 2 * _LANES  # from one gene's gradients to the next's


class ByBin(NamedTuple):
    """Holds each feature's genes from its highest bin down, without those of the lowest.

    They come in fours of one bin, filled up with a gene that has no gradient. One loop can then
    sum a whole feature, where a loop for each bin would end at a place that is hard to predict.
    """

    genes: np.ndarray  # feature × 4 places for each four, as offsets into the gradients
    bins: np.ndarray  # feature × four: which of the feature's occupied bins it is in
    n_fours: np.ndarray
    cuts: np.ndarray  # feature × occupied bin: the cut below it
    everyone: np.ndarray  # the offsets of all genes by the first feature, filled up to a pair


class Search(NamedTuple):
    """Holds what the search remembers from round to round, and its working space."""

    gradients: np.ndarray  # the latest rounds in a ring × gene × (residual, weight) × lane
    scores: np.ndarray  # feature × lane: the best score when the feature was last tried
    tried: np.ndarray  # the round when that was
    drifts: np.ndarray  # age × (factor, term) × lane: how far a root can have grown in that time
    inverses: np.ndarray  # gene × lane, of the weights
    above: np.ndarray  # occupied bin × (residual, weight) × lane: the sums down to that bin


def new_search(n_features: int, n_genes: int, n_bins: int) -> Search:
    """Return the state of a search that has tried no feature yet."""
    n_rounds = 1 + min(n_features // _FEATURES_PER_ROUND_KEPT, _MOST_ROUNDS_KEPT)
    return Search(
        gradients=aligned_zeros((n_rounds, n_genes + 1, 2, _LANES), np.float32),
        scores=aligned_zeros((n_features, _LANES), np.float32),
        tried=np.full(n_features, -n_rounds),
        drifts=aligned_zeros((n_rounds, 2, _LANES), np.float32),
        inverses=aligned_zeros((n_genes, _LANES), np.float32),
        above=aligned_zeros((n_bins, 2, _LANES), np.float32),
    )


def sort_into_bins(codes: np.ndarray, n_bins: int) -> ByBin:
    """Sort the genes by their codes, which are feature × gene."""
    everyone = np.append(np.argsort(codes[0], kind="stable"), codes.shape[1]) * _STRIDE
    return ByBin(*_fill_bins(codes, n_bins), everyone=everyone)


@kernel
def _fill_bins(
    codes: np.ndarray, n_bins: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    n_features, n_genes = codes.shape
    most_fours = n_genes // 4 + n_bins
    genes = np.full((n_features, 4 * most_fours), n_genes * _STRIDE, np.uint32)
    bins = np.zeros((n_features, most_fours), np.uint8)
    n_fours = np.zeros(n_features, np.int64)
    cuts = np.zeros((n_features, n_bins), np.uint8)
    for feature in range(n_features):
        sizes, places = np.zeros((2, n_bins), np.int64)
        for code in codes[feature]:
            sizes[code] += 1
        four = n_occupied = 0
        for code in range(n_bins - 1, 0, -1):
            if sizes[code]:
                places[code] = 4 * four
                for _ in range(-(-sizes[code] // 4)):
                    bins[feature, four] = n_occupied
                    four += 1
                cuts[feature, n_occupied] = code - 1
                n_occupied += 1
        n_fours[feature] = four
        for gene, code in enumerate(codes[feature]):
            if code:
                genes[feature, places[code]] = gene * _STRIDE
                places[code] += 1
    return genes, bins, n_fours, cuts


@kernel(**WITHOUT_ALLOCATION)
def best_splits(by_bin: ByBin, search: Search, round_: int, splits: np.ndarray) -> None:
    """Find each lane's best split, once this round's gradients are in the ring.

    The rows of `splits` get its feature, cut and score, and the residual and weight of all genes.
    They must still hold the previous round's. Of equal splits, the first feature's highest wins.
    """
    n_kept, n_features = len(search.gradients), len(search.scores)
    gradients = search.gradients[round_ % n_kept]
    all_residual = all_weight = _in_all_lanes(0)
    for i in range(0, len(by_bin.everyone) - 1, 2):
        a, b = by_bin.everyone[i], by_bin.everyone[i + 1]
        all_residual = all_residual + _two(gradients, a, b, 0)
        all_weight = all_weight + _two(gradients, a, b, _LANES)
    _measure_drifts(search, round_)

    # The sooner a high score is known, the more features fall short of it.
    close = load(splits, 2 * _LANES, _LANES) * _in_all_lanes(_CLOSE**2)
    best = _in_all_lanes(0)
    for is_first_pass in (True, False):
        for feature in range(n_features):
            age = round_ - search.tried[feature]
            if age == 0:
                continue
            if age < n_kept:
                score = load(search.scores, feature * _LANES, _LANES)
                root = square_root(_larger(score, _in_all_lanes(0)))
                bound = root * load(search.drifts, age * _STRIDE, _LANES)
                bound = bound + load(search.drifts, age * _STRIDE + _LANES, _LANES)
                may_win = (
                    _any_above(score, close) if is_first_pass else _any_above(bound * bound, best)
                )
                if not may_win:
                    continue
            score = _in_all_lanes(-1)
            for bin_ in range(_sum_bins(by_bin, feature, gradients, search.above)):
                score = _larger(_score(search.above, bin_, all_residual, all_weight), score)
            store(search.scores, feature * _LANES, score)
            search.tried[feature] = round_
            best = _larger(score, best)

    best, best_feature = _in_all_lanes(-1), _in_all_lanes(0)
    for feature in range(n_features):
        if search.tried[feature] == round_:
            score = load(search.scores, feature * _LANES, _LANES)
            best_feature = where_above(score, best, _in_all_lanes(feature), best_feature)
            best = _larger(score, best)
    store(splits, 0, best_feature)

    # Only the winners are asked for their cuts.
    best_cut = _in_all_lanes(len(search.above) - 1)
    for lane in range(_LANES):
        feature = int(splits[0, lane])
        highest, cut = _in_all_lanes(-1), _in_all_lanes(len(search.above) - 1)
        for bin_ in range(_sum_bins(by_bin, feature, gradients, search.above)):
            score = _score(search.above, bin_, all_residual, all_weight)
            cut = where_above(score, highest, _in_all_lanes(by_bin.cuts[feature, bin_]), cut)
            highest = _larger(score, highest)
        apart = best_feature - _in_all_lanes(feature)
        best_cut = where_above(apart * apart, _in_all_lanes(0), best_cut, cut)
    for row, values in enumerate((best_cut, best, all_residual, all_weight)):
        store(splits, (row + 1) * _LANES, values)


@kernel(**WITHOUT_ALLOCATION)
def _measure_drifts(search: Search, round_: int) -> None:
    """Bound how far the root of any score can have grown since each of the kept rounds.

    The factor is the root of the most that a gene's weight has shrunk. The term is the root of
    Σ (change of residual)² / weight, which by Cauchy and Schwarz no leaf's sum can outdo.
    """
    n_kept, n_genes = len(search.gradients), len(search.inverses)
    now = search.gradients[round_ % n_kept]
    for gene in range(n_genes):
        weight = load(now, gene * _STRIDE + _LANES, _LANES) + _in_all_lanes(1e-12)
        store(search.inverses, gene * _LANES, _in_all_lanes(1) / weight)
    for age in range(1, min(n_kept, round_ + 1)):
        then = search.gradients[(round_ - age) % n_kept]
        ratio, squares = _in_all_lanes(1), _in_all_lanes(0)
        for gene in range(n_genes):
            at, inverse = gene * _STRIDE, load(search.inverses, gene * _LANES, _LANES)
            change = load(now, at, _LANES) - load(then, at, _LANES)
            squares = squares + change * change * inverse
            ratio = _larger(load(then, at + _LANES, _LANES) * inverse, ratio)
        store(search.drifts, age * _STRIDE, square_root(ratio) * _in_all_lanes(_MARGIN))
        store(search.drifts, age * _STRIDE + _LANES, square_root(squares) * _in_all_lanes(_MARGIN))


@kernel(**WITHOUT_ALLOCATION)
def _sum_bins(by_bin: ByBin, feature: int, gradients: np.ndarray, above: np.ndarray) -> int:
    """Fill `above` for one feature, and return how many of its bins are occupied."""
    residual = weight = _in_all_lanes(0)
    genes, bins = by_bin.genes[feature], by_bin.bins[feature]
    bin_ = -1
    for four in range(uint64(by_bin.n_fours[feature])):
        at = uint64(4) * four
        a, b, c, d = genes[at], genes[at + uint64(1)], genes[at + uint64(2)], genes[at + uint64(3)]
        residual = residual + _two(gradients, a, b, 0) + _two(gradients, c, d, 0)
        weight = weight + _two(gradients, a, b, _LANES) + _two(gradients, c, d, _LANES)
        bin_ = int(bins[four])
        store(above, bin_ * _STRIDE, residual)
        store(above, bin_ * _STRIDE + _LANES, weight)
    return bin_ + 1


@kernel(**WITHOUT_ALLOCATION)
def _score(above: np.ndarray, bin_: int, all_residual: Any, all_weight: Any) -> Any:
    """Return the score of the cut below this bin."""
    high, weight = load(above, bin_ * _STRIDE, _LANES), load(above, bin_ * _STRIDE + _LANES, _LANES)
    high_weight = weight + _in_all_lanes(RIDGE)
    low = all_residual - high
    low_weight = all_weight - weight + _in_all_lanes(RIDGE)
    # This is high² / high_weight + low² / low_weight, with only one division.
    return (high * high * low_weight + low * low * high_weight) / (high_weight * low_weight)


@kernel(**WITHOUT_ALLOCATION)
def _two(gradients: np.ndarray, one: int, other: int, offset: int) -> Any:
    """Add two genes' residuals or, with an offset of one vector, their weights."""
    return load(gradients, one + offset, _LANES) + load(gradients, other + offset, _LANES)


@kernel(**WITHOUT_ALLOCATION)
def _in_all_lanes(value: float) -> Any:
    return repeated(np.float32(value), _LANES)


@kernel(**WITHOUT_ALLOCATION)
def _larger(one: Any, other: Any) -> Any:
    return where_above(one, other, one, other)


@kernel(**WITHOUT_ALLOCATION)
def _any_above(values: Any, bounds: Any) -> bool:
    return lane_sum(where_above(values, bounds, _in_all_lanes(1), _in_all_lanes(0))) > 0
