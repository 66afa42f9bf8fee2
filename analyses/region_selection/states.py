"""This module fits a hidden Markov model along the genome, whose states are levels of signal.

The states are low, background and high, in that order. Within a state the log of the fold change is
Gaussian, and the reads are drawn at that fold. Real background drifts over tens of kb, so it has
three rungs; with one, the high state would take every rise of the drift.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..core.work import tracked
from ..numerics.kernels import kernel
from .cells import LOG_FOLDS, Cells

LOW, HIGH = 0, -1
BACKGROUND = slice(1, -1)
_RUNGS = np.array([-1.0, 0, 1])
_WIDEST_STEP = np.log(1.5)  # between rungs
_TWOFOLD = np.log(2)
_SEPARATION = 4  # SDs of the background, at which a rise of less than twofold is distinct
_NARROWEST = 0.04  # SD of a state, which the grid of folds can still resolve
_LOWEST_SHARE = 0.1  # of the bins, where the background is looked for if most may be enriched
_TWO_MODES = 2  # SDs, from which two levels have a valley between them
_PARAMETERS_OF_A_STATE = 6
_MOST_STEPS = 60
_FEWEST_LEVEL_STEPS, _MOST_LEVEL_STEPS = 3, 25  # after each pass along the genome
_CELL_STEPS = 15_000
_SETTLED = 2e-5  # gain in log-likelihood for each bin


@dataclass(frozen=True)
class Model:
    """A Model holds each state's mean and SD of the log fold, and the chances of moving."""

    mean: np.ndarray
    spread: np.ndarray
    shares: np.ndarray  # of the bins
    moves: np.ndarray  # from × to
    log_likelihood: float = -np.inf

    @property
    def centre(self) -> float:
        """Return the log fold of the background's middle rung."""
        return float(self.mean[len(self.mean) // 2])

    def level_at(self, quantile: float) -> float:
        """Return the mean log fold of the state that holds this quantile of the bins."""
        return float(self.mean[np.cumsum(self.shares[:-1]).searchsorted(quantile)])

    @property
    def priors(self) -> np.ndarray:
        """Return the chance of each fold in each state, as fold × state."""
        density = np.exp(-0.5 * ((LOG_FOLDS[:, None] - self.mean) / self.spread) ** 2)
        # Or else a wide state would claim the bins on the far side of the background.
        density[self.centre > LOG_FOLDS, HIGH] = 0
        density[self.centre < LOG_FOLDS, LOW] = 0
        density += 1e-200
        return density / density.sum(axis=0)


def fit_states(cells: Cells, is_contrast: bool) -> Model:
    """Fit the model by EM, from a start at which most bins are background."""
    start = _unfitted([-1.4, 0, 1.2], [0.5, 0.2, 0.5], [0.02, 0.93, 0.05])
    return _fitted_with_rungs(cells, start, is_contrast)


def fit_mostly_high(cells: Cells, model: Model) -> Model | None:
    """Fit again, from a start at which this model's lowest bins are the background.

    Return None unless most bins then lie in a high state that is well apart from the background.
    The new fit forces the two apart, so the old one must show a gap between them too.
    """
    lowest = float(np.interp(_LOWEST_SHARE, np.cumsum(model.shares), model.mean))
    upper = model.level_at(0.75)
    least_gap = _TWO_MODES * model.spread[1]
    if upper - lowest < least_gap:
        return None
    start = _unfitted([lowest - 1.4, lowest, upper], [0.5, 0.2, 0.3], [0.02, 0.3, 0.68])
    other = _fitted_with_rungs(cells, start, is_contrast=False)
    rest = 1 - other.shares[HIGH]
    old_gap = model.level_at((1 + rest) / 2) - model.level_at(rest / 2)
    new_gap = other.mean[HIGH] - other.level_at(rest / 2)
    is_apart = old_gap > least_gap and new_gap > _TWO_MODES * np.hypot(*other.spread[[1, HIGH]])
    return other if rest < 0.5 and is_apart else None


def _fitted_with_rungs(cells: Cells, start: Model, is_contrast: bool) -> Model:
    """Fit a model first with a flat background, and then with rungs around that."""
    flat = _fitted(cells, start, is_contrast)
    rungs = flat.centre + _RUNGS * min(flat.spread[1], _WIDEST_STEP)
    start = _unfitted(
        [flat.mean[LOW], *rungs, flat.mean[HIGH]],
        flat.spread[[LOW, 1, 1, 1, HIGH]].tolist(),
        [0.02, 0.2, 0.55, 0.2, 0.05],
    )
    return _fitted(cells, start, is_contrast)


def is_worth_its_states(cells: Cells, model: Model, is_contrast: bool) -> bool:
    """Tell whether a model beats one without the states that would be called, by the BIC.

    That one is fitted again, with its rungs in place.
    """
    shares = model.shares + 1e-3
    shares[[LOW, HIGH] if is_contrast else [HIGH]] = 0
    start = _unfitted(model.mean.tolist(), model.spread.tolist(), shares.tolist())
    goal = model.log_likelihood - _PARAMETERS_OF_A_STATE / 2 * np.log(len(cells.of_bin))
    return _fitted(cells, start, is_contrast, moves_rungs=False, goal=goal).log_likelihood < goal


def _unfitted(mean: list[float], spread: list[float], weights: list[float]) -> Model:
    shares = np.array(weights) / sum(weights)
    moves = 0.8 * np.eye(len(shares)) + 0.2 * shares
    return Model(np.array(mean), np.array(spread), shares, moves)


def _fitted(
    cells: Cells, model: Model, is_contrast: bool, moves_rungs: bool = True, goal: float = -np.inf
) -> Model:
    """Improve a model until its log-likelihood settles, or rises too slowly to reach the `goal`."""
    chances = np.empty((len(cells.of_bin), len(model.shares)))
    pseudo_moves = 1e-3 * model.shares  # so that no move of a state in use becomes impossible
    # Sparse counts need many steps for the levels, and have few cells, which makes those cheap.
    n_steps = np.clip(_CELL_STEPS // len(cells.likelihood), _FEWEST_LEVEL_STEPS, _MOST_LEVEL_STEPS)
    for _ in tracked(range(_MOST_STEPS), None):
        weights, moves, log_likelihood = _pass(cells, model, chances)
        gain = log_likelihood - model.log_likelihood
        moves += pseudo_moves
        model = replace(
            model,
            moves=moves / moves.sum(axis=1, keepdims=True),
            shares=weights.sum(axis=0) / weights.sum(),
            log_likelihood=log_likelihood,
        )
        if gain < _SETTLED * len(cells.of_bin) or log_likelihood + _MOST_STEPS * gain < goal:
            break
        for _ in range(n_steps):
            model = _with_fitted_levels(model, cells, weights, is_contrast, moves_rungs)
    return model


def _with_fitted_levels(
    model: Model, cells: Cells, weights: np.ndarray, is_contrast: bool, moves_rungs: bool
) -> Model:
    """Take one step of EM for the states' means and SDs, and keep the states apart."""
    priors, likelihood = model.priors, cells.likelihood
    n_at_fold = priors * (likelihood.T @ (weights / (likelihood @ priors)) + 1e-9)
    n_bins = n_at_fold.sum(axis=0)
    mean = LOG_FOLDS @ n_at_fold / n_bins
    if not moves_rungs:
        mean[BACKGROUND] = model.mean[BACKGROUND]
    elif len(mean[BACKGROUND]) > 1:
        weighted = n_bins[BACKGROUND] * _RUNGS
        step = weighted @ (mean[BACKGROUND] - model.centre) / (weighted @ _RUNGS)
        mean[BACKGROUND] = model.centre + _RUNGS * np.clip(step, 0, _WIDEST_STEP)
    lowest, highest = mean[BACKGROUND][[0, -1]]
    if is_contrast:
        mean[LOW] = min(mean[LOW], lowest - _TWOFOLD)
        mean[HIGH] = max(mean[HIGH], highest + _TWOFOLD)
    else:
        mean[LOW] = min(mean[LOW], (lowest + highest) / 2 - 2 * _TWOFOLD)
        distinct = _SEPARATION * np.hypot(model.spread[1], cells.level_error)
        mean[HIGH] = max(mean[HIGH], highest + min(_TWOFOLD, distinct))
    squares = ((LOG_FOLDS[:, None] - mean) ** 2 * n_at_fold).sum(axis=0)
    variance = squares / n_bins
    variance[BACKGROUND] = squares[BACKGROUND].sum() / n_bins[BACKGROUND].sum()
    return replace(model, mean=mean, spread=np.maximum(np.sqrt(variance), _NARROWEST))


def posteriors(cells: Cells, model: Model) -> np.ndarray:
    """Return the chance of each state given all the reads, as bin × state."""
    chances = np.empty((len(cells.of_bin), len(model.shares)))
    _pass(cells, model, chances)
    return chances


def _pass(cells: Cells, model: Model, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    emissions = (cells.likelihood @ model.priors) ** cells.independence
    # As a tuple, its length is known to the compiler, which then unrolls the loops over states.
    shares = tuple(model.shares.tolist())
    return _forward_backward(
        cells.of_bin, cells.starts_stretch, emissions, model.moves, shares, chances
    )


@kernel(fastmath=True)
def _forward_backward(
    cell: np.ndarray,
    starts_stretch: np.ndarray,
    emissions: np.ndarray,
    moves: np.ndarray,
    shares: tuple[float, ...],
    chances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the posteriors' sums by cell, the expected moves and the log-likelihood.

    Each bin's posterior is left in `chances`. The backward pass smooths the forward pass's own
    figures, so that one array serves both.
    """
    n_states = len(shares)
    ahead = np.empty(n_states)
    log_likelihood = 0.0
    product = 1.0  # of the bins since the last logarithm, which is the slow step
    for i in range(len(cell)):
        total = 0.0
        for to in range(n_states):
            prior = shares[to]
            if not starts_stretch[i]:
                prior = 0.0
                for origin in range(n_states):
                    prior += chances[i - 1, origin] * moves[origin, to]
            ahead[to] = prior * emissions[cell[i], to]
            total += ahead[to]
        for to in range(n_states):
            chances[i, to] = ahead[to] / total
        product *= total
        if product < 1e-150:
            log_likelihood += np.log(product)
            product = 1.0

    weights = np.zeros(emissions.shape)
    n_moves = np.zeros((n_states, n_states))
    for i in range(len(cell) - 1, -1, -1):
        if i + 1 < len(cell) and not starts_stretch[i + 1]:
            for to in range(n_states):
                prior = 1e-300
                for origin in range(n_states):
                    prior += chances[i, origin] * moves[origin, to]
                ahead[to] = chances[i + 1, to] / prior
            for origin in range(n_states):
                total = 0.0
                for to in range(n_states):
                    both = chances[i, origin] * moves[origin, to] * ahead[to]
                    n_moves[origin, to] += both
                    total += both
                chances[i, origin] = total
        for state in range(n_states):
            weights[cell[i], state] += chances[i, state]
    return weights, n_moves, log_likelihood + np.log(product)
