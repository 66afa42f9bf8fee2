"""The rule that is being refined: its editor, its measures beside the original's, its sites."""

from functools import partial
from html import escape

import numpy as np
import pandas as pd

from ...analyses.motif_rules.judging import is_significant
from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.colours import Legend
from ..components.html import Html, p_text, tag
from ..components.live import Updates
from ..components.page import stack
from ..components.rule_measures import measures_table, two_by_two
from .draft import Draft, focus_in
from .editor import Editor, motif_card
from .sequence_plot import SequencePlot


class RulePanel:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._legend = draft, Legend()
        self.editor = Editor(draft)
        self._measures = Html(css_classes=["measures"], min_height=70)
        self._verdict = Html(css_classes=["verdict"], min_height=26)
        self._plot = SequencePlot(self._boxed, height=250)
        self._plot.pane.margin = (0, 0, 4, 0)
        self.layout = stack(
            self.editor.top, self._measures, self._verdict, self._plot.pane, self.editor.parts
        )

    def updates(
        self, snapshot: MotifRulesSnapshot, typed: Rule, rule: Rule, original: Rule
    ) -> Updates:
        """`rule` is `typed` with one cell type."""
        looks = self._legend.looks(rule.motifs)
        cards = [motif_card(snapshot, *pair) for pair in zip(rule.motifs, looks, strict=True)]
        is_pinned = typed.identity in {each.identity for each in snapshot.parsed}
        compared = (
            {_original(original, rule): original, "Refined": rule}
            if original != rule
            else {"": rule}
        )
        measures = pd.concat([snapshot.measures(each) for each in compared.values()])
        cell_type = str(rule.cell_type)
        tests = ("p_value", "q_value", *(["p_added"] if rule.links else []))
        tables = measures_table(list(compared), measures, "genes", *tests) + two_by_two(
            measures.iloc[-1].to_dict(), cell_type[:12], "Not"
        )
        windows = [condition.window or snapshot.window for condition in rule.conditions]
        genes, sites = snapshot.rule_genes(rule), snapshot.rule_sites(rule)
        plotted = (genes, sites, rule.motifs, windows, looks, cell_type, snapshot.reach)
        waiting = _EXPLORATORY + '<span class="muted">Shuffling…</span>'
        return [
            partial(self.editor.show, typed, cards, windows, snapshot.reach, is_pinned),
            partial(self._measures.write, f'<div class="beside">{tables}</div>'),
            partial(self._plot.show, *plotted),
            partial(
                self._verdict.write,
                waiting if snapshot.evaluator.bounds(rule) else _verdict(snapshot, rule),
            ),
        ]

    def evidence(self, snapshot: MotifRulesSnapshot, rule: Rule) -> Updates:
        return [partial(self._verdict.write, _verdict(snapshot, rule))]

    def _boxed(self, window: Window) -> None:
        if self._draft.rule is not None:
            focus = focus_in(self._draft.rule, self._draft.focus)
            self._draft.set_range(Bound(focus.position), window)


def _original(original: Rule, rule: Rule) -> str:
    """Named, unless it is plain from the refined rule."""
    return "Original" + f": {escape(original.antecedent)}" * (original != rule.unbounded())


_EXPLORATORY = (
    '<span class="tag wary" title="A range that is chosen after looking lowers p by chance alone.">'
    "p and q are exploratory</span> "
)


def _verdict(snapshot: MotifRulesSnapshot, rule: Rule) -> str:
    p_search, p_held_out = snapshot.search_evidence(rule)
    q_value = snapshot.measures(rule)["q_value"].to_numpy()
    passes = is_significant(q_value, np.array(p_search), snapshot.fdr, snapshot.as_in_paper)[0]
    if not snapshot.evaluator.bounds(rule):
        return tag(passes)
    return (
        f'{_EXPLORATORY}<span title="Does position add to the motif? The whole search is repeated'
        f' on labels that are shuffled among the genes with the motif.">p search <b>'
        f'{p_text(p_search)}</b></span> · <span title="The best range is chosen on half of the'
        f' genes, and tested among the carriers in the other half.">held-out p <b>'
        f"{p_text(p_held_out)}</b></span> {tag(passes)}"
    )
