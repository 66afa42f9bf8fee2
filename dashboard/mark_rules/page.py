"""This module lays out the mark rules page, and redraws it when a setting or a choice changes."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import param

from ...analyses.core.track_analysis import BAM_SETTINGS
from ...analyses.mark_rules.analysis import MarkRules
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ..components.fields import Field, Menu, choices
from ..components.html import heading
from ..components.page import Page, Stages, columns, stack
from ..components.pins import PinFaults, PinList, Pins, pins_note, without_faulty_pins
from ..components.result_table import ResultTable, Rows
from ..components.rule_scatter import RuleScatter
from . import figures
from .graph import GraphData, RuleGraph
from .rule_panel import Chosen, RulePanel, read_rule

_FOLDED = {
    "Marks and limits": ("use_marks", "exclude", "body_marks", "max_items", "max_states"),
    "Binding": ("binding_values", "binding_alpha"),
    "Statistics": ("fdr", "null", "permutations", "random_sets", "seed"),
    "BAM files": BAM_SETTINGS,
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


class Record(NamedTuple):
    """A record holds all that the page of mark rules draws."""

    rules: pd.DataFrame
    states: Menu
    graph: GraphData
    chosen: Chosen
    min_ec: float | None  # None if the transactions are genes
    table: Rows | Pins  # that of the open tab
    figure_tab: str
    figure: Any


class MarkRulesPage(Page[MarkRules]):
    """Shows the rules as a plot, a graph and tables, with the evidence for the selected one."""

    rule = param.String("", doc="Empty follows the top rule.")
    fallback = param.String("", doc="The rule that was on show when `rule` was typed.")
    combination = param.String("", doc="Empty follows the rule.")
    only_states = param.List([])
    listing = param.String()
    figure = param.String()

    def __init__(self, analysis: MarkRules) -> None:
        super().__init__(analysis, ["coexpression", "chance"])
        self._scatter = RuleScatter("transactions", self._choose, 270)
        self._graph = RuleGraph(self._toggle_state, 270)
        self._panel = RulePanel(analysis, self._choose, lambda: self.rule or self._shown_rule)
        self._shown_rule = ""
        self._pin_faults = PinFaults(self, "typed", analysis.unpin)
        pins_table = partial(
            ResultTable, "hypotheses", (*_RULE_COLUMNS, "note"), rows=12, titles=_TITLES
        )
        self._tables: dict[str, Any] = {
            "Rules": ResultTable("rules", _RULE_COLUMNS, self._choose, 14, _TITLES),
            "Combinations": ResultTable(
                "combinations", _COMBINATION_COLUMNS, self._choose_combination, 14, _TITLES
            ),
            "Hypotheses": PinList(analysis, pins_table, self._choose, analysis.pin, analysis.unpin),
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
                self._pin_faults.layout,
                columns((self._scatter.pane, 420), (self._graph.pane, 380)),
                columns(
                    (stack(self._panel.layout, figure_tabs), 430), (table_tabs, 650), reverse=True
                ),
            ]
        )

    @property
    def pick(self) -> str:
        return self._shown_rule

    def _choose(self, rule: str) -> None:
        if rule.strip() == self.rule:
            self.live.request()  # so that a box which was emptied is filled again
        self.param.update(rule=rule.strip(), fallback=self._shown_rule, combination="")

    def _choose_combination(self, combination: str) -> None:
        self.param.update(combination=combination, figure="Combination")

    def _toggle_state(self, state: str) -> None:
        self.only_states = sorted({*self.only_states} ^ {state})

    def looking_at(self) -> Any:
        view = super().looking_at()
        view.shown_rule = self._shown_rule  # it stays on show if the sliders leave no rule
        return view

    def usable(self, snapshot: MarkRulesSnapshot) -> MarkRulesSnapshot:
        return without_faulty_pins(snapshot, "typed")

    def wanted_stages(self, snapshot: MarkRulesSnapshot, view: Any) -> Stages:
        """Ask for the deciding test alone at first, so that it is drawn soon."""
        if not snapshot.needs_permutations:
            return {}
        return {"chance" if snapshot.is_computed("coexpression") else "coexpression": ()}

    def compute(self, snapshot: MarkRulesSnapshot, view: Any) -> Record:
        labels = snapshot.all_states.labels
        items = snapshot.listed.items
        kept = np.ones(len(items), dtype=bool)
        for state in view.only_states:
            kept &= (items == labels.index(state)).any(axis=1) if state in labels else False
        rules = snapshot.rules_so_far().loc[kept]
        items = items[kept]
        top_rule = rules["rule"].iloc[0] if len(rules) else ""
        texts = [view.rule, view.fallback, top_rule] if view.rule else [top_rule or view.shown_rule]
        chosen = read_rule(snapshot, *texts)
        selection = snapshot.source.selection
        figure_tab = view.figure
        if selection is None and figure_tab in _ONLY_FOR_COMBINATIONS:
            figure_tab = "States"
        return Record(
            rules.fillna({"significant": False}),
            Menu.of_several(sorted(labels), view.only_states),
            GraphData(items, labels, chosen.items[::-1]),
            chosen,
            None if selection is None else selection.min_ec,
            _listed(snapshot, view, rules, chosen.text),
            figure_tab,
            self._compute_figure(snapshot, figure_tab, view.combination, items, chosen.items),
        )

    def _compute_figure(
        self,
        snapshot: MarkRulesSnapshot,
        tab: str,
        combination: str,
        items: np.ndarray,
        chosen: tuple[int, ...],
    ) -> Any:
        states = snapshot.all_states
        if tab == "Genes":
            return _genes(snapshot, chosen) if chosen else None
        if tab == "States":
            return self._figures[tab].compute(items, states.labels)
        picked = states.parse_combination(combination) if combination else ()
        return self._figures[tab].compute(snapshot, snapshot.source.selection, picked or chosen)

    def draw(self, record: Record) -> None:
        self._shown_rule = record.chosen.text
        self._filter.draw(record.states)
        self._scatter.draw(record.rules, record.chosen.measures)
        self._graph.draw(record.graph)
        self._panel.draw(record.chosen)
        self._tables[self.listing].draw(record.table)
        self._combination_sliders.visible = record.min_ec is not None
        if record.min_ec is not None:
            self.controls.show_unset("min_ec", record.min_ec)
        self._figures[record.figure_tab].draw(record.figure)
        self.figure = record.figure_tab


def _listed(snapshot: MarkRulesSnapshot, view: Any, rules: pd.DataFrame, rule: str) -> Rows | Pins:
    """Return the table whose tab is open, with its selected row marked."""
    if view.listing == "Combinations":
        note = "Click one to see its binding and expression."
        return Rows(snapshot.combinations, note, view.combination)
    if view.listing == "Hypotheses":
        table = snapshot.hypotheses_so_far()
        hidden_columns = [] if "note" in table else ["note"]
        blank = dict.fromkeys(hidden_columns, "")
        rows = Rows(table, pins_note(len(table)), None, hidden_columns, blank)
        return Pins(rows, dict(zip(table["rule"], snapshot.hypotheses, strict=True)))
    note = _BOTH_TESTS if snapshot.transactions == "combinations" else ""
    if view.only_states:
        note = f"The filter shows {len(rules):,} of {len(snapshot.listed.items):,} rules."
    return Rows(rules, note, rule)


def _genes(snapshot: MarkRulesSnapshot, rule: tuple[int, ...]) -> Rows:
    genes = snapshot.genes_of(rule).sort_values("fits", ascending=False, kind="stable")
    note = f"{len(genes):,} genes have the antecedent; {genes['fits'].sum():,} fit the rule."
    return Rows(genes, note)
