"""This module corrects the p-values of rules for the number of tests, by Benjamini-Hochberg.

By default each kind of rule is a family of its own. Pairs outnumber single motifs a thousandfold,
and would otherwise bury them; and the passengers of one strong motif would let chance rules in.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..numerics.stats import Family, from_log
from .library import Library
from .mined import COPIES, N_FORMS, ORDERED, TOGETHER, Kind, Mined, kind_number
from .rule import Rule
from .study import Study

_POOLED: Kind = (0, TOGETHER)  # stands for all kinds together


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
    arranged: dict[Hashable, Kind]  # the mined rules with a gap or a strand, by their identity

    def kind_of(self, rule: Rule) -> Kind:
        """Name a typed rule's family. If its kind is not mined, it joins the nearest that is."""
        if rule.identity in self.arranged:
            return self.arranged[rule.identity]
        if _POOLED in self.by_kind:
            return _POOLED
        size = len(rule.motifs)
        if len(set(rule.motifs)) == 1 and not rule.is_ordered and (size, COPIES) in self.by_kind:
            return size, COPIES
        size = min(size, max(size for size, form in self.by_kind if form == TOGETHER))
        has_ordered = self.by_kind[size, ORDERED].size > 0
        return size, ORDERED if rule.is_ordered and has_ordered else TOGETHER

    def of_kind(self, kind: Kind) -> Family:
        return self.by_kind[kind if kind in self.by_kind else _POOLED]

    def q(self, kinds: np.ndarray, p_values: np.ndarray) -> np.ndarray:
        """Return the q of each p in the family of its kind, given by number. NaN stays NaN."""
        q_values = np.full(len(p_values), np.nan)
        for number in np.flatnonzero(np.bincount(kinds)).tolist():
            rows = np.flatnonzero((kinds == number) & ~np.isnan(p_values))
            q_values[rows] = self.of_kind(divmod(number, N_FORMS)).q(p_values[rows])
        return q_values

    def q_of_rules(self, rules: Sequence[Rule], p_values: pd.Series) -> np.ndarray:
        kinds = np.array([kind_number(self.kind_of(rule)) for rule in rules], int)
        return self.q(kinds, p_values.to_numpy())

    def joined_by(self, tests: Sequence[tuple[Rule, float]]) -> "Families":
        """Return the families with these further rules, each with its p, in them."""
        kinds = [self.kind_of(rule) for rule, _ in tests]
        by_kind = {
            key: family.joined_by(
                [p for kind, (_, p) in zip(kinds, tests, strict=True) if kind == key]
            )
            for key, family in self.by_kind.items()
        }
        return Families(by_kind, self.arranged)


def families_of(mined: Mined, log_p: np.ndarray, fdr_family: str) -> Families:
    """Make the families of one p of the mined tests, which is NaN where it does not apply."""
    tests, p_values = mined.tests, from_log(log_p)
    arranged = {
        rule.identity: divmod(int(tests.kinds[row]), N_FORMS) for row, rule in mined.arranged()
    }
    # Most arranged rules are counted without being measured, so they stay families of their own.
    is_pooled = {kind: fdr_family != "tested" and kind[1] <= ORDERED for kind in mined.n_tests}
    applies, by_kind = ~np.isnan(log_p), {}
    if fdr_family != "tested":
        by_kind[_POOLED] = Family.of(p_values[applies & (tests.form <= ORDERED)])
    for kind, n_tests in mined.n_tests.items():
        if not is_pooled[kind]:
            ranked = p_values[applies & mined.is_ranked & (tests.kinds == kind_number(kind))]
            by_kind[kind] = Family.of(ranked, untested=n_tests - len(ranked))
    return Families(by_kind, arranged)


def mined_families(mined: Mined, fdr_family: str, sliders: Sliders | None) -> Families:
    """Make the families of `p_value`. With `sliders`, only the rules that pass them are members."""
    log_p = mined.tests.log_p
    if sliders is not None:
        counts = mined.counts
        log_p = np.where(
            sliders.passed_by(counts.n_both, counts.confidence, counts.lift), log_p, np.nan
        )
    return families_of(mined, log_p, fdr_family)


class FurtherQ(NamedTuple):
    """These are the q of each mined test's `p_added`, `p_order` and `p_layout`, or NaN."""

    added: np.ndarray
    order: np.ndarray
    layout: np.ndarray
    worst: np.ndarray  # the largest of those, or 0


def further_q_values(mined: Mined, fdr_family: str) -> FurtherQ:
    q_values = [
        families_of(mined, log_p, fdr_family).q(mined.tests.kinds, from_log(log_p))
        for log_p in mined.tests.further_log_p
    ]
    added, order, layout = q_values
    return FurtherQ(added, order, layout, np.fmax.reduce(q_values, initial=0))


def q_of_mined_gaps(mined: Mined, further_q: FurtherQ) -> dict[Hashable, float]:
    """Return the q of each mined gap or strand, by its rule's identity."""
    return {rule.identity: float(further_q.layout[row]) for row, rule in mined.arranged()}


def q_values(mined: Mined, families: Families) -> np.ndarray:
    return families.q(mined.tests.kinds, from_log(mined.tests.log_p))


@dataclass(frozen=True)
class Correction:
    """A Correction holds the mined tests' families, and lets typed rules join them."""

    families: Families
    library: Library
    consequents: list[str]
    max_motifs: int
    copies: list[int]  # the numbers of copies of a motif that are mined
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
            rule.identity: (rule, p)
            for rule, p, is_large in zip(rules, measures["p_value"], is_member, strict=True)
            if not (is_large and self._has_mined_form(rule))
        }
        return self.families.joined_by(list(added.values()))

    def _has_mined_form(self, rule: Rule) -> bool:
        rows = {self.library.rows.get(motif) for motif in rule.motifs}
        if rule.identity in self.families.arranged:
            return True
        are_copies = len(rows) == 1 and not rule.is_ordered and len(rule.motifs) in self.copies
        return (
            rule.is_minable()
            and rule.cell_type in self.consequents
            and (are_copies or len(rows) == len(rule.motifs) <= self.max_motifs)
            and not any(row is None or self.library.dropped[row] for row in rows)
        )


def correction(
    families: Families,
    library: Library,
    study: Study,
    mined: Mined,
    sliders: Sliders | None,
) -> Correction:
    max_motifs = max(size for size, form in mined.n_tests if form == TOGETHER)
    copies = [size for size, form in mined.n_tests if form == COPIES]
    consequents = study.consequents
    return Correction(families, library, consequents, max_motifs, copies, mined.min_count, sliders)


def family_sliders(fdr_family: str, sliders: Sliders) -> Sliders | None:
    """Return the sliders if the family depends on them. Otherwise, moving one changes no q."""
    return sliders if fdr_family == "mined" else None
