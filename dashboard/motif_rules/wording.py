"""The page is written for genes and cell types, and is reworded here for groups and for peaks."""

import re
from contextlib import suppress
from typing import Any

from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.motif_rules.study import GENE_WORDS, GROUP_WORDS, PEAK_WORDS, Words
from ...data.errors import InputError

_TERM = re.compile(r"\b(gene start|gene|promoter|cell type)(?=s?\b)", re.IGNORECASE)
_OF_EXPRESSION = re.compile(r"\b(expressed|expression) in ")
_WITHOUT_EXPRESSION = {"expressed": "in ", "expression": ""}


def reworded(text: str, words: Words) -> str:
    """Put a text of our own into a study's words. A user's text must never come through here."""
    if words == GENE_WORDS:
        return text
    terms = {"gene": words.row, "promoter": words.sequence, "cell type": words.group}

    def replacement(match: re.Match[str]) -> str:
        word = terms.get(match[0].lower(), words.origin)
        return word.capitalize() if match[0][0].isupper() else word

    text = _OF_EXPRESSION.sub(lambda match: _WITHOUT_EXPRESSION[match[1]], text)
    return _TERM.sub(replacement, text)


def likely_words(snapshot: MotifRulesSnapshot) -> Words:
    """Return the words that go with the inputs that are set, without reading any of them."""
    if snapshot.peaks is not None:
        return PEAK_WORDS
    return GROUP_WORDS if snapshot.expression is None else GENE_WORDS


def words_of(snapshot: MotifRulesSnapshot) -> Words:
    """Return the study's words, even if a fault keeps the study from being made."""
    with suppress(InputError):
        if snapshot.gene_groups is not None:  # a table of markers can come as `expression`
            return GROUP_WORDS
    return likely_words(snapshot)


class Wording:
    """Keeps the fixed labels of a page in the study's words, which change with its inputs."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self._written: dict[tuple[int, str], tuple[Any, Any]] = {}  # each owner, and its text

    def keep(self, owner: Any, *attributes: str) -> None:
        """Reword these attributes of a widget or a plot, now and whenever the words change."""
        for attribute in attributes:
            written = (owner, getattr(owner, attribute))
            _, text = self._written.setdefault((id(owner), attribute), written)
            setattr(owner, attribute, self._reworded(text))

    def show(self, words: Words) -> None:
        if words != self.words:
            self.words = words
            for (_, attribute), (owner, text) in self._written.items():
                setattr(owner, attribute, self._reworded(text))

    def _reworded(self, value: Any) -> Any:
        """Reword a text, or each text in a list, a tuple or the values of a dict."""
        if isinstance(value, dict):
            return {key: self._reworded(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._reworded, value))
        if isinstance(value, tuple):
            return tuple(map(self._reworded, value))
        return reworded(value, self.words)
