"""This is the one reader for tables: CSV, TSV, xlsx, Parquet, or a DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, counted, examples
from ..intervals.windows import MAX_POSITION
from ..source import Source
from .cells import (
    CHROMOSOME_HEADERS,
    COMMA_THOUSANDS,
    GROUPED,
    POINT_THOUSANDS,
    SUMMARY,
    cell_text,
    fold,
    matching,
    names_ids,
    parse_numbers,
)
from .delimited import split_table
from .spreadsheets import PARQUET, WORKBOOK, parquet_frame, sheet_text

_AMBIGUOUS = "could be thousands or a decimal. Save the numbers without thousands separators."


@dataclass(frozen=True)
class Table:
    """A Table holds cells as they were written, with the line of each row for messages."""

    source: Source
    header: list[str]
    header_line: int
    frame: pd.DataFrame
    lines: np.ndarray
    notices: tuple[str, ...] = ()

    @cached_property
    def cells(self) -> np.ndarray:
        return np.asarray(self.frame, dtype=object)

    def find(self, *names: str) -> int | None:
        """Return the column with the first of these names, whatever its case and punctuation."""
        folded = [fold(name) for name in self.header]
        for name in map(fold, names):
            if name in folded:
                column = folded.index(name)
                if name and folded.count(name) > 1:
                    cause = f"the column '{self.header[column]}' occurs twice."
                    raise self.source.error(cause, self.header_line)
                return column
        return None

    def require(self, *names: str) -> int:
        """Return the column as `find` does, but raise if there is none."""
        column = self.find(*names)
        if column is None:
            cause = f"no column is called '{names[0]}'. There are: {examples(self.header, 8)}"
            raise self.source.error(cause, self.header_line)
        return column

    def with_header_as_row(self) -> "Table":
        """Return a copy whose first row is the header, for a file that turns out to have none."""
        frame = pd.DataFrame(np.vstack([np.array(self.header, dtype=object), self.cells]))
        return replace(self, frame=frame, lines=np.append(self.header_line, self.lines))

    def noting(self, notice: str) -> "Table":
        """Return a copy with one more notice."""
        return replace(self, notices=(*self.notices, f"{self.source.short_name}: {notice}"))

    def text(self, column: int, allow_empty: bool = False) -> np.ndarray:
        """Return a column as strings. An empty cell is an error unless it is allowed."""
        cells = self.frame.iloc[:, column]
        if cells.dtype == object:  # it may hold lists, which cannot be factorized
            cells = cells.map(cell_text)
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        values = np.array([cell_text(cell) for cell in distinct.tolist()], dtype=object)[codes]
        if not allow_empty:
            self.refuse(values == "", f"the column '{self.header[column]}' is empty.")
        return values

    def is_words(self, column: int, rows: int | None = 200) -> bool:
        """Tell whether the first rows of a column hold more words than numbers."""
        values, is_word = parse_numbers(self.frame.iloc[:rows, column].astype("str"))
        return is_word.sum() > np.count_nonzero(~np.isnan(values))

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Return row × column floats. A missing value is NaN, and any other text is an error."""
        values = np.empty((len(self.lines), len(columns)))
        text_columns: dict[int, pd.Series] = {}
        with_comma: dict[int, pd.Series] = {}
        for i, column in enumerate(columns):
            cells = self.frame.iloc[:, column]
            if cells.dtype.kind in "biuf":
                values[:, i] = cells.to_numpy(float, na_value=np.nan)
                continue
            words = cells.astype("str")
            text_columns[column] = words
            values[:, i], is_word = parse_numbers(words)
            if is_word.any():
                if GROUPED.fullmatch(words.iloc[is_word.argmax()].strip()):
                    cause = "has thousands separators. Save the numbers without them."
                else:
                    cause = "is not a number."
                raise self._cell_error(column, is_word, cause)
            has_comma = words.str.contains(",", regex=False)
            if has_comma.any():
                with_comma[column] = has_comma
        if with_comma:
            # Commas are decimal if one cannot be for thousands, and then it is points that may be.
            commas_are_decimal = any(
                not matching(text_columns[column][has_comma], COMMA_THOUSANDS).all()
                for column, has_comma in with_comma.items()
            )
            ambiguous = POINT_THOUSANDS if commas_are_decimal else COMMA_THOUSANDS
            self._refuse_ambiguous(list(text_columns), ambiguous)
        return values

    def positions(self, columns: Sequence[int]) -> np.ndarray:
        """Return row × column whole numbers from 0. Anything else is an error."""
        values = self.numbers(columns)
        texts = [column for column in columns if self.frame.dtypes.iloc[column].kind == "O"]
        self._refuse_ambiguous(texts, POINT_THOUSANDS)
        is_valid = (values == np.floor(values)) & (values >= 0) & (values < MAX_POSITION)
        for column, is_valid_row in zip(columns, is_valid.T, strict=True):
            if not is_valid_row.all():
                raise self._cell_error(column, ~is_valid_row, "is not a whole number from 0.")
        return values.astype(np.int64)

    def refuse(self, faulty: np.ndarray | np.bool, cause: str) -> None:
        """Raise for the first row that is marked as faulty, if there is one."""
        if faulty.any():
            raise self.source.error(cause, self.lines[faulty.argmax()])

    def _refuse_ambiguous(self, columns: Sequence[int], pattern: str) -> None:
        """Raise for a cell that matches `pattern`, and so could be thousands or a decimal."""
        for column in columns:
            faulty = matching(self.frame.iloc[:, column], pattern)
            if faulty.any():
                raise self._cell_error(column, faulty, _AMBIGUOUS)

    def _cell_error(self, column: int, faulty: np.ndarray, cause: str) -> InputError:
        """Return an error that quotes the first faulty cell of a column."""
        row = int(faulty.argmax())
        cell = str(self.frame.iloc[row, column])[:60]
        cause = f"'{cell}' in the column '{self.header[column]}' {cause}"
        return self.source.error(cause, self.lines[row])


def read_table(source: Source, may_lack_header: bool = False) -> Table:
    """Read a table, leaving out its title, its row numbers and its rows of totals."""
    table = _without_totals(_without_row_numbers(_read_whole_table(source)))
    if not len(table.lines) and not may_lack_header:
        raise source.error("the table has a header but no rows.")
    return table


def _read_whole_table(source: Source) -> Table:
    if source.path is None:
        return _from_frame(source, source.value)
    head = source.head()
    sheet = None
    with source.named():
        if head == PARQUET:
            return _from_frame(source, parquet_frame(source.data()))
        if head == WORKBOOK:  # a sheet of notes in one column cannot be the table
            text, sheet = sheet_text(source.data(), min_columns=2)
        else:
            text = source.text()
    (header_line, header), frame, lines, has_title = split_table(source, text)
    table = Table(source, header, header_line, frame, lines)
    if sheet:
        table = table.noting(f"the sheet '{sheet}' is read.")
    if has_title:
        table = table.noting(f"the header is on line {header_line}.")
    return table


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
