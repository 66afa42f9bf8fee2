"""This module lays out the mark rules page, and redraws it when a setting or a choice changes."""

from functools import partial
from typing import Any

import numpy as np
import param

from ...analyses.mark_rules.analysis import MarkRules
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...data.errors import InputError
from ..components.controls import Field, choices
from ..components.html import heading
from ..components.live import Job, Updates
from ..components.page import Page, columns, stack
from ..components.result_table import ResultTable
from ..components.rule_scatter import RuleScatter
from . import figures
from .graph import RuleGraph
from .rule_panel import RulePanel

_FOLDED = {
    "Marks and limits": ("use_marks", "exclude", "body_marks", "max_items", "max_states"),
    "Binding": ("binding_values", "binding_alpha"),
    "Statistics": ("fdr", "null", "permutations", "random_sets", "seed"),
}
_RULE_COLUMNS = (
    "rule",
    "n_both",
    "confidence",
    "q_genes",
    "holds_in_genes",
    "q_coexpressed",
    "significant",
)
_COMBINATION_COLUMNS = ("combination", "n_genes", "ec", "kind")
_TITLES = {
    "n_both": "Support",
    "q_genes": "Genes q",
    "holds_in_genes": "Holds",
    "q_coexpressed": "Co-expr. q",
    "n_genes": "Genes",
    "ec": "EC",
}
_ONLY_FOR_COMBINATIONS = ("Funnel", "By EC", "Random EC", "Combination")
_BOTH_TESTS = "A significant rule holds among the genes, and is special to co-expressed ones."


class MarkRulesPage(Page[MarkRules]):
    """Shows the rules as a plot, a graph and tables, with the evidence for the selected one."""

    rule = param.String("", doc="Empty follows the top rule.")
    combination = param.String("", doc="Empty follows the rule.")
    only_states = param.List([])
    listing = param.String()
    figure = param.String()

    def __init__(self, analysis: MarkRules) -> None:
        super().__init__(analysis)
        self._scatter = RuleScatter("transactions", self._choose, 270)
        self._graph = RuleGraph(self._toggle_state, 270)
        self._panel = RulePanel(analysis, self._choose)
        self._last_rule = ""
        self._tables = {
            "Rules": ResultTable("rules", _RULE_COLUMNS, self._choose, 14, _TITLES),
            "Combinations": ResultTable(
                "combinations", _COMBINATION_COLUMNS, self._choose_combination, 14, _TITLES
            ),
            "Hypotheses": ResultTable("hypotheses", _RULE_COLUMNS, self._choose, 14, _TITLES),
        }
        self._figures: dict[str, Any] = {
            "Funnel": figures.Funnel(),
            "By EC": figures.ByCoherence(),
            "States": figures.StateShares(),
            "Random EC": figures.RandomSets(),
            "Combination": figures.Combination(),
            "Genes": ResultTable("genes", ["name", "gene", "fits"], rows=9),
        }
        self._lay_out()
        looking_at = ["rule", "combination", "only_states", "listing", "figure"]
        live = self.follow(self._plan, looking_at)
        self._comparing = self.background("coexpression", live)
        self._permuting = self.background("chance", live)

    def _lay_out(self) -> None:
        controls = self.controls
        self._filter = Field(
            choices(label="Rules with the states"), partial(setattr, self, "only_states")
        )
        self._combination_sliders = stack(
            controls.slider("min_genes"), controls.optional_slider("min_ec")
        )
        self.sidebar.extend(
            [
                heading("Rules"),
                controls.support_slider(),
                controls.slider("min_confidence"),
                controls.slider("min_lift"),
                controls.field("prune"),
                self._filter.widget,
                heading("Transactions"),
                controls.field("transactions"),
                controls.slider("high_percentile"),
                controls.slider("low_percentile"),
                self._combination_sliders,
                controls.folded(_FOLDED),
            ]
        )
        table_tabs = self.tabs("listing", {name: tab.layout for name, tab in self._tables.items()})
        figure_tabs = self.tabs("figure", {name: tab.layout for name, tab in self._figures.items()})
        self.main.extend(
            [
                columns((self._scatter.pane, 420), (self._graph.pane, 380)),
                columns(
                    (stack(self._panel.layout, figure_tabs), 430), (table_tabs, 650), reverse=True
                ),
            ]
        )

    @property
    def pick(self) -> str:
        return self._last_rule

    def _choose(self, rule: str) -> None:
        self.param.update(rule=rule.strip(), combination="")

    def _choose_combination(self, combination: str) -> None:
        self.param.update(combination=combination, figure="Combination")

    def _toggle_state(self, state: str) -> None:
        self.only_states = sorted({*self.only_states} ^ {state})

    def _plan(self) -> Job:
        return partial(self._updates, self.analysis.snapshot(), self.looking_at())

    def _updates(self, snapshot: MarkRulesSnapshot, view: Any) -> Updates:
        """Compute everything that the page shows, and yield the updates that draw it."""
        # Asked first, so that permutations which end midway are drawn by the next job.
        # The deciding test runs first and alone, so that it is drawn soon and one Cancel ends all.
        is_wanted = snapshot.needs_permutations
        is_decided = is_wanted and snapshot.is_computed("coexpression")
        yield from self._comparing.updates(snapshot, is_wanted)
        yield from self._permuting.updates(snapshot, is_decided)
        yield from self.summary(snapshot)
        states = snapshot.all_states
        items = snapshot.listed.items
        kept = np.ones(len(items), dtype=bool)
        for state in {*view.only_states} & {*states.labels}:
            kept &= (items == states.labels.index(state)).any(axis=1)
        rules = snapshot.rules_so_far().loc[kept]
        items = items[kept]
        yield partial(
            self._filter.show,
            options=sorted({*states.labels, *view.only_states}),
            value=view.only_states,
        )
        yield partial(self._scatter.show, rules.fillna({"significant": False}))

        text = view.rule
        if not text:
            text = rules["rule"].iloc[0] if len(rules) else self._last_rule
        chosen, measures, fault = self._read(snapshot, text)
        yield partial(self._panel.refuse, fault)
        yield partial(self._graph.show, items, states.labels, chosen[::-1])
        if measures is not None:
            text = measures["rule"][0]
            yield partial(setattr, self, "_last_rule", text)
            yield from self._panel.updates(snapshot, measures)
            yield partial(self._scatter.mark, measures)
        yield from self._table_updates(snapshot, view, rules, text)
        yield from self._figure_updates(snapshot, view, items, chosen)

    def _read(self, snapshot: MarkRulesSnapshot, text: str) -> tuple[tuple[int, ...], Any, str]:
        """Return a rule's items, its measures, and what is wrong with its text.

        If the text cannot be read, the items and measures are those of the last good rule.
        """
        fault = ""
        for attempt in filter(None, (text, self._last_rule)):
            try:
                items = snapshot.all_states.parse(attempt)
                return items, snapshot.evaluate(attempt, wait=False), fault
            except InputError as error:
                fault = fault or str(error)
        return (), None, fault

    def _table_updates(
        self, snapshot: MarkRulesSnapshot, view: Any, rules: Any, rule: str
    ) -> Updates:
        """Fill the table whose tab is open, and mark its selected row."""
        table = self._tables[view.listing]
        if view.listing == "Combinations":
            note = "Click one to see its binding and expression."
            yield partial(table.show, snapshot.combinations, note)
            yield partial(table.mark, view.combination)
            return
        note = _BOTH_TESTS if snapshot.transactions == "combinations" else ""
        if view.listing == "Hypotheses":
            rules = snapshot.hypotheses_so_far()
        yield partial(table.show, rules, note)
        yield partial(table.mark, rule)

    def _figure_updates(
        self, snapshot: MarkRulesSnapshot, view: Any, items: np.ndarray, chosen: tuple[int, ...]
    ) -> Updates:
        """Draw the open tab's figure. If it has no combinations to show, go to "States"."""
        selection = snapshot.source.selection
        states = snapshot.all_states
        figure = self._figures[view.figure]
        yield partial(setattr, self._combination_sliders, "visible", selection is not None)
        if selection is not None:
            yield partial(self.controls.show_unset, "min_ec", selection.min_ec)
        if view.figure == "States":
            yield from figure.updates(items, states.labels)
        elif view.figure == "Genes" and chosen:
            genes = snapshot.genes_of(chosen).sort_values("fits", ascending=False, kind="stable")
            note = (
                f"{len(genes):,} genes have the antecedent; {genes['fits'].sum():,} fit the rule."
            )
            yield partial(figure.show, genes, note)
        elif view.figure in _ONLY_FOR_COMBINATIONS and selection is None:
            yield partial(setattr, self, "figure", "States")
        elif view.figure in _ONLY_FOR_COMBINATIONS:
            picked = states.parse_combination(view.combination) if view.combination else ()
            yield from figure.updates(snapshot, selection, picked or chosen)
