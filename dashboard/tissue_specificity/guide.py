"""Tissue specificity in the workbench: the sketch, the lesson, and the methods for a report."""

from collections.abc import Sequence

from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.colours import BLUE, GREY, ORANGE
from ..components.guide import Guide, Step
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
_FEW = {"replicates": 9}  # enough for a lesson, and quick for a class
_LESSON = (
    Step(
        "Labels.",
        "Genes of low Q are specific to blood, and those of high entropy are housekeeping. The"
        " marks at the promoter tell them apart; the control, 50 kb upstream, does not.",
        _FEW,
        {"shows_truth": True},
    ),
    Step(
        "The threshold.",
        "A gene is now called specific only from a score of 0.8. The red dot moves along the"
        " curves: fewer are found, and more of those are right. The AUC does not change.",
        _FEW | {"threshold": 0.8},
    ),
    Step(
        "Reading the model.",
        "Most stumps ask about H3K79me2 inside the gene. Its mean profile shows why. Click any gene"
        " in the table to see the stumps that decided it.",
        _FEW,
        {"figure": "Profiles", "mark": "H3K79me2"},
    ),
    Step(
        "Redundancy.",
        "H3K79me2 is now dropped. H3K27ac takes its place at the top, and the AUC falls, but stays"
        " above the control's. A mark that the model passes over may still carry the signal.",
        _FEW | {"exclude": ["H3K79me2"]},
    ),
    Step(
        "What chance gives.",
        "The labels are now shuffled. There is still a top feature, but the curves lie along the"
        " diagonal, since every gene is scored by models that never saw it.",
        _FEW | {"shuffle": True},
    ),
)


def _score(snapshot: TissueSpecificitySnapshot, planted: Sequence[str]) -> list[tuple[bool, str]]:
    own = snapshot.importance.loc[snapshot.importance["features"] == snapshot.main_kind]
    ranks = own.groupby("mark")["gain"].sum().rank(ascending=False, method="first")
    return [
        (ranks[mark] <= len(planted), f"{mark} ranks {ranks[mark]:.0f} of {len(ranks)}")
        if mark in ranks
        else (False, f"{mark} is not in the model")
        for mark in planted
    ]


def _methods(snapshot: TissueSpecificitySnapshot) -> str:
    label, is_listed = (
        snapshot.labelled.label,
        snapshot.specific_genes and snapshot.housekeeping_genes,
    )
    origin = (
        "given as lists"
        if is_listed
        else f"chosen by the entropy of an atlas, for {snapshot.tissue}"
    )
    rounds = (
        f"{snapshot.rounds} rounds"
        if snapshot.rounds
        else "rounds chosen by inner cross-validation"
    )
    saved = " Predictions came from a saved model." * bool(snapshot.model)
    return (
        f"{(label == 1).sum():,} specific and {(label == 0).sum():,} housekeeping genes were"
        f" {origin} (Zhang and Zhang 2011). For each class of promoter, LogitBoost with stumps"
        f" ({rounds}, shrinkage {snapshot.shrinkage:g}) was trained on {len(snapshot.used_marks)} marks."
        f" Scores are from {snapshot.replicates} replicates of {snapshot.folds}-fold cross-validation on"
        f" balanced samples{', matched on expression' * snapshot.match_expression}, with genes that"
        f" share a promoter kept in one fold. A gene was called specific from a score of"
        f" {snapshot.threshold:g}.{saved}"
    )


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
    reported=[{"figure": tab} for tab in ("Importance", "Profiles", "Ablation", "Level")],
)
