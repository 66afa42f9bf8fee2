"""This module gives each column of the page's tables of rules its title and its tooltip."""

from ...analyses.motif_rules import tables

TITLES = {
    "rule": "Rule",
    "logos": "Motifs",
    "n_both": "Genes",
    "within_cell_support": "In group",
    "others_share": "Others",
    "chance_share": "Chance",
    "confidence": "Confidence",
    "lift": "Lift",
    "p_value": "p",
    "q_value": "q",
    "p_original": "p anywhere",
    "p_added": "p added",
    "p_order": "p order",
    "p_layout": "p layout",
    "p_search": "p search",
    "p_held_out": "Held-out p",
    "significant": "Significant",
    "n_similar": "Similar rules",
}
TIPS = {
    **tables.WINDOWS.columns,
    **tables.HYPOTHESES.columns,
    "rule": "Motifs, an arrow, and the cell type that they go with. & is “and”, > is “before”, and"
    " brackets hold a strand or a range in bp.",
    "logos": "The logo of each motif. A taller letter is more often found at that position.",
    "n_both": "The number of the group's genes that have the motifs. This is the support.",
    "within_cell_support": "The share of the group's genes that have the motifs.",
    "others_share": "The share of all other genes that have the motifs.",
    "chance_share": "The share of the group that would have them by chance, among similar genes.",
    "confidence": "Of all genes with the motifs, the share that are in the group.",
    "lift": "How many times commoner the motifs are in the group than in all genes.",
    "p_value": "The test of whether the group has the motifs more often than similar genes do.",
    "q_value": "The false discovery rate: p, corrected for all the rules that were tried.",
    "significant": "Whether the rule passes the FDR, and any range passes the test of its search.",
    "n_similar": "Further significant rules that say the same, mostly with look-alike motifs.",
    "similar": "The motifs of those further rules.",
}
