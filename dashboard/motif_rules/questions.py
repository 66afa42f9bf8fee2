"""Each of these tabs asks one question of the rule that is being refined.

A tab has a `layout`, a method that computes the answer, and one that draws it.
"""

from html import escape
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.motif_rules.window_search import Search
from ...data.errors import counted
from ..components.bars import BarData, Bars
from ..components.chart import ChartData
from ..components.colours import BLUE, SKY
from ..components.html import Html, action, hint, p_text
from ..components.page import stack
from ..components.result_table import ResultTable, Rows
from ..components.rule_measures import measures_table
from .close_gaps import CloseGaps, gap_layers
from .draft import Draft, bound_name, focus_in
from .window_map import WindowMap
from .wording import Wording, reworded

_MAX_BARS = 14
_Compared = tuple[BarData, str]  # the bars, and the markup of the table


class _Comparison:
    """Shows some rules as −log p bars and a table, with the refined one in a darker colour."""

    def __init__(self, title: str, height: int) -> None:
        self._bars = Bars(title, "−log₁₀ p", height)
        self._table = Html(css_classes=["comparison"])
        self.layout = stack(self._bars.pane, self._table)

    def draw(self, compared: _Compared) -> None:
        bars, html = compared
        self._bars.draw(bars)
        self._table.write(html)


def _compare(
    snapshot: MotifRulesSnapshot,
    rules: pd.DataFrame,
    name_column: str,
    rule: Rule,
    note: str,
    *tests: str,
) -> _Compared:
    """Set `rules` side by side. `tests` are further columns of p-values."""
    names = rules[name_column].tolist()
    colours = np.where(rules["rule"] == str(rule), BLUE, SKY).tolist()
    words = snapshot.study.words
    table = measures_table(list(map(escape, names)), rules, f"{words.row}s", "p_value", *tests)
    bars = BarData(names[:_MAX_BARS], rules["log10_p"].abs(), colours)
    return bars, table + hint(reworded(note, words))


class CombinedEffect(_Comparison):
    """Asks whether the motifs do more together than apart."""

    def __init__(self) -> None:
        super().__init__("The rule, and the rule without each motif", 160)

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> _Compared:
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
        return _compare(snapshot, rules, "antecedent", rule, " ".join(notes), *tests)


class CellTypes(_Comparison):
    """Asks which cell types the same motifs go with."""

    def __init__(self, wording: Wording) -> None:
        super().__init__("The same motifs against each cell type, the strongest first", 250)
        wording.keep(self._bars.figure.title, "text")

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> _Compared:
        rules = snapshot.measures(rule.against(None)).sort_values("log10_p", kind="stable")
        return _compare(snapshot, rules, "consequent", rule, "", "q_value")


class Compare(_Comparison):
    """Asks how the rule compares with the pinned hypotheses."""

    def __init__(self) -> None:
        super().__init__("The rule beside the pinned hypotheses", 200)

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> _Compared:
        rules = pd.concat([snapshot.measures(rule), snapshot.pinned.table]).drop_duplicates("rule")
        note = "These p-values do not allow for the search. The Hypotheses tab has those that do."
        return _compare(snapshot, rules, "rule", rule, note)


class Genes(ResultTable):
    """Asks which genes fit the rule, and lists the expressing ones first."""

    def __init__(self, wording: Wording) -> None:
        columns = ["name", "gene", "expressed"]
        super().__init__("genes", columns, rows=9, titles={"expressed": "In group"})
        wording.keep(self.widget, "titles")

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> Rows:
        genes = snapshot.rule_genes(rule)
        genes = genes.loc[genes["fits"], ["gene", "name", "expressed"]]
        genes = genes.sort_values("expressed", ascending=False, kind="stable")
        fitting = counted(len(genes), snapshot.study.words.row)
        note = f"The rule fits {fitting}, with {genes['expressed'].sum():,} in {rule.cell_type}."
        return Rows(genes, note, hidden_columns=["name"] if snapshot.study.are_peaks else [])


class _GapData(NamedTuple):
    """_GapData holds the gaps at one link of a rule, and the range that the rule sets there."""

    link: int
    note: str
    gaps: pd.DataFrame
    chosen: Window | None
    close_up: ChartData


class Gaps:
    """Asks how far apart two neighbouring motifs of the rule lie."""

    def __init__(self, draft: Draft) -> None:
        self._link = 0  # the one on show
        self._close = CloseGaps(lambda gap: draft.set_range(Bound(self._link, is_gap=True), gap))
        self._plot: Any = None
        self._note = Html(css_classes=["gaps"])
        self._frame = stack()
        self.layout = stack(self._note, self._frame)

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> _GapData | None:
        if not rule.links:
            return None
        # HoloViews takes half a second to import, which neither a start nor a drawing should pay.
        import_module(".gap_plot", __package__)
        link = min(focus.position, len(rule.links) - 1)
        first, second = rule.motifs[link], rule.motifs[link + 1]
        rows = f"{snapshot.study.words.row}s"
        note = f"Gap from {first} to {second}, in the {rows} that fit the rest of the rule."
        gaps = snapshot.gaps(rule, link)
        chosen = rule.links[link].gap
        return _GapData(link, note, gaps, chosen, ChartData(gap_layers(gaps, chosen)))

    def draw(self, data: _GapData | None) -> None:
        self._frame.visible = data is not None
        if data is None:
            self._note.write(hint("Add a second motif to see how far apart the two lie."))
            return
        self._link = data.link
        self._note.write(hint(data.note))
        self._close.draw(data.close_up)
        if self._plot:
            self._plot.draw(data.gaps, data.chosen)
        else:
            from .gap_plot import GapPlot

            self._plot = GapPlot(data.gaps, data.chosen)
            self._frame.objects = [self._close.pane, self._plot.pane]


class _Searched(NamedTuple):
    """_Searched holds a search, the markup that sums it up, and the range that the rule has."""

    search: Search
    note: str
    chosen: Window | None


def search_arguments(rule: Rule, focus: Bound) -> tuple[Rule, Bound]:
    """Return what the slow stage `search` takes, to find the best limits of this range."""
    return rule.with_range(focus, None), focus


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

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, rule: Rule, focus: Bound) -> _Searched | None:
        arguments = search_arguments(rule, focus)
        if not snapshot.is_computed("search", *arguments):
            return None
        search = snapshot.search(*arguments)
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
        return _Searched(search, note, rule.range_of(focus))

    def draw(self, searched: _Searched | None) -> None:
        if searched is None:
            self._note.write(hint("Not searched yet."))
            return
        self._best = searched.search.best
        self._note.write(searched.note)
        self._map.draw(searched.search, searched.chosen)

    def _set_range(self, limits: Window | None) -> None:
        if self._draft.rule is not None:
            self._draft.set_range(focus_in(self._draft.rule, self._draft.focus), limits)
