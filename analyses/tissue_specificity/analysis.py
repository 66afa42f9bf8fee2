"""This module declares the settings and tables of tissue specificity (Zhang and Zhang 2011)."""

import param

from ...data.intervals.reader import gene_table_roles, interval_roles
from ...data.tables.roles import matrix_roles, read_roles
from ..core.settings import FilesInput, Input, TrackInput
from ..core.track_analysis import TrackAnalysis
from . import tables as results
from .features import KINDS
from .stages import TissueSpecificitySnapshot


def _list_setting(label: str, doc: str, default: tuple[str, ...] = ()) -> param.List:
    return param.List(list(default), item_type=str, label=label, doc=doc)


class TissueSpecificity(TrackAnalysis[TissueSpecificitySnapshot]):
    """Do a gene's histone marks tell whether it is specific to the tissue?

    Genes are labelled specific or housekeeping by the entropy of their expression over an atlas's
    tissues. Boosted stumps learn to tell the two apart from the marks around each gene's start,
    and are scored by repeated, balanced cross-validation. It needs `tracks`, `genes`, and an
    `atlas` with its `tissue`. Two lists of genes can stand in for the atlas, and a `feature_table`
    for the tracks and gene models.

    Examples
    --------
    These features are simulated, with more H3K79me2 planted in the first 50 of 100 genes.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from regulens import TissueSpecificity
    >>> genes = [f"gene{number}" for number in range(100)]
    >>> levels = np.random.default_rng(0).normal(10, 1, size=(100, 3))
    >>> features = pd.DataFrame(levels, index=genes, columns=["H3K4me3", "H3K79me2", "H3K9me3"])
    >>> features.loc[genes[:50], "H3K79me2"] += 3
    >>> analysis = TissueSpecificity(
    ...     feature_table=features,
    ...     specific_genes=genes[:50],
    ...     housekeeping_genes=genes[50:],
    ...     replicates=4,
    ... )
    >>> print(analysis.performance["auc"].item() > 0.9)
    True
    >>> analysis.importance[["mark", "n_top"]].head(1)
           mark  n_top
    0  H3K79me2     20
    """

    key = "tissue_specificity"
    title = "Tissue specificity"
    _snapshot_type = TissueSpecificitySnapshot

    performance = results.PERFORMANCE
    importance = results.IMPORTANCE
    predictions = results.PREDICTIONS
    mark_sets = results.MARK_SETS
    ablation = results.ABLATION
    entropy_contrast = results.ENTROPY_CONTRAST
    correlations = results.CORRELATIONS
    body_contrast = results.BODY_CONTRAST
    transfer = results.TRANSFER
    transfer_performance = results.TRANSFER_PERFORMANCE

    tracks = TrackInput(
        displaces=("feature_table",),
        label="Tracks",
        doc="A sample sheet, a list of files, or a glob.",
    )
    genes = Input(
        roles=gene_table_roles,
        label="Gene models",
        doc="GFF3, GTF, refGene or BED12. A gene's longest transcript is used.",
    )
    atlas = Input(
        roles=read_roles, label="Atlas", doc="A gene × tissue table of expression, not in logs."
    )
    cpg_islands = FilesInput(
        roles=interval_roles,
        label="CpG islands",
        doc="BED. Without it, all promoters are one class.",
    )
    feature_table = Input(
        displaces=("tracks",),
        roles=matrix_roles,
        label="Feature table",
        doc="A ready gene × feature table, in place of tracks.",
    )
    specific_genes = Input(
        takes="genes", label="Specific genes", doc="A list, in place of those from the atlas."
    )
    housekeeping_genes = Input(
        label="Housekeeping genes", doc="A list, in place of those from the atlas."
    )
    chrom_sizes = Input(
        label="Chromosome sizes",
        doc="Where the chromosomes end. bigWig and BAM files say so themselves.",
    )
    extra_tracks = TrackInput(
        label="Tracks to compare", doc="Such as CAGE. They are compared, and not used to predict."
    )
    transfer_tracks = TrackInput(
        label="Other cell type's tracks", doc="The model is applied to these."
    )
    transfer_genes = Input(
        roles=gene_table_roles,
        label="Other genes",
        doc="The model is applied to these, such as miRNA promoters.",
    )
    model = Input(
        label="Saved model", doc="A `models.json` to apply, in place of one trained here."
    )

    tissue = param.String(
        None, allow_None=True, label="Tissue", doc="The atlas's column for these tracks."
    )
    min_expression = param.Number(
        1.0,
        bounds=(0, None),
        softbounds=(0, 30),
        step=0.5,
        label="Minimum expression",
        doc="A gene below this level in the tissue, in the atlas's units, is neither used for"
        " training nor predicted.",
    )
    n_specific = param.Integer(
        450,
        bounds=(1, None),
        softbounds=(20, 1500),
        step=10,
        label="Specific genes",
        doc="How many genes to train on as specific. They have the lowest Q, which is low for a"
        " gene that is expressed in few tissues and most of all in this one.",
    )
    n_housekeeping = param.Integer(
        630,
        bounds=(1, None),
        softbounds=(20, 1500),
        step=10,
        label="Housekeeping genes",
        doc="How many genes to train on as housekeeping. They have the highest entropy, which"
        " means the most even expression over the tissues.",
    )
    max_q = param.Number(
        None, bounds=(0, None), label="Largest Q (bits)", doc="A cut-off in place of `n_specific`."
    )
    min_entropy = param.Number(
        None,
        bounds=(0, None),
        label="Least entropy (bits)",
        doc="A cut-off in place of `n_housekeeping`.",
    )
    match_expression = param.Boolean(
        False,
        label="Match expression levels",
        doc="Compare specific and housekeeping genes of equal expression, so that the model cannot"
        " tell them apart by their level.",
    )
    threshold = param.Number(
        0.5,
        bounds=(0, 1),
        step=0.01,
        label="Score cut-off",
        doc="A gene with at least this score, from 0 to 1, is predicted to be specific.",
    )

    features = _list_setting(
        "Where marks are measured",
        "Any of `promoter`, `body` and `control`. The first gives the predictions.",
        KINDS,
    )
    marks = _list_setting("Marks", "The marks to use. Empty means all.")
    exclude = _list_setting("Leave out marks", "Marks to leave out, to see the score without them.")
    mark_set = param.Selector(
        objects=["all", "I", "II"],
        label="Use only a set of marks",
        doc="Zhang and Zhang 2011 split the marks by PCA. Set I varies most between genes, and"
        " set II least.",
    )
    conditions = _list_setting("Conditions", "The tracks to use. Empty means all but controls.")
    transfer_conditions = _list_setting(
        "Other conditions", "The transfer tracks to use. Empty means all but controls."
    )
    transfer_tissue = param.String(
        None,
        allow_None=True,
        label="Other tissue",
        doc="The atlas's column that labels the transfer's genes.",
    )

    rounds = param.Integer(
        100,
        bounds=(0, 5000),
        step=10,
        label="Rounds",
        doc="How many yes-or-no questions (stumps) a model asks. With 0, an inner cross-validation"
        " chooses.",
    )
    shrinkage = param.Number(
        0.1,
        bounds=(0, 1),
        inclusive_bounds=(False, True),
        step=0.05,
        label="Shrinkage",
        doc="The share of each stump's step that is taken.",
    )
    folds = param.Integer(
        5,
        bounds=(2, 20),
        label="Folds",
        doc="The genes are split into this many parts, and each is left out of training once.",
    )
    replicates = param.Integer(
        100,
        bounds=(1, 10_000),
        step=10,
        label="Replicates",
        doc="Cross-validations, each on a new balanced sample.",
    )
