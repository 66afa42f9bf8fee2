"""`HypothesisList` shows the pinned motif rules."""

from functools import partial

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.pins import PinList, Pins, pins_note
from ..components.result_table import Rows
from .draft import Draft
from .findings import hidden_columns, rule_table
from .wording import Wording

_COLUMNS = ("rule", "n_both", "q_value", "p_layout", "p_search", "significant", "note")


class HypothesisList(PinList):
    """Lists the pinned rules. Notes and unpinning go through the draft, which can undo them."""

    def __init__(self, analysis: MotifRules, draft: Draft, wording: Wording) -> None:
        table = partial(
            rule_table, "hypotheses", _COLUMNS, wording, rows=5, row_height=54, shrinks=True
        )
        super().__init__(analysis, table, draft.choose, draft.annotate, draft.unpin)

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot) -> Pins:
        pinned_as = {}
        for text, typed in zip(snapshot.hypotheses, snapshot.parsed, strict=True):
            for rule in snapshot.evaluator.expand(typed):
                pinned_as[str(rule)] = text
        if pinned_as and not snapshot.is_computed("hypotheses_table"):
            return Pins(None, pinned_as)
        table = snapshot.hypotheses_table
        hidden = hidden_columns(table, "n_both")
        return Pins(Rows(table, pins_note(len(table)), hidden_columns=hidden), pinned_as)
