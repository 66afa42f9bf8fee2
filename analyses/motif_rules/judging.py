"""Which rules are significant: the family of tests, hypotheses, and windows that were searched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError
from ..core.work import tracked
from ..numerics.stats import Family, benjamini_hochberg
from .library import Library
from .mined import Tests
from .mining import MAX_MOTIFS, NO_MOTIF, Patterns
from .rule import Bound, Rule, parse_rule
from .study import Study
from .typed import Evaluator
from .window_search import Search

Searcher = Callable[[Rule, Bound], Search]


def parse_hypotheses(library: Library, study: Study, texts: Sequence[str]) -> tuple[Rule, ...]:
    rules = []
    for text in texts:
        try:
            rules.append(parse_rule(library, study, text))
        except InputError as error:
            raise InputError(f"In the hypothesis '{text}': {error}") from error
    return tuple(rules)


@dataclass(frozen=True)
class Mined:
    """The mined tests that are corrected for: all of them, or as in the paper those that passed."""

    family: Family
    patterns: Patterns
    library: Library
    consequents: list[str]
    members: np.ndarray | None  # pattern × consequents + column, if not all

    def holds(self, rule: Rule) -> bool:
        rows = [self.library.rows.get(motif, NO_MOTIF) for motif in rule.motifs]
        if NO_MOTIF in rows or len(rows) > MAX_MOTIFS or not rule.is_minable():
            return False
        ordered = any(link.ordered for link in rule.links)
        motifs = (rows if ordered else sorted(rows)) + [NO_MOTIF] * (MAX_MOTIFS - len(rows))
        pattern = self.patterns.find(np.array([motifs]), np.array([ordered]))[0]
        if pattern < 0 or rule.cell_type not in self.consequents:
            return False
        member = pattern * len(self.consequents) + self.consequents.index(rule.cell_type)
        return self.members is None or member in self.members


def mined_family(
    patterns: Patterns, tests: Tests, passed: np.ndarray, library: Library, study: Study, kind: str
) -> Mined:
    if kind == "tested":
        return Mined(tests.family, patterns, library, study.consequents, None)
    members = tests.pattern[passed] * len(study.mined) + tests.column[passed]
    return Mined(Family.of(tests.p_value[passed]), patterns, library, study.consequents, members)


@dataclass(frozen=True)
class Measured:
    rules: tuple[Rule, ...]
    table: pd.DataFrame


def measure_hypotheses(evaluator: Evaluator, hypotheses: Sequence[Rule]) -> Measured:
    rules = tuple(each for rule in hypotheses for each in evaluator.expand(rule))
    return Measured(rules, evaluator.measure(rules))


def whole_family(mined: Mined, *typed: Measured) -> Family:
    """The mined tests and the typed ones, each once."""
    added = {
        rule.identity: p
        for measured in typed
        for rule, p in zip(measured.rules, measured.table["p_value"], strict=True)
        if not mined.holds(rule)
    }
    return mined.family.joined_by(list(added.values()))


def q_if_pinned(evaluator: Evaluator, mined: Mined, pinned: Measured, rule: Rule) -> pd.DataFrame:
    """The rule's measures, with the q that it has or would have as a hypothesis."""
    measured = measure_hypotheses(evaluator, [rule])
    return _with_q(measured.table, whole_family(mined, pinned, measured))


def search_evidence(evaluator: Evaluator, search: Searcher, rule: Rule) -> tuple[float, float]:
    """`p_search` and `p_held_out`. With several ranges, those of the least convincing one."""
    found = [search(rule.with_range(bound, None), bound) for bound in evaluator.bounds(rule)]
    if not found:
        return np.nan, np.nan
    log_p = evaluator.log_p(rule)
    return max(s.p_search(log_p) for s in found), float(np.max([s.p_held_out for s in found]))


def hypotheses_table(
    measured: Measured,
    family: Family,
    evidence: Callable[[Rule], tuple[float, float]],
    notes: dict[str, str],
    typed_as: Sequence[str],
    parsed: Sequence[Rule],
    fdr: float,
    as_in_paper: bool,
) -> pd.DataFrame:
    table = _with_q(measured.table, family)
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
    """`p_search` is NaN for a rule with no window or gap."""
    return (q_value <= fdr) & (as_in_paper | ~(p_search > fdr))


def windows_table(
    rules: pd.DataFrame,
    pinned: Measured,
    parse: Callable[[str], Rule],
    evaluator: Evaluator,
    search: Searcher,
    mined: Mined,
    fdr: float,
    as_in_paper: bool,
) -> pd.DataFrame:
    singles = rules.loc[rules["significant"] & rules["p_added"].isna(), "rule"]
    unbounded = [rule for rule in pinned.rules if not rule.links and not rule.bounds]
    originals = list(dict.fromkeys([*map(parse, singles), *unbounded]))
    searches = {r: search(r, Bound(0)) for r in tracked(originals, "Searching for best windows")}
    # A rule that no window supports keeps its row, with the whole promoter and p_search 1.
    windows = [each.best or (0, int(each.edges[-1])) for each in searches.values()]
    refined = [r.with_range(Bound(0), w) for r, w in zip(originals, windows, strict=True)]
    measured = measure_hypotheses(evaluator, refined)
    table = _with_q(measured.table, whole_family(mined, pinned, measured))
    p_search = np.array([each.p_search() for each in searches.values()])
    q_search = benjamini_hochberg(p_search)
    starts, ends = np.array(windows, int).reshape(-1, 2).T
    return table.drop(columns=["p_added", "p_order"]).assign(
        original=list(map(str, originals)),
        p_original=measure_hypotheses(evaluator, originals).table["p_value"].to_numpy(),
        window_start=starts,
        window_end=ends,
        p_search=p_search,
        q_search=q_search,
        p_held_out=[each.p_held_out for each in searches.values()],
        significant=is_significant(table["q_value"].to_numpy(), q_search, fdr, as_in_paper),
    )


def _with_q(table: pd.DataFrame, family: Family) -> pd.DataFrame:
    table = table.copy(deep=False)
    table.insert(list(table).index("p_value") + 1, "q_value", family.q(table["p_value"]))
    return table
