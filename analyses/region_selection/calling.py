"""This module gives each bin its chance of being background, from the reads and the component."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ...data.errors import InputError
from .background import LOWEST_LEVEL, level_error
from .bins import Bins
from .cells import LOG_FOLDS, Cells, binomial_cells, poisson_cells
from .contrast import balanced_sides
from .counts import independence, pooled
from .decomposition import Component, Decomposition, column_weights
from .design import Roles
from .piles import background_depth, without_piles
from .shapes import summit_shares, weigh_shapes
from .states import (
    BACKGROUND,
    HIGH,
    LOW,
    Model,
    fit_mostly_high,
    fit_states,
    is_worth_its_states,
    posteriors,
)

_LEAST_WEIGHT = 0.3  # of the largest; without signal the loadings are arbitrary
_FEWEST_READS = 100
_LEAST_BACKGROUND = 0.2  # share of the bins
_FEWEST_LOW = 0.05  # share of the bins; fewer that lie below a control are taken for deletions
_AGREEMENT = 3.5  # SDs
_SURELY_BACKGROUND = 0.999  # such bins are never selected, and so need not be ranked


@dataclass(frozen=True)
class Fit:
    """A Fit holds the model, and what it says of each bin. No slider changes it."""

    model: Model
    is_contrast: bool
    n_piled: int  # the bins in which one replicate's pile of reads was set aside
    reads: np.ndarray
    expected: np.ndarray  # in the background, or from the other condition
    control: np.ndarray  # at the depth of `reads`; without a control, it is their mean
    is_against_input: bool  # and not against another condition, or the mean
    scores: np.ndarray  # u, the region vector
    centre: float  # this and `sigma` are of the background's scores
    sigma: float
    # These are by candidate, which is a bin that may be selected, in the order of the genome.
    rows: np.ndarray
    is_enriched: np.ndarray
    local_fdr: np.ndarray
    q_value: np.ndarray
    summit_share: np.ndarray | None  # of the bin's width, if its slices are known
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
    slices: np.ndarray | None,
    roles: Roles,
    level: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    agree: bool,
) -> Fit:
    """Fit the model, decide whether any state stands out, and rank the bins that may be in one."""
    columns, n_piled = _cleaned_columns(bins, roles, level)
    total = pooled(columns, np.ones(len(columns)))
    if total.sum() < _FEWEST_READS:
        raise InputError(
            f"A fit needs {_FEWEST_READS} reads, and there are about {total.sum():.0f}."
        )
    is_contrast = bool(weights.min() < 0)
    if is_contrast:
        reads, expected, dispersion = balanced_sides(columns, weights)
        grouped = binomial_cells(reads / dispersion, expected / dispersion)
    else:
        reads = pooled(columns, weights)
        expected = level * background_depth(reads, level)
        grouped = poisson_cells(reads, expected)
    cells = Cells(
        *grouped, bins.starts_stretch, independence(total, bins.size), level_error(bins, roles)
    )
    model = fit_states(cells, is_contrast)
    stands_out = is_worth_its_states(cells, model, is_contrast)
    may_be_mostly_high = not stands_out or (roles.inputs and model.shares[LOW] > _FEWEST_LOW)
    if agree and not is_contrast and may_be_mostly_high:
        other = _mostly_enriched(cells, model, level if roles.inputs else None)
        if other is not None:
            model, stands_out = other, True
    _refuse_failed_fit(model)

    if is_contrast:
        local_fdr, is_enriched = _chance_unchanged(cells, model)
    else:
        local_fdr = _chance_not_enriched(cells, model, slices, reads.sum() / expected.sum())
        is_enriched = np.ones(len(bins), bool)
    background = scores[local_fdr > 0.5]
    why_empty = ""
    if not (agree or is_contrast):
        why_empty = "The replicates agree on nothing. Check that they are of one mark."
    elif local_fdr.min() > 0.5 or not stands_out:
        why_empty = "No bin stands out: the background alone explains the reads."
    rows = np.flatnonzero(local_fdr < (0 if why_empty else _SURELY_BACKGROUND))
    expected = expected * np.float32(np.exp(model.centre))
    return Fit(
        model=model,
        is_contrast=is_contrast,
        n_piled=n_piled,
        reads=reads,
        expected=expected,
        control=expected if is_contrast else level * np.float32(reads.mean(dtype=float)),
        is_against_input=bool(roles.inputs) and not is_contrast,
        scores=scores,
        centre=float(background.mean()),
        sigma=float(background.std()) or 1,
        rows=rows,
        is_enriched=is_enriched[rows],
        local_fdr=local_fdr[rows],
        q_value=q_values(local_fdr[rows]),
        summit_share=None if slices is None else summit_shares(slices, bins.starts_stretch, rows),
        why_empty=why_empty,
    )


def _cleaned_columns(bins: Bins, roles: Roles, level: np.ndarray) -> tuple[list[np.ndarray], int]:
    """Return the signals' reads without the piles of single replicates, and the piles' bins."""
    by_condition: dict[str, list[int]] = {}
    for column in roles.signals:
        by_condition.setdefault(bins.columns[column][1], []).append(column)
    cleaned, n_piled = {}, 0
    for columns in by_condition.values():
        replicates, n_bins = without_piles([bins.values[:, column] for column in columns], level)
        cleaned |= dict(zip(columns, replicates, strict=True))
        n_piled += n_bins
    return [cleaned[column] for column in roles.signals], n_piled


def _mostly_enriched(cells: Cells, model: Model, level: np.ndarray | None) -> Model | None:
    """Return a model in which most bins are enriched, if the reads and the control show that.

    Raise if the reads have two such levels, but no control tells which is the background.
    """
    other = fit_mostly_high(cells, model)
    if other is None:
        return None
    share = other.shares[BACKGROUND].sum()
    if level is None and share >= _LEAST_BACKGROUND:
        raise InputError(
            f"The reads have two levels, and {other.shares[HIGH]:.0%} of the bins are at the"
            " higher. Either those are enriched, or the others are deleted or hard to map. Give an"
            " input as the control, or leave such stretches out with `blacklist`."
        )
    if level is None or share < _FEWEST_LOW:
        return None
    # Where the control has holes, the ChIP is below its background without any enrichment.
    in_holes = posteriors(cells, other)[level <= LOWEST_LEVEL, BACKGROUND].sum() / len(level)
    return other if in_holes < share / 2 else None


def _refuse_failed_fit(model: Model) -> None:
    share = model.shares[BACKGROUND].sum()
    if not share >= _LEAST_BACKGROUND:
        raise InputError(
            f"The fit failed: only {share:.0%} of the bins share a level of background. Either"
            " nearly all of the genome is enriched, or the tracks hold only the reads in peaks."
        )


def _chance_unchanged(cells: Cells, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Return each bin's chance of being no finding, and whether it would be an enriched one."""
    chances = posteriors(cells, model)
    low, high = chances[:, LOW], chances[:, HIGH]
    return chances[:, BACKGROUND].sum(axis=1) + np.minimum(low, high), high >= low


def _chance_not_enriched(
    cells: Cells, model: Model, slices: np.ndarray | None, mean_fold: float
) -> np.ndarray:
    """Return each bin's chance of being outside the high state, or in it but below the control."""
    other = posteriors(cells, model)[:, :HIGH].sum(axis=1).clip(max=1)
    rows = np.flatnonzero(other < _SURELY_BACKGROUND)
    odds, height = (1, 1) if slices is None else weigh_shapes(slices, 1 - other, rows)
    outside = other[rows] / (other[rows] + (1 - other[rows]) * odds)
    below = _chance_below(cells, model, rows, mean_fold / height)
    other[rows] = outside + (1 - outside) * below
    return other


def _chance_below(
    cells: Cells, model: Model, rows: np.ndarray, folds: np.ndarray | float
) -> np.ndarray:
    """Return each of these bins' chance of a level below its fold, if it is in the high state.

    As much of that state's spread as the background has is noise, and only the rest is level.
    """
    noise = model.spread[1]
    reliability = max(1 - (noise / model.spread[HIGH]) ** 2, 0.01)
    level = model.mean[HIGH] + reliability * (LOG_FOLDS - model.mean[HIGH])
    limits, limit_of_row = np.unique(np.log(folds).round(2), return_inverse=True)
    is_below = ndtr((limits - level[:, None]) / (noise * np.sqrt(reliability)))
    joint = cells.likelihood * model.priors[:, HIGH]
    chances = joint @ is_below / joint.sum(axis=1, keepdims=True)
    return chances[cells.of_bin[rows], limit_of_row]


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
