"""Motif rules (Wan, Barrett, Ruiz and Ryder 2013): the settings, and the stages that follow."""

from dataclasses import replace

import numpy as np
import pandas as pd
import param

from ...data.errors import counted
from ...data.export.text import to_bed
from ...data.genes.names import read_gene_names, with_names
from ...data.motifs.reader import MOTIFS_WITHOUT_FILE
from ...data.motifs.sites import MAX_DISTANCE, read_sites
from ...data.sequences.fasta import Promoters
from ...data.source import Source
from ...data.tables.expression import read_expression
from ...data.tables.matrices import Matrix
from ..core.analysis import Analysis, required
from ..core.settings import SETS_OF_GENES, Input, InputAndTable, RulesAndTable
from ..core.stages import Query, Stage
from ..core.work import child_generator
from ..rules import settings as shared
from . import judging, library, locating, mined, typed
from .matching import Matcher
from .mining import MAX_MOTIFS, mine
from .rule import parse_rule
from .site_index import within
from .study import Study, build_study, filter_by_e_value, pick_consequents, with_sets

MAST_BACKGROUND = [0.274262, 0.22521, 0.22521, 0.274262]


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


class MotifRules(Analysis):
    """Which motifs in a promoter, in which order and where, go with expression in a cell type?"""

    key = "motif_rules"
    title = "Motif rules"
    tables = ("rules", "hypotheses", "windows", "sites")
    shuffled = "expression among the genes"
    offers = {"cell_types": lambda own: own.levels.values}  # noqa: RUF012
    presets = {  # noqa: RUF012
        "as_in_paper": {
            "scoring": "mast",
            "background": MAST_BACKGROUND,
            "sequence_filter": True,
            "overlaps": "mast",
            "max_similarity": 0.6,
            "test": "chi_square",
            "fdr_family": "mined",
            "prune": "none",
        }
    }

    promoters = Input(
        displaces=("genome", "genes", "sites"),
        label="Promoters",
        doc="FASTA. Each sequence runs 5' to 3' up to the SoT.",
    )
    genome = Input(
        displaces=("promoters", "sites"),
        label="Genome",
        doc="FASTA to cut promoters from, in place of `promoters`.",
    )
    genes = Input(label="Gene models", doc="GFF3, GTF, refGene or BED, for the `genome`.")
    motifs = Input(
        not_a_path=MOTIFS_WITHOUT_FILE,
        label="Motifs",
        doc="A motif file, a JASPAR group such as `jaspar:nematodes`, or IUPAC consensus words.",
    )
    sites = InputAndTable(
        displaces=("genome", "genes"),
        label="Sites",
        doc="The `sites` table or FIMO's TSV, in place of promoters and motifs.",
    )
    expression = Input(
        label="Expression", doc="A gene × cell type matrix, or rows of gene and cell type."
    )
    gene_names = Input(label="Gene names", doc="A table of gene ids and the names to show.")
    extra_consequents = Input(
        takes=SETS_OF_GENES,
        label="Extra consequents",
        doc="Sets of genes to mine as if they were cell types: `set:NAME`.",
    )

    min_support = shared.min_support(5, "genes")
    min_confidence = shared.min_confidence(0.2)
    min_lift = shared.min_lift(1.0)
    fdr = shared.fdr()
    window = param.Range(
        None,
        bounds=(0, MAX_DISTANCE),
        label="SoT window (bp)",
        doc="Only sites this far from the SoT count, unless their motif has its own window.",
    )
    max_motifs = param.Integer(
        2, bounds=(1, MAX_MOTIFS), label="Motifs in a rule", doc="The most motifs in a mined rule."
    )
    prune = param.Selector(
        objects=["longer", "none"],
        label="Hide rules",
        doc="`longer` hides a rule with a motif that adds nothing to the others; `none` shows all.",
    )
    hypotheses = RulesAndTable(label="Hypotheses", doc="Rules to evaluate, mined or not.")
    hypothesis_notes = param.Dict({}, label="Notes", doc="A note for each hypothesis, by its text.")

    cell_types = param.List(
        [], item_type=str, label="Cell types", doc="The consequents to mine. Empty means all."
    )
    max_cell_types = param.Integer(
        None,
        bounds=(1, None),
        label="Most cell types for a gene",
        doc="Keeps the genes expressed in 1 to this many of all the table's cell types.",
    )
    min_expression = param.Number(
        0.0, label="Expressed above", doc="A gene is expressed where its value is above this."
    )
    promoter_length = param.Integer(
        None,
        bounds=(10, MAX_DISTANCE),
        label="Promoter length (bp)",
        doc="How much to cut from a genome (1,000 if unset), or to keep of longer promoters.",
    )
    anchor = param.Selector(
        objects=["translation", "transcription"],
        label="Promoters end at the start of",
        doc="Where a promoter that is cut from a genome ends.",
    )

    site_p_value = param.Number(
        1e-4,
        bounds=(0, 0.05),
        inclusive_bounds=(False, True),
        step=1e-4,
        label="Site p below",
        doc="A scanned site's score must be rarer than this in random sequence.",
    )
    pseudocount = param.Number(
        0.1, bounds=(0, None), label="Pseudocount", doc="Added to each position of a count matrix."
    )
    background = param.List(
        [],
        item_type=(int, float),
        label="Background (A, C, G, T)",
        doc="Base frequencies of random sequence. Empty means the promoters' own.",
    )
    test = param.Selector(
        objects=["fisher", "chi_square"],
        label="Test",
        doc="One-sided Fisher, or the paper's chi-square, which is too bold at small counts.",
    )
    fdr_family = param.Selector(
        objects=["tested", "mined"],
        label="Correct over the rules",
        doc="`tested` is all with enough genes. `mined`, the paper's way, passes chance rules.",
    )
    window_step = param.Integer(
        10,
        bounds=(1, None),
        label="Window grid (bp)",
        doc="The step of the window search. It widens so that there are at most 100 steps.",
    )
    permutations = param.Integer(
        1000, bounds=(20, 100_000), step=100, label="Shuffles", doc="Shuffles behind `p_search`."
    )

    as_in_paper = param.Boolean(
        False,
        label="As in the paper",
        doc="Sets the paper's preprocessing and statistics, and trusts a window's plain p.",
    )
    scoring = param.Selector(
        objects=["exact", "mast"],
        label="Scores",
        doc="`mast` scales each matrix, the file's own log-odds if it has them, to 0–100.",
    )
    sequence_filter = param.Boolean(
        False, label="MAST's sequence filter", doc="Keeps only promoters within `max_e_value`."
    )
    max_e_value = param.Number(
        10.0,
        bounds=(0, None),
        inclusive_bounds=(False, True),
        label="Largest E-value",
        doc="A promoter's p over all motifs, times the number of promoters.",
    )
    overlaps = param.Selector(
        objects=["keep", "mast"],
        label="Overlapping sites",
        doc="`mast` lets a site replace those it overlaps only if its p is below their product.",
    )
    max_similarity = param.Number(
        1.0,
        bounds=(0, 1),
        step=0.05,
        label="Drop motifs more alike than",
        doc="A motif more like an earlier one than this is not mined. 1 drops none.",
    )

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
    matcher = Stage(Matcher, "sites_of", "window")
    evaluator = Stage(typed.Evaluator, "matcher", "study", "test")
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
        *("pinned", "family", "search_evidence", "hypothesis_notes", "hypotheses", "parsed"),
        *("fdr", "as_in_paper"),
    )
    windows = Stage(
        judging.windows_table,
        *("rules", "pinned", "parse", "evaluator", "search", "mined_tests", "fdr", "as_in_paper"),
    )

    def evaluate(self, text: str) -> pd.DataFrame:
        """The measures of a rule, with the q that it would have as a hypothesis."""
        return self.measures(self.parse(text))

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

    @property
    def funnel(self) -> str:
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

    def check(self) -> list[str]:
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

    def files(self) -> dict[str, str]:
        regions = self.site_regions
        return super().files() | ({} if regions is None else {"sites.bed": to_bed(regions)})
