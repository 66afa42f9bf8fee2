"""This module calls each gene's high and low marks, and reads and writes sets of those states."""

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
    """Holds which marks are high and which are low at each gene. Each such state is an item."""

    genes: pd.Index
    marks: list[str]
    has_item: np.ndarray  # gene × item; item 2m is mark m high, and 2m + 1 is it low
    notices: tuple[str, ...] = ()

    @cached_property
    def labels(self) -> list[str]:
        """Return each item's text, such as `H3K9ac[+]`."""
        return [f"{quote(mark)}[{sign}]" for mark in self.marks for sign in "+-"]

    @cached_property
    def bits(self) -> np.ndarray:
        """Return each item's genes as a bitset, in an array of item × word."""
        return pack(self.has_item.T)

    def of_genes(self, genes: pd.Index) -> "States":
        return replace(self, genes=genes, has_item=self.has_item[self.genes.get_indexer(genes)])

    def mark(self, name: str) -> int:
        """Return the index of the mark with this name, or raise an `InputError`."""
        if name not in self.marks:
            raise unknown_name("mark", name, self.marks)
        return self.marks.index(name)

    def texts(self, items: np.ndarray) -> Any:
        """Write each padded list of items as its states, joined by `&`."""
        return joined(self.labels, items, " & ")

    def parse(self, text: str) -> tuple[int, ...]:
        """Read a rule's items: the antecedent's in ascending order, and then the consequent."""
        names, links, consequent = split_rule(text, _EXAMPLE)
        if any(link != Word("&", None) for link in links):
            raise InputError(f"States are joined by '&' alone, as in: {_EXAMPLE}")
        items = (*sorted(map(self._item, names)), self._item(consequent))
        if len({item // 2 for item in items}) < len(items):
            raise InputError("A rule can name each mark only once.")
        return items

    def parse_combination(self, text: str) -> tuple[int, ...]:
        """Read a combination's items. There are none if it names a mark that is not in use."""
        words, _links, _consequent = split_rule(f"{text} -> _", _EXAMPLE)
        if any(word.text not in self.marks for word in words):
            return ()
        return tuple(map(self._item, words))

    def _item(self, word: Word) -> int:
        mark = self.mark(word.text)
        sign = (word.bracket or "").strip().replace("−", "-")
        if sign == "+":
            return 2 * mark
        if sign == "-":
            return 2 * mark + 1
        raise InputError(f"Give '{word.text}' a state: [+] for high or [-] for low.")


def _percentiles(levels: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return two percentiles of the known levels. It is quicker to sort them first."""
    known = np.sort(levels)[: np.count_nonzero(~np.isnan(levels))]
    if not len(known):
        return np.full(2, np.nan)
    return np.quantile(known, [low / 100, high / 100], overwrite_input=True)


def call_states(levels: Matrix, use_marks: list[str], low: float, high: float) -> States:
    """Call each mark high above the percentile `high`, and low below the percentile `low`.

    Percentiles are taken over all of the table's genes that have a value.
    """
    if low > high:
        raise InputError(f"low_percentile ({low:g}) must not be above high_percentile ({high:g}).")
    table = levels.pick(use_marks, "mark")
    if not 2 <= table.shape[1] <= MAX_MARKS:
        raise InputError(
            f"{levels.name}: rules need 2 to {MAX_MARKS} marks, not {table.shape[1]:,}."
            " Genes are rows, and marks are columns."
        )
    values = table.to_numpy()
    percentiles = [_percentiles(column, low, high) for column in values.T]
    low_cutoffs, high_cutoffs = np.transpose(percentiles)
    has_item = np.empty((len(values), 2 * table.shape[1]), bool)
    has_item[:, 0::2] = values > high_cutoffs
    has_item[:, 1::2] = values < low_cutoffs
    states = States(table.index, list(table.columns), has_item)
    notices = [*levels.notices]
    if n_missing := int(np.isnan(values).sum()):
        notices.append(f"{counted(n_missing, 'missing value')} of marks give no state.")
    if empty_states := [states.labels[item] for item in np.flatnonzero(~has_item.any(axis=0))]:
        notices.append(f"Tied or missing values leave no gene in {examples(empty_states, 12)}.")
    return replace(states, notices=tuple(notices))
