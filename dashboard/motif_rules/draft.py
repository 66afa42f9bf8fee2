"""The rule that a visitor is refining, their hypotheses, and the way back."""

from collections.abc import Callable, Hashable
from itertools import pairwise
from time import monotonic
from typing import Any

import param

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.site_index import Window

_SAME_GESTURE = 1.0  # seconds; the steps of one drag are undone together


class Draft(param.Parameterized):
    text = param.String("", doc="The rule as chosen, typed or edited. Empty follows the top rule.")
    origin = param.String("", doc="The rule that was chosen, before any edit.")
    focus: Any = param.Parameter(Bound(0), doc="The range that a box or a search applies to.")
    can_undo = param.Boolean(False)

    def __init__(self, analysis: MotifRules) -> None:
        super().__init__()
        self._analysis = analysis
        self.rule: Rule | None = None  # the last text that could be read
        self.reach = 0
        self._history: list[tuple[dict[str, Any], Rule | None, dict[str, Any]]] = []
        self._gesture: tuple[Hashable, float] = (None, 0)

    def choose(self, text: str) -> None:
        self._remember()
        self.param.update(text=text, origin=text, focus=Bound(0))

    def type(self, text: str) -> None:
        """A typed rule is its own origin."""
        self.choose(text.strip())

    def edit(self, change: Callable[[Rule], Rule], gesture: Bound | None = None) -> None:
        if self.rule is None:
            return
        rule = change(self.rule)
        self._remember(gesture)
        origin, self.rule = self.origin or str(self.rule), rule
        self.param.update(text=str(rule), origin=origin, focus=gesture or self.focus)

    def set_range(self, bound: Bound, limits: Window | None) -> None:
        if limits is None and self._analysis.window and not bound.is_gap:
            limits = (0, self.reach)  # with none of its own, it would fall back on that window
        self.edit(lambda rule: rule.with_range(bound, limits), bound)

    def pin(self) -> None:
        if self.rule is not None and str(self.rule) not in self._analysis.setting("hypotheses"):
            self._remember()
            self._analysis.pin(str(self.rule))

    def unpin(self, text: str) -> None:
        self._remember()
        self._analysis.unpin(text)

    def annotate(self, text: str, note: str) -> None:
        self._remember()
        self._analysis.pin(text, note)

    def undo(self) -> None:
        if self._history:
            looking_at, self.rule, settings = self._history.pop()
            self._gesture = (None, 0)
            self._analysis.update(**settings)
            self.param.update(**looking_at, can_undo=bool(self._history))

    def _remember(self, gesture: Hashable = None) -> None:
        (last, when), self._gesture = self._gesture, (gesture, monotonic())
        if gesture is None or gesture != last or monotonic() - when > _SAME_GESTURE:
            settings = {n: self._analysis.setting(n) for n in ("hypotheses", "hypothesis_notes")}
            self._history.append(({"text": self.text, "origin": self.origin}, self.rule, settings))
            self.can_undo = True


def focus_in(rule: Rule, focus: Bound) -> Bound:
    """The focus, or the first window if the rule no longer has that range."""
    count = len(rule.links if focus.is_gap else rule.conditions)
    return focus if focus.position < count else Bound(0)


def bound_names(rule: Rule) -> dict[str, Bound]:
    motifs = rule.motifs
    names = [f"{m} ({i + 1})" if motifs.count(m) > 1 else m for i, m in enumerate(motifs)]
    windows = {f"Window of {name}": Bound(i) for i, name in enumerate(names)}
    pairs = enumerate(pairwise(names))
    return windows | {f"Gap from {a} to {b}": Bound(i, True) for i, (a, b) in pairs}


def bound_name(rule: Rule, bound: Bound) -> str:
    return next(name for name, each in bound_names(rule).items() if each == bound)
