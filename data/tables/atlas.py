"""This module reads expression across tissues, where a gene may have both an id and a symbol."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import examples
from ..source import Source
from .cells import names_ids
from .matrices import check_ids_come_first
from .table import read_table

_NOT_A_TISSUE = re.compile(
    r"entrez|(^|[_. ])id$|geneid|length|^(start|end|chr|chrom|total|mean)$", re.IGNORECASE
)


@dataclass(frozen=True)
class Atlas:
    """An Atlas holds the expression of each gene in each tissue."""

    name: str
    keys: pd.DataFrame  # the columns that name a gene
    values: pd.DataFrame  # gene × tissue
    notices: tuple[str, ...]


def read_atlas(source: Source | None) -> Atlas | None:
    """Read a gene × tissue table of three or more tissues. Missing values count as 0."""
    if source is None:
        return None
    table = read_table(source)
    check_ids_come_first(table)
    is_key = [
        column == 0 or bool(_NOT_A_TISSUE.search(name)) or table.is_words(column)
        for column, name in enumerate(table.header)
    ]
    key_columns = np.flatnonzero(is_key).tolist()
    tissue_columns = np.flatnonzero(~np.array(is_key)).tolist()
    tissues = pd.Index(table.header)[tissue_columns]
    if len(tissues) < 3 or tissues.has_duplicates or "" in tissues:
        raise source.error(
            "expected genes, then three or more different tissues.", table.header_line
        )
    values = table.numbers(tissue_columns)
    table.refuse(
        ((values < 0) | np.isinf(values)).any(axis=1),
        "entropy needs levels of 0 or more, not logs.",
    )
    notices = [*table.notices]
    other_keys = [table.header[column] for column in key_columns[1:]]
    if not_tissues := [name for name in other_keys if not names_ids(name)]:
        notices.append(f"{source.short_name}: not taken as tissues: {examples(not_tissues, 8)}.")
    if missing := int(np.isnan(values).sum()):
        notices.append(f"{source.short_name}: {missing:,} missing values count as 0.")
    keys = pd.DataFrame(
        {column: table.text(column, allow_empty=column > 0) for column in key_columns}
    )
    return Atlas(
        source.name, keys, pd.DataFrame(np.nan_to_num(values), columns=tissues), tuple(notices)
    )
