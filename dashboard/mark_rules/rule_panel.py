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
    """Say in HTML whether the rule is significant, and which of its tests it fails."""
    tests = f"q among the genes <b>{p_text(rule['q_genes'])}</b>"
    if snapshot.transactions == "genes":
        return f"<p>{tests} {tag(rule['significant'])}</p>"
    if pd.isna(rule["p_corrected"]):
        return f"<p>{tests} · corrected p not known yet</p>"
    reasons = []
    if rule["p_corrected"] > snapshot.fdr:
        reasons.append("Permuted genes give rules as strong.")
    if rule["q_genes"] > snapshot.fdr:
        reasons.append("It does not hold among the genes themselves.")
    tests += f" · corrected p <b>{p_text(rule['p_corrected'])}</b>"
    return f"<p>{tests} {tag(rule['significant'])}</p>" + hint(" ".join(reasons))
