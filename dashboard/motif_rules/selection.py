"""These functions read from a view which rule a figure is to show, and in which colours."""

from typing import Any

from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.colours import Legend
from ..components.frame import Needs
from .draft import focus_in
from .findings import filtered

NEEDS_RULE = Needs("This view needs a rule. Type one, or lower the sliders until one is listed.")


def selected_rule(snapshot: MotifRulesSnapshot, view: Any, as_pair: bool = False) -> Rule | None:
    """Return the view's rule, or else the strongest, which `as_pair` must have two motifs."""
    if isinstance(view.rule, Rule):
        return view.rule
    text = view.rule
    if not text:
        shown = filtered(snapshot, view.only_motifs, view.only_cell_types)
        text = shown.top_rule
        if as_pair:
            n_motifs = (snapshot.rule_motifs[shown.rules.index] >= 0).sum(axis=1)
            text = next(iter(shown.rules.loc[n_motifs == 2, "rule"]), "")
    return in_strongest_group(snapshot, snapshot.parse(text)) if text else None


def in_strongest_group(snapshot: MotifRulesSnapshot, rule: Rule) -> Rule:
    """Return the rule itself, or if it names no cell type, the rule against its strongest."""
    strongest = snapshot.measures(rule)["log10_p"].to_numpy().argmin()
    return snapshot.evaluator.expand(rule)[strongest]


def selected_range(view: Any, rule: Rule) -> Bound:
    """Return the window or gap in focus. Without a page, that is the first window."""
    return focus_in(rule, getattr(view, "focus", Bound(0)))


def looks_of(view: Any, rule: Rule) -> list[tuple[str, str]]:
    """Return each motif's colour and shape. On a page, a motif keeps them from rule to rule."""
    return getattr(view, "legend", Legend()).looks(rule.motifs)
