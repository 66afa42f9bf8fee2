"""This module declares the stages of motif rules: what is computed, and from which settings."""

from collections.abc import Hashable
from contextlib import suppress

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted
from ...data.export.text import to_bed
from ...data.genes.names import extended_names, read_gene_names, with_names
from ...data.motifs.sites import read_sites
from ...data.sequences.fasta import Promoters
from ...data.source import Source
from ...data.tables.single_cells import cell_labels, is_single_cells
from ..core.stages import Bundle, Query, Stage, Value
from ..rules.hypotheses import RuleSnapshot
from ..rules.measures import min_count
from . import (
    corrections,
    findings,
    folding,
    grammar,
    group_study,
    judging,
    library,
    listing,
    loading,
    locating,
    mining,
    peak_study,
    resemblance,
    typed,
)
from .adjustment import Adjustment, build_adjustment, shuffle_within_strata, wanted_confounders
from .carriers import WHOLE
from .composition import composition_table, measure_composition
from .duplicates import promoter_families
from .inputs import expression_table
from .matching import Matcher
from .rule import parse_rule
from .study import (
    GeneOrder,
    Study,
    filter_by_e_value,
    pick_consequents,
    refuse_without_background,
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


def _min_count(min_support: float, study: Study) -> int:
    return min_count(min_support, len(study.genes))


def _duplicates(promoters: Promoters | None, confounders: frozenset[str]) -> np.ndarray | None:
    return promoter_families(promoters) if "duplicates" in confounders else None


def _cell_type_choices(snapshot: "MotifRulesSnapshot") -> list[str]:
    with suppress(InputError):
        return snapshot.with_breadth.cell_types
    return [] if snapshot.levels is None else list(snapshot.levels.values)


def _group_by_choices(snapshot: "MotifRulesSnapshot") -> list[str]:
    return cell_labels(snapshot.expression) if snapshot.has_single_cells else []


class MotifRulesSnapshot(RuleSnapshot):
    """Holds the settings of a `MotifRules` at one moment, and the stages that follow from them."""

    shuffle_effect = "the groups of similar sequences"
    extra_file_names = ("sites.bed",)
    choice_lists = {  # noqa: RUF012
        "cell_types": _cell_type_choices,
        "group_by": _group_by_choices,
    }

    # Once for the data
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
    of_peaks = Stage(loading.study_of_peaks, "peak_set", "shuffle_seed", "given_sites")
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

    # When the support or the window moves
    min_count = Value(_min_count, "min_support", "filtered")
    keeps_all = Value(mining.keeps_all, "prune", "fdr_family", "test")
    carriers = Stage(mining.carriers_by_length, "index", "window", "adjustment", "study")
    mines_copies = Value(grammar.mines_copies, "grammar", "max_motifs")
    plain_mined = Stage(
        mining.mine,
        "carriers",
        "study",
        "adjustment",
        "min_count",
        "max_motifs",
        "test",
        "keeps_all",
        "mines_copies",
    )
    mined = Stage(
        grammar.with_grammar,
        "plain_mined",
        "carriers",
        "evaluator",
        "motif_library",
        "alike_motifs",
        "grammar",
        "max_motifs",
    )
    sliders = Value(corrections.Sliders, "min_count", "min_confidence", "min_lift")
    family_sliders = Value(corrections.family_sliders, "fdr_family", "sliders")
    mined_families = Stage(corrections.mined_families, "mined", "fdr_family", "family_sliders")
    correction = Bundle(
        corrections.correction,
        "mined_families",
        "motif_library",
        "study",
        "mined",
        "family_sliders",
    )
    families = Stage(judging.whole_families, "correction", "pinned")
    q_values = Stage(corrections.q_values, "mined", "families")
    further_q = Stage(corrections.further_q_values, "mined", "fdr_family")
    mined_gaps = Stage(corrections.q_of_mined_gaps, "mined", "further_q")
    folding_level = Value(folding.folding_level, "fdr")
    folded = Stage(
        folding.fold,
        "mined",
        "mined_families",
        "further_q",
        "carriers",
        "evaluator",
        "motif_library",
        "alike_motifs",
        "folding_level",
    )

    # When confidence, lift or the FDR moves
    listed = Stage(listing.list_rules, "mined", "q_values", "further_q", "sliders", "prune", "fdr")
    rule_measures = Stage(
        listing.measures_table,
        "mined",
        "listed",
        "q_values",
        "further_q",
        "study",
        "motif_library",
        "fdr",
    )
    membership = Stage(
        findings.assign_findings, "rule_measures", "listed", "folded", "further_q", "fdr"
    )
    rules = Stage(findings.rules_table, "rule_measures", "listed", "folded", "membership")
    findings = Stage(findings.findings_table, "rules", "membership")
    rule_motifs = Stage(listing.rule_motifs, "mined", "listed")

    # For one rule, which is a `Rule` from `parse`
    parse = Query(parse_rule, "motif_library", "study")
    look_alikes = Query(library.look_alikes, "motif_library")
    scan_one = Query(locating.scan_one, "scanner", "given_sites", "site_p_value")
    sites_of = Query(locating.sites_of_motif, "index", "gene_order", "motif_library", "scan_one")
    matcher = Bundle(Matcher, "sites_of", "window")
    evaluator = Bundle(typed.Evaluator, "matcher", "study", "adjustment", "test")
    measures = Query(judging.q_if_pinned, "evaluator", "correction", "pinned")
    combined_effect = Query(typed.combined_effect, "evaluator")
    rule_genes = Query(typed.rule_genes, "evaluator", "names")
    rule_sites = Query(typed.rule_sites, "evaluator")
    gaps = Query(typed.gaps, "evaluator")
    search = Query(
        typed.search, "evaluator", "reach", "window_step", "min_count", "permutations", "seed"
    )
    search_evidence = Query(judging.search_evidence, "evaluator", "search", "mined_gaps")

    parsed = Stage(judging.parse_hypotheses, "motif_library", "study", "hypotheses")
    pinned = Stage(judging.measure_hypotheses, "evaluator", "parsed")
    hypotheses_table = Stage(
        judging.hypotheses_table,
        "pinned",
        "families",
        "search_evidence",
        "hypothesis_notes",
        "hypotheses",
        "parsed",
        "fdr",
        "as_in_paper",
    )
    windows = Stage(
        judging.windows_table,
        "rules",
        "pinned",
        "parse",
        "evaluator",
        "search",
        "correction",
        "fdr",
        "as_in_paper",
    )

    def evaluate(self, text: str) -> pd.DataFrame:
        """Return the measures of a rule, with the q that it would have as a hypothesis."""
        return self.measures(self.parse(text))

    @property
    def has_single_cells(self) -> bool:
        return self.expression is not None and is_single_cells(self.expression)

    def rule_identity(self, text: str) -> Hashable:
        return self.parse(text).identity

    def expand_rule(self, text: str) -> list[str]:
        return list(map(str, self.evaluator.expand(self.parse(text))))

    def picked(self, pick: str | None) -> pd.DataFrame:
        texts = [pick] if pick else self.rules.loc[self.rules["significant"], "rule"]
        rules = [rule for text in texts for rule in self.evaluator.expand(self.parse(text))]
        fits = np.zeros(len(self.study.genes), dtype=bool)
        for rule in rules:
            fits |= self.matcher.genes(rule) & self.evaluator.expressed(rule)
        return pd.DataFrame({"gene": self.study.genes[fits]})

    @property
    def universe(self) -> dict[str, str]:
        return with_names(self.study.genes.tolist(), self.names)

    def funnel(self, wait: bool) -> str:
        line = listing.funnel(
            self.mined, self.listed, self.rules, self.findings, self.study.words.row
        )
        if self.window:
            line += " (exploratory, if you chose the window by looking)"
        return line

    @property
    def advice(self) -> str:
        if len(self.rules):
            return ""
        kept, genes = len(self.study.genes), len(self.unfiltered.genes)
        if 2 * kept < genes:
            return (
                f"MAST's filter keeps {kept:,} of {genes:,} genes. Raise max_e_value, or switch"
                " sequence_filter off."
            )
        return listing.advice(
            self.carriers, self.mined, self.listed, self.sliders, self.study.words
        )

    @property
    def notices(self) -> list[str]:
        parts = (self.sequences, self.levels, self.motif_library, self.study, self.adjustment)
        return [notice for part in parts if part for notice in part.notices] + [*self.scan_notices]

    def describe_inputs(self) -> list[str]:
        self._check_limits()
        study, words, lines = self.study, self.study.words, []
        if self.levels:
            lines.append(f"expression: {self.levels.size('cell type')}")
        if self.sequences:
            lengths = self.sequences.lengths
            span = f"{lengths.min():,} to {lengths.max():,} bp"
            lines.append(f"{words.sequence}s: {counted(len(lengths), 'sequence')} of {span}")
        if self.given_sites:
            lines.append(f"sites: {len(self.given_sites.sites.gene):,}")
        lines.append(f"motifs: {len(self.motif_library.ids):,}")
        if self.names:
            n_named = len(self.names.keys() & study.genes.tolist())
            lines.append(f"gene names: for {n_named:,} of the study's genes")
        lines.append(f"hypotheses: {len(self.parsed):,}")
        n_types = sum(column != study.broad_column for column in study.mined.tolist())
        lines.append(
            f"study: {counted(len(study.genes), words.row)} × {counted(n_types, words.group)}"
        )
        lines.append(f"compared with: {study.background}")
        lines.append(f"held equal: {', '.join(self.adjustment.held_equal) or 'nothing'}")
        return lines

    def _check_limits(self) -> None:
        """Raise any error that a run would for its size. Only unusual settings need the scan."""
        refuse_without_background(self.study)
        if self.given_sites is None:
            self.scanner.check_size(self.site_p_value)
        if self.max_motifs > 2 or self.keeps_all:
            sizes = len(self.study.mined), self.min_count, self.max_motifs
            mining.refuse_too_many(self.carriers[WHOLE], *sizes, self.keeps_all)

    def extra_files(self) -> dict[str, str]:
        regions = self.site_regions
        return {} if regions is None else {"sites.bed": to_bed(regions)}
