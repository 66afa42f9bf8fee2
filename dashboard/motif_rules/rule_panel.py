"""The rule panel shows the rule that is being refined."""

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
from .confounders import confounder_lines
from .density_plot import DensityPlot
from .draft import Draft, focus_in
from .editor import Editor, motif_card
from .sequence_plot import SequencePlot
from .wording import Wording, reworded

_EXPLORATORY = (
    '<span class="tag wary" title="A range that is chosen after looking lowers p by chance alone.">'
    "p and q are exploratory</span> "
)


class RulePanel:
    """Holds a rule's editor, its measures beside the original's, its verdict and its sites."""

    def __init__(self, draft: Draft, wording: Wording) -> None:
        self._draft = draft
        self._legend = Legend()
        self.editor = Editor(draft, wording)
        self._measures = Html(css_classes=["measures"], min_height=70)
        self._verdict = Html(css_classes=["verdict"], min_height=26)
        self._confounders = Html(css_classes=["confounders"], min_height=42)
        self._plot = SequencePlot(self._set_window, wording, height=210)
        self._density = DensityPlot(self._plot.figure.x_range, height=115)
        self._density.pane.margin = 0
        self._plot.pane.margin = (0, 0, 4, 0)
        self.layout = stack(
            self.editor.top,
            self._measures,
            self._verdict,
            self._confounders,
            self._density.pane,
            self._plot.pane,
            self.editor.parts,
        )

    def updates(
        self, snapshot: MotifRulesSnapshot, typed: Rule, rule: Rule, original: Rule
    ) -> Updates:
        """Return the updates that show a rule. `rule` is `typed` with one cell type.

        The verdict on a rule with a range needs shuffles, so it is left to `evidence`.
        """
        looks = self._legend.looks(rule.motifs)
        cards = [
            motif_card(snapshot, motif, look)
            for motif, look in zip(rule.motifs, looks, strict=True)
        ]
        is_pinned = typed.identity in {hypothesis.identity for hypothesis in snapshot.parsed}
        measures = _measures_html(snapshot, rule, original)
        windows = [condition.window or snapshot.window for condition in rule.conditions]
        genes = snapshot.rule_genes(rule)
        sites = snapshot.rule_sites(rule)
        reach = snapshot.reach
        if snapshot.evaluator.bounds(rule) and not _is_as_mined(snapshot, rule):
            verdict = _EXPLORATORY + '<span class="muted">Shuffling…</span>'
        else:
            verdict = _verdict(snapshot, rule)
        return [
            partial(self.editor.show, typed, cards, windows, reach, is_pinned),
            partial(self._measures.write, measures),
            partial(self._confounders.write, confounder_lines(snapshot, rule)),
            partial(self._plot.show, genes, sites, rule, windows, looks, snapshot.study, reach),
            *self._density.updates(snapshot, rule, looks),
            partial(self._verdict.write, verdict),
        ]

    def evidence(self, snapshot: MotifRulesSnapshot, rule: Rule) -> Updates:
        """Run the shuffles that the verdict needs, and return the update that shows it."""
        return [partial(self._verdict.write, _verdict(snapshot, rule))]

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
    """Return the measures of the original and the refined rule, and the latter's 2 × 2 table."""
    if original == rule:
        rules_by_label = {"": rule}
    elif _is_as_mined(snapshot, rule) and original == rule.unbounded():
        rules_by_label = {"Any gap": original, "This gap": rule}
    else:
        rules_by_label = {_original_label(original, rule): original, "Refined": rule}
    measures = pd.concat([snapshot.measures(compared) for compared in rules_by_label.values()])
    tests = ["p_value", "q_value"]
    if rule.links:
        tests.append("p_added")
    if rule.is_arranged:
        tests.append("p_layout")
    rows = f"{snapshot.study.words.row}s"
    comparison = measures_table(list(rules_by_label), measures, rows, *tests)
    counts = two_by_two(measures.iloc[-1].to_dict(), str(rule.cell_type)[:16], "Not")
    return f'<div class="beside">{comparison}{counts}</div>'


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
    markup = (
        f'{_EXPLORATORY}<span title="Does position add to the motif? The whole search is repeated'
        f' on labels that are shuffled among the genes with the motif.">p search <b>'
        f'{p_text(p_search)}</b></span> · <span title="The best range is chosen on half of the'
        f' genes, and tested among the carriers in the other half.">held-out p <b>'
        f"{p_text(p_held_out)}</b></span> {tag(passes)}"
    )
    return reworded(markup, snapshot.study.words)
