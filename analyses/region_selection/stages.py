"""This module declares what region selection computes, and from which settings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...data.errors import counted, unknown_name
from ...data.export.text import to_bed, to_list
from ...data.genes.models import model_notices
from ...data.genes.names import read_gene_sets
from ...data.genes.nearest import nearest_to_centres
from ...data.intervals.reader import read_all_intervals
from ..core.stages import Choice, Query, Stage, Value
from ..core.track_analysis import TrackSnapshot
from ..core.track_set import open_tracks, optional_transcripts
from . import bins as binning
from . import calling, comparison, decomposition, layout, reading, selection
from .background import background_level, residuals
from .counts import as_reads
from .design import Design, Roles, assign_roles, control_in_use, find_target_mark, pick_tracks
from .domains import as_bed, as_broad_peak, as_narrow_peak, domains_table
from .enrichment import enrichment_table, match_terms
from .genes import genes_table, place_genes
from .null import Null, choose_sigma, fit_null
from .resolution import at_resolution
from .shapes import read_slices

EXPORTS = (
    "regions.bed",
    "domains.bed",
    "domains.narrowPeak",
    "domains.broadPeak",
    "scores.bedGraph",
    "genes.txt",
)
_LAYOUTS = {"bed": as_bed, "narrowPeak": as_narrow_peak, "broadPeak": as_broad_peak}
_GENE_SET_TEST = ("target_mark", "shifts", "enrichment_fdr", "seed")
_HIGHEST_ADVISED_FDR = 0.25


def _mark_choices(snapshot: "RegionSelectionSnapshot") -> list[str]:
    return snapshot.all_tracks.marks if snapshot.all_tracks else []


def _condition_choices(snapshot: "RegionSelectionSnapshot") -> list[str]:
    return snapshot.all_tracks.conditions if snapshot.all_tracks else []


def _why_not_reads(bins: binning.Bins) -> str:
    """Say why the signal cannot be modelled as reads along a genome, or nothing if it can."""
    if not bins.is_placed:
        return "the rows have no coordinates"
    return "some values are negative, and so are not reads" if bins.values.min() < 0 else ""


def _method(as_in_paper: bool, why_not_reads: str) -> str:
    return "paper" if as_in_paper or why_not_reads else "model"


def _roles(bins: binning.Bins, control: str | None) -> Roles:
    return assign_roles(bins.columns, control)


def _signal_design(roles: Roles) -> Design:
    return roles.design


def _fitted_sigma(fit: calling.Fit) -> float:
    return fit.sigma


class RegionSelectionSnapshot(TrackSnapshot):
    """Holds the settings of a `RegionSelection` at one moment, and the stages that follow."""

    shuffle_effect = "each track's bins along the genome"
    extra_file_names = EXPORTS
    set_kinds = ("regions", "genes")
    choice_lists = {  # noqa: RUF012
        "mark": _mark_choices,
        "control": _condition_choices,
        "conditions": _condition_choices,
    }

    # Once for the data
    all_tracks = Stage(open_tracks, "tracks", "chrom_sizes", "read_rules")
    track_set = Stage(pick_tracks, "all_tracks", "mark", "conditions", "control")
    signal_table = Stage(reading.read_bins, "signal")
    finest = Stage(
        reading.finest_bins, "signal_table", "track_set", "conditions", "control", "bin_size"
    )
    blacklist_table = Stage(read_all_intervals, "blacklist")
    allowed_bins = Stage(binning.without_blacklist, "finest", "blacklist_table")
    why_not_reads = Stage(_why_not_reads, "allowed_bins")
    method = Value(_method, "as_in_paper", "why_not_reads")

    # What is decomposed by default
    unshuffled_reads = Stage(as_reads, "allowed_bins")
    reads = Stage(binning.shuffled, "unshuffled_reads", "shuffle", "seed")
    roles = Stage(_roles, "reads", "control")
    level = Stage(background_level, "reads", "roles")
    residuals = Stage(residuals, "reads", "roles", "level")
    slices = Stage(read_slices, "track_set", "reads", "roles", "bin_size", "shuffle")
    signal_design = Stage(_signal_design, "roles")
    replicates_agree = Stage(calling.replicates_agree, "residuals")

    # What the paper decomposes
    resized_bins = Stage(at_resolution, "allowed_bins", "bin_size", "control")
    undivided_bins = Stage(binning.shuffled, "resized_bins", "shuffle", "seed")
    paper_bins = Stage(binning.divided_by_control, "undivided_bins", "control", "divide_by_control")
    paper_design = Stage(binning.design_of, "paper_bins", "control", "divide_by_control")

    # By either method
    bins: Choice[binning.Bins] = Choice("method", model="reads", paper="paper_bins")
    matrix: Choice[binning.Bins] = Choice("method", model="residuals", paper="paper_bins")
    design: Choice[Design] = Choice("method", model="signal_design", paper="paper_design")
    decomposed = Stage(decomposition.decompose, "matrix", "design")
    transcripts = Stage(optional_transcripts, "genes")
    placed_genes = Stage(place_genes, "bins", "transcripts")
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
    scores = Stage(decomposition.project, "matrix", "design", "decomposed", "component")
    weights = Stage(calling.read_weights, "reads", "roles", "decomposed", "component")
    fit = Stage(
        calling.fit_genome,
        "reads",
        "slices",
        "roles",
        "level",
        "weights",
        "scores",
        "replicates_agree",
    )
    null = Stage(fit_null, "scores")
    background: Choice[calling.Fit | Null] = Choice("method", model="fit", paper="null")
    genome_axis = Stage(layout.lay_out, "bins")
    envelope = Query(layout.envelope, "bins", "genome_axis", "background")
    clusters = Stage(comparison.mixture_clusters, "scores")

    # When a slider moves
    model_sigma = Stage(_fitted_sigma, "fit")
    paper_sigma = Stage(choose_sigma, "null", "sigma")
    used_sigma: Choice[float] = Choice("method", model="model_sigma", paper="paper_sigma")
    model_selected = Stage(selection.select_by_model, "bins", "fit", "fdr")
    paper_selected = Stage(selection.select_as_in_paper, "null", "used_sigma", "fdr")
    selected: Choice[selection.Selected] = Choice(
        "method", model="model_selected", paper="paper_selected"
    )
    regions = Stage(selection.regions_table, "bins", "selected")
    domains = Stage(domains_table, "bins", "selected", "background", "placed_genes")
    ranked_domains = Stage(selection.strongest_first, "domains")
    directed = Stage(selection.Selected.in_direction, "selected", "direction")
    genes_table = Stage(genes_table, "placed_genes", "directed")
    agreement = Stage(comparison.agreement_table, "selected", "in_peaks")
    mixture = Stage(comparison.mixture_table, "clusters", "selected")
    score_track = Stage(selection.score_track, "bins", "background", "used_sigma")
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

    @property
    def used_control(self) -> str | None:
        """Return the condition that the others are set against, whether it was set or guessed."""
        return control_in_use(self.finest.columns, self.control)

    def funnel(self, wait: bool) -> str:
        bins = self.bins
        n_enriched = int(self.selected.is_enriched.sum())
        n_depleted = len(self.selected.rows) - n_enriched
        size = f" of {bins.size:,} bp" if bins.is_placed else ""
        depleted = f" + {n_depleted:,} depleted" if n_depleted else ""
        steps = [
            f"{counted(len(bins), 'bin')}{size} × {counted(len(bins.columns), 'track')}",
            f"{n_enriched:,} enriched{depleted}",
            counted(len(self.domains), "domain"),
        ]
        if self.transcripts is not None:
            steps.append(counted(len(self.genes_table), "gene"))
        return " → ".join(steps)

    @property
    def advice(self) -> str:
        if len(self.selected.rows):
            return ""
        if self.method == "paper":
            smallest_q = self.null.significance(self.used_sigma, len(self.scores))[1].min()
        elif self.fit.why_empty:
            return self.fit.why_empty
        else:
            smallest_q = self.fit.q_value.min()
        if smallest_q > _HIGHEST_ADVISED_FDR:
            return "No bin stands out from the background. To gather weak signal, raise bin_size."
        return f"No bin is within the FDR. Raise it to {np.ceil(smallest_q * 1000) / 1000:g}."

    @property
    def notices(self) -> list[str]:
        notices = [*self.bins.notices, *model_notices(self.transcripts), self.component.reason]
        notices += self._paper_notices() if self.method == "paper" else self._model_notices()
        if self.terms:
            notices += self.terms.notices
        return list(filter(None, notices))

    def _model_notices(self) -> Iterator[str]:
        yield from self.roles.notices
        if self.fit.n_piled:
            yield (
                f"In {counted(self.fit.n_piled, 'bin')}, one replicate has a narrow pile of reads"
                " that the others lack. It is taken for background there."
            )
        if self.fit.is_contrast and len(self.roles.signals) == 2:
            yield "Neither side has replicates, so each is taken to vary by 20%."
        for name in ("sigma", "divide_by_control"):
            if self.settings[name]:
                yield f"`{name}` has no effect unless `as_in_paper` is set."

    def _paper_notices(self) -> Iterator[str]:
        if not self.as_in_paper:
            yield f"The paper's method is used, because {self.why_not_reads}."
        if self.null.n_fitted < len(self.scores):
            share = self.null.n_fitted / len(self.scores)
            yield f"The scores fall into two groups, so σ is fitted on the lower {share:.1%}."

    def describe_inputs(self) -> list[str]:
        samples = counted(len(self.design.samples), "sample")
        conditions = counted(len(self.design.conditions), "condition")
        _ = (self.in_peaks, self.terms)  # reading these raises any fault in the peaks or gene sets
        lines = [f"bins: {len(self.bins):,} × {samples} × {conditions}"]
        if self.transcripts is not None:
            lines.append(f"genes in them: {len(self.placed_genes):,}")
        return lines

    def export(self, name: str) -> str:
        """Return the text of the file with this name, which is one of `EXPORTS`."""
        if name == "genes.txt":
            return to_list(self.genes_table["gene"])
        if name == "scores.bedGraph":
            return to_bed(self.score_track)
        table, _, suffix = name.partition(".")
        return to_bed(_LAYOUTS[suffix](getattr(self, table)))

    def extra_files(self) -> dict[str, str]:
        return {name: self.export(name) for name in EXPORTS}
