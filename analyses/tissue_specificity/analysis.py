"""Tissue specificity (Zhang and Zhang 2011): the settings and the result tables."""

import param

from ..core.analysis import Analysis
from ..core.settings import FilesInput, Input, TrackInput
from . import tables as results
from .features import KINDS
from .stages import TissueSpecificitySnapshot


def _names(label: str, doc: str, default: tuple[str, ...] = ()) -> param.List:
    return param.List(list(default), item_type=str, label=label, doc=doc)


class TissueSpecificity(Analysis[TissueSpecificitySnapshot]):
    """Do a gene's histone marks tell whether it is specific to the tissue?"""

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
        label="Gene models", doc="GFF3, GTF, refGene or BED12. A gene's longest transcript is used."
    )
    atlas = Input(label="Atlas", doc="A gene × tissue table of expression, not in logs.")
    cpg_islands = FilesInput(
        label="CpG islands", doc="BED. Without it, all promoters are one class."
    )
    feature_table = Input(
        displaces=("tracks",),
        label="Feature table",
        doc="A ready gene × feature table, in place of tracks.",
    )
    specific_genes = Input(
        takes="genes", label="Specific genes", doc="A list, in place of those from the atlas."
    )
    housekeeping_genes = Input(
        label="Housekeeping genes", doc="A list, in place of those from the atlas."
    )
    chrom_sizes = Input(label="Chromosome sizes", doc="Needed only if no track is a bigWig.")
    extra_tracks = TrackInput(
        label="Tracks to compare", doc="Such as CAGE. They are compared, and not used to predict."
    )
    transfer_tracks = TrackInput(
        label="Other cell type's tracks", doc="The model is applied to these."
    )
    transfer_genes = Input(
        label="Other genes", doc="The model is applied to these, such as miRNA promoters."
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
        label="Expression in the tissue",
        doc="The least level of a labelled gene.",
    )
    n_specific = param.Integer(
        450,
        bounds=(1, None),
        softbounds=(20, 1500),
        step=10,
        label="Specific genes",
        doc="This many of lowest Q.",
    )
    n_housekeeping = param.Integer(
        630,
        bounds=(1, None),
        softbounds=(20, 1500),
        step=10,
        label="Housekeeping genes",
        doc="This many of highest entropy.",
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
        label="Match on expression",
        doc="Samples the two classes at equal levels of expression.",
    )
    threshold = param.Number(
        0.5,
        bounds=(0, 1),
        step=0.01,
        label="Call specific from",
        doc="The score from which a gene is predicted.",
    )

    features = _names(
        "Features",
        "Any of `promoter`, `body` and `control`. The first gives the predictions.",
        KINDS,
    )
    marks = _names("Marks", "The marks to use. Empty means all.")
    exclude = _names("Drop marks", "Marks to leave out, to see the score without them.")
    mark_set = param.Selector(
        objects=["all", "I", "II"],
        label="Set of marks",
        doc="The paper's split of the marks by PCA.",
    )
    conditions = _names("Conditions", "The tracks to use. Empty means all but controls.")
    transfer_conditions = _names(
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
        doc="Stumps in a model. With 0, an inner cross-validation chooses.",
    )
    shrinkage = param.Number(
        0.1,
        bounds=(0, 1),
        inclusive_bounds=(False, True),
        step=0.05,
        label="Shrinkage",
        doc="The share of each stump's step that is taken.",
    )
    folds = param.Integer(5, bounds=(2, 20), label="Folds", doc="Of each cross-validation.")
    replicates = param.Integer(
        100,
        bounds=(1, 10_000),
        step=10,
        label="Replicates",
        doc="Cross-validations, each on a new balanced sample.",
    )
