"""This module corrects the p-values of rules for the number of tests, by Benjamini-Hochberg.

By default each kind of rule is a family of its own. Pairs outnumber single motifs a thousandfold,
and would otherwise bury them; and the passengers of one strong motif would let chance rules in.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..numerics.stats import Family, from_log
from .library import Library
from .mining import Kind, Mined
from .rule import Rule
from .study import Study

_POOLED: Kind = (0, False)  # stands for all kinds together


class Sliders(NamedTuple):
    """Sliders holds what a rule must reach to be listed."""

    min_count: int
    min_confidence: float
    min_lift: float

    def passed_by(self, n_both: Any, confidence: Any, lift: Any) -> np.ndarray:
        is_supported = n_both >= self.min_count
        return np.asarray(
            is_supported & (confidence >= self.min_confidence) & (lift >= self.min_lift)
        )


@dataclass(frozen=True)
class Families:
    """Families holds the tests that are corrected together, by the kind of rule."""

    by_kind: dict[Kind, Family]

    def key(self, kind: Kind) -> Kind:
        """Name the family of a kind. A rule that is longer than any mined joins the longest."""
        if _POOLED in self.by_kind:
            return _POOLED
        size, ordered = kind
        size = min(size, max(self.by_kind)[0])
        return size, ordered and size > 1

    def of_kind(self, kind: Kind) -> Family:
        return self.by_kind[self.key(kind)]

    def q(self, sizes: np.ndarray, ordered: np.ndarray, p_values: np.ndarray) -> np.ndarray:
        """Return the q of each p in the family of its kind. NaN stays NaN."""
        q_values = np.full(len(p_values), np.nan)
        kinds = 2 * sizes + ordered
        for kind in np.flatnonzero(np.bincount(kinds)).tolist():
            rows = np.flatnonzero((kinds == kind) & ~np.isnan(p_values))
            q_values[rows] = self.of_kind((kind // 2, bool(kind % 2))).q(p_values[rows])
        return q_values

    def q_of_rules(self, rules: Sequence[Rule], p_values: pd.Series) -> np.ndarray:
        sizes, ordered = np.array([rule.kind for rule in rules], int).reshape(-1, 2).T
        return self.q(sizes, ordered, p_values.to_numpy())

    def joined_by(self, tests: Sequence[tuple[Kind, float]]) -> "Families":
        """Return the families with these further tests, each a kind and a p, in them."""
        return Families(
            {
                key: family.joined_by([p for kind, p in tests if self.key(kind) == key])
                for key, family in self.by_kind.items()
            }
        )


def families_of(mined: Mined, log_p: np.ndarray, fdr_family: str) -> Families:
    """Make the families of one p of the mined tests, which is NaN where it does not apply."""
    tests, p_values = mined.tests, from_log(log_p)
    applies = ~np.isnan(log_p)
    if fdr_family != "tested":
        return Families({_POOLED: Family.of(p_values[applies])})
    applies &= mined.is_ranked
    by_kind = {}
    for (size, ordered), n_tests in mined.n_tests.items():
        ranked = p_values[applies & (tests.sizes == size) & (tests.ordered == ordered)]
        by_kind[size, ordered] = Family.of(ranked, untested=n_tests - len(ranked))
    return Families(by_kind)


def mined_families(mined: Mined, fdr_family: str, sliders: Sliders | None) -> Families:
    """Make the families of `p_value`. With `sliders`, only the rules that pass them are members."""
    log_p = mined.tests.log_p
    if sliders is not None:
        counts = mined.counts
        log_p = np.where(
            sliders.passed_by(counts.n_both, counts.confidence, counts.lift), log_p, np.nan
        )
    return families_of(mined, log_p, fdr_family)


class AddedQ(NamedTuple):
    """These are the q of each mined test's `p_added` and `p_order`, or NaN where it has none."""

    added: np.ndarray
    order: np.ndarray


def added_q_values(mined: Mined, fdr_family: str) -> AddedQ:
    tests = mined.tests
    return AddedQ(
        *(
            families_of(mined, log_p, fdr_family).q(tests.sizes, tests.ordered, from_log(log_p))
            for log_p in (tests.log_p_added, tests.log_p_order)
        )
    )


def q_values(mined: Mined, families: Families) -> np.ndarray:
    return families.q(mined.tests.sizes, mined.tests.ordered, from_log(mined.tests.log_p))


@dataclass(frozen=True)
class Correction:
    """A Correction holds the mined tests' families, and lets typed rules join them."""

    families: Families
    library: Library
    consequents: list[str]
    max_motifs: int
    min_count: int
    sliders: Sliders | None  # set if only the rules that pass them are members

    def with_typed(self, rules: Sequence[Rule], measures: pd.DataFrame) -> Families:
        """Return the families with these measured rules in them, each once."""
        is_member = measures["n_antecedent"].to_numpy() >= self.min_count
        if self.sliders is not None:
            is_member = self.sliders.passed_by(
                measures["n_both"], measures["confidence"], measures["lift"]
            )
        added = {
            rule.identity: (rule.kind, p)
            for rule, p, is_large in zip(rules, measures["p_value"], is_member, strict=True)
            if not (is_large and self._has_mined_form(rule))
        }
        return self.families.joined_by(list(added.values()))

    def _has_mined_form(self, rule: Rule) -> bool:
        rows = {self.library.rows.get(motif) for motif in rule.motifs}
        return (
            rule.is_minable()
            and rule.cell_type in self.consequents
            and len(rows) == len(rule.motifs) <= self.max_motifs
            and not any(row is None or self.library.dropped[row] for row in rows)
        )


def correction(
    families: Families,
    library: Library,
    study: Study,
    max_motifs: int,
    min_count: int,
    sliders: Sliders | None,
) -> Correction:
    return Correction(families, library, study.consequents, max_motifs, min_count, sliders)


def family_sliders(fdr_family: str, sliders: Sliders) -> Sliders | None:
    """Return the sliders if the family depends on them. Otherwise, moving one changes no q."""
    return sliders if fdr_family == "mined" else None
