"""This module declares what region selection computes, and from which settings."""

import numpy as np
import pandas as pd

from ...data.errors import counted, unknown_name
from ...data.export.text import to_bed, to_list
from ...data.genes.models import model_notices
from ...data.genes.names import read_gene_sets
from ...data.genes.nearest import nearest_to_centres
from ...data.intervals.reader import read_all_intervals
from ..core.snapshot import Snapshot
from ..core.stages import Query, Stage
from ..core.track_set import open_tracks, optional_transcripts
from . import bins as binning
from . import comparison, decomposition, layout, reading, selection
from .design import find_target_mark, pick_tracks
from .enrichment import enrichment_table, match_terms
from .null import choose_sigma, fit_null
from .resolution import at_resolution

EXPORTS = ("regions.bed", "domains.bed", "scores.bedGraph", "genes.txt")
_GENE_SET_TEST = ("target_mark", "shifts", "enrichment_fdr", "seed")
_HIGHEST_ADVISED_FDR = 0.25


def _mark_choices(snapshot: "RegionSelectionSnapshot") -> list[str]:
    return snapshot.all_tracks.marks if snapshot.all_tracks else []


def _condition_choices(snapshot: "RegionSelectionSnapshot") -> list[str]:
    return snapshot.all_tracks.conditions if snapshot.all_tracks else []


class RegionSelectionSnapshot(Snapshot):
    """Holds the settings of a `RegionSelection` at one moment, and the stages that follow."""

    shuffle_effect = "the bins along the genome"
    set_kinds = ("regions", "genes")
    choice_lists = {  # noqa: RUF012
        "mark": _mark_choices,
        "control": _condition_choices,
        "conditions": _condition_choices,
    }

    # Once for the data
    all_tracks = Stage(open_tracks, "tracks", "chrom_sizes")
    track_set = Stage(pick_tracks, "all_tracks", "mark", "conditions", "control")
    signal_table = Stage(reading.read_bins, "signal")
    finest = Stage(
        reading.finest_bins, "signal_table", "track_set", "conditions", "control", "bin_size"
    )
    blacklist_table = Stage(read_all_intervals, "blacklist")
    allowed_bins = Stage(binning.without_blacklist, "finest", "blacklist_table")
    resized_bins = Stage(at_resolution, "allowed_bins", "bin_size", "control")
    undivided_bins = Stage(binning.shuffled, "resized_bins", "shuffle", "seed")
    bins = Stage(binning.divided_by_control, "undivided_bins", "control", "divide_by_control")
    design = Stage(binning.design_of, "bins", "control", "divide_by_control")
    decomposed = Stage(decomposition.decompose, "bins", "design")
    transcripts = Stage(optional_transcripts, "genes")
    placed_genes = Stage(selection.place_genes, "bins", "transcripts")
    library = Stage(read_gene_sets, "gene_sets")
    terms = Stage(match_terms, "library", "placed_genes", "bins")
    peak_table = Stage(read_all_intervals, "peaks")
    in_peaks = Stage(comparison.in_peaks, "bins", "peak_table")
    peak_rows = Stage(comparison.peak_rows, "in_peaks")
    target_mark = Stage(find_target_mark, "track_set", "mark")
    peak_enrichment = Stage(enrichment_table, "terms", "bins", "peak_rows", *_GENE_SET_TEST)

    # When another vector is chosen
    component = Stage(
        decomposition.choose_component,
        "decomposed",
        "design",
        "sample_vector",
        "condition_vector",
        "region_vector",
    )
    scores = Stage(decomposition.project, "bins", "design", "decomposed", "component")
    null = Stage(fit_null, "scores")
    genome_axis = Stage(layout.lay_out, "bins")
    envelope = Query(layout.envelope, "bins", "genome_axis", "null")
    clusters = Stage(comparison.mixture_clusters, "null")

    # When a slider moves
    used_sigma = Stage(choose_sigma, "null", "sigma")
    selected = Stage(selection.select, "null", "used_sigma", "fdr")
    regions = Stage(selection.regions_table, "bins", "selected")
    domains = Stage(selection.domains_table, "bins", "selected")
    ranked_domains = Stage(selection.strongest_first, "domains")
    genes_table = Stage(selection.genes_table, "placed_genes", "selected")
    agreement = Stage(comparison.agreement_table, "selected", "in_peaks")
    mixture = Stage(comparison.mixture_table, "clusters", "selected")
    score_track = Stage(selection.score_track, "bins", "null", "used_sigma")
    tested_rows = Stage(selection.Selected.rows_in_direction, "selected", "direction")
    enrichment = Stage(enrichment_table, "terms", "bins", "tested_rows", *_GENE_SET_TEST)

    def picked(self, pick: str | None) -> pd.DataFrame:
        """Return the domains, or those of one direction, each with its nearest gene."""
        if pick is not None and pick not in selection.DIRECTIONS:
            raise unknown_name("direction", str(pick), selection.DIRECTIONS)
        domains = self.domains.rename(columns={"domain": "name"})
        if self.transcripts is not None:
            domains["gene"] = nearest_to_centres(self.transcripts, domains)
        return domains.loc[domains["direction"] == pick] if pick else domains

    @property
    def universe(self) -> dict[str, str]:
        genes = self.placed_genes
        return dict(zip(genes["gene"], genes["name"], strict=True))

    def funnel(self, wait: bool) -> str:
        bins = self.bins
        score = self.selected.score
        size = f" of {bins.size:,} bp" if bins.is_placed else ""
        depleted = f" + {(score < 0).sum():,} depleted" if (score < 0).any() else ""
        steps = [
            f"{counted(len(bins), 'bin')}{size} × {counted(len(bins.columns), 'track')}",
            f"{(score > 0).sum():,} enriched{depleted}",
            counted(len(self.domains), "domain"),
        ]
        if self.transcripts is not None:
            steps.append(counted(len(self.genes_table), "gene"))
        return " → ".join(steps)

    @property
    def advice(self) -> str:
        if len(self.selected.rows):
            return ""
        _, q_values = self.null.significance(self.used_sigma, len(self.scores))
        smallest_q = q_values.min()
        if smallest_q > _HIGHEST_ADVISED_FDR:
            return (
                "No bin stands out from the background. Wider bins (bin_size) gather weak signal."
            )
        return f"No bin is within the FDR. Raise it to {np.ceil(smallest_q * 1000) / 1000:g}."

    @property
    def notices(self) -> list[str]:
        notices = [*self.bins.notices, *model_notices(self.transcripts), self.component.reason]
        if self.null.n_fitted < len(self.scores):
            share = self.null.n_fitted / len(self.scores)
            notices.append(
                f"The scores fall into two groups, so σ is fitted on the lower {share:.1%}."
            )
        if self.terms:
            notices += self.terms.notices
        return notices

    def describe_inputs(self) -> list[str]:
        samples = counted(len(self.design.samples), "sample")
        conditions = counted(len(self.design.conditions), "condition")
        _ = (self.in_peaks, self.terms)  # reading these raises any fault in the peaks or gene sets
        return [
            f"bins: {len(self.bins):,} × {samples} × {conditions}",
            f"genes in them: {len(self.placed_genes):,}",
        ]

    def export(self, name: str) -> str:
        """Return the text of the file with this name, which is one of `EXPORTS`."""
        if name == "genes.txt":
            return to_list(self.genes_table["gene"])
        if name == "scores.bedGraph":
            return to_bed(self.score_track)
        table = getattr(self, name.removesuffix(".bed"))
        return to_bed(selection.as_bed(table))

    def extra_files(self) -> dict[str, str]:
        return {name: self.export(name) for name in EXPORTS}
