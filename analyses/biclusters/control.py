"""This module tests whether two marks agree any more than each of them agrees with the control.

Mappability and open chromatin give a locus a profile that every track shows. Relative to what a
track has on average, that profile is as large in a shallow control as in a deep mark. So if it is
all that two marks share, they covary with each other exactly as much as with the control.
"""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from ..core.work import parallel_map
from ..numerics.bitsets import unpack
from ..numerics.stats import SMALLEST_P
from .strata import Strata
from .tensor import Tensor

_DEPTH_CLASSES = 10
_FEWEST_IN_CLASS = 30
_BALANCING_ROUNDS = 4
# Ratios of few reads are slightly biased, which thousands of loci would show as significant. So the
# marks must beat the control by this share of what it explains.
_MARGIN = 0.05


@dataclass(frozen=True)
class Control:
    """Holds what the control says of each pair of marks, as mark × mark above the diagonal."""

    share: np.ndarray
    p: np.ndarray

    def of_sets(self, marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the share and the p of each bit mask of marks, which are its worst pair's."""
        has_mark = unpack(marks[:, None], len(self.p))
        first, second = np.triu_indices(len(self.p), 1)
        has_pair = has_mark[:, first] & has_mark[:, second]
        share, p = (
            np.where(has_pair, values[first, second], 0).max(axis=1)
            for values in (self.share, self.p)
        )
        return share, p


def against_control(tensor: Tensor, strata: Strata) -> Control | None:
    """Test every pair of marks, with Bonferroni's correction over the pairs and the lags.

    All loci count, because those of a bicluster were picked for the agreement of their marks.
    """
    if tensor.control is None:
        return None
    loci = strata.distinct_loci
    marks = [_relative(profiles) for profiles in tensor.raw[loci].swapaxes(0, 1)]
    job = partial(_compare, _relative(tensor.control[loci]))
    pairs = list(combinations(marks, 2))
    share, p = np.zeros((2, len(marks), len(marks)))
    above_diagonal = np.triu_indices(len(marks), 1)
    results = parallel_map(job, pairs, "Comparing with the control")
    share[above_diagonal], p[above_diagonal] = np.transpose(results)
    return Control(share, np.clip(p * len(pairs), SMALLEST_P, 1))


def _relative(profiles: np.ndarray) -> np.ndarray:
    """Return each profile as its relative departure from the track's usual shape at its depth.

    The loci come in order of depth. One without signal becomes NaN.
    """
    values = np.maximum(np.nan_to_num(profiles), 0)
    has_signal = np.flatnonzero(values.any(axis=1))
    relative = np.full_like(values, np.nan)
    n_classes = np.clip(len(has_signal) // _FEWEST_IN_CLASS, 1, _DEPTH_CLASSES)
    for rows in np.array_split(has_signal, n_classes):
        if len(rows):
            relative[rows] = _balanced(values[rows]) - 1
    return relative


def _balanced(values: np.ndarray) -> np.ndarray:
    """Scale the loci and the positions in turn, until each has a mean of about 1.

    One round would weigh a locus's level by the track's shape, which marks share with each other
    and not with the control.
    """
    for _ in range(_BALANCING_ROUNDS):
        usual = values.mean(axis=0)
        values = np.divide(values, usual, out=np.ones_like(values), where=usual > 0)
        values /= values.mean(axis=1, keepdims=True)
    return values


def _compare(control: np.ndarray, pair: tuple[np.ndarray, np.ndarray]) -> tuple[float, float]:
    """Return the control's share of two marks' covariance, and the p that they have more.

    Each lag has a paired t-test over the loci, and the share is a least-squares fit over the lags.
    """
    tracks = np.array([*pair, control])
    one, other, control = tracks[:, ~np.isnan(tracks[:, :, 0]).any(axis=0)]
    if len(control) < 2:
        return np.nan, 1
    together = _covariances(one, other)
    explained = (_covariances(one, control) + _covariances(control, other)) / 2
    excess = together - explained - _MARGIN * max(explained.mean(axis=0).max(), 0)
    error = excess.std(axis=0, ddof=1) / np.sqrt(len(excess))
    t = np.divide(excess.mean(axis=0), error, out=np.zeros_like(error), where=error > 0)
    whole, part = together.mean(axis=0), explained.mean(axis=0)
    share = np.clip(part @ whole / (whole @ whole), 0, 1) if whole.any() else np.nan
    return float(share), float(stdtr(len(excess) - 1, -float(t.max())) * len(t))


def _covariances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the products of two tracks as locus × lag, for lags of up to half of the window."""
    n_bins = one.shape[1]
    spectrum = np.fft.rfft(one, 2 * n_bins).conj() * np.fft.rfft(other, 2 * n_bins)
    return np.fft.irfft(spectrum)[:, np.arange(-(n_bins // 2), n_bins // 2 + 1)]
