"""This module reads which cell types express each gene."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import counted, examples
from ..source import Source
from .matrices import Matrix, checked_matrix, to_matrix
from .table import Table, read_table

_CELL_TYPE_HEADERS = ("cell_type", "cell_types", "cell", "tissue", "cluster", "neuron", "type")


def read_expression(source: Source) -> Matrix:
    """Read a gene × cell type matrix, or rows of gene and cell type, which give booleans."""
    table = read_table(source)
    if _lists_pairs(table):
        return checked_matrix(table, *_pairs_to_matrix(table))
    matrix = to_matrix(table, "cell type", "max")
    if missing := int(matrix.values.isna().to_numpy().sum()):
        notice = f"{source.short_name}: {counted(missing, 'missing value')} taken as not expressed."
        return replace(matrix, notices=(*matrix.notices, notice))
    return matrix


def _lists_pairs(table: Table) -> bool:
    """Tell whether the table lists pairs of gene and cell type, and so is no matrix.

    Cell types are words, or else cluster numbers, where genes then have several rows.
    """
    named_column = table.find(*_CELL_TYPE_HEADERS)
    if len(table.header) < 2 or (named_column is None and len(table.header) > 2):
        return False
    column = 1 if named_column is None else named_column
    if table.is_words(column, rows=None):
        return True
    if named_column is None or len(table.header) > 2:
        return False
    may_be_clusters = table.find("cell_type", "cell_types", "cluster") is not None
    return may_be_clusters and len(set(table.text(column, allow_empty=True))) > 2


def _pairs_to_matrix(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """Turn rows of gene and cell type into a boolean matrix, and return it with notices."""
    notices = []
    type_column = table.find(*_CELL_TYPE_HEADERS)
    if type_column is None:
        type_column = 1
        if any(name in table.text(column) for column, name in enumerate(table.header)):
            table = table.with_header_as_row()
        else:
            notices.append(f"the row '{', '.join(table.header)}' is taken as the header.")
    gene_column = table.find("gene", "gene_id")
    if not gene_column:
        gene_column = 1 if type_column == 0 else 0
    gene_codes, genes = pd.factorize(table.text(gene_column))
    other_columns = [
        name for i, name in enumerate(table.header) if i not in (gene_column, type_column)
    ]
    if other_columns:
        notices.append(
            f"each row counts as expressed, whatever is under {examples(other_columns)}."
        )
    type_by_row = pd.Series(table.text(type_column, allow_empty=True)).replace({"NA": "", "-": ""})
    type_codes, types = pd.factorize(type_by_row.to_numpy())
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
    expressed[gene_codes, type_codes] = True
    values = pd.DataFrame(expressed, index=genes, columns=types)
    return values.drop(columns="", errors="ignore"), notices
