"""These figures set the selected rule beside related ones, each as a bar."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from bokeh.models import NumeralTickFormatter

from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.colours import BLUE, GREY, SKY
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.layers import bars, named_rows, reference_line
from .selection import NEEDS_RULE, selected_rule

_MAX_BARS = 12
_LONGEST_NAME = 44  # characters; the table below the bars has each name whole


class Compared(NamedTuple):
    """Compared holds the measures of some rules, each with a `name` and a `colour`."""

    rules: pd.DataFrame
    title: str
    axis: str = "Lift (1 is chance)"


def shortened(name: str) -> str:
    """Cut the middle out of a name that would leave no room for its bar."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def _from_zero(values: list[float]) -> tuple[float, float]:
    """Return an axis's ends, which HoloViews 1.23 would pad differently in an update."""
    return 0, 1.05 * float(np.nanmax([0, *values])) or 1


def _named(rules: pd.DataFrame, column: str, selected: object) -> pd.DataFrame:
    colours = np.where(rules["rule"] == str(selected), BLUE, SKY)
    return rules.assign(name=rules[column], colour=colours)


class CombinedEffect(Figure[Compared]):
    """Shows whether the motifs do more together than apart."""

    help = (
        "The dark bar is the confidence of the selected rule, and each light one leaves a motif"
        " out. Motifs that work together give a dark bar that is much longer than the others."
    )

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any) -> Compared | Needs:
        rule = selected_rule(snapshot, view, as_pair=True) or selected_rule(snapshot, view)
        if rule is None:
            return NEEDS_RULE
        row = snapshot.study.words.row
        return Compared(
            _named(snapshot.combined_effect(rule), "antecedent", rule),
            f"How often a {row} with these motifs is in {rule.cell_type}",
            f"Share of the {row}s that are in {rule.cell_type} (confidence)",
        )

    @staticmethod
    def plot(record: Compared) -> Any:
        rules = record.rules
        names = [*rules["name"], "With or without"]
        shares = [*rules["confidence"], rules["n_consequent"].iloc[0] / rules["n"].iloc[0]]
        return finished(
            [bars(names, shares, [*rules["colour"], GREY])],
            record.title,
            record.axis,
            "",
            xlim=_from_zero(shares),
            xformatter=NumeralTickFormatter(format="0[.]0%"),
            **named_rows(list(map(shortened, names))),
        )


class _Lifts(Figure[Compared]):
    @staticmethod
    def plot(record: Compared) -> Any:
        rules, title = record.rules[:_MAX_BARS], record.title
        if len(rules) < len(record.rules):
            title += f" (the first {len(rules)} of {len(record.rules):,})"
        names = rules["name"].tolist()
        layers = [bars(names, rules["lift"], rules["colour"].tolist()), reference_line(1)]
        options = named_rows(list(map(shortened, names))) | {
            "xlim": _from_zero([1, *rules["lift"]])
        }
        return finished(layers, title, record.axis, "", **options)


class EachGroup(_Lifts):
    """Shows which cell types the same motifs go with."""

    help = "The smallest p comes first, and the dark bar is the selected rule."

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any) -> Compared | Needs:
        rule = selected_rule(snapshot, view)
        if rule is None:
            return NEEDS_RULE
        rules = snapshot.measures(rule.against(None)).sort_values("log10_p", kind="stable")
        title = f"{rule.antecedent} in each {snapshot.study.words.group}"
        return Compared(_named(rules, "consequent", rule), title)


class BesidePins(_Lifts):
    """Shows how the rule compares with the pinned rules."""

    help = "The dark bar is the selected rule, and the light ones are the pinned rules."

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any) -> Compared | Needs:
        rule = selected_rule(snapshot, view)
        if rule is None:
            return NEEDS_RULE
        if not snapshot.hypotheses:
            return Needs("This view needs a pinned rule to compare with. Press Pin to keep one.")
        rules = pd.concat([snapshot.measures(rule), snapshot.pinned.table]).drop_duplicates("rule")
        return Compared(_named(rules, "rule", rule), "The selected rule and the pinned rules")
