"""This module groups bins with the same counts, and gives their likelihood at each fold change.

A genome has only a few thousand such cells, so a pass along it merely looks numbers up.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

LOG_FOLDS = np.arange(-6, 8, 0.06)
_EXACT_COUNTS = 60  # larger counts are rounded, by about a part in this many
_LOG_STEP = 0.05  # to which expectations are rounded


class Cells(NamedTuple):
    """Holds the bins' reads as the model sees them."""

    of_bin: np.ndarray
    likelihood: np.ndarray  # cell × fold, in any unit for each cell
    starts_stretch: np.ndarray  # whether a bin has no neighbour before it
    independence: float  # what a bin's evidence counts for, if it shares reads with its neighbours
    level_error: float  # the relative SD of the background that a control gives


def poisson_cells(reads: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells and likelihoods of reads that are Poisson around fold × expected."""
    level_code = np.rint(np.log(expected) / _LOG_STEP).astype(np.int32)
    of_bin, counts, levels = _grouped(_count_code(reads), level_code)
    log_rate = levels[:, None] * _LOG_STEP + LOG_FOLDS
    return of_bin, _scaled(_count(counts)[:, None] * log_rate - np.exp(log_rate))


def binomial_cells(reads: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells and likelihoods of reads that fall on two sides, at odds of the fold."""
    of_bin, *codes = _grouped(_count_code(reads * 2), _count_code(others * 2))
    first, second = (_count(code)[:, None] / 2 for code in codes)  # to half a read
    return of_bin, _scaled(first * LOG_FOLDS - (first + second) * np.logaddexp(0, LOG_FOLDS))


def _count_code(reads: np.ndarray) -> np.ndarray:
    large = _EXACT_COUNTS * (1 + np.log(np.maximum(reads, 1) / _EXACT_COUNTS))
    return np.rint(np.where(reads > _EXACT_COUNTS, large, reads)).astype(np.int32)


def _count(code: np.ndarray) -> np.ndarray:
    return np.where(code > _EXACT_COUNTS, _EXACT_COUNTS * np.exp(code / _EXACT_COUNTS - 1), code)


def _grouped(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct pairs of codes. Return each bin's number, and each number's two codes."""
    lowest = second.min()
    width = second.max() - lowest + 1
    of_bin, pairs = pd.factorize(first * width + (second - lowest))
    return of_bin.astype(np.int32), pairs // width, pairs % width + lowest


def _scaled(logs: np.ndarray) -> np.ndarray:
    """Return likelihoods from their logs. The floor keeps every state possible."""
    return np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200))
