"""This module gives the workbench tissue specificity's sketch, lesson and methods for a report."""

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
_FEW_REPLICATES = {"replicates": 9}  # enough for a lesson, and quick for a class
_LESSON = (
    Step(
        "Labels.",
        "Genes of low Q are specific to blood, and those of high entropy are housekeeping. The"
        " marks at the promoter tell them apart; the control, 50 kb upstream, does not.",
        _FEW_REPLICATES,
        {"shows_truth": True},
    ),
    Step(
        "The threshold.",
        "A gene is now called specific only from a score of 0.8. The red dot moves along the"
        " curves: fewer are found, and more of those are right. The AUC does not change.",
        _FEW_REPLICATES | {"threshold": 0.8},
    ),
    Step(
        "Reading the model.",
        "Most stumps ask about H3K79me2 inside the gene. Its mean profile shows why. Click any gene"
        " in the table to see the stumps that decided it.",
        _FEW_REPLICATES,
        {"figure": "Profiles", "mark": "H3K79me2"},
    ),
    Step(
        "Redundancy.",
        "H3K79me2 is now dropped. H3K27ac takes its place at the top, and the AUC falls, but stays"
        " above the control's. A mark that the model passes over may still carry the signal.",
        _FEW_REPLICATES | {"exclude": ["H3K79me2"]},
    ),
    Step(
        "What chance gives.",
        "The labels are now shuffled. There is still a top feature, but the curves lie along the"
        " diagonal, since every gene is scored by models that never saw it.",
        _FEW_REPLICATES | {"shuffle": True},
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
        f"A gene was called specific from a score of {snapshot.threshold:g}, unless it was silent"
        " or unlike the training genes."
    )
    if snapshot.saved_models:
        return (
            f"Genes were scored by a saved model of boosted stumps, {snapshot.model.short_name}, on"
            f" {', '.join(snapshot.saved_models.marks)} (Zhang and Zhang 2011). Any performance is"
            f" that model's, on balanced samples of this study's labelled genes. {called}"
        )
    labelled = snapshot.labelled
    if snapshot.specific_genes and snapshot.housekeeping_genes:
        origin = "given as lists"
    else:
        origin = f"chosen by the entropy of an atlas, for {snapshot.tissue}"
    if snapshot.rounds:
        rounds = f"{snapshot.rounds} rounds"
    else:
        rounds = "rounds chosen by inner cross-validation"
    matched = ", matched on expression" if snapshot.match_expression else ""
    return (
        f"{labelled.n_specific:,} specific and {labelled.n_housekeeping:,} housekeeping genes were"
        f" {origin} (Zhang and Zhang 2011). For each class of promoter, LogitBoost with stumps"
        f" ({rounds}, shrinkage {snapshot.shrinkage:g}) was trained on {len(snapshot.used_marks)}"
        f" marks. Scores are from {snapshot.replicates} replicates of {snapshot.folds}-fold"
        f" cross-validation on balanced samples{matched}, with overlapping or identical genes kept"
        " in one fold. AUCs were compared with their baselines by DeLong's test, with its variance"
        f" doubled for the cross-validation. {called}"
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
