"""This module sorts rows into strata in which their covariates say nothing more about a label.

A logistic regression gives each row's propensity, its chance of the label given its covariates.
Among rows of one propensity, those with and without the label have the same covariates (Rosenbaum
and Rubin 1983, doi:10.1093/biomet/70.1.41). So a few strata hold all covariates equal at once,
where a grid over them would need thousands.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from .kernels import kernel

MAX_STRATA = 64
_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles, at which a covariate's effect may bend
_RIDGE = 1.0  # a prior on the terms, so that a small group cannot be fitted perfectly
_MAX_STEPS = 30
_LOGIT_RANGE = 10.0  # rows whose odds are further than this from the overall odds are alike
_ROWS_PER_CHUNK = 256


def model_terms(covariates: Sequence[np.ndarray], n_rows: int) -> np.ndarray:
    """Return term × row: a constant, a broken line in each covariate, and their products."""
    scaled = [(each - each.mean()) / each.std() for each in covariates if np.ptp(each) > 0]
    terms = [np.ones(n_rows), *scaled]
    for values in scaled:
        for knot in np.unique(np.quantile(values, _KNOTS)):
            if values.min() < knot < values.max():
                beyond = values - knot if knot > 0 else knot - values
                terms.append(np.maximum(beyond, 0))
    terms += [one * other / 2 for one, other in combinations(scaled, 2)]
    return np.array(terms, np.float32)


def propensity_strata(terms: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each row's stratum, counted from 0. `terms` comes from `model_terms`."""
    share = labels.mean()
    if len(terms) == 1 or share in (0, 1):
        return np.zeros(len(labels), np.uint8)
    overall = math.log(share / (1 - share))
    logits = np.clip(_fitted_logits(terms, labels, overall) - overall, -_LOGIT_RANGE, _LOGIT_RANGE)
    # What is left of the confounding falls with the square of the number of strata. This many keep
    # it near a tenth of a standard error, and more would only cost power.
    strength = logits.std() * math.sqrt(len(labels) * share * (1 - share))
    n_strata = min(math.ceil(4 * math.sqrt(strength)), MAX_STRATA)
    lowest, highest = np.quantile(logits, [0.002, 0.998])
    edges = np.linspace(lowest, highest, n_strata + 1)[1:-1]
    return edges.searchsorted(logits).astype(np.uint8)


def information_kept(strata: np.ndarray, labels: np.ndarray) -> float:
    """Return the share of the labels' variance that lies within strata, and so can be tested."""
    sizes = np.maximum(np.bincount(strata), 1)
    labelled = np.bincount(strata, labels)
    total = labels.sum() * (1 - labels.mean())
    return float((labelled * (1 - labelled / sizes)).sum() / total) if total else 1.0


def _fitted_logits(terms: np.ndarray, labels: np.ndarray, overall: float) -> np.ndarray:
    """Fit a ridge logistic regression by Newton's method, and halve any step that overshoots."""
    ridge = np.append(0, np.full(len(terms) - 1, _RIDGE))
    weights = np.append(overall, np.zeros(len(terms) - 1))
    logits = np.empty(len(labels), np.float32)
    step, best = np.zeros(len(terms)), -np.inf
    for _ in range(_MAX_STEPS):
        likelihood, gradient, hessian = _derivatives(terms, labels, weights, logits)
        likelihood -= ridge @ weights**2 / 2
        if likelihood < best:
            step /= 2
            weights -= step
            continue
        best = likelihood
        gradient -= ridge * weights
        step = np.linalg.solve(hessian + np.diag(ridge + 1e-6), gradient)
        if gradient @ step < 0.01:  # within a tenth of a standard error of the maximum
            break
        weights += step
    return logits


@kernel(fastmath=True)
def _derivatives(
    terms: np.ndarray, labels: np.ndarray, weights: np.ndarray, logits: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Fill `logits`, and return the log likelihood, its gradient and its negated Hessian."""
    n_terms, n_rows = terms.shape
    likelihood, gradient, hessian = 0.0, np.zeros(n_terms), np.zeros((n_terms, n_terms))
    residuals = np.empty(_ROWS_PER_CHUNK, np.float32)
    variances = np.empty(_ROWS_PER_CHUNK, np.float32)
    weighted = np.empty(_ROWS_PER_CHUNK, np.float32)
    for first in range(0, n_rows, _ROWS_PER_CHUNK):
        chunk = logits[first : first + _ROWS_PER_CHUNK]
        chunk[:] = 0
        for term in range(n_terms):
            values, weight = terms[term, first:], np.float32(weights[term])
            for row in range(len(chunk)):
                chunk[row] += weight * values[row]
        odds_against = 1.0  # a product spares a logarithm for each row
        for row in range(len(chunk)):
            logit, label = chunk[row], labels[first + row]
            lesser = math.exp(-abs(logit))
            chance = (1.0 if logit > 0 else lesser) / (1 + lesser)
            odds_against *= 1 + lesser
            likelihood += label * logit - max(logit, 0)
            residuals[row], variances[row] = label - chance, chance * (1 - chance)
        likelihood -= math.log(odds_against)
        for term in range(n_terms):
            values = terms[term, first:]
            gradient[term] += _dot(values, residuals, len(chunk))
            for row in range(len(chunk)):
                weighted[row] = values[row] * variances[row]
            for other in range(term + 1):
                hessian[term, other] += _dot(terms[other, first:], weighted, len(chunk))
                hessian[other, term] = hessian[term, other]
    return likelihood, gradient, hessian


@kernel(fastmath=True, inline="always")
def _dot(one: np.ndarray, other: np.ndarray, length: int) -> np.float32:
    total = np.float32(0)
    for i in range(length):
        total += one[i] * other[i]
    return total
