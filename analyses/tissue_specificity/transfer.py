"""This module applies a model to another cell type's tracks, or to other genes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, examples
from ...data.genes.nearest import overlapping
from ...data.tables.atlas import Atlas
from ..core.track_set import TrackSet
from .calls import called_by_marks, find_doubts, gene_table
from .features import KINDS, Features, read_around_starts, read_features
from .genes import Genes, match_atlas, study_genes
from .labels import LABELS, SPECIFIC, UNLABELLED, CutOffs, entropies, label_genes, no_labels
from .models import Models, train_models
from .neighbours import footprints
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


def transfer_models(origin: Origin, target: Target, kind: str) -> Models | None:
    """Return the saved models, or else train some on the marks that both sides have."""
    if target.tracks is None and target.transcripts is None:
        return None
    tracks = _target_tracks(origin, target)
    if origin.saved_models is not None:
        return origin.saved_models
    features = origin.features_of(kind)
    shared_marks = [mark for mark in dict.fromkeys(features.marks) if mark in tracks.marks]
    if not shared_marks:
        raise InputError(
            f"The tracks ({examples(dict.fromkeys(features.marks))}) and transfer_tracks"
            f" ({examples(tracks.marks)}) share no mark."
        )
    return train_models(features.of_marks(shared_marks), kind, origin.cohorts, origin.training)


def transfer_notices(tracks: TrackSet | None, other_tracks: TrackSet | None) -> list[str]:
    """Say which marks a transfer has to do without."""
    if tracks is None or other_tracks is None:
        return []
    shared = [mark for mark in tracks.marks if mark in other_tracks.marks]
    lacking = [mark for mark in tracks.marks if mark not in shared]
    if not (shared and lacking):
        return []
    return [
        f"The transfer_tracks lack {', '.join(lacking)}, so the transfer can use only"
        f" {', '.join(shared)}."
    ]


def _target_tracks(origin: Origin, target: Target) -> TrackSet:
    if origin.tracks is None:
        raise InputError("Transfer needs 'tracks' and 'genes', not a 'feature_table'.")
    if target.tracks is None:
        return origin.tracks
    return _pick_conditions(target.tracks, target.conditions, origin.tracks)


def transfer_table(
    origin: Origin,
    target: Target,
    models_of: Callable[[str], Models | None],
    cut_offs: CutOffs,
    threshold: float,
    kind: str,
) -> pd.DataFrame:
    """Score and call the target's genes."""
    models = models_of(kind)
    if models is None or not models.marks:
        return _empty_table(origin.genes)
    tracks = _target_tracks(origin, target)
    if lacking := [mark for mark in models.marks if mark not in tracks.marks]:
        raise InputError(f"The model needs {examples(lacking)}, which transfer_tracks lack.")
    used_tracks = tracks.pick("mark", models.marks)
    genes = study_genes(origin.transcripts, origin.islands, tracks, None)
    around_starts = read_around_starts(genes, used_tracks)
    if target.transcripts is not None:
        genes = study_genes(target.transcripts, origin.islands, tracks, None)
        # The scale stays that of the origin's gene models, since a few others would not be typical.
        around_starts = read_around_starts(genes, used_tracks, around_starts)
    features = read_features(genes, used_tracks, None, around_starts, models.kind)
    scores = models.score(genes, features)
    doubts = find_doubts(models, genes, features)

    if target.tissue:
        measures = entropies(genes, match_atlas(genes, target.atlas), target.tissue)
        labels = label_genes(genes, measures, cut_offs, [], [])
    else:
        measures = entropies(genes, None, None)
        labels = no_labels(genes)
    table = gene_table(genes, measures, labels, scores, doubts, threshold, cut_offs.min_expression)
    return table.assign(in_training=_is_in_training(origin, target, genes))


def _empty_table(genes: Genes) -> pd.DataFrame:
    """Return a table with no row, whose columns have the types of a full one's."""
    no_genes = Genes(genes.table[:0])
    measures = entropies(no_genes, None, None)
    scores, doubts = np.empty(0), np.empty(0, object)
    table = gene_table(no_genes, measures, no_labels(no_genes), scores, doubts, 0, 0)
    return table.assign(in_training=False)


def _is_in_training(origin: Origin, target: Target, genes: Genes) -> pd.Series | bool:
    """Tell for each gene whether the model learned from its signal, in these same tracks.

    The score of such a gene says nothing of the model's skill.
    """
    training_rows = [row for cohort in origin.cohorts.usable for row in cohort.rows]
    if target.tracks is not None or not training_rows:
        return False
    learned = footprints(origin.genes.table.iloc[training_rows])
    own = footprints(genes.table)
    codes, chroms = pd.factorize(own["chrom"])
    is_near = overlapping(chroms, codes, own["start"].to_numpy(), own["end"].to_numpy(), learned)
    return pd.Series(is_near)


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
    transfer_of: Callable[[str], pd.DataFrame], kinds: Sequence[str]
) -> pd.DataFrame:
    """Measure the transfer of each kind of features, as the paper's Table 3 does.

    The control is the baseline.
    """
    main_kind, *other_kinds = kinds
    parts = [_performance(transfer_of(main_kind), main_kind)]
    if len(parts[0]):
        parts += [_performance(transfer_of(kind), kind) for kind in other_kinds if kind in KINDS]
    return pd.concat(parts).sort_values("promoter_class", kind="stable", ignore_index=True)


def _performance(transfer: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Measure the performance on a transfer table's labelled genes, which are not balanced."""
    is_labelled = transfer["label"] != LABELS[UNLABELLED]
    tested = transfer.loc[is_labelled & transfer["score"].notna() & ~transfer["in_training"]]
    rows = []
    for promoter_class, genes in tested.groupby("promoter_class"):
        is_specific = (genes["label"] == LABELS[SPECIFIC]).to_numpy()
        is_called = called_by_marks(genes).to_numpy()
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
