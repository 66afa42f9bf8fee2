"""The page of motif rules lays out its parts, and keeps them in step with the settings."""

from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import param

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.rule import Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.motif_rules.study import Words
from ...data.errors import InputError
from ..components.colours import Legend
from ..components.html import Html, card_title
from ..components.live import Job
from ..components.page import Page, Stages, card, cards, columns, stack
from ..components.pins import PinFaults, without_faulty_pins
from ..components.result_table import Rows
from . import questions
from .confounders import Groups
from .draft import Draft, focus_in
from .finding_figures import FindingMap
from .findings import Shown, filtered, rule_table
from .hypothesis_list import HypothesisList
from .overview import Overview, OverviewData
from .rule_panel import PanelData, RulePanel, needs_shuffles
from .selection import in_strongest_group
from .sidebar import Sidebar, SidebarData, idle_settings
from .summary import summary
from .window_map import search_arguments
from .wording import Wording, likely_words, words_of

_WINDOW_COLUMNS = ("rule", "p_original", "p_value", "p_search", "p_held_out", "significant")
_WINDOWS_NOTE = (
    "Each finding's motif, with the window in bp where it is most enriched. Position matters if"
    " p search is small."
)
_SLOW_LISTINGS = {"Pinned rules": "hypotheses_table", "Position in sequence": "windows"}
_QUESTIONS_HELP = "Each tab asks one question of the selected rule, and follows its edits."


class _Refined(NamedTuple):
    """_Refined holds the rule on show. With a fault, that is not the one which was typed."""

    typed: Rule | None
    rule: Rule | None  # `typed`, against its strongest cell type if it names none
    fault: str


class Record(NamedTuple):
    """A record holds all that the page of motif rules draws."""

    menus: tuple[list[str], list[str], bool]  # the motifs, the cell types, and `are_peaks`
    sidebar: SidebarData
    overview: OverviewData
    refined: _Refined
    panel: PanelData | None
    listed: Any  # that of the open tab, unless the overview has it
    answer: Any  # that of the open question


class MotifRulesPage(Page[MotifRules]):
    """Shows the findings, and beside them the one rule that the visitor is refining."""

    rule = param.Parameter(doc="The text of a rule for `figures`. A page has its draft instead.")
    only_motifs = param.List([])
    only_cell_types = param.List([])
    listing = param.String()  # the open tab among the tables of rules
    question = param.String()  # the open tab among the questions

    summary = staticmethod(summary)

    def __init__(self, analysis: MotifRules) -> None:
        super().__init__(analysis, ["search_evidence", "search", *_SLOW_LISTINGS.values()])
        draft = Draft(analysis)
        self.draft = draft
        self.view_state_owners.append(draft)
        self._wording = wording = Wording(likely_words(analysis.snapshot()))
        self._settings = Sidebar(self.controls, wording, partial(setattr, self))
        self._legend = Legend()
        self._overview = Overview(analysis, draft.choose, wording)
        self._panel = RulePanel(draft, wording)
        self._pin_faults = PinFaults(self, "pinned", draft.unpin)
        self._listings: dict[str, Any] = {
            "Motifs × groups": FindingMap(draft.choose),
            "Pinned rules": HypothesisList(analysis, draft, wording),
            "Position in sequence": rule_table(
                "windows",
                _WINDOW_COLUMNS,
                wording,
                on_pick=draft.choose,
                rows=12,
                shrinks=True,
            ),
            "GC bias": Groups(wording),
        }
        self._questions: dict[str, Any] = {
            "Combined effect": questions.CombinedEffect(),
            "Best window": questions.BestWindow(draft),
            "Gaps": questions.Gaps(draft),
            "Cell types": questions.CellTypes(),
            "Compare with pins": questions.Compare(),
            "Genes": questions.Genes(wording),
        }
        self._refined = _Refined(None, None, "")
        self._lay_out()
        self.follow(self._plan_kind, stages=["gene_groups", "max_cell_types"])
        # An unchanged text counts too, so that a box which was emptied is filled again.
        draft.param.watch(self.live.request, ["text", "origin", "focus"], onlychanged=False)

    @property
    def pick(self) -> str:
        return str(self._refined.rule or "")

    def _lay_out(self) -> None:
        self.sidebar.extend(self._settings.parts)
        listings = {
            "Findings": self._overview.findings.layout,
            "All rules": self._overview.table.layout,
        } | {title: listing.layout for title, listing in self._listings.items()}
        answers = {title: question.layout for title, question in self._questions.items()}
        listing_tabs, question_tabs = self.tabs("listing", listings), self.tabs("question", answers)
        self._wording.keep(question_tabs[0], "items")
        title = Html(html=card_title("More on the selected rule", _QUESTIONS_HELP))
        self._question_card = card(title, question_tabs, name="questions")
        left = cards(
            card(listing_tabs, name="findings"),
            card(self._overview.scatter.layout, name="rules"),
            self._question_card,
        )
        halves = columns((left, 570), (self._panel.layout, 400))
        # The rule stays in sight while the visitor scrolls to the figures that edit it.
        halves.objects[1].styles |= {"position": "sticky", "top": "8px"}
        self.main.append(stack(self._pin_faults.layout, halves))

    def _plan_kind(self) -> Job[tuple[Words, set[str]]]:
        """Return the job that fits the labels and the settings to the kind of input.

        It is a job of its own, so that a setting can be reached while it is the cause of a fault.
        """
        snapshot = self.analysis.snapshot()
        return Job(lambda: (words_of(snapshot), idle_settings(snapshot)), self._draw_kind)

    def _draw_kind(self, kind: tuple[Words, set[str]]) -> None:
        words, idle = kind
        self._wording.show(words)
        self._settings.hide(idle)

    def looking_at(self) -> Any:
        view = super().looking_at()
        last_rule = str(self.draft.rule or "")
        vars(view).update(self.draft.param.values(), last_rule=last_rule, legend=self._legend)
        return view

    def usable(self, snapshot: MotifRulesSnapshot) -> MotifRulesSnapshot:
        return without_faulty_pins(snapshot, "pinned")

    def wanted_stages(self, snapshot: MotifRulesSnapshot, view: Any) -> Stages:
        stages: dict[str, tuple[Any, ...]] = {}
        if view.listing in _SLOW_LISTINGS:
            stages[_SLOW_LISTINGS[view.listing]] = ()
        shown = filtered(snapshot, view.only_motifs, view.only_cell_types)
        rule = _refined(snapshot, shown, view).rule
        if rule is not None and needs_shuffles(snapshot, rule):
            stages["search_evidence"] = (rule,)  # this comes first, since it makes the search too
        elif rule is not None and view.question == "Best window":
            stages["search"] = search_arguments(rule, focus_in(rule, view.focus))
        return stages

    def compute(self, snapshot: MotifRulesSnapshot, view: Any) -> Record:
        study = snapshot.study
        motifs = sorted(snapshot.motif_library.labels, key=str.casefold)
        shown = filtered(snapshot, view.only_motifs, view.only_cell_types)
        typed, rule, _ = refined = _refined(snapshot, shown, view)
        panel = answer = None
        origin = ""
        if typed is not None and rule is not None:
            chosen = _chosen_rule(snapshot, view.origin or str(typed), rule)
            origin = str(chosen if chosen.identity in snapshot.mined_gaps else chosen.unbounded())
            of_rule = SimpleNamespace(**vars(view) | {"rule": rule})
            panel = self._panel.compute(snapshot, of_rule, typed, chosen.unbounded())
            answer = self._questions[view.question].compute(snapshot, of_rule)
        return Record(
            (motifs, study.cell_types, study.are_peaks),
            self._settings.compute(snapshot, motifs, view),
            self._overview.compute(snapshot, shown, rule, origin),
            refined,
            panel,
            _listed(snapshot, view, str(rule)),
            answer,
        )

    def draw(self, record: Record) -> None:
        typed, _, fault = record.refined
        is_new = typed != self._refined.typed
        self._refined = record.refined
        self.draft.snapshot = self.shown
        self.draft.rule = typed
        self._settings.draw(record.sidebar)
        self._overview.draw(record.overview)
        if self.listing in self._listings:
            self._listings[self.listing].draw(record.listed)
        self._panel.editor.offer(*record.menus)
        self._panel.editor.show_text(self.draft.text if fault else str(typed or ""), fault)
        self._panel.draw(record.panel)
        self._question_card.visible = typed is not None
        if typed is not None:
            self._questions[self.question].draw(record.answer)
            if is_new and typed.cell_type is None:
                self.question = "Cell types"


def _listed(snapshot: MotifRulesSnapshot, view: Any, rule: str) -> Any:
    if view.listing == "Motifs × groups":
        return FindingMap.compute(snapshot, view)
    if view.listing == "Pinned rules":
        return HypothesisList.compute(snapshot)
    if view.listing == "GC bias":
        return Groups.compute(snapshot, view.only_cell_types)
    if view.listing == "Position in sequence" and snapshot.is_computed("windows"):
        return Rows(snapshot.windows, _WINDOWS_NOTE, rule)
    return None


def _refined(snapshot: MotifRulesSnapshot, shown: Shown, view: Any) -> _Refined:
    """Return the draft's rule. If that cannot be read, return the last good one or the top one."""
    typed, fault = _read_rule(snapshot, view.text)
    for text in (view.fallback if fault else "", shown.top_rule, view.last_rule):
        if typed is None:
            typed, _ = _read_rule(snapshot, text)
    if typed is None:
        return _Refined(None, None, fault)
    return _Refined(typed, in_strongest_group(snapshot, typed), fault)


def _read_rule(snapshot: MotifRulesSnapshot, text: str) -> tuple[Rule | None, str]:
    """Return the rule and no fault, or else no rule and anything that is wrong with the text."""
    if not text:
        return None, ""
    try:
        rule = snapshot.parse(text)
        snapshot.measures(rule)  # a rule that parses can still be refused here
    except InputError as error:
        return None, str(error)
    return rule, ""


def _chosen_rule(snapshot: MotifRulesSnapshot, origin: str, rule: Rule) -> Rule:
    """Return the rule that a refined one began as, against the same cell type.

    The rule stands in for an origin that shares no motif with it.
    """
    chosen, _ = _read_rule(snapshot, origin)
    if chosen is None or set(chosen.motifs).isdisjoint(rule.motifs):
        chosen = rule
    return chosen.against(rule.cell_type)
