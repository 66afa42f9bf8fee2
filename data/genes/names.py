"""Lists of names, and names for genes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ..source import Source
from ..tables.cells import cell_text, fold, names_ids
from ..tables.delimited import find_delimiter, split_rows
from ..tables.spreadsheets import frame_text
from ..tables.table import read_table


def read_names(source: Source | None) -> list[str]:
    """One a line or with commas between them; or a table's columns such as `gene` and `symbol`."""
    if source is None:
        return []
    if source.path is None and not isinstance(source.value, pd.DataFrame):
        return list(dict.fromkeys(filter(None, map(cell_text, source.value))))
    text = source.text() if source.path else frame_text(source.value)
    rows = [row for _, row in split_rows(source, text, find_delimiter(text, "\t;,"))]
    width = max((sum(map(bool, row)) for row in rows), default=0)
    # A title above the header fills one cell.
    first = next((i for i, row in enumerate(rows) if sum(map(bool, row)) >= min(width, 2)), 0)
    if rows and (columns := [i for i, cell in enumerate(rows[first]) if _is_header(cell)]):
        shift = len(rows[-1]) == len(rows[first]) + 1 and bool(rows[-1][-1])  # R's row names
        cells = [
            row[i + shift] for row in rows[first + 1 :] for i in columns if i + shift < len(row)
        ]
    else:
        cells = [cell for row in rows if not row[0].startswith("#") for cell in row]
    words = (cell_text(word.strip(' "')) for cell in cells for word in re.split(r"[\t,;]", cell))
    if not (names := list(dict.fromkeys(filter(None, words)))):
        raise source.error("holds no name.")
    return names


def _is_header(cell: str) -> bool:
    return names_ids(cell) and fold(cell) != "bin"  # which is also a gene of the fly


def read_gene_names(source: Source | None) -> dict[str, str]:
    """Names by gene id: ids in the first column, names under `name` or in the second."""
    if source is None:
        return {}
    if hasattr(source.value, "items") and not hasattr(source.value, "columns"):
        return {str(gene): str(name) for gene, name in source.value.items()}
    table = read_table(source)
    if len(table.header) < 2:
        raise source.error("expected a column of gene ids and one of names.", table.header_line)
    column = table.find("name", "gene_name", "symbol", "gene_symbol")
    if column is None:
        table = table.with_header_as_row()  # harmless if it is a header: no gene has that id
    key = table.find("gene_id", "id", "gene") if column is not None else None
    ids = table.text(int(column == 0) if key is None else key, True)
    names = table.text(1 if column is None else column, True)
    return {gene: name for gene, name in zip(ids, names, strict=True) if name}


def with_names(genes: Iterable[str], names: Mapping[str, str]) -> dict[str, str]:
    """A gene without a name goes by its id."""
    return {gene: names.get(gene) or gene for gene in genes}


def match_genes(
    listed: Iterable[str], ids: Iterable[str], names: Iterable[str]
) -> tuple[np.ndarray, list[str]]:
    """Which genes are listed, by id or by name, and the words that match none.

    Letter case is ignored only for a word that has no exact match: the fly has both dl and Dl.
    """
    words, known = list(dict.fromkeys(listed)), list(zip(ids, names, strict=True))
    is_listed = np.zeros(len(known), bool)
    for spell in (str, str.upper):
        rows = defaultdict(list)
        for row, spellings in enumerate(known if words else ()):
            for spelling in spellings:
                rows[spell(str(spelling))].append(row)
        is_listed[[row for word in words for row in rows.get(spell(word), ())]] = True
        words = [word for word in words if spell(word) not in rows]
    return is_listed, words


def read_gene_sets(source: Source | None) -> dict[str, list[str]] | None:
    """GMT: a term, a description and genes, with tabs between them. In Python, also a dict."""
    if source is None:
        return None
    if isinstance(source.value, dict):
        return {str(term): list(map(str, genes)) for term, genes in source.value.items()}
    sets: dict[str, list[str]] = {}
    for line, text in enumerate(source.text().split("\n"), 1):
        if text.strip() and not text.startswith("#"):
            term, *rest = (cell_text(field.strip(' "')) for field in text.split("\t"))
            if not rest:
                raise source.error(
                    "expected a term, a description and genes, with tabs between.", line
                )
            # Enrichr writes a weight after a comma.
            sets.setdefault(term, []).extend(gene.partition(",")[0] for gene in rest[1:] if gene)
    if not any(sets.values()):
        raise source.error("holds no gene: expected a term, a description and genes on each line.")
    return sets
