"""This module reads tables of numbers with a row for each gene."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import counted, examples, unknown_name
from ..source import Source
from .columns import TESTS, Table
from .roles import matrix_roles, variable_roles

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(rf"\d{{1,2}}-({_MONTHS})|({_MONTHS})-\d\d|\d{{4}}-\d\d-\d\d.*", re.IGNORECASE)


@dataclass(frozen=True)
class Matrix:
    """A Matrix holds a row of values for each gene, with its input's name and notices."""

    name: str
    values: pd.DataFrame
    notices: tuple[str, ...]

    def pick(self, columns: Sequence[str], noun: str) -> pd.DataFrame:
        """Return these columns, or all if none is named. `noun` says what a column is."""
        for name in columns:
            if name not in self.values:
                raise unknown_name(noun, name, self.values)
        return self.values[list(dict.fromkeys(columns))] if columns else self.values

    def size(self, noun: str) -> str:
        """Describe the shape in words, as in '2,000 genes × 8 marks'."""
        return f"{counted(len(self.values), 'gene')} × {counted(self.values.shape[1], noun)}"


def read_matrix(source: Source, noun: str) -> Matrix:
    """Read a matrix, averaging the rows of one gene. `noun` says what a column is."""
    return to_matrix(matrix_roles(source), noun, "mean")


def read_variables(source: Source, noun: str) -> Matrix:
    """Read a matrix as `read_matrix` does, but take every column of numbers as a variable."""
    return to_matrix(variable_roles(source), noun, "mean")


def read_values(table: Table, noun: str, *used: str) -> tuple[pd.DataFrame, list[str]]:
    """Check a table's values, and return them by each row's id, with a notice of other columns.

    `used` are roles that the caller reads itself, and which therefore need no notice.
    """
    _check_kind(table, noun)
    columns = pd.Index(table.names("value"))
    if "" in columns:
        raise table.source.error(f"a {noun} has no name in the header.", table.header_line)
    if columns.has_duplicates:
        cause = f"a {noun} '{columns[columns.duplicated()][0]}' occurs twice in the header."
        raise table.source.error(cause, table.header_line)
    numbers = table.numbers(table.columns("value"))
    table.refuse(
        np.isinf(numbers).any(axis=1), "a value is infinite. Leave it empty if it is unknown."
    )
    values = pd.DataFrame(numbers, table.labels(table.column("id")), columns, copy=False)
    unused = set(table.roles) - {"id", "group", "value", *used}
    others = [name for name in table.names(*unused) if name]
    return values, [f"not taken as {noun}s: {examples(others, 8)}."] if others else []


def _check_kind(table: Table, noun: str) -> None:
    """Refuse a table that has no values, or in which it is a guess what they are of."""
    if table.kind in ("differential", "markers"):
        cause = (
            f"holds the results of a test ({examples(table.names(*TESTS))}), not levels in"
            f" {noun}s. Give the levels that were tested."
        )
        raise table.role_error(cause, table.names("fold_change", *TESTS)[0], "value")
    if table.kind != "matrix":
        cause = (
            f"expected a column of genes and one of numbers for each {noun}, but found no {noun}."
            " Columns are separated by tabs, commas or semicolons."
        )
        raise table.source.error(cause, table.header_line)
    if "group" in table.roles and table.roles.count("value") > 1:
        group = table.names("group")[0]
        cause = f"the {noun}s could be under '{group}', or be {examples(table.names('value'))}."
        raise table.role_error(cause, group, "annotation")


def by_group(table: Table, values: pd.DataFrame, merge: str) -> pd.DataFrame:
    """Spread rows of gene, group and value into a column for each group."""
    groups = table.text(table.column("group"))
    merged = values.iloc[:, 0].groupby([values.index, groups]).agg(merge).unstack()
    return merged.reindex(index=values.index.unique(), columns=pd.unique(groups))


def to_matrix(table: Table, noun: str, merge: str) -> Matrix:
    """Convert a table whose columns have their roles to a Matrix.

    `noun` says what a column is, and `merge` ("mean" or "max") how the rows of one gene are
    combined.
    """
    values, notices = read_values(table, noun)
    if "group" in table.roles:
        notices.append(f"'{values.columns[0]}' is the level in each '{table.names('group')[0]}'.")
        values = by_group(table, values, merge)
    if len(values.index.array.unique()) < len(values):  # `has_duplicates` would leave Arrow
        repeated = values.index[values.index.duplicated()].unique()
        notices.append(
            f"several rows for {counted(len(repeated), 'gene')} ({examples(repeated)}) are merged"
            f" by their {'largest value' if merge == 'max' else merge}."
        )
        values = values.groupby(level=0, sort=False).agg(merge)
    return checked_matrix(table, values, notices)


def checked_matrix(table: Table, values: pd.DataFrame, notices: list[str]) -> Matrix:
    """Build the Matrix, adding a notice if a spreadsheet has turned gene ids into dates."""
    hyphenated = values.index[values.index.str.contains("-", regex=False)]
    if dates := [gene for gene in hyphenated if _DATE.fullmatch(gene)]:
        notices.append(
            f"a spreadsheet seems to have turned {counted(len(dates), 'gene id')} into dates:"
            f" {examples(dates, 30)}."
        )
    notices = [f"{table.source.short_name}: {notice}" for notice in notices]
    return Matrix(table.source.name, values, (*table.notices, *notices))
