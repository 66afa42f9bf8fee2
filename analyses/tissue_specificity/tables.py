"""This module declares the result tables of tissue specificity, and what their columns mean."""

from ..core.tables import Table

_PROMOTER_CLASS = (
    "`cpg` if the promoter has a CpG island, `non_cpg` if not, and `all` without `cpg_islands`."
)
_FEATURES = "The kind of features: `promoter`, `body`, `control`, or `table` for a feature table."
_MEASURES = {
    "sensitivity": "Of the specific genes, the share that are called specific.",
    "ppv": "Of the genes that are called specific, the share that are so, or 0 if none is called.",
    "f_score": "The harmonic mean of the sensitivity and the PPV.",
    "auc": "The chance that a specific gene scores above a housekeeping one, with ties as a half.",
}
_GENE_COLUMNS = {
    "gene": "The gene's id.",
    "name": "The gene's symbol, or its id if no symbol is known.",
    "promoter_class": _PROMOTER_CLASS,
}
_ENTROPY = "The entropy H of the gene's expression over the tissues, in bits. Low is specific."
_CALL_COLUMNS = {
    "predicted": "Whether the score reaches `threshold`, and is not `withheld`.",
    "withheld": "Why a gene whose score reaches `threshold` is not predicted: `not expressed`, if"
    " it has no label and is below `min_expression`; `no signal` in the model's marks; `out of"
    " range`, if its signal is far from every training gene's; `looks silent`, if its expression"
    " is unknown and its marks are more like a silent gene's than a specific one's; or `as high"
    " elsewhere`, if the atlas does not have it twice as high here as in the other tissues.",
}


def _percentile_columns(quantity: str) -> dict[str, str]:
    return {
        "low": f"The 5th percentile of {quantity}.",
        "q1": f"The first quartile of {quantity}.",
        "median": f"The median of {quantity}.",
        "q3": f"The third quartile of {quantity}.",
        "high": f"The 95th percentile of {quantity}.",
    }


PERFORMANCE = Table(
    "performance",
    "How well each kind of features tells specific from housekeeping genes, in each promoter"
    " class. The measures are means over the replicates of cross-validation on balanced samples."
    " With a saved `model`, they are that model's, on the same samples.",
    {
        "promoter_class": _PROMOTER_CLASS,
        "features": f"{_FEATURES} With an atlas, `expression` is a model of the level alone,"
        " and with `body`, `length` is one of the lengths of the gene and its first parts.",
        "n_specific": "The number of specific genes in the class, before it is balanced.",
        "n_housekeeping": "The number of housekeeping genes in the class, before it is balanced.",
        "replicates": "The number of cross-validations, each on a new balanced sample.",
        **_MEASURES,
        "sensitivity_sd": "The SD of the sensitivity over the replicates, if there are several.",
        "ppv_sd": "The SD of the PPV over the replicates, if there are several.",
        "f_score_sd": "The SD of the F-score over the replicates, if there are several.",
        "auc_sd": "The SD of the AUC over the replicates, if there are several.",
        "p_baseline": "The one-sided p, paired by gene, that the AUC is above the control's. For"
        " `body`, it must be above that of `length` too, and this is the larger p.",
        "model": "Whether the scores are `cross-validated`, or those of the `saved` model.",
    },
)
IMPORTANCE = Table(
    "importance",
    "How much the cross-validated models, or a saved `model`, use each feature. Within each"
    " promoter class and kind of features, those that are most often the first stump come first.",
    {
        "promoter_class": _PROMOTER_CLASS,
        "features": _FEATURES,
        "mark": "The mark that the feature measures.",
        "position": "The nucleosome, the part of the gene, or what follows the colon in the name"
        " of a feature table's column.",
        "n_top": "The number of models, one for each fold of each replicate, whose first stump is"
        " on this feature.",
        "gain": "The feature's share of the improvement that all stumps of those models bring."
        " For a saved model, it is the share of the heights of the stumps' steps.",
    },
)
PREDICTIONS = Table(
    "predictions",
    "Every gene's score on the first kind of `features`, or from a saved `model`. The predicted"
    " genes come first, and then the higher scores.",
    {
        **_GENE_COLUMNS,
        "expression": "The gene's level in `tissue`, if the atlas has the gene.",
        "entropy": _ENTROPY,
        "q": "The entropy less log2 of `tissue`'s share of the expression. Low is specific to it.",
        "fold": "The gene's level in `tissue`, over its mean in the atlas's other tissues.",
        "label": "`specific` or `housekeeping` for a labelled gene, and empty for any other.",
        "score": "The model's probability that the gene is specific, if its class has a model."
        " Unless the model is a saved one, a labelled gene has its mean from the folds that left"
        " it out.",
        **_CALL_COLUMNS,
    },
)
MARK_SETS = Table(
    "mark_sets",
    "The split of the marks that `mark_set` picks from, by PCA of their means within 2 kb of the"
    " genes' starts. It is empty for a feature table.",
    {
        "mark": "The mark, as the tracks name it.",
        "variance": "The mark's variance in the first four principal components, as a share of the"
        " whole variance of all marks.",
        "set": "`I` for the five eighths of the marks with the most `variance`, and `II` for the"
        " rest.",
    },
)
ABLATION = Table(
    "ablation",
    "The performance, in 8 replicates, with all marks, without each of up to 40 marks with the most"
    " gain, and without the strongest 2 to 6 together. It is empty with a saved `model`.",
    {
        "promoter_class": _PROMOTER_CLASS,
        "features": _FEATURES,
        "dropped": "The marks that are left out, joined by commas. It is empty for the full model.",
        "n_dropped": "The number of marks that are left out.",
        "f_score": _MEASURES["f_score"],
        "auc": _MEASURES["auc"],
    },
)
ENTROPY_CONTRAST = Table(
    "entropy_contrast",
    "Among the expressed genes with no label, the entropy of the best scored against that of the"
    " most expressed. It shows whether the model finds specificity or only a high level.",
    {
        "group": "`predicted` for the best scored genes, and `highly expressed` for the others.",
        "n_genes": "The size of each group: as many genes as are predicted, but at most a quarter"
        " of the expressed genes with no label, and at most 1,000.",
        **_percentile_columns("the group's entropies, in bits"),
        "p_value": "How often a model of shuffled labels has best genes of as low a mean entropy,"
        " in 199 shuffles among genes of similar expression. It is blank for a saved `model`.",
    },
)
CORRELATIONS = Table(
    "correlations",
    "How alike two marks' profiles are, over the positions of the first kind of `features`, in"
    " each group of genes (the paper's Table 2). A pair needs three positions in common.",
    {
        "promoter_class": _PROMOTER_CLASS,
        "group": "`specific`, `housekeeping`, or `highly expressed`, which is the most expressed of"
        " the genes that are not specific, as many as are.",
        "mark": "The first mark of the pair.",
        "other_mark": "The second mark of the pair.",
        "n_genes": "The number of the group's genes in which neither profile is flat.",
        "r": "The median over those genes of Pearson's r between the two profiles.",
    },
)
BODY_CONTRAST = Table(
    "body_contrast",
    "Each track's mean signal along specific and along housekeeping genes (the paper's Figure 3A),"
    " with two rows for each comparison.",
    {
        "track": "The mark, from `tracks` or `extra_tracks`, with its replicates averaged.",
        "part": "`exons`, `introns` or the whole `gene`, over which the signal is averaged.",
        "length": "`all` of the labelled genes, or their `short`, `medium` or `long` third.",
        "group": "`specific` or `housekeeping`, by the genes' label.",
        "n_genes": "The number of the group's genes of this length that have this part, and"
        " that are `matched` if any are.",
        **_percentile_columns("those genes' mean signals"),
        "p_value": "The two-sided rank-sum p between the specific and the housekeeping genes.",
        "q_value": "The false discovery rate over all the comparisons in this table.",
        "matched": "Whether the genes are paired by their expression, which needs an `atlas`.",
    },
)
TRANSFER = Table(
    "transfer",
    "Each gene's score when the model is applied to `transfer_tracks` or `transfer_genes`, with the"
    " predicted genes first. It is empty if neither is set.",
    {
        **_GENE_COLUMNS,
        "expression": "The gene's level in `transfer_tissue`, if that is set and the atlas has it.",
        "entropy": f"{_ENTROPY} It needs `transfer_tissue`.",
        "q": "The entropy less log2 of `transfer_tissue`'s share of the expression.",
        "fold": "The gene's level in `transfer_tissue`, over its mean in the other tissues.",
        "label": "`specific` or `housekeeping` in `transfer_tissue`, and otherwise empty.",
        "score": "The probability that the gene is specific, from a model of the marks that both"
        " sets of tracks have, or from a saved `model`.",
        **_CALL_COLUMNS,
        "in_training": "Whether the gene's promoter or body overlaps a training gene's, in the"
        " same tracks. Such a gene does not count in `transfer_performance`.",
    },
)
TRANSFER_PERFORMANCE = Table(
    "transfer_performance",
    "How well a model of each kind of features does on the genes that `transfer_tissue` labels (the"
    " paper's Table 3). The `control` row is the baseline, and the classes are not balanced.",
    {
        "promoter_class": _PROMOTER_CLASS,
        "features": "The kind of features: `promoter`, `body` or `control`.",
        "n_specific": "The number of specific genes that are scored and not `in_training`.",
        "n_housekeeping": "The number of housekeeping genes that are scored and not `in_training`.",
        **_MEASURES,
    },
)
