"""Rules are measured by support, confidence and lift, and filtered by thresholds on them.

Each measure is one division of exact integers, so it is the float nearest its true value, as a
typed threshold is. That makes `>=` exact: 14 of 50 passes 0.28.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .text import concatenated


def min_count(min_support: float, n: int) -> int:
    """Return the fewest rows that reach `min_support`, which is a count, or a share if below 1."""
    if min_support >= 1:
        return math.ceil(min_support)
    count = max(math.floor(min_support * n) - 1, 1)
    while count < n and count / n < min_support:
        count += 1
    return count


@dataclass(frozen=True)
class Counts:
    """A Counts holds the 2×2 tables of some rules, with one array element for each rule."""

    n: int
    n_antecedent: np.ndarray
    n_consequent: np.ndarray
    n_both: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Counts":
        return Counts(self.n, self.n_antecedent[rows], self.n_consequent[rows], self.n_both[rows])

    @property
    def table(self) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
        """Return the four counts in the order that the tests in `stats` take them."""
        return self.n, self.n_antecedent, self.n_consequent, self.n_both

    @cached_property
    def confidence(self) -> np.ndarray:
        return share(self.n_both, self.n_antecedent)

    @cached_property
    def lift(self) -> np.ndarray:
        expected = self.n_antecedent.astype(float) * self.n_consequent
        return share(self.n_both * float(self.n), expected)

    def passing(self, min_confidence: float, min_lift: float) -> np.ndarray:
        """Return the indices of the rules that reach both thresholds."""
        return np.flatnonzero((self.confidence >= min_confidence) & (self.lift >= min_lift))

    def columns(self, antecedents: Any, consequents: Any) -> dict[str, Any]:
        """Return the columns that every table of rules opens with."""
        return {
            "rule": concatenated(antecedents, " -> ", consequents),
            "antecedent": antecedents,
            "consequent": consequents,
            "n": np.full(len(antecedents), self.n),
            "n_antecedent": self.n_antecedent.astype(np.int64),
            "n_consequent": self.n_consequent.astype(np.int64),
            "n_both": self.n_both.astype(np.int64),
            "support": self.n_both / max(self.n, 1),
            "confidence": self.confidence,
            "lift": self.lift,
        }


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Return `part / whole`, which is NaN where the whole is 0."""
    with np.errstate(invalid="ignore"):
        return part / whole


def threshold_advice(supported: Counts, min_confidence: float, min_lift: float) -> str:
    """Say why none of the rules with enough support passes, and which value would let one."""
    confidences = supported.confidence[supported.lift >= min_lift]
    lifts = supported.lift[supported.confidence >= min_confidence]
    if len(confidences):
        return f"No rule reaches the confidence. Lower it to {_round_down(confidences.max())}."
    if len(lifts):
        return f"No rule reaches the lift. Lower it to {_round_down(lifts.max())}."
    best = supported.lift.argmax()
    return (
        "No rule reaches the confidence or the lift. Lower them to"
        f" {_round_down(supported.confidence[best])} and {_round_down(supported.lift[best])}."
    )


def _round_down(value: float) -> str:
    """Write a value with two decimals at most, rounded down so that it passes as a threshold."""
    return f"{math.floor(round(value * 100, 9)) / 100:g}"
