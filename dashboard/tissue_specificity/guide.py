"""This module gives the workbench tissue specificity's sketch, lesson and methods for a report."""

from collections.abc import Sequence

from ...analyses.tissue_specificity.features import CONTROL_DISTANCE, PROMOTER
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.colours import BLUE, GREY, ORANGE
from ..components.guide import Guide, Step
from . import accuracy, expression, marks, profiles, why
from .page import TissueSpecificityPage

_PICTURE = (
    f'<path d="M10 88h240M70 88v-84" stroke="{GREY}" fill="none"/>'
    '<g fill="none" stroke-width="2.5">'
    f'<path d="M10 84C60 84 60 40 90 42S150 80 250 82" stroke="{BLUE}"/>'
    f'<path d="M10 82C70 82 80 10 135 12S190 72 250 76" stroke="{ORANGE}"/></g>'
    f'<text x="170" y="22" fill="{ORANGE}">specific</text><text x="44" y="12">TSS</text>'
    '<text x="78" y="80">housekeeping</text>'
    '<text x="10" y="107">a mark reaches farther into specific genes</text>'
)
_FEW_REPLICATES = {"replicates": 9}  # enough for a lesson, and quick for a class
_LESSON = (
    Step(
        "Two kinds of genes.",
        "A model learns to tell genes that are specific to blood from housekeeping genes. The"
        " farther its curve bends to the top left, the better it does. The marks at the promoter"
        " succeed, and the same marks 50 kb away do not.",
        _FEW_REPLICATES,
        {"shows_truth": True},
        card="figures",
    ),
    Step(
        "The score cut-off.",
        "A gene now needs a score of 0.8 to be predicted. The red dot moves down the curve: fewer"
        " specific genes are found, and more of the calls are right. The AUC does not change.",
        _FEW_REPLICATES | {"threshold": 0.8},
        card="figures",
    ),
    Step(
        "Reading the model.",
        "The model relies most on H3K79me2 inside the gene, and its mean profile shows why. Click"
        " any gene in the table to see what decided its score.",
        _FEW_REPLICATES,
        {"figure": "Mark profiles", "mark": "H3K79me2"},
        card="figures",
    ),
    Step(
        "One mark can stand in for another.",
        "H3K79me2 is now left out. H3K27ac takes its place at the top, and the AUC falls, but stays"
        " above the control's. A mark that the model passes over may still carry the signal.",
        _FEW_REPLICATES | {"exclude": ["H3K79me2"]},
        {"figure": "Key marks"},
        card="figures",
    ),
    Step(
        "What chance gives.",
        "The two kinds of genes are now shuffled. The curves lie along the diagonal, since every"
        " gene is scored by models that never saw it.",
        _FEW_REPLICATES | {"shuffle": True},
        card="figures",
    ),
)


def _score(snapshot: TissueSpecificitySnapshot, planted: Sequence[str]) -> list[tuple[bool, str]]:
    """Check for each of the demo's planted marks that it is among those with the most gain."""
    importance = snapshot.importance.loc[snapshot.importance["features"] == snapshot.main_kind]
    ranks = importance.groupby("mark")["gain"].sum().rank(ascending=False, method="first")
    checks = []
    for mark in planted:
        if mark in ranks:
            rank = ranks[mark]
            checks.append((rank <= len(planted), f"{mark} ranks {rank:.0f} of {len(ranks)}"))
        else:
            checks.append((False, f"{mark} is not in the model"))
    return checks


def _methods(snapshot: TissueSpecificitySnapshot) -> str:
    """Write a report's paragraph on the methods, with the settings that were used."""
    called = (
        f"A gene was called specific at a score of {snapshot.threshold:g} or more, unless it was"
        " silent or unlike the training genes."
    )
    if snapshot.atlas and snapshot.tissue:
        called += (
            f" A gene in the atlas also had to be at least twice as high in {snapshot.tissue} as"
            " its mean in the other tissues."
        )
    if snapshot.saved_models:
        return (
            f"Genes were scored by a saved model of boosted stumps, {snapshot.model.short_name}, on"
            f" {', '.join(snapshot.saved_models.marks)} (Zhang and Zhang 2011). Any performance is"
            f" that model's, on balanced samples of this study's labelled genes. {called}"
        )
    if snapshot.rounds:
        rounds = f"{snapshot.rounds} rounds"
    else:
        rounds = "rounds chosen by inner cross-validation"
    classes = ""
    if snapshot.cpg_islands:
        classes = (
            ", separately for promoters with and without a CpG island from 2 kb upstream to 500 bp"
            " downstream of the TSS"
        )
    matched = ", matched on expression" if snapshot.match_expression else ""
    compared = ""
    if {"promoter", "body"} & set(snapshot.kinds) and "control" in snapshot.kinds:
        compared = (
            " Areas under the ROC curve (AUCs) were compared with those of the controls by a"
            " one-sided DeLong test, with its variance doubled for the cross-validation."
        )
    return (
        f"{_label_methods(snapshot)} {_feature_methods(snapshot)} LogitBoost with decision stumps"
        f" ({rounds}, shrinkage {snapshot.shrinkage:g}) was trained as in Zhang and Zhang (2011)"
        f"{classes}. Performance is from {snapshot.replicates} replicates of {snapshot.folds}-fold"
        f" cross-validation on balanced samples{matched}, with overlapping or identical genes kept"
        f" in one fold.{compared} {called}"
    )


def _label_methods(snapshot: TissueSpecificitySnapshot) -> str:
    """Say how the specific and the housekeeping genes were chosen."""
    specific = housekeeping = "from a list"
    if not snapshot.specific_genes:
        specific = f"as those of lowest categorical specificity Q for {snapshot.tissue}"
    if not snapshot.housekeeping_genes:
        housekeeping = "as those of highest Shannon entropy of expression"
    labelled = snapshot.labelled
    text = (
        f"We took {labelled.n_specific:,} specific genes {specific}, and"
        f" {labelled.n_housekeeping:,} housekeeping genes {housekeeping}."
    )
    if snapshot.atlas_table and not (snapshot.specific_genes and snapshot.housekeeping_genes):
        text += (
            f" The atlas had {snapshot.atlas_table.values.shape[1]} tissues, and a gene was chosen"
            f" from it only at an expression of {snapshot.min_expression:g} or more in"
            f" {snapshot.tissue}."
        )
    return text


def _feature_methods(snapshot: TissueSpecificitySnapshot) -> str:
    """Say which marks were measured, and where."""
    names = ", ".join(snapshot.used_marks)
    if snapshot.track_set is None:
        return f"The features ({names}) were given as a table."
    places = {
        "promoter": f"in nucleosome-sized windows from {-PROMOTER[0]:,} bp upstream to"
        f" {PROMOTER[1]:,} bp downstream of the transcription start site (TSS)",
        "body": "over the first exon, the first intron, the 3 kb after the first exon and the"
        " whole gene",
        "control": f"as a control, in nucleosome-sized windows {CONTROL_DISTANCE // 1000} kb"
        " upstream",
    }
    used = "; and ".join(places[kind] for kind in snapshot.kinds if kind in places)
    text = f"The marks ({names}) were measured {used}."
    alone = [name for name in ("length", "expression") if name in snapshot.kinds]
    if alone:
        text += f" As further controls, models were trained on gene {' or '.join(alone)} alone."
    return text


GUIDE = Guide(
    TissueSpecificityPage,
    _PICTURE,
    needs="It needs Tracks, Gene models, and an Atlas with its Tissue. Two lists of genes can stand"
    " in for the atlas, and a Feature table for the tracks.",
    with_inputs=("tissue", "conditions", "transfer_tissue"),
    whole_set="All predicted genes",
    lesson=_LESSON,
    score=_score,
    methods=_methods,
    citation='Zhang and Zhang 2011, "Histone modification profiles are predictive for'
    ' tissue/cell-type specific expression of both protein-coding and microRNA genes",'
    " BMC Bioinformatics 12:155, doi:10.1186/1471-2105-12-155",
    reported=("roc", "marks", "positions", "profile", "marks_left_out", "entropies", "labels"),
    leading_tables={"performance": accuracy.reported_performance},
    figures={
        "roc": accuracy.Roc,
        "precision": accuracy.Precision,
        "marks": marks.MarkShares,
        "positions": marks.Positions,
        "marks_left_out": marks.LeftOut,
        "profile": profiles.Profile,
        "gene_bodies": profiles.GeneBodies,
        "labels": expression.Labels,
        "entropies": expression.Entropies,
        "tissues": expression.Tissues,
        "gene_tracks": why.GeneTracks,
    },
)
