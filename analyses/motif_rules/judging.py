"""This module judges the rules that were not mined: hypotheses, and windows that were searched."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError
from ..core.work import tracked
from ..numerics.stats import benjamini_hochberg
from .corrections import Correction, Families
from .library import Library
from .rule import Bound, Rule, parse_rule
from .study import Study
from .typed import Evaluator
from .window_search import Search

Searcher = Callable[[Rule, Bound], Search]


def parse_hypotheses(library: Library, study: Study, texts: Sequence[str]) -> tuple[Rule, ...]:
    """Read the pinned texts. A fault names the one that it is in."""
    rules = []
    for text in texts:
        try:
            rules.append(parse_rule(library, study, text))
        except InputError as error:
            raise InputError(f"In the hypothesis '{text}': {error}") from error
    return tuple(rules)


@dataclass(frozen=True)
class Measured:
    """Measured holds some typed rules, and a row of measures for each."""

    rules: tuple[Rule, ...]
    table: pd.DataFrame


def measure_hypotheses(evaluator: Evaluator, hypotheses: Sequence[Rule]) -> Measured:
    rules = tuple(each for rule in hypotheses for each in evaluator.expand(rule))
    return Measured(rules, evaluator.measure(rules))


def whole_families(correction: Correction, *typed: Measured) -> Families:
    """Return the families of the mined tests, with the typed ones in them."""
    rules = [rule for measured in typed for rule in measured.rules]
    if not rules:
        return correction.families
    return correction.with_typed(rules, pd.concat([measured.table for measured in typed]))


def q_if_pinned(
    evaluator: Evaluator, correction: Correction, pinned: Measured, rule: Rule
) -> pd.DataFrame:
    """Return the rule's measures, with the q that it has or would have as a hypothesis."""
    measured = measure_hypotheses(evaluator, [rule])
    return _with_q(measured, whole_families(correction, pinned, measured))


def search_evidence(
    evaluator: Evaluator, search: Searcher, mined_gaps: dict[Hashable, float], rule: Rule
) -> tuple[float, float]:
    """Return `p_search` and `p_held_out`. Of several ranges, the least convincing one counts.

    A gap that was mined has been corrected for that finer search, and takes its q from there.
    """
    bounds, p_search = evaluator.bounds(rule), []
    if rule.identity in mined_gaps and rule.bounds:
        bounds = [bound for bound in bounds if not bound.is_gap]
        p_search.append(mined_gaps[rule.identity])
    found = [search(rule.with_range(bound, None), bound) for bound in bounds]
    if not found:
        return max(p_search, default=np.nan), np.nan
    log_p = evaluator.log_p(rule)
    p_search += [each.p_search(log_p) for each in found]
    return max(p_search), float(np.max([each.p_held_out for each in found]))


def hypotheses_table(
    measured: Measured,
    families: Families,
    evidence: Callable[[Rule], tuple[float, float]],
    notes: dict[str, str],
    typed_as: Sequence[str],
    parsed: Sequence[Rule],
    fdr: float,
    as_in_paper: bool,
) -> pd.DataFrame:
    """Return the pinned rules with their q, the tests of their ranges, and their notes."""
    table = _with_q(measured, families)
    found = [evidence(rule) for rule in tracked(measured.rules, "Testing the hypotheses' windows")]
    p_search, p_held_out = np.array(found).reshape(-1, 2).T
    written = {
        rule: notes[text] for text, rule in zip(typed_as, parsed, strict=True) if text in notes
    }
    note_of = {r: written.get(r) or written.get(r.against(None), "") for r in measured.rules}
    return table.assign(
        p_search=p_search,
        p_held_out=p_held_out,
        significant=is_significant(table["q_value"].to_numpy(), p_search, fdr, as_in_paper),
        note=pd.Series([note_of[rule] for rule in measured.rules], dtype="str"),
    )


def is_significant(
    q_value: np.ndarray, p_search: np.ndarray, fdr: float, as_in_paper: bool
) -> np.ndarray:
    """Judge rules by their q and their search. `p_search` is NaN without a window or gap."""
    return (q_value <= fdr) & (as_in_paper | ~(p_search > fdr))


def windows_table(
    rules: pd.DataFrame,
    pinned: Measured,
    parse: Callable[[str], Rule],
    evaluator: Evaluator,
    search: Searcher,
    correction: Correction,
    fdr: float,
    as_in_paper: bool,
) -> pd.DataFrame:
    """Search the best single motif of each finding, and each hypothesis that is one motif."""
    singles = rules.loc[
        (rules["finding"] != "") & rules["p_added"].isna() & rules["p_layout"].isna()
    ]
    singles = singles.drop_duplicates("finding")["rule"]
    unbounded = [rule for rule in pinned.rules if not rule.links and not rule.bounds]
    originals = list(dict.fromkeys([*map(parse, singles), *unbounded]))
    searches = {r: search(r, Bound(0)) for r in tracked(originals, "Searching for best windows")}
    # A rule that no window supports keeps its row, with the whole promoter and p_search 1.
    windows = [each.best or (0, int(each.edges[-1])) for each in searches.values()]
    refined = [r.with_range(Bound(0), w) for r, w in zip(originals, windows, strict=True)]
    measured = measure_hypotheses(evaluator, refined)
    table = _with_q(measured, whole_families(correction, pinned, measured))
    p_search = np.array([each.p_search() for each in searches.values()])
    q_search = benjamini_hochberg(p_search)
    starts, ends = np.array(windows, int).reshape(-1, 2).T
    return table.drop(columns=["p_added", "p_order", "p_layout"]).assign(
        original=list(map(str, originals)),
        p_original=measure_hypotheses(evaluator, originals).table["p_value"].to_numpy(),
        window_start=starts,
        window_end=ends,
        p_search=p_search,
        q_search=q_search,
        p_held_out=[each.p_held_out for each in searches.values()],
        significant=is_significant(table["q_value"].to_numpy(), q_search, fdr, as_in_paper),
    )


def _with_q(measured: Measured, families: Families) -> pd.DataFrame:
    table = measured.table.copy(deep=False)
    q_values = families.q_of_rules(measured.rules, table["p_value"])
    table.insert(list(table).index("p_value") + 1, "q_value", q_values)
    return table
