"""Each gene's high and low marks, and how sets of those states are written."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.tables.matrices import Matrix
from ..numerics.bitsets import pack
from ..rules.text import Word, joined, quote, split_rule

MAX_MARKS = 500
_EXAMPLE = "H3K9ac[+] & H3K4me3[+] -> H3K4me2[-]"


@dataclass(frozen=True)
class States:
    genes: pd.Index
    marks: list[str]
    has_item: np.ndarray  # gene × item; item 2m is mark m high, and 2m + 1 is it low
    notices: tuple[str, ...] = ()

    @cached_property
    def labels(self) -> list[str]:
        return [f"{quote(mark)}[{sign}]" for mark in self.marks for sign in "+-"]

    @cached_property
    def bits(self) -> np.ndarray:
        return pack(self.has_item.T)

    def of_genes(self, genes: pd.Index) -> "States":
        return replace(self, genes=genes, has_item=self.has_item[self.genes.get_indexer(genes)])

    def mark(self, name: str) -> int:
        if name not in self.marks:
            raise unknown_name("mark", name, self.marks)
        return self.marks.index(name)

    def texts(self, items: np.ndarray) -> Any:
        """For each padded list of items, its states joined by `&`."""
        return joined(self.labels, items, " & ")

    def parse(self, text: str) -> tuple[int, ...]:
        """A rule's items: the antecedent's in ascending order, then the consequent."""
        names, links, consequent = split_rule(text, _EXAMPLE)
        if any(link != Word("&", None) for link in links):
            raise InputError(f"States are joined by '&' alone, as in: {_EXAMPLE}")
        items = (*sorted(map(self._item, names)), self._item(consequent))
        if len({item // 2 for item in items}) < len(items):
            raise InputError("A rule can name each mark only once.")
        return items

    def parse_combination(self, text: str) -> tuple[int, ...]:
        """Empty if it names a mark that is not in use."""
        words = split_rule(f"{text} -> _", _EXAMPLE)[0]
        return tuple(map(self._item, words)) if {w.text for w in words} <= {*self.marks} else ()

    def _item(self, word: Word) -> int:
        mark, sign = self.mark(word.text), (word.bracket or "").strip().replace("−", "-")
        if sign not in ("+", "-"):
            raise InputError(f"Give '{word.text}' a state: [+] for high or [-] for low.")
        return 2 * mark + (sign == "-")


def call_states(levels: Matrix, use_marks: list[str], low: float, high: float) -> States:
    """Percentiles are taken over all of the table's genes that have a value."""
    if low > high:
        raise InputError(f"low_percentile ({low:g}) must not be above high_percentile ({high:g}).")
    table = levels.pick(use_marks, "mark")
    if not 2 <= table.shape[1] <= MAX_MARKS:
        raise InputError(
            f"{levels.name}: rules need 2 to {MAX_MARKS} marks, not {table.shape[1]:,}."
            " Genes are rows, and marks are columns."
        )
    values = table.to_numpy()
    lowest, highest = table.quantile([low / 100, high / 100]).to_numpy()
    has_item = np.stack([values > highest, values < lowest], axis=2).reshape(len(values), -1)
    states, notices = States(table.index, list(table.columns), has_item), [*levels.notices]
    if missing := int(np.isnan(values).sum()):
        notices.append(f"{counted(missing, 'missing value')} of marks give no state.")
    if empty := [states.labels[item] for item in np.flatnonzero(~has_item.any(axis=0))]:
        notices.append(f"Tied or missing values leave no gene in {examples(empty, 12)}.")
    return replace(states, notices=tuple(notices))
