"""A result table is declared here, with what it holds and what each of its columns means."""

from collections.abc import Mapping
from textwrap import fill
from typing import TYPE_CHECKING, Any, NoReturn

import pandas as pd


class Table(property):
    """A Table is an attribute of an analysis that reads as a DataFrame and cannot be set.

    It is a `property`, so that `help` shows its docstring and tab completion does not compute it.

    Parameters
    ----------
    stage
        The attribute of the analysis's snapshot that gives the table.
    summary
        A sentence or two on what the table holds, and what one row is.
    columns
        A sentence on each column that the table can have, in the table's order.
    """

    def __init__(self, stage: str, summary: str, columns: Mapping[str, str]) -> None:
        super().__init__(self._read, self._refuse)
        self.stage = stage
        self.summary = summary
        self.columns = dict(columns)
        entries = [f"{name}\n{indented(meaning)}" for name, meaning in columns.items()]
        self.__doc__ = "\n".join([fill(summary, 88), "", "Columns", "-------", *entries])

    if TYPE_CHECKING:

        def __get__(self, analysis: Any, owner: Any = None) -> pd.DataFrame: ...  # type: ignore

    def _read(self, analysis: Any) -> pd.DataFrame:
        # A full copy, because `Series.array` and the like get around pandas's copy-on-write.
        return getattr(analysis.snapshot(), self.stage).copy()

    def _refuse(self, _analysis: Any, _value: Any) -> NoReturn:
        raise AttributeError("This is a result, which follows from the settings and cannot be set.")


def indented(text: str) -> str:
    """Wrap text as the description of one entry in a docstring's section."""
    return fill(text, 88, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
