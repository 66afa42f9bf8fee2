"""This module reads BED and its relatives, and wig, a block at a time.

Intervals are 0-based and half-open.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from .. import limits
from ..errors import InputError
from ..export.text import unguard
from ..source import Source
from ..tables.cells import SUMMARY, cell_text, fold
from ..tables.columns import Table
from ..tables.delimited import find_delimiter, gather_columns, split_rows
from ..tables.spreadsheets import PARQUET, WORKBOOK
from ..tables.table import read_cells, table_of_rows
from ..tracks.sheet import TrackSource
from .bed_layout import PLACE, with_interval_roles
from .wig import DECLARATION, wig_steps

_OPENING_LINES = 1100
_NO_ROW = re.compile(r"^(?:#.*|(?:track|browser)(?:[ \t].*)?|[ \t,;]*)$", re.MULTILINE)
_BEFORE_HEADER = re.compile(r"(?im)^#+ *(?=.*chr)(?=.*(start|begin))(?=.*(end|stop))")
_NO_CHROMOSOME = re.compile(f"|{SUMMARY}")
_STRANDS = {
    **dict.fromkeys(("+", "plus", "forward"), "+"),
    **dict.fromkeys(("-", "−", "–", "minus", "reverse"), "-"),
}
# Only under the header "strand": elsewhere -1 is a peak caller's missing value.
_NAMED_STRANDS = _STRANDS | {"1": "+", "+1": "+", "f": "+", "-1": "-", "r": "-"}


class Block(NamedTuple):
    """A Block holds the intervals of one piece of a file. `chrom` indexes `chroms`."""

    chroms: list[str]
    chrom: np.ndarray
    start: np.ndarray
    end: np.ndarray
    value: np.ndarray  # 1 for plain BED, so that the sum is the depth
    table: Table | None = None  # the rows that it was made of, unless they were wig


def interval_roles(source: Source) -> Table:
    """Return the first rows of a table of intervals, with the role of each column."""
    for line, text in source.blocks() if _is_text(source) else ():
        if opening := _opening(source, line, text, as_track=False):
            return opening[0]
    return with_interval_roles(read_cells(source), as_track=False)


def checked_opening(source: Source) -> Table:
    """Return what `interval_roles` does, but raise if those rows are no intervals."""
    table = interval_roles(source)
    _block(table, as_track=False)
    return table


def gene_table_roles(source: Source) -> Table | None:
    """Return the roles in gene models that are a plain table of intervals, and otherwise None."""
    if source.corrections:
        return interval_roles(source)
    with suppress(InputError):
        table = checked_opening(source)
        if table.find("exon_starts") is None:  # refGene has a reader of its own
            return table
    return None


def interval_blocks(source: Source) -> Iterator[Block]:
    """Yield the intervals of a track with their values, one Block at a time."""
    blocks = _blocks(source, as_track=True)
    first = next(blocks)
    blocks = chain([first], blocks)
    if first.table and "summit" in first.table.roles:
        yield _one_row_a_peak(list(blocks))
    else:
        yield from blocks


def _one_row_a_peak(blocks: list[Block]) -> Block:
    """Merge the rows of a peak that is listed once for each summit. The highest value counts."""
    rows = pd.concat(_places(block).assign(value=block.value) for block in blocks)
    peaks = rows.groupby(list(PLACE), sort=False, as_index=False).max()
    chrom, chroms = pd.factorize(peaks["chrom"])
    return Block(
        list(chroms), chrom, *(peaks[name].to_numpy() for name in ("start", "end", "value"))
    )


def _is_text(source: Source) -> bool:
    return source.path is not None and source.head() not in (WORKBOOK, PARQUET)


def _blocks(source: Source, as_track: bool) -> Iterator[Block]:
    """Yield the intervals of a file or of rows in memory, and raise if there are none."""
    is_empty = True
    if _is_text(source):
        for block in _text_blocks(source, as_track):
            is_empty = False
            yield block
    elif len((table := with_interval_roles(read_cells(source), as_track)).lines):
        is_empty = False
        yield _block(table, as_track)
    if is_empty:
        raise source.error("holds no interval.")


def _text_blocks(source: Source, as_track: bool) -> Iterator[Block]:
    opening: tuple[Table, str] | None = None
    wig_state: dict[str, str] = {}
    track_lines = set()
    for line, text in source.blocks():
        if as_track and "track" in text:
            track_lines.update(re.findall(r"(?m)^track[ \t].*", text))
            if len(track_lines) > 1:
                raise source.error("holds several tracks, which would be added up. Split it.")
        if wig_state or ("Step" in text and DECLARATION.search(text)):
            steps = wig_steps(source, line, _NO_ROW.sub("", text), wig_state)
            for chrom, start, end, value in steps:
                yield Block([chrom], np.zeros(len(start), np.int32), start, end, value)
            continue
        if opening is None:
            if not (opening := _opening(source, line, text, as_track)):
                continue
            _block(opening[0], as_track)  # Arrow would take a start of 1.000 for 1
            n_above = int(opening[0].lines[0]) - line
            line, text = line + n_above, text.split("\n", n_above)[-1]
        if block := _text_block(*opening, line, text, as_track):
            yield block


def _opening(source: Source, line: int, text: str, as_track: bool) -> tuple[Table, str] | None:
    """Return the first rows with their roles, and the delimiter; or None if the text has no row."""
    text = "\n".join(text.split("\n", _OPENING_LINES)[:_OPENING_LINES])
    track_types = re.findall(r'(?m)^track\s.*\btype="?(\w+)', text)
    text = _NO_ROW.sub("", _BEFORE_HEADER.sub("", text, count=1))
    if not text.strip():
        return None
    delimiter = find_delimiter(text)
    table = table_of_rows(source, split_rows(source, text, delimiter, line))
    table = with_interval_roles(table, as_track, *track_types[:1])
    return (table, delimiter) if len(table.lines) else None


def _text_block(
    opening: Table, delimiter: str, line: int, text: str, as_track: bool
) -> Block | None:
    """Parse text whose columns are those of the opening rows. Return None if it has no rows."""
    if delimiter == " ":
        text = re.sub(r"(?m)^ +| +$", "", re.sub(" +", " ", text))
    # Looking for lines that are no rows takes longer than parsing, and most blocks have none.
    if any(word in text for word in ("#", "track", "browser")):
        text = _NO_ROW.sub("", text)
    with suppress(InputError, pa.ArrowException):
        table = _read_by_arrow(opening, delimiter, text, as_track)
        # A quote that is never closed takes in the rows below.
        if '"' not in text or len(table.lines) == sum(map(bool, text.split("\n"))):
            return _block(table, as_track)
    # Arrow is quick, but names no line and knows few ways to write a number.
    rows = split_rows(opening.source, text, delimiter, line)
    frame, lines = gather_columns(opening.source, rows, len(opening.header))
    return _block(replace(opening, frame=frame, lines=lines), as_track) if len(lines) else None


def _read_by_arrow(opening: Table, delimiter: str, text: str, as_track: bool) -> Table:
    """Read only the columns that are needed. The rows' lines are not known."""
    types: dict[str, Any] = dict.fromkeys(("start", "end"), pa.float64())
    types["chrom"] = pa.dictionary(pa.int32(), pa.string())
    types |= (
        {"value": pa.float64()}
        if as_track
        else dict.fromkeys(("id", "strand", "summit"), pa.string())
    )
    columns = opening.columns(*types)
    column_types = {f"f{column}": types[opening.roles[column]] for column in columns}
    frame = pyarrow.csv.read_csv(
        pa.py_buffer(text.encode()),
        pyarrow.csv.ReadOptions(
            autogenerate_column_names=True, use_threads=False, block_size=1 << 30
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter),
        pyarrow.csv.ConvertOptions(column_types=column_types, include_columns=list(column_types)),
    ).to_pandas(use_threads=False)
    # A column that was not read stays in its place, and is empty.
    frame = frame.set_axis(columns, axis=1).reindex(columns=range(len(opening.header)))
    return replace(opening, frame=frame, lines=np.zeros(len(frame), int))


def _block(table: Table, as_track: bool) -> Block:
    """Check a table of intervals, and return them counted from 0."""
    chrom_column = table.column("chrom")
    chrom, names = pd.factorize(table.frame.iloc[:, chrom_column], use_na_sentinel=False)
    chroms = list(map(cell_text, names))
    is_nameless = np.array([bool(_NO_CHROMOSOME.fullmatch(name)) for name in chroms])
    table.refuse_cells(chrom_column, is_nameless[chrom], "is no chromosome.")
    start, end = table.bounds()
    values = np.ones(len(start))
    if as_track and "value" in table.roles:
        values = table.numbers([table.column("value")])[:, 0]
        is_too_large = np.abs(values) > limits.MAX_SIGNAL
        table.refuse_cells(table.column("value"), is_too_large, "is infinite or too large.")
    return Block(chroms, chrom, start, end, np.nan_to_num(values), table)


def read_intervals(source: Source) -> pd.DataFrame:
    """Read intervals into the columns chrom, start, end, name, strand and summit.

    The summit is the centre where it is not known.
    """
    frames = []
    for block in _blocks(source, as_track=False):
        frames.append(_as_frame(block))
        if sum(map(len, frames)) > limits.MAX_INTERVALS:
            raise source.error(f"is past the limit of {limits.MAX_INTERVALS:,} intervals.")
    return pd.concat(frames, ignore_index=True)


def read_all_intervals(source: Source | None) -> pd.DataFrame | None:
    """Read the intervals of one input, or of every file of a TrackSource, into one table."""
    if source is None:
        return None
    if not isinstance(source, TrackSource):
        return read_intervals(source)
    return pd.concat([read_intervals(track.source) for track in source.tracks], ignore_index=True)


def _places(block: Block) -> pd.DataFrame:
    chrom = pd.Index(block.chroms)[block.chrom]
    return pd.DataFrame({"chrom": chrom, "start": block.start, "end": block.end})


def _as_frame(block: Block) -> pd.DataFrame:
    """Convert a Block to the columns of `read_intervals`. A missing name or strand is a dot."""
    table = block.table

    def detail(role: str) -> tuple[str, pd.Series]:
        """Return the folded header and the cells of the column with this role."""
        if table is None or role not in table.roles:
            return "", pd.Series(".", index=range(len(block.start)), dtype="str")
        cells = table.frame.iloc[:, table.column(role)].reset_index(drop=True)
        return fold(table.names(role)[0]), cells.astype("str").fillna("").str.strip()

    name = detail("id")[1].replace("", ".")
    is_guarded = name.str.startswith("'")
    if is_guarded.any():
        name[is_guarded] = name[is_guarded].map(unguard)
    header, summit = detail("summit")
    summit = pd.to_numeric(summit, errors="coerce")
    # narrowPeak gives an offset, and other tables a position.
    if table and "summit" in header and not (summit < block.start).any():
        summit = summit - table.first_base - block.start
    length = block.end - block.start
    offset = summit.where((summit >= 0) & (summit < length), length // 2)
    header, strand = detail("strand")
    strands = _NAMED_STRANDS if header == "strand" else _STRANDS
    return _places(block).assign(
        name=name,
        strand=strand.str.lower().map(strands).fillna(".").astype("str"),
        summit=block.start + offset.astype(int),
    )
