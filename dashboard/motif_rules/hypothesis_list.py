"""`HypothesisList` shows the pinned rules."""

from functools import partial
from typing import Any

from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.live import Updates
from ..components.result_table import ResultTable
from .draft import Draft
from .findings import layout_column
from .wording import Wording

_COLUMNS = ("rule", "n_both", "q_value", "p_layout", "p_search", "significant", "note")


class HypothesisList:
    """A table of the pinned rules, in which each can be chosen, annotated or unpinned."""

    def __init__(self, draft: Draft, wording: Wording) -> None:
        # The text that each row was pinned as. A rule with `*` has a row for each cell type.
        self._typed_as: dict[str, str] = {}
        self.table = ResultTable(
            "hypotheses",
            _COLUMNS,
            draft.choose,
            titles={"n_both": "Genes"},
            disabled=False,
            editors=dict.fromkeys(_COLUMNS) | {"note": {"type": "input"}},
            buttons={"unpin": '<span title="Unpin">✕</span>'},
        )
        wording.keep(self.table.widget, "titles")

        def typed_as(event: Any) -> str:
            return self._typed_as[self.table.id_at(event.row)]

        self.table.widget.on_click(lambda event: draft.unpin(self.table.id_at(event.row)), "unpin")
        self.table.widget.on_edit(lambda event: draft.annotate(typed_as(event), event.value))

    def updates(self, snapshot: MotifRulesSnapshot) -> Updates:
        typed_as = {}
        for text, typed in zip(snapshot.hypotheses, snapshot.parsed, strict=True):
            for rule in snapshot.evaluator.expand(typed):
                typed_as[str(rule)] = text
        note = "Click a note to write in it." if typed_as else "Pin a rule to keep it here."
        return [
            partial(setattr, self, "_typed_as", typed_as),
            layout_column(self.table, snapshot.hypotheses_table, "n_both"),
            partial(self.table.show, snapshot.hypotheses_table, note),
        ]
