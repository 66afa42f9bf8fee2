"""This module lays out the mark rules page, and redraws it when a setting or a choice changes."""

from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import param

from ...analyses.core.track_analysis import BAM_SETTINGS
from ...analyses.mark_rules.analysis import MarkRules
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ..components.fields import Field, choices, explained, field_note, slider_note
from ..components.html import Html, heading, hint
from ..components.page import Page, Stages, card, columns, stack
from ..components.pins import PinFaults, PinList, Pins, without_faulty_pins
from ..components.result_table import Rows
from . import combination, figures, tables, wording
from .graph import RuleGraph
from .rule_panel import Chosen, RulePanel
from .selection import shown_rules

_HEIGHT = 290
_FOLDED = {
    "Marks to use, and rule length": (
        "use_marks",
        "exclude",
        "body_marks",
        "max_items",
        "max_states",
        "prune",
    ),
    "TF binding": ("binding_values", "binding_alpha"),
    "Statistics": ("fdr", "null", "permutations", "random_sets", "seed"),
    "Settings for BAM files": BAM_SETTINGS,
}
_WORDS = {
    "transactions": {"combinations": "Co-expressed combinations", "genes": "All genes"},
    "prune": {
        "both": "If a shorter or longer one is better",
        "longer": "If a shorter one is as good",
        "none": "Never",
    },
    "null": {"genes": "Marks among the genes", "transactions": "Combinations (Wang et al.)"},
    "binding_values": {
        "auto": "Detect",
        "ratios": "Ratios",
        "calls": "Calls of 0 or 1",
        "p_values": "p-values",
    },
}


class Record(NamedTuple):
    """A record holds all that the page of mark rules draws."""

    states: dict[str, str]  # what the filter offers, by the words for it
    only_states: list[str]
    chosen: Chosen
    support_label: str
    notes: dict[str, str]  # for the sliders whose words follow the settings
    caption: str  # of the table of rules
    min_ec: float | None  # None if rules are mined from the genes
    table: Rows | Pins  # that of the open tab
    figures: list[Any]  # the records of those in the open tabs


class MarkRulesPage(Page[MarkRules]):
    """Shows the rules as a graph and a table, with the evidence for the selected one."""

    rule = param.String("", doc="Empty follows the best rule.")
    fallback = param.String("", doc="The rule that was on show when `rule` was typed.")
    combination = param.String("", doc="Empty follows the rule.")
    only_states = param.List([])
    listing = param.String()
    figure = param.String()
    background = param.String(doc="The open tab of the figures below the table.")

    summary = staticmethod(wording.summary)

    def __init__(self, analysis: MarkRules) -> None:
        super().__init__(analysis, ["coexpression", "chance"])
        self._panel = RulePanel(analysis, self._choose, lambda: self.rule or self._shown_rule)
        self._shown_rule = ""
        self._pin_faults = PinFaults(self, "typed", analysis.unpin)
        self._tables: dict[str, Any] = {
            "Rules": tables.rules_table(self._choose),
            "Genes of the rule": tables.genes_table(),
            "Combinations": tables.combinations_table(self._choose_combination),
            "Pinned rules": PinList(
                analysis, tables.pins_table, self._choose, analysis.pin, analysis.unpin
            ),
        }
        self._caption = Html()
        self._tables["Rules"].layout.insert(0, self._caption)
        self._figures: dict[str, Any] = {
            "Network": RuleGraph(self._toggle_state, _HEIGHT),
            "Support and confidence": figures.Strength("combinations", self._choose, _HEIGHT),
            "Commonest marks": figures.MarkShares(_HEIGHT),
            "Expression": combination.Expression(_HEIGHT),
            "Bound factors": combination.Binding(_HEIGHT),
        }
        self._background: dict[str, list[Any]] = {
            "How combinations are kept": [figures.Coherence(), figures.Outcomes()],
            "Marks by coherence": [figures.ByCoherence(400)],
        }
        self._lay_out_sidebar()
        self._lay_out_main()

    def _lay_out_sidebar(self) -> None:
        controls = self.controls
        controls.words |= _WORDS
        self._filter = Field(
            choices(label="Only rules with these marks"), partial(setattr, self, "only_states")
        )
        self._notes = {name: Html() for name in ("min_support", "min_confidence", "low_percentile")}
        self._combination_sliders = stack(
            explained(
                controls.slider("min_genes"),
                "The fewest genes with one set of marks",
            ),
            explained(
                controls.optional_slider("min_ec"),
                "The least mean correlation in expression among those genes",
            ),
        )
        self.sidebar.extend(
            [
                heading("Rules to list"),
                explained(controls.support_slider(), self._notes["min_support"]),
                explained(controls.slider("min_confidence"), self._notes["min_confidence"]),
                explained(controls.slider("min_lift"), "Least confidence, as a multiple of chance"),
                self._filter.widget,
                heading("High and low marks"),
                controls.slider("high_percentile"),
                explained(controls.slider("low_percentile"), self._notes["low_percentile"]),
                heading("Combinations of marks"),
                controls.field("transactions"),
                field_note("Support and confidence count these. A combination is a set of marks."),
                self._combination_sliders,
                controls.folded(_FOLDED),
            ]
        )

    def _lay_out_main(self) -> None:
        figure_tabs = self.tabs("figure", {name: tab.layout for name, tab in self._figures.items()})
        table_tabs = self.tabs("listing", {name: tab.layout for name, tab in self._tables.items()})
        background = {
            name: columns(*((figure.layout, 420) for figure in tab))
            for name, tab in self._background.items()
        }
        evidence = card(self._panel.evidence, name="evidence")
        plots = card(figure_tabs, name="plots")
        self.main.extend(
            [
                stack(self._pin_faults.layout, columns((plots, 540), (evidence, 400))),
                card(self._panel.box, table_tabs, name="table"),
                card(self.tabs("background", background), name="combinations"),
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
        tab = self.figure if self.figure == "Bound factors" else "Expression"
        self.param.update(combination=combination, figure=tab)

    def _toggle_state(self, state: str) -> None:
        self.only_states = sorted({*self.only_states} ^ {state})

    def looking_at(self) -> Any:
        view = super().looking_at()
        view.last_rule = self._shown_rule  # it stays on show if the sliders leave no rule
        return view

    def usable(self, snapshot: MarkRulesSnapshot) -> MarkRulesSnapshot:
        return without_faulty_pins(snapshot, "typed")

    def wanted_stages(self, snapshot: MarkRulesSnapshot, view: Any) -> Stages:
        """Ask for the deciding test alone at first, so that it is drawn soon."""
        if not snapshot.needs_permutations:
            return {}
        return {"chance" if snapshot.is_computed("coexpression") else "coexpression": ()}

    def _open_figures(self, view: Any) -> list[Any]:
        return [self._figures[view.figure], *self._background[view.background]]

    def compute(self, snapshot: MarkRulesSnapshot, view: Any) -> Record:
        shown = shown_rules(snapshot, view)
        view = SimpleNamespace(**vars(view), shown=shown)
        chosen = self._panel.compute(snapshot, shown, view.rule or view.last_rule)
        states = snapshot.all_states
        offered = dict(sorted(zip(wording.state_names(states), states.labels, strict=True)))
        # A chosen state that is gone stays on offer, so that it can be seen and removed.
        offered |= {state: state for state in view.only_states if state not in states.labels}
        selection = snapshot.source.selection
        return Record(
            offered,
            list(view.only_states),
            chosen,
            wording.support_label(snapshot),
            wording.slider_notes(snapshot),
            wording.caption(snapshot, shown.rules),
            None if selection is None else selection.min_ec,
            tables.listed(snapshot, view, shown, chosen.text),
            [figure.compute(snapshot, view) for figure in self._open_figures(view)],
        )

    def draw(self, record: Record) -> None:
        self._shown_rule = record.chosen.text
        self._filter.show(options=record.states, value=record.only_states)
        self.controls.fields["min_support"].show(label=record.support_label)
        for name, note in record.notes.items():
            self._notes[name].write(slider_note(note))
        self._caption.write(hint(record.caption) if record.caption else "")
        self._panel.draw(record.chosen)
        self._tables[self.listing].draw(record.table)
        self._combination_sliders.visible = record.min_ec is not None
        if record.min_ec is not None:
            self.controls.show_unset("min_ec", record.min_ec)
        for figure, drawn in zip(self._open_figures(self), record.figures, strict=True):
            figure.draw(drawn)
