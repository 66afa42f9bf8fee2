"""This module gives each bin its chance of being background, from the reads and the component."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import ndtr

from ...data.errors import InputError
from .background import level_error
from .bins import Bins
from .cells import LOG_FOLDS, Cells, binomial_cells, poisson_cells
from .contrast import balanced_sides
from .counts import independence, pooled
from .decomposition import Component, Decomposition, column_weights
from .design import Roles
from .states import BACKGROUND, HIGH, LOW, Model, fit_background_alone, fit_states, posteriors

_LEAST_WEIGHT = 0.3  # of the largest; without signal the loadings are arbitrary
_FEWEST_READS = 100
_READS_IN_A_WINDOW = 100  # over which the first guess at the background is taken
_PARAMETERS_OF_A_STATE = 6
_LEAST_BACKGROUND = 0.2  # share of the bins
_AGREEMENT = 3.5  # SDs
_SURELY_BACKGROUND = 0.999  # such bins are never selected, and so need not be ranked


@dataclass(frozen=True)
class Fit:
    """A Fit holds the model, and what it says of each bin. No slider changes it."""

    model: Model
    is_contrast: bool
    reads: np.ndarray
    expected: np.ndarray  # in the background, or from the other condition
    scores: np.ndarray  # u, the region vector
    centre: float  # this and `sigma` are of the background's scores
    sigma: float
    # These are by candidate, which is a bin that may be selected, in the order of the genome.
    rows: np.ndarray
    is_enriched: np.ndarray
    local_fdr: np.ndarray
    q_value: np.ndarray
    why_empty: str  # if there is no candidate


def read_weights(
    bins: Bins, roles: Roles, decomposition: Decomposition, component: Component
) -> np.ndarray:
    """Return the weights at which a sum of the signals' reads follows the region vector.

    A vector that was chosen automatically cannot turn a track against the design, or silence it.
    """
    design = roles.design
    weights = column_weights(design, decomposition, component)
    if component.is_automatic:
        signs = np.sign(design.target)[np.argsort(design.order)]
        weights = signs * np.maximum(weights * signs, _LEAST_WEIGHT * np.abs(weights).max())
    depths = np.array([bins.values[:, column].mean() for column in roles.signals])
    weights = weights / np.sqrt(depths + 3 / 8)  # the slope of the square root
    return weights if weights.max() > 0 else -weights


def fit_genome(
    bins: Bins,
    roles: Roles,
    level: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    agree: bool,
) -> Fit:
    """Fit the model, decide whether any state stands out, and rank the bins that may be in one."""
    columns = [bins.values[:, column] for column in roles.signals]
    total = pooled(columns, np.ones(len(columns)))
    if total.sum() < _FEWEST_READS:
        raise InputError(
            f"A fit needs {_FEWEST_READS} reads, and there are about {total.sum():.0f}."
        )
    is_contrast = bool(weights.min() < 0)
    if is_contrast:
        reads, expected = balanced_sides(columns, weights)
        grouped = binomial_cells(reads, expected)
    else:
        reads = pooled(columns, weights)
        expected = level * _first_guess(reads, level)
        grouped = poisson_cells(reads, expected)
    cells = Cells(
        *grouped, bins.starts_stretch, independence(total, bins.size), level_error(bins, roles)
    )
    model = fit_states(cells, is_contrast)
    _refuse_failed_fit(model)

    local_fdr, is_enriched = _local_fdr(cells, model, is_contrast, reads.sum() / expected.sum())
    background = scores[local_fdr > 0.5]
    why_empty = ""
    if not (agree or is_contrast):
        why_empty = "The replicates agree on nothing. Check that they are of one mark."
    elif local_fdr.min() > 0.5 or not _is_worth_its_states(cells, model, is_contrast):
        why_empty = "No bin stands out: the background alone explains the reads."
    rows = np.flatnonzero(local_fdr < (0 if why_empty else _SURELY_BACKGROUND))
    return Fit(
        model=model,
        is_contrast=is_contrast,
        reads=reads,
        expected=expected * np.float32(np.exp(model.centre)),
        scores=scores,
        centre=float(background.mean()),
        sigma=float(background.std()) or 1,
        rows=rows,
        is_enriched=is_enriched[rows],
        local_fdr=local_fdr[rows],
        q_value=q_values(local_fdr[rows]),
        why_empty=why_empty,
    )


def _first_guess(reads: np.ndarray, level: np.ndarray) -> float:
    """Return the reads in a bin of background, roughly, even if half of the genome is enriched."""
    width = min(max(int(_READS_IN_A_WINDOW / reads.mean()), 25), len(reads) // 4)
    without_peaks = np.minimum(reads, 2 * np.quantile(reads, 0.9) + 1)
    ratios = uniform_filter1d(without_peaks, width) / uniform_filter1d(level, width)
    return max(float(np.quantile(ratios, 0.35)), 0.02 * float(reads.mean()))


def _refuse_failed_fit(model: Model) -> None:
    share = model.shares[BACKGROUND].sum()
    if not share >= _LEAST_BACKGROUND:
        raise InputError(
            f"The fit failed: only {share:.0%} of the bins share a level of background. The tracks"
            " must hold all reads, and not only those in peaks or targets."
        )


def _local_fdr(
    cells: Cells, model: Model, is_contrast: bool, mean_fold: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each bin's chance of being no finding, and whether it would be an enriched one."""
    chances = posteriors(cells, model)
    background = chances[:, BACKGROUND].sum(axis=1)
    low, high = chances[:, LOW], chances[:, HIGH]
    if is_contrast:
        return background + np.minimum(low, high), high >= low
    below = _chance_below(cells, model, np.log(mean_fold))[cells.of_bin]
    return background + low + high * below, np.ones(len(high), bool)


def _chance_below(cells: Cells, model: Model, log_fold: float) -> np.ndarray:
    """Return each cell's chance of a level below this fold, if it is in the high state.

    As much of that state's spread as the background has is noise, and only the rest is level.
    """
    noise = model.spread[1]
    reliability = max(1 - (noise / model.spread[HIGH]) ** 2, 0.01)
    level = model.mean[HIGH] + reliability * (LOG_FOLDS - model.mean[HIGH])
    is_below = ndtr((log_fold - level) / (noise * np.sqrt(reliability)))
    prior = model.priors[:, HIGH]
    return (cells.likelihood @ (prior * is_below)) / (cells.likelihood @ prior)


def _is_worth_its_states(cells: Cells, model: Model, is_contrast: bool) -> bool:
    """Tell whether the model beats one of background alone, by the Bayesian criterion."""
    gain = model.log_likelihood - fit_background_alone(cells, model, is_contrast).log_likelihood
    return gain > _PARAMETERS_OF_A_STATE / 2 * np.log(len(cells.of_bin))


def q_values(local_fdr: np.ndarray) -> np.ndarray:
    """Return for each item the expected share of false ones, among all that are as sure as it."""
    ascending = np.sort(local_fdr)
    n_as_sure = ascending.searchsorted(local_fdr, "right")
    return np.cumsum(ascending)[n_as_sure - 1] / n_as_sure


def replicates_agree(residuals: Bins) -> bool:
    """Tell whether some track rises where the others do. A lone track has none to differ from.

    The first power of the others' signal finds weak and common rises, and the fifth rare ones.
    """
    columns = residuals.values.T
    if len(columns) == 1:
        return True
    total = sum(map(_standardised, columns))
    for column in map(_standardised, columns):
        others = np.maximum(total - column, 0)
        own = np.clip(column, -4, 4)  # or one chance meeting of two peaks would be enough
        for power in (1, 5):
            guide = _standardised(others**power)
            if guide @ own / np.sqrt(len(own)) > _AGREEMENT:
                return True
    return False


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(dtype=float)
    return centred / (centred.std() or 1)
