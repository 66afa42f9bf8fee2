"""The stages of tissue specificity: what is computed, and from which settings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.intervals.reader import read_all_intervals
from ...data.tables.atlas import read_atlas
from ...data.tables.matrices import read_matrix
from ..core.snapshot import Snapshot
from ..core.stages import Bundle, Query, Stage
from ..core.track_set import TrackSet, open_tracks, optional_transcripts
from ..core.work import child_generator
from . import contrasts, labels, scoring, validation
from . import features as reading
from . import models as modelling
from .ablation import ablation_table, drop_marks
from .gene_tracks import gene_tracks
from .genes import match_atlas, study_genes
from .profiles import correlations_table, group_profiles
from .transfer import transfer_performance, transfer_table

_CUT_OFFS = ("min_expression", "n_specific", "n_housekeeping", "max_q", "min_entropy")


def _kinds(features: list[str], tracks: TrackSet | None, measures: pd.DataFrame) -> tuple[str, ...]:
    """Expression alone comes last, as the baseline."""
    for kind in features:
        if kind not in reading.KINDS:
            raise unknown_name("kind of features", kind, reading.KINDS)
    kinds = dict.fromkeys(features or reading.KINDS) if tracks else ["table"]
    return (*kinds, *["expression"] * measures["expression"].notna().any().item())


def _features(
    read: Callable[[str], reading.Features],
    marks: tuple[str, ...],
    measures: pd.DataFrame,
    kind: str,
) -> reading.Features:
    if kind == "expression":
        return reading.Features(
            measures[["expression"]].fillna(0).to_numpy(np.float32),
            np.array([kind]),
            np.array([""]),
        )
    return read(kind).of_marks(marks)


def _shuffled(labelled: labels.Labels, is_on: bool, seed: int) -> labels.Labels:
    if not is_on:
        return labelled
    label, rows = labelled.label.copy(), labelled.label != labels.UNLABELLED
    label[rows] = child_generator(seed, "shuffle").permutation(label[rows])
    return replace(labelled, label=label)


def _together(*parts: object) -> tuple:
    return parts


class TissueSpecificitySnapshot(Snapshot):
    """The settings of a `TissueSpecificity` at one moment, and the stages that follow from them."""

    shuffle_effect = "the labels among the labelled genes"
    choice_lists = {  # noqa: RUF012
        "tissue": lambda snapshot: snapshot.atlas_table.values if snapshot.atlas_table else (),
        "transfer_tissue": lambda snapshot: (
            snapshot.atlas_table.values if snapshot.atlas_table else ()
        ),
        "conditions": lambda snapshot: (
            snapshot.all_tracks.conditions if snapshot.all_tracks else ()
        ),
        "transfer_conditions": lambda snapshot: (
            snapshot.other_tracks.conditions if snapshot.other_tracks else ()
        ),
        "marks": lambda snapshot: snapshot.all_marks,
        "exclude": lambda snapshot: snapshot.all_marks,
    }

    # Once for the data
    transcripts = Stage(optional_transcripts, "genes")
    islands = Stage(read_all_intervals, "cpg_islands")
    all_tracks = Stage(open_tracks, "tracks", "chrom_sizes")
    track_set = Stage(
        lambda tracks, names: tracks and tracks.without_controls(names), "all_tracks", "conditions"
    )
    ready = Stage(lambda source: source and read_matrix(source, "feature"), "feature_table")
    study = Stage(study_genes, "transcripts", "islands", "track_set", "ready")
    atlas_table = Stage(read_atlas, "atlas")
    levels = Stage(match_atlas, "study", "atlas_table")
    measures = Stage(labels.entropies, "study", "levels", "tissue")
    near_start = Stage(reading.near_start, "study", "track_set")
    mark_sets = Stage(reading.mark_sets, "near_start")
    all_marks = Stage(reading.all_marks, "track_set", "ready")
    all_features = Query(reading.read_features, "study", "track_set", "ready", "near_start")
    kinds = Stage(_kinds, "features", "track_set", "measures")
    main_kind = Stage(lambda kinds: kinds[0], "kinds")

    # When the labels, the marks or the training change
    used_marks = Stage(reading.used_marks, "all_marks", "mark_sets", "marks", "mark_set", "exclude")
    features_of = Query(_features, "all_features", "used_marks", "measures")
    specific_names = Stage(labels.read_list, "specific_genes")
    housekeeping_names = Stage(labels.read_list, "housekeeping_genes")
    true_labels = Stage(
        labels.label_genes, "study", "measures", *_CUT_OFFS, "specific_names", "housekeeping_names"
    )
    labelled = Stage(_shuffled, "true_labels", "shuffle", "seed")
    cohorts = Stage(
        validation.form_cohorts, "study", "labelled", "measures", "match_expression", "folds"
    )
    training = Stage(validation.Training, "rounds", "shrinkage", "folds", "seed")
    wave = Query(scoring.run_wave, "features_of", "kinds", "cohorts", "training")
    trials_of = Query(scoring.join_waves, "wave")
    trials = Stage(
        lambda join, count: join(tuple(validation.waves(count))), "trials_of", "replicates"
    )
    importance = Stage(scoring.importance_table, "trials")
    ablated = Stage(drop_marks, "features_of", "main_kind", "cohorts", "training")
    saved_models = Stage(modelling.read_models, "model")
    models = Stage(
        modelling.own_models, "saved_models", "features_of", "main_kind", "cohorts", "training"
    )
    scores = Stage(
        lambda models, genes, read: models.score(genes, read(models.kind)),
        "models",
        "study",
        "features_of",
    )
    explain = Query(modelling.explain, "models", "study", "features_of")
    profiles = Query(group_profiles, "features_of", "main_kind", "study", "labelled", "measures")
    correlations = Stage(correlations_table, "profiles", "study")
    extra_set = Stage(open_tracks, "extra_tracks", "chrom_sizes")
    body_contrast = Stage(contrasts.body_contrast, "study", "labelled", "track_set", "extra_set")
    gene_tracks = Query(gene_tracks, "study", "track_set", "extra_set", "islands")

    # When the threshold moves
    ablation = Stage(ablation_table, "ablated", "threshold")
    tissue_levels = Stage(contrasts.tissue_levels, "levels", "final_predictions", "min_expression")
    performance = Stage(scoring.performance_table, "trials", "threshold")
    entropy_contrast = Stage(contrasts.entropy_contrast, "final_predictions", "min_expression")
    final_predictions = Stage(
        modelling.gene_table,
        "study",
        "measures",
        "labelled",
        "scores",
        "threshold",
        "min_expression",
    )

    own_side = Bundle(_together, "study", "track_set", "transcripts", "islands")
    trained_side = Bundle(_together, "saved_models", "features_of", "cohorts", "training")
    cut_offs = Bundle(_together, *_CUT_OFFS)
    other_tracks = Stage(open_tracks, "transfer_tracks", "chrom_sizes")
    other_transcripts = Stage(optional_transcripts, "transfer_genes")
    transfer_of = Query(
        transfer_table,
        "own_side",
        "trained_side",
        "other_tracks",
        "other_transcripts",
        "atlas_table",
        "transfer_tissue",
        "threshold",
        "cut_offs",
        "transfer_conditions",
    )
    transfer = Stage(lambda table_of, kind: table_of(kind), "transfer_of", "main_kind")
    transfer_performance = Stage(transfer_performance, "transfer_of", "kinds", "saved_models")

    @property
    def predictions(self) -> pd.DataFrame:
        return self.predictions_from(self.trials).reset_index(drop=True)

    def predictions_from(self, trials: tuple[scoring.Trial, ...]) -> pd.DataFrame:
        """Its index is the genes' rows, which `explain` takes."""
        known = (self.study, self.measures, self.labelled, self.scores, self.main_kind)
        return modelling.predictions_table(
            *known, () if self.model else trials, self.threshold, self.min_expression
        )

    def trials_so_far(self) -> tuple[tuple[scoring.Trial, ...], range | None]:
        """At least the first replicate, and the next wave of them if any is missing."""
        waves = validation.waves(self.replicates)
        done = next(
            (i for i in range(1, len(waves)) if not self.is_computed("wave", waves[i])), len(waves)
        )
        return self.trials_of(tuple(waves[:done])), (*waves, None)[done]

    def picked(self, pick: str | None) -> pd.DataFrame:
        """The predicted genes, or those of one promoter class."""
        if pick not in (None, *self.study.classes):
            raise unknown_name("promoter class", str(pick), self.study.classes)
        predicted = self.predictions.query("predicted")
        return predicted.loc[predicted["promoter_class"] == pick] if pick else predicted

    @property
    def universe(self) -> dict[str, str]:
        genes = self.study.table
        return dict(zip(genes["gene"], genes["name"], strict=True))

    def funnel(self, wait: bool) -> str:
        label, trials = self.labelled.label, self.trials if wait else self.trials_so_far()[0]
        steps = [
            counted(len(label), "gene"),
            f"{(label == 1).sum():,} specific + {(label == 0).sum():,} housekeeping",
        ]
        own = [trial for trial in trials if trial.kind == self.main_kind]
        if own:
            steps.append(f"{len(own[0].runs.scores):,} of {counted(self.replicates, 'replicate')}")
            steps.append(
                "AUC "
                + ", ".join(f"{t.measures(0.5)[:, 3].mean():.2f} ({t.cohort.name})" for t in own)
            )
        return " → ".join(steps)

    @property
    def advice(self) -> str:
        if self.cohorts.usable or self.model:
            return ""
        return " ".join(
            [*self.cohorts.notices, "Raise n_specific or n_housekeeping, or lower min_expression."]
        )

    @property
    def notices(self) -> list[str]:
        if not (self.atlas or self.model or (self.specific_genes and self.housekeeping_genes)):
            raise InputError(
                "Labels need an 'atlas', or both 'specific_genes' and 'housekeeping_genes'."
            )
        parts = (self.study, self.levels, self.labelled, self.cohorts)
        return [notice for part in parts if part for notice in part.notices]

    def describe_inputs(self) -> list[str]:
        _ = (
            self.notices,
            self.kinds,
            self.saved_models,
            self.other_tracks,
            self.other_transcripts,
            self.extra_set,
        )
        lines = [f"genes: {len(self.study.table):,}, with {counted(len(self.all_marks), 'mark')}"]
        lines += [f"tissues: {examples(self.atlas_table.values, 60)}"] if self.atlas_table else []
        for cohort in self.cohorts.usable:
            lines.append(
                f"{cohort.name}: {cohort.labels.sum():,} specific,"
                f" {(1 - cohort.labels).sum():,} housekeeping"
            )
        return lines

    def extra_files(self) -> dict[str, str]:
        _ = self.notices
        return {"models.json": self.models.to_json()}
