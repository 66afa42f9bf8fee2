"""This module makes a study of groups of genes, which are compared with a background."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted
from ...data.genes.groups import Groups, groups_of_table, read_groups
from ...data.genes.matching import match_genes
from ...data.motifs.sites import GivenSites
from ...data.sequences.fasta import Promoters
from ...data.source import Source
from ...data.tables.columns import Table
from .study import GROUP_WORDS, Study, named_genes


@dataclass(frozen=True)
class MatchedGroups:
    """MatchedGroups holds the genes of a study, and the groups' rows that stand for them."""

    groups: Groups
    genes: pd.Index
    row: np.ndarray  # this and `gene` are the places of each match
    gene: np.ndarray
    background: str
    notices: tuple[str, ...]


def load_groups(
    groups: Source | None,
    expression: Source | None,
    table: Table | None,
    sets: Source | None,
    peaks: Source | None,
) -> Groups | None:
    """Read `groups`, or what stands in for them: a test's table as `expression`, or only sets."""
    if groups is not None:
        if expression is not None or peaks is not None:
            raise InputError("Set only one of 'groups', 'expression' and 'peaks'.")
        return read_groups(groups)
    if expression is None:
        return None if sets is None or peaks is not None else read_groups(sets)
    if table is None or table.kind in ("matrix", "pairs"):
        return None
    found = read_groups(expression) if table.kind == "list" else groups_of_table(table)
    notice = f"{expression.short_name} has no levels of expression, so it is read as 'groups'."
    return replace(found, notices=(notice, *found.notices))


def further_sets(
    sets: Source | None, groups: Source | None, expression: Source | None, peaks: Source | None
) -> Source | None:
    """Return the extra consequents, unless they are the only groups and so are read already."""
    return None if groups is None and expression is None and peaks is None else sets


def match_groups(
    groups: Groups | None,
    background: Source | None,
    promoters: Promoters | None,
    given: GivenSites | None,
    names: dict[str, str],
) -> MatchedGroups | None:
    """Match the groups to the promoters, and settle which other genes they are compared with."""
    if groups is None:
        if background is not None:
            raise InputError("'background_genes' is compared with 'groups', which is not set.")
        return None
    name, genes = named_genes(promoters, given)
    word_of_row, words = pd.factorize(groups.rows["gene"])
    matches = match_genes(words, genes, names, sides=(groups.name, name))
    notices = [*groups.notices, matches.notice]
    is_kept, described = np.ones(len(genes), dtype=bool), "all other promoters"
    if given is not None:
        described = "all other genes that have a site"
    if background is not None:
        words = read_groups(background).rows["gene"].unique()
        listed = match_genes(words, genes, names, sides=(background.name, name))
        notices.append(listed.notice)
        is_kept, described = listed.is_listed, f"the other genes of {background.short_name}"
        if not groups.lists_all_tested:  # a list's own genes need not be in its background
            is_kept = is_kept | matches.is_listed
    elif groups.lists_all_tested:
        is_kept, described = matches.is_listed, "the other genes that the table tested"
    pairs = pd.DataFrame({"word": word_of_row, "row": np.arange(len(word_of_row))}).merge(
        pd.DataFrame({"word": matches.word, "gene": matches.gene})
    )
    pairs = pairs.loc[is_kept[pairs["gene"]]]
    gene = (np.cumsum(is_kept) - 1)[pairs["gene"]]
    return MatchedGroups(
        groups, genes[is_kept], pairs["row"].to_numpy(), gene, described, tuple(notices)
    )


def study_of_groups(
    matched: MatchedGroups, min_log2_fold_change: float | None, max_adjusted_p: float
) -> Study:
    """Apply the cut-offs, and make each group a consequent."""
    rows = matched.groups.rows
    column, names = pd.factorize(rows["group"])
    least_change = rows["usual_change"] if min_log2_fold_change is None else min_log2_fold_change
    # A plain list has NaN in both, and passes.
    passes = ~(rows["log2_change"] <= least_change) & ~(rows["adjusted_p"] >= max_adjusted_p)
    is_member = passes.to_numpy()[matched.row]
    members = np.zeros((len(matched.genes), len(names)), dtype=bool)
    members[matched.gene[is_member], column[matched.row[is_member]]] = True
    notices = matched.notices
    if matched.groups.has_cut_offs:
        n_members = int(members.any(axis=1).sum())
        notices += (
            f"A log2 fold change above {np.max(least_change):g} and an adjusted p below"
            f" {max_adjusted_p:g} put {counted(n_members, 'gene')} in a group.",
        )
    return Study(
        genes=matched.genes,
        cell_types=list(map(str, names)),
        expressed=members,
        mined=np.arange(len(names)),
        breadth=members.sum(axis=1),
        notices=notices,
        background=matched.background,
        words=GROUP_WORDS,
        has_ungrouped_background=True,
    )
