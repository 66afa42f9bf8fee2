"""This module makes the table of rules from the mined tests, and says what the sliders hide."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.errors import counted
from ..numerics.stats import from_log
from ..rules.measures import threshold_advice
from ..rules.text import as_text, joined, quote
from .carriers import WHOLE, Carriers
from .corrections import FurtherQ, Sliders
from .library import Library
from .mined import NOT_ARRANGED, ORDERED, Mined
from .study import Study, Words


class Listed(NamedTuple):
    """These are rows of the mined tests, in their order."""

    passed: np.ndarray  # those that reach the support, confidence and lift
    shown: np.ndarray  # of those, the ones that are not pruned
    hidden_by: dict[str, int]  # how many significant rules fall short of each slider


def list_rules(
    mined: Mined, q_value: np.ndarray, further_q: FurtherQ, sliders: Sliders, prune: str, fdr: float
) -> Listed:
    """Apply the sliders, and hide a rule whose further motif, order or layout adds nothing."""
    counts = mined.counts
    lift = counts.lift
    if sliders.min_lift <= 1:
        # The lift is not adjusted, so it can be below 1 for a rule that is well above chance.
        lift = np.where((q_value <= fdr) & (mined.tests.excess > 0), np.maximum(lift, 1), lift)
    passes = sliders.passed_by(counts.n_both, counts.confidence, lift)
    is_kept = np.ones(len(passes), dtype=bool)
    if prune != "none":
        is_kept = further_q.worst <= fdr
    lost = np.flatnonzero(is_kept & ~passes & (q_value <= fdr))
    hidden_by = {
        "support": int((counts.n_both[lost] < sliders.min_count).sum()),
        "confidence": int((counts.confidence[lost] < sliders.min_confidence).sum()),
        "lift": int((lift[lost] < sliders.min_lift).sum()),
    }
    return Listed(np.flatnonzero(passes), np.flatnonzero(passes & is_kept), hidden_by)


def measures_table(
    mined: Mined,
    listed: Listed,
    q_value: np.ndarray,
    further_q: FurtherQ,
    study: Study,
    library: Library,
    fdr: float,
) -> pd.DataFrame:
    """Return the rules that are shown, with all columns but those about findings."""
    rows = listed.shown
    tests, counts = mined.tests, mined.counts[rows]
    motifs, is_ordered = tests.motifs.take(rows, axis=0), tests.form[rows] == ORDERED
    antecedents = joined(library.quoted_labels, motifs, " & ", " > ", which=is_ordered)
    numbers = tests.arranged_rule[rows]
    is_arranged = numbers != NOT_ARRANGED
    if is_arranged.any():
        arranged = as_text([rule.antecedent for rule in mined.arranged_rules])
        antecedents[is_arranged] = arranged[numbers[is_arranged]]
    consequents = as_text(list(map(quote, study.consequents)))
    log_p, q_value = tests.log_p[rows], q_value[rows]
    return pd.DataFrame(
        counts.columns(antecedents, consequents[tests.column[rows]])
        | {
            "within_cell_support": counts.n_both / counts.n_consequent,
            "n_expected": counts.n_both - tests.excess[rows],
            "p_value": from_log(log_p),
            "q_value": q_value,
            "log10_p": log_p / math.log(10),
            "p_unadjusted": from_log(mined.log_p_unadjusted[rows]),
            "p_added": from_log(tests.log_p_added[rows]),
            "q_added": further_q.added[rows],
            "p_order": from_log(tests.log_p_order[rows]),
            "q_order": further_q.order[rows],
            "p_layout": from_log(tests.log_p_layout[rows]),
            "q_layout": further_q.layout[rows],
            "significant": q_value <= fdr,
        },
        copy=False,
    )


def rule_motifs(mined: Mined, listed: Listed) -> np.ndarray:
    """Return the library's rows of each shown rule's motifs, padded with -1."""
    return mined.tests.motifs[listed.shown]


def funnel(
    mined: Mined, listed: Listed, rules: pd.DataFrame, findings: pd.DataFrame, studied: str
) -> str:
    """Say how many genes, tests, rules and findings there are, and what each slider hides."""
    significant = f"{rules['significant'].sum():,} significant"
    hidden = [
        f"{slider} hides {count:,} more" for slider, count in listed.hidden_by.items() if count
    ]
    if hidden:
        significant += f" ({', '.join(hidden)})"
    steps = [
        studied,
        counted(sum(mined.n_tests.values()), "test"),
        counted(len(rules), "rule"),
        significant,
        counted(len(findings), "finding"),
    ]
    return " → ".join(steps)


def advice(
    carriers: dict[int, Carriers], mined: Mined, listed: Listed, sliders: Sliders, words: Words
) -> str:
    """Say which setting left no rule, and the value that brings some back."""
    if len(listed.passed):
        return "Each rule has a motif that adds nothing to the rest. Change `prune` to see them."
    supported = np.flatnonzero(mined.counts.n_both >= sliders.min_count)
    if len(supported):
        return threshold_advice(mined.counts[supported], sliders.min_confidence, sliders.min_lift)
    most_carriers = carriers[WHOLE].n_carriers.max()
    if not most_carriers:
        return "There is no site. Widen the window, or raise site_p_value."
    support = counted(sliders.min_count, words.row)
    if most_carriers < sliders.min_count:
        return f"No motif is in {support}. Lower the support below {most_carriers:,}."
    if most := mined.counts.n_both.max():
        return f"No rule reaches the support of {support}. Lower it to {most:,}."
    return f"No {words.row} of these {words.group}s has a site."
