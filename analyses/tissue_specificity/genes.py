"""This module gives each gene of a study its transcript, promoter class and row in the atlas."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted
from ...data.genes.matching import find_genes, match_genes
from ...data.genes.models import one_per_gene
from ...data.genes.names import names_by_id
from ...data.genes.nearest import overlapping, start_sites
from ...data.intervals.windows import chromosome_key
from ...data.tables.atlas import Atlas
from ...data.tables.matrices import Matrix
from ..core.track_set import TrackSet

# What each class of promoter is called in a sentence.
PROMOTERS = {"cpg": "CpG-island promoters", "non_cpg": "non-CpG promoters", "all": "all promoters"}


@dataclass(frozen=True)
class Genes:
    """Holds a row for each gene of the study. Every array by gene follows its order."""

    # gene, name and promoter_class; `original`, which copies share; and any transcript
    table: pd.DataFrame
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
    table["original"] = table.index
    if feature_matrix is not None:
        table["original"] = _originals(feature_matrix.values.loc[table["gene"]])
    return Genes(table, notices)


def _genes_without_models(feature_matrix: Matrix, islands: pd.DataFrame | None) -> Genes:
    """Take the feature table's rows as the genes, all in one class."""
    if islands is not None:
        raise InputError("'cpg_islands' needs 'genes', to know where the promoters are.")
    ids = feature_matrix.values.index
    table = pd.DataFrame({"gene": ids, "name": ids, "promoter_class": "all"})
    table["original"] = _originals(feature_matrix.values)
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


def _originals(values: pd.DataFrame) -> np.ndarray:
    """Give one number to the rows that are copies of each other.

    Features with few values give equal rows by chance. Those are no copies, and are kept apart.
    """
    originals = np.arange(len(values))
    kinds, _ = pd.factorize(pd.util.hash_pandas_object(values, index=False))
    repeated = np.flatnonzero(np.bincount(kinds)[kinds] > 1)
    if len(repeated) == 0:
        return originals
    log_expected = np.full(len(repeated), np.log(len(values)))  # of other rows like this one
    for _, column in values.items():
        codes, _ = pd.factorize(column, use_na_sentinel=False)
        log_expected += np.log((np.bincount(codes)[codes[repeated]] - 1) / len(values))
    copies = repeated[log_expected < 0]
    originals[copies] = len(values) + kinds[copies]
    return originals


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
