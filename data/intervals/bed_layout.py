"""Which column of a BED-like file holds what: told by its header, or else by its first rows."""

import csv
import re
from typing import NamedTuple

import numpy as np

from ..source import Source
from ..tables.cells import CHROMOSOME_HEADERS, COMMA_THOUSANDS, POINT_THOUSANDS, fold, parse_number

NO_ROW = re.compile(r"^(?:#.*|(?:track|browser)(?:[ \t].*)?|[ \t,;]*)$", re.MULTILINE)
_SAMPLE_ROWS, _HEADER_ROWS = 1000, 100
_SIGNAL_VALUE, _SUMMIT = 6, 9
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
_DETAILS, _LENGTHS = ("name", "strand", "value", "summit"), ("width", "length")


class Layout(NamedTuple):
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
    return [
        f.strip() for f in next(csv.reader([row], delimiter=delimiter, skipinitialspace=True), [])
    ]


def as_float(text: str) -> float:
    try:
        return float(text) if text.isascii() and "_" not in text else np.nan
    except ValueError:
        return np.nan


def find_layout(source: Source, line: int, text: str) -> tuple[Layout, str] | None:
    """Also the text, where a title and a header are blank lines. None if it has no row."""
    lines = text.split("\n", _SAMPLE_ROWS + _HEADER_ROWS)
    sample = lines[: _SAMPLE_ROWS + _HEADER_ROWS]
    at, delimiter, header = _header(source, sample)
    rows = [
        (n, row) for n, row in enumerate(sample, line) if n - line > at and not NO_ROW.match(row)
    ]
    if not rows:
        return None
    delimiter = delimiter or max("\t;, ", key=lambda each: _merit(split_row(rows[0][1], each)))
    fields = [split_row(row, delimiter) for _, row in rows]
    if len(fields[0]) < 3:
        raise source.error("expected a chromosome, a start and an end, as in BED.", rows[0][0])
    if (
        len(fields[0]) > 8
        and fields[0][3].isdecimal()
        and fields[0][6] in ("+", "-")
        and not header
    ):
        raise source.error("seems to be GFF or GTF. Intervals are read from BED.", rows[0][0])
    stated = re.findall(r'(?m)^track\s.*\btype="?(\w+)', "\n".join(sample))
    kinds = {kind.lower() for kind in (*source.short_name.split(".")[1:], *stated)}
    layout = _by_place(kinds, fields, delimiter)
    if named := _named(header):
        layout = _by_name(source, layout, header, fields[0], named, line + at)
    for (number, _), own in zip(rows, fields, strict=True):
        for word in own[layout.start : layout.start + 1] + own[layout.end : layout.end + 1]:
            if re.fullmatch(POINT_THOUSANDS, word):
                raise source.error(f"'{word}' could be thousands or a decimal.", number)
    values = _column(fields, layout.value)
    if any("," in word and not re.fullmatch(COMMA_THOUSANDS, word) for word in values):
        layout = layout._replace(decimal_point=",")
    return layout, "\n".join([""] * (at + 1) + lines[at + 1 :])


def _header(source: Source, lines: list[str]) -> tuple[int, str, list[str]]:
    """Its index, delimiter and folded names; -1 if a row of data comes first."""
    for at, row in enumerate(lines[:_HEADER_ROWS]):
        for delimiter in "\t;, ":
            fields = split_row(row.lstrip("#"), delimiter)
            names = [fold(field.partition("(cmd")[0]) for field in fields]
            if "abssummit" in names or names[3:5] == ["length", "pileup"]:
                raise source.error(
                    "is MACS's table, which counts from 1. Use its narrowPeak or broadPeak file."
                )
            below = next((each for each in lines[at + 1 :] if not NO_ROW.match(each)), delimiter)
            if not row.startswith("#") and _merit(fields) == 2:
                return -1, "", []
            is_plain = len(names) > 2 and "start" in names[1] and not row.startswith("#")
            if (_named(names) or is_plain) and delimiter in below:
                return at, delimiter, names
    return -1, "", []


def _named(header: list[str]) -> dict[str, int]:
    found = {
        role: next((header.index(name) for name in names if name in header), None)
        for role, names in _HEADERS.items()
    }
    named = {role: column for role, column in found.items() if column is not None}
    return named if {"chrom", "start", "end"} <= {*named} else {}


def _merit(fields: list[str]) -> int:
    """2 for a row with a position in it."""
    if len(fields) < 3:
        return 0
    return 1 + (" " not in fields[0] and not np.isnan([*map(as_float, fields[1:3])]).all())


def _column(rows: list[list[str]], column: int | None) -> list[str]:
    return [] if column is None else [row[column] for row in rows if column < len(row)]


def _by_name(
    source: Source,
    by_place: Layout,
    header: list[str],
    row: list[str],
    named: dict[str, int],
    line: int,
) -> Layout:
    is_bed = (named["chrom"], named["start"], named["end"]) == (0, 1, 2)
    if len(row) == len(header) + 1 and row[-1] and np.isnan(as_float(row[named["start"]])):
        header, is_bed = ["", *header], False  # R writes no name above its row names
        named = _named(header)
    if max(named["chrom"], named["start"], named["end"]) >= len(row):
        raise source.error(f"the header has {len(header)} columns, the rows {len(row)}.", line)
    layout = by_place if is_bed else Layout(by_place.delimiter)
    taken = {*named.values(), *(at for at, name in enumerate(header) if name in _LENGTHS)}
    layout = layout._replace(**{role: None for role in _DETAILS if getattr(layout, role) in taken})
    layout = layout._replace(**{role: at for role, at in named.items() if at < len(row)})
    # Bioconductor's ranges count from 1, as their widths show; so do HOMER's and BioMart's tables.
    length = as_float(row[layout.end]) - as_float(row[layout.start])
    widths = [as_float(word) for name, word in zip(header, row, strict=False) if name in _LENGTHS]
    is_from_one = widths == [length + 1] or header[0] == "peakid" or "genestartbp" in header
    return layout._replace(first_base=int(is_from_one), header=tuple(header))


def _by_place(kinds: set[str], rows: list[list[str]], delimiter: str) -> Layout:
    """`kinds` are the suffixes of the name, and the type in a track line."""
    fields = rows[0]
    if len(fields) >= 4 and fields[0].isdecimal() and fields[1].startswith("chr"):
        by_place = _by_place(kinds, [row[1:] for row in rows], delimiter)  # after UCSC's bin
        name, strand = (at and at + 1 for at in (by_place.name, by_place.strand))
        return Layout(delimiter, 1, 2, 3, name, strand)
    width = len(fields)
    while width > 3 and not any(_column(rows, width - 1)):
        width -= 1
    strands = (at for at in (3, 4) if at < width and {*_column(rows, at)} <= {"+", "-"})
    strand = next(strands, 5 if width > 5 else None)
    value = _value_column(kinds, rows, width)
    summit = _SUMMIT if width == _SUMMIT + 1 and value == _SIGNAL_VALUE else None
    name = 3 if width > 3 and strand != 3 else None
    return Layout(delimiter, 0, 1, 2, name, strand, value, summit)


def _value_column(kinds: set[str], rows: list[list[str]], width: int) -> int | None:
    fields = rows[0]
    if {"bedgraph", "bg", "bdg"} & kinds:
        return 3
    if {"narrowpeak", "broadpeak"} & kinds:
        return _SIGNAL_VALUE
    if width == 4:
        words = _column(rows, 3)
        numbers = np.array([as_float(word.replace(",", ".")) for word in words])
        numbers = numbers[np.isfinite(numbers)]
        # Under the name of BED, whole numbers that all differ are taken as names.
        are_names = not ((numbers % 1).any() or len({*numbers}) < len(numbers) or 0 in numbers)
        others = sum(parse_number(word) is None for word in words)
        return 3 if len(numbers) >= max(others, 1) and not ("bed" in kinds and are_names) else None
    if width not in (9, 10) or np.isnan([*map(as_float, fields[6:width])]).any():
        return None
    # BED9 has two positions and a colour where peaks have their three statistics.
    start, end, first, last = (as_float(fields[at]) for at in (1, 2, 6, 7))
    is_thick = start <= first <= last <= end and first % 1 == last % 1 == 0
    return None if is_thick or first == last == 0 else _SIGNAL_VALUE
