"""This module finds the table in text: its delimiter, its header and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa

from ..source import Source
from .cells import cell_text, names_ids, parse_number

Row = tuple[int, list[str]]  # the line number and the cells
_OPENING_ROWS = 200
_CELLS_PER_BATCH = 200_000
_PROSE = re.compile(r"##|#\s+\S+\s+\S")
# A row of intervals shows its delimiter, whatever its names and colours hold.
_INTERVAL = re.compile(r"^[^\s,;]+([\t;, ]) *\d+\1 *\d+\1.*")
_GEO_DETAILS = ("!Series_", "!Sample_", "!series_matrix_")


def split_table(source: Source, rows: Iterator[Row]) -> tuple[Row, pd.DataFrame, np.ndarray, bool]:
    """Split rows into a header and cells.

    Returns the header, the cells as text, each row's line, and whether a title was passed over.
    """
    opening = list(islice(rows, _OPENING_ROWS))
    if not opening:
        raise source.error("the table has no rows.")
    width = Counter(len(row) for _, row in opening[::-1]).most_common(1)[0][0]
    header_index = _find_header([row for _, row in opening], width)
    header_line, header = opening[header_index]
    body = opening[header_index + 1 :]
    if len(header) == width - 1:
        # R leaves the column of row names without a header; Excel may end only rows in a tab.
        is_padded = not any(row[-1].strip() for _, row in body)
        header = [*header, ""] if is_padded else ["", *header]
    elif len(header) > width and not _count_filled(header[width:]):
        header = header[:width]
    frame, lines = gather_columns(source, chain(body, rows), len(header))
    names = [cell_text(name).partition(" (cmd=")[0] for name in header]  # HOMER adds its command
    if names[0] == "#'chr'":  # deepTools puts its names in single quotes
        names = [name.strip("#'") for name in names]
    return (header_line, names), frame, lines, header_index > 0


def find_delimiter(text: str, candidates: str = "\t;, ") -> str:
    """Return the first candidate that most opening lines have outside quotes, or else a tab."""
    lines = (line for line in _lines(text) if line.strip() and not line.startswith(("#", "!")))
    lines = [re.sub(r'"[^"]*"', "_", line).strip(" \n") for line in islice(lines, _OPENING_ROWS)]
    lines = [_INTERVAL.sub(r"_\1_", line) for line in lines]
    for delimiter in candidates:
        if 2 * sum(delimiter in line for line in lines) > len(lines):
            return delimiter
    return "\t"


def split_rows(source: Source, text: str, delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """Yield each row with its line number, skipping blank rows and comments."""
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    line = first_line
    unclosed = "a quote opens here and is not closed."
    try:
        for row in reader:
            # A quote that is never closed takes in the rows below as part of one cell.
            if reader.line_num + first_line - 1 > line and any(
                "\n" in cell and cell.count(delimiter) >= len(row) - 1 for cell in row
            ):
                raise source.error(unclosed, line)
            if is_row(row):
                yield line, row
            line = reader.line_num + first_line
    except csv.Error as error:
        is_open = reader.line_num + first_line - 1 > line
        raise source.error(unclosed if is_open else f"is not a table ({error}).", line) from error


def is_row(cells: list[str]) -> bool:
    """Tell a row from a blank line or a comment."""
    if not any(map(str.strip, cells)) or cells[0].startswith(_GEO_DETAILS):
        return False
    # A comment has words in one cell only; a header such as "#gene  ADL" has more.
    return not cells[0].startswith("#") or _count_filled(cells) > 1


def _lines(text: str) -> Iterator[str]:
    """Yield the lines with their endings, one at a time."""
    return (match[0] for match in re.finditer(r".+\n?|\n", text))


def _find_header(rows: list[list[str]], width: int) -> int:
    """Return the index of the header, which may have titles and notes above it."""
    has_numbers = has_number(rows[-1])
    for i, (row, below) in enumerate(zip(rows, [*rows[1:], []], strict=True)):
        # Export details and names of groups of columns stand above a fuller row of words.
        is_above_header = (
            has_numbers and _count_filled(row) < _count_filled(below) and not _has_value(below)
        )
        if _PROSE.match(row[0]):
            continue
        if len(row) > 2 and all(has_number([cell]) for cell in row[1:3]):
            return i  # no title has numbers there, however short the row is
        if _fills_width(row, width) and not is_above_header:
            return i
        # R names one column of values with one word, which looks like a title.
        is_above_values = len(below) == 2 and has_number(below[1:]) and not names_ids(below[0])
        if width == 2 and len(row) == 1 and is_above_values and " " not in row[0]:
            return i
    return 0


def _fills_width(row: list[str], width: int) -> bool:
    """Tell whether a row spans the table. A title, padded with empty cells, does not."""
    if width <= 2:
        return len(row) >= width and bool(row[width - 1].strip())
    return len(row) >= width - 1 and _count_filled(row) >= 2 and 2 * _count_filled(row) >= width


def _has_value(row: list[str]) -> bool:
    """Tell whether a cell holds a number, a truth value or a word for a missing value."""
    return any(parse_number(cell) is not None for cell in row if cell.strip())


def has_number(row: list[str]) -> bool:
    """Tell whether a cell reads as a finite number."""
    return any(np.isfinite(number) for number in map(parse_number, row) if number is not None)


def _count_filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def gather_columns(
    source: Source, rows: Iterable[Row], width: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Gather the rows into columns of text, and return them with each row's line number.

    Cells move to Arrow in batches, where each takes a fifth of the room of a Python string.
    """
    batches, cells, lines = [], [], []
    batch_size = max(_CELLS_PER_BATCH, 1000 * width)
    for line, row in rows:
        if len(row) != width:
            if row[0].startswith("#"):
                continue
            if len(row) < width or _count_filled(row[width:]):
                cause = f"this row has {len(row)} columns, but the table has {width}."
                raise source.error(cause, line)
        cells += row[:width]
        lines.append(line)
        if len(cells) > batch_size:
            batches.append(_split_by_column(cells, width))
            cells = []
    batches.append(_split_by_column(cells, width))
    columns = [pa.chunked_array(parts) for parts in zip(*batches, strict=True)]
    frame = pd.DataFrame({i: pd.array(column, dtype="str") for i, column in enumerate(columns)})
    return frame, np.array(lines, int)


def _split_by_column(cells: list[str], width: int) -> list[pa.Array]:
    """Split cells that are listed row after row into one array for each column."""
    flat = pa.array(cells, pa.large_string())
    return [flat.take(np.arange(column, len(cells), width)) for column in range(width)]
