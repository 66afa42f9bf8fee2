"""This module declares the settings and tables of motif rules (Wan et al. 2013)."""

import param

from ...data.genes.groups import group_roles
from ...data.intervals.reader import gene_table_roles
from ...data.motifs.reader import MOTIFS_WITHOUT_FILE
from ...data.motifs.sites import MAX_DISTANCE
from ...data.sequences.peaks import peak_roles
from ..core.settings import SETS_OF_GENES, FilesInput, Input, InputAndTable, Rules
from ..rules import settings as shared
from ..rules.hypotheses import RuleAnalysis
from . import tables as results
from .adjustment import CONFOUNDERS
from .carriers import MAX_MOTIFS
from .grammar import GRAMMAR
from .inputs import GenesInput, MotifsInput, expression_table
from .stages import MotifRulesSnapshot

MAST_BACKGROUND = [0.274262, 0.22521, 0.22521, 0.274262]


class MotifRules(RuleAnalysis[MotifRulesSnapshot]):
    """Which motifs in a promoter, in which order and where, go with expression in a cell type?

    Give it `promoters`, `motifs` and `expression`, each as a path or as an object in memory. It
    finds the motifs' sites, counts the genes of each cell type that have each pattern of motifs,
    and tests which patterns are commoner there than in similar genes. Start with `findings`.

    Examples
    --------
    In these simulated promoters, most of the gut's genes have the word TGATAAGC.

    >>> import numpy as np, pandas as pd
    >>> from regulens import MotifRules
    >>> random = np.random.default_rng(0)
    >>> promoters = {f"g{i}": "".join(random.choice(list("ACGT"), 300)) for i in range(200)}
    >>> for i in range(30):
    ...     promoters[f"g{i}"] = promoters[f"g{i}"][8:] + "TGATAAGC"
    >>> expression = pd.DataFrame({"gut": [1] * 40 + [0] * 160}, index=list(promoters))
    >>> analysis = MotifRules(
    ...     promoters=promoters, motifs=["TGATAAGC", "CACGTG"], expression=expression
    ... )
    >>> analysis.findings[["rule", "n_both", "n_consequent"]]
                  rule  n_both  n_consequent
    0  TGATAAGC -> gut      30            40
    >>> analysis.pin("TGATAAGC[0:20] -> gut", note="Is it near the start?")
    >>> analysis.hypotheses[["rule", "note"]]
                        rule                   note
    0  TGATAAGC[0:20] -> gut  Is it near the start?
    """

    key = "motif_rules"
    title = "Motif rules"
    _snapshot_type = MotifRulesSnapshot
    _presets = {  # noqa: RUF012
        "as_in_paper": {
            "scoring": "mast",
            "background": MAST_BACKGROUND,
            "sequence_filter": True,
            "overlaps": "mast",
            "max_similarity": 0.6,
            "adjust_for": [],
            "grammar": [],
            "test": "chi_square",
            "fdr_family": "mined",
            "prune": "none",
        }
    }

    findings = results.FINDINGS
    rules = results.RULES
    windows = results.WINDOWS
    composition = results.COMPOSITION

    promoters = Input(
        displaces=("genome", "genes", "sites", "peaks", "background_peaks"),
        label="Promoters",
        doc="FASTA. Each sequence runs 5' to 3' up to the gene start.",
    )
    genome = Input(
        displaces=("promoters", "sites"),
        label="Genome",
        doc="FASTA or 2bit, to cut promoters or peaks from.",
    )
    genes = Input(
        displaces=("peaks", "background_peaks"),
        roles=gene_table_roles,
        label="Gene models",
        doc="GFF3, GTF, refGene or BED, for the `genome`.",
    )
    peaks = FilesInput(
        takes="regions",
        displaces=(
            "promoters",
            "genes",
            "sites",
            "expression",
            "groups",
            "background_genes",
            "extra_consequents",
            "gene_names",
        ),
        roles=peak_roles,
        label="Peaks",
        doc="FASTA files, or BED or narrowPeak files with a `genome`. Each file is a group.",
    )
    background_peaks = FilesInput(
        takes="regions",
        roles=peak_roles,
        label="Background peaks",
        doc="Peaks that are in no group. Without them, one file of intervals is compared with other"
        " places in the genome, and one of sequences with its shuffles.",
    )
    motifs = MotifsInput(
        not_a_path=MOTIFS_WITHOUT_FILE,
        label="Motifs",
        doc="A motif file, a JASPAR group such as `jaspar:nematodes`, or IUPAC consensus words.",
    )
    sites = InputAndTable(
        results.SITES,
        displaces=("genome", "genes", "peaks", "background_peaks"),
        label="Sites",
        doc="The `sites` table or FIMO's TSV, in place of promoters and motifs.",
    )
    expression = Input(
        displaces=("groups", "background_genes", "peaks", "background_peaks"),
        roles=expression_table,
        label="Expression",
        doc="A gene × cell type matrix, rows of gene and cell type, or AnnData (.h5ad).",
    )
    groups = GenesInput(
        takes=SETS_OF_GENES,
        displaces=("expression", "peaks", "background_peaks"),
        roles=group_roles,
        label="Groups",
        doc="Gene lists, a GMT, a table of markers, or one of differential expression.",
    )
    background_genes = GenesInput(
        takes="genes",
        label="Background genes",
        doc="The genes that `groups` are compared with, such as all that could be detected.",
    )
    gene_names = Input(label="Gene names", doc="A table of gene ids and the names to show.")
    extra_consequents = Input(
        takes=SETS_OF_GENES,
        label="Extra groups",
        doc="Sets of genes to mine as if they were cell types: `set:NAME`.",
    )

    min_support = shared.min_support(5, "genes")
    min_confidence = shared.min_confidence(0.0)
    min_lift = shared.min_lift(1.0)
    fdr = shared.fdr()
    window = param.Range(
        None,
        bounds=(0, MAX_DISTANCE),
        label="Promoter window (bp)",
        doc="Only sites this far from the gene start count, unless their motif has its own window.",
    )
    max_motifs = param.Integer(
        2,
        bounds=(1, MAX_MOTIFS),
        label="Different motifs in a rule",
        doc="No longer rule is sought.",
    )
    prune = param.Selector(
        objects=["longer", "none"],
        label="Rules with a needless part",
        doc="A rule is hidden (`longer`) or shown (`none`) if a motif or an order adds nothing.",
    )
    grammar = param.ListSelector(
        list(GRAMMAR),
        objects=list(GRAMMAR),
        label="Also look for",
        doc="The gap between two motifs, two or three copies of one, and a motif's strand.",
    )
    adjust_for = param.ListSelector(
        list(CONFOUNDERS),
        objects=list(CONFOUNDERS),
        label="Correct for",
        doc="Tests compare only genes that are alike in GC, length and breadth (the number of"
        " cell types that a gene is in), and count duplicates once. Empty gives the plain test.",
    )
    hypotheses = Rules(
        results.HYPOTHESES, label="Hypotheses", doc="Rules to evaluate, mined or not."
    )
    hypothesis_notes = shared.hypothesis_notes()

    cell_types = param.List(
        [],
        item_type=str,
        label="Cell types to search",
        doc="The cell types for which rules are sought. Empty means all.",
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
    group_by = param.String(
        None, label="Cell types are in", doc="For AnnData, the column of `obs` with the cell types."
    )
    min_cell_share = param.Number(
        0.1,
        bounds=(0, 1),
        step=0.01,
        label="Share of cells",
        doc="For AnnData, a cell type expresses a gene if at least this share of its cells do.",
    )
    min_log2_fold_change = param.Number(
        None,
        bounds=(0, None),
        softbounds=(0, 4),
        step=0.05,
        label="Log2 fold change above",
        doc="For a table of `groups`. If unset, 1 for differential expression and 0 for markers.",
    )
    max_adjusted_p = param.Number(
        0.05,
        bounds=(0, 1),
        softbounds=(0.001, 0.25),
        step=0.001,
        label="Adjusted p below",
        doc="For a table of `groups`, the cut-off on its adjusted p-values.",
    )
    promoter_length = param.Integer(
        None,
        bounds=(10, MAX_DISTANCE),
        label="Promoter length (bp)",
        doc="How much to cut from a genome (1,000 if unset), or to keep of longer promoters.",
    )
    peak_width = param.Integer(
        None,
        bounds=(20, 100_000),
        softbounds=(50, 1000),
        step=10,
        label="Peak width (bp)",
        doc="How much to keep around each centre. If unset, 500 of a genome, and all of FASTA.",
    )
    anchor = param.Selector(
        objects=["automatic", "translation", "transcription"],
        label="Promoters end at the start of",
        doc="Where a promoter that is cut from a genome ends. `automatic` takes the start codon,"
        " unless that often lies far from the start of transcription, as in vertebrates.",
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
        doc="One-sided Fisher, or the paper's chi-square, which is unadjusted and too bold.",
    )
    fdr_family = param.Selector(
        objects=["tested", "pooled", "mined"],
        label="Correct over the rules",
        doc="`tested` corrects over all rules of one kind, and `pooled` over all kinds together."
        " `mined`, the paper's way, counts only those that are listed, and passes chance rules.",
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
        label="As in Wan et al. 2013",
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
