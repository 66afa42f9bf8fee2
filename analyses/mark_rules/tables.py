"""This module declares the result tables of mark rules, and what their columns mean."""

from ..core.tables import Table
from ..rules.columns import rule_columns

_MEASURES = rule_columns("transactions") | {
    "p_value": "The two-sided Fisher test among the transactions. Combinations overlap, so among"
    " them it only ranks the rules.",
    "genes": "The number of genes in all, with each family of copies counted once. Rules from"
    " combinations count only the genes that have an expression profile.",
    "genes_antecedent": "The number of genes that fit the left side.",
    "genes_consequent": "The number of genes that fit the right side.",
    "genes_both": "The number of genes that fit both sides.",
    "genes_confidence": "Of the genes that fit the left side, the share that fit the right.",
    "genes_lift": "The lift among the genes themselves. Chance gives 1.",
    "p_genes": "The one-sided Fisher test of whether the two sides go together among the genes.",
    "q_genes": "The false discovery rate of `p_genes`, over every left side with enough genes and"
    " every state of another mark.",
    "holds_in_genes": "Whether the rule holds among the genes: `q_genes` is within `fdr`, and"
    " `genes_lift` is above 1.",
    "q_coexpressed": "The false discovery rate of the test that the genes which fit both sides are"
    " more co-expressed than random genes which fit either side. It is missing if the genes are the"
    " transactions, if `permutations` is 0, or if the rule's states are no combination.",
    "coexpressed": "Whether the rule is special to co-expressed genes: `q_coexpressed` is within"
    " `fdr`. It is missing where that is.",
    "p_corrected": "How often the best rule of a permutation has as small a `p_value`, which is the"
    " paper's correction and decides nothing. It is missing if the genes are the transactions, if"
    " `permutations` is 0, or if the support is below both 5 and `min_support`.",
    "significant": "Whether `holds_in_genes` is true. A rule from combinations needs `coexpressed`"
    " too, and this is missing where `coexpressed` is.",
}

RULES = Table(
    "rules",
    "The mined rules that pass the support, confidence and lift and are not pruned, with the"
    " smallest p first. A transaction is a combination of states that passed the tests of"
    ' coherence and binding, or with `transactions="genes"` a gene.',
    _MEASURES,
)
HYPOTHESES = Table(
    "hypotheses_table",
    "The measures of the rules that were pinned, whether or not they were mined. Add one with"
    " `pin`, or set them all by assigning a list of texts.",
    _MEASURES
    | {"note": "The note that was pinned with the rule. The column appears once any rule has one."},
)
COMBINATIONS = Table(
    "combinations",
    "Every set of states that at least `min_genes` genes have, with the most coherent first. It is"
    " empty if the genes are the transactions.",
    {
        "combination": "The states, joined by `&`.",
        "n_states": "The number of states in the combination.",
        "n_genes": "The number of genes that have all of the states and an expression profile.",
        "ec": "The expression coherence, which is the mean Pearson correlation over all pairs of"
        " those genes.",
        "kind": "A combination below the threshold on `ec` is `incoherent`. Any other is `N1` if no"
        " factor is bound to it, `N2` if only modifiers are, `bound` if another factor is, and"
        " `coherent` without `binding`. Those that are `N1`, `N2` or `coherent` are the"
        " transactions.",
        "top_factor": "The factor with the smallest p of binding. It is empty without `binding`.",
        "p_binding": "The one-sided test of whether that factor binds these genes more than it"
        " binds all genes, before Bonferroni's correction. It is missing without `binding`.",
    },
)
