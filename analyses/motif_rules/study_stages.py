"""This module declares the stages of motif rules that go from the inputs to a study's sites."""

from contextlib import suppress

import numpy as np

from ...data.errors import InputError
from ...data.export.text import to_bed
from ...data.genes.names import extended_names, read_gene_names, with_names
from ...data.motifs.sites import read_sites
from ...data.sequences.fasta import Promoters
from ...data.source import Source
from ...data.tables.single_cells import cell_labels, is_single_cells
from ..core.stages import Query, Stage, Value
from ..rules.hypotheses import RuleSnapshot
from . import (
    group_study,
    library,
    loading,
    locating,
    peak_study,
    resemblance,
)
from .adjustment import Adjustment, build_adjustment, shuffle_within_strata, wanted_confounders
from .composition import composition_table, measure_composition
from .duplicates import promoter_families
from .inputs import expression_table
from .study import (
    GeneOrder,
    Study,
    filter_by_e_value,
    pick_consequents,
    with_broad_expression,
    with_sets,
)


def _itself(genes: GeneOrder) -> GeneOrder:
    return genes


def _gene_names(source: Source | None, promoters: Promoters | None) -> dict[str, str]:
    return {**(promoters.names if promoters else {}), **read_gene_names(source)}


def _study_names(study: Study, names: dict[str, str]) -> dict[str, str]:
    return extended_names(study.genes, names)


def _study(labelled: tuple[Study, Adjustment]) -> Study:
    return labelled[0]


def _adjustment(labelled: tuple[Study, Adjustment]) -> Adjustment:
    return labelled[1]


def _duplicates(promoters: Promoters | None, confounders: frozenset[str]) -> np.ndarray | None:
    return promoter_families(promoters) if "duplicates" in confounders else None


def _cell_type_choices(snapshot: "StudySnapshot") -> list[str]:
    with suppress(InputError):
        return snapshot.with_breadth.cell_types
    return [] if snapshot.levels is None else list(snapshot.levels.values)


def _group_by_choices(snapshot: "StudySnapshot") -> list[str]:
    return cell_labels(snapshot.expression) if snapshot.has_single_cells else []


class StudySnapshot(RuleSnapshot):
    """A StudySnapshot has the stages that run once for the data, and follow no slider."""

    shuffle_effect = "the groups of similar sequences"
    extra_file_names = ("sites.bed",)
    choice_lists = {  # noqa: RUF012
        "cell_types": _cell_type_choices,
        "group_by": _group_by_choices,
    }

    cut_width = Value(peak_study.width_to_cut, "peak_width")
    wide_peaks = Stage(peak_study.load_peaks, "peaks", "background_peaks", "genome", "cut_width")
    shuffle_seed = Value(peak_study.shuffle_seed, "wide_peaks", "seed")
    peak_set = Stage(peak_study.prepare_peaks, "wide_peaks", "peak_width", "shuffle_seed")
    sequences = Stage(
        locating.load_promoters,
        "promoters",
        "genome",
        "genes",
        "promoter_length",
        "anchor",
        "peak_set",
    )
    given_sites = Stage(read_sites, "sites", "sequences", "promoter_length")
    expression_table = Stage(expression_table, "expression")
    gene_groups = Stage(
        group_study.load_groups,
        "groups",
        "expression",
        "expression_table",
        "extra_consequents",
        "peaks",
    )
    levels = Stage(
        loading.load_levels, "expression", "expression_table", "peaks", "gene_groups", "group_by"
    )
    known_names = Stage(_gene_names, "gene_names", "sequences")
    motif_library = Stage(library.build_library, "motifs", "given_sites", "max_similarity")
    scanner = Stage(
        locating.build_scanner, "sequences", "motif_library", "background", "pseudocount", "scoring"
    )
    all_sites = Stage(locating.find_sites, "scanner", "given_sites", "site_p_value")
    scan_notices = Stage(locating.scan_notices, "scanner", "given_sites", "site_p_value")
    kept_sites = Stage(locating.resolve_overlaps, "all_sites", "overlaps")
    reach = Stage(locating.reach, "sequences", "promoter_length", "all_sites")
    threshold = Stage(
        loading.expression_threshold, "expression", "min_expression", "min_cell_share"
    )
    of_levels = Stage(
        loading.study_of_levels, "levels", "sequences", "given_sites", "threshold", "known_names"
    )
    matched_groups = Stage(
        group_study.match_groups,
        "gene_groups",
        "background_genes",
        "sequences",
        "given_sites",
        "known_names",
    )
    of_groups = Stage(
        loading.study_of_groups, "matched_groups", "min_log2_fold_change", "max_adjusted_p"
    )
    of_peaks = Stage(loading.study_of_peaks, "peak_set", "given_sites")
    unfiltered = Stage(loading.given_study, "max_cell_types", "of_levels", "of_groups", "of_peaks")
    names = Stage(_study_names, "unfiltered", "known_names")
    log_combined_p = Query(locating.log_combined_p, "scanner", "unfiltered")
    filtered = Stage(
        filter_by_e_value, "unfiltered", "log_combined_p", "sequence_filter", "max_e_value"
    )
    confounders = Value(wanted_confounders, "adjust_for", "test")
    with_breadth = Stage(with_broad_expression, "filtered", "confounders")
    chosen = Stage(pick_consequents, "with_breadth", "cell_types")
    further_sets = Stage(
        group_study.further_sets, "extra_consequents", "groups", "expression", "peaks"
    )
    extended = Stage(with_sets, "chosen", "further_sets", "names")
    hashed_genes = Stage(GeneOrder.of, "filtered")
    gene_order = Value(_itself, "hashed_genes")
    composition = Stage(measure_composition, "sequences", "gene_order")
    duplicates = Stage(_duplicates, "sequences", "confounders")
    strata = Stage(
        build_adjustment, "extended", "sequences", "composition", "duplicates", "confounders"
    )
    labelled = Stage(shuffle_within_strata, "extended", "strata", "shuffle", "seed")
    study = Stage(_study, "labelled")
    adjustment = Stage(_adjustment, "labelled")
    composition_table = Stage(composition_table, "composition", "study")
    index = Stage(locating.index_study, "kept_sites", "gene_order", "motif_library")
    listed_sites = Stage(locating.list_sites, "index", "gene_order", "motif_library")
    sites_table = Stage(locating.sites_table, "listed_sites", "sequences")
    site_regions = Stage(locating.site_regions, "listed_sites", "sequences")
    alike_motifs = Stage(resemblance.alike_motifs, "index", "motif_library", "reach")

    @property
    def has_single_cells(self) -> bool:
        return self.expression is not None and is_single_cells(self.expression)

    @property
    def universe(self) -> dict[str, str]:
        return with_names(self.study.genes.tolist(), self.names)

    @property
    def notices(self) -> list[str]:
        parts = (self.sequences, self.levels, self.motif_library, self.study, self.adjustment)
        return [notice for part in parts if part for notice in part.notices] + [*self.scan_notices]

    def extra_files(self) -> dict[str, str]:
        regions = self.site_regions
        return {} if regions is None else {"sites.bed": to_bed(regions)}
