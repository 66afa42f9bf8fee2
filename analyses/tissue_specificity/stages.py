"""This module declares what tissue specificity computes, and from which settings."""

from contextlib import suppress

import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.genes.models import model_notices
from ...data.intervals.reader import read_all_intervals
from ...data.tables.atlas import read_atlas
from ..core.stages import Bundle, Parts, Query, Stage
from ..core.track_analysis import TrackSnapshot
from ..core.track_set import open_extra_tracks, open_tracks, optional_transcripts
from . import calls, contrasts, labels, scoring, validation
from . import features as reading
from . import marks as marking
from . import models as modelling
from . import transfer as transferring
from .ablation import ablation_table, drop_marks
from .chance import best_by_chance
from .gene_tracks import gene_tracks
from .genes import PROMOTERS, match_atlas, study_genes
from .model_files import read_models, to_json
from .profiles import correlations_table, group_profiles

_MODEL = ("saved_models", "features_of", "main_kind", "cohorts", "training")


def _tissue_choices(snapshot: "TissueSpecificitySnapshot") -> list[str]:
    return list(snapshot.atlas_table.values) if snapshot.atlas_table else []


def _condition_choices(snapshot: "TissueSpecificitySnapshot") -> list[str]:
    return snapshot.all_tracks.conditions if snapshot.all_tracks else []


def _transfer_condition_choices(snapshot: "TissueSpecificitySnapshot") -> list[str]:
    return snapshot.other_tracks.conditions if snapshot.other_tracks else []


def _mark_choices(snapshot: "TissueSpecificitySnapshot") -> list[str]:
    return snapshot.all_marks


class TissueSpecificitySnapshot(TrackSnapshot):
    """Holds the settings of a `TissueSpecificity` at one moment, and the stages that follow."""

    shuffle_effect = "the labels among the labelled genes"
    extra_file_names = ("models.json", "transfer_models.json")
    choice_lists = {  # noqa: RUF012
        "tissue": _tissue_choices,
        "transfer_tissue": _tissue_choices,
        "conditions": _condition_choices,
        "transfer_conditions": _transfer_condition_choices,
        "marks": _mark_choices,
        "exclude": _mark_choices,
    }

    # Once for the data
    transcripts = Stage(optional_transcripts, "genes")
    islands = Stage(read_all_intervals, "cpg_islands")
    all_tracks = Stage(open_tracks, "tracks", "chrom_sizes", "read_rules")
    track_set = Stage(reading.pick_tracks, "all_tracks", "conditions")
    feature_matrix = Stage(reading.read_feature_table, "feature_table")
    study = Stage(study_genes, "transcripts", "islands", "track_set", "feature_matrix")
    atlas_table = Stage(read_atlas, "atlas")
    levels = Stage(match_atlas, "study", "atlas_table")
    measures = Stage(labels.entropies, "study", "levels", "tissue")
    around_starts = Stage(reading.read_around_starts, "study", "track_set")
    near_start = Stage(reading.means_near_start, "around_starts")
    mark_sets = Stage(marking.mark_sets, "near_start")
    all_marks = Stage(marking.all_marks, "track_set", "feature_matrix")
    all_features = Parts(
        reading.read_features, "study", "track_set", "feature_matrix", "around_starts"
    )
    saved_models = Stage(read_models, "model")
    kinds = Stage(reading.kinds_to_compare, "features", "track_set", "measures", "saved_models")
    main_kind = Stage(reading.main_kind, "kinds")

    # When the labels, the marks or the training change
    used_marks = Stage(marking.used_marks, "all_marks", "mark_sets", "marks", "mark_set", "exclude")
    features_of = Parts(reading.used_features, "all_features", "used_marks", "study", "measures")
    specific_names = Stage(labels.read_list, "specific_genes")
    housekeeping_names = Stage(labels.read_list, "housekeeping_genes")
    cut_offs = Bundle(
        labels.CutOffs, "min_expression", "n_specific", "n_housekeeping", "max_q", "min_entropy"
    )
    true_labels = Stage(
        labels.label_genes, "study", "measures", "cut_offs", "specific_names", "housekeeping_names"
    )
    labelled = Stage(labels.shuffled, "true_labels", "shuffle", "seed")
    cohorts = Stage(
        validation.form_cohorts,
        "study",
        "labelled",
        "measures",
        "min_expression",
        "match_expression",
        "folds",
    )
    training = Stage(validation.Training, "rounds", "shrinkage", "folds", "seed")
    wave = Parts(scoring.run_wave, "features_of", "kinds", "cohorts", "training")
    trials_of = Query(scoring.join_waves, "wave")
    saved_trials = Stage(
        scoring.saved_trials,
        "saved_models",
        "study",
        "features_of",
        "cohorts",
        "training",
        "replicates",
    )
    trials = Stage(scoring.all_trials, "saved_trials", "trials_of", "replicates")
    importance = Stage(scoring.importance_table, "trials", "saved_models")
    ablated = Stage(drop_marks, *_MODEL)
    models = Stage(modelling.choose_models, *_MODEL)
    scores = Stage(modelling.score_genes, "models", "study", "features_of")
    doubts = Stage(calls.study_doubts, "models", "study", "features_of")
    candidates = Stage(
        contrasts.entropy_candidates, "study", "measures", "labelled", "scores", "min_expression"
    )
    by_chance = Stage(best_by_chance, *_MODEL, "measures", "candidates")
    explain = Query(modelling.explain, "models", "study", "features_of")
    profiles = Query(group_profiles, "features_of", "main_kind", "study", "labelled", "measures")
    correlations = Stage(correlations_table, "profiles", "study")
    extra_set = Stage(open_extra_tracks, "extra_tracks", "chrom_sizes", "read_rules")
    body_contrast = Stage(
        contrasts.body_contrast, "study", "labelled", "measures", "track_set", "extra_set"
    )
    gene_tracks = Query(gene_tracks, "study", "track_set", "extra_set", "islands")

    # When the threshold moves
    ablation = Stage(ablation_table, "ablated", "threshold")
    performance = Stage(scoring.performance_table, "trials", "threshold")
    final_predictions = Stage(
        calls.gene_table,
        "study",
        "measures",
        "labelled",
        "scores",
        "doubts",
        "threshold",
        "min_expression",
    )
    entropy_groups = Stage(contrasts.entropy_groups, "candidates", "final_predictions")
    tissue_levels = Stage(contrasts.tissue_levels, "levels", "final_predictions", "entropy_groups")
    entropy_contrast = Stage(contrasts.entropy_contrast, "entropy_groups", "by_chance")

    # Transfer to other tracks or other genes
    other_tracks = Stage(open_tracks, "transfer_tracks", "chrom_sizes", "read_rules")
    other_transcripts = Stage(optional_transcripts, "transfer_genes")
    transfer_origin = Bundle(
        transferring.Origin,
        "study",
        "track_set",
        "transcripts",
        "islands",
        "saved_models",
        "features_of",
        "cohorts",
        "training",
    )
    transfer_target = Bundle(
        transferring.Target,
        "other_tracks",
        "transfer_conditions",
        "other_transcripts",
        "atlas_table",
        "transfer_tissue",
    )
    transfer_models = Parts(transferring.transfer_models, "transfer_origin", "transfer_target")
    transfer_of = Query(
        transferring.transfer_table,
        "transfer_origin",
        "transfer_target",
        "transfer_models",
        "cut_offs",
        "threshold",
    )
    transfer = Stage(transferring.main_transfer, "transfer_of", "main_kind")
    transfer_performance = Stage(transferring.transfer_performance, "transfer_of", "kinds")

    @property
    def predictions(self) -> pd.DataFrame:
        return self.predictions_from(self.trials).reset_index(drop=True)

    def predictions_from(self, trials: tuple[scoring.Trial, ...]) -> pd.DataFrame:
        """Tabulate every gene's score, taking those of the labelled genes from these trials.

        The table's index is the genes' rows, which `explain` takes.
        """
        scores = scoring.with_held_out_scores(self.scores, trials, self.main_kind)
        genes = (self.study, self.measures, self.labelled)
        return calls.gene_table(*genes, scores, self.doubts, self.threshold, self.min_expression)

    def trials_so_far(self) -> tuple[tuple[scoring.Trial, ...], range | None]:
        """Return the trials of the replicates that have run, and the next wave if any is missing.

        The first replicate is computed if need be, so the trials always have at least that one.
        """
        if self.model or not self.cohorts.usable or self.is_computed("trials"):
            return self.trials, None
        waves = validation.waves(self.replicates)
        for n_done in range(1, len(waves)):
            if not self.is_computed("wave", waves[n_done]):
                return self.trials_of(waves[:n_done]), waves[n_done]
        return self.trials_of(waves), None

    def picked(self, pick: str | None) -> pd.DataFrame:
        """Return the predicted genes, or those of one promoter class."""
        if pick is not None and pick not in self.study.classes:
            raise unknown_name("promoter class", str(pick), self.study.classes)
        predicted = self.predictions.query("predicted")
        return predicted.loc[predicted["promoter_class"] == pick] if pick else predicted

    @property
    def universe(self) -> dict[str, str]:
        genes = self.study.table
        return dict(zip(genes["gene"], genes["name"], strict=True))

    def funnel(self, wait: bool) -> str:
        labelled = self.labelled
        steps = [counted(len(labelled.label), "gene")]
        if self._has_labels or not self.model:
            steps.append(
                f"{labelled.n_specific:,} specific + {labelled.n_housekeeping:,} housekeeping"
            )
        if self.model:
            steps.append(f"the saved model {self.model.short_name}")
        trials = self.trials if wait else self.trials_so_far()[0]
        trials = [trial for trial in trials if trial.kind == self.main_kind]
        if trials:
            areas = [
                f"{trial.aucs().mean():.2f} ({PROMOTERS[trial.cohort.name]})" for trial in trials
            ]
            if not self.model:
                n_done = trials[0].n_replicates
                steps.append(f"{n_done:,} of {counted(self.replicates, 'cross-validation')}")
            steps.append(f"AUC {', '.join(areas)}")
        return " → ".join(steps)

    @property
    def _has_labels(self) -> bool:
        return bool(self.labelled.n_specific or self.labelled.n_housekeeping)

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
        notices = [*model_notices(self.transcripts), *self.study.notices]
        notices += model_notices(self.other_transcripts)
        if self.extra_set:
            notices += self.extra_set.notices
        if self.levels:
            notices += self.levels.notices
        notices += self.labelled.notices
        if self._has_labels or not self.model:
            notices += self.cohorts.notices
        with suppress(InputError):  # a fault there stops the transfer, and nothing else
            notices += transferring.transfer_notices(self.track_set, self.other_tracks)
        return notices

    def check_labels(self) -> None:
        """Raise any fault in the inputs that give the labels, without reading the tracks' data."""
        _ = self.notices  # they come from each of those inputs

    def describe_inputs(self) -> list[str]:
        self.check_labels()
        for stage in ("kinds", "saved_models", "other_tracks", "other_transcripts", "extra_set"):
            getattr(self, stage)  # raises any fault in the inputs that no line below describes
        lines = [f"genes: {len(self.study.table):,}, with {counted(len(self.all_marks), 'mark')}"]
        if self.atlas_table:
            lines.append(f"tissues: {examples(self.atlas_table.values, 60)}")
        for cohort in self.cohorts.usable:
            lines.append(
                f"{PROMOTERS[cohort.name]}: {cohort.n_specific:,} specific,"
                f" {cohort.n_housekeeping:,} housekeeping"
            )
        return lines

    def model_text(self, is_transfer: bool = False) -> str:
        """Return the file of the model behind the predictions, or of that behind the transfer."""
        models = self.transfer_models(self.main_kind) if is_transfer else self.models
        if not (models and models.by_class):
            raise InputError(f"There is no model to save. {self.advice}")
        # A saved model owes nothing to this study's labels, shuffled or not.
        return to_json(models, [] if self.model else self.shuffles)

    def extra_files(self) -> dict[str, str]:
        self.check_labels()
        if not self.models.by_class:
            return {}
        files = {"models.json": self.model_text()}
        if self.transfer_models(self.main_kind):
            files["transfer_models.json"] = self.model_text(is_transfer=True)
        return files
