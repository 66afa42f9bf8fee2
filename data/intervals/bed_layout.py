"""This module tells which column of a BED-like file holds what, by its header or its first rows."""

import csv
import re
from typing import NamedTuple

import numpy as np

from ..source import Source
from ..tables.cells import CHROMOSOME_HEADERS, COMMA_THOUSANDS, POINT_THOUSANDS, fold, parse_number

NO_ROW = re.compile(r"^(?:#.*|(?:track|browser)(?:[ \t].*)?|[ \t,;]*)$", re.MULTILINE)
_DELIMITERS = "\t;, "
_SAMPLE_ROWS = 1000
_HEADER_ROWS = 100
# These are columns of narrowPeak, counted from 0.
_SIGNAL_VALUE = 6
_SUMMIT = 9
# `_row_score` gives these, from the least to the most like a row of BED.
_TOO_FEW_FIELDS, _NO_POSITION, _HAS_POSITION = range(3)
_HEADERS = {
    "chrom": (*CHROMOSOME_HEADERS, "chromosomescaffoldname"),
    "start": ("start", "chromstart", "begin", "txstart", "genestartbp", "startposition"),
    "end": ("end", "chromend", "stop", "txend", "geneendbp", "endposition"),
    "name": (
        "name",
        "id",
        "locus",
        "peakid",
        "geneid",
        "genestableid",
        "gene",
        "genename",
        "symbol",
    ),
    "strand": ("strand",),
    "value": ("signalvalue", "signal", "value"),
    "summit": ("summit", "peak"),
}
_DETAILS = ("name", "strand", "value", "summit")
_LENGTHS = ("width", "length")


class Layout(NamedTuple):
    """A Layout says which column holds what, and how positions and numbers are written."""

    delimiter: str
    chrom: int = 0
    start: int = 1
    end: int = 2
    name: int | None = None
    strand: int | None = None
    value: int | None = None  # without one, each interval counts as 1
    summit: int | None = None
    first_base: int = 0
    decimal_point: str = "."
    header: tuple[str, ...] = ()  # folded


def split_row(row: str, delimiter: str) -> list[str]:
    row = row.strip(" ")[:100_000]  # the csv module refuses a longer cell
    reader = csv.reader([row], delimiter=delimiter, skipinitialspace=True)
    return [field.strip() for field in next(reader, [])]


def as_float(text: str) -> float:
    """Return the number that text plainly writes, or NaN for anything else."""
    try:
        return float(text) if text.isascii() and "_" not in text else np.nan
    except ValueError:
        return np.nan


def find_layout(source: Source, line: int, text: str) -> tuple[Layout, str] | None:
    """Work out the layout from a block of text that starts at `line`.

    Returns the layout, and the text with its title and header as blank lines; or None if the text
    has no row.
    """
    lines = text.split("\n", _SAMPLE_ROWS + _HEADER_ROWS)
    sample = lines[: _SAMPLE_ROWS + _HEADER_ROWS]
    header_index, delimiter, header = _find_header(source, sample)
    body_index = header_index + 1
    rows = [
        (number, row)
        for number, row in enumerate(sample[body_index:], line + body_index)
        if not NO_ROW.match(row)
    ]
    if not rows:
        return None
    first_line, first_row = rows[0]
    if not delimiter:
        delimiter = max(
            _DELIMITERS, key=lambda candidate: _row_score(split_row(first_row, candidate))
        )
    fields = [split_row(row, delimiter) for _, row in rows]
    if len(fields[0]) < 3:
        raise source.error("expected a chromosome, a start and an end, as in BED.", first_line)
    if not header and _looks_like_gff(fields[0]):
        raise source.error("seems to be GFF or GTF. Intervals are read from BED.", first_line)
    track_types = re.findall(r'(?m)^track\s.*\btype="?(\w+)', "\n".join(sample))
    kinds = {kind.lower() for kind in (*source.short_name.split(".")[1:], *track_types)}
    layout = _layout_by_position(kinds, fields, delimiter)
    if named_columns := _named_columns(header):
        layout = _layout_by_name(
            source, layout, header, fields[0], named_columns, line + header_index
        )
    for (number, _), row_fields in zip(rows, fields, strict=True):
        for column in (layout.start, layout.end):
            if column < len(row_fields) and re.fullmatch(POINT_THOUSANDS, row_fields[column]):
                cause = f"'{row_fields[column]}' could be thousands or a decimal."
                raise source.error(cause, number)
    values = _cells_of(fields, layout.value)
    if any("," in word and not re.fullmatch(COMMA_THOUSANDS, word) for word in values):
        layout = layout._replace(decimal_point=",")
    return layout, "\n".join([""] * body_index + lines[body_index:])


def _looks_like_gff(fields: list[str]) -> bool:
    return len(fields) > 8 and fields[3].isdecimal() and fields[6] in ("+", "-")


def _find_header(source: Source, lines: list[str]) -> tuple[int, str, list[str]]:
    """Return the header's index, delimiter and folded names. Without one, the index is -1."""
    for index, row in enumerate(lines[:_HEADER_ROWS]):
        is_comment = row.startswith("#")
        for delimiter in _DELIMITERS:
            fields = split_row(row.lstrip("#"), delimiter)
            names = [fold(field.partition("(cmd")[0]) for field in fields]
            if "abssummit" in names or names[3:5] == ["length", "pileup"]:
                raise source.error(
                    "is MACS's table, which counts from 1. Use its narrowPeak or broadPeak file."
                )
            if not is_comment and _row_score(fields) == _HAS_POSITION:
                return -1, "", []
            rows_below = (below for below in lines[index + 1 :] if not NO_ROW.match(below))
            next_row = next(rows_below, None)
            fits_next_row = next_row is None or delimiter in next_row
            is_plain_header = len(names) > 2 and "start" in names[1] and not is_comment
            if (_named_columns(names) or is_plain_header) and fits_next_row:
                return index, delimiter, names
    return -1, "", []


def _named_columns(header: list[str]) -> dict[str, int]:
    """Return the column of each role in a header. It is empty without chrom, start and end."""
    columns = {}
    for role, names in _HEADERS.items():
        for name in names:
            if name in header:
                columns[role] = header.index(name)
                break
    return columns if {"chrom", "start", "end"} <= columns.keys() else {}


def _row_score(fields: list[str]) -> int:
    """Score how much the fields look like a row of BED."""
    if len(fields) < 3:
        return _TOO_FEW_FIELDS
    if " " in fields[0] or (np.isnan(as_float(fields[1])) and np.isnan(as_float(fields[2]))):
        return _NO_POSITION
    return _HAS_POSITION


def _cells_of(rows: list[list[str]], column: int | None) -> list[str]:
    """Return a column's cells from the rows that are long enough to have it."""
    if column is None:
        return []
    return [row[column] for row in rows if column < len(row)]


def _layout_by_name(
    source: Source,
    guessed: Layout,
    header: list[str],
    row: list[str],
    named_columns: dict[str, int],
    line: int,
) -> Layout:
    """Correct a layout that was guessed by position, using the header and the first row."""
    is_bed = (named_columns["chrom"], named_columns["start"], named_columns["end"]) == (0, 1, 2)
    if len(row) == len(header) + 1 and row[-1] and np.isnan(as_float(row[named_columns["start"]])):
        header = ["", *header]  # R writes no name above its row names
        is_bed = False
        named_columns = _named_columns(header)
    if max(named_columns["chrom"], named_columns["start"], named_columns["end"]) >= len(row):
        raise source.error(f"the header has {len(header)} columns, the rows {len(row)}.", line)
    layout = guessed if is_bed else Layout(guessed.delimiter)
    # A role that was guessed by position gives way where the header says otherwise.
    taken = {
        *named_columns.values(),
        *(column for column, name in enumerate(header) if name in _LENGTHS),
    }
    overruled = {role: None for role in _DETAILS if getattr(layout, role) in taken}
    present = {role: column for role, column in named_columns.items() if column < len(row)}
    layout = layout._replace(**overruled)._replace(**present)
    # Bioconductor's ranges count from 1, as their widths show; so do HOMER's and BioMart's tables.
    length = as_float(row[layout.end]) - as_float(row[layout.start])
    widths = [as_float(word) for name, word in zip(header, row, strict=False) if name in _LENGTHS]
    is_from_one = widths == [length + 1] or header[0] == "peakid" or "genestartbp" in header
    return layout._replace(first_base=int(is_from_one), header=tuple(header))


def _layout_by_position(kinds: set[str], rows: list[list[str]], delimiter: str) -> Layout:
    """Guess the layout from the positions of the columns, as BED and its relatives have them.

    `kinds` are the suffixes of the file's name, and the type in a track line.
    """
    fields = rows[0]
    if len(fields) >= 4 and fields[0].isdecimal() and fields[1].startswith("chr"):
        # The first column is UCSC's bin, which moves the others one to the right.
        without_bin = _layout_by_position(kinds, [row[1:] for row in rows], delimiter)
        name = None if without_bin.name is None else without_bin.name + 1
        strand = None if without_bin.strand is None else without_bin.strand + 1
        return Layout(delimiter, 1, 2, 3, name, strand)
    width = len(fields)
    while width > 3 and not any(_cells_of(rows, width - 1)):
        width -= 1
    strand = _strand_column(rows, width)
    value = _value_column(kinds, rows, width)
    summit = _SUMMIT if width == _SUMMIT + 1 and value == _SIGNAL_VALUE else None
    name = 3 if width > 3 and strand != 3 else None
    return Layout(delimiter, 0, 1, 2, name, strand, value, summit)


def _strand_column(rows: list[list[str]], width: int) -> int | None:
    """Return the fourth or fifth column if it holds only + and -, and otherwise BED's sixth."""
    for column in (3, 4):
        if column < width and set(_cells_of(rows, column)) <= {"+", "-"}:
            return column
    return 5 if width > 5 else None


def _value_column(kinds: set[str], rows: list[list[str]], width: int) -> int | None:
    """Return the column that holds the signal, or None if the intervals have none."""
    fields = rows[0]
    if {"bedgraph", "bg", "bdg"} & kinds:
        return 3
    if {"narrowpeak", "broadpeak"} & kinds:
        return _SIGNAL_VALUE
    if width == 4:
        return 3 if _holds_signal(kinds, _cells_of(rows, 3)) else None
    if width not in (9, 10) or np.isnan([*map(as_float, fields[6:width])]).any():
        return None
    # BED9 has two positions and a colour where peaks have their three statistics.
    start, end, thick_start, thick_end = (as_float(fields[column]) for column in (1, 2, 6, 7))
    is_thick = start <= thick_start <= thick_end <= end and thick_start % 1 == thick_end % 1 == 0
    if is_thick or thick_start == thick_end == 0:
        return None
    return _SIGNAL_VALUE


def _holds_signal(kinds: set[str], words: list[str]) -> bool:
    """Tell whether the last of four columns holds values, as in bedGraph, and not names."""
    numbers = np.array([as_float(word.replace(",", ".")) for word in words])
    numbers = numbers[np.isfinite(numbers)]
    # Under the name of BED, whole numbers that all differ are taken as names.
    are_names = not (numbers % 1).any() and len(set(numbers)) == len(numbers) and 0 not in numbers
    if "bed" in kinds and are_names:
        return False
    n_words = sum(parse_number(word) is None for word in words)
    return len(numbers) >= max(n_words, 1)
