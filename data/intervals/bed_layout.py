"""This module gives roles to the columns of a table of intervals, which often has no header."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..tables.cells import fold, parse_numbers
from ..tables.columns import Table
from ..tables.roles import given_roles, with_roles
from ..tables.table import settle_header

PLACE = ("chrom", "start", "end")
METHYLATION_PROGRAMS = ("Bismark", "MethylDackel")
# A locus goes by the first of these that the header has.
_NAMES = ("name", "id", "locus", "peak_id", "gene_id", "gene_stable_id", "gene", "gene_name")
_SIGNALS = ("signal_value", "signal", "value", "fold_enrichment")
# These are columns of narrowPeak, counted from 0.
_SIGNAL_VALUE = 6
_SUMMIT = 9


def with_interval_roles(table: Table, as_track: bool, track_type: str = "") -> Table:
    """Return the table with roles from its header, and from BED's order where that is silent.

    A track has values and no names. `track_type` is what its track line says, if it has one.
    """
    source = table.source
    if len(table.header) < 3:
        raise source.error(
            "expected a chromosome, a start and an end, as in BED.", table.header_line
        )
    if len(table.header) > 8 and table.header[3].isdecimal() and table.header[6] in ("+", "-"):
        raise source.error(
            "seems to be GFF or GTF. Intervals are read from BED.", table.header_line
        )
    table = settle_header(table, has_positions=True)
    if not len(table.lines):
        return table
    first_row = table.frame.iloc[0].astype("str").fillna("").tolist()
    if not table.header[0] and first_row[0].startswith("chr") and first_row[1].isdecimal():
        # The name that the header lacks is that of its last column, not that of R's row names.
        table = replace(table, header=[*table.header[1:], ""])
    table = with_roles(table, needs_id=False)
    given = given_roles(table)
    kinds = {*source.short_name.lower().split(".")[1:], track_type.lower()}
    columns = _columns_by_position(table.frame, kinds, as_track)
    if set(PLACE) <= set(table.roles):
        columns = _columns_by_name(table, columns)
    elif _is_methylation(table.frame):
        columns = {"chrom": 0, "start": 1, "end": 2, "value": 3}
        table = replace(table, program="MethylDackel")
        if table.frame.iloc[:, 1].equals(table.frame.iloc[:, 2]):
            first_base = source.corrections.get("first_base", 1)
            table = replace(table, program="Bismark", first_base=first_base)
    roles = {column: role for role, column in columns.items() if role not in given.values()} | given
    all_roles = tuple(roles.get(column, "annotation") for column in range(len(table.header)))
    return replace(table, roles=all_roles)


def _columns_by_name(table: Table, by_position: dict[str, int]) -> dict[str, int]:
    """Return the column of each role by the header. Where it starts as BED, BED fills the gaps."""
    columns = {
        role: table.roles.index(role)
        for role in (*PLACE, "strand", "summit")
        if role in table.roles
    }
    ids = [
        i for i in table.columns("id", "alias") if fold(table.header[i]) not in ("", "bin", "index")
    ]
    for role, column in (("id", table.find(*_NAMES)), ("value", table.find(*_SIGNALS))):
        if column is not None:
            columns[role] = column
    if ids:
        columns.setdefault("id", ids[0])
    if all(columns[role] == by_position[role] for role in PLACE):
        for role in ("id", "strand", "value"):
            column = by_position.get(role)
            if column is None or column in columns.values():
                continue
            if fold(table.header[column]) not in ("width", "length"):
                columns.setdefault(role, column)
    return columns


def _columns_by_position(frame: pd.DataFrame, kinds: set[str], as_track: bool) -> dict[str, int]:
    """Return the column of each role, as BED and its relatives have them.

    `kinds` are the suffixes of the file's name, and the type in a track line.
    """
    frame = frame.iloc[:1000].astype("str").fillna("")
    width = frame.shape[1]
    if width > 3 and re.match(r"\d+\tchr", "\t".join(frame.iloc[0, :2])):
        # The first column is UCSC's bin, which moves the others one to the right.
        without_bin = _columns_by_position(frame.iloc[:, 1:], kinds, as_track)
        return {role: column + 1 for role, column in without_bin.items()}
    while width > 3 and (frame.iloc[:, width - 1] == "").all():
        width -= 1
    frame = frame.iloc[:, :width]
    strand = next((i for i in (3, 4) if i < width and set(frame.iloc[:, i]) <= {"+", "-"}), 5)
    columns = {"chrom": 0, "start": 1, "end": 2, "id": 3, "strand": strand}
    if {"narrowpeak", "broadpeak"} & kinds or _holds_peaks(frame):
        columns |= {"value": _SIGNAL_VALUE, "summit": _SUMMIT}
    elif as_track and ({"bedgraph", "bg", "bdg"} & kinds or _holds_signal(frame, kinds)):
        columns["value"] = 3
    # Of two roles for one column, the later counts.
    roles = {column: role for role, column in columns.items() if column < width}
    return {role: column for column, role in roles.items()}


def _numbers(cells: pd.Series) -> np.ndarray:
    """Return the cells as numbers, with NaN for any other, such as a strand's plus."""
    return np.asarray(
        pd.to_numeric(cells.astype("str").str.replace(",", "."), errors="coerce"), float
    )


def _holds_peaks(frame: pd.DataFrame) -> bool:
    """Tell whether the columns are those of narrowPeak or broadPeak."""
    row = _numbers(frame.iloc[0])
    if len(row) not in (9, 10) or np.isnan(row[6:]).any():
        return False
    # BED9 has two positions and a colour where peaks have their three statistics.
    start, end, thick_start, thick_end = row[[1, 2, 6, 7]]
    is_thick = start <= thick_start <= thick_end <= end and thick_start % 1 == thick_end % 1 == 0
    return not (is_thick or thick_start == thick_end == 0)


def _holds_signal(frame: pd.DataFrame, kinds: set[str]) -> bool:
    """Tell whether the last of four columns holds values, as in bedGraph, and not names."""
    if frame.shape[1] != 4:
        return False
    numbers, is_word = _numbers(frame.iloc[:, 3]), parse_numbers(frame.iloc[:, 3])[1]
    numbers = numbers[np.isfinite(numbers)]
    # Under the name of BED, whole numbers that all differ are taken as names.
    are_names = not (numbers % 1).any() and len(set(numbers)) == len(numbers) and 0 not in numbers
    return not ("bed" in kinds and are_names) and len(numbers) >= max(is_word.sum(), 1)


def _is_methylation(frame: pd.DataFrame) -> bool:
    """Tell whether a percentage is followed by the two counts that give it, as Bismark's is."""
    if frame.shape[1] != 6:
        return False
    percent, methylated, other = (_numbers(frame.iloc[:1000, column]) for column in (3, 4, 5))
    total = methylated + other
    return bool((np.abs(percent * total - 100 * methylated) < total).all())
