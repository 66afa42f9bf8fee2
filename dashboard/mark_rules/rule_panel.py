"""This module shows one rule's evidence among the transactions and among the genes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from math import inf
from time import monotonic
from typing import Any

import pandas as pd
import panel_material_ui as mui

from ...analyses.mark_rules.analysis import MarkRules
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...data.errors import InputError
from ..components.buttons import button
from ..components.controls import FIELD, Field
from ..components.html import Html, hint, p_text, tag
from ..components.live import Updates
from ..components.page import row, stack
from ..components.rule_measures import measures_table

_DOUBLE_CLICK_SECONDS = 0.5


class RulePanel:
    """Holds the box in which a rule is typed, the button that pins it, and its measures."""

    def __init__(self, analysis: MarkRules, on_type: Callable[[str], object]) -> None:
        self._analysis = analysis
        self._rule = ""
        self._is_pinned = False
        self._last_click = -inf
        box = mui.TextInput(label="Rule", placeholder="H3K9ac[+] -> H3K4me2[-]", **FIELD)
        self._text = Field(box, on_type)
        self._pin = button("Pin", self._toggle, variant="contained", disable_elevation=True)
        self._evidence = Html(css_classes=["measures"], min_height=112)
        self.layout = stack(row(box, self._pin), self._evidence)

    def refuse(self, fault: str) -> None:
        """Show what is wrong with the typed rule. An empty text clears the message."""
        self._text.show(error_state=bool(fault), helper_text=fault)

    def updates(self, snapshot: MarkRulesSnapshot, measures: pd.DataFrame) -> Updates:
        rule = measures.iloc[0].to_dict()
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
        table = measures_table(list(rows), pd.DataFrame(rows.values()), "fit", "p_value")
        is_pinned = rule["rule"] in snapshot.typed.table["rule"].to_numpy()
        return [partial(self._show, rule["rule"], table + _verdict(snapshot, rule), is_pinned)]

    def _show(self, rule: str, evidence: str, is_pinned: bool) -> None:
        self._rule = rule
        self._is_pinned = is_pinned
        self._pin.label = "Unpin" if is_pinned else "Pin"
        self._evidence.write(evidence)
        if not self._text.widget.error_state:
            self._text.show(value=rule)

    def _toggle(self) -> None:
        """Do what the button says, and take a double click as one click.

        The label can change between the two clicks, and the second would then undo the first.
        """
        previous_click, self._last_click = self._last_click, monotonic()
        if self._last_click - previous_click < _DOUBLE_CLICK_SECONDS:
            return
        if self._is_pinned:
            with suppress(InputError):  # it is unpinned already, and the page is not yet drawn
                self._analysis.unpin(self._rule)
        elif self._rule:
            self._analysis.pin(self._rule)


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
