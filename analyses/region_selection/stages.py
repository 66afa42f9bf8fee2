"""The stages of region selection: what is computed, and from which settings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.errors import counted, unknown_name
from ...data.export.text import to_bed, to_list
from ...data.genes.names import read_gene_sets
from ...data.genes.nearest import nearest_to_centres
from ...data.intervals.reader import read_all_intervals
from ..core.snapshot import Snapshot
from ..core.stages import Query, Stage
from ..core.track_set import TrackSet, open_tracks, optional_transcripts
from ..core.work import child_generator
from . import bins as binning
from . import decomposition, layout, selection
from .design import pick_tracks
from .enrichment import enrichment_table, match_terms
from .null import fit_null
from .resolution import at_resolution

EXPORTS = ("regions.bed", "domains.bed", "scores.bedGraph", "genes.txt")
_TESTING = ("target_mark", "shifts", "enrichment_fdr", "seed")


def _target_mark(tracks: TrackSet | None, mark: str | None) -> str:
    return mark or next((t.mark for t in (tracks.tracks if tracks else ()) if not t.is_control), "")


def _shuffled(bins: binning.Bins, is_on: bool, seed: int) -> binning.Bins:
    if not is_on:
        return bins
    rows = child_generator(seed, "shuffle").permutation(len(bins.start))
    return replace(bins, values=np.asfortranarray(bins.values[rows]))


class RegionSelectionSnapshot(Snapshot):
    """The settings of a `RegionSelection` at one moment, and the stages that follow from them."""

    shuffle_effect = "the bins along the genome"
    set_kinds = ("regions", "genes")
    choice_lists = {  # noqa: RUF012
        "mark": lambda snapshot: snapshot.all_tracks.marks if snapshot.all_tracks else (),
        "control": lambda snapshot: snapshot.all_tracks.conditions if snapshot.all_tracks else (),
        "conditions": lambda snapshot: (
            snapshot.all_tracks.conditions if snapshot.all_tracks else ()
        ),
    }

    # Once for the data
    all_tracks = Stage(open_tracks, "tracks", "chrom_sizes")
    track_set = Stage(pick_tracks, "all_tracks", "mark", "conditions", "control")
    signal_table = Stage(binning.read_bins, "signal")
    finest = Stage(
        binning.finest_bins, "signal_table", "track_set", "conditions", "control", "bin_size"
    )
    barred = Stage(read_all_intervals, "blacklist")
    allowed = Stage(binning.without_blacklist, "finest", "barred")
    counts = Stage(at_resolution, "allowed", "bin_size", "control")
    placed = Stage(_shuffled, "counts", "shuffle", "seed")
    bins = Stage(binning.over_control, "placed", "control", "divide_by_control")
    design = Stage(binning.design_of, "bins", "control", "divide_by_control")
    decomposed = Stage(decomposition.decompose, "bins", "design")
    transcripts = Stage(optional_transcripts, "genes")
    placed_genes = Stage(selection.place_genes, "bins", "transcripts")
    library = Stage(read_gene_sets, "gene_sets")
    terms = Stage(match_terms, "library", "placed_genes", "bins")
    peak_table = Stage(read_all_intervals, "peaks")
    in_peaks = Stage(selection.in_peaks, "bins", "peak_table")
    peak_rows = Stage(lambda has: None if has is None else np.flatnonzero(has), "in_peaks")
    target_mark = Stage(_target_mark, "track_set", "mark")
    peak_enrichment = Stage(enrichment_table, "terms", "bins", "peak_rows", *_TESTING)

    # When another vector is chosen
    component = Stage(
        decomposition.choose,
        "decomposed",
        "design",
        "sample_vector",
        "condition_vector",
        "region_vector",
    )
    scores = Stage(decomposition.project, "bins", "design", "decomposed", "component")
    null = Stage(fit_null, "scores")
    line = Stage(layout.lay_out, "bins")
    envelope = Query(layout.envelope, "bins", "line", "null")
    clusters = Stage(selection.mixture_clusters, "null")

    # When a slider moves
    used_sigma = Stage(lambda null, sigma: float(sigma or null.sigma), "null", "sigma")
    selected = Stage(selection.select, "null", "used_sigma", "fdr")
    regions = Stage(selection.regions_table, "bins", "selected")
    domains = Stage(selection.domains_table, "bins", "selected")
    ranked_domains = Stage(selection.strongest_first, "domains")
    genes_table = Stage(selection.genes_table, "placed_genes", "selected")
    agreement = Stage(selection.agreement_table, "selected", "in_peaks")
    mixture = Stage(selection.mixture_table, "clusters", "selected")
    score_track = Stage(selection.score_track, "bins", "null", "used_sigma")
    tested = Stage(selection.Selected.toward, "selected", "direction")
    enrichment = Stage(enrichment_table, "terms", "bins", "tested", *_TESTING)

    def picked(self, pick: str | None) -> pd.DataFrame:
        """The domains, or those of one direction, each with its nearest gene."""
        if pick not in (None, *selection.DIRECTIONS):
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
        bins, score = self.bins, self.selected.score
        size = f" of {bins.size:,} bp" if bins.is_placed else ""
        depleted = f" + {(score < 0).sum():,} depleted" if (score < 0).any() else ""
        steps = [
            f"{counted(len(bins.start), 'bin')}{size} × {counted(len(bins.columns), 'track')}",
            f"{(score > 0).sum():,} enriched{depleted}",
            counted(len(self.domains), "domain"),
        ]
        return " → ".join(
            steps + [counted(len(self.genes_table), "gene")] * (self.transcripts is not None)
        )

    @property
    def advice(self) -> str:
        if len(self.selected.rows):
            return ""
        least = self.null.significance(self.used_sigma, len(self.scores))[1].min()
        if least > 0.25:
            return (
                "No bin stands out from the background. Wider bins (bin_size) gather weak signal."
            )
        return f"No bin is within the FDR. Raise it to {np.ceil(least * 1000) / 1000:g}."

    @property
    def notices(self) -> list[str]:
        notices = [*self.bins.notices, self.component.reason]
        if self.null.n_fitted < len(self.scores):
            share = self.null.n_fitted / len(self.scores)
            notices.append(
                f"The scores fall into two groups, so σ is fitted on the lower {share:.1%}."
            )
        return notices + list(self.terms.notices if self.terms else ())

    def describe_inputs(self) -> list[str]:
        design, _ = self.design, (self.in_peaks, self.terms)
        shape = (
            f"{counted(len(design.samples), 'sample')} ×"
            f" {counted(len(design.conditions), 'condition')}"
        )
        return [
            f"bins: {len(self.bins.start):,} × {shape}",
            f"genes in them: {len(self.placed_genes):,}",
        ]

    def export(self, name: str) -> str:
        """The text of one of `EXPORTS`."""
        if name == "genes.txt":
            return to_list(self.genes_table["gene"])
        if name == "scores.bedGraph":
            return to_bed(self.score_track)
        return to_bed(selection.as_bed(getattr(self, name.removesuffix(".bed"))))

    def extra_files(self) -> dict[str, str]:
        return {name: self.export(name) for name in EXPORTS}
