"""The motif rules page."""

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
from .draft import Draft, focus_in
from .hypothesis_list import HypothesisList
from .overview import Overview, filtered
from .rule_panel import RulePanel

_FOLDED = {
    "Genes": ("min_expression", "max_cell_types", "promoter_length", "anchor"),
    "Scanning": ("site_p_value", "pseudocount", "background"),
    "Statistics": ("test", "fdr_family", "window_step", "permutations", "seed"),
    "The paper's preprocessing": (
        *("scoring", "sequence_filter", "max_e_value", "overlaps", "max_similarity"),
    ),
}
_WINDOW_COLUMNS = ("rule", "p_original", "p_value", "p_search", "p_held_out", "significant")


class MotifRulesPage(Page[MotifRules]):
    only_motifs = param.List([])
    only_cell_types = param.List([])
    listing = param.String()
    question = param.String()

    def __init__(self, analysis: MotifRules) -> None:
        super().__init__(analysis)
        self.draft = draft = Draft(analysis)
        self.view_state_owners.append(draft)
        self._overview = Overview(analysis, draft.choose)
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
        self._shown: tuple[MotifRulesSnapshot, Rule, Bound] | None = None
        self._lay_out()
        quick = self.follow(self._plan, ["only_motifs", "only_cell_types", "question"])
        draft.param.watch(quick.request, ["text", "origin", "focus"])
        self._searching = self.follow(self._plan_search, stages=(), is_slow=True)
        self.follow(self._plan_hypotheses, ["listing"], ["hypotheses_table"], is_slow=True)
        self.follow(self._plan_windows, ["listing"], ["windows"], is_slow=True)

    @property
    def pick(self) -> str:
        return str(self._shown[1]) if self._shown else ""

    def _lay_out(self) -> None:
        controls = self.controls
        self._window = controls.range("window")
        self._filters = [
            Field(choices(label=label), partial(setattr, self, name))
            for name, label in (("only_motifs", "Motifs"), ("only_cell_types", "Cell types"))
        ]
        self.sidebar.extend(
            [
                heading("Mine"),
                controls.support_slider(),
                *map(controls.slider, ("min_confidence", "min_lift", "fdr")),
                self._window.widget,
                controls.slider("max_motifs"),
                controls.field("prune"),
                controls.field("cell_types", label="Consequents"),
                controls.field("as_in_paper"),
                heading("Show only"),
                *(field.widget for field in self._filters),
                controls.folded(_FOLDED),
            ]
        )
        listings = {
            "Mined rules": self._overview.table.layout,
            "Hypotheses": self._hypotheses.table.layout,
            "Best windows": self._windows.layout,
        }
        asked = {title: each.layout for title, each in self._questions.items()}
        left = stack(self.tabs("listing", listings), self.tabs("question", asked))
        self.main.extend(
            [
                columns((self._overview.scatter.pane, 300), (self._overview.map.pane, 400)),
                columns((self._panel.layout, 520), (left, 480), reverse=True),
            ]
        )

    def _plan(self) -> Job:
        self._searching.cancel()
        analysis, draft = self.analysis.snapshot(), self.draft
        filters, question = (self.only_motifs, self.only_cell_types), self.question
        text, origin, last, focus = draft.text, draft.origin, draft.rule, draft.focus

        def job() -> Updates:
            rules = filtered(analysis, *filters)
            yield from self.summary(analysis)
            yield from self._choices(analysis)
            yield from self._overview.updates(analysis, rules)
            top = rules["rule"].iloc[0] if len(rules) else str(last or "")
            typed, fault = _read(analysis, text or top, last)
            yield partial(self._panel.editor.refuse, fault)
            if typed is not None:
                yield from self._rule_updates(
                    analysis, typed, origin or str(typed), focus, question
                )

        return job

    def _choices(self, snapshot: MotifRulesSnapshot) -> Updates:
        motifs, study = sorted(snapshot.motif_library.labels, key=str.casefold), snapshot.study
        return [
            partial(setattr, self.draft, "reach", snapshot.reach),
            partial(self._window.show_range, snapshot.window, snapshot.reach),
            partial(self._filters[0].show, options=motifs, value=self.only_motifs),
            partial(self._filters[1].show, options=study.consequents, value=self.only_cell_types),
            partial(self._panel.editor.offer, motifs, study.cell_types),
        ]

    def _rule_updates(
        self, snapshot: MotifRulesSnapshot, typed: Rule, origin: str, focus: Bound, question: str
    ) -> Updates:
        strongest = snapshot.measures(typed)["p_value"].to_numpy().argmin()
        rule = snapshot.evaluator.expand(typed)[strongest]
        original = _read(snapshot, origin, None)[0] or rule
        original = original if set(original.motifs) & set(rule.motifs) else rule
        original, focus = original.unbounded().against(rule.cell_type), focus_in(rule, focus)
        yield partial(setattr, self.draft, "rule", typed)
        yield from self._panel.updates(snapshot, typed, rule, original)
        yield from self._overview.marks(snapshot, rule, str(original))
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
        if self._shown is None:
            return None
        (analysis, rule, focus), is_asked = self._shown, self.question == "Best window"

        def job() -> Updates:
            yield from self._panel.evidence(analysis, rule)
            if is_asked:
                yield from self._questions["Best window"].updates(analysis, rule, focus)

        return job if is_asked or analysis.evaluator.bounds(rule) else None

    def _plan_hypotheses(self) -> Job | None:
        if self.listing != "Hypotheses":
            return None
        self._hypotheses.table.outdate()
        return partial(self._hypotheses.updates, self.analysis.snapshot())

    def _plan_windows(self) -> Job | None:
        if self.listing != "Best windows":
            return None
        self._windows.outdate()
        analysis = self.analysis.snapshot()
        note = "The best window of each significant single motif, tested against the search."
        return lambda: [partial(self._windows.show, analysis.windows, note)]


def _read(snapshot: MotifRulesSnapshot, text: str, last: Rule | None) -> tuple[Rule | None, str]:
    """The rule, or else the last good one with what is wrong with this text."""
    try:
        rule = snapshot.parse(text) if text else None
        if rule is not None:
            snapshot.measures(rule)
    except InputError as error:
        return _read(snapshot, str(last or ""), None)[0], str(error)
    return rule, ""
