"""A draft holds the rule that a visitor is refining, and the history that undoes their edits."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from itertools import pairwise
from time import monotonic
from typing import Any, NamedTuple

import param

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.errors import InputError

_SAME_GESTURE = 1.0  # seconds; the steps of one drag are undone together


class _Checkpoint(NamedTuple):
    """A checkpoint holds all that one undo restores."""

    text: str
    origin: str
    rule: Rule | None
    settings: dict[str, Any]  # the hypotheses and their notes


class Draft(param.Parameterized):
    """Holds the rule that is being refined. Each change to it or the hypotheses can be undone."""

    text = param.String("", doc="The rule as chosen, typed or edited. Empty follows the top rule.")
    origin = param.String("", doc="The rule that was chosen, before any edit.")
    fallback = param.String("", doc="The last good rule, for a text that cannot be read.")
    focus: Any = param.Parameter(Bound(0), doc="The range that a box or a search applies to.")
    can_undo = param.Boolean(False)

    def __init__(self, analysis: MotifRules) -> None:
        super().__init__()
        self._analysis = analysis
        self.rule: Rule | None = None  # the last text that could be read
        self.snapshot: MotifRulesSnapshot | None = None  # the one on show, to read texts with
        self._history: list[_Checkpoint] = []
        self._last_gesture: Hashable = None
        self._last_change_time = 0.0

    def choose(self, text: str) -> None:
        """Start afresh from this rule, which becomes the origin.

        It is read at once, so that a pin or an edit that comes before the next drawing meets it.
        """
        self._save_checkpoint()
        fallback = str(self.rule or "")
        self.rule = self._read(text) or self.rule
        self.param.update(text=text, origin=text, fallback=fallback, focus=Bound(0))

    def type(self, text: str) -> None:
        """Take a rule that was typed. Like a chosen one, it is its own origin."""
        self.choose(text.strip())

    def edit(
        self, change: Callable[[Rule], Rule], part: Bound | None = None, is_drag: bool = False
    ) -> None:
        """Apply a change to the rule, unless it is to a `part` that the rule has just lost."""
        if self.rule is None or (part and focus_in(self.rule, part) != part):
            return
        rule = change(self.rule)
        gesture = part if is_drag else None
        self._save_checkpoint(gesture)
        origin = self.origin or str(self.rule)
        self.rule = rule
        self.param.update(text=str(rule), origin=origin, focus=gesture or self.focus)

    def set_range(self, bound: Bound, limits: Window | None) -> None:
        """Set one window or gap of the rule. None removes the limit."""
        if limits is None and self._analysis.window and self.snapshot and not bound.is_gap:
            limits = (0, self.snapshot.reach)  # or the motif would take the analysis's window
        self.edit(lambda rule: rule.with_range(bound, limits), bound, is_drag=True)

    def pin(self) -> None:
        """Pin the rule with the windows that it is shown in, unless its text cannot be read."""
        rule = self._read(self.text) if self.text else self.rule
        if rule is None:
            return
        text = str(with_windows(rule, self._analysis.setting("window")))
        if text not in self._analysis.setting("hypotheses"):
            self._save_checkpoint()
            with suppress(InputError):  # the page shows any fault in the inputs
                self._analysis.pin(text)

    def unpin(self, text: str) -> None:
        self._save_checkpoint()
        self._analysis.unpin(text)

    def annotate(self, text: str, note: str) -> None:
        self._save_checkpoint()
        self._analysis.pin(text, note)

    def undo(self) -> None:
        if not self._history:
            return
        checkpoint = self._history.pop()
        self.rule = checkpoint.rule
        self._last_gesture = None
        self._analysis.update(**checkpoint.settings)
        self.param.update(
            text=checkpoint.text, origin=checkpoint.origin, can_undo=bool(self._history)
        )

    def _read(self, text: str) -> Rule | None:
        with suppress(InputError):
            return self.snapshot.parse(text) if self.snapshot and text else None

    def _save_checkpoint(self, gesture: Hashable = None) -> None:
        """Add the present state to the history, unless this change continues a drag."""
        now = monotonic()
        continues_drag = (
            gesture is not None
            and gesture == self._last_gesture
            and now - self._last_change_time <= _SAME_GESTURE
        )
        self._last_gesture = gesture
        self._last_change_time = now
        if continues_drag:
            return
        names = ("hypotheses", "hypothesis_notes")
        settings = {name: self._analysis.setting(name) for name in names}
        self._history.append(_Checkpoint(self.text, self.origin, self.rule, settings))
        self.can_undo = True


def with_windows(rule: Rule, window: Window | None) -> Rule:
    """Give the analysis's window to each motif that has none of its own."""
    for position, condition in enumerate(rule.conditions):
        rule = rule.with_range(Bound(position), condition.window or window)
    return rule


def focus_in(rule: Rule, focus: Bound) -> Bound:
    """Return the focus, or the first window if the rule no longer has that range."""
    count = len(rule.links if focus.is_gap else rule.conditions)
    return focus if focus.position < count else Bound(0)


def bound_names(rule: Rule) -> dict[str, Bound]:
    """Return each window and gap of a rule by its name. A motif that repeats is numbered."""
    motifs = [
        f"{motif} ({position + 1})" if rule.motifs.count(motif) > 1 else motif
        for position, motif in enumerate(rule.motifs)
    ]
    bounds = {f"Window of {motif}": Bound(position) for position, motif in enumerate(motifs)}
    for position, (first, second) in enumerate(pairwise(motifs)):
        bounds[f"Gap from {first} to {second}"] = Bound(position, is_gap=True)
    return bounds


def bound_name(rule: Rule, bound: Bound) -> str:
    return next(name for name, candidate in bound_names(rule).items() if candidate == bound)
