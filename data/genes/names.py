"""This module reads lists of names, the names of genes, and gene sets."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from ..source import Source
from ..tables.cells import cell_text, fold, names_ids, parse_number
from ..tables.delimited import find_delimiter, is_row, split_rows
from ..tables.table import read_table
from .matching import names_of

# A name may hold a space, so spaces part cells only as R's write.table sets them.
_SPACED = re.compile(r'[^\t,;\n]*\n("[^"\n]*"|\d+) [^\t,;\n]*(\n|$)')
_DEFAULT_HEADERS = ("x", "V1", "0")  # of a column that has no name, in R and pandas


def read_names(source: Source | None) -> list[str]:
    """Read a list of names, without repeats.

    They stand one on a line, or with commas between them, or in a table's columns such as `gene`
    and `symbol`.
    """
    if source is None:
        return []
    if source.path is None and not isinstance(source.value, pd.DataFrame):
        return _distinct(map(cell_text, source.value))
    rows = _frame_rows(source.frame()) if source.holds_frame else _text_rows(source)
    cells = _cells_with_names(_without_row_names(rows))
    words = (cell_text(word.strip(' "')) for cell in cells for word in re.split(r"[\t,;]", cell))
    names = _distinct(words)
    if not names:
        raise source.error("holds no name.")
    return names


def _frame_rows(frame: pd.DataFrame) -> list[list[str]]:
    """Return the header and the rows, with the index unless that only numbers them."""
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(names=[n or "" for n in frame.index.names], allow_duplicates=True)
    rows = (list(map(cell_text, row)) for row in (frame.columns, *frame.to_numpy(object)))
    return list(filter(is_row, rows))


def _text_rows(source: Source) -> list[list[str]]:
    text = _without_printing(source.text())
    delimiter = " " if _SPACED.match(text) else find_delimiter(text, "\t;,")
    return [row for _, row in split_rows(source, text, delimiter)]


def _without_printing(text: str) -> str:
    """Turn a vector or a list as R or Python prints it, or one line of words, into lines."""
    if re.match(r"""\s*(\[1\] +"|c\("|\[\s*["'])""", text):
        return "\n".join(word[1:-1] for word in re.findall(r""""[^"\n]*"|'[^'\n]*'""", text))
    if re.fullmatch(r"[^\t,;\n(#]+", text.strip()):
        return "\n".join(text.split())
    return text


def _without_row_names(rows: list[list[str]]) -> list[list[str]]:
    """Keep only the genes of a vector or a table that R or pandas wrote with its row names.

    A header such as `gene` says where they are. Without one, they are the row names, or the next
    column if those only number the rows.
    """
    if len(rows) < 2:
        return rows
    header, *body = rows
    if len(header) == 1 == len(body[0]) and header[0] in _DEFAULT_HEADERS:
        return body
    if header[0]:  # write.table leaves out the cell above the row names
        header = ["", *header]
    if any(len(row) != len(header) or not row[0] or not row[-1] for row in body):
        return rows
    if columns := [i for i, cell in enumerate(header) if _is_header(cell)]:
        return [[row[column]] for row in body for column in columns]
    first = [row[0] for row in body]
    has_numbers = all(parse_number(row[1]) is not None for row in body)
    is_count = first in ([str(start + i) for i in range(len(body))] for start in (0, 1))
    if is_count or (all(map(str.isdecimal, first)) and not has_numbers):
        return [row[1:2] for row in body]
    return [[cell] for cell in first] if has_numbers else rows


def _distinct(words: Iterable[str]) -> list[str]:
    """Return each word that is not empty once, in order."""
    return list(dict.fromkeys(word for word in words if word))


def _cells_with_names(rows: list[list[str]]) -> list[str]:
    """Return the cells under headers such as `gene`, or every cell if there is no such header."""
    if not rows:
        return []
    n_filled = [sum(map(bool, row)) for row in rows]
    min_filled = min(max(n_filled), 2)  # a title above the header fills one cell
    header_index = next(i for i, count in enumerate(n_filled) if count >= min_filled)
    header, body = rows[header_index], rows[header_index + 1 :]
    columns = [i for i, cell in enumerate(header) if _is_header(cell)]
    if not columns:
        return [cell for row in rows if not row[0].startswith("#") for cell in row]
    if len(rows[-1]) == len(header) + 1 and rows[-1][-1]:  # R's row names have no header
        columns = [column + 1 for column in columns]
    return [row[column] for row in body for column in columns if column < len(row)]


def _is_header(cell: str) -> bool:
    return names_ids(cell) and fold(cell) != "bin"  # which is also a gene of the fly


def read_gene_names(source: Source | None) -> dict[str, str]:
    """Read names by gene id: ids from the first column, names from `name` or the second."""
    if source is None:
        return {}
    if hasattr(source.value, "items") and not hasattr(source.value, "columns"):
        return {str(gene): str(name) for gene, name in source.value.items()}
    table = read_table(source)
    if len(table.header) < 2:
        raise source.error("expected a column of gene ids and one of names.", table.header_line)
    name_column = table.find("name", "gene_name", "symbol", "gene_symbol")
    if name_column is None:
        table = table.with_header_as_row()  # harmless if it is a header: no gene has that id
        id_column, name_column = 0, 1
    else:
        id_column = table.find("gene_id", "id", "gene")
        if id_column is None:
            id_column = 1 if name_column == 0 else 0
    ids = table.text(id_column, allow_empty=True)
    names = table.text(name_column, allow_empty=True)
    return {gene: name for gene, name in zip(ids, names, strict=True) if name}


def with_names(genes: Iterable[str], names: Mapping[str, str]) -> dict[str, str]:
    """Return the name of each gene, by its id. A gene without a name goes by its id."""
    return {gene: names.get(gene) or gene for gene in genes}


def extended_names(genes: pd.Index, names: dict[str, str]) -> dict[str, str]:
    """Add the names of these genes under their own ids, which may differ in version."""
    found = names_of(genes, names)
    return names | dict(zip(genes[found.notna()].tolist(), found.dropna().tolist(), strict=True))


def names_by_id(genes: pd.DataFrame | None) -> dict[str, str]:
    """Return the names in a table with the columns `gene` and `name`, such as gene models."""
    if genes is None:
        return {}
    named = genes.loc[genes["name"].notna() & (genes["name"] != genes["gene"])]
    return dict(zip(named["gene"].tolist(), named["name"].tolist(), strict=True))


def read_gene_sets(source: Source | None) -> dict[str, list[str]] | None:
    """Read gene sets from GMT or, in Python, from a dict.

    Each line of GMT has a term, a description and genes, with tabs between them.
    """
    if source is None:
        return None
    if isinstance(source.value, dict):
        return {str(term): list(map(str, genes)) for term, genes in source.value.items()}
    sets: dict[str, list[str]] = {}
    for line, text in enumerate(source.text().split("\n"), 1):
        if text.strip() and not text.startswith("#"):
            term, *rest = (cell_text(field.strip(' "')) for field in text.split("\t"))
            if not sets and not any(rest):  # a title
                continue
            if not rest:
                raise source.error(
                    "expected a term, a description and genes, with tabs between.", line
                )
            # Enrichr writes a weight after a comma.
            sets.setdefault(term, []).extend(gene.partition(",")[0] for gene in rest[1:] if gene)
    if not any(sets.values()):
        raise source.error("holds no gene: expected a term, a description and genes on each line.")
    return sets
