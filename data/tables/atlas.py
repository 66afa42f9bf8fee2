"""This module reads expression across tissues, where a gene may have both an id and a symbol."""

from dataclasses import dataclass

import pandas as pd

from ..source import Source
from .matrices import by_group, read_values
from .roles import read_roles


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
    table = read_roles(source)
    values, notices = read_values(table, "tissue", "alias")
    table.refuse(
        (values.to_numpy() < 0).any(axis=1), "entropy needs levels of 0 or more, not logs."
    )
    # GTEx has its symbols under `Description`, so any column of words may name the genes.
    other_keys = [*table.columns("alias"), *filter(table.is_words, table.columns("annotation"))]
    names = [values.index, *(table.text(column, allow_empty=True) for column in other_keys)]
    keys = pd.DataFrame(dict(enumerate(names)))
    if "group" in table.roles:
        values = by_group(table, values, "max")
        keys = keys.drop_duplicates(0, ignore_index=True)
    if values.shape[1] < 3:
        raise source.error("expected genes, and three or more tissues.", table.header_line)
    if missing := int(values.isna().to_numpy().sum()):
        notices.append(f"{missing:,} missing values count as 0.")
    notices = (*table.notices, *(f"{source.short_name}: {notice}" for notice in notices))
    return Atlas(source.name, keys, values.fillna(0).reset_index(drop=True), notices)
