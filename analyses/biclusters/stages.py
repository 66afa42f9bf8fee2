"""This module declares the stages of biclusters: what is computed, and from which settings."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...data.errors import counted, unknown_name
from ...data.export.text import to_bed
from ...data.genes.models import model_notices
from ..core.snapshot import Snapshot
from ..core.stages import Bundle, Choice, Query, Stage
from ..core.track_analysis import TrackSnapshot
from ..core.track_set import open_extra_tracks, open_tracks, optional_transcripts
from ..core.work import child_generator
from ..numerics.stats import ks_test
from . import chance as shuffling
from . import context, merging, search, similarity
from . import tensor as tensors
from .control import against_control
from .decoys import Pool, pool_with_decoys, search_pool
from .labels import Labelled, enrichment_table, label_loci
from .pairs import between_loci, coherent_pairs
from .prior import Prior, prior_for, read_prior
from .ready_signal import read_signal
from .sigmoid import normalised, sigmoid_scales
from .strata import stratify
from .sweep import both_sweeps, sweep

_FEW_LOCI = 200
# What a sweep holds fixed while it moves alpha and beta.
_FIXED_IN_SWEEP = ("labelled", "pool", "min_loci", "min_marks", "coherence", "merge_overlap")


class _LargeStage[Result](Stage[Result]):
    """A _LargeStage lets go of its last result first, since two may not fit in memory."""

    def recall(self, snapshot: Snapshot, *arguments: Hashable) -> Any:
        if not self.is_computed(snapshot):
            snapshot.latest_results.pop(self, None)
        return super().recall(snapshot, *arguments)


def _shuffled(tensor: tensors.Tensor, shuffle: bool, seed: int) -> tensors.Tensor:
    """Shuffle each mark's profiles among the loci on their own, if `shuffle` is set."""
    if not shuffle:
        return tensor
    random = child_generator(seed, "shuffle")
    marks = [random.permutation(profiles) for profiles in tensor.raw.swapaxes(0, 1)]
    return replace(tensor, raw=np.stack(marks, axis=1))


def _no_scales() -> None:
    return None


def _enrichment(
    described: pd.DataFrame,
    merged: merging.Merged,
    labelled: Labelled | None,
    pool: Pool | None,
    pooled: search.Blocks | None,
) -> pd.DataFrame:
    """Test the biclusters for the label among the real loci, and then against the decoys."""
    searches = []
    if labelled is not None:
        searches.append((merged.blocks, labelled))
    if pool is not None and pooled is not None:
        searches.append((pooled, pool.labelled))
    return enrichment_table(described, searches)


def _used_prior(prior: Prior, use_prior: bool) -> np.ndarray | None:
    return prior.matrix if use_prior else None


def _mark_choices(snapshot: "BiclustersSnapshot") -> list[str]:
    """List all marks of the tracks or the table, and not only those that are in use."""
    return (snapshot.all_tracks or snapshot.signal_table or snapshot.tensor).marks


def _condition_choices(snapshot: "BiclustersSnapshot") -> list[str]:
    return snapshot.all_tracks.conditions if snapshot.all_tracks else []


class BiclustersSnapshot(TrackSnapshot):
    """Holds the settings of a `Biclusters` at one moment, and the stages that follow from them."""

    shuffle_effect = "each mark among the loci"
    extra_file_names = ("members.bed",)
    set_kinds = ("genes", "regions")
    choice_lists = {"marks": _mark_choices, "conditions": _condition_choices}  # noqa: RUF012

    # Once for the data
    transcripts = Stage(optional_transcripts, "genes")
    all_tracks = Stage(open_tracks, "tracks", "chrom_sizes", "read_rules")
    track_set = Stage(tensors.pick_tracks, "all_tracks", "conditions", "marks")
    controls = Stage(tensors.pick_controls, "all_tracks", "track_set")
    signal_table = Stage(read_signal, "signal")
    places = Stage(tensors.read_loci, "loci", "transcripts", "anchor")
    unfiltered = Stage(
        tensors.build_tensor,
        "signal_table",
        "track_set",
        "controls",
        "places",
        "marks",
        "upstream",
        "downstream",
        "bin_size",
    )
    filtered = Stage(tensors.filter_loci, "unfiltered", "transcripts", "min_tss_distance")
    tensor = Stage(_shuffled, "filtered", "shuffle", "seed")
    sigmoid_scales = Stage(sigmoid_scales, "unfiltered", "track_set", "bin_size")
    no_scales = Stage(_no_scales)
    scales = Choice[np.ndarray | None]("normalise", sigmoid="sigmoid_scales", none="no_scales")
    normalised = Stage(normalised, "tensor", "scales")
    signals = Stage(similarity.unit_signals, "tensor", "normalised")
    between_marks = Stage(similarity.between_marks, "signals")
    between_loci = _LargeStage(between_loci, "signals")
    strata = Stage(stratify, "tensor")
    control = Stage(against_control, "tensor", "strata")
    pool = Stage(pool_with_decoys, "tensor", "scales", "decoys", "seed")
    labelled = Stage(label_loci, "labels", "label", "tensor")
    extra_set = Stage(open_extra_tracks, "extra_tracks", "chrom_sizes", "read_rules")
    extra = Stage(
        tensors.extra_tensor, "extra_set", "filtered", "upstream", "downstream", "bin_size"
    )
    locus_values = Stage(
        context.locus_values, "values", "expression", "expression_column", "tensor", "extra"
    )

    # When the prior is switched
    prior_table = Stage(read_prior, "prior")
    study_prior = Stage(prior_for, "prior_table", "tensor")
    used_prior = Stage(_used_prior, "study_prior", "use_prior")
    similar = Stage(similarity.with_prior, "between_marks", "signals", "used_prior")

    # When a slider moves
    above = Stage(search.pairs_above, "similar", "beta")
    holding = Stage(search.holding_sets, "above", "min_loci", "min_marks")
    pairs = _LargeStage(coherent_pairs, "between_loci", "alpha")
    coherent = Stage(search.coherent_sets, "holding", "pairs", "coherence")
    unmerged = Stage(search.maximal, "coherent", "min_loci")
    merged = Stage(merging.merge, "unmerged", "merge_overlap")
    described = Stage(merging.describe, "merged", "tensor")
    members = Stage(merging.members_table, "merged", "described", "tensor")
    pooled = Stage(search_pool, "pool", "merged", "used_prior", "alpha", "beta", "coherence")
    enrichment = Stage(_enrichment, "described", "merged", "labelled", "pool", "pooled")
    value_tests = Stage(context.value_tests, "merged", "described", "tensor", "locus_values")
    medians = Stage(context.bicluster_medians, "value_tests", "described")
    state_expression = Stage(context.state_expression, "medians", "described")
    value_correlations = Stage(context.value_correlations, "medians")
    class_profiles = Query(context.class_profiles, "merged", "tensor", "extra")
    frequencies = Stage(context.mark_frequencies, "merged", "tensor", "signals")
    other_results = Stage(context.other_results, "kept", "compare_with")

    # Slow
    search_inputs = Bundle(
        shuffling.SearchInputs,
        "signals",
        "strata",
        "used_prior",
        "pairs",
        "beta",
        "min_loci",
        "min_marks",
        "coherence",
    )
    chance = Stage(shuffling.shuffle_marks, "search_inputs", "coherent", "permutations", "seed")
    sweep = Stage(sweep, "between_loci", "between_marks", "used_prior", *_FIXED_IN_SWEEP)
    both_sweeps = Stage(
        both_sweeps, "between_loci", "between_marks", "study_prior", *_FIXED_IN_SWEEP
    )

    @property
    def needs_shuffles(self) -> bool:
        return bool(self.permutations and len(self.described))

    @property
    def biclusters(self) -> pd.DataFrame:
        return self.biclusters_so_far(wait=True)

    def biclusters_so_far(self, wait: bool = False) -> pd.DataFrame:
        """Return the biclusters. Without `wait`, `p_corrected` is NaN until the shuffles are in."""
        chance = None
        if self.needs_shuffles and (wait or self.is_computed("chance")):
            chance = self.chance
        return shuffling.judged(self.described, self.merged, chance, self.control, self.max_p)

    @property
    def first_label(self) -> Labelled | None:
        """Return the label that the grid's enrichment is for: the user's, or else the decoys'."""
        if self.labelled is None and self.pool is not None:
            return self.pool.labelled
        return self.labelled

    @property
    def prior_ks_test(self) -> float:
        """Return the p that the biclusters' enrichments are alike with and without the prior."""
        other = self.with_settings(use_prior=not self.use_prior)
        # The rows of the first label, since those of decoys may follow them.
        one, two = (each.enrichment["p_value"][: len(each.described)] for each in (self, other))
        return ks_test(one, two)

    def picked(self, pick: str | None) -> pd.DataFrame:
        members = self.members.rename(columns={"locus": "name"})
        if pick is None:
            return members
        table = self.described
        wanted = {mark.strip() for mark in pick.split(",")}
        is_picked = [
            name == pick or set(marks.split(",")) == wanted
            for name, marks in zip(table["bicluster"], table["marks"], strict=True)
        ]
        if not any(is_picked):
            raise unknown_name("bicluster of", pick, table["marks"])
        return members.loc[members["bicluster"].isin(table.loc[is_picked, "bicluster"])]

    @property
    def universe(self) -> dict[str, str]:
        nearest = self.tensor.loci.reindex(columns=["gene", "name"]).dropna()
        return dict(zip(nearest["gene"], nearest["name"], strict=True))

    def funnel(self, wait: bool) -> str:
        steps = [
            f"{counted(len(self.tensor.loci), 'locus')} × {len(self.tensor.marks)} marks",
            f"{counted(len(self.holding.marks), 'set')} of marks with one shape",
            f"{counted(len(self.described), 'bicluster')} covering"
            f" {counted(self.merged.blocks.n_covered, 'locus')}",
        ]
        if not len(self.described):
            return " → ".join(steps)
        if not self.permutations:
            return " → ".join([*steps, "not tested"])
        if not (wait or self.is_computed("chance")):
            return " → ".join([*steps, "not tested yet"])
        steps[-1] += f" (by chance {self.chance.n_covered:,.0f})"
        table = self.biclusters
        last = f"{table['significant'].sum():,} significant"
        if self.control is not None:
            steps.append(f"{(table['p_corrected'] <= self.max_p).sum():,} beyond chance")
            last += " (beyond the control too)"
        return " → ".join([*steps, last])

    @property
    def advice(self) -> str:
        if len(self.described):
            return ""
        n_loci = len(self.tensor.loci)
        if self.min_loci > n_loci:
            return f"There are only {n_loci:,} loci. Lower min_loci."
        if n_loci < _FEW_LOCI:
            return (
                f"{self._threshold_advice()} There are only {n_loci:,} loci, which may be too few"
                " to show a signature."
            )
        return self._threshold_advice()

    def _threshold_advice(self) -> str:
        """Say which setting left no bicluster."""
        most_loci = self.coherent.sizes.max(initial=0)
        if most_loci >= 2:
            return (
                f"No set of marks has {self.min_loci:,} loci that are alike. Lower `alpha`, or"
                f" lower min_loci to {most_loci:,}."
            )
        if len(self.holding.marks):
            return "No two loci are alike. Lower `alpha`."
        mark_pairs = np.tril_indices(len(self.similar), -1)
        # The similarity that the best pair of marks reaches at `min_loci` loci.
        best_beta = np.sort(self.similar[mark_pairs], axis=1)[:, -self.min_loci].max()
        if best_beta > self.beta:
            return f"No {self.min_marks} marks share a shape. Lower min_marks to 2, or `beta`."
        return (
            f"No two marks share a shape at {self.min_loci:,} loci."
            f" Lower `beta` below {best_beta:.3f}."
        )

    @property
    def notices(self) -> list[str]:
        parts = (self.tensor, self.study_prior, self.labelled, self.locus_values)
        notices = [notice for part in parts if part for notice in part.notices]
        return [*model_notices(self.transcripts), *notices]

    def describe_inputs(self) -> list[str]:
        loci, marks, bins = self.tensor.raw.shape
        lines = []
        if self.track_set:
            lines.append(f"tracks: {len(self.track_set.tracks)}")
        if self.prior_table is not None:
            lines.append(f"prior: {counted(len(self.prior_table), 'mark')}")
        _ = self.notices, self.other_results  # reading these reports faults in the other inputs
        return [*lines, f"tensor: {counted(loci, 'locus')} × {marks} marks × {bins} bins"]

    @property
    def possible_regions(self) -> pd.DataFrame:
        return self.tensor.loci.reindex(columns=["chrom", "start", "end"])

    def extra_files(self) -> dict[str, str]:
        regions = merging.as_bed(self.members)
        return {} if regions is None else {"members.bed": to_bed(regions)}
