"""This module shows one rule's evidence among the transactions and among the genes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd
import panel_material_ui as mui

from ...analyses.mark_rules.analysis import MarkRules
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...data.errors import InputError
from ..components.buttons import button
from ..components.fields import FIELD, Field
from ..components.html import Html, hint, p_text, tag
from ..components.page import row, stack
from ..components.rule_measures import measures_table


class Chosen(NamedTuple):
    """Chosen holds the rule on show. With a fault, that is not the one which was asked for."""

    text: str = ""
    items: tuple[int, ...] = ()
    measures: pd.DataFrame | None = None
    evidence: str = ""  # markup
    is_pinned: bool = False
    refused_text: str = ""
    fault: str = ""


def read_rule(snapshot: MarkRulesSnapshot, text: str, *fallbacks: str) -> Chosen:
    """Measure a rule. If its text cannot be read, measure the first fallback that can."""
    try:
        items = snapshot.all_states.parse(text)
        measures = snapshot.evaluate(text, wait=False)
    except InputError as error:
        chosen = read_rule(snapshot, *fallbacks) if fallbacks else Chosen()
        return chosen._replace(refused_text=text, fault=str(error) if text else "")
    rule = measures.iloc[0].to_dict()
    is_pinned = rule["rule"] in snapshot.typed.table["rule"].to_numpy()
    evidence = _measures_html(snapshot, rule) + _verdict(snapshot, rule)
    return Chosen(rule["rule"], items, measures, evidence, is_pinned)


class RulePanel:
    """Holds the box in which a rule is typed, the buttons that pin it, and its measures.

    `newest_rule` gives the text that was last typed or clicked, which may not be drawn yet.
    """

    def __init__(
        self, analysis: MarkRules, on_type: Callable[[str], object], newest_rule: Callable[[], str]
    ) -> None:
        def on_newest_rule(change: Callable[[str], object]) -> None:
            with suppress(InputError):  # the box says what is wrong, or it is unpinned already
                change(newest_rule())

        box = mui.TextInput(label="Rule", placeholder="H3K9ac[+] -> H3K4me2[-]", **FIELD)
        self._text = Field(box, on_type)
        style = {"variant": "contained", "disable_elevation": True}
        self._pin = button("Pin", lambda: on_newest_rule(analysis.pin), disabled=True, **style)
        self._unpin = button("Unpin", lambda: on_newest_rule(analysis.unpin), disabled=True)
        self._evidence = Html(css_classes=["measures"], min_height=112)
        self.layout = stack(row(box, self._pin, self._unpin), self._evidence)

    def draw(self, chosen: Chosen) -> None:
        text = chosen.refused_text if chosen.fault else chosen.text
        self._text.show(value=text, error_state=bool(chosen.fault), helper_text=chosen.fault)
        is_pinned = chosen.is_pinned and not chosen.fault
        self._pin.param.update(label="Pinned" if is_pinned else "Pin", disabled=False)
        self._unpin.disabled = not is_pinned
        self._evidence.write(chosen.evidence)


def _measures_html(snapshot: MarkRulesSnapshot, rule: Mapping[Any, Any]) -> str:
    rows = {}
    if snapshot.transactions == "combinations":
        rows["Transactions"] = rule
    rows["Genes"] = {
        "n_both": rule["genes_both"],
        "n_antecedent": rule["genes_antecedent"],
        "confidence": rule["genes_confidence"],
        "lift": rule["genes_lift"],
        "p_value": rule["p_genes"],
    }
    return measures_table(list(rows), pd.DataFrame(rows.values()), "fit", "p_value")


def _verdict(snapshot: MarkRulesSnapshot, rule: Mapping[Any, Any]) -> str:
    """Answer in HTML each of the questions that a rule is tested on."""
    html = _answer("Does it hold among the genes?", rule["holds_in_genes"], rule["q_genes"])
    notes = []
    if snapshot.transactions == "combinations":
        question = "Is it special to co-expressed genes?"
        html += _answer(question, rule["coexpressed"], rule["q_coexpressed"])
        if rule["genes_both"] < snapshot.min_genes:
            notes.append(f"Fewer than {snapshot.min_genes:,} genes fit it.")
    if (
        rule["n_both"] < snapshot.support_count
        or rule["confidence"] < snapshot.min_confidence
        or rule["lift"] < snapshot.min_lift
    ):
        notes.append("It is not listed, because it misses a slider.")
    verdict = "" if pd.isna(rule["significant"]) else tag(rule["significant"])
    if pd.notna(rule["p_corrected"]):
        verdict += f" The paper's corrected p is {p_text(rule['p_corrected'])}."
    return f"<p>{html}{verdict}</p>" + hint(" ".join(notes))


def _answer(question: str, passes: bool | None, q: float) -> str:
    if pd.isna(passes):
        return f"{question} <b>Not tested</b><br>"
    return f"{question} <b>{'Yes' if passes else 'No'}</b> (q {p_text(q)})<br>"
