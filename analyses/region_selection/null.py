"""This module fits the Gaussian that the background follows, and finds the bins that leave it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import erfc, ndtri

from ..numerics.stats import SMALLEST_P

N_CELLS = 100  # in the histogram of 1 − P
_CELL_EDGES = ndtri(0.5 + np.arange(1, N_CELLS) / (2 * N_CELLS))  # as |u| / σ
_MOST_EM_STEPS = 150
_IQR_IN_SDS = 1.349  # of a Gaussian


@dataclass(frozen=True)
class Mixture:
    """A Mixture holds the weight, mean and SD of each of its Gaussians, by ascending mean."""

    weight: np.ndarray
    mean: np.ndarray
    spread: np.ndarray

    def log_densities(self, values: np.ndarray) -> np.ndarray:
        """Return the log of each Gaussian's weighted density, as Gaussian × value."""
        z = (values - self.mean[:, None]) / self.spread[:, None]
        return np.log(self.weight / self.spread / np.sqrt(2 * np.pi))[:, None] - z * z / 2

    @property
    def separation(self) -> float:
        """Return how far apart the first two Gaussians are, as Ashman's D."""
        return float(np.sqrt(2) * (self.mean[1] - self.mean[0]) / np.hypot(*self.spread[:2]))


class MixtureFit(NamedTuple):
    """Holds a mixture, and how well it fits the values that it was fitted to."""

    mixture: Mixture
    mean_log_likelihood: float


def quantile_sample(ascending: np.ndarray, most: int = 5000) -> np.ndarray:
    """Return at most this many of the sorted values, at evenly spaced quantiles."""
    count = min(most, len(ascending))
    return ascending[((np.arange(count) + 0.5) * len(ascending) / count).astype(int)]


def fit_mixture(ascending: np.ndarray, n_gaussians: int) -> MixtureFit:
    """Fit a mixture to sorted values by EM, and return the best fit from several starts."""
    background_shares = (0.6, 0.95) if n_gaussians > 1 else (1,)
    fits = [fit for share in background_shares for fit in _em_steps(ascending, n_gaussians, share)]
    return max(fits, key=lambda fit: fit.mean_log_likelihood)


def _em_steps(values: np.ndarray, n_gaussians: int, background: float) -> Iterator[MixtureFit]:
    """Yield the fit after each step of EM on sorted values, until it stops improving.

    At the start, the first Gaussian has the share `background` of the values, and the others
    divide the rest evenly.
    """
    smallest_spread = 1e-3 * values.std() + 1e-12
    cuts = (np.linspace(background, 1, n_gaussians)[:-1] * len(values)).astype(int)
    first_cluster = cuts.searchsorted(np.arange(len(values)), "right")
    shares = np.eye(n_gaussians)[first_cluster].T  # Gaussian × value
    previous = -np.inf
    for _ in range(_MOST_EM_STEPS):
        totals = shares.sum(axis=1) + 1e-9
        mean = shares @ values / totals
        variance = (shares * (values - mean[:, None]) ** 2).sum(axis=1) / totals
        spread = np.sqrt(variance) + smallest_spread
        order = np.argsort(mean)
        mixture = Mixture(totals[order] / len(values), mean[order], spread[order])

        logs = mixture.log_densities(values)
        largest = logs.max(axis=0)
        shares = np.exp(logs - largest)
        sums = shares.sum(axis=0)
        shares /= sums
        likelihood = float(np.mean(largest + np.log(sums)))
        yield MixtureFit(mixture, likelihood)
        if likelihood - previous < 1e-6:
            return
        previous = likelihood


@dataclass(frozen=True)
class Null:
    """Holds the Gaussian that was fitted to the background, and tests the bins against it."""

    scores: np.ndarray  # u, the region vector
    centre: float
    sigma: float
    distances: np.ndarray  # |u − centre| of all bins, ascending
    n_fitted: int  # the number of bins that count as background, and that σ was fitted on
    sigmas: np.ndarray  # the grid that was tried
    objective: np.ndarray  # the SD of the histogram at each of them

    @cached_property
    def _rows_by_distance(self) -> np.ndarray:
        return np.argsort(np.abs(self.scores - self.centre))

    def farthest_rows(self, count: int) -> np.ndarray:
        """Return the rows of the `count` bins farthest from the centre, the nearest first."""
        return self._rows_by_distance[len(self.scores) - count :]

    def histogram(self, sigma: float) -> np.ndarray:
        """Count the bins in each cell of the histogram of 1 − P."""
        return _histograms(self.distances, np.array([sigma]))[0]

    def n_selected(self, sigma: float, fdr: float) -> int:
        """Count the bins that Benjamini-Hochberg selects.

        It starts from all bins, and keeps those within their number's threshold until none leaves.
        """
        total = len(self.distances)
        count = total
        while count:
            threshold = -sigma * ndtri(fdr * count / total / 2)
            n_kept = total - int(self.distances.searchsorted(threshold))
            if n_kept == count:
                break
            count = n_kept
        return count

    def significance(self, sigma: float, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return p and q of the `count` bins farthest from the centre, the nearest first."""
        total = len(self.distances)
        p = np.maximum(erfc(self.distances[total - count :] / (sigma * np.sqrt(2))), SMALLEST_P)
        return p, np.minimum.accumulate(p * total / np.arange(count, 0, -1))


def fit_null(scores: np.ndarray) -> Null:
    """Find the background's centre, and the σ that makes its histogram of 1 − P flattest.

    All of the histogram's cells count, so σ → 0 does not pay.
    """
    ascending = np.sort(scores)
    centre, background = _find_background(ascending, float(scores.mean()))
    distances = np.sort(np.abs(ascending - centre), kind="stable")  # two runs, which merge quickly
    dithered, noise_sd = _dithered_distances(background, centre)

    def objective_at(sigmas: np.ndarray) -> np.ndarray:
        histograms = _histograms(dithered, np.hypot(sigmas, noise_sd))
        return histograms.std(axis=1) * len(background) / len(dithered)

    sigmas = np.geomspace(0.001, 3, 240) * scores.std()
    objective = objective_at(sigmas)
    finer_sigmas = sigmas[objective.argmin()] * np.geomspace(1 / 1.04, 1.04, 81)
    sigma = float(finer_sigmas[objective_at(finer_sigmas).argmin()])
    return Null(scores, centre, sigma, distances, len(background), sigmas, objective)


def choose_sigma(null: Null, sigma: float | None) -> float:
    """Return the σ that is set, or else the fitted one."""
    return float(sigma or null.sigma)


def _find_background(ascending: np.ndarray, mean: float) -> tuple[float, np.ndarray]:
    """Return the background's centre and its scores, which as a rule are the mean and all scores.

    Where many bins are enriched, the mean leaves the background, which is then the lower of two
    Gaussians.
    """
    sample = quantile_sample(ascending)
    mixture = fit_mixture(sample, 2).mixture
    if not (mixture.separation > 2 and mixture.weight[0] > 0.5):
        return mean, ascending
    centre = float(mixture.mean[0])
    lower, upper = mixture.log_densities(sample)
    boundary = sample[(upper > lower) & (sample > centre)].min(initial=np.inf)
    return centre, ascending[: ascending.searchsorted(boundary)]


def _dithered_distances(ascending: np.ndarray, centre: float) -> tuple[np.ndarray, float]:
    """Return the sorted distances from the centre with a little fixed noise, and the noise's SD.

    Sums of counts lie on a lattice, whose steps would make the histogram a comb at the right σ.
    The noise hides the steps, and the fit allows for it.
    """
    values = quantile_sample(ascending, 500_000)
    noise_sd = 0.15 * float(np.ptp(np.percentile(values, [25, 75]))) / _IQR_IN_SDS
    noise = np.random.default_rng(0).normal(0, noise_sd, len(values))
    return np.sort(np.abs(values - centre + noise)), noise_sd


def _histograms(distances: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """Return the histogram of 1 − P for sorted distances at each σ, as σ × cell."""
    n_below = distances.searchsorted(sigmas[:, None] * _CELL_EDGES)
    return np.diff(n_below, prepend=0, append=len(distances))
