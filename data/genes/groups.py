"""This module reads groups of genes: lists, a GMT, markers, or differential expression."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..source import Source
from ..tables.columns import Table
from ..tables.expression import expression_roles
from ..tables.roles import log_fold_changes
from ..tracks.sheet import TrackSource
from .names import read_gene_sets, read_names

DEFAULT_FOLD_CHANGE = 1.0  # log2, for differential expression; a marker has only to rise
# A table lists all tested genes if this share of its rows is plainly unchanged.
_UNCHANGED_SHARE = 0.02
_GMT = re.compile(r"(?i)\.gmt(\.txt)?(\.gz)?$")


@dataclass(frozen=True)
class Groups:
    """Groups holds the genes that may belong to each group, with what decides whether they do.

    The rows have `gene`, `group`, `log2_change` and `adjusted_p`, which are NaN for a plain list,
    and `usual_change`, the least change where no cut-off is set.
    """

    name: str
    rows: pd.DataFrame
    lists_all_tested: bool
    notices: tuple[str, ...] = ()

    @property
    def has_cut_offs(self) -> bool:
        return bool(self.rows[["log2_change", "adjusted_p"]].notna().to_numpy().any())


def read_groups(source: Source) -> Groups:
    """Read one input or several files. Each gives one group, or the groups that it names."""
    if not isinstance(source, TrackSource):
        return _read_one(source)
    parts = [_read_one(track.source) for track in source.tracks]
    if len(parts) == 1:
        return parts[0]
    frames, seen = [], set()
    for part, track in zip(parts, source.tracks, strict=True):
        rows = part.rows
        if part.has_cut_offs:  # each table has its own `up` and `down`
            rows = rows.assign(group=f"{track.source.stem} " + rows["group"])
        for name in seen.intersection(rows["group"].unique()):
            raise track.source.error(f"another file gives the group '{name}' too. Rename one.")
        seen.update(rows["group"].unique())
        frames.append(rows)
    notices = tuple(notice for part in parts for notice in part.notices)
    is_complete = all(part.lists_all_tested for part in parts)
    return Groups(source.name, pd.concat(frames, ignore_index=True), is_complete, notices)


def group_roles(source: Source) -> Table | None:
    """Read a table of groups with its roles. Return None for a GMT or a plain list."""
    if source.path is None and not isinstance(source.value, pd.DataFrame):
        return None
    if source.path is not None and _GMT.search(source.path.name):
        return None
    if not source.holds_frame and not source.corrections:
        lines = source.text().split("\n", 20)[:20]
        if sum(bool(re.search(r"\S[\t,; ]+\S", line)) for line in lines) < 2:
            return None  # there are no columns
    table = expression_roles(source)
    is_table = table.kind in ("markers", "differential", "matrix")
    has_group_header = table.kind == "pairs" and (table.has_known_name or _repeats_groups(table))
    return table if is_table or has_group_header else None


def _repeats_groups(table: Table) -> bool:
    """Tell genes with their groups from genes with their other names."""
    labels = table.text(table.column("group"), allow_empty=True)
    return 2 * len(set(labels)) <= len(labels)


def _read_one(source: Source) -> Groups:
    if source.path is not None and _GMT.search(source.path.name):
        return _from_lists(source, read_gene_sets(source) or {})
    if isinstance(source.value, Mapping):
        return _from_lists(source, source.value)
    table = group_roles(source)
    if table is None:
        return _from_lists(source, {source.stem: read_names(source)})
    if table.kind == "matrix":
        cause = "has levels, and no groups or test results. Give it as 'expression'."
        raise table.role_error(cause, table.names("value")[0], "group")
    return groups_of_table(table)


def _from_lists(source: Source, lists: Mapping) -> Groups:
    for name, genes in lists.items():
        if isinstance(genes, str | pd.DataFrame) or not np.iterable(genes):
            raise source.error(f"'{name}' must be a list of genes.")
    pairs = [(str(gene), str(name)) for name, genes in lists.items() for gene in genes]
    if not pairs:
        raise InputError(f"{source.name} holds no gene.")
    rows = pd.DataFrame(pairs, columns=["gene", "group"])
    return Groups(
        source.name, rows.assign(log2_change=np.nan, adjusted_p=np.nan, usual_change=0.0), False
    )


def groups_of_table(table: Table) -> Groups:
    """Take the groups of a table of markers or of pairs, or `up` and `down` from a test's."""
    missing = np.full(len(table.lines), np.nan)
    change = log_fold_changes(table) if "fold_change" in table.roles else missing
    adjusted_p, table = _adjusted_p(table)
    rows = pd.DataFrame({"gene": table.text(table.column("id"), allow_empty=True)})
    rows = rows.assign(log2_change=change, adjusted_p=adjusted_p, usual_change=0.0)
    if "fold_change" in table.roles:  # a gene that could not be tested is in no group
        rows["log2_change"] = rows["log2_change"].fillna(0)
    if "group" in table.roles:
        rows["group"] = table.text(table.column("group"), allow_empty=True)
    elif "fold_change" in table.roles:
        rows["usual_change"] = DEFAULT_FOLD_CHANGE
        down = rows.assign(group="down", log2_change=-rows["log2_change"])
        rows = pd.concat([rows.assign(group="up"), down], ignore_index=True)
    else:
        rows["group"] = "changed"
    is_usable = (rows["gene"] != "") & (rows["group"] != "")
    if not is_usable.all():
        n_lost = int((~is_usable[: len(change)]).sum())
        table = table.noting(f"rows with no gene or no group are left out: {n_lost:,}.")
    is_unchanged = ~(np.abs(change) > 0.1) & ~(adjusted_p < 0.2)
    lists_all = table.kind != "pairs" and is_unchanged.mean() >= _UNCHANGED_SHARE
    return Groups(table.source.name, rows.loc[is_usable], bool(lists_all), table.notices)


def _adjusted_p(table: Table) -> tuple[np.ndarray, Table]:
    """Return each row's adjusted p, or NaN if the table has none. A missing one counts as 1."""
    if "adjusted_p" in table.roles:
        return np.nan_to_num(table.numbers([table.column("adjusted_p")])[:, 0], nan=1.0), table
    if "p_value" not in table.roles:
        return np.full(len(table.lines), np.nan), table
    from scipy.stats import false_discovery_control  # a second to import

    column = table.column("p_value")
    p_values = np.nan_to_num(table.numbers([column])[:, 0], nan=1.0)
    table.refuse_cells(column, (p_values < 0) | (p_values > 1), "is no p-value.")
    notice = "there is no adjusted p, so the p-values are adjusted by Benjamini-Hochberg."
    return false_discovery_control(p_values), table.noting(notice)
