"""The stages of biclusters: what is computed, and from which settings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.errors import counted, unknown_name
from ...data.export.text import to_bed
from ..core.snapshot import Snapshot
from ..core.stages import Choice, Query, Stage
from ..core.track_set import open_tracks, optional_transcripts
from ..core.work import child_generator
from ..numerics.stats import ks_test
from . import chance as shuffling
from . import context, merging, search, similarity
from . import tensor as tensors
from .labels import enrichment_table, label_loci
from .prior import prior_for, read_prior
from .sweep import both_sweeps, sweep

_SWEPT = ("min_loci", "min_marks", "coherence", "merge_overlap", "labelled")


def _shuffled(tensor: tensors.Tensor, is_on: bool, seed: int) -> tensors.Tensor:
    if not is_on:
        return tensor
    random = child_generator(seed, "shuffle")
    marks = [random.permutation(profiles) for profiles in tensor.raw.swapaxes(0, 1)]
    return replace(tensor, raw=np.stack(marks, axis=1))


class BiclustersSnapshot(Snapshot):
    """The settings of a `Biclusters` at one moment, and the stages that follow from them."""

    shuffle_effect = "each mark among the loci"
    set_kinds = ("genes", "regions")
    choice_lists = {  # noqa: RUF012
        "marks": lambda snapshot: (
            (snapshot.all_tracks or snapshot.signal_table or snapshot.tensor).marks
        ),
        "conditions": lambda snapshot: (
            snapshot.all_tracks.conditions if snapshot.all_tracks else ()
        ),
    }

    # Once for the data
    transcripts = Stage(optional_transcripts, "genes")
    all_tracks = Stage(open_tracks, "tracks", "chrom_sizes")
    track_set = Stage(tensors.pick_tracks, "all_tracks", "conditions", "marks")
    signal_table = Stage(tensors.read_signal, "signal")
    places = Stage(tensors.read_loci, "loci", "transcripts", "anchor")
    whole = Stage(
        tensors.build_tensor,
        "signal_table",
        "track_set",
        "places",
        "marks",
        "upstream",
        "downstream",
        "bin_size",
    )
    filtered = Stage(tensors.filter_loci, "whole", "transcripts", "min_tss_distance")
    real = Stage(_shuffled, "filtered", "shuffle", "seed")
    tensor = Stage(tensors.with_decoys, "real", "decoys", "seed")
    scales = Stage(tensors.sigmoid_scales, "whole", "track_set", "bin_size")
    squashed = Stage(tensors.sigmoid, "tensor", "scales")
    raw = Stage(lambda tensor: tensor.raw, "tensor")
    normalised = Choice[np.ndarray]("normalise", sigmoid="squashed", none="raw")
    signals = Stage(similarity.unit_signals, "tensor", "normalised")
    between_marks = Stage(similarity.between_marks, "signals")
    between_loci = Stage(similarity.between_loci, "signals")
    labelled = Stage(label_loci, "labels", "label", "tensor")
    extra_set = Stage(open_tracks, "extra_tracks", "chrom_sizes")
    extra = Stage(
        tensors.extra_tensor, "extra_set", "filtered", "upstream", "downstream", "bin_size"
    )
    locus_values = Stage(
        context.locus_values, "values", "expression", "expression_column", "tensor", "extra"
    )

    # When the prior is switched
    prior_table = Stage(read_prior, "prior")
    own_prior = Stage(prior_for, "prior_table", "tensor")
    used_prior = Stage(
        lambda prior, is_on: prior.matrix if is_on else None, "own_prior", "use_prior"
    )
    similar = Stage(similarity.with_prior, "between_marks", "signals", "used_prior")

    # When a slider moves
    above = Stage(search.pairs_above, "similar", "beta")
    holding = Stage(search.holding_sets, "above", "min_loci", "min_marks")
    pairs = Stage(similarity.coherent_pairs, "between_loci", "alpha")
    coherent = Stage(search.coherent_sets, "holding", "pairs", "coherence")
    unmerged = Stage(search.maximal, "coherent", "min_loci")
    merged = Stage(merging.merge, "unmerged", "merge_overlap")
    described = Stage(merging.describe, "merged", "tensor")
    members = Stage(merging.members_table, "merged", "described", "tensor")
    enrichment = Stage(enrichment_table, "merged", "described", "labelled")
    value_tests = Stage(context.value_tests, "merged", "described", "tensor", "locus_values")
    medians = Stage(context.bicluster_medians, "value_tests", "described")
    state_expression = Stage(context.state_expression, "medians", "described")
    value_correlations = Stage(context.value_correlations, "medians")
    class_profiles = Query(context.class_profiles, "merged", "tensor", "extra")
    frequencies = Stage(context.mark_frequencies, "merged", "tensor", "signals")
    others = Stage(context.other_results, "kept", "compare_with")

    # Slow
    question = Stage(
        shuffling.Question,
        "signals",
        "used_prior",
        "pairs",
        "beta",
        "min_loci",
        "min_marks",
        "coherence",
    )
    chance = Stage(shuffling.shuffle_marks, "question", "coherent", "permutations", "seed")
    sweep = Stage(sweep, "between_loci", "similar", *_SWEPT)
    both_sweeps = Stage(
        both_sweeps, "between_loci", "between_marks", "signals", "own_prior", *_SWEPT
    )

    @property
    def needs_shuffles(self) -> bool:
        return bool(self.permutations and len(self.described))

    @property
    def biclusters(self) -> pd.DataFrame:
        return self.biclusters_so_far(wait=True)

    def biclusters_so_far(self, wait: bool = False) -> pd.DataFrame:
        """Without waiting, `p_corrected` is NaN until these settings' shuffles are in."""
        is_due = self.needs_shuffles and (wait or self.is_computed("chance"))
        return shuffling.judged(
            self.described, self.merged, self.chance if is_due else None, self.max_p
        )

    @property
    def prior_ks_test(self) -> float:
        """The p that the biclusters' enrichments are alike with and without the prior."""
        other = self.with_settings(use_prior=not self.use_prior)
        return ks_test(self.enrichment["p_value"], other.enrichment["p_value"])

    def picked(self, pick: str | None) -> pd.DataFrame:
        members = self.members.rename(columns={"locus": "name"})
        if pick is None:
            return members
        table, wanted = self.described, {mark.strip() for mark in pick.split(",")}
        is_picked = [
            name == pick or set(marks.split(",")) == wanted
            for name, marks in zip(table["bicluster"], table["marks"], strict=True)
        ]
        if not any(is_picked):
            raise unknown_name("bicluster of", pick, table["marks"])
        return members.loc[members["bicluster"].isin(table.loc[is_picked, "bicluster"])]

    @property
    def universe(self) -> dict[str, str]:
        nearest = self.real.loci.reindex(columns=["gene", "name"]).dropna()
        return dict(zip(nearest["gene"], nearest["name"], strict=True))

    def funnel(self, wait: bool) -> str:
        covered = merging.has_locus(self.merged, self.tensor).any(axis=0).sum()
        steps = [
            f"{counted(len(self.tensor.loci), 'locus')} × {len(self.tensor.marks)} marks",
            f"{counted(len(self.holding.marks), 'set')} of marks",
            f"{counted(len(self.described), 'bicluster')} covering"
            f" {counted(int(covered), 'locus')}",
        ]
        if not self.needs_shuffles:
            return " → ".join(steps)
        if not (wait or self.is_computed("chance")):
            return " → ".join([*steps, "not yet tested"])
        steps[-1] += f" (by chance {self.chance.n_covered:,.0f})"
        return " → ".join([*steps, f"{self.biclusters['significant'].sum():,} significant"])

    @property
    def advice(self) -> str:
        if len(self.described):
            return ""
        if (most := self.coherent.sizes.max(initial=0)) >= 2:
            return (
                f"No set has {self.min_loci:,} coherent loci. Lower alpha, or lower min_loci"
                f" to {most:,}."
            )
        if len(self.holding.marks):
            return "No two loci cohere. Lower alpha."
        if self.min_loci > len(self.tensor.loci):
            return f"There are only {len(self.tensor.loci):,} loci. Lower min_loci."
        lower = np.tril_indices(len(self.similar), -1)
        reached = np.sort(self.similar[lower], axis=1)[:, -self.min_loci].max()
        if reached > self.beta:
            return f"No {self.min_marks} marks hold together. Lower min_marks to 2, or lower beta."
        return f"No two marks hold at {self.min_loci:,} loci. Lower beta below {reached:.3f}."

    @property
    def notices(self) -> list[str]:
        parts = (self.tensor, self.own_prior, self.labelled, self.locus_values)
        return [notice for part in parts if part for notice in part.notices]

    def describe_inputs(self) -> list[str]:
        loci, marks, bins = self.tensor.raw.shape
        lines = [f"tracks: {len(self.track_set.tracks)}"] if self.track_set else []
        if self.prior_table is not None:
            lines.append(f"prior: {counted(len(self.prior_table), 'mark')}")
        _ = self.notices, self.others
        return [*lines, f"tensor: {counted(loci, 'locus')} × {marks} marks × {bins} bins"]

    def extra_files(self) -> dict[str, str]:
        regions = merging.as_bed(self.members)
        return {} if regions is None else {"members.bed": to_bed(regions)}
