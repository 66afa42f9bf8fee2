"""The Gaussian that the background follows, and the bins that leave it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import erfc, ndtri

from ..numerics.stats import SMALLEST_P

N_CELLS = 100
_EDGES = ndtri(0.5 + np.arange(1, N_CELLS) / (2 * N_CELLS))  # of 1 − P, as |u| / σ


@dataclass(frozen=True)
class Mixture:
    """Gaussians, by ascending mean."""

    weight: np.ndarray
    mean: np.ndarray
    spread: np.ndarray

    def log_densities(self, values: np.ndarray) -> np.ndarray:
        z = (values - self.mean[:, None]) / self.spread[:, None]
        return np.log(self.weight / self.spread / np.sqrt(2 * np.pi))[:, None] - z * z / 2

    @property
    def separation(self) -> float:
        """Ashman's D of the first two."""
        return float(np.sqrt(2) * (self.mean[1] - self.mean[0]) / np.hypot(*self.spread[:2]))


def quantile_sample(ascending: np.ndarray, most: int = 5000) -> np.ndarray:
    count = min(most, len(ascending))
    return ascending[((np.arange(count) + 0.5) * len(ascending) / count).astype(int)]


def fit_mixture(sample: np.ndarray, count: int) -> tuple[Mixture, float]:
    """By EM on ascending values, from several starts. Also its mean log-likelihood."""
    fits, floor = [], 1e-3 * sample.std() + 1e-12
    for background in (0.6, 0.95) if count > 1 else (1,):
        cuts = (np.linspace(background, 1, count)[:-1] * len(sample)).astype(int)
        shares, previous = (
            np.eye(count)[cuts.searchsorted(np.arange(len(sample)), "right")].T,
            -np.inf,
        )
        for _ in range(150):
            totals = shares.sum(axis=1) + 1e-9
            mean = shares @ sample / totals
            spread = np.sqrt((shares * (sample - mean[:, None]) ** 2).sum(axis=1) / totals) + floor
            order = np.argsort(mean)
            mixture = Mixture(totals[order] / len(sample), mean[order], spread[order])
            logs = mixture.log_densities(sample)
            shares = np.exp(logs - (top := logs.max(axis=0)))
            likelihood = float(np.mean(top + np.log(sums := shares.sum(axis=0))))
            shares /= sums
            fits.append((mixture, likelihood))
            if likelihood - previous < 1e-6:
                break
            previous = likelihood
    return max(fits, key=lambda fit: fit[1])


@dataclass(frozen=True)
class Null:
    scores: np.ndarray
    centre: float
    sigma: float
    distances: np.ndarray  # |u − centre| of all bins, ascending
    n_fitted: int  # the nearest this many are the background's
    sigmas: np.ndarray  # the grid that was tried, and the objective on it
    objective: np.ndarray

    @cached_property
    def by_distance(self) -> np.ndarray:
        return np.argsort(np.abs(self.scores - self.centre))

    def histogram(self, sigma: float) -> np.ndarray:
        return _histograms(self.distances, np.array([sigma]))[0]

    def n_selected(self, sigma: float, fdr: float) -> int:
        """Benjamini-Hochberg: from all bins, keep those within the threshold until none leaves."""
        total, count, previous = len(self.distances), len(self.distances), -1
        while count and count != previous:
            least = -sigma * ndtri(fdr * count / total / 2)
            previous, count = count, total - int(self.distances.searchsorted(least))
        return count

    def significance(self, sigma: float, count: int) -> tuple[np.ndarray, np.ndarray]:
        """p and q of the `count` farthest bins, the nearest first."""
        p = np.maximum(
            erfc(self.distances[len(self.distances) - count :] / (sigma * np.sqrt(2))), SMALLEST_P
        )
        return p, np.minimum.accumulate(p * len(self.distances) / np.arange(count, 0, -1))


def fit_null(scores: np.ndarray) -> Null:
    """σ makes the histogram of 1 − P flattest. All its cells count, so σ → 0 does not pay.

    Where many bins are enriched, the mean leaves the background, which is then the lower of two
    Gaussians.
    """
    ascending = np.sort(scores)
    sample, centre = quantile_sample(ascending), float(scores.mean())
    mixture, fitted = fit_mixture(sample, 2)[0], ascending
    if mixture.separation > 2 and mixture.weight[0] > 0.5:
        centre, is_upper = (
            float(mixture.mean[0]),
            np.diff(mixture.log_densities(sample), axis=0)[0] > 0,
        )
        fitted = ascending[
            : ascending.searchsorted(sample[is_upper & (sample > centre)].min(initial=np.inf))
        ]
    distances = np.sort(np.abs(ascending - centre), kind="stable")  # two runs, which merge quickly
    own, dither = _dithered(fitted, centre)
    sigmas = np.geomspace(0.001, 3, 240) * scores.std()

    def objective_at(sigmas: np.ndarray) -> np.ndarray:
        return _histograms(own, np.hypot(sigmas, dither)).std(axis=1) * len(fitted) / len(own)

    objective = objective_at(sigmas)
    fine = sigmas[objective.argmin()] * np.geomspace(1 / 1.04, 1.04, 81)
    sigma = float(fine[objective_at(fine).argmin()])
    return Null(scores, centre, sigma, distances, len(fitted), sigmas, objective)


def _dithered(ascending: np.ndarray, centre: float) -> tuple[np.ndarray, float]:
    """Sorted distances with a little fixed noise added, and its SD, which the fit allows for.

    Sums of counts lie on a lattice, whose steps would make the histogram a comb at the right σ.
    """
    values = quantile_sample(ascending, 500_000)
    dither = 0.15 * float(np.ptp(np.percentile(values, [25, 75]))) / 1.349
    noise = np.random.default_rng(0).normal(0, dither, len(values))
    return np.sort(np.abs(values - centre + noise)), dither


def _histograms(distances: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    return np.diff(
        distances.searchsorted(sigmas[:, None] * _EDGES), prepend=0, append=len(distances)
    )
