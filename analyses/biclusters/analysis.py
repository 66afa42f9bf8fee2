"""This module declares the settings and result tables of SS-CoSBI (Teng and Tan 2012)."""

import param

from ...data.intervals.reader import gene_table_roles, interval_roles
from ...data.tables.roles import matrix_roles, signal_roles, variable_roles
from ..core.settings import Input, TrackInput
from ..core.track_analysis import TrackAnalysis
from . import tables as results
from .stages import BiclustersSnapshot


class Biclusters(TrackAnalysis[BiclustersSnapshot]):
    """Which marks rise and fall together, in the same shape, at which loci?

    Profiles are compared by their largest cross-correlation. A bicluster is a set of marks that
    are alike at each of its loci (`beta`), with loci that resemble each other too (`alpha`). Its
    size is tested against shuffles of each mark among loci of like depth, and its marks against
    any control track. The method is SS-CoSBI (Teng and Tan 2012), or without a `prior` plain
    CoSBI. It needs `loci` with `tracks` of two or more marks, or a ready `signal`.

    Examples
    --------
    In this simulated array of locus × mark × position, the first two marks share a peak at 40 of
    the 200 loci.

    >>> import numpy as np
    >>> from regulens import Biclusters
    >>> signal = np.random.default_rng(0).random((200, 3, 25))
    >>> signal[:40, :2, 10:15] += [2, 4, 6, 4, 2]
    >>> analysis = Biclusters(signal=signal, marks=["H3K27ac", "H3K4me1", "H3K36me3"])
    >>> analysis.biclusters[["bicluster", "n_loci", "significant"]]
             bicluster  n_loci  significant
    0  H3K27ac+H3K4me1      40         True
    """

    key = "biclusters"
    title = "Biclusters"
    _snapshot_type = BiclustersSnapshot

    biclusters = results.BICLUSTERS
    members = results.MEMBERS
    enrichment = results.ENRICHMENT
    value_tests = results.VALUE_TESTS
    value_correlations = results.VALUE_CORRELATIONS

    loci = Input(
        takes="regions",
        displaces=("signal", "labels", "values"),
        roles=interval_roles,
        label="Loci",
        doc="BED or peaks, such as enhancers.",
    )
    tracks = TrackInput(
        displaces=("signal",), label="Tracks", doc="A sample sheet, a list of files, or a glob."
    )
    signal = Input(
        displaces=("loci", "tracks", "extra_tracks"),
        roles=signal_roles,
        label="Signal",
        doc="A ready table or array, in place of loci and tracks.",
    )
    prior = Input(label="Prior", doc="Combinations seen by mass spectrometry, or a square matrix.")
    genes = Input(
        roles=gene_table_roles,
        label="Gene models",
        doc="For the nearest gene, and for `min_tss_distance`.",
    )
    chrom_sizes = Input(
        label="Chromosome sizes",
        doc="Where the chromosomes end. bigWig and BAM files say so themselves.",
    )
    labels = Input(
        label="Labels", doc="A table of locus and label, or a BED to overlap, for enrichment."
    )
    expression = Input(
        roles=matrix_roles, label="Expression", doc="A table of genes and their levels."
    )
    values = Input(
        roles=variable_roles,
        label="Locus values",
        doc="A table of loci and any values, such as methylation.",
    )
    extra_tracks = TrackInput(
        label="Tracks to compare",
        doc="Such as methylation. They are shown and tested, and not clustered on.",
    )
    compare_with = Input(
        label="Earlier result", doc="A `biclusters` table to compare coverage with."
    )

    alpha = param.Number(
        0.75,
        bounds=(0, 1),
        softbounds=(0.4, 1),
        step=0.005,
        label="Likeness of loci (α)",
        doc="Two loci are alike in a mark if its shapes there correlate at least this well.",
    )
    beta = param.Number(
        0.625,
        bounds=(0, 1),
        softbounds=(0.3, 1),
        step=0.005,
        label="Likeness of marks (β)",
        doc="Marks share a shape at a locus if each pair of them correlates better than this.",
    )
    min_loci = param.Integer(
        20,
        bounds=(2, None),
        softbounds=(2, 200),
        label="Fewest loci",
        doc="The fewest loci in a bicluster.",
    )
    min_marks = param.Integer(
        2,
        bounds=(2, 64),
        softbounds=(2, 8),
        label="Fewest marks",
        doc="The fewest marks in a bicluster.",
    )
    merge_overlap = param.Number(
        0.75,
        bounds=(0, 1),
        inclusive_bounds=(False, True),
        softbounds=(0.1, 1),
        step=0.01,
        label="Merge at an overlap of",
        doc="Biclusters that share this much of their loci × marks become one. 1 merges none.",
    )
    use_prior = param.Boolean(
        True,
        label="Favour known pairs of marks",
        doc="Uses the `prior`, which says which marks are seen on one histone tail (SS-CoSBI)."
        " Without it, this is plain CoSBI.",
    )
    coherence = param.Selector(
        objects=["any", "all"],
        label="Loci must be alike in",
        doc="Two loci of a bicluster are alike in at least one of its marks, or in all of them.",
    )

    marks = param.List([], item_type=str, label="Marks", doc="The marks to use. Empty means all.")
    conditions = param.List(
        [],
        item_type=str,
        label="Conditions",
        doc="The tracks to use. Empty means all but controls.",
    )
    anchor = param.Selector(
        objects=["summit", "tss"],
        label="Centre on",
        doc=(
            "A locus's summit or centre, or its 5' end. With `tss` and no `loci`, the genes'"
            " starts."
        ),
    )
    upstream = param.Integer(
        2500,
        bounds=(0, None),
        step=100,
        label="Upstream (bp)",
        doc="How far upstream of a locus's centre the signal is read.",
    )
    downstream = param.Integer(
        2500,
        bounds=(0, None),
        step=100,
        label="Downstream (bp)",
        doc="How far downstream of a locus's centre the signal is read.",
    )
    bin_size = param.Integer(
        None,
        bounds=(1, None),
        label="Bin (bp)",
        doc="Unset, it is 200, unless that does not fit a table.",
    )
    min_tss_distance = param.Integer(
        0,
        bounds=(0, None),
        step=500,
        label="Distance to a TSS (bp)",
        doc="Keeps loci at least this far.",
    )
    normalise = param.Selector(
        objects=["sigmoid", "none"],
        label="Normalise",
        doc="The sigmoid of Teng and Tan (2012), with the median and SD of each mark's non-zero"
        " bins.",
    )
    permutations = param.Integer(
        100,
        bounds=(0, 100_000),
        step=100,
        label="Shuffles",
        doc="How many shuffles `expected_loci` and `p_corrected` are estimated from.",
    )
    max_p = param.Number(
        0.05,
        bounds=(0, 1),
        step=0.01,
        label="Significant at",
        doc="The largest significant `p_corrected` and `p_control`.",
    )
    decoys = param.Integer(
        0,
        bounds=(0, 100_000),
        step=100,
        label="Decoy loci",
        doc="Loci whose positions are shuffled, for `enrichment`. They change no other result.",
    )
    label = param.String(
        None,
        allow_None=True,
        label="Label",
        doc="The label to test for. Unset, it is the first, or any overlap with a BED.",
    )
    expression_column = param.String(
        None, allow_None=True, label="Expression column", doc="Unset, the columns are averaged."
    )
    kept = param.Dict({}, label="Kept results", doc="The coverage of each set of marks, by a name.")
    kept_expression = param.Dict(
        {}, label="Kept expression", doc="The median expression near each set of marks in `kept`."
    )
