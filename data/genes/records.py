"""This module holds what the readers of gene models share: their records and their checks."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..intervals.windows import MAX_POSITION
from ..source import Source

Row = tuple[int, list[str]]  # the line number and the fields
STRANDS = ("+", "-")
NO_STRAND, NO_ID, NO_GENE = "no strand", "no id", "no gene"
_COMMENT = re.compile(r"#|(track|browser)\s")


class Transcript(NamedTuple):
    """A Transcript holds the span, the exons and the coding span of one transcript of a gene."""

    gene: str
    name: str
    chrom: str
    strand: str
    start: int
    end: int
    exons: tuple[int, ...]  # the start and end of each, ascending
    coding_start: int | None = None
    coding_end: int | None = None


class Unusable(NamedTuple):
    """An Unusable is a sound record that gives no transcript, and is left out with a count."""

    lack: str  # such as `NO_STRAND`
    label: str  # its id, or else its place
    line: int | None


def split_rows(lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    """Split numbered lines into their fields, skipping comments and stopping at FASTA."""
    for number, line in lines:
        if line.startswith(("##FASTA", ">")):
            return
        if line.strip() and not _COMMENT.match(line):
            fields = list(map(str.strip, line.split("\t" if "\t" in line else None)))
            if '\t"' in line:  # a spreadsheet or R has put quotes around fields
                fields = [
                    re.sub(r'""|\\"', '"', field.removeprefix('"').removesuffix('"'))
                    for field in fields
                ]
            yield number, fields


def has_strand(source: Source, line: int | None, strand: str) -> bool:
    """Tell whether a strand is known. Raise for text that is no strand, which shows damage."""
    if strand not in (*STRANDS, ".", "?", "*", ""):
        raise source.error(f"a gene needs the strand + or -, not '{strand}'.", line)
    return strand in STRANDS


def require_fields(source: Source, row: Row, count: int) -> list[str]:
    """Return a row's fields, and raise if it has fewer than `count`."""
    line, fields = row
    if len(fields) < count:
        raise source.error(f"expected {count} columns, found {len(fields)}.", line)
    return fields


def parse_span(
    source: Source, line: int | None, start: str, end: str, base: int = 0
) -> tuple[int, int]:
    """Convert a start and an end that count from `base` to a 0-based half-open span."""
    if not (
        start.isdecimal() and end.isdecimal() and base <= float(start) and float(end) < MAX_POSITION
    ):
        raise source.error(f"'{start}' and '{end}' are not positions counted from {base}.", line)
    if float(end) < float(start):
        raise source.error(f"the end, {end}, is before the start, {start}.", line)
    return int(start) - base, int(end)
