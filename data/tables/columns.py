"""A Table holds the cells of a file or a DataFrame, and checks them as they are asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ..errors import InputError, examples
from ..export.text import unguard
from ..intervals.windows import MAX_POSITION
from ..source import Source
from .cells import (
    COMMA_THOUSANDS,
    GROUPED,
    POINT_THOUSANDS,
    cell_text,
    fold,
    matching,
    parse_numbers,
)
from .programs import GROUP_OR_SAMPLE, HEADERS

Kind = Literal["matrix", "pairs", "markers", "differential", "list"]
TESTS = frozenset({"fold_change", "p_value", "adjusted_p"})  # the roles of a test's results
_AMBIGUOUS = "could be thousands or a decimal. Save the numbers without thousands separators."


@dataclass(frozen=True)
class Table:
    """A Table holds cells as they were written, with the line of each row for messages.

    A DataFrame has the `header_line` 0. The last three fields are filled in by `with_roles`.
    """

    source: Source
    header: list[str]
    header_line: int
    frame: pd.DataFrame
    lines: np.ndarray
    notices: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    program: str = ""  # the one that wrote it, where that decides anything
    first_base: int = 0

    @property
    def kind(self) -> Kind:
        """Say what the table lists: values, genes with groups, a test's results, or only genes."""
        if "value" in self.roles:
            return "matrix"
        is_tested = not TESTS.isdisjoint(self.roles)
        if "group" in self.roles:
            return "markers" if is_tested else "pairs"
        return "differential" if is_tested else "list"

    @property
    def has_known_name(self) -> bool:
        """Tell whether a cell of the header is a usual name for a column."""
        known = "|".join([*HEADERS.values(), GROUP_OR_SAMPLE, r"column\d+"])
        return any(
            re.fullmatch(known, fold(name)) or re.search(r"(?i)[\W_](id|name|symbol)$", name)
            for name in self.header
        )

    def columns(self, *roles: str) -> list[int]:
        """List the columns that have any of these roles."""
        return [column for column, role in enumerate(self.roles) if role in roles]

    def names(self, *roles: str) -> list[str]:
        """List the headers of the columns that have any of these roles."""
        return [self.header[column] for column in self.columns(*roles)]

    def column(self, role: str) -> int:
        """Return the one column that has this role, and raise if there are none or several."""
        if self.roles.count(role) > 1:
            cause = f"several columns have the role '{role}': {examples(self.names(role))}."
            raise self.role_error(cause, self.names(role)[-1], "statistic")
        if role not in self.roles:
            raise self.role_error(f"no column has the role '{role}'.", "NAME", role)
        return self.roles.index(role)

    def role_error(self, cause: str, name: str, role: str) -> InputError:
        """Return an error that ends in how to set a column's role."""
        setting = self.correction(f'roles = {{ "{name}" = "{role}" }}')
        return self.source.error(f"{cause} To set a column's role, {setting}", self.header_line)

    def correction(self, setting: str) -> str:
        """Say where a correction is made, as the end of a sentence."""
        file = f'"{self.source.short_name}"' if self.source.path else "…"
        return f"use the Inputs panel, or give the input as {{ file = {file}, {setting} }}."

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
        first_row = pd.DataFrame([self.header], columns=self.frame.columns, dtype="str")
        frame = pd.concat([first_row, self.frame], ignore_index=True)
        return replace(self, frame=frame, lines=np.append(self.header_line, self.lines))

    def without_header(self) -> "Table":
        """Return a copy whose header is its first row, and whose columns go by their numbers."""
        header = [f"column_{column + 1}" for column in range(len(self.header))]
        table = replace(self.with_header_as_row(), header=header)
        return table.noting("there is no header, so the columns go by their numbers.")

    def noting(self, notice: str) -> "Table":
        """Return a copy with one more notice."""
        return replace(self, notices=(*self.notices, f"{self.source.short_name}: {notice}"))

    def text(self, column: int, allow_empty: bool = False) -> np.ndarray:
        """Return a column as strings. An empty cell is an error unless it is allowed."""
        # Equal cells share one string, which saves memory in a column of chromosomes or groups.
        codes, distinct = self.labels(column, allow_empty).factorize()
        return distinct.to_numpy(object)[codes]

    def labels(self, column: int, allow_empty: bool = False) -> pd.Index:
        """Return what `text` does, as an index that needs no Python object for each cell."""
        cells = self.frame.iloc[:, column]
        if isinstance(cells.dtype, pd.StringDtype):
            labels = pd.Index(cells.str.strip().fillna("").array, dtype="str")
            if labels.str.startswith("'").any():
                labels = labels.map(unguard)
        elif cells.dtype == object:  # it may hold lists, which cannot be factorized
            labels = pd.Index(list(map(cell_text, cells)), dtype="str")
        else:
            codes, distinct = pd.factorize(cells, use_na_sentinel=False)
            labels = pd.Index(list(map(cell_text, distinct.tolist())), dtype="str")[codes]
        if not allow_empty:
            self.refuse(labels == "", f"the column '{self.header[column]}' is empty.")
        return labels

    def parsed(self, column: int, rows: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers in these rows of a column, and which of the cells are no number."""
        cells = self.frame.iloc[:, column].array[rows]
        if cells.dtype.kind in "biuf":
            return cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), bool)
        return parse_numbers(self.frame.iloc[rows, column].astype("str"))

    def is_distinct(self, column: int) -> bool:
        """Tell whether no two cells of a column are the same."""
        return self.frame.iloc[:, column].astype("str").is_unique

    def is_words(self, column: int, rows: int | None = 200) -> bool:
        """Tell whether the first rows of a column hold more words than numbers."""
        values, is_word = self.parsed(column, slice(rows))
        return is_word.sum() > np.count_nonzero(~np.isnan(values))

    def has_text(self, column: int) -> bool:
        """Tell whether any cell of a column is no number."""
        return bool(self.parsed(column)[1].any())

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Return row × column floats. A missing value is NaN, and any other text is an error."""
        values = np.empty((len(self.lines), len(columns)), order="F")  # as a DataFrame has them
        text_columns: dict[int, pd.Series] = {}
        with_comma: dict[int, np.ndarray] = {}
        for i, column in enumerate(columns):
            cells = self.frame.iloc[:, column]
            if cells.dtype.kind in "biuf":
                values[:, i] = cells.to_numpy(float, na_value=np.nan)
                continue
            words = text_columns[column] = cells.astype("str")
            values[:, i], is_word = parse_numbers(words)
            if is_word.any():
                if GROUPED.fullmatch(words.iloc[is_word.argmax()].strip()):
                    cause = "has thousands separators. Save the numbers without them."
                else:
                    cause = "is not a number."
                    if self.roles and self.roles[column] == "value" and self.is_words(column):
                        cause += " Remove any units, or set the column's role under `roles`."
                self.refuse_cells(column, is_word, cause)
            has_comma = matching(words, ".*,.*")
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
            self.refuse_cells(column, ~is_valid_row, "is not a whole number from 0.")
        return values.astype(np.int64)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's start and end, 0-based and half-open."""
        start_column, end_column = self.column("start"), self.column("end")
        start, end = (self.positions([column])[:, 0] for column in (start_column, end_column))
        start -= self.first_base
        self.refuse_cells(
            start_column, start < 0, "is no position, since this table counts from 1."
        )
        self.refuse_cells(end_column, end < start, "is before the start.")
        return start, end

    def refuse(self, faulty: np.ndarray | np.bool, cause: str) -> None:
        """Raise for the first row that is marked as faulty, if there is one."""
        if faulty.any():
            raise self.source.error(cause, self.lines[faulty.argmax()])

    def _refuse_ambiguous(self, columns: Sequence[int], pattern: str) -> None:
        """Raise for a cell that matches `pattern`, and so could be thousands or a decimal."""
        for column in columns:
            self.refuse_cells(column, matching(self.frame.iloc[:, column], pattern), _AMBIGUOUS)

    def refuse_cells(self, column: int, faulty: np.ndarray, cause: str) -> None:
        """Raise an error that quotes the first faulty cell of a column, if there is one."""
        if faulty.any():
            cell = str(self.frame.iloc[faulty.argmax(), column])[:60]
            self.refuse(faulty, f"'{cell}' in the column '{self.header[column]}' {cause}")
