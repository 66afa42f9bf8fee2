"""The result tables of motif rules, and what their columns mean."""

from ..core.tables import Table
from ..rules.columns import rule_columns

_MEASURES = rule_columns("genes") | {
    "within_cell_support": "Of the genes that the cell type expresses, the share with the motifs.",
    "p_value": "The one-sided test of whether those genes have the motifs more often than others.",
    "q_value": "The false discovery rate over all the rules that were tested, shown or not.",
}
_P_ADDED = "For several motifs, the largest p of one of them among the genes that fit the rest."
_P_ORDER = "For an ordered rule, the p of its order among the genes with its motifs in any order."
_P_SEARCH = "How often shuffled labels give as good a window or gap, when the search is repeated."
_P_HELD_OUT = "The p, in one half of the genes, of the best window or gap in the other half."

RULES = Table(
    "rules",
    "The mined rules that pass the support, confidence and lift, with the smallest p first.",
    _MEASURES
    | {
        "p_added": _P_ADDED,
        "q_added": "The false discovery rate of `p_added`, over all rules with several motifs.",
        "p_order": _P_ORDER,
        "significant": "Whether `q_value` is within `fdr`.",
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
        "p_search": _P_SEARCH,
        "p_held_out": _P_HELD_OUT,
        "significant": "Whether `q_value`, and for a window or gap `p_search`, is within `fdr`.",
        "note": "The note that was pinned with the rule.",
    },
)
WINDOWS = Table(
    "windows",
    "The best window of each significant rule with one motif, and of each such hypothesis.",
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
SITES = Table(
    "sites_table",
    "Every site of a mined motif in the promoters of the study.",
    {
        "gene": "The gene whose promoter has the site.",
        "motif": "The motif, as rules name it.",
        "start": "The number of bases between the site and the start of translation.",
        "end": "The site's start plus its width.",
        "strand": "`+` on the gene's own strand, `-` on the other, and `.` if it is not known.",
        "p_value": "The chance that a random word scores as high as the site.",
    },
)
