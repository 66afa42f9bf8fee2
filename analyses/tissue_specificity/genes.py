"""This module gives each gene of a study its transcript, promoter class and row in the atlas."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted
from ...data.genes.matching import find_genes, match_genes
from ...data.genes.models import one_per_gene
from ...data.genes.names import names_by_id
from ...data.genes.nearest import on_one_line, overlapping, start_sites
from ...data.intervals.windows import chromosome_key
from ...data.tables.atlas import Atlas
from ...data.tables.matrices import Matrix
from ..core.track_set import TrackSet

SHARED_PROMOTER = 2000  # bp between two starts


@dataclass(frozen=True)
class Genes:
    """Holds a row for each gene of the study. Every array by gene follows its order."""

    table: pd.DataFrame  # gene, name, promoter_class, group; and the transcript, if there is one
    notices: tuple[str, ...] = ()

    @property
    def classes(self) -> list[str]:
        return sorted(self.table["promoter_class"].unique())


def study_genes(
    transcripts: pd.DataFrame | None,
    islands: pd.DataFrame | None,
    tracks: TrackSet | None,
    feature_matrix: Matrix | None,
) -> Genes:
    """List the genes that have features, from either the tracks or the feature table."""
    if tracks is not None and feature_matrix is None and transcripts is not None:
        table, notices = _genes_on_tracks(one_per_gene(transcripts), tracks)
    elif feature_matrix is not None and tracks is None:
        if transcripts is None:
            return _genes_without_models(feature_matrix, islands)
        table, notices = _genes_with_rows(one_per_gene(transcripts), feature_matrix)
    else:
        raise InputError(
            "Tissue specificity needs either 'tracks' with 'genes', or a 'feature_table'."
        )
    table["tss"] = start_sites(table)
    table["promoter_class"] = _promoter_classes(table, islands)
    table["group"] = _promoter_groups(table)
    return Genes(table, notices)


def _genes_without_models(feature_matrix: Matrix, islands: pd.DataFrame | None) -> Genes:
    """Take the feature table's rows as the genes, all in one class and each in its own group."""
    if islands is not None:
        raise InputError("'cpg_islands' needs 'genes', to know where the promoters are.")
    ids = feature_matrix.values.index
    table = pd.DataFrame(
        {"gene": ids, "name": ids, "promoter_class": "all", "group": range(len(ids))}
    )
    return Genes(table, feature_matrix.notices)


def _genes_on_tracks(table: pd.DataFrame, tracks: TrackSet) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Keep the genes on the tracks' chromosomes, and return them with the notices."""
    notices = (*tracks.notices, *tracks.matching("The genes", list(table["chrom"].unique())))
    track_chroms = [chromosome_key(chrom) for chrom in tracks.reach]
    is_kept = table["chrom"].map(chromosome_key).isin(track_chroms)
    return _keep(table, is_kept, notices, "on chromosomes that the tracks lack")


def _genes_with_rows(table: pd.DataFrame, matrix: Matrix) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Keep the genes that the feature table has, and return them with the notices.

    They go by what the feature table calls them.
    """
    rows = matrix.values.index
    matches = match_genes(rows, table["gene"], names_by_id(table), sides=(matrix.name, "the genes"))
    table = table.assign(gene=rows[matches.rows])
    notices = (*matrix.notices, matches.notice)
    return _keep(table, matches.rows >= 0, notices, "with no row of features")


def _keep(
    table: pd.DataFrame, is_kept: pd.Series | np.ndarray, notices: tuple[str, ...], reason: str
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Keep these genes, and add a notice with the reason if any is left out."""
    if not is_kept.all():
        notices += (f"Left out {counted(int((~is_kept).sum()), 'gene')} {reason}.",)
    return table.loc[is_kept].reset_index(drop=True), notices


def _promoter_classes(table: pd.DataFrame, islands: pd.DataFrame | None) -> np.ndarray | str:
    """Class a promoter as `cpg` if it has an island from 2 kb upstream to 500 bp downstream."""
    if islands is None:
        return "all"
    codes, chroms = pd.factorize(table["chrom"])
    start = table["tss"].to_numpy() - np.where(table["strand"] == "+", 2000, 499)
    return np.where(overlapping(chroms, codes, start, start + 2500, islands), "cpg", "non_cpg")


def _promoter_groups(table: pd.DataFrame) -> np.ndarray:
    """Give one number to each chain of genes whose starts lie close.

    Such genes share their signal, so a fold must not part them.
    """
    chrom_keys = pd.Index(table["chrom"].map(chromosome_key).unique())
    places = on_one_line(table["chrom"], table["tss"], chrom_keys)
    order = np.argsort(places, kind="stable")
    groups = np.empty(len(table), int)
    groups[order] = np.cumsum(np.diff(places[order], prepend=0) > SHARED_PROMOTER)
    return groups


@dataclass(frozen=True)
class Levels:
    """Holds the expression of the study's genes in each tissue of the atlas."""

    values: pd.DataFrame  # by the genes' rows; NaN where the atlas has none
    notices: tuple[str, ...]


def match_atlas(genes: Genes, atlas: Atlas | None) -> Levels | None:
    """Find each gene's row in the atlas, by whichever of its columns of ids matches most.

    Of several rows for one gene, the highest is used.
    """
    if atlas is None:
        return None
    ids, names = genes.table["gene"], names_by_id(genes.table)
    highest_first = np.argsort(-atlas.values.sum(axis=1).to_numpy(), kind="stable")
    columns = [column.iloc[highest_first] for _, column in atlas.keys.items()]
    words = max(columns, key=lambda column: (find_genes(column, ids, names).rows >= 0).sum())
    matches = match_genes(words, ids, names, sides=(atlas.name, "the genes"))
    notices = [*atlas.notices, matches.notice]
    if n_missing := int((matches.rows < 0).sum()):
        notices.append(
            f"The atlas lacks {counted(n_missing, 'gene')}, which can be scored but not labelled."
        )
    return Levels(matches.aligned(atlas.values.iloc[highest_first]), tuple(notices))
