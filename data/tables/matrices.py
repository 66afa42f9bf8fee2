"""This module reads tables of numbers with a row for each gene."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import counted, examples, unknown_name
from ..source import Source
from .cells import names_ids, parse_number
from .table import Table, read_table

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(rf"\d{{1,2}}-({_MONTHS})|({_MONTHS})-\d\d|\d{{4}}-\d\d-\d\d.*", re.IGNORECASE)
_REMARK = re.compile("(description|remark|comment|note)s?", re.IGNORECASE)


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
    return to_matrix(read_table(source), noun, "mean")


def check_ids_come_first(table: Table) -> None:
    """Refuse a table that starts with a column of numbers and has its ids further right."""
    ids = [name for name in table.header if names_ids(name)]
    if ids and table.header[0] not in ("", ids[0]) and not table.is_words(0):
        cause = f"the first column must hold the genes. Move '{ids[0]}' there."
        raise table.source.error(cause, table.header_line)


def to_matrix(table: Table, noun: str, merge: str) -> Matrix:
    """Convert a table with genes in its first column to a Matrix.

    `noun` says what a column is, and `merge` ("mean" or "max") how the rows of one gene are
    combined.
    """
    check_ids_come_first(table)
    source = table.source
    remarks, value_columns = [], []
    for column, name in enumerate(table.header[1:], 1):
        if names_ids(name) or _REMARK.fullmatch(name):
            remarks.append(name)
        else:
            value_columns.append(column)
    columns = pd.Index([table.header[column] for column in value_columns])
    if columns.empty:
        raise source.error(
            f"expected genes in the first column and {noun}s in the others, but found no"
            f" {noun}. Columns are separated by tabs, commas or semicolons.",
            table.header_line,
        )
    header_is_numeric = all(parse_number(name) is not None for name in columns)
    if header_is_numeric and (columns.has_duplicates or columns.str.contains(r"^-|[.,]\d\d").any()):
        raise source.error(f"the first row should name the {noun}s.", table.header_line)
    if "" in columns:
        raise source.error(f"a {noun} has no name in the header.", table.header_line)
    if columns.has_duplicates:
        name = columns[columns.duplicated()][0]
        raise source.error(f"a {noun} '{name}' occurs twice in the header.", table.header_line)
    numbers = table.numbers(value_columns)
    table.refuse(
        np.isinf(numbers).any(axis=1), "a value is infinite. Leave it empty if it is unknown."
    )
    values = pd.DataFrame(numbers, index=table.text(0), columns=columns)
    notices = []
    if remarks:
        notices.append(f"not taken as {noun}s: {examples(remarks)}.")
    if values.index.has_duplicates:
        repeated = values.index[values.index.duplicated()].unique()
        notices.append(
            f"several rows for {counted(len(repeated), 'gene')} ({examples(repeated)}) are merged"
            f" by their {'largest value' if merge == 'max' else merge}."
        )
        values = values.groupby(level=0, sort=False).agg(merge)
    return checked_matrix(table, values, notices)


def checked_matrix(table: Table, values: pd.DataFrame, notices: list[str]) -> Matrix:
    """Build the Matrix, adding a notice if a spreadsheet has turned gene ids into dates."""
    if dates := [gene for gene in values.index.tolist() if _DATE.fullmatch(gene)]:
        notices.append(
            f"a spreadsheet seems to have turned {counted(len(dates), 'gene id')} into dates:"
            f" {examples(dates, 30)}."
        )
    notices = [f"{table.source.short_name}: {notice}" for notice in notices]
    return Matrix(table.source.name, values, (*table.notices, *notices))
