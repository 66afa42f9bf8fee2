"""The genes of a study: one transcript each, their promoter class, and their row in the atlas."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples
from ...data.genes.models import one_per_gene
from ...data.genes.nearest import on_one_line, overlapping, start_sites
from ...data.intervals.windows import chromosome_key
from ...data.tables.atlas import Atlas
from ...data.tables.matrices import Matrix, common_genes
from ..core.track_set import TrackSet

SHARED_PROMOTER = 2000  # bp between two starts


@dataclass(frozen=True)
class Genes:
    table: pd.DataFrame  # gene, name, promoter_class, group; and the transcript, if there is one
    notices: tuple[str, ...] = ()

    @property
    def classes(self) -> list[str]:
        return sorted(self.table["promoter_class"].unique())


def study_genes(
    transcripts: pd.DataFrame | None,
    islands: pd.DataFrame | None,
    tracks: TrackSet | None,
    ready: Matrix | None,
) -> Genes:
    if (tracks is None) == (ready is None) or (tracks and transcripts is None):
        raise InputError(
            "Tissue specificity needs either 'tracks' with 'genes', or a 'feature_table'."
        )
    if transcripts is None:
        if islands is not None or ready is None:
            raise InputError("'cpg_islands' needs 'genes', to know where the promoters are.")
        ids = ready.values.index
        return Genes(
            pd.DataFrame(
                {"gene": ids, "name": ids, "promoter_class": "all", "group": range(len(ids))}
            ),
            ready.notices,
        )
    table, notices = one_per_gene(transcripts), []
    if tracks is not None:
        notices += [*tracks.notices, *tracks.matching("The genes", list(table["chrom"].unique()))]
        is_kept = table["chrom"].map(chromosome_key).isin(list(map(chromosome_key, tracks.reach)))
        reason = "on chromosomes that the tracks lack"
    elif ready is not None:
        key = max(("gene", "name"), key=lambda key: table[key].isin(ready.values.index).sum())
        table = table.assign(gene=table[key]).drop_duplicates("gene")
        is_kept = table["gene"].isin(
            common_genes(ready.name, ready.values.index, "the genes", pd.Index(table["gene"]))
        )
        reason, notices = "with no row of features", [*ready.notices]
    else:
        raise AssertionError
    notices += [f"Left out {counted(int((~is_kept).sum()), 'gene')} {reason}."] * (
        not is_kept.all()
    )
    table = table.loc[is_kept].reset_index(drop=True)
    table["tss"] = start_sites(table)
    return Genes(
        table.assign(promoter_class=_classes(table, islands), group=_groups(table)), tuple(notices)
    )


def _classes(table: pd.DataFrame, islands: pd.DataFrame | None) -> np.ndarray | str:
    """`cpg` with an island from 2 kb upstream to 500 bp downstream."""
    if islands is None:
        return "all"
    codes, chroms = pd.factorize(table["chrom"])
    start = table["tss"].to_numpy() - np.where(table["strand"] == "+", 2000, 499)
    return np.where(overlapping(chroms, codes, start, start + 2500, islands), "cpg", "non_cpg")


def _groups(table: pd.DataFrame) -> np.ndarray:
    """Genes whose starts lie close share their signal, so a fold must not part them."""
    places = on_one_line(
        table["chrom"], table["tss"], pd.Index(table["chrom"].map(chromosome_key).unique())
    )
    order, groups = np.argsort(places, kind="stable"), np.empty(len(table), int)
    groups[order] = np.cumsum(np.diff(places[order], prepend=0) > SHARED_PROMOTER)
    return groups


@dataclass(frozen=True)
class Levels:
    values: pd.DataFrame  # by the genes' rows; NaN where the atlas has none
    notices: tuple[str, ...]


def match_atlas(genes: Genes, atlas: Atlas | None) -> Levels | None:
    """By whichever of ids and symbols match most. Versions of Ensembl ids are ignored."""
    if atlas is None:
        return None
    own = [_plain(genes.table[key]) for key in ("gene", "name")]
    theirs = [_plain(column) for _, column in atlas.keys.items()]
    ids, keys = max(product(own, theirs), key=lambda pair: pair[0].isin(pair[1]).sum())
    common_genes("The genes", pd.Index(ids), atlas.name, pd.Index(keys))
    order = np.argsort(-atlas.values.sum(axis=1).to_numpy(), kind="stable")
    values = atlas.values.set_axis(pd.Index(keys)).iloc[order]
    notices = [*atlas.notices]
    if len(twice := values.index[values.index.duplicated() & values.index.isin(ids)].unique()):
        notices.append(
            f"Of several atlas rows for {counted(len(twice), 'gene')} ({examples(twice)}),"
            " the highest is used."
        )
    if lacking := int((~ids.isin(keys)).sum()):
        notices.append(
            f"The atlas lacks {counted(lacking, 'gene')}, which can be scored but not labelled."
        )
    return Levels(
        values.loc[~values.index.duplicated()].reindex(ids).reset_index(drop=True), tuple(notices)
    )


def _plain(ids: pd.Series) -> pd.Series:
    return ids.astype("str").str.replace(r"^(ENS\w+)\.\d+$", r"\1", regex=True)
