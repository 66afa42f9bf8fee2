"""This module puts rules and results of mark rules into plain words."""

from collections.abc import Sequence

import pandas as pd

from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...analyses.mark_rules.states import States
from ...data.errors import counted
from .selection import best_first

_LEVELS = ("high", "low")


def state_names(states: States) -> list[str]:
    """Return each state in words, such as `H3K9ac high`."""
    return [f"{mark} {level}" for mark in states.marks for level in _LEVELS]


def clause(states: States, items: Sequence[int]) -> str:
    """Write some states as a clause, such as `H4ac and H3K9ac are high and H3K4me2 is low`."""
    parts = []
    for parity, level in enumerate(_LEVELS):
        marks = [states.marks[item // 2] for item in items if item % 2 == parity]
        if len(marks) == 1:
            parts.append(f"{marks[0]} is {level}")
        elif marks:
            parts.append(f"{', '.join(marks[:-1])} and {marks[-1]} are {level}")
    return " and ".join(parts)


def support_label(snapshot: MarkRulesSnapshot) -> str:
    share = "share of " if snapshot.min_support < 1 else ""
    return f"Support ({share}{snapshot.transactions})"


def slider_notes(snapshot: MarkRulesSnapshot) -> dict[str, str]:
    """Return the words under each slider whose meaning follows the settings."""
    rows = snapshot.transactions
    return {
        "min_support": f"The fewest {rows} that fit a rule",
        "min_confidence": f"Of the {rows} that fit a rule's “if”, the least share that fit its"
        " “then”",
        "low_percentile": f"A mark is high at the top {100 - snapshot.high_percentile:g}% of genes,"
        f" and low at the bottom {snapshot.low_percentile:g}%",
    }


def caption(snapshot: MarkRulesSnapshot, rules: pd.DataFrame) -> str:
    """Say how to read rules from combinations, and what to try if none of them is significant."""
    if snapshot.transactions == "genes":
        return ""
    text = (
        "Support, confidence and lift count combinations (sets of marks that many genes share). A"
        " significant rule passes two tests: it is true among single genes, and its genes are"
        " unusually co-expressed."
    )
    if rules["significant"].notna().any() and not rules["significant"].any():
        text += (
            " None here does. To find marks that go together whatever the expression, look for"
            " rules among all genes."
        )
    return text


def summary(snapshot: MarkRulesSnapshot) -> str:
    """Say how many rules pass the tests, and read out the best, if it is true among the genes."""
    rules = snapshot.rules_so_far()
    if rules.empty:
        return "No rule reaches the present thresholds."
    n_holding = rules["holds_in_genes"].sum()
    n_significant = rules["significant"].sum()
    of_all = f"of {counted(len(rules), 'rule')}"
    if n_significant:
        verb = "is" if n_significant == 1 else "are"
        return f"{n_significant:,} {of_all} {verb} significant. {_best_rule(snapshot, rules)}"
    if not n_holding:
        return f"No rule is significant: none {of_all} is true among the genes themselves."
    holding = f"{n_holding:,} {of_all} {'is' if n_holding == 1 else 'are'} true among the genes"
    if rules["significant"].notna().any():
        verdict = f"{holding}, but none passes the second test, of unusually co-expressed genes"
    elif snapshot.permutations and not snapshot.is_computed("coexpression"):
        verdict = f"{holding}, and the test of co-expression has not finished"
    else:
        verdict = f"{holding}, and co-expression was not tested"
    return f"{verdict}. {_best_rule(snapshot, rules)}"


def _best_rule(snapshot: MarkRulesSnapshot, rules: pd.DataFrame) -> str:
    """Read out the best rule, with its shares among the genes."""
    best = rules.iloc[best_first(rules)[0]]
    states = snapshot.all_states
    *left, right = states.parse(best["rule"])
    return (
        f"Where {clause(states, left)}, {clause(states, [right])} in"
        f" {best['genes_confidence']:.0%} of genes, against"
        f" {best['genes_consequent'] / best['genes']:.0%} of all genes."
    )
