"""This module reads which cell types express each gene."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import counted, examples
from ..source import Source
from .columns import TESTS, Table
from .matrices import Matrix, checked_matrix, to_matrix
from .roles import log_fold_changes, read_roles, with_roles

MARKER_LEVEL = 0.05  # a marker's adjusted p, or else its p, is below this


def expression_roles(source: Source) -> Table:
    """Read the table with its roles. Pairs under no known header keep their first row."""
    table = read_roles(source)
    is_in_doubt = table.kind == "pairs" and table.header_line and "header" not in source.corrections
    if is_in_doubt and not table.has_known_name and not source.corrections:
        return with_roles(table.without_header())
    return table


def read_expression(source: Source) -> Matrix:
    """Read a gene × cell type matrix, or rows of gene and cell type, which give booleans."""
    table = expression_roles(source)
    if table.kind in ("pairs", "markers"):
        return checked_matrix(table, *_pairs_to_matrix(table))
    matrix = to_matrix(table, "cell type", "max")
    if missing := int(matrix.values.isna().to_numpy().sum()):
        notice = f"{source.short_name}: {counted(missing, 'missing value')} taken as not expressed."
        return replace(matrix, notices=(*matrix.notices, notice))
    return matrix


def _pairs_to_matrix(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """Turn rows of gene and cell type into a boolean matrix, and return it with notices."""
    notices = []
    is_expressed = np.ones(len(table.lines), bool)
    if table.kind == "markers":
        is_expressed, notices = _significant_markers(table)
    elif others := table.names("annotation", "statistic"):
        notices.append(f"each row counts as expressed, whatever is under {examples(others)}.")
    gene_codes, genes = pd.factorize(table.text(table.column("id")))
    type_by_row = pd.Series(table.text(table.column("group"), allow_empty=True))
    type_codes, types = pd.factorize(type_by_row.replace({"NA": "", "-": ""}).to_numpy())
    if joined_types := [name for name in types if re.search("[,;]", name)]:
        notices.append(
            f"'{joined_types[0]}' is taken as one cell type. Give each type a row of its own."
        )
    has_case_variant = pd.Index(types).str.casefold().duplicated(keep=False)
    if case_variants := list(types[has_case_variant]):
        notices.append(
            f"cell types that differ only in case are kept apart ({examples(case_variants)})."
        )
    expressed = np.zeros((len(genes), len(types)), dtype=bool)
    expressed[gene_codes[is_expressed], type_codes[is_expressed]] = True
    values = pd.DataFrame(expressed, index=genes, columns=types)
    return values.drop(columns="", errors="ignore"), notices


def _significant_markers(table: Table) -> tuple[np.ndarray, list[str]]:
    """Mark the rows whose gene is up in its group. Marker tools also list those that are not."""
    is_marker = np.ones(len(table.lines), bool)
    wanted = []
    if "fold_change" in table.roles:
        is_marker &= log_fold_changes(table) > 0
        wanted.append(f"'{table.names('fold_change')[0]}' shows a rise")
    if TESTS.intersection(table.roles) - {"fold_change"}:
        column = table.column("adjusted_p" if "adjusted_p" in table.roles else "p_value")
        is_marker &= table.numbers([column])[:, 0] < MARKER_LEVEL
        wanted.append(f"'{table.header[column]}' is below {MARKER_LEVEL}")
    notice = (
        f"is a table of markers. A gene counts as expressed in its group where"
        f" {' and '.join(wanted)}: {is_marker.sum():,} of {counted(len(is_marker), 'row')}."
    )
    if not is_marker.any():
        raise table.source.error(notice)
    return is_marker, [notice]
