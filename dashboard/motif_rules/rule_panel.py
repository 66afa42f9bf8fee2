"""The rule panel shows the rule that is being refined."""

from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...analyses.motif_rules.judging import is_significant
from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.frame import Needs
from ..components.html import Html, p_text, tag
from ..components.page import card, cards
from .confounders import confounder_lines
from .density_plot import Densities, DensityPlot
from .draft import Draft, focus_in, with_windows
from .editor import Editor, RuleParts, motif_card
from .measures import measures_table
from .selection import NEEDS_RULE, looks_of
from .sequence_plot import SequencePlot, SiteData
from .wording import Wording, reworded

_EXPLORATORY = (
    '<span class="tag wary" title="A range that is chosen after looking lowers p by chance alone.">'
    "p and q are exploratory</span> "
)
# The tables of mined rules judge by q alone, even inside the sidebar's window.
_ONLY_BY_Q = (
    "by its q, as in the tables. The sidebar's window adds nothing to the motifs, so a pin with"
    " this window gets no tick."
)
_NOT_SHUFFLED = f'{_EXPLORATORY}<span class="muted">The range is not tested yet.</span>'


class PanelData(NamedTuple):
    """PanelData holds all that the rule panel draws. The texts are markup."""

    parts: RuleParts
    measures: str
    verdict: str
    confounders: str
    sites: SiteData | Needs
    densities: Densities | Needs


def needs_shuffles(snapshot: MotifRulesSnapshot, rule: Rule) -> bool:
    """Tell whether the verdict on a rule waits for the slow stage `search_evidence`."""
    if not snapshot.evaluator.bounds(rule) or _is_as_mined(snapshot, rule):
        return False
    return not snapshot.is_computed("search_evidence", rule)


class RulePanel:
    """Holds a rule's editor, its measures beside the original's, its verdict and its sites."""

    def __init__(self, draft: Draft, wording: Wording) -> None:
        self._draft = draft
        self.editor = Editor(draft, wording)
        self._measures = Html(css_classes=["measures"], min_height=46)
        self._verdict = Html(css_classes=["verdict"], min_height=22)
        self._confounders = Html(css_classes=["confounders"], min_height=42)
        self._plot = SequencePlot(self._set_window, height=175)
        self._density = DensityPlot(height=160)
        self._density.layout.margin = (10, 0, 0, 0)
        parts = (self._measures, self._verdict, self._confounders)
        self.layout = cards(
            card(self.editor.layout, *parts, name="rule"),
            card(self._plot.layout, self._density.layout, name="sites"),
        )

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any, typed: Rule, original: Rule) -> PanelData:
        """Measure the view's rule, which is `typed` with one cell type, beside its original."""
        rule = view.rule
        motif_cards = [
            motif_card(snapshot, motif, look)
            for motif, look in zip(rule.motifs, looks_of(view, rule), strict=True)
        ]
        pinned = {with_windows(each, snapshot.window).identity for each in snapshot.parsed}
        is_pinned = with_windows(typed, snapshot.window).identity in pinned
        windows = [condition.window or snapshot.window for condition in rule.conditions]
        return PanelData(
            RuleParts(typed, motif_cards, windows, snapshot.reach, is_pinned),
            _measures_html(snapshot, rule, original),
            _NOT_SHUFFLED if needs_shuffles(snapshot, rule) else _verdict(snapshot, rule),
            confounder_lines(snapshot, rule),
            SequencePlot.compute(snapshot, view),
            DensityPlot.compute(snapshot, view),
        )

    def draw(self, data: PanelData | None) -> None:
        if data is None:
            self._plot.draw(NEEDS_RULE)
            self._density.layout.visible = False
            return
        self._density.layout.visible = True
        self.editor.draw(data.parts)
        self._measures.write(data.measures)
        self._verdict.write(data.verdict)
        self._confounders.write(data.confounders)
        self._plot.draw(data.sites)
        self._density.draw(data.densities)

    def _set_window(self, window: Window) -> None:
        """Give the motif in focus the window that was dragged on the plot."""
        if self._draft.rule is not None:
            focus = focus_in(self._draft.rule, self._draft.focus)
            self._draft.set_range(Bound(focus.position), window)


def _is_as_mined(snapshot: MotifRulesSnapshot, rule: Rule) -> bool:
    """Tell whether a rule's only range is a gap that mining found, and so has corrected for."""
    bounds = snapshot.evaluator.bounds(rule)
    return [bound.is_gap for bound in bounds] == [True] and rule.identity in snapshot.mined_gaps


def _measures_html(snapshot: MotifRulesSnapshot, rule: Rule, original: Rule) -> str:
    """Return the measures of the original and the refined rule."""
    if original == rule:
        rules_by_label = {"": rule}
    elif _is_as_mined(snapshot, rule) and original == rule.unbounded():
        rules_by_label = {"Any gap": original, "This gap": rule}
    else:
        rules_by_label = {_original_label(original, rule): original, "Refined": rule}
    measures = pd.concat([snapshot.measures(compared) for compared in rules_by_label.values()])
    tests = ["p_value", "q_value"]
    if rule.is_arranged:
        tests = ["q_value", "p_layout"]
    return measures_table(list(rules_by_label), measures, snapshot.study.words, *tests)


def _original_label(original: Rule, rule: Rule) -> str:
    """Return the original's label, which names its motifs unless they are the refined rule's."""
    if original == rule.unbounded():
        return "Original"
    return f"Original: {escape(original.antecedent)}"


def _verdict(snapshot: MotifRulesSnapshot, rule: Rule) -> str:
    """Return markup that says whether a rule is significant, with the tests of any range."""
    p_search, p_held_out = snapshot.search_evidence(rule)
    q_value = snapshot.measures(rule)["q_value"].to_numpy()
    passes = is_significant(q_value, np.array(p_search), snapshot.fdr, snapshot.as_in_paper)[0]
    if not snapshot.evaluator.bounds(rule):
        return tag(passes)
    if _is_as_mined(snapshot, rule):
        return (
            f"{tag(passes)} The gap was mined. Over all gaps that were tried, its q is"
            f" <b>{p_text(p_search)}</b>."
        )
    verdict = tag(passes)
    if not rule.bounds and not passes and q_value[0] <= snapshot.fdr:
        verdict = f"{tag(True)} {_ONLY_BY_Q}"
    markup = (
        f'{_EXPLORATORY}<span title="Does position add to the motif? The whole search is repeated'
        f' on labels that are shuffled among the genes with the motif.">p search <b>'
        f'{p_text(p_search)}</b></span> · <span title="The best range is chosen on half of the'
        f' genes, and tested among the carriers in the other half.">held-out p <b>'
        f"{p_text(p_held_out)}</b></span> {verdict}"
    )
    return reworded(markup, snapshot.study.words)
