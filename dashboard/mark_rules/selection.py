"""This module finds the rules and the combination that a view of the mark rules page shows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...data.errors import InputError, counted


class Shown(NamedTuple):
    """Shown holds the rules that pass the filter, the best first, and the selected rule."""

    rules: pd.DataFrame
    items: np.ndarray  # rule × place, with the consequent first
    lack: str  # why there is no rule, if there is none
    chosen: tuple[int, ...]  # with the consequent last
    measures: pd.DataFrame | None  # of the chosen rule
    fault: str  # why the rule that was asked for cannot be read


def best_first(rules: pd.DataFrame) -> np.ndarray:
    """Order rules: the significant, then those true among the genes, then the rest, each by p."""
    tests = (rules[name].fillna(False).to_numpy(bool) for name in ("holds_in_genes", "significant"))
    return np.lexsort([~passes for passes in tests])


def shown_rules(snapshot: MarkRulesSnapshot, view: Any) -> Shown:
    """Return what a view shows. The page works that out once, for all of its figures."""
    if hasattr(view, "shown"):
        return view.shown
    if view.wait and snapshot.needs_permutations:
        _ = snapshot.coexpression
    labels = snapshot.all_states.labels
    items = snapshot.listed.items
    is_kept = np.ones(len(items), dtype=bool)
    for state in view.only_states:
        is_kept &= (items == labels.index(state)).any(axis=1) if state in labels else False
    all_rules = snapshot.rules_so_far()
    order = best_first(all_rules)
    order = order[is_kept[order]]
    rules = all_rules.iloc[order]

    lack = ""
    if not len(items):
        lack = "This view needs a rule, and none reaches the present thresholds."
    elif rules.empty:
        lack = (
            f"None of the {counted(len(items), 'rule')} has {' and '.join(view.only_states)}."
            " Remove a mark from “Only rules with these marks”."
        )
    best = rules["rule"].iloc[0] if len(rules) else ""
    if view.rule:
        texts = [view.rule] if view.wait else [view.rule, view.fallback, best]
    else:
        texts = [best or getattr(view, "last_rule", "")]
    chosen, measures, fault = _read_rule(snapshot, all_rules, *texts)
    if fault and view.wait:
        raise InputError(fault)
    return Shown(rules, items[order], lack, chosen, measures, fault)


def _read_rule(
    snapshot: MarkRulesSnapshot, listed: pd.DataFrame, text: str, *fallbacks: str
) -> tuple[tuple[int, ...], pd.DataFrame | None, str]:
    """Measure a rule. If it cannot be read, say why, and measure the first fallback that can."""
    try:
        items = snapshot.all_states.parse(text)
        measures = listed.iloc[np.flatnonzero(listed["rule"] == text)]
        if measures.empty:
            measures = snapshot.evaluate(text, wait=False)
        return items, measures, ""
    except InputError as error:
        items, measures = (), None
        if fallbacks:
            items, measures, _ = _read_rule(snapshot, listed, *fallbacks)
        return items, measures, str(error) if text else ""


def shown_combination(snapshot: MarkRulesSnapshot, view: Any) -> tuple[int, ...]:
    """Return the states of the selected combination, or else those of the selected rule."""
    picked = snapshot.all_states.parse_combination(view.combination) if view.combination else ()
    return tuple(sorted(picked or shown_rules(snapshot, view).chosen))
