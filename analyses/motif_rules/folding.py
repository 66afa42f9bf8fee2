"""This module folds the rules of each cell type into findings, which are distinct results.

Motifs that look alike or share their sites are grouped under the one with the best evidence. The
rules are then taken from the strongest down, and one opens a finding only if all of these hold:

- No stronger rule is on the same groups of motifs.
- If it combines motifs, and a stronger finding has one of them, they do more together than apart.
- It is significant without the sites of the stronger findings, among genes that are alike in those.

Ordered rules come after the others, since a motif that lies near the SoT has every other one
upstream of it. Gaps and strands come last. Such a rule speaks for its finding if it is nearly as
strong as the plain one. A gap that is weaker may be a finding of its own.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from ..core.work import tracked
from ..numerics.bitsets import unpack
from ..numerics.stats import Family, from_log
from ..numerics.stratified import cells_of, log_p_interaction, stratified_test
from .carriers import NO_MOTIF, Carriers, fitting_genes, places_of
from .corrections import Families, FurtherQ
from .leads import NO_ROW, Leads
from .library import Library
from .mined import N_FORMS, ORDERED, SPACED, TOGETHER, Kind, Mined, kind_number
from .rule import Rule
from .typed import Evaluator

# Rules are folded once, at these levels in turn, so that the FDR slider has only to filter them.
_LEVELS = (0.05, 0.25)
_NEARLY = 0.9  # of a log p
_POSITION_CLASSES = 5

Groups = tuple[int, ...]  # the motifs of a rule, each replaced by the strongest of its group


class Folded(NamedTuple):
    """Folded says where each mined test belongs. Rows are those of the tests, or `NO_ROW`."""

    lead: np.ndarray  # the row that opened its finding
    precedence: np.ndarray  # the finding is shown as the first of its rules with the lowest
    parent: np.ndarray  # for such a lead, the stronger lead that explains most of it
    p_given: np.ndarray  # for a lead, its p and q given the stronger leads
    q_given: np.ndarray
    reading: np.ndarray  # an index into `readings`
    readings: list[str]


def folding_level(fdr: float) -> float:
    """Return the largest q at which rules need a finding."""
    return max(fdr, _LEVELS[-1])


def fold(
    mined: Mined,
    families: Families,
    further_q: FurtherQ,
    carriers: dict[int, Carriers],
    evaluator: Evaluator,
    library: Library,
    alike: np.ndarray,
    level: float,
) -> Folded:
    """Give a finding to every rule that can be significant at an FDR up to `level`."""
    tests, study, adjustment = mined.tests, evaluator.study, evaluator.adjustment
    q_value = families.q(tests.kinds, from_log(tests.log_p))
    rows = np.flatnonzero((q_value <= level) & (tests.n_both >= mined.min_count))
    # A rule's turn is the first level at which it is listed. If it is pruned at all, that is inf.
    levels = np.array([*_LEVELS, level, np.inf])
    worst_q = np.maximum(q_value, further_q.worst)
    turns = levels[levels.searchsorted(worst_q[rows])]
    order = np.lexsort((np.maximum(tests.form[rows], ORDERED - 1), turns, tests.column[rows]))
    rows, turns = rows[order], turns[order]
    log_p_alone = np.zeros((len(study.mined), len(library.ids)))
    is_single = tests.kinds == kind_number((1, TOGETHER))
    log_p_alone[tests.column[is_single], tests.motifs[is_single, 0]] = tests.log_p[is_single]

    lead, precedence, parent, reading = np.full((4, len(q_value)), NO_ROW)
    p_given, q_given = np.full((2, len(q_value)), np.nan)
    folded = Folded(lead, precedence, parent, p_given, q_given, reading, [])
    readings: dict[tuple[Groups, bool] | str, int] = {}

    @cache
    def largest_p(kind: Kind, level: float) -> float:
        return families.of_kind(kind).largest_p_within(level)

    for column in tracked(np.unique(tests.column[rows]).tolist(), None):
        is_own = tests.column[rows] == column
        own, cell_type = rows[is_own], study.mined[column]
        own_carriers = carriers[int(adjustment.lengths[cell_type])]
        group_of = _group_motifs(tests.motifs[own], log_p_alone[column], alike)
        cells = adjustment.cells[cell_type]
        folder = _Folder(mined, evaluator, largest_p, cells, own_carriers, group_of, folded)
        each = group_of[tests.motifs[own]], tests.sizes[own], tests.form[own], turns[is_own], own
        for padded, size, form, turn, row in zip(*(a.tolist() for a in each), strict=True):
            groups = tuple(padded[:size])
            key = (groups, form == ORDERED)
            if form > ORDERED:
                key = _arranged_reading(
                    mined.arranged_rules[tests.arranged_rule[row]], groups, library
                )
            reading[row] = readings.setdefault(key, len(readings))
            lead[row], precedence[row] = folder.place(row, form, frozenset(groups), turn)
    for key in readings:
        folded.readings.append(key if isinstance(key, str) else _reading(*key, library.labels))
    _correct_leads(folded, mined)
    return folded


def _correct_leads(folded: Folded, mined: Mined) -> None:
    """Fill in `q_given`. Only leads are ranked, since look-alikes would lend rank to chance."""
    leads = np.flatnonzero(~np.isnan(folded.p_given))
    for kind, n_tests in mined.n_tests.items():
        rows = leads[mined.tests.kinds[leads] == kind_number(kind)]
        p_given = folded.p_given[rows]
        folded.q_given[rows] = Family.of(p_given, untested=n_tests - len(rows)).q(p_given)


def _group_motifs(motifs: np.ndarray, log_p: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """Give each of these motifs the strongest of them that it resembles."""
    group_of = np.full(len(alike), NO_MOTIF)
    present = np.unique(motifs[motifs != NO_MOTIF]).tolist()
    for motif in sorted(present, key=log_p.__getitem__):
        if group_of[motif] == NO_MOTIF:
            group_of[unpack(alike[motif], len(alike)) & (group_of == NO_MOTIF)] = motif
    return group_of


def _reading(groups: Groups, ordered: bool, labels: Sequence[str]) -> str:
    """Write an antecedent in terms of its motifs' groups, as in '2 copies of HOXB13'."""
    copies = Counter(groups)
    if ordered and len(copies) > 1:
        return " > ".join(labels[group] for group in groups)
    words = [
        labels[group] if count == 1 else f"{count} copies of {labels[group]}"
        for group, count in copies.items()
    ]
    return " & ".join(sorted(words))


def _arranged_reading(rule: Rule, groups: Groups, library: Library) -> str:
    """Write an arranged rule's antecedent, unless its motifs stand for others.

    A look-alike may be shifted or reversed, so the gap and strands would not hold for those.
    """
    if [library.labels[group] for group in groups] == rule.motifs:
        return rule.antecedent
    return f"{_reading(groups, False, library.labels)}, at a set distance"


class _Folder:
    """A _Folder takes the rules of one cell type in turn, and writes its leads into `folded`."""

    def __init__(
        self,
        mined: Mined,
        evaluator: Evaluator,
        largest_p: Callable[[Kind, float], float],
        cells: np.ndarray,
        carriers: Carriers,
        group_of: np.ndarray,
        folded: Folded,
    ) -> None:
        self._arranged_rules, self._evaluator = mined.arranged_rules, evaluator
        self._tests, self._largest_p, self._folded = mined.tests, largest_p, folded
        self._cells, self._carriers, self._group_of = cells, carriers, group_of
        self._lead_of_groups: dict[frozenset[int], int] = {}
        self._lead_of_spaced: dict[frozenset[int], int] = {}
        self._groups_of_lead: dict[int, frozenset[int]] = {}
        self._first_lead_with: dict[int, int] = {}  # by group
        self._leads = Leads(mined.tests.motifs, cells, carriers)

    def place(self, row: int, form: int, groups: frozenset[int], level: float) -> tuple[int, int]:
        """Return the lead of this rule's finding, which may be itself, and its precedence there."""
        lead, log_p = self._lead_of_groups.get(groups, NO_ROW), self._tests.log_p
        has_own_finding = self._groups_of_lead.get(lead) == groups
        is_refinement = form > ORDERED or (form == ORDERED and len(groups) > 1)
        if has_own_finding and is_refinement and log_p[row] <= _NEARLY * log_p[lead]:
            return lead, 0
        known = self._lead_of_spaced if form == SPACED else self._lead_of_groups
        if groups not in known:
            known[groups] = self._judge(row, groups, level)
        lead = known[groups]
        shares_motif = not groups.isdisjoint(self._groups_of_lead.get(lead, ()))
        if form == SPACED and shares_motif and log_p[row] <= _NEARLY * log_p[lead]:
            return lead, 0
        is_plain_twin = has_own_finding and form < ORDERED
        return lead, 1 if lead == row or is_plain_twin else 2

    def _judge(self, row: int, groups: frozenset[int], level: float) -> int:
        sharing = [self._first_lead_with[group] for group in groups & self._first_lead_with.keys()]
        if math.isinf(level):
            return min(sharing, default=NO_ROW)
        tests = self._tests
        largest_p = self._largest_p(divmod(int(tests.kinds[row]), N_FORMS), level)
        if sharing and len(groups) > 1 and not self._is_more_than_its_parts(row, largest_p):
            return min(sharing)
        genes = self._fitting_genes(row)
        # A motif that is one part of a finding's pair shares that finding's sites by design.
        new_motifs = [
            m for m in self._motifs(row) if self._group_of[m] not in self._first_lead_with
        ]
        log_p, parent = self._leads.test_given(genes, new_motifs)
        p_given = from_log(max(log_p, tests.log_p[row]))
        if parent != NO_ROW and p_given > largest_p:
            return parent
        self._folded.parent[row], self._folded.p_given[row] = parent, p_given
        self._leads.add(row, genes)
        self._groups_of_lead[row] = groups
        self._first_lead_with = dict.fromkeys(groups, row) | self._first_lead_with
        return row

    def _fitting_genes(self, row: int) -> np.ndarray:
        tests = self._tests
        if tests.form[row] <= ORDERED:
            return fitting_genes(self._carriers, tests.motifs[row], tests.form[row] == ORDERED)
        rule = self._arranged_rules[tests.arranged_rule[row]]
        return np.flatnonzero(self._evaluator.test_matcher(rule).genes(rule)).astype(np.int32)

    def _motifs(self, row: int) -> list[int]:
        return self._tests.motifs[row, : self._tests.sizes[row]].tolist()

    def _is_more_than_its_parts(self, row: int, largest_p: float) -> bool:
        if self._tests.form[row] == SPACED or self._p_together(row) <= largest_p:
            return True
        log_p_order = self._tests.log_p_order[row]  # NaN without an order
        return log_p_order <= math.log(largest_p) and self._p_order_anywhere(row) <= largest_p

    def _p_order_anywhere(self, row: int) -> float:
        """Test a rule's order among genes in which one of its motifs lies at a similar distance."""
        motifs, carriers = self._tests.motifs[row], self._carriers
        in_any_order = fitting_genes(carriers, motifs, ordered=False)
        is_in_order = np.isin(in_any_order, fitting_genes(carriers, motifs, ordered=True))
        log_p = []
        for position, motif in enumerate(self._motifs(row)):
            distances = carriers.nearest_end if position else carriers.farthest_start
            own = distances[places_of(carriers, motif, in_any_order)]
            classes = np.sort(own).searchsorted(own) * _POSITION_CLASSES // len(own)
            cells = cells_of(classes, self._cells[in_any_order] % 2)
            log_p.append(stratified_test(cells, is_in_order)[0])
        return math.exp(max(log_p))

    def _p_together(self, row: int) -> float:
        """Test whether a rule's last motif does more in genes with the others than in the rest."""
        *others, last = unpack(self._carriers.has_site[self._motifs(row)], len(self._cells))
        return math.exp(log_p_interaction(self._cells, last, reduce(np.logical_and, others)))
