"""This module declares the stages of motif rules that go from a study to its rules and findings.

Those that go from the inputs to the study are in `study_stages`.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ...data.errors import counted
from ..core.stages import Bundle, Query, Stage, Value
from ..rules.measures import min_count
from . import (
    corrections,
    findings,
    folding,
    grammar,
    judging,
    library,
    listing,
    locating,
    mining,
    typed,
)
from .carriers import WHOLE
from .matching import Matcher
from .rule import parse_rule
from .study import (
    Study,
    refuse_without_background,
)
from .study_stages import StudySnapshot


def _min_count(min_support: float, study: Study) -> int:
    return min_count(min_support, len(study.genes))


class MotifRulesSnapshot(StudySnapshot):
    """Holds the settings of a `MotifRules` at one moment, and the stages that follow from them."""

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

    def funnel(self, wait: bool) -> str:
        line = listing.funnel(
            self.mined, self.listed, self.rules, self.findings, self.study.size_text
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
