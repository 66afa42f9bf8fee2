"""This module pins rules as hypotheses, which works alike for motif rules and mark rules."""

from collections.abc import Hashable

import pandas as pd

from ...data.errors import InputError, unknown_name
from ..core.analysis import Analysis
from ..core.snapshot import Snapshot


class RuleSnapshot(Snapshot):
    """A RuleSnapshot is the snapshot of an analysis in which any rule can be typed and measured."""

    def evaluate(self, text: str) -> pd.DataFrame:
        """Return the measures of the rule with this text."""
        raise NotImplementedError

    def rule_identity(self, text: str) -> Hashable:
        """Return a value that is the same for all spellings of one rule."""
        raise NotImplementedError

    def expand_rule(self, text: str) -> list[str]:
        """Return the rules that this text stands for, which are several if it has a wildcard."""
        return [text]


class RuleAnalysis[OwnSnapshot: RuleSnapshot](Analysis[OwnSnapshot]):
    """A RuleAnalysis keeps pinned rules in the settings `hypotheses` and `hypothesis_notes`."""

    def evaluate(self, text: str) -> pd.DataFrame:
        """Return the measures of any rule, mined or not, without pinning it."""
        return self.snapshot().evaluate(text).copy()

    def pin(self, rule: str, note: str | None = None) -> None:
        """Add a rule to `hypotheses`, with a note if one is given.

        If the rule is pinned already, in any spelling, only its note changes. A rule that cannot
        be read raises an `InputError`, and nothing is pinned.
        """
        pinned = self.setting("hypotheses")
        text = self._find(rule, pinned)
        if text is None:
            text = rule
            pinned = (*pinned, rule)
        notes = self.setting("hypothesis_notes")
        if note is not None:
            notes = notes | {text: note}
        self.update(hypotheses=pinned, hypothesis_notes=notes)

    def unpin(self, rule: str) -> None:
        """Remove a rule and its note from `hypotheses`.

        If it was pinned through a wildcard, such as `elm -> *`, the other rules that the wildcard
        stood for stay pinned.
        """
        pinned = list(self.setting("hypotheses"))
        notes = dict(self.setting("hypothesis_notes"))
        text, siblings = self._pinned_with(rule)
        position = pinned.index(text)
        pinned[position : position + 1] = [other for other in siblings if other not in pinned]
        note = notes.pop(text, None)
        if note is not None:
            notes = dict.fromkeys(siblings, note) | notes
        self.update(hypotheses=[other for other in pinned if other != text], hypothesis_notes=notes)

    def _pinned_with(self, rule: str) -> tuple[str, list[str]]:
        """Return the pinned text that covers this rule, and the other rules that it covers."""
        pinned = self.setting("hypotheses")
        text = self._find(rule, pinned)
        if text is not None:
            return text, []
        for text in filter(self._is_readable, pinned):
            covered = self.snapshot().expand_rule(text)
            match = self._find(rule, covered)
            if match is not None:
                return text, [other for other in covered if other != match]
        raise unknown_name("pinned rule", rule, pinned)

    def _find(self, rule: str, texts: list[str]) -> str | None:
        """Return the one of these texts that spells the same rule, if there is one."""
        if rule in texts:
            return rule  # not parsed, so that a rule whose motif or mark is gone can be unpinned
        snapshot = self.snapshot()
        identity = snapshot.rule_identity(rule)
        readable = filter(self._is_readable, texts)
        return next((text for text in readable if snapshot.rule_identity(text) == identity), None)

    def _is_readable(self, text: str) -> bool:
        try:
            self.snapshot().rule_identity(text)
        except InputError:
            return False
        return True
