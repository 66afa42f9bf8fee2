"""The stages of motif rules: what is computed, and from which settings."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.errors import counted
from ...data.export.text import to_bed
from ...data.genes.names import read_gene_names, with_names
from ...data.motifs.sites import read_sites
from ...data.sequences.fasta import Promoters
from ...data.source import Source
from ...data.tables.expression import read_expression
from ...data.tables.matrices import Matrix
from ..core.settings import required
from ..core.stages import Bundle, Query, Stage
from ..core.work import child_generator
from ..rules.hypotheses import RuleSnapshot
from . import judging, library, locating, mined, typed
from .matching import Matcher
from .mining import mine
from .rule import parse_rule
from .site_index import within
from .study import Study, build_study, filter_by_e_value, pick_consequents, with_sets


def _expression(source: Source | None) -> Matrix:
    return read_expression(required(source, "expression"))


def _gene_names(source: Source | None, promoters: Promoters | None) -> dict[str, str]:
    if promoters is None or promoters.loci is None:
        return read_gene_names(source)
    return dict(zip(promoters.genes, promoters.loci["name"], strict=True)) | read_gene_names(source)


def _shuffled(study: Study, is_on: bool, seed: int) -> Study:
    if not is_on:
        return study
    return replace(study, expressed=child_generator(seed, "shuffle").permutation(study.expressed))


class MotifRulesSnapshot(RuleSnapshot):
    """The settings of a `MotifRules` at one moment, and the stages that follow from them."""

    shuffle_effect = "expression among the genes"
    choice_lists = {"cell_types": lambda snapshot: snapshot.levels.values}  # noqa: RUF012

    # Once for the data
    sequences = Stage(
        locating.load_promoters, "promoters", "genome", "genes", "promoter_length", "anchor"
    )
    given_sites = Stage(read_sites, "sites", "sequences", "promoter_length")
    levels = Stage(_expression, "expression")
    names = Stage(_gene_names, "gene_names", "sequences")
    motif_library = Stage(library.build_library, "motifs", "given_sites", "max_similarity")
    scanner = Stage(
        locating.build_scanner, "sequences", "motif_library", "background", "pseudocount", "scoring"
    )
    all_sites = Stage(locating.find_sites, "scanner", "given_sites", "site_p_value")
    scan_notices = Stage(locating.scan_notices, "scanner", "given_sites", "site_p_value")
    kept_sites = Stage(locating.resolve_overlaps, "all_sites", "overlaps")
    reach = Stage(locating.reach, "sequences", "promoter_length", "all_sites")
    unfiltered = Stage(
        build_study, "levels", "sequences", "given_sites", "min_expression", "max_cell_types"
    )
    log_combined_p = Query(locating.log_combined_p, "scanner", "unfiltered")
    filtered = Stage(
        filter_by_e_value, "unfiltered", "log_combined_p", "sequence_filter", "max_e_value"
    )
    chosen = Stage(pick_consequents, "filtered", "cell_types")
    extended = Stage(with_sets, "chosen", "extra_consequents", "names")
    study = Stage(_shuffled, "extended", "shuffle", "seed")
    index = Stage(locating.index_study, "kept_sites", "filtered", "motif_library")
    sites_table = Stage(locating.sites_table, "index", "filtered", "motif_library")
    site_regions = Stage(locating.site_regions, "sites_table", "sequences")

    # When the support or the window moves
    windowed = Stage(within, "index", "window")
    patterns = Stage(mine, "windowed", "study", "min_support", "max_motifs")
    tests = Stage(mined.run_tests, "patterns", "study", "test")

    # When confidence, lift or the FDR moves
    passed = Stage(mined.passing, "tests", "min_confidence", "min_lift")
    shown = Stage(mined.unpruned, "tests", "passed", "prune", "fdr")
    mined_tests = Stage(
        judging.mined_family, "patterns", "tests", "passed", "motif_library", "study", "fdr_family"
    )
    family = Stage(judging.whole_family, "mined_tests", "pinned")
    rules = Stage(
        mined.rules_table, "patterns", "tests", "shown", "family", "study", "motif_library", "fdr"
    )
    rule_motifs = Stage(mined.rule_motifs, "patterns", "tests", "shown")

    # For one rule, which is a `Rule` from `parse`
    parse = Query(parse_rule, "motif_library", "study")
    look_alikes = Query(library.look_alikes, "motif_library")
    scan_one = Query(locating.scan_one, "scanner", "given_sites", "site_p_value")
    sites_of = Query(locating.sites_of_motif, "index", "filtered", "motif_library", "scan_one")
    matcher = Bundle(Matcher, "sites_of", "window")
    evaluator = Bundle(typed.Evaluator, "matcher", "study", "test")
    measures = Query(judging.q_if_pinned, "evaluator", "mined_tests", "pinned")
    combined_effect = Query(typed.combined_effect, "evaluator")
    rule_genes = Query(typed.rule_genes, "evaluator", "names")
    rule_sites = Query(typed.rule_sites, "evaluator")
    gaps = Query(typed.gaps, "evaluator")
    search = Query(
        typed.search, "evaluator", "reach", "window_step", "min_support", "permutations", "seed"
    )
    search_evidence = Query(judging.search_evidence, "evaluator", "search")

    parsed = Stage(judging.parse_hypotheses, "motif_library", "study", "hypotheses")
    pinned = Stage(judging.measure_hypotheses, "evaluator", "parsed")
    hypotheses_table = Stage(
        judging.hypotheses_table,
        "pinned",
        "family",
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
        "mined_tests",
        "fdr",
        "as_in_paper",
    )

    def evaluate(self, text: str) -> pd.DataFrame:
        """Return the measures of a rule, with the q that it would have as a hypothesis."""
        return self.measures(self.parse(text))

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
        caution = " (exploratory, if you chose the window by looking)" if self.window else ""
        return mined.funnel(self.study, self.patterns, self.passed, self.rules) + caution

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
        thresholds = (self.min_confidence, self.min_lift)
        return mined.advice(self.windowed, self.patterns, self.tests, self.passed, *thresholds)

    @property
    def notices(self) -> list[str]:
        parts = (self.sequences, self.levels, self.motif_library, self.study)
        return [notice for part in parts if part for notice in part.notices] + [*self.scan_notices]

    def describe_inputs(self) -> list[str]:
        study, lines = self.study, [f"expression: {self.levels.size('cell type')}"]
        if self.sequences:
            lengths = self.sequences.lengths
            span = f"{lengths.min():,} to {lengths.max():,} bp"
            lines.append(f"promoters: {counted(len(lengths), 'sequence')} of {span}")
        if self.given_sites:
            lines.append(f"sites: {len(self.given_sites.sites.gene):,}")
        lines.append(f"motifs: {len(self.motif_library.ids):,}")
        if self.names:
            lines.append(
                f"gene names: for {study.genes.isin(self.names).sum():,} of the study's genes"
            )
        lines.append(f"hypotheses: {len(self.parsed):,}")
        sizes = counted(len(study.genes), "gene"), counted(len(study.mined), "cell type")
        return [*lines, "study: {} × {}".format(*sizes)]

    def extra_files(self) -> dict[str, str]:
        regions = self.site_regions
        return {} if regions is None else {"sites.bed": to_bed(regions)}
