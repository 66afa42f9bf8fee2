"""This module reads BED and its relatives, and wig, a block at a time.

Intervals are 0-based and half-open.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from .. import limits
from ..errors import InputError
from ..export.text import unguard
from ..source import Source
from ..tables.cells import SUMMARY
from ..tracks.sheet import TrackSource
from .bed_layout import NO_ROW, Layout, as_float, find_layout, split_row
from .wig import DECLARATION, wig_steps
from .windows import MAX_POSITION

_NO_VALUE = ["", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "."]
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
    details: dict[str, Any] | None = None  # the name, strand and summit as text, where given
    header: tuple[str, ...] = ()


def interval_blocks(source: Source, with_details: bool = False) -> Iterator[Block]:
    """Yield the intervals of a file, or of rows in memory, one Block at a time.

    With `with_details`, names, strands and summits are read from BED in place of the values.
    """
    layout: Layout | None = None
    wig_state: dict[str, str] = {}
    is_empty = True
    track_lines = set()
    text_blocks = source.blocks() if source.path else [(0, _as_text(source))]
    for line, text in text_blocks:
        if not with_details and "track" in text:
            track_lines.update(re.findall(r"(?m)^track[ \t].*", text))
            if len(track_lines) > 1:
                raise source.error("holds several tracks, which would be added up. Split it.")
        if wig_state or ("Step" in text and DECLARATION.search(text)):
            for chrom, start, end, value in wig_steps(
                source, line, NO_ROW.sub("", text), wig_state
            ):
                is_empty = False
                yield Block([chrom], np.zeros(len(start), np.int32), start, end, value)
            continue
        if layout is None:
            layout_and_text = find_layout(source, line, text)
            if layout_and_text is None:
                continue
            layout, text = layout_and_text
        if block := _bed_block(source, line, text, layout, with_details):
            is_empty = False
            yield block
    if is_empty:
        raise source.error("holds no interval.")


def _as_text(source: Source) -> str:
    """Write rows in memory as TSV, so that they are read as a file would be."""
    try:
        text = pd.DataFrame(source.value).to_csv(sep="\t", index=False, lineterminator="\n")
    except (TypeError, ValueError) as error:
        raise source.error("expected a path, or rows of chrom, start and end.") from error
    if not re.match("(?i).*(start|begin)", text):
        raise source.error("expected rows with the columns chrom, start and end.")
    return text


def _bed_block(
    source: Source, line: int, text: str, layout: Layout, with_details: bool
) -> Block | None:
    """Parse a block of BED text, raising for a faulty row. Return None if it has no rows."""
    if layout.delimiter == " ":
        text = re.sub(r"(?m)^ +| +$", "", re.sub(" +", " ", text))
    # Looking for lines that are no rows takes longer than parsing, and most blocks have none.
    has_comments = any(word in text for word in ("#", "track", "browser"))
    if not has_comments and (block := _parse_block(text, layout, with_details)):
        return block
    text = NO_ROW.sub("", text)
    if not text.strip():
        return None
    if block := _parse_block(text, layout, with_details):
        return block
    raise _first_fault(source, line, text, layout)


def _parse_block(text: str, layout: Layout, with_details: bool) -> Block | None:
    """Parse BED text with Arrow. Return None if a row is faulty."""
    # Arrow calls the columns f0, f1 and so on.
    chrom, start, end = f"f{layout.chrom}", f"f{layout.start}", f"f{layout.end}"
    details = {}
    value = None
    if with_details:
        for role in ("name", "strand", "summit"):
            column = getattr(layout, role)
            if column is not None:
                details[role] = f"f{column}"
    elif layout.value is not None:
        value = f"f{layout.value}"
    types: dict[str, Any] = dict.fromkeys(details.values(), pa.string())
    types[start] = types[end] = pa.float64()
    if value:
        types[value] = pa.float64()
    types[chrom] = pa.dictionary(pa.int32(), pa.string())
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(
                autogenerate_column_names=True, use_threads=False, block_size=1 << 30
            ),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=_NO_VALUE,
                decimal_point=layout.decimal_point if value else ".",
            ),
        )
    except pa.ArrowException:
        return None
    starts = table[start].to_numpy() - layout.first_base
    ends = table[end].to_numpy()
    values = table[value].to_numpy() if value else np.ones(len(starts))
    codes = table[chrom].combine_chunks()
    names = [unguard(name.strip()) for name in codes.dictionary.to_pylist()]
    is_whole = (starts == np.floor(starts)) & (ends == np.floor(ends))
    is_valid = is_whole & (starts >= 0) & (starts <= ends) & (ends < MAX_POSITION)
    # A quote that is never closed takes in the rows below.
    lost_rows = '"' in text and len(starts) != sum(map(bool, text.split("\n")))
    if not is_valid.all() or (np.abs(values) > limits.MAX_SIGNAL).any() or lost_rows:
        return None
    if any(map(_NO_CHROMOSOME.fullmatch, names)):
        return None
    return Block(
        chroms=names,
        chrom=codes.indices.to_numpy(),
        start=starts.astype(np.int64),
        end=ends.astype(np.int64),
        value=np.nan_to_num(values),
        details={role: table[name] for role, name in details.items()},
        header=layout.header,
    )


def _first_fault(source: Source, first_line: int, text: str, layout: Layout) -> InputError:
    """Return the error for the first faulty row of a block.

    Arrow is quick but names no line, so the block is read again row by row.
    """
    width = None
    for line, row in enumerate(text.split("\n"), first_line):
        if not row:
            continue
        fields = split_row(row, layout.delimiter)
        needed = max(layout.chrom, layout.start, layout.end, layout.value or 0) + 1
        width = width or max(len(fields), needed)
        if row.count('"') % 2 and re.search(f'(^|{layout.delimiter})"', row):
            return source.error("a quote opens here and is not closed.", line)
        if len(fields) != width:
            return source.error(f"expected {width} columns, found {len(fields)}.", line)
        if cause := _row_fault(fields, layout):
            return source.error(cause, line)
    return source.error("is not BED, bedGraph, narrowPeak, broadPeak or wig.")


def _row_fault(fields: list[str], layout: Layout) -> str | None:
    """Say what is wrong with a row, or return None if nothing is."""
    chrom, start_text, end_text = fields[layout.chrom], fields[layout.start], fields[layout.end]
    start, end = as_float(start_text) - layout.first_base, as_float(end_text)
    if _NO_CHROMOSOME.fullmatch(chrom):
        return f"'{chrom}' is no chromosome."
    if not (start >= 0 and start % 1 == end % 1 == 0 and end < MAX_POSITION):
        return f"'{start_text}' and '{end_text}' are not positions from {layout.first_base}."
    if end < start:
        return f"the end, {end_text}, is before the start, {start_text}."
    if layout.value is None:
        return None
    word = fields[layout.value]
    if word in _NO_VALUE:
        return None
    if layout.decimal_point == "," and "." in word:
        return f"'{word}' has a point, but other values have a decimal comma."
    is_number = abs(as_float(word.replace(layout.decimal_point, "."))) <= limits.MAX_SIGNAL
    return None if is_number else f"'{word}' is not a number."


def read_intervals(source: Source) -> pd.DataFrame:
    """Read intervals into the columns chrom, start, end, name, strand and summit.

    The summit is the centre where it is not known.
    """
    blocks = []
    count = 0
    for block in interval_blocks(source, with_details=True):
        blocks.append(block)
        count += len(block.start)
        if count > limits.MAX_INTERVALS:
            raise source.error(f"is past the limit of {limits.MAX_INTERVALS:,} intervals.")
    return pd.concat(map(_as_frame, blocks), ignore_index=True)


def read_all_intervals(source: Source | None) -> pd.DataFrame | None:
    """Read the intervals of one input, or of every file of a TrackSource, into one table."""
    if source is None:
        return None
    if not isinstance(source, TrackSource):
        return read_intervals(source)
    return pd.concat([read_intervals(track.source) for track in source.tracks], ignore_index=True)


def _as_frame(block: Block) -> pd.DataFrame:
    """Convert a Block to the columns of `read_intervals`. A missing name or strand is a dot."""

    def detail(role: str) -> pd.Series:
        cells = (block.details or {}).get(role, ".")
        return pd.Series(cells, index=range(len(block.start)), dtype="str").str.strip()

    name = detail("name").replace("", ".")
    is_guarded = name.str.startswith("'")
    if is_guarded.any():
        name[is_guarded] = name[is_guarded].map(unguard)
    summit = pd.to_numeric(detail("summit"), errors="coerce")
    # narrowPeak gives an offset, and other tables a position.
    is_position = "summit" in block.header and not (summit < block.start).any()
    offset = summit - block.start if is_position else summit
    length = block.end - block.start
    offset = offset.where((offset >= 0) & (offset < length), length // 2)
    strands = _NAMED_STRANDS if "strand" in block.header else _STRANDS
    return pd.DataFrame(
        {
            "chrom": pd.Index(block.chroms)[block.chrom],
            "start": block.start,
            "end": block.end,
            "name": name,
            "strand": detail("strand").str.lower().map(strands).fillna(".").astype("str"),
            "summit": block.start + offset.astype(int),
        }
    )
