"""This module holds the tests that mining keeps, sorted by p, and the number of each kind."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..numerics.stats import ascending, log_p_values
from ..rules.measures import Counts
from .carriers import NO_MOTIF
from .rule import Rule
from .study import Study

# The forms of a mined rule. The last two are *arranged*, and are kept as whole rules.
TOGETHER, COPIES, ORDERED, SPACED, STRANDED = range(5)
N_FORMS = 5
NOT_ARRANGED = -1
_CHANCE_TESTS_KEPT = 250

Kind = tuple[int, int]  # a rule's number of motifs, and its form


@dataclass(frozen=True)
class Tests:
    """Tests holds some patterns against some cell types, with an entry in each array for each."""

    motifs: np.ndarray  # as in `Patterns`
    form: np.ndarray
    column: np.ndarray  # among the study's mined cell types
    n_antecedent: np.ndarray
    n_both: np.ndarray
    log_p: np.ndarray
    log_p_added: np.ndarray  # NaN for one motif
    log_p_order: np.ndarray  # NaN without an order
    excess: np.ndarray  # how many more genes fit both sides than the strata lead one to expect
    log_p_layout: np.ndarray  # NaN unless it is arranged
    arranged_rule: np.ndarray  # an index into `Mined.arranged_rules`, or `NOT_ARRANGED`

    def take(self, rows: np.ndarray) -> "Tests":
        return Tests(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def sizes(self) -> np.ndarray:
        return (self.motifs != NO_MOTIF).sum(axis=1)

    @cached_property
    def kinds(self) -> np.ndarray:
        """Return each test's kind as one number, as `kind_number` makes it."""
        return N_FORMS * self.sizes + self.form

    @cached_property
    def further_log_p(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what a rule must pass besides its own p: each motif, the order and the layout.

        An arranged rule has only to pass the last, which sets it against its motifs in any layout.
        """
        is_plain = self.arranged_rule == NOT_ARRANGED
        added, order = np.where(is_plain, [self.log_p_added, self.log_p_order], np.nan)
        return added, order, self.log_p_layout


def kind_number(kind: Kind) -> int:
    return N_FORMS * kind[0] + kind[1]


@dataclass(frozen=True)
class Mined:
    """Mined holds the tests that were kept, by ascending p, and how many there were in all."""

    tests: Tests
    counts: Counts
    log_p_unadjusted: np.ndarray
    is_ranked: np.ndarray  # whether a test takes a rank in its family, or counts there as p = 1
    n_tests: dict[Kind, int]
    min_count: int
    arranged_rules: tuple[Rule, ...] = ()

    def arranged(self) -> list[tuple[int, Rule]]:
        """List the rows of the tests that have a gap or a strand, each with its rule."""
        numbers = self.tests.arranged_rule
        rows = np.flatnonzero(numbers != NOT_ARRANGED).tolist()
        return [(row, self.arranged_rules[numbers[row]]) for row in rows]


def largest_kept_p(kind: Kind, n_tests: int) -> float:
    """Return the p that all comparisons of a test must reach, for it to be kept and ranked.

    The rest count as p = 1, which can only raise a q. At an FDR of 0.05 that loses nothing until
    5,000 rules of one kind are significant.
    """
    return 1.0 if kind == (1, TOGETHER) else min(_CHANCE_TESTS_KEPT / max(n_tests, 1), 1.0)


def gathered(
    parts: Sequence[Tests], study: Study, test: str, n_tests: dict[Kind, int], min_count: int
) -> Mined:
    """Join some tests, add the plain test, and sort them by p."""
    columns = [[getattr(part, field.name) for part in parts] for field in fields(Tests)]
    tests = Tests(*map(np.concatenate, columns))
    n_consequent = study.n_expressing[study.mined][tests.column]
    counts = Counts(len(study.genes), tests.n_antecedent, n_consequent, tests.n_both)
    unadjusted = log_p_values(*counts.table, test)
    if test != "fisher":
        tests.log_p[:] = unadjusted
    rows = ascending(tests.log_p)
    tests = tests.take(rows)
    is_ranked = _is_ranked(tests, n_tests, study)
    return Mined(tests, counts[rows], unadjusted[rows], is_ranked, n_tests, min_count)


def _is_ranked(tests: Tests, n_tests: dict[Kind, int], study: Study) -> np.ndarray:
    """Mark the tests whose comparisons all reach `largest_kept_p`.

    Rules on broad expression are left out, since they would lend their rank to chance rules on
    cell types.
    """
    limits = np.ones(kind_number(max(n_tests)) + 1)
    for kind, count in n_tests.items():
        limits[kind_number(kind)] = largest_kept_p(kind, count)
    weakest = np.fmax.reduce([tests.log_p, *tests.further_log_p])
    reaches = weakest <= np.log(limits)[tests.kinds]
    return reaches & (study.mined != study.broad_column)[tests.column]
