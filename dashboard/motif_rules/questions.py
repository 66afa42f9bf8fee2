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
from ..components.bars import Bars
from ..components.colours import BLUE, SKY
from ..components.html import Html, action, hint, p_text
from ..components.live import Updates
from ..components.page import stack
from ..components.result_table import ResultTable
from ..components.rule_measures import measures_table
from .draft import Draft, bound_name, focus_in
from .window_map import WindowMap

_MAX_BARS = 14


class _Comparison:
    """Shows some rules as −log p bars and a table, with the refined one in a darker colour."""

    def __init__(self, title: str, height: int) -> None:
        self._bars = Bars(title, "−log₁₀ p", height)
        self._table = Html(css_classes=["comparison"])
        self.layout = stack(self._bars.pane, self._table)

    def _compare(
        self, rules: pd.DataFrame, name_column: str, rule: Rule, note: str, *tests: str
    ) -> Updates:
        """Return the updates that show `rules`. `tests` are further columns of p-values."""
        names = rules[name_column].tolist()
        colours = np.where(rules["rule"] == str(rule), BLUE, SKY).tolist()
        table = measures_table(list(map(escape, names)), rules, "genes", "p_value", *tests)
        return [
            partial(self._bars.show, names[:_MAX_BARS], rules["log10_p"].abs(), colours),
            partial(self._table.write, table + hint(note)),
        ]


class CombinedEffect(_Comparison):
    """Asks whether the motifs do more together than apart."""

    def __init__(self) -> None:
        super().__init__("The rule, and the rule without each motif", 160)

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        if rule.links:
            tests = ["p_added", "p_order"]
            note = (
                "p added tests the weakest motif among the genes that fit the rest, and p order"
                " tests the order among the genes with all the motifs."
            )
        else:
            tests = []
            note = "Add a motif to see whether the two do more together than apart."
        return self._compare(snapshot.combined_effect(rule), "antecedent", rule, note, *tests)


class CellTypes(_Comparison):
    """Asks which cell types the same motifs go with."""

    def __init__(self) -> None:
        super().__init__("The same motifs against each cell type, the strongest first", 250)

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        rules = snapshot.measures(rule.against(None)).sort_values("log10_p", kind="stable")
        return self._compare(rules, "consequent", rule, "", "q_value")


class Compare(_Comparison):
    """Asks how the rule compares with the pinned hypotheses."""

    def __init__(self) -> None:
        super().__init__("The rule beside the pinned hypotheses", 200)

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        rules = pd.concat([snapshot.measures(rule), snapshot.pinned.table]).drop_duplicates("rule")
        note = "These p-values do not allow for the search. The Hypotheses tab has those that do."
        return self._compare(rules, "rule", rule, note)


class Genes:
    """Asks which genes fit the rule, and lists the expressing ones first."""

    def __init__(self) -> None:
        self._table = ResultTable("genes", ["name", "gene", "expressed"], rows=9)
        self.layout = self._table.layout

    def updates(self, snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Updates:
        genes = snapshot.rule_genes(rule)
        genes = genes.loc[genes["fits"], ["gene", "name", "expressed"]]
        genes = genes.sort_values("expressed", ascending=False, kind="stable")
        note = f"{len(genes):,} genes fit; {genes['expressed'].sum():,} are in {rule.cell_type}."
        return [partial(self._table.show, genes, note)]


class Gaps:
    """Asks how far apart two neighbouring motifs of the rule lie."""

    def __init__(self) -> None:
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
        note = hint(f"Gap from {first} to {second}. Each gene weighs the same.")
        gaps = snapshot.gaps(rule, link)
        chosen = rule.links[link].gap

        def show() -> None:
            if self._plot:
                self._plot.show(gaps, chosen)
            else:
                self._plot = GapPlot(gaps, chosen)
                self._frame.objects = [self._plot.pane]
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
