"""This module mines gaps and strands, around the strongest motifs of each cell type.

Those motifs are the anchors. They are chosen by their presence, and a gap or a strand is tested
among the genes in which the motifs are present, so the choice does not bias the test.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.work import parallel_map
from ..numerics.bitsets import unpack
from ..numerics.stats import log_factorials
from .adjustment import Adjustment
from .carriers import Carriers
from .gap_search import Searched, search_gaps
from .library import Library
from .mined import SPACED, STRANDED, Kind, Mined, Tests, gathered
from .patterns import padded
from .rule import MINUS, PLUS, Condition, Rule
from .screening import least_z
from .spacing import RANGES, count_layouts, spaced_rule
from .typed import Evaluator

GRAMMAR = ("spacing", "copies", "strand")
_MOST_ANCHORS = 10  # for one cell type
_ANCHORS_TO_SHARE = 60  # among all cell types, whether or not they are significant
_LARGEST_CORRECTED_P = 1.0  # times the number of tests of a kind; a weaker rule is not measured


class _Promising(NamedTuple):
    """_Promising holds the rules of one kind that are worth measuring, of all that were tested."""

    log_p_layout: dict[Rule, float]
    n_tests: int


def mines_copies(grammar: list[str], max_motifs: int) -> bool:
    return "copies" in grammar and max_motifs > 1


def with_grammar(
    mined: Mined,
    carriers: dict[int, Carriers],
    evaluator: Evaluator,
    library: Library,
    alike: np.ndarray,
    grammar: list[str],
    max_motifs: int,
) -> Mined:
    """Add to the mined tests the best gap of each pair with an anchor, and the anchors' strands."""
    anchors = _anchors(mined, alike, len(evaluator.study.mined))
    found: dict[Kind, _Promising] = {}
    if "spacing" in grammar and max_motifs > 1:
        found[2, SPACED] = spaced_rules(anchors, carriers, evaluator, library, mined.min_count)
    if "strand" in grammar and not evaluator.study.are_peaks:
        found[1, STRANDED] = _stranded_rules(anchors, evaluator, library)
    if not found:
        return mined
    rules, parts = [], [mined.tests]
    for (_, form), each in found.items():
        parts.append(_as_tests(each.log_p_layout, form, len(rules), evaluator, library))
        rules += each.log_p_layout
    n_tests = mined.n_tests | {kind: each.n_tests for kind, each in found.items()}
    together = gathered(parts, evaluator.study, evaluator.test, n_tests, mined.min_count)
    return replace(together, arranged_rules=tuple(rules))


def _anchors(mined: Mined, alike: np.ndarray, n_columns: int) -> list[list[int]]:
    """List each cell type's strongest motifs that are unlike each other."""
    tests = mined.tests
    singles = np.flatnonzero(tests.sizes == 1)
    singles = singles[np.argsort(tests.column[singles], kind="stable")]
    bounds = tests.column[singles].searchsorted(np.arange(n_columns + 1))
    surely_significant = math.log(0.05 / max(len(singles), 1))
    anchors = []
    for column in range(n_columns):
        chosen, is_taken = [], np.zeros(len(alike), dtype=bool)
        for row in singles[bounds[column] : bounds[column + 1]]:
            has_share = len(chosen) < _ANCHORS_TO_SHARE / n_columns
            if len(chosen) == _MOST_ANCHORS or not (
                has_share or tests.log_p[row] < surely_significant
            ):
                break
            motif = int(tests.motifs[row, 0])
            if not is_taken[motif]:
                chosen.append(motif)
                is_taken |= unpack(alike[motif], len(alike))
        anchors.append(chosen)
    return anchors


def spaced_rules(
    anchors: list[list[int]],
    carriers: dict[int, Carriers],
    evaluator: Evaluator,
    library: Library,
    min_count: int,
) -> _Promising:
    """Return each pair's best spaced rule, if it is promising."""
    study, adjustment = evaluator.study, evaluator.adjustment
    jobs = [
        (cell_type, anchor, np.delete(np.arange(len(library.ids)), own[:position]))
        for cell_type, own in zip(study.mined.tolist(), anchors, strict=True)
        for position, anchor in enumerate(own)
    ]
    n_layouts = count_layouts(not study.are_peaks)
    most_tests = max(len(jobs), 1) * len(library.ids) * n_layouts * len(RANGES)
    # Fewer pairs may have the support than this counts, so the screen is ten times as lenient.
    limits = max(least_z(10 / most_tests), 0.0), math.log(0.01 / most_tests)
    search = partial(_search_job, carriers, adjustment, n_layouts, min_count, limits)
    searches = parallel_map(search, jobs, "Searching gaps")
    n_tests = sum(searched.n_tests for searched in searches)
    promising = {}
    for (cell_type, anchor, _), searched in zip(jobs, searches, strict=True):
        for row in np.flatnonzero(np.exp(searched.log_p) * n_tests <= _LARGEST_CORRECTED_P):
            partner, layout, gaps = searched.best[row].tolist()
            motifs = library.labels[anchor], library.labels[partner]
            rule = spaced_rule(*motifs, layout, gaps, study.cell_types[cell_type])
            promising[rule] = float(searched.log_p[row])
    return _Promising(promising, n_tests)


def _search_job(
    carriers: dict[int, Carriers],
    adjustment: Adjustment,
    n_layouts: int,
    min_count: int,
    limits: tuple[float, float],
    job: tuple[int, int, np.ndarray],
) -> Searched:
    cell_type, anchor, partners = job
    own, cells = carriers[int(adjustment.lengths[cell_type])], adjustment.cells[cell_type]
    crowding, factorials = adjustment.crowding(cell_type), log_factorials(len(cells))
    return search_gaps(
        own, anchor, partners, cells, crowding, n_layouts, min_count, *limits, factorials
    )


def _stranded_rules(anchors: list[list[int]], evaluator: Evaluator, library: Library) -> _Promising:
    """Return the anchors' strands that are promising."""
    rules = [
        Rule((Condition(library.labels[anchor], strand=strand),), (), cell_type)
        for cell_type, own in zip(evaluator.study.consequents, anchors, strict=True)
        for anchor in own
        for strand in (PLUS, MINUS)
    ]
    largest_log_p = math.log(_LARGEST_CORRECTED_P / max(len(rules), 1))
    tested = zip(rules, map(evaluator.log_p_layout, rules), strict=True)
    return _Promising({rule: log_p for rule, log_p in tested if log_p <= largest_log_p}, len(rules))


def _as_tests(
    log_p_layout: dict[Rule, float], form: int, first: int, evaluator: Evaluator, library: Library
) -> Tests:
    """Measure arranged rules of one form as typed ones are, and number them from `first`."""
    rules = list(log_p_layout)
    measured = evaluator.test_rules(rules)
    motifs = padded(np.empty((len(rules), 0), np.int32))
    for row, rule in enumerate(rules):
        motifs[row, : len(rule.motifs)] = [library.rows[motif] for motif in rule.motifs]
    consequents = evaluator.study.consequents
    return Tests(
        motifs=motifs,
        form=np.full(len(rules), form, np.int8),
        column=np.array([consequents.index(str(rule.cell_type)) for rule in rules], int),
        n_antecedent=measured.counts.n_antecedent,
        n_both=measured.counts.n_both,
        log_p=measured.log_p,
        log_p_added=measured.log_p_added,
        log_p_order=measured.log_p_order,
        excess=measured.excess,
        log_p_layout=np.array(list(log_p_layout.values())),
        arranged_rule=first + np.arange(len(rules)),
    )
