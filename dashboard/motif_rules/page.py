"""The page of motif rules lays out its parts, and plans the jobs that draw them."""

from functools import partial
from typing import Any

import param

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.errors import InputError
from ..components.controls import Field, choices
from ..components.html import heading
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

_FOLDED = {
    "Genes": ("min_expression", "max_cell_types", "promoter_length", "anchor"),
    "Scanning": ("site_p_value", "pseudocount", "background"),
    "Statistics": ("test", "fdr_family", "window_step", "permutations", "seed"),
    "The paper's preprocessing": (
        "scoring",
        "sequence_filter",
        "max_e_value",
        "overlaps",
        "max_similarity",
    ),
}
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
        self._overview = Overview(analysis, draft.choose)
        self._groups = Groups()
        self._panel = RulePanel(draft)
        self._hypotheses = HypothesisList(draft)
        self._windows = ResultTable("windows", _WINDOW_COLUMNS, draft.choose)
        self._questions: dict[str, Any] = {
            "Combined effect": questions.CombinedEffect(),
            "Best window": questions.BestWindow(draft),
            "Gaps": questions.Gaps(),
            "Cell types": questions.CellTypes(),
            "Compare": questions.Compare(),
            "Genes": questions.Genes(),
        }
        # The rule on show and its focus, for the slow search to go on from.
        self._shown: tuple[MotifRulesSnapshot, Rule, Bound] | None = None
        self._lay_out()
        main_job = self.follow(self._plan, ["only_motifs", "only_cell_types", "question"])
        draft.param.watch(main_job.request, ["text", "origin", "focus"])
        self._searching = self.follow(self._plan_search, stages=(), is_slow=True)
        self.follow(self._plan_hypotheses, ["listing"], ["hypotheses_table"], is_slow=True)
        self.follow(self._plan_windows, ["listing"], ["windows"], is_slow=True)

    @property
    def pick(self) -> str:
        return str(self._shown[1]) if self._shown else ""

    def _lay_out(self) -> None:
        controls = self.controls
        self._window = controls.range("window")
        self._motif_filter = Field(choices(label="Motifs"), partial(setattr, self, "only_motifs"))
        self._cell_type_filter = Field(
            choices(label="Cell types"), partial(setattr, self, "only_cell_types")
        )
        self.sidebar.extend(
            [
                heading("Mine"),
                controls.support_slider(),
                controls.slider("min_confidence"),
                controls.slider("min_lift"),
                controls.slider("fdr"),
                self._window.widget,
                controls.slider("max_motifs"),
                controls.field("adjust_for"),
                controls.field("prune"),
                controls.field("cell_types", label="Consequents"),
                controls.field("as_in_paper"),
                heading("Show only"),
                self._motif_filter.widget,
                self._cell_type_filter.widget,
                controls.folded(_FOLDED),
            ]
        )
        listings = {
            "Findings": self._overview.findings.layout,
            "Mined rules": self._overview.table.layout,
            "Hypotheses": self._hypotheses.table.layout,
            "Best windows": self._windows.layout,
            "Groups": self._groups.layout,
        }
        answers = {title: question.layout for title, question in self._questions.items()}
        left = stack(self.tabs("listing", listings), self.tabs("question", answers))
        self.main.extend(
            [
                columns((self._overview.scatter.pane, 300), (self._overview.map.pane, 400)),
                columns((self._panel.layout, 520), (left, 480), reverse=True),
            ]
        )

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
            yield from self._choice_updates(snapshot)
            yield from self._overview.updates(snapshot, shown)
            yield from self._groups.updates(snapshot, view.only_cell_types)
            top_rule = shown.top_rule or str(last_rule or "")
            typed, fault = _read_rule(snapshot, text or top_rule, last_rule)
            yield partial(self._panel.editor.refuse, fault)
            if typed is not None:
                yield from self._rule_updates(
                    snapshot, shown, typed, origin or str(typed), focus, view.question
                )

        return job

    def _choice_updates(self, snapshot: MotifRulesSnapshot) -> Updates:
        """Return the updates that fit the menus and the window's slider to the data."""
        motifs = sorted(snapshot.motif_library.labels, key=str.casefold)
        consequents = snapshot.study.consequents
        return [
            partial(setattr, self.draft, "reach", snapshot.reach),
            partial(self._window.show_range, snapshot.window, snapshot.reach),
            partial(self._motif_filter.show, options=motifs, value=self.only_motifs),
            partial(self._cell_type_filter.show, options=consequents, value=self.only_cell_types),
            partial(self._panel.editor.offer, motifs, snapshot.study.cell_types),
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
        original = _original_rule(snapshot, origin, rule)
        focus = focus_in(rule, focus)
        yield partial(setattr, self.draft, "rule", typed)
        yield from self._panel.updates(snapshot, typed, rule, original)
        yield from self._overview.marks(snapshot, shown, rule, str(original))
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


def _original_rule(snapshot: MotifRulesSnapshot, origin: str, rule: Rule) -> Rule:
    """Return what a refined rule is compared with: its origin, against the same cell type.

    The rule stands in for an origin that shares no motif with it. Either loses its ranges.
    """
    original, _ = _read_rule(snapshot, origin, None)
    if original is None or set(original.motifs).isdisjoint(rule.motifs):
        original = rule
    return original.unbounded().against(rule.cell_type)
