"""These functions test 2×2 tables and pairs of samples, and correct for many tests.

A table is given as four counts: all `n` rows, the `n_a` with the antecedent, the `n_c` with the
consequent, and the `n_both` with both.
"""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.work import blocks, parallel_map
from .kernels import kernel

FISHER, CHI_SQUARE, FISHER_TWO_SIDED = range(3)
TESTS = {"fisher": FISHER, "chi_square": CHI_SQUARE, "fisher_two_sided": FISHER_TWO_SIDED}
_SLOTS = 1 << 14  # in the hash table of the 2×2 tables that were tested last
_TABLES_PER_JOB = 1 << 19
_MOST_FOR_EXACT_KS = 100
SMALLEST_P = 1e-300  # a p of 0 would claim certainty, and has no logarithm to plot


def log_factorials(n: int) -> np.ndarray:
    """Return ln k! for k from 0 to at least `n`."""
    return _log_factorials(1 << int(n).bit_length())


@cache
def _log_factorials(size: int) -> np.ndarray:
    return np.array([math.lgamma(k + 1) for k in range(size)])


@kernel
def log_hypergeometric(factorials: np.ndarray, n: int, n_a: int, n_c: int, n_both: int) -> float:
    """Return ln P(X = n_both), given the margins. `factorials` comes from `log_factorials`."""
    f = factorials
    margins = f[n_a] + f[n - n_a] + f[n_c] + f[n - n_c] - f[n]
    return margins - f[n_both] - f[n_a - n_both] - f[n_c - n_both] - f[n - n_a - n_c + n_both]


@kernel
def _log_far_tail(factorials: np.ndarray, n: int, n_a: int, n_c: int, n_both: int) -> float:
    """Return ln P(X ≥ n_both), for a count past the mean, where the terms only shrink."""
    term = total = 1.0
    for k in range(n_both, min(n_a, n_c)):
        term *= (n_a - k) * (n_c - k) / ((k + 1) * (n - n_a - n_c + k + 1))
        total += term
        if term < 1e-16 * total:
            break
    return min(log_hypergeometric(factorials, n, n_a, n_c, n_both) + math.log(total), 0.0)


@kernel
def log_fisher(factorials: np.ndarray, n: int, n_a: int, n_c: int, n_both: int) -> float:
    """Return ln P(X ≥ n_both), which is the one-sided p of Fisher's exact test."""
    if n_both <= max(0, n_a + n_c - n):
        return 0.0
    if n_both > min(n_a, n_c):
        return -np.inf
    if n_both * n >= n_a * n_c:
        return _log_far_tail(factorials, n, n_a, n_c, n_both)
    return math.log1p(-math.exp(_log_far_tail(factorials, n, n_a, n - n_c, n_a - n_both + 1)))


@kernel
def _log_fisher_two_sided(factorials: np.ndarray, n: int, n_a: int, n_c: int, n_both: int) -> float:
    """Return ln of the summed probability of all tables that are no more likely than this one."""
    mode = (n_a + 1) * (n_c + 1) // (n + 2)
    if n_both < mode:
        n_c, n_both = n - n_c, n_a - n_both
        mode = (n_a + 1) * (n_c + 1) // (n + 2)
    observed = log_hypergeometric(factorials, n, n_a, n_c, n_both) + 1e-7
    if log_hypergeometric(factorials, n, n_a, n_c, mode) <= observed:
        return 0.0
    rarer, likelier = max(0, n_a + n_c - n) - 1, mode
    while likelier - rarer > 1:
        middle = (rarer + likelier) // 2
        if log_hypergeometric(factorials, n, n_a, n_c, middle) <= observed:
            rarer = middle
        else:
            likelier = middle
    lower = log_fisher(factorials, n, n_a, n - n_c, n_a - rarer)
    return min(np.logaddexp(log_fisher(factorials, n, n_a, n_c, n_both), lower), 0.0)


@kernel
def log_binomial_tail(factorials: np.ndarray, n: int, chance: float, count: int) -> float:
    """Return ln P(X ≥ count) for `n` trials. Up to the mean, it is taken as 0."""
    if count <= n * chance + 1e-9:
        return 0.0
    term = total = 1.0
    for k in range(count, n):
        term *= (n - k) * chance / ((k + 1) * (1 - chance))
        total += term
    log_ways = factorials[n] - factorials[count] - factorials[n - count]
    log_mass = log_ways + count * math.log(chance) + (n - count) * math.log1p(-chance)
    return log_mass + math.log(total)


@kernel
def _log_chi_square(n: int, n_a: int, n_c: int, n_both: int) -> float:
    """Return ln p of Pearson's test, without continuity correction."""
    margins = float(n_a) * (n - n_a) * n_c * (n - n_c)
    if margins == 0:
        return 0.0
    half = n * float(n_both * n - n_a * n_c) ** 2 / margins / 2
    if half < 600:
        return math.log(math.erfc(math.sqrt(half)))
    return -half - math.log(math.pi * half) / 2 - 1 / (2 * half)  # erfc would underflow


@kernel
def log_p_value(
    test: int, factorials: np.ndarray, n: int, n_a: int, n_c: int, n_both: int
) -> float:
    """Return ln p of one table, by the test that has this number in `TESTS`."""
    if test == FISHER:
        return log_fisher(factorials, n, n_a, n_c, n_both)
    if test == CHI_SQUARE:
        return _log_chi_square(n, n_a, n_c, n_both)
    return _log_fisher_two_sided(factorials, n, n_a, n_c, n_both)


@kernel
def _log_p_values(test: int, factorials: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return ln p for each column of `counts`, whose rows are n, n_a, n_c and n_both.

    Many rules have the same table, so the latest table in each slot of a hash table is remembered.
    """
    result = np.empty(counts.shape[1])
    latest = np.zeros(_SLOTS, np.int32)
    for i in range(len(result)):
        n, n_a, n_c, n_both = counts[0, i], counts[1, i], counts[2, i], counts[3, i]
        slot = (n_a * 40_503 + n_c * 9973 + n_both) & (_SLOTS - 1)
        j = latest[slot]
        latest[slot] = i
        remembered = (counts[0, j], counts[1, j], counts[2, j], counts[3, j])
        if j < i and remembered == (n, n_a, n_c, n_both):
            result[i] = result[j]
        else:
            result[i] = log_p_value(test, factorials, n, n_a, n_c, n_both)
    return result


def log_p_values(
    n: ArrayLike, n_a: ArrayLike, n_c: ArrayLike, n_both: ArrayLike, test: str = "fisher"
) -> np.ndarray:
    """Return ln p of each table. "fisher" is one-sided: is `n_both` larger than chance gives?"""
    columns = np.broadcast_arrays(*map(np.atleast_1d, (n, n_a, n_c, n_both)))
    rows = max(_TABLES_PER_JOB // max(math.prod(columns[0].shape[1:]), 1), 1)
    jobs = [[column[part] for column in columns] for part in blocks(len(columns[0]) or 1, rows)]
    job = partial(_test_block, TESTS[test], log_factorials(np.asarray(n).max(initial=0)))
    return np.concatenate(parallel_map(job, jobs)).reshape(np.broadcast(n, n_a, n_c, n_both).shape)


def _test_block(test: int, factorials: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    return _log_p_values(test, factorials, np.array(columns, np.int64, order="C").reshape(4, -1))


def from_log(log_p: ArrayLike) -> np.ndarray:
    """Return p from ln p, but no less than `SMALLEST_P`."""
    return np.maximum(np.exp(log_p), SMALLEST_P)


def ascending(log_p: np.ndarray) -> np.ndarray:
    """Return the order by p, in which ties keep their places. A rough sort first makes it quick."""
    strength = np.abs(log_p).astype(np.float32).view(np.int32).astype(np.int64)
    rough = np.sort(-strength << 32 | np.arange(len(log_p))) & 0xFFFFFFFF
    return rough[np.argsort(log_p[rough], kind="stable")]


def p_values(
    n: ArrayLike, n_a: ArrayLike, n_c: ArrayLike, n_both: ArrayLike, test: str = "fisher"
) -> np.ndarray:
    """Return the p of each table, by the tests of `log_p_values`."""
    return from_log(log_p_values(n, n_a, n_c, n_both, test))


def ks_test(one: ArrayLike, other: ArrayLike) -> float:
    """Return the two-sided Kolmogorov-Smirnov p, or NaN if a sample is empty.

    It is exact where either sample is small, since the approximation then fails in the tail.
    """
    from scipy.stats import ks_2samp  # a second to import

    if not (np.size(one) and np.size(other)):
        return np.nan
    is_small = min(np.size(one), np.size(other)) <= _MOST_FOR_EXACT_KS
    result: Any = ks_2samp(one, other, method="exact" if is_small else "asymp")
    return max(float(result.pvalue), SMALLEST_P)


def rank_sum_test(one: ArrayLike, other: ArrayLike) -> float:
    """Return the two-sided Mann-Whitney p, or NaN if a sample is empty."""
    from scipy.stats import mannwhitneyu

    if not (np.size(one) and np.size(other)):
        return np.nan
    if np.ptp(np.append(one, other)) == 0:
        return 1.0
    return max(float(mannwhitneyu(one, other).pvalue), SMALLEST_P)


def permutation_p(observed: ArrayLike, null: np.ndarray) -> np.ndarray:
    """Return the share of `null` that is at least as small as each observed value.

    The data count as one permutation, so the share is never 0.
    """
    observed = np.asarray(observed)
    tied = observed + 1e-9 * np.abs(observed)  # equal tables can differ by rounding
    return (np.searchsorted(np.sort(null), tied, side="right") + 1) / (len(null) + 1)


def verdicts(passes: ArrayLike, deciding_p: ArrayLike) -> pd.arrays.BooleanArray:
    """Return whether each row passes, which is missing where its deciding test has not run."""
    return pd.arrays.BooleanArray(np.array(passes, bool), np.isnan(np.asarray(deciding_p, float)))


@dataclass(frozen=True)
class Family:
    """A Family holds tests that are corrected together, by Benjamini-Hochberg."""

    p_values: np.ndarray  # ascending
    q_values: np.ndarray  # one for each p, and then a 1
    untested: int  # members whose p is taken as 1

    @classmethod
    def of(cls, p_values: ArrayLike, untested: int = 0) -> "Family":
        return cls._of_sorted(np.sort(np.ravel(p_values)), untested)

    @classmethod
    def _of_sorted(cls, p: np.ndarray, untested: int) -> "Family":
        scaled = np.append(p * (len(p) + untested) / np.arange(1, len(p) + 1), 1)
        return cls(p, np.minimum.accumulate(scaled[::-1])[::-1], untested)

    @property
    def size(self) -> int:
        return len(self.p_values) + self.untested

    def largest_p_within(self, fdr: float) -> float:
        """Return the largest p that is significant at this FDR, or would be if it were a member."""
        n_significant = int(self.q_values[:-1].searchsorted(fdr, side="right"))
        return fdr * max(n_significant, 1) / max(self.size, 1)

    def joined_by(self, p_values: ArrayLike) -> "Family":
        """Return this family with more tests in it."""
        more = np.sort(np.ravel(p_values))
        if not len(more):
            return self
        joined = np.insert(self.p_values, self.p_values.searchsorted(more), more)
        return self._of_sorted(joined, self.untested)

    def q(self, p_values: ArrayLike) -> np.ndarray:
        """Return the q of members. Any other p is ranked among them, as if it were untested."""
        flat = np.ravel(p_values)
        rank = np.empty(np.shape(p_values), np.intp)
        order = np.argsort(flat)  # a search in order stays in the processor's cache
        rank.reshape(-1)[order] = self.p_values.searchsorted(flat[order])
        size = np.maximum(self.size, rank + 1)
        return np.minimum(self.q_values[rank], np.asarray(p_values) * size / (rank + 1))


def benjamini_hochberg(p_values: ArrayLike) -> np.ndarray:
    """Return the q of each p, with all of them corrected together."""
    return Family.of(p_values).q(p_values)
