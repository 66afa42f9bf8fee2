"""This module reads out one rule, and shows its evidence among combinations and among genes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from html import escape
from typing import Any, NamedTuple

import pandas as pd

from ...analyses.mark_rules.analysis import MarkRules
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...data.errors import InputError
from ..components.buttons import button
from ..components.colours import GREEN, GREY
from ..components.fields import Field
from ..components.html import card_title, empty_view, hint, p_text, tag, with_floored_q
from ..components.page import row
from ..components.rule_box import BesideRuleBox, rule_box
from ..components.rule_measures import measures_table
from .selection import Shown
from .wording import clause, state_names

_HELP = (
    "A rule says that some high or low marks predict another. It is found among combinations of"
    " marks, which overlap, so it is then tested on the genes themselves. To select a rule, click"
    " it in the table, or type any rule in the box above the table."
)
_NO_RULE = "This view needs a rule. Lower a slider, or type one in the box below."
# For each measure of a rule, the column that holds it among the genes.
_AMONG_GENES = {
    "n_both": "genes_both",
    "n_antecedent": "genes_antecedent",
    "confidence": "genes_confidence",
    "lift": "genes_lift",
    "p_value": "p_genes",
}


class Chosen(NamedTuple):
    """Chosen holds the rule on show. With a fault, that is not the one which was asked for."""

    text: str
    evidence: str  # markup
    is_pinned: bool
    refused_text: str
    fault: str


class RulePanel:
    """Holds the `box` in which a rule is typed and pinned, and the `evidence` for that rule.

    `newest_rule` gives the text that was last typed or clicked, which may not be drawn yet.
    """

    def __init__(
        self, analysis: MarkRules, on_type: Callable[[str], object], newest_rule: Callable[[], str]
    ) -> None:
        def on_newest_rule(change: Callable[[str], object]) -> None:
            with suppress(InputError):  # the box says what is wrong, or it is unpinned already
                change(newest_rule())

        box = rule_box(
            "Rule (type any: [+] is high and [-] is low)",
            "H3K9ac[+] -> H3K4me2[-]",
            margin=(8, 4, 0, 0),
        )
        self._text = Field(box, on_type)
        self._pin = button(
            "Pin",
            lambda: on_newest_rule(analysis.pin),
            disabled=True,
            variant="contained",
            disable_elevation=True,
        )
        self._unpin = button("Unpin", lambda: on_newest_rule(analysis.unpin), disabled=True)
        self.box = row(box, self._pin, self._unpin)
        self.evidence = BesideRuleBox(css_classes=["measures"], min_height=328)

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, shown: Shown, asked_for: str) -> Chosen:
        title = card_title("The selected rule", _HELP)
        if shown.measures is None:
            return Chosen("", title + empty_view(_NO_RULE), False, asked_for, shown.fault)
        rule = with_floored_q(shown.measures).iloc[0].to_dict()
        states = snapshot.all_states
        left, right = clause(states, shown.chosen[:-1]), clause(states, shown.chosen[-1:])
        reading = f"<h2>If {escape(left)}, then {escape(right)}.</h2>"
        evidence = title + reading + _shares_html(rule, state_names(states)[shown.chosen[-1]])
        evidence += _measures_html(snapshot, rule) + _verdict(snapshot, rule)
        is_pinned = rule["rule"] in snapshot.typed.table["rule"].to_numpy()
        return Chosen(rule["rule"], evidence, is_pinned, asked_for, shown.fault)

    def draw(self, chosen: Chosen) -> None:
        text = chosen.refused_text if chosen.fault else chosen.text
        self._text.show(value=text, error_state=bool(chosen.fault), helper_text=chosen.fault)
        is_pinned = chosen.is_pinned and not chosen.fault
        self._pin.param.update(label="Pinned" if is_pinned else "Pin", disabled=False)
        self._unpin.disabled = not is_pinned
        self.evidence.write(chosen.evidence)


def _shares_html(rule: Mapping[Any, Any], right_side: str) -> str:
    """Draw the share of genes with the right side: among those with the left side, and all."""
    if not rule["genes_antecedent"]:
        return hint("No gene fits the rule's left side.")
    html = ""
    for name, share, colour in (
        (f"{right_side}, in such genes", rule["genes_confidence"], GREEN),
        (f"{right_side}, in all genes", rule["genes_consequent"] / rule["genes"], GREY),
    ):
        fill = f"linear-gradient(to right, {colour} {share:.1%}, var(--faint) 0)"
        html += (
            f'<span>{escape(name)}</span><span style="height: 12px; background: {fill}"></span>'
            f"<b>{share:.0%}</b>"
        )
    grid = "display: grid; grid-template-columns: auto 1fr auto; gap: 2px 8px; align-items: center"
    return f'<div style="{grid}; margin: 8px 0 10px">{html}</div>'


def _measures_html(snapshot: MarkRulesSnapshot, rule: Mapping[Any, Any]) -> str:
    rows = {}
    if snapshot.transactions == "combinations":
        rows["Among combinations"] = {measure: rule[measure] for measure in _AMONG_GENES}
    rows["Among genes"] = {measure: rule[column] for measure, column in _AMONG_GENES.items()}
    return measures_table(list(rows), pd.DataFrame(rows.values()), "true in", "p_value")


def _verdict(snapshot: MarkRulesSnapshot, rule: Mapping[Any, Any]) -> str:
    """Answer in HTML each of the questions that a rule is tested on."""
    html = _answer("Is it true among the genes?", rule["holds_in_genes"], rule["q_genes"])
    notes = []
    is_tested_twice = snapshot.transactions == "combinations"
    if is_tested_twice:
        question = "Are its genes unusually co-expressed?"
        html += _answer(question, rule["coexpressed"], rule["q_coexpressed"])
        if rule["genes_both"] < snapshot.min_genes:
            notes.append(f"Fewer than {snapshot.min_genes:,} genes fit it.")
    if pd.notna(rule["significant"]):
        opening = "It needs a yes to both, so it" if is_tested_twice else "So this rule"
        html += f"<p>{opening} is {tag(rule['significant'])}</p>"
    if (
        rule["n_both"] < snapshot.support_count
        or rule["confidence"] < snapshot.min_confidence
        or rule["lift"] < snapshot.min_lift
    ):
        notes.append("It is not listed, because it falls short of a slider.")
    if pd.notna(rule["p_corrected"]):
        html += (
            f'<p class="muted">For comparison, the test of Wang et al. (2010) gives'
            f" {_equation('p', rule['p_corrected'])}.</p>"
        )
    return f'<div style="margin-top: 8px">{html}{hint(" ".join(notes))}</div>'


def _equation(name: str, p: float) -> str:
    text = p_text(p)
    return f"{name} {text}" if text.startswith("&lt;") else f"{name} = {text}"


def _answer(question: str, passes: bool | None, q: float) -> str:
    if pd.isna(passes):
        return f"<p>{question} <b>Not tested</b></p>"
    return f"<p>{question} <b>{'Yes' if passes else 'No'}</b> ({_equation('q', q)})</p>"
