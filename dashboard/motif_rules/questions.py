"""Each of these tabs asks one question of the selected rule, which is the view's `rule`.

A tab has a `layout`, a method that computes the answer, and one that draws it.
"""

from html import escape
from typing import Any

import numpy as np

from ...analyses.motif_rules.rule import Bound
from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.errors import counted
from ..components.figure import Figure
from ..components.frame import Needs
from ..components.html import Html, action, hint, p_text
from ..components.page import stack
from ..components.result_table import ResultTable, Rows
from . import comparisons
from .comparisons import Compared
from .draft import Draft, focus_in
from .gap_plots import AllGaps, CloseGaps, GapData, gap_data
from .measures import measures_table
from .window_map import Searched, WindowMap
from .wording import Wording, reworded

type _Answer = tuple[Compared | Needs, str]  # the bars, and the markup of the table


class _Comparison:
    """Shows some rules as bars, and below them as a table."""

    def __init__(self, bars: Figure[Compared]) -> None:
        self._bars = bars
        self._table = Html(css_classes=["comparison"], max_height=420, styles={"overflow": "auto"})
        self.layout = stack(bars.layout, self._table)

    def _answer(self, snapshot: MotifRulesSnapshot, view: Any, note: str, *tests: str) -> _Answer:
        """Measure the rules of the bars. `tests` are further columns of p-values."""
        compared = self._bars.compute(snapshot, view)
        if isinstance(compared, Needs):
            return compared, ""
        words = snapshot.study.words
        names = list(map(escape, compared.rules["name"]))
        table = measures_table(names, compared.rules, words, "p_value", *tests)
        return compared, table + hint(reworded(note, words))

    def draw(self, answer: _Answer) -> None:
        compared, html = answer
        self._bars.draw(compared)
        self._table.write(html)


class CombinedEffect(_Comparison):
    """Asks whether the motifs do more together than apart."""

    def __init__(self) -> None:
        super().__init__(comparisons.CombinedEffect(180))

    def compute(self, snapshot: MotifRulesSnapshot, view: Any) -> _Answer:
        tests, notes = [], []
        if view.rule.links:
            tests.append("p_added")
            notes.append("p added tests the weakest motif among the genes that fit the rest.")
        else:
            notes.append("Add a motif to see whether the two do more together than apart.")
        if view.rule.is_ordered:
            tests.append("p_order")
            notes.append("p order tests the order among the genes with all the motifs.")
        if view.rule.is_arranged:
            tests.append("p_layout")
            notes.append("p layout tests the gap or strand among the genes with the motifs.")
        return self._answer(snapshot, view, " ".join(notes), *tests)


class CellTypes(_Comparison):
    """Asks which cell types the same motifs go with."""

    def __init__(self) -> None:
        super().__init__(comparisons.EachGroup(270))

    def compute(self, snapshot: MotifRulesSnapshot, view: Any) -> _Answer:
        return self._answer(snapshot, view, "", "q_value")


class Compare(_Comparison):
    """Asks how the rule compares with the pinned rules."""

    def __init__(self) -> None:
        super().__init__(comparisons.BesidePins(240))

    def compute(self, snapshot: MotifRulesSnapshot, view: Any) -> _Answer:
        note = "These p-values do not allow for the search. Those under Pinned rules do."
        return self._answer(snapshot, view, note)


class Genes(ResultTable):
    """Asks which genes fit the rule, and lists the expressing ones first."""

    def __init__(self, wording: Wording) -> None:
        tips = {
            "name": "The name of the gene, if the inputs give one.",
            "gene": "The id that the gene has in the inputs.",
            "expressed": "Whether the gene is in the rule's cell type.",
        }
        super().__init__("genes", list(tips), rows=9, titles={"expressed": "In group"}, tips=tips)
        wording.keep(self.widget, "titles", "header_tooltips")

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any) -> Rows:
        genes = snapshot.rule_genes(view.rule)
        genes = genes.loc[genes["fits"], ["gene", "name", "expressed"]]
        genes = genes.sort_values("expressed", ascending=False, kind="stable")
        fitting = counted(len(genes), snapshot.study.words.row)
        in_group = f"{genes['expressed'].sum():,} in {view.rule.cell_type}"
        hidden = ["name"] if snapshot.study.are_peaks else []
        return Rows(genes, f"The rule fits {fitting}, with {in_group}.", hidden_columns=hidden)


class Gaps:
    """Asks how far apart two neighbouring motifs of the rule lie."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._link = 0  # the one on show
        self._close = CloseGaps(230, self._set_gap)
        self._all = AllGaps(230)
        self._all.layout.margin = (12, 0, 0, 0)
        self.layout = stack(self._close.layout, self._all.layout)

    compute = staticmethod(gap_data)

    def draw(self, data: GapData | Needs) -> None:
        self._close.draw(data)
        self._all.layout.visible = isinstance(data, GapData)
        if isinstance(data, GapData):
            self._link = data.link
            self._all.draw(data)

    def _set_gap(self, x: float, _y: float) -> None:
        gap = max(round(x), 0)
        self._draft.set_range(Bound(self._link, is_gap=True), (gap, gap))


class BestWindow:
    """Asks which limits are best for the range in focus. It is slow, because it shuffles."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._best: Window | None = None
        self._edges = np.zeros(1, int)
        self._map = WindowMap(330, self._tapped)
        self._note = Html(
            lambda _: self._set_range(self._best), css_classes=["best-window"], min_height=44
        )
        self.layout = stack(self._note, self._map.layout)

    compute = staticmethod(WindowMap.compute)

    def draw(self, searched: Searched | Needs) -> None:
        self._map.draw(searched)
        if isinstance(searched, Needs):
            self._note.write("")
            return
        self._best, self._edges = searched.search.best, searched.search.edges
        self._note.write(_search_note(searched))

    def _tapped(self, x: float, y: float) -> None:
        start, end = (int(self._edges[np.abs(self._edges - each).argmin()]) for each in (x, y))
        if start <= end:
            self._set_range((start, end))

    def _set_range(self, limits: Window | None) -> None:
        if self._draft.rule is not None:
            self._draft.set_range(focus_in(self._draft.rule, self._draft.focus), limits)


def _search_note(searched: Searched) -> str:
    """Return the markup that sums a search up."""
    search, name = searched.search, escape(searched.name)
    if not search.best:
        return f"<p>{name}: no range keeps the minimum support.</p>"
    chosen = search.held_out_window
    aside = "" if chosen is None else f" (that half chose {chosen[0]}–{chosen[1]})"
    return (
        f"<p>{name}: best at <b>{search.best[0]}–{search.best[1]} bp</b>. p search"
        f" <b>{p_text(search.p_search())}</b> in {len(search.null):,} shuffles; held-out p"
        f" <b>{p_text(search.p_held_out)}</b>{aside}. {action('Use it')}</p>"
    )
