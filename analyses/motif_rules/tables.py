"""This module declares the result tables of motif rules, and says what their columns mean."""

from ..core.tables import Table
from ..rules.columns import rule_columns

_MEASURES = rule_columns("genes") | {
    "within_cell_support": "Of the cell type's genes, the share with the motifs.",
    "n_expected": "The `n_both` that chance gives among genes that are alike in `adjust_for`.",
    "p_value": "The one-sided test of whether those genes have the motifs more often than similar"
    " genes do. It stops at 1e-300.",
    "q_value": "The false discovery rate over all tested rules of this kind, shown or not.",
    "log10_p": "The logarithm of the p, which tells the strongest rules apart.",
    "p_unadjusted": "The p of the plain 2×2 table, with nothing held equal.",
}
_P_ADDED = "For several motifs, the largest p of one of them among the genes that fit the rest."
_P_ORDER = "For an ordered rule, the p of its order among the genes with its motifs in any order."
_P_LAYOUT = "The p of a rule's gap or strand, among the genes with its motifs in any layout."
_P_SEARCH = "How often shuffled labels give as good a window or gap, when the search is repeated."
_P_HELD_OUT = "The p, in one half of the genes, of the best window or gap in the other half."

_MINED = _MEASURES | {
    "p_added": _P_ADDED,
    "q_added": "The false discovery rate of `p_added`.",
    "p_order": _P_ORDER,
    "q_order": "The false discovery rate of `p_order`.",
    "p_layout": _P_LAYOUT,
    "q_layout": "The false discovery rate of `p_layout`, over all the gaps or strands searched.",
    "significant": "Whether `q_value` is within `fdr`.",
}
_READS_AS = "The left side, with each motif named by the strongest of those that resemble it."

FINDINGS = Table(
    "findings",
    "The distinct significant results, each as its best rule, with the smallest p first.",
    _MINED
    | {
        "reads_as": _READS_AS,
        "p_given": "The p among genes that are also alike in the cell type's stronger findings.",
        "n_similar": "The number of other significant rules that are folded under this one.",
        "similar": "The left sides of the five strongest of those rules.",
    },
)
RULES = Table(
    "rules",
    "The mined rules that pass the support, confidence and lift, with the smallest p first.",
    _MINED
    | {
        "finding": "For a significant rule, the best rule of the finding that it belongs to.",
        "reads_as": _READS_AS,
    },
)
HYPOTHESES = Table(
    "hypotheses_table",
    "The measures of the rules that were pinned, whether or not they were mined. Add one with"
    " `pin`, or set them all by assigning a list of texts.",
    _MEASURES
    | {
        "p_added": _P_ADDED,
        "p_order": _P_ORDER,
        "p_layout": _P_LAYOUT,
        "p_search": _P_SEARCH,
        "p_held_out": _P_HELD_OUT,
        "significant": "Whether `q_value`, and for a window or gap `p_search`, is within `fdr`.",
        "note": "The note that was pinned with the rule.",
    },
)
WINDOWS = Table(
    "windows",
    "The best window of each finding's best single motif, and of each hypothesis with one motif.",
    _MEASURES
    | {
        "original": "The rule without the window.",
        "p_original": "The p of the rule without the window.",
        "window_start": "The window's nearer end, in bases from the start of translation.",
        "window_end": "The window's farther end, which belongs to the window.",
        "p_search": _P_SEARCH,
        "q_search": "The false discovery rate of `p_search`, over this table's rows.",
        "p_held_out": _P_HELD_OUT,
        "significant": "Whether both `q_value` and `q_search` are within `fdr`.",
    },
)
COMPOSITION = Table(
    "composition_table",
    "How the genes of each cell type differ from the others in what the tests hold equal.",
    {
        "consequent": "The cell type.",
        "n_consequent": "The number of its genes.",
        "gc": "The mean share of G and C in their promoters.",
        "gc_background": "The same for all other genes.",
        "length": "The mean number of bases in their promoters, without unknown ones.",
        "length_background": "The same for all other genes.",
        "breadth": "The mean number of cell types that they are in, if that is held equal.",
        "breadth_background": "The same for all other genes.",
    },
)
SITES = Table(
    "sites_table",
    "Every site of a mined motif in the promoters of the study.",
    {
        "gene": "The gene whose promoter has the site, or the peak.",
        "motif": "The motif, as rules name it.",
        "start": "The number of bases between the site and the start of translation. In a peak,"
        " where the site begins, in bases to the right of the centre.",
        "end": "The site's start plus its width.",
        "strand": "`+` on the gene's own strand, `-` on the other, and `.` if it is not known.",
        "p_value": "The chance that a random word scores as high as the site.",
        "distance": "In a peak, how far the site's middle is from the centre, as windows go.",
    },
)
