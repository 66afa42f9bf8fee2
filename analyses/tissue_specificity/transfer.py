"""Applying a model to another cell type's tracks, or to other genes."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ...data.errors import InputError, examples
from ...data.genes.nearest import nearest_genes
from ...data.tables.atlas import Atlas
from ..core.track_set import TrackSet
from .features import KINDS, Features, near_start, read_features
from .genes import SHARED_PROMOTER, Genes, match_atlas, study_genes
from .labels import UNLABELLED, Labels, entropies, label_genes
from .models import Models, gene_table, score_table, train_models
from .validation import Cohorts, Training


def transfer_table(
    own: tuple[Genes, TrackSet | None, pd.DataFrame | None, pd.DataFrame | None],
    trained: tuple[Models | None, Callable[[str], Features], Cohorts, Training],
    other_tracks: TrackSet | None,
    other_transcripts: pd.DataFrame | None,
    atlas: Atlas | None,
    tissue: str | None,
    threshold: float,
    cut_offs: tuple[float, int, int, float | None, float | None],
    conditions: Sequence[str],
    kind: str,
) -> pd.DataFrame:
    """The model is trained on the marks that both have. With `tissue`, the genes get its labels."""
    (genes, tracks, transcripts, islands), (saved, features_of, cohorts, training) = (
        own,
        trained,
    )
    if other_tracks is None and other_transcripts is None:
        nobody = Genes(genes.table[:0])
        return gene_table(
            nobody,
            entropies(nobody, None, None),
            Labels(np.empty(0, int), ()),
            np.empty(0),
            threshold,
            0,
        ).assign(in_training=False)
    if tracks is None:
        raise InputError("Transfer needs 'tracks' and 'genes', not a 'feature_table'.")
    target = _picked(other_tracks, conditions, tracks) if other_tracks else tracks
    features = features_of(kind)
    shared = [mark for mark in dict.fromkeys(features.marks) if mark in target.marks]
    if not shared:
        raise InputError(
            f"The tracks ({examples(tracks.marks)}) and transfer_tracks"
            f" ({examples(target.marks)}) share no mark."
        )
    models, target = (
        saved or train_models(features.of_marks(shared), kind, cohorts, training),
        target.pick("mark", shared),
    )
    others = study_genes(
        transcripts if other_transcripts is None else other_transcripts, islands, target, None
    )
    # The scale is from the study's own genes, since a few others would not be typical.
    scores = models.score(
        others, read_features(others, target, None, near_start(genes, target), models.kind)
    )
    measures = entropies(others, match_atlas(others, atlas) if tissue else None, tissue)
    labels = (
        label_genes(others, measures, *cut_offs, [], [])
        if tissue
        else Labels(np.full(len(scores), UNLABELLED), ())
    )
    table = gene_table(others, measures, labels, scores, threshold, cut_offs[0])
    # In the same tracks, a promoter that the model learned from says nothing of its skill.
    learned = genes.table.iloc[[row for cohort in cohorts.usable for row in cohort.rows]]
    if other_tracks or learned.empty:
        return table.assign(in_training=False)
    distance = nearest_genes(learned, others.table["chrom"], others.table["tss"])["distance"]
    return table.assign(in_training=distance <= SHARED_PROMOTER)


def transfer_performance(
    transfer_of: Callable[[str], pd.DataFrame], kinds: Sequence[str], saved: Models | None
) -> pd.DataFrame:
    """The paper's Table 3, whose baseline is the control. A saved model has only its own row."""
    parts = [score_table(transfer_of(kinds[0]), saved.kind if saved else kinds[0])]
    if len(parts[0]) and not saved:
        parts += [score_table(transfer_of(kind), kind) for kind in kinds[1:] if kind in KINDS]
    return pd.concat(parts).sort_values("promoter_class", kind="stable", ignore_index=True)


def _picked(others: TrackSet, conditions: Sequence[str], own: TrackSet) -> TrackSet:
    """Of several conditions, those that are named, or else those that the model learned from."""
    if conditions:
        return others.without_controls(conditions)
    try:
        return others.without_controls([])
    except InputError as error:
        if shared := [name for name in own.conditions if name in others.conditions]:
            return others.without_controls(shared)
        raise InputError(
            f"transfer_tracks has the conditions {examples(others.conditions)}. Pick one with"
            " `transfer_conditions`, or list several there to average them."
        ) from error
