"""Expression across tissues, where a gene may have both an id and a symbol."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import examples
from ..source import Source
from .cells import names_ids
from .matrices import check_ids_come_first
from .table import read_table

_NO_TISSUE = re.compile(
    r"entrez|(^|[_. ])id$|geneid|length|^(start|end|chr|chrom|total|mean)$", re.IGNORECASE
)


@dataclass(frozen=True)
class Atlas:
    name: str
    keys: pd.DataFrame  # the columns that name a gene
    values: pd.DataFrame  # gene × tissue
    notices: tuple[str, ...]


def read_atlas(source: Source | None) -> Atlas | None:
    if source is None:
        return None
    table = read_table(source)
    check_ids_come_first(table)
    is_key = [
        column == 0 or bool(_NO_TISSUE.search(name)) or table.is_words(column)
        for column, name in enumerate(table.header)
    ]
    key_columns, used = np.flatnonzero(is_key).tolist(), np.flatnonzero(~np.array(is_key)).tolist()
    tissues = pd.Index(table.header)[used]
    if len(tissues) < 3 or tissues.has_duplicates or "" in tissues:
        raise source.error(
            "expected genes, then three or more different tissues.", table.header_line
        )
    values = table.numbers(used)
    table.refuse(
        ((values < 0) | np.isinf(values)).any(axis=1),
        "entropy needs levels of 0 or more, not logs.",
    )
    notices = [*table.notices]
    if others := [table.header[c] for c in key_columns if c and not names_ids(table.header[c])]:
        notices.append(f"{source.short_name}: not taken as tissues: {examples(others, 8)}.")
    if missing := int(np.isnan(values).sum()):
        notices.append(f"{source.short_name}: {missing:,} missing values count as 0.")
    keys = pd.DataFrame(
        {column: table.text(column, allow_empty=column > 0) for column in key_columns}
    )
    return Atlas(
        source.name, keys, pd.DataFrame(np.nan_to_num(values), columns=tissues), tuple(notices)
    )
