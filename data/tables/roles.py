"""This module gives each column of a table a role, by its name, its content and its neighbours.

`read_roles` is the way in. The Table that it returns tells its `kind`, and `column` finds a role:

    table = read_roles(source)
    if table.kind == "differential":
        genes = table.text(table.column("id"))
        adjusted_p = table.numbers([table.column("adjusted_p")])
"""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from ..errors import unknown_name
from ..source import Source
from .cells import fold
from .columns import TESTS, Table
from .programs import GROUP_OR_SAMPLE, HEADER_PARTS, HEADERS, PROGRAMS, SHEET_HEADERS, Program
from .table import read_table

# Each role that a column can have, with what it means.
ROLES = {
    "id": "Names the gene or locus",
    "alias": "Is another name for it",
    "group": "Gives each row's cell type or cluster",
    "value": "Holds a sample's levels",
    "annotation": "Describes the row, and is left out",
    "statistic": "Was computed, and is left out",
    "fold_change": "Is a test's fold change",
    "p_value": "Is a test's p-value",
    "adjusted_p": "Is a test's adjusted p-value",
    "chrom": "Names the chromosome",
    "start": "Is where an interval starts",
    "end": "Is where an interval ends",
    "strand": "Is an interval's strand",
    "summit": "Is a peak's summit",
}
Content = Literal["words", "whole", "numbers"]
ONE_COLUMN_ROLES = ("id", "group", "chrom", "start", "end", "strand", "summit")
_ROW_NAMES = ("", "index", "unnamed0")  # what R and pandas call them
_SAMPLE_ROWS = 200
# These were meant as numbers: one with units or separators, and a spreadsheet's error.
_SPOILT_NUMBER = re.compile(
    r"(?a:\W)?\d[\d.,'’_ ]*(?:e[-+]?\d+)? ?(?:%|(?:[^\W\d_]|/){1,8})?|#.*[!?]"
)


def read_roles(source: Source) -> Table:
    """Read a table whose rows are of genes or loci, and give each column its role."""
    return with_roles(read_table(source))


def matrix_roles(source: Source) -> Table:
    """Read a matrix, whose values may all be fold changes, or all be p-values."""
    table = read_roles(source)
    if table.kind == "differential" and len(TESTS.intersection(table.roles)) == 1:
        return _as_values(table, TESTS)
    return table


def variable_roles(source: Source) -> Table:
    """Read a table in which any column of numbers is a variable, even a length or a p-value."""
    return _as_values(read_roles(source), {"group", "annotation", "statistic", *TESTS})


def signal_roles(source: Source) -> Table:
    """Read a table of signal, whose rows need no ids."""
    return with_roles(read_table(source), needs_id=False)


def with_roles(table: Table, needs_id: bool = True) -> Table:
    """Return the table with its roles and its first base. The user's corrections come first."""
    given = given_roles(table)
    contents: list[Content] = [_content(table, column) for column in range(len(table.header))]
    # Until the end, "" is the role of a column that nothing has told yet.
    roles = [_role_by_name(table, column, content) for column, content in enumerate(contents)]
    if "chrom" not in roles:  # "start" and "peak" are also names of time points
        unplaced = {"summit"} if {"start", "end"} <= set(roles) else {"start", "end", "summit"}
        roles = ["" if role in unplaced else role for role in roles]
    roles = [given.get(column, role) for column, role in enumerate(roles)]
    if "id" not in given.values() and 0 not in given:
        _place_id(table, roles, contents, needs_id)
    for role in ONE_COLUMN_ROLES:
        holders = [column for column, held in enumerate(roles) if held == role]
        for column in sorted(holders, key=lambda column: column not in given)[1:]:
            roles[column] = "alias" if role == "id" else "annotation"
    if "group" not in roles:
        _place_group(table, roles, contents)

    program = _program(table.header)
    # Beside the results of a test, other numbers are its scores and means, whatever their names.
    is_tested = len({*TESTS, "group"}.intersection(roles)) > 1 and program.values == ".*"
    for column, name in enumerate(table.header):
        if not roles[column] and contents[column] == "words":
            roles[column] = "annotation"
        elif not roles[column]:
            is_value = not is_tested and re.fullmatch(program.values, fold(name))
            roles[column] = "value" if is_value else "statistic"
    table = replace(table, roles=tuple(roles), program=program.name)
    if table.kind == "list":  # a lone mean or score is what the table is about
        table = _as_values(table, {"statistic"})
    return replace(table, first_base=_first_base(table, program))


def given_roles(table: Table) -> dict[int, str]:
    """Return the roles that the user has set, by column."""
    roles = table.source.corrections.get("roles", {})
    for name in roles:
        if name not in table.header:
            raise table.source.error(str(unknown_name("column", name, table.header)))
    return {column: roles[name] for column, name in enumerate(table.header) if name in roles}


def _content(table: Table, column: int) -> Content:
    """Tell what a column holds. Where some cells are numbers, the words are faults."""
    sample = slice(None, None, len(table.lines) // _SAMPLE_ROWS + 1)
    values, is_word = table.parsed(column, sample)
    values = values[~np.isnan(values)]
    if is_word.any():
        words = table.frame.iloc[sample, column][is_word].tolist()
        n_spoilt = sum(bool(_SPOILT_NUMBER.fullmatch(str(word).strip())) for word in words)
        return "words" if 20 * (len(values) + n_spoilt) <= is_word.sum() else "numbers"
    return "whole" if np.array_equal(values, values.round()) else "numbers"


def _role_by_name(table: Table, column: int, content: Content) -> str:
    """Return the role that a column's name suggests, if its content allows that role."""
    name = table.header[column]
    words = re.split(r"[\W_]+", name)
    parts = [part for i in range(len(words)) for part in (words[: i + 1], words[i:])]
    role = _first_match(HEADERS, name) or _first_match(HEADER_PARTS, *map("".join, parts))
    if not role and (table.source.path or content == "words"):
        role = _first_match(SHEET_HEADERS, name)
    if role in ("id", "group", "chrom", "summit") and content == "numbers":
        return role if table.has_text(column) else ""  # no label is a fraction
    return "annotation" if role in TESTS and content == "words" else role


def _first_match(patterns: Mapping[str, str], *names: str) -> str:
    folded = list(map(fold, names))
    for role, pattern in patterns.items():
        if any(re.fullmatch(pattern, name) for name in folded):
            return role
    return ""


def _place_id(table: Table, roles: list[str], contents: list[Content], needs_id: bool) -> None:
    """Settle what the first column is, and find the ids if no header names them."""
    has_row_names = fold(table.header[0]) in _ROW_NAMES
    if "id" in roles:
        if roles[0]:
            return
        # Seurat makes its row names differ by a suffix, so the genes are in the named column.
        if table.is_words(0) and table.is_distinct(0) and "group" not in roles and len(roles) > 2:
            roles[0] = "id"
        elif has_row_names or (
            roles[1] == "id" and contents[0] == "whole" and table.is_distinct(0)
        ):
            roles[0] = "annotation"
    elif has_row_names:
        roles[0] = "id"
    elif needs_id:
        free = [column for column, role in enumerate(roles) if not role]
        with_words = [column for column in free if table.is_words(column)]
        if not roles[0] and (not with_words or (contents[0] == "whole" and table.is_distinct(0))):
            roles[0] = "id"
        elif with_words:
            roles[with_words[0]] = "id"


def _place_group(table: Table, roles: list[str], contents: list[Content]) -> None:
    """Find the column of groups where no header is sure to name one."""
    free = [column for column, role in enumerate(roles) if not role]
    named = [
        column
        for column in free
        if re.fullmatch(GROUP_OR_SAMPLE, fold(table.header[column]))
        and table.is_words(column, None)
    ]
    if "id" not in roles or not free:
        return
    if not named and len(roles) == 2 and contents[free[0]] == "words":
        named = free
    has_values = any(contents[column] != "words" for column in free if column not in named)
    # Beside values, a label that each gene has once describes the gene, as its biotype does.
    if named and not (
        has_values and table.is_distinct(roles.index("id")) and TESTS.isdisjoint(roles)
    ):
        roles[named[0]] = "group"


def _program(header: list[str]) -> Program:
    names = {*header, *map(fold, header)}
    known = (program for program in PROGRAMS if names.issuperset(program.signs.split()))
    return next(known, Program("", ""))


def _first_base(table: Table, program: Program) -> int:
    """Tell whether positions count from 0 or from 1. Widths show it, as Bioconductor's do."""
    if "first_base" in table.source.corrections:
        return table.source.corrections["first_base"]
    widths = [i for i, name in enumerate(table.header) if fold(name) in ("width", "length")]
    columns = [*table.columns("start"), *table.columns("end"), *widths[:1]]
    if program.first_base or len(columns) < 3:
        return program.first_base
    start, end, width = (table.parsed(i, slice(1))[0] for i in columns)
    return int((width == end - start + 1).any())


def _as_values(table: Table, promoted: Container[str]) -> Table:
    """Make values of the columns of numbers that have these roles, unless the user gave them."""
    given = given_roles(table)
    roles = list(table.roles)
    for column, role in enumerate(roles):
        if role in promoted and column not in given and not table.is_words(column):
            roles[column] = "value"
    return replace(table, roles=tuple(roles))


def log_fold_changes(table: Table) -> np.ndarray:
    """Return each row's fold change as a logarithm, so that its sign is its direction."""
    column = table.column("fold_change")
    changes = table.numbers([column])[:, 0]
    if re.search("log|lfc|diff", fold(table.header[column])) or (changes < 0).any():
        return changes
    with np.errstate(divide="ignore"):
        return np.log2(changes)
