"""This module tests whether a trait goes with a label, among rows that are otherwise alike.

Rows are sorted into strata, and the null hypothesis is that labels are exchangeable within each.
The count of labelled rows with the trait is then a sum of hypergeometric counts, as in the exact
form of the Cochran-Mantel-Haenszel test. Its tail comes from the saddlepoint approximation
(Daniels 1987, doi:10.2307/1403269), which unlike the normal one holds for small counts.

A row's *cell* is twice its stratum, plus 1 if it has the label. A *table* counts some rows by their
cells. A test takes the table of the rows that are compared, and the table of those with the trait.
"""

import math
from typing import Any

import numpy as np

from .kernels import WITHOUT_ALLOCATION, kernel
from .stats import log_factorials, log_fisher, log_hypergeometric

_NEGLIGIBLE = 1e-7  # a term of a distribution, relative to its largest
_MAX_NEWTON_STEPS = 50


def cells_of(strata: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return 2 * strata + labels


def count_cells(cells: np.ndarray) -> int:
    """Return how long a table of these rows is, which is two entries for each stratum."""
    return int(cells.max(initial=0)) // 2 * 2 + 2


def table_of(cells: np.ndarray, n_cells: int) -> np.ndarray:
    """Count the rows in each cell."""
    return np.bincount(cells, minlength=n_cells).astype(np.int32)


@kernel
def count_labels(table: np.ndarray) -> tuple[int, int]:
    """Return how many rows of a table lack the label, and how many have it."""
    n_without = n_with = 0
    for cell in range(0, len(table), 2):
        n_without += table[cell]
        n_with += table[cell + 1]
    return n_without, n_with


def stratified_test(
    cells: np.ndarray, has_trait: np.ndarray, among: np.ndarray | None = None
) -> tuple[float, float]:
    """Return the one-sided ln p, and how many more labelled rows have the trait than expected.

    Only the rows that `among` marks are compared, if that is given.
    """
    if among is None:
        among = np.ones(len(cells), dtype=bool)
    without, with_trait = _crossed_tables(cells, count_cells(cells), among, has_trait)[1]
    compared = without + with_trait
    excess, _variance = excess_and_variance(compared, with_trait)
    return log_p_stratified(log_factorials(len(cells)), compared, with_trait, 0), excess


def log_p_interaction(cells: np.ndarray, has_trait: np.ndarray, is_inside: np.ndarray) -> float:
    """Test whether the trait's odds ratio is higher inside some rows than outside them.

    Each stratum gives a difference of Peto's log odds ratios, and their mean is taken as normal.
    """
    tables = _crossed_tables(cells, count_cells(cells), is_inside, has_trait)
    return _log_p_difference(tables.sum(axis=1, dtype=np.int32), tables[:, 1].copy())


@kernel
def _log_p_difference(compared: np.ndarray, with_trait: np.ndarray) -> float:
    """Take tables in two rows, of the outside and of the inside."""
    total = total_weight = 0.0
    for cell in range(0, compared.shape[1], 2):
        own = slice(cell, cell + 2)
        outside, weight_outside = excess_and_variance(compared[0][own], with_trait[0][own])
        inside, weight_inside = excess_and_variance(compared[1][own], with_trait[1][own])
        if weight_outside > 0 and weight_inside > 0:
            weight = weight_outside * weight_inside / (weight_outside + weight_inside)
            total += weight * (inside / weight_inside - outside / weight_outside)
            total_weight += weight
    return _log_normal_tail(total / math.sqrt(total_weight)) if total_weight else 0.0


@kernel
def _crossed_tables(
    cells: np.ndarray, n_cells: int, one: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """Return a table for each combination of two marks."""
    tables = np.zeros((2, 2, n_cells), np.int32)
    for row, cell in enumerate(cells):
        tables[np.uint8(one[row]), np.uint8(other[row]), cell] += 1
    return tables


@kernel
def _margins(compared: np.ndarray, with_trait: np.ndarray, cell: int) -> tuple[Any, ...]:
    """Return the 2×2 table of the stratum that starts at this cell, as `stats` takes it."""
    n_labelled, n_both = np.int64(compared[cell + 1]), np.int64(with_trait[cell + 1])
    return compared[cell] + n_labelled, with_trait[cell] + n_both, n_labelled, n_both


@kernel(**WITHOUT_ALLOCATION)
def excess_and_variance(compared: np.ndarray, with_trait: np.ndarray) -> tuple[float, float]:
    """Return the count of labelled rows with the trait less its mean, and its variance."""
    excess = variance = 0.0
    for cell in range(0, len(compared), 2):
        n, n_a, n_c, n_both = _margins(compared, with_trait, cell)
        if 0 < n_a < n:
            mean = n_a * n_c / n
            excess += n_both - mean
            variance += mean * (n - n_a) * (n - n_c) / (n * (n - 1.0))
    return excess, variance


@kernel(**WITHOUT_ALLOCATION)
def log_p_stratified(
    factorials: np.ndarray, compared: np.ndarray, with_trait: np.ndarray, n_more: int
) -> float:
    """Return ln of the chance that at least as many labelled rows, and `n_more`, have the trait.

    It is exact if only one stratum can vary, or if the count is the least or the most possible.
    """
    observed, least, most, n_varying, last_varying = n_more, 0, 0, 0, 0
    log_mass, odds_for, odds_against = 0.0, 0.1, 0.1
    for cell in range(0, len(compared), 2):
        n, n_a, n_c, n_both = _margins(compared, with_trait, cell)
        if 0 < n_a < n and 0 < n_c < n:
            n_varying, last_varying = n_varying + 1, cell
            observed += n_both
            least += max(0, n_a + n_c - n)
            most += min(n_a, n_c)
            log_mass += log_hypergeometric(factorials, n, n_a, n_c, min(n_a, n_c))
            odds_for += n_both * (n - n_a - n_c + n_both) / n
            odds_against += (n_a - n_both) * (n_c - n_both) / n
    if observed <= least:
        return 0.0
    if n_varying == 1:
        n, n_a, n_c, n_both = _margins(compared, with_trait, np.int64(last_varying))
        return log_fisher(factorials, n, n_a, n_c, n_both + n_more)
    if observed == most:
        return log_mass
    # The Mantel-Haenszel odds ratio is close to the saddlepoint, which spares Newton's steps.
    guess = math.log(odds_for / odds_against)
    return _log_normal_tail(_saddlepoint_z(factorials, compared, with_trait, observed, guess))


@kernel
def _saddlepoint_z(
    factorials: np.ndarray,
    compared: np.ndarray,
    with_trait: np.ndarray,
    observed: int,
    tilt: float,
) -> float:
    """Return the normal deviate with the same tail as the observed count (Barndorff-Nielsen's r*).

    The saddlepoint is the log odds ratio, `tilt`, under which the mean is the count less a half.
    """
    target = observed - 0.5
    log_scale = variance = third = step = 0.0
    too_low, too_high = -np.inf, np.inf
    for _ in range(_MAX_NEWTON_STEPS):
        log_scale, mean, variance, third = _tilted(factorials, compared, with_trait, tilt)
        step = (target - mean) / variance
        if abs(step) < 0.1 * min(max(abs(tilt), 1e-3), 1.0):
            break
        if step > 0:
            too_low = tilt
        else:
            too_high = tilt
        tilt += min(max(step, -2.0), 2.0)
        if not too_low < tilt < too_high:
            tilt = (too_low + too_high) / 2
    # The last step is short, so the third cumulant tells where it leads without another sum.
    deviance = 2 * (tilt * target - log_scale) + step * step * (variance - third * step / 3)
    step -= third * step * step / (2 * variance)
    tilt += step
    variance += third * step
    root = math.copysign(math.sqrt(max(deviance, 0.0)), tilt)
    if abs(root) < 0.02:  # the formula divides 0 by 0 at the mean, and tends to this
        return root + third / (6 * variance * math.sqrt(variance))
    return root + math.log(2 * math.sinh(tilt / 2) * math.sqrt(variance) / root) / root


@kernel(error_model="numpy", **WITHOUT_ALLOCATION)
def _tilted(
    factorials: np.ndarray, compared: np.ndarray, with_trait: np.ndarray, tilt: float
) -> tuple[float, float, float, float]:
    """Return the count's cumulant generating function at `tilt`, and its three derivatives."""
    odds = math.exp(tilt)
    log_scale = mean = variance = third_cumulant = 0.0
    for cell in range(0, len(compared), 2):
        n, n_a, n_c, _ = _margins(compared, with_trait, cell)
        if not (0 < n_a < n and 0 < n_c < n):
            continue
        neither, least, most = n - n_a - n_c, max(0, n_a + n_c - n), min(n_a, n_c)
        # The terms are summed outward from the mode, where a quadratic has its root.
        linear, constant = odds * (n_a + n_c + 2) + neither, odds * (n_a + 1) * (n_c + 1)
        root = math.sqrt(max(linear * linear - 4 * (odds - 1) * constant, 0.0))
        mode = min(max(int(2 * constant / (linear + root)), least), most)
        total, first, second, third = 1.0, 0.0, 0.0, 0.0
        for direction in (1, -1):
            term, k = 1.0, mode
            while term > _NEGLIGIBLE and least <= k + direction <= most:
                if direction > 0:
                    term *= odds * ((n_a - k) * (n_c - k)) / ((k + 1) * (neither + k + 1))
                else:
                    term *= (k * (neither + k)) / (odds * ((n_a - k + 1) * (n_c - k + 1)))
                k += direction
                total += term
                first += term * (k - mode)
                second += term * (k - mode) ** 2
                third += term * (k - mode) ** 3
        log_scale += log_hypergeometric(factorials, n, n_a, n_c, mode) + tilt * mode
        log_scale += math.log(total)
        first, second, third = first / total, second / total, third / total
        mean += mode + first
        variance += second - first**2
        third_cumulant += third - 3 * first * second + 2 * first**3
    return log_scale, mean, max(variance, 1e-12), third_cumulant


@kernel
def _log_normal_tail(z: float) -> float:
    if z < 30:
        return math.log(math.erfc(z / math.sqrt(2)) / 2)
    return -z * z / 2 - math.log(z * math.sqrt(2 * math.pi)) - 1 / (z * z)  # erfc would underflow
