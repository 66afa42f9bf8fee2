"""This module declares the result tables of biclusters, and what their columns mean."""

from ..core.tables import Table

_BICLUSTER = "The bicluster's name, as in the table `biclusters`."
_WITH_CONTROL = "The column appears if there is a control."
_WITH_COORDINATES = "The column appears if the loci have coordinates."

BICLUSTERS = Table(
    "biclusters",
    "The sets of marks that share a shape at a set of loci, with the most loci first.",
    {
        "bicluster": "The bicluster's name, which is its marks joined by `+`. A repeated name ends"
        " in `#2`, `#3` and so on.",
        "marks": "The bicluster's marks, joined by commas.",
        "n_marks": "The number of marks in the bicluster.",
        "n_loci": "The number of loci in the bicluster.",
        "coverage": "The share of all loci that are in the bicluster.",
        "merged": "Whether it was merged from overlapping biclusters, and so is not strictly"
        " coherent.",
        "expected_loci": "The mean number of loci that these marks get when each mark is shuffled"
        " among loci of like depth. A merged bicluster has that of its largest part. It is missing"
        " if `permutations` is 0.",
        "p_corrected": "How often any set of marks in a shuffle is as far above its expected size."
        " A merged bicluster has that of its best part. It is missing if `permutations` is 0.",
        "control_share": "The share of two marks' covariance, over all loci, that the control alone"
        f" explains. It is the largest among the bicluster's pairs of marks. {_WITH_CONTROL}",
        "p_control": "The test of whether every pair of its marks agrees more than the control"
        f" explains, after Bonferroni's correction. {_WITH_CONTROL}",
        "significant": "Whether `p_corrected` and any `p_control` are within `max_p`. It is missing"
        " if `permutations` is 0.",
    },
)
MEMBERS = Table(
    "members",
    "The loci of each bicluster. A locus has a row for every bicluster that it is in.",
    {
        "bicluster": _BICLUSTER,
        "locus": "The locus's name, or `chrom:start-end` if the loci have no unique names. In an"
        " array, loci are numbered from 0.",
        "chrom": f"The locus's chromosome. {_WITH_COORDINATES}",
        "start": f"The locus's first base, counted from 0. {_WITH_COORDINATES}",
        "end": f"The position just past the locus's last base. {_WITH_COORDINATES}",
        "strand": f"The strand is `+`, `-`, or `.` if it is not known. {_WITH_COORDINATES}",
        "gene": "The gene whose TSS is nearest to the locus's anchor. The column appears with"
        " `genes`, if the loci have coordinates.",
    },
)
ENRICHMENT = Table(
    "enrichment",
    "Each bicluster's enrichment in the loci that have a label. It is empty without `labels` or"
    " `decoys`.",
    {
        "bicluster": _BICLUSTER,
        "n_loci": "The number of loci in the bicluster. Against decoys, it is the number that its"
        " marks get in a second search, among the real loci and the decoys together.",
        "label": "The label that is tested for. In the rows for `decoys`, it is `real`.",
        "n_label": "The number of the bicluster's loci that have the label.",
        "p_value": "The hypergeometric test of whether more of them have it than chance gives.",
        "q_value": "The false discovery rate of `p_value`, over this label's rows.",
    },
)
VALUE_TESTS = Table(
    "value_tests",
    "Each variable in each group of loci, tested against other loci. It is empty without"
    " `expression`, `values` or `extra_tracks`.",
    {
        "variable": "The variable is the nearest gene's expression, a column of `values`, or the"
        " mean of an extra track.",
        "group": "The group is a bicluster, which is compared with all other loci, or `with` and a"
        " mark: the loci of the biclusters with that mark, which are compared with the loci that"
        " are only in other biclusters.",
        "n_loci": "The number of the group's loci that have a value.",
        "low": "The 5th percentile of the group's values.",
        "q1": "The 25th percentile of the group's values.",
        "median": "The median of the group's values.",
        "q3": "The 75th percentile of the group's values.",
        "high": "The 95th percentile of the group's values.",
        "median_others": "The median among the loci that the group is compared with.",
        "p_value": "The two-sided Kolmogorov-Smirnov test of the group against those loci.",
        "p_corrected": "The p after Bonferroni's correction over this variable's groups.",
    },
)
VALUE_CORRELATIONS = Table(
    "value_correlations",
    "How each other variable goes with expression, over the biclusters. It is empty unless there is"
    " `expression`, and also `values` or `extra_tracks`.",
    {
        "variable": "The variable is a column of `values`, or the mean of an extra track.",
        "n_biclusters": "The number of biclusters with a median of both it and expression.",
        "r": "The Pearson correlation of those medians. It is missing with fewer than three"
        " biclusters, and it has no p because biclusters share loci.",
    },
)
