"""This module applies a model to another cell type's tracks, or to other genes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, examples
from ...data.genes.nearest import nearest_genes
from ...data.tables.atlas import Atlas
from ..core.track_set import TrackSet
from .features import KINDS, Features, means_near_start, read_features
from .genes import SHARED_PROMOTER, Genes, match_atlas, study_genes
from .labels import LABELS, SPECIFIC, UNLABELLED, CutOffs, entropies, label_genes, no_labels
from .models import Models, gene_table, train_models
from .scoring import MEASURES, auc, rates
from .validation import Cohorts, Training


@dataclass(frozen=True)
class Origin:
    """An Origin holds the study that the model comes from, and what it takes to train it."""

    genes: Genes
    tracks: TrackSet | None
    transcripts: pd.DataFrame | None
    islands: pd.DataFrame | None
    saved_models: Models | None
    features_of: Callable[[str], Features]
    cohorts: Cohorts
    training: Training


@dataclass(frozen=True)
class Target:
    """A Target holds what the model is applied to. Missing tracks or genes are the origin's."""

    tracks: TrackSet | None
    conditions: Sequence[str]
    transcripts: pd.DataFrame | None
    atlas: Atlas | None
    tissue: str | None  # the atlas's column that labels the genes


def transfer_table(
    origin: Origin, target: Target, cut_offs: CutOffs, threshold: float, kind: str
) -> pd.DataFrame:
    """Score the target's genes, with a model that is trained on the marks that both sides have."""
    if target.tracks is None and target.transcripts is None:
        return _empty_table(origin.genes)
    if origin.tracks is None:
        raise InputError("Transfer needs 'tracks' and 'genes', not a 'feature_table'.")
    tracks = origin.tracks
    if target.tracks is not None:
        tracks = _pick_conditions(target.tracks, target.conditions, origin.tracks)
    features = origin.features_of(kind)
    shared_marks = [mark for mark in dict.fromkeys(features.marks) if mark in tracks.marks]
    if not shared_marks:
        raise InputError(
            f"The tracks ({examples(origin.tracks.marks)}) and transfer_tracks"
            f" ({examples(tracks.marks)}) share no mark."
        )
    models = origin.saved_models
    if models is None:
        shared_features = features.of_marks(shared_marks)
        models = train_models(shared_features, kind, origin.cohorts, origin.training)

    tracks = tracks.pick("mark", shared_marks)
    transcripts = origin.transcripts if target.transcripts is None else target.transcripts
    genes = study_genes(transcripts, origin.islands, tracks, None)
    # The scale is from the origin's genes, since a few others would not be typical.
    near_start = means_near_start(origin.genes, tracks)
    scores = models.score(genes, read_features(genes, tracks, None, near_start, models.kind))

    if target.tissue:
        measures = entropies(genes, match_atlas(genes, target.atlas), target.tissue)
        labels = label_genes(genes, measures, cut_offs, [], [])
    else:
        measures = entropies(genes, None, None)
        labels = no_labels(genes)
    table = gene_table(genes, measures, labels, scores, threshold, cut_offs.min_expression)
    return table.assign(in_training=_is_in_training(origin, target, genes))


def _empty_table(genes: Genes) -> pd.DataFrame:
    """Return a table with no row, whose columns have the types of a full one's."""
    no_genes = Genes(genes.table[:0])
    measures = entropies(no_genes, None, None)
    table = gene_table(
        no_genes, measures, no_labels(no_genes), np.empty(0), threshold=0, min_expression=0
    )
    return table.assign(in_training=False)


def _is_in_training(origin: Origin, target: Target, genes: Genes) -> pd.Series | bool:
    """Tell for each gene whether the model learned from its promoter, in these same tracks.

    The score of such a gene says nothing of the model's skill.
    """
    training_rows = [row for cohort in origin.cohorts.usable for row in cohort.rows]
    if target.tracks is not None or not training_rows:
        return False
    training_genes = origin.genes.table.iloc[training_rows]
    nearest = nearest_genes(training_genes, genes.table["chrom"], genes.table["tss"])
    return nearest["distance"] <= SHARED_PROMOTER


def _pick_conditions(tracks: TrackSet, conditions: Sequence[str], origin: TrackSet) -> TrackSet:
    """Keep the conditions that are named or, of several, those that the model learned from."""
    if conditions:
        return tracks.without_controls(conditions)
    try:
        return tracks.without_controls([])
    except InputError as error:
        if shared := [name for name in origin.conditions if name in tracks.conditions]:
            return tracks.without_controls(shared)
        raise InputError(
            f"transfer_tracks has the conditions {examples(tracks.conditions)}. Pick one with"
            " `transfer_conditions`, or list several there to average them."
        ) from error


def main_transfer(transfer_of: Callable[[str], pd.DataFrame], main_kind: str) -> pd.DataFrame:
    return transfer_of(main_kind)


def transfer_performance(
    transfer_of: Callable[[str], pd.DataFrame], kinds: Sequence[str], saved_models: Models | None
) -> pd.DataFrame:
    """Measure the transfer of each kind of features, as the paper's Table 3 does.

    The control is the baseline. A saved model has only the rows of its own kind.
    """
    main_kind, *other_kinds = kinds
    main = _performance(transfer_of(main_kind), saved_models.kind if saved_models else main_kind)
    parts = [main]
    if len(main) and not saved_models:
        parts += [_performance(transfer_of(kind), kind) for kind in other_kinds if kind in KINDS]
    return pd.concat(parts).sort_values("promoter_class", kind="stable", ignore_index=True)


def _performance(transfer: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Measure the performance on a transfer table's labelled genes, which are not balanced."""
    is_labelled = transfer["label"] != LABELS[UNLABELLED]
    tested = transfer.loc[is_labelled & transfer["score"].notna() & ~transfer["in_training"]]
    rows = []
    for promoter_class, genes in tested.groupby("promoter_class"):
        is_specific = (genes["label"] == LABELS[SPECIFIC]).to_numpy()
        is_called = genes["predicted"].to_numpy()
        call_rates = rates(
            true_positives=(is_specific & is_called).sum(),
            false_negatives=(is_specific & ~is_called).sum(),
            false_positives=(~is_specific & is_called).sum(),
        )
        area = auc(is_specific, genes["score"].to_numpy())
        sizes = (is_specific.sum(), (~is_specific).sum())
        rows.append((promoter_class, kind, *sizes, *call_rates, area))
    return pd.DataFrame(
        rows, columns=["promoter_class", "features", "n_specific", "n_housekeeping", *MEASURES]
    )
