"""This is the one reader for tables: CSV, TSV, xlsx, Parquet, or a DataFrame."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import counted, examples
from ..limits import check_cells
from ..source import Source
from .cells import CHROMOSOME_HEADERS, SUMMARY, cell_text, fold, matching, names_ids, parse_number
from .columns import Table
from .delimited import Row, find_delimiter, has_number, is_row, split_rows, split_table
from .programs import STAR_HEADER, STAR_START
from .spreadsheets import WORKBOOK, sheet_cells

_already_read: ContextVar[dict[Source, Table]] = ContextVar("already_read")


@contextmanager
def reading_tables_once() -> Iterator[None]:
    """Hold each table that `read_table` reads within this block, in case it is asked for again."""
    token = _already_read.set({})
    try:
        yield
    finally:
        _already_read.reset(token)


def read_table(source: Source, has_positions: bool = False) -> Table:
    """Read a table. Of a file, leave out the title, the row numbers and the rows of totals."""
    already_read = _already_read.get({})
    if source not in already_read:
        table = settle_header(_without_empty_columns(read_cells(source)), has_positions)
        if source.path:
            table = _without_totals(_without_row_numbers(table))
        if not len(table.lines):
            raise source.error("the table has a header but no rows.")
        already_read[source] = table
    return already_read[source]


def read_cells(source: Source) -> Table:
    """Read every cell below any title, with the first row as the header."""
    if source.path is None or source.holds_frame:
        return _from_frame(source, source.frame())
    with source.named():
        if source.head() == WORKBOOK:  # a sheet of notes in one column cannot be the table
            rows, sheet = sheet_cells(source.data(), min_columns=2)
            table = table_of_rows(source, (row for row in enumerate(rows, 1) if is_row(row[1])))
            return table.noting(f"the sheet '{sheet}' is read.") if sheet else table
        text = source.text()
        delimiter = find_delimiter(text)
        check_cells(text.count(delimiter) + text.count("\n"))
    return table_of_rows(source, split_rows(source, text, delimiter))


def table_of_rows(source: Source, rows: Iterator[Row]) -> Table:
    (header_line, header), frame, lines, has_title = split_table(source, rows)
    table = Table(source, header, header_line, frame, lines)
    return table.noting(f"the header is on line {header_line}.") if has_title else table


def _from_frame(source: Source, value: Any) -> Table:
    """Make a Table of anything that pandas takes. An index of ids becomes the first column."""
    try:
        frame = pd.DataFrame(value)
        first_column = frame.iloc[:, 0]
    except (ValueError, TypeError, IndexError) as error:
        raise source.error("expected a path or a DataFrame.") from error
    if isinstance(value, list | tuple) and frame.shape[1] == 2 and not isinstance(value[0], dict):
        frame.columns = ["gene", "cell_type"]
    # Whole numbers in the index may be row numbers, or ids such as Entrez's.
    starts_with_ids = not pd.api.types.is_numeric_dtype(first_column) or _is_key(
        str(first_column.name)
    )
    is_numbered = starts_with_ids and pd.api.types.is_integer_dtype(frame.index)
    if frame.index.name is not None or not is_numbered:
        frame = frame.reset_index(allow_duplicates=True)
    header = [cell_text(name) for name in frame.columns]
    return Table(source, header, 0, frame, np.arange(1, len(frame) + 1))


def _is_key(header: str) -> bool:
    """Tell whether this header names a column of ids or of chromosomes."""
    return names_ids(header) or fold(header) in CHROMOSOME_HEADERS


def settle_header(table: Table, has_positions: bool) -> Table:
    """Return the table with its first row among the others, unless that row names the columns.

    `has_positions` says that rows without a header go on with positions after the first cell.
    """
    if not table.header_line or _has_header(table, has_positions):
        return table
    is_star = table.header[0] == STAR_START and len(table.header) == len(STAR_HEADER)
    table = table.without_header()
    return replace(table, header=STAR_HEADER) if is_star else table


def _has_header(table: Table, has_positions: bool) -> bool:
    """Tell whether the first row names the columns. Raise where only the user can tell."""
    if "header" in table.source.corrections:
        return table.source.corrections["header"]
    if has_positions:
        return not has_number(table.header[1:3])
    first, *others = names = table.header
    if not first or not len(table.lines) or names == list(map(str, range(len(names)))):
        return True
    numbers = []
    for column, name in enumerate(others, 1):
        if name and not table.is_words(column):
            if parse_number(name) is None:
                return True  # a word stands above numbers
            numbers.append(name)
    shapes = {_shape(name) for name in table.text(0, allow_empty=True)[:200]}
    if re.fullmatch(SUMMARY, first) or ("0" in _shape(first) and _shape(first) in shapes):
        return False
    if table.has_known_name:
        return True
    if not numbers:  # among words, one that comes again below is a label
        return not any(name in table.text(i, True) for i, name in enumerate(others, 1) if name)
    if len(numbers) == 1 or len(set(numbers)) < len(numbers):
        return False
    if len(numbers) > 2 and numbers in [[str(i + n) for i in range(len(numbers))] for n in (0, 1)]:
        return True
    setting = table.correction("header = true")
    cause = f"the row '{examples(names, 4)}' could be the header or a gene. To say which, {setting}"
    raise table.source.error(cause, table.header_line)


def _shape(name: str) -> str:
    """Return what ids of one kind share, such as ENSG0 for ENSG00000141510."""
    return re.sub(r"\d+", "0", name)


def _without_empty_columns(table: Table) -> Table:
    if not table.header_line or all(table.header):
        return table
    kept = [i for i, name in enumerate(table.header) if name or table.text(i, True).any()]
    return replace(table, header=[table.header[i] for i in kept], frame=table.frame.iloc[:, kept])


def _without_row_numbers(table: Table) -> Table:
    """Drop row numbers, which R and pandas write by default in a first column without a name."""
    if len(table.header) < 3 or table.header[0] or not len(table.lines):
        return table
    is_numbered = matching(table.frame.iloc[:, 0], r"\d+").all()
    if not (is_numbered and (_is_key(table.header[1]) or table.is_words(1))):
        return table
    table = replace(table, header=table.header[1:], frame=table.frame.iloc[:, 1:])
    return table.noting("the first column is taken as row numbers.")


def _without_totals(table: Table) -> Table:
    """Drop summary rows such as "Total", unless every column holds words."""
    is_total = matching(table.frame.iloc[:, 0], SUMMARY)
    if not is_total.any() or all(map(table.is_words, range(len(table.header)))):
        return table
    names = examples(table.text(0, allow_empty=True)[is_total])
    table = replace(table, frame=table.frame.loc[~is_total], lines=table.lines[~is_total])
    return table.noting(f"left out {counted(int(is_total.sum()), 'summary row')} ({names}).")
