"""This module reads which cell types express each gene."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import counted, examples
from ..source import Source
from .columns import Table
from .matrices import Matrix, checked_matrix, to_matrix
from .roles import read_roles, with_roles


def expression_roles(source: Source) -> Table:
    """Read the table with its roles. Pairs under no known header keep their first row."""
    table = read_roles(source)
    is_in_doubt = table.kind == "pairs" and table.header_line and "header" not in source.corrections
    if is_in_doubt and not table.has_known_name and not source.corrections:
        return with_roles(table.without_header())
    return table


def read_expression(source: Source) -> Matrix:
    """Read a gene × cell type matrix, or rows of gene and cell type, which give booleans."""
    return expression_matrix(expression_roles(source))


def expression_matrix(table: Table) -> Matrix:
    """Do as `read_expression` does, given the table from `expression_roles`."""
    source = table.source
    if table.kind == "pairs":
        return checked_matrix(table, *_pairs_to_matrix(table))
    matrix = to_matrix(table, "cell type", "max")
    if missing := int(matrix.values.isna().to_numpy().sum()):
        notice = f"{source.short_name}: {counted(missing, 'missing value')} taken as not expressed."
        return replace(matrix, notices=(*matrix.notices, notice))
    return matrix


def _pairs_to_matrix(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """Turn rows of gene and cell type into a boolean matrix, and return it with notices."""
    notices = []
    if others := table.names("annotation", "statistic"):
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
    expressed[gene_codes, type_codes] = True
    values = pd.DataFrame(expressed, index=genes, columns=types)
    return values.drop(columns="", errors="ignore"), notices
