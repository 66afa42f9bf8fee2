"""The page of motif rules lays out its parts, and plans the jobs that draw them."""

from functools import partial
from html import escape
from typing import Any

import param

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.errors import InputError
from ..components.html import Html
from ..components.live import Job, Updates
from ..components.page import Page, columns, stack
from ..components.result_table import ResultTable
from . import questions
from .confounders import Groups
from .draft import Draft, focus_in
from .findings import Shown, filtered
from .hypothesis_list import HypothesisList
from .overview import Overview
from .rule_panel import RulePanel
from .sidebar import Sidebar, idle_settings
from .wording import Wording, likely_words, words_of

_WINDOW_COLUMNS = ("rule", "p_original", "p_value", "p_search", "p_held_out", "significant")


class MotifRulesPage(Page[MotifRules]):
    """Shows the findings, and beside them the one rule that the visitor is refining."""

    only_motifs = param.List([])
    only_cell_types = param.List([])
    listing = param.String()  # the open tab among the tables of rules
    question = param.String()  # the open tab among the questions

    def __init__(self, analysis: MotifRules) -> None:
        super().__init__(analysis)
        draft = Draft(analysis)
        self.draft = draft
        self.view_state_owners.append(draft)
        self._wording = wording = Wording(likely_words(analysis.snapshot()))
        self._settings = Sidebar(self.controls, wording, partial(setattr, self))
        self._background = Html(css_classes=["compared-with"])
        self._overview = Overview(analysis, draft.choose, wording)
        self._groups = Groups(wording)
        self._panel = RulePanel(draft, wording)
        self._hypotheses = HypothesisList(draft, wording)
        self._windows = ResultTable("windows", _WINDOW_COLUMNS, draft.choose)
        self._questions: dict[str, Any] = {
            "Combined effect": questions.CombinedEffect(),
            "Best window": questions.BestWindow(draft),
            "Gaps": questions.Gaps(draft),
            "Cell types": questions.CellTypes(wording),
            "Compare": questions.Compare(),
            "Genes": questions.Genes(wording),
        }
        # The rule on show and its focus, for the slow search to go on from.
        self._shown: tuple[MotifRulesSnapshot, Rule, Bound] | None = None
        self._lay_out()
        self.follow(self._plan_kind, stages=["gene_groups", "max_cell_types"])
        main_job = self.follow(self._plan, ["only_motifs", "only_cell_types", "question"])
        draft.param.watch(main_job.request, ["text", "origin", "focus"])
        self._searching = self.follow(self._plan_search, stages=(), is_slow=True)
        self.follow(self._plan_hypotheses, ["listing"], ["hypotheses_table"], is_slow=True)
        self.follow(self._plan_windows, ["listing"], ["windows"], is_slow=True)

    @property
    def pick(self) -> str:
        return str(self._shown[1]) if self._shown else ""

    def _lay_out(self) -> None:
        self.sidebar.extend(self._settings.parts)
        listings = {
            "Findings": self._overview.findings.layout,
            "Mined rules": self._overview.table.layout,
            "Hypotheses": self._hypotheses.table.layout,
            "Best windows": self._windows.layout,
            "Composition": self._groups.layout,
        }
        answers = {title: question.layout for title, question in self._questions.items()}
        listing_tabs, question_tabs = self.tabs("listing", listings), self.tabs("question", answers)
        self._wording.keep(question_tabs[0], "items")
        left = stack(listing_tabs, question_tabs)
        self.main.extend(
            [
                self._background,
                columns((self._overview.scatter.pane, 300), (self._overview.map.pane, 400)),
                columns((self._panel.layout, 520), (left, 480), reverse=True),
            ]
        )

    def _plan_kind(self) -> Job:
        """Return the job that fits the labels and the settings to the kind of input.

        It is a job of its own, so that a setting can be reached while it is the cause of a fault.
        """
        snapshot = self.analysis.snapshot()
        return lambda: [
            partial(self._wording.show, words_of(snapshot)),
            partial(self._settings.hide, idle_settings(snapshot)),
        ]

    def _plan(self) -> Job:
        """Return the job that draws all that needs no shuffles."""
        self._searching.cancel()
        # The job runs in another thread, so what it needs of the page is read now.
        snapshot = self.analysis.snapshot()
        view = self.looking_at()
        text = self.draft.text
        origin = self.draft.origin
        focus = self.draft.focus
        last_rule = self.draft.rule

        def job() -> Updates:
            shown = filtered(snapshot, view.only_motifs, view.only_cell_types)
            yield from self.summary(snapshot)
            yield from self._study_updates(snapshot, view)
            yield from self._overview.updates(snapshot, shown)
            yield from self._groups.updates(snapshot, view.only_cell_types)
            top_rule = shown.top_rule or str(last_rule or "")
            typed, fault = _read_rule(snapshot, text or top_rule, last_rule)
            if typed is None and text and shown.top_rule:  # it belongs to earlier inputs
                yield partial(self.draft.param.update, text="", origin="")
                return
            yield partial(self._panel.editor.refuse, fault)
            if typed is not None:
                yield from self._rule_updates(
                    snapshot, shown, typed, origin or str(typed), focus, view.question
                )

        return job

    def _study_updates(self, snapshot: MotifRulesSnapshot, view: Any) -> Updates:
        """Return the updates that say what is compared, and fit the widgets to the data."""
        study = snapshot.study
        motifs = sorted(snapshot.motif_library.labels, key=str.casefold)
        compared = f"Each {study.words.group} is compared with <b>{escape(study.background)}</b>."
        return [
            partial(self._background.write, compared),
            partial(setattr, self.draft, "reach", snapshot.reach),
            *self._settings.updates(snapshot, motifs, view),
            partial(self._panel.editor.offer, motifs, study.cell_types, study.are_peaks),
        ]

    def _rule_updates(
        self,
        snapshot: MotifRulesSnapshot,
        shown: Shown,
        typed: Rule,
        origin: str,
        focus: Bound,
        question: str,
    ) -> Updates:
        """Yield the updates that show the rule being refined, and then start the slow search.

        A rule that was typed against every cell type is shown against its strongest.
        """
        strongest = snapshot.measures(typed)["log10_p"].to_numpy().argmin()
        rule = snapshot.evaluator.expand(typed)[strongest]
        chosen = _chosen_rule(snapshot, origin, rule)
        original = chosen.unbounded()
        is_mined = chosen.identity in snapshot.mined_gaps
        focus = focus_in(rule, focus)
        yield partial(setattr, self.draft, "rule", typed)
        yield from self._panel.updates(snapshot, typed, rule, original)
        yield from self._overview.marks(
            snapshot, shown, rule, str(chosen if is_mined else original)
        )
        yield partial(self._hypotheses.table.mark, str(rule))
        yield partial(self._windows.mark, str(rule))
        if question == "Best window":
            yield self._questions[question].outdate
        else:
            yield from self._questions[question].updates(snapshot, rule, focus)
        if typed.cell_type is None and self.draft.rule != typed:
            yield partial(setattr, self, "question", "Cell types")
        yield partial(setattr, self, "_shown", (snapshot, rule, focus))
        yield self._searching.request

    def _plan_search(self) -> Job | None:
        """Return the job that shuffles, if the rule has a range or its best one is asked for."""
        if self._shown is None:
            return None
        snapshot, rule, focus = self._shown
        wants_best_window = self.question == "Best window"
        if not wants_best_window and not snapshot.evaluator.bounds(rule):
            return None

        def job() -> Updates:
            yield from self._panel.evidence(snapshot, rule)
            if wants_best_window:
                yield from self._questions["Best window"].updates(snapshot, rule, focus)

        return job

    def _plan_hypotheses(self) -> Job | None:
        if self.listing != "Hypotheses":
            return None
        self._hypotheses.table.outdate()
        return partial(self._hypotheses.updates, self.analysis.snapshot())

    def _plan_windows(self) -> Job | None:
        if self.listing != "Best windows":
            return None
        self._windows.outdate()
        snapshot = self.analysis.snapshot()
        note = "The best window of each finding's best single motif, tested against the search."
        return lambda: [partial(self._windows.show, snapshot.windows, note)]


def _read_rule(
    snapshot: MotifRulesSnapshot, text: str, last_rule: Rule | None
) -> tuple[Rule | None, str]:
    """Return the rule and no fault, or else the last good rule and what is wrong with the text."""
    if not text:
        return None, ""
    try:
        rule = snapshot.parse(text)
        snapshot.measures(rule)  # a rule that parses can still be refused here
    except InputError as error:
        fallback, _ = _read_rule(snapshot, str(last_rule or ""), None)
        return fallback, str(error)
    return rule, ""


def _chosen_rule(snapshot: MotifRulesSnapshot, origin: str, rule: Rule) -> Rule:
    """Return the rule that a refined one began as, against the same cell type.

    The rule stands in for an origin that shares no motif with it.
    """
    chosen, _ = _read_rule(snapshot, origin, None)
    if chosen is None or set(chosen.motifs).isdisjoint(rule.motifs):
        chosen = rule
    return chosen.against(rule.cell_type)
