"""BED and its relatives, and wig, read a block at a time. Intervals are 0-based and half-open."""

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
    chroms: list[str]
    chrom: np.ndarray
    start: np.ndarray
    end: np.ndarray
    value: np.ndarray  # 1 for plain BED, so that the sum is the depth
    details: dict[str, Any] | None = None  # the name, strand and summit as text, where given
    header: tuple[str, ...] = ()


def interval_blocks(source: Source, with_details: bool = False) -> Iterator[Block]:
    layout: Layout | None = None
    wig: dict[str, str] = {}
    is_empty, titles = True, set()
    for line, text in source.blocks() if source.path else [(0, _as_text(source))]:
        if not with_details and "track" in text:
            titles.update(re.findall(r"(?m)^track[ \t].*", text))
            if len(titles) > 1:
                raise source.error("holds several tracks, which would be added up. Split it.")
        if wig or ("Step" in text and DECLARATION.search(text)):
            for chrom, start, end, value in wig_steps(source, line, NO_ROW.sub("", text), wig):
                is_empty = False
                yield Block([chrom], np.zeros(len(start), np.int32), start, end, value)
            continue
        if layout is None:
            layout, text = find_layout(source, line, text) or (None, "")
        if layout and (block := _bed_block(source, line, text, layout, with_details)):
            is_empty = False
            yield block
    if is_empty:
        raise source.error("holds no interval.")


def _as_text(source: Source) -> str:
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
    if layout.delimiter == " ":
        text = re.sub(r"(?m)^ +| +$", "", re.sub(" +", " ", text))
    # Looking for lines that are no rows takes longer than parsing, and most blocks have none.
    has_comments = any(word in text for word in ("#", "track", "browser"))
    if not has_comments and (block := _parsed(text, layout, with_details)):
        return block
    text = NO_ROW.sub("", text)
    if not text.strip():
        return None
    if block := _parsed(text, layout, with_details):
        return block
    raise _first_fault(source, line, text, layout)


def _parsed(text: str, layout: Layout, with_details: bool) -> Block | None:
    """None if a row is faulty."""
    roles = ("name", "strand", "summit") * with_details
    details = {role: f"f{at}" for role in roles if (at := getattr(layout, role)) is not None}
    chrom, start, end = (f"f{at}" for at in (layout.chrom, layout.start, layout.end))
    value = None if layout.value is None or with_details else f"f{layout.value}"
    types: dict[str, Any] = dict.fromkeys(details.values(), pa.string())
    types |= dict.fromkeys(filter(None, (start, end, value)), pa.float64())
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
    starts, ends = table[start].to_numpy() - layout.first_base, table[end].to_numpy()
    values = table[value].to_numpy() if value else np.ones(len(starts))
    codes = table[chrom].combine_chunks()
    names = [unguard(name.strip()) for name in codes.dictionary.to_pylist()]
    is_whole = (starts == np.floor(starts)) & (ends == np.floor(ends))
    is_sound = is_whole & (starts >= 0) & (starts <= ends) & (ends < MAX_POSITION)
    # A quote that is never closed takes in the rows below.
    lost_rows = '"' in text and len(starts) != sum(map(bool, text.split("\n")))
    if not is_sound.all() or (np.abs(values) > limits.MAX_SIGNAL).any() or lost_rows:
        return None
    if any(map(_NO_CHROMOSOME.fullmatch, names)):
        return None
    positions = (starts.astype(np.int64), ends.astype(np.int64))
    columns = {role: table[name] for role, name in details.items()}
    return Block(
        names, codes.indices.to_numpy(), *positions, np.nan_to_num(values), columns, layout.header
    )


def _first_fault(source: Source, first_line: int, text: str, layout: Layout) -> InputError:
    """Arrow is quick but names no line, so a faulty block is read again row by row."""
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
    chrom, first, last = fields[layout.chrom], fields[layout.start], fields[layout.end]
    start, end = as_float(first) - layout.first_base, as_float(last)
    if _NO_CHROMOSOME.fullmatch(chrom):
        return f"'{chrom}' is no chromosome."
    if not (start >= 0 and start % 1 == end % 1 == 0 and end < MAX_POSITION):
        return f"'{first}' and '{last}' are not positions from {layout.first_base}."
    if end < start:
        return f"the end, {last}, is before the start, {first}."
    if layout.value is None or (word := fields[layout.value]) in _NO_VALUE:
        return None
    if layout.decimal_point == "," and "." in word:
        return f"'{word}' has a point, but other values have a decimal comma."
    is_number = abs(as_float(word.replace(layout.decimal_point, "."))) <= limits.MAX_SIGNAL
    return None if is_number else f"'{word}' is not a number."


def read_intervals(source: Source) -> pd.DataFrame:
    """The columns chrom, start, end, name, strand and summit, which is the centre if unknown."""
    blocks, count = [], 0
    for block in interval_blocks(source, with_details=True):
        blocks.append(block)
        if (count := count + len(block.start)) > limits.MAX_INTERVALS:
            raise source.error(f"is past the limit of {limits.MAX_INTERVALS:,} intervals.")
    return pd.concat(map(_as_frame, blocks), ignore_index=True)


def read_all_intervals(source: Source | None) -> pd.DataFrame | None:
    if not isinstance(source, TrackSource):
        return None if source is None else read_intervals(source)
    return pd.concat([read_intervals(track.source) for track in source.tracks], ignore_index=True)


def _as_frame(block: Block) -> pd.DataFrame:
    def detail(role: str) -> pd.Series:
        cells = (block.details or {}).get(role, ".")
        return pd.Series(cells, index=range(len(block.start)), dtype="str").str.strip()

    name, length = detail("name").replace("", "."), block.end - block.start
    if (is_guarded := name.str.startswith("'")).any():
        name[is_guarded] = name[is_guarded].map(unguard)
    summit = pd.to_numeric(detail("summit"), errors="coerce")
    # narrowPeak gives an offset, and other tables a position.
    is_position = "summit" in block.header and not (summit < block.start).any()
    offset = summit - block.start * is_position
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
