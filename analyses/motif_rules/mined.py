"""From counted patterns to the table of rules."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...data.errors import counted
from ..numerics.stats import Family, ascending, from_log, log_p_values, p_values
from ..rules.measures import Counts, threshold_advice
from ..rules.text import as_text, joined, quote
from .library import Library
from .mining import MAX_MOTIFS, Patterns
from .site_index import SiteIndex
from .study import Study


@dataclass(frozen=True)
class Tests:
    """Every pattern against every mined cell type. The arrays hold those with enough support."""

    family: Family
    pattern: np.ndarray  # by ascending p
    column: np.ndarray
    counts: Counts
    p_value: np.ndarray
    p_added: np.ndarray
    q_added: np.ndarray


def run_tests(patterns: Patterns, study: Study, test: str) -> Tests:
    n, n_consequent = len(study.genes), study.n_expressing[study.mined]
    log_p = log_p_values(n, patterns.n_antecedent[:, None], n_consequent, patterns.n_both, test)
    pattern, column = np.nonzero(patterns.n_both >= patterns.min_count)
    order = ascending(log_p[pattern, column])
    pattern, column = pattern[order], column[order]
    counts = Counts(
        n, patterns.n_antecedent[pattern], n_consequent[column], patterns.n_both[pattern, column]
    )
    all_p, all_added = from_log(log_p), _p_added(patterns)
    p_added, is_long = all_added[pattern, column], patterns.sizes[pattern] > 1
    q_added = np.full(len(pattern), np.nan)
    q_added[is_long] = Family.of(all_added[patterns.sizes > 1]).q(p_added[is_long])
    return Tests(
        Family.of(all_p), pattern, column, counts, all_p[pattern, column], p_added, q_added
    )


def _p_added(patterns: Patterns) -> np.ndarray:
    """The largest p of one motif among the genes that fit the rest of the pattern."""
    largest = np.full(patterns.n_both.shape, np.nan)
    for position in range(MAX_MOTIFS):
        rows = np.flatnonzero(patterns.sizes > max(position, 1))
        rest = patterns.find(np.delete(patterns.motifs[rows], position, 1), patterns.ordered[rows])
        p = p_values(
            patterns.n_antecedent[rest, None],
            patterns.n_antecedent[rows, None],
            patterns.n_both[rest],
            patterns.n_both[rows],
        )
        largest[rows] = np.fmax(largest[rows], p)
    return largest


def passing(tests: Tests, min_confidence: float, min_lift: float) -> np.ndarray:
    return tests.counts.passing(min_confidence, min_lift)


def unpruned(tests: Tests, passed: np.ndarray, prune: str, fdr: float) -> np.ndarray:
    return passed if prune == "none" else passed[~(tests.q_added[passed] > fdr)]


def rules_table(
    patterns: Patterns,
    tests: Tests,
    shown: np.ndarray,
    family: Family,
    study: Study,
    library: Library,
    fdr: float,
) -> pd.DataFrame:
    pattern, column, counts = tests.pattern[shown], tests.column[shown], tests.counts[shown]
    consequents = as_text(list(map(quote, study.consequents)))
    q_value = family.q(tests.p_value[shown])
    return pd.DataFrame(
        counts.columns(_antecedents(patterns, pattern, library), consequents[column])
        | {
            "within_cell_support": counts.n_both / counts.n_consequent,
            "p_value": tests.p_value[shown],
            "q_value": q_value,
            "p_added": tests.p_added[shown],
            "q_added": tests.q_added[shown],
            "p_order": _p_order(patterns, pattern, column),
            "significant": q_value <= fdr,
        }
    )


def _antecedents(patterns: Patterns, rows: np.ndarray, library: Library) -> Any:
    names = list(map(quote, library.labels))
    return joined(names, patterns.motifs[rows], " & ", " > ", which=patterns.ordered[rows])


def _p_order(patterns: Patterns, pattern: np.ndarray, column: np.ndarray) -> np.ndarray:
    """For an ordered rule, the p of that order among the genes with its motifs in any order."""
    p_order, is_ordered = np.full(len(pattern), np.nan), patterns.ordered[pattern]
    pattern, column = pattern[is_ordered], column[is_ordered]
    # As unsigned numbers, the empty places sort last.
    ascending = np.sort(patterns.motifs[pattern].view(np.uint32), axis=1).view(np.int32)
    free = patterns.find(ascending, np.zeros(len(pattern), dtype=bool))
    p_order[is_ordered] = p_values(
        patterns.n_antecedent[free],
        patterns.n_antecedent[pattern],
        patterns.n_both[free, column],
        patterns.n_both[pattern, column],
    )
    return p_order


def rule_motifs(patterns: Patterns, tests: Tests, shown: np.ndarray) -> np.ndarray:
    """For each row of the rules, its motifs' rows in the library, padded with -1."""
    return patterns.motifs[tests.pattern[shown]]


def funnel(study: Study, patterns: Patterns, passed: np.ndarray, rules: pd.DataFrame) -> str:
    steps = [counted(len(study.genes), "gene"), counted(len(patterns.motifs), "pattern")]
    steps.append(counted(len(passed), "rule"))
    if hidden := len(passed) - len(rules):
        steps.append(f"{len(rules):,} shown ({hidden:,} hidden: a motif adds nothing)")
    return " → ".join([*steps, f"{rules['significant'].sum():,} significant"])


def advice(
    sites: SiteIndex,
    patterns: Patterns,
    tests: Tests,
    passed: np.ndarray,
    min_confidence: float,
    min_lift: float,
) -> str:
    """Which setting left no rule, and the value that brings some back."""
    if len(passed):
        return (
            'Each rule has a motif that adds nothing to the rest. Set prune to "none" to see them.'
        )
    if len(tests.pattern):
        return threshold_advice(tests.counts, min_confidence, min_lift)
    if not len(sites.start):
        return "There is no site. Widen the window, or raise site_p_value."
    if not len(patterns.motifs):
        most = np.count_nonzero(np.diff(sites.first), axis=1).max()
        return f"No motif is in {patterns.min_count:,} genes. Lower the support below {most:,}."
    if most := patterns.n_both.max():
        return f"No rule reaches the support of {patterns.min_count:,} genes. Lower it to {most:,}."
    return "No gene with a site is expressed in these cell types. Lower min_expression."
