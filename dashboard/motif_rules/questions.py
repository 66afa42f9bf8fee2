"""Each of these tabs asks one question of the rule that is being refined.

A tab has a `layout`, and a method `updates` that computes the answer and returns what shows it.
"""

from functools import partial
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.errors import counted
from ..components.bars import Bars
from ..components.colours import BLUE, SKY
from ..components.html import Html, action, hint, p_text
from ..components.live import Updates
from ..components.page import stack
from ..components.result_table import ResultTable
from ..components.rule_measures import measures_table
from .close_gaps import CloseGaps, gap_layers
from .draft import Draft, bound_name, focus_in
from .window_map import WindowMap
from .wording import Wording, reworded

_MAX_BARS = 14


class _Comparison:
    """Shows some rules as −log p bars and a table, with the refined one in a darker colour."""

    def __init__(self, title: str, height: int) -> None:
        self._bars = Bars(title, "−log₁₀ p", height)
        self._table = Html(css_classes=["comparison"])
        self.layout = stack(self._bars.pane, self._table)

    def _compare(
        self,
        snapshot: MotifRulesSnapshot,
        rules: pd.DataFrame,
        name_column: str,
        rule: Rule,
        note: str,
        *tests: str,
    ) -> Updates:
        """Return the updates that show `rules`. `tests` are further columns of p-values."""
        names = rules[name_column].tolist()
        colours = np.where(rules["rule"] == str(rule), BLUE, SKY).tolist()
        words = snapshot.study.words
        table = measures_table(list(map(escape, names)), rules, f"{words.row}s", "p_value", *tests)
        return [
            partial(self._bars.show, names[:_MAX_BARS], rules["log10_p"].abs(), colours),
            partial(self._table.write, table + hint(reworded(note, words))),
        ]


class CombinedEffect(_Comparison):
    """Asks whether the motifs do more together than apart."""

    def __init__(self) -> None:
        super().__init__("The rule, and the rule without each motif", 160)

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        tests, notes = [], []
        if rule.links:
            tests.append("p_added")
            notes.append("p added tests the weakest motif among the genes that fit the rest.")
        else:
            notes.append("Add a motif to see whether the two do more together than apart.")
        if rule.is_ordered:
            tests.append("p_order")
            notes.append("p order tests the order among the genes with all the motifs.")
        if rule.is_arranged:
            tests.append("p_layout")
            notes.append("p layout tests the gap or strand among the genes with the motifs.")
        rules = snapshot.combined_effect(rule)
        return self._compare(snapshot, rules, "antecedent", rule, " ".join(notes), *tests)


class CellTypes(_Comparison):
    """Asks which cell types the same motifs go with."""

    def __init__(self, wording: Wording) -> None:
        super().__init__("The same motifs against each cell type, the strongest first", 250)
        wording.keep(self._bars.figure.title, "text")

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        rules = snapshot.measures(rule.against(None)).sort_values("log10_p", kind="stable")
        return self._compare(snapshot, rules, "consequent", rule, "", "q_value")


class Compare(_Comparison):
    """Asks how the rule compares with the pinned hypotheses."""

    def __init__(self) -> None:
        super().__init__("The rule beside the pinned hypotheses", 200)

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        rules = pd.concat([snapshot.measures(rule), snapshot.pinned.table]).drop_duplicates("rule")
        note = "These p-values do not allow for the search. The Hypotheses tab has those that do."
        return self._compare(snapshot, rules, "rule", rule, note)


class Genes:
    """Asks which genes fit the rule, and lists the expressing ones first."""

    def __init__(self, wording: Wording) -> None:
        columns = ["name", "gene", "expressed"]
        self._table = ResultTable("genes", columns, rows=9, titles={"expressed": "In group"})
        wording.keep(self._table.widget, "titles")
        self.layout = self._table.layout

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        genes = snapshot.rule_genes(rule)
        genes = genes.loc[genes["fits"], ["gene", "name", "expressed"]]
        genes = genes.sort_values("expressed", ascending=False, kind="stable")
        fitting = counted(len(genes), snapshot.study.words.row)
        note = f"The rule fits {fitting}, with {genes['expressed'].sum():,} in {rule.cell_type}."
        hidden_columns = ["name"] if snapshot.study.are_peaks else []
        return [
            partial(setattr, self._table.widget, "hidden_columns", hidden_columns),
            partial(self._table.show, genes, note),
        ]


class Gaps:
    """Asks how far apart two neighbouring motifs of the rule lie."""

    def __init__(self, draft: Draft) -> None:
        self._link = 0  # the one on show
        self._close = CloseGaps(lambda gap: draft.set_range(Bound(self._link, is_gap=True), gap))
        self._plot: Any = None
        self._note = Html(css_classes=["gaps"])
        self._frame = stack()
        self.layout = stack(self._note, self._frame)

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        if not rule.links:
            note = hint("Add a second motif to see how far apart the two lie.")
            return [
                partial(self._note.write, note),
                partial(setattr, self._frame, "visible", False),
            ]
        from .gap_plot import GapPlot  # HoloViews would add half a second to every start

        link = min(focus.position, len(rule.links) - 1)
        first, second = rule.motifs[link], rule.motifs[link + 1]
        rows = f"{snapshot.study.words.row}s"
        note = hint(f"Gap from {first} to {second}, in the {rows} that fit the rest of the rule.")
        gaps = snapshot.gaps(rule, link)
        chosen = rule.links[link].gap
        layers = gap_layers(gaps, chosen)

        def show() -> None:
            self._link = link
            self._close.show(layers)
            if self._plot:
                self._plot.show(gaps, chosen)
            else:
                self._plot = GapPlot(gaps, chosen)
                self._frame.objects = [self._close.pane, self._plot.pane]
            self._frame.visible = True

        return [partial(self._note.write, note), show]


class BestWindow:
    """Asks which limits are best for the range in focus. It is slow, because it shuffles."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._best: Window | None = None
        self._map = WindowMap(self._set_range, 280)
        self._note = Html(
            lambda _: self._set_range(self._best), css_classes=["best-window"], min_height=44
        )
        self.layout = stack(self._note, self._map.pane)

    def outdate(self) -> None:
        self._note.write(hint("Searching…"))

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        search = snapshot.search(rule.with_range(focus, None), focus)
        name = escape(bound_name(rule, focus))
        note = f"<p>{name}: no range keeps the minimum support.</p>"
        if search.best:
            chosen = search.held_out_window
            aside = "" if chosen is None else f" (that half chose {chosen[0]}–{chosen[1]})"
            note = (
                f"<p>{name}: best at <b>{search.best[0]}–{search.best[1]} bp</b>. p search"
                f" <b>{p_text(search.p_search())}</b> in {len(search.null):,} shuffles; held-out p"
                f" <b>{p_text(search.p_held_out)}</b>{aside}. {action('Use it')}</p>"
            )

        def show() -> None:
            self._best = search.best
            self._note.write(note)
            self._map.show(search, rule.range_of(focus))

        return [show]

    def _set_range(self, limits: Window | None) -> None:
        if self._draft.rule is not None:
            self._draft.set_range(focus_in(self._draft.rule, self._draft.focus), limits)
