"""These parts show the atlas's side: the training genes, and how specific the predicted are."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from ...analyses.tissue_specificity.chance import SHUFFLES
from ...analyses.tissue_specificity.contrasts import entropy_contrast
from ...analyses.tissue_specificity.labels import LABELS
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.colours import AMOUNT, GREY
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.html import Html, card_title, hint, p_text, prose
from ..components.layers import boxes, named_rows
from ..components.page import stack
from .tab import Words
from .view import View
from .words import GROUP_COLOURS

_MOST_OTHERS = 2500  # points in the plot of labels
_GENES_PER_BAND = 60
_BAND_HEIGHT = 64  # rows of the image, with a gap
_MOST_NAMED_TISSUES = 20
_NO_ATLAS = Needs("This view needs an atlas of expression in many tissues. Add one under Inputs.")
_ENTROPY_AXIS = "Evenness over the tissues (entropy, bits)"


class _Labelled(NamedTuple):
    """_Labelled holds the genes that are drawn, and how many have no label."""

    genes: pd.DataFrame
    n_others: int


class Labels(Figure[_Labelled]):
    """Plots the genes by entropy and Q, in the colours of their labels."""

    help = "Each dot is a gene. Click one to see what decides its score."

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> _Labelled | Needs:
        if not snapshot.atlas:
            return _NO_ATLAS
        genes = snapshot.measures[["entropy", "q"]].assign(
            id=snapshot.study.table["name"], group=LABELS[snapshot.labelled.label]
        )
        genes = genes.loc[np.isfinite(genes["q"])]
        others = genes.loc[genes["group"] == ""]
        thinned = others[:: len(others) // _MOST_OTHERS + 1]
        return _Labelled(pd.concat([thinned, genes.drop(others.index)]), len(others))

    @staticmethod
    def plot(record: _Labelled) -> Any:
        layers = []
        for group in ("", "specific", "housekeeping"):
            genes = record.genes.loc[record.genes["group"] == group]
            label = group.capitalize() or "Other genes"
            if not group and len(genes) < record.n_others:
                label = "A sample of the other genes"
            points = hv.Points(genes, ["entropy", "q"], ["id"], label=label).opts(
                color=GROUP_COLOURS.get(group, GREY),
                size=4 if group else 3,
                alpha=0.7,
                line_width=0,
                hover_tooltips=[("", "@id"), ("Entropy", "@entropy{0.00}"), ("Q", "@q{0.00}")],
            )
            layers.append(points)
        y = "Q (bits; low is specific to the tissue)"
        return finished(
            layers, "The genes that the model learns from", _ENTROPY_AXIS, y, padding=0.03
        )


class LabelWords(Words):
    """Says how the training genes were chosen."""

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> str:
        specific = housekeeping = "come from your list."
        if not snapshot.specific_genes:
            specific = "have the lowest Q: they are expressed in few tissues, and most in this one."
        if not snapshot.housekeeping_genes:
            housekeeping = "have the highest entropy: their expression is the most even."
        labelled = snapshot.labelled
        if not (labelled.n_specific or labelled.n_housekeeping):
            return ""
        return (
            card_title("How they were chosen")
            + f"<p>The <b>{labelled.n_specific:,} specific genes</b> {specific}</p>"
            + f"<p>The <b>{labelled.n_housekeeping:,} housekeeping genes</b> {housekeeping}</p>"
            + hint("The model never sees the other genes in training, and then scores them all.")
        )


class Entropies(Figure[pd.DataFrame]):
    """Shows whether the predicted genes are specific, or only highly expressed."""

    help = (
        "Neither group was used in training. If the model finds specificity, the genes that it"
        " predicts lie to the left of the most expressed. A box holds the middle half of the genes."
    )

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> pd.DataFrame | Needs:
        if not snapshot.atlas:
            return _NO_ATLAS
        contrast = entropy_contrast(snapshot.entropy_groups, None)
        if contrast.empty:
            return Needs("This view needs predicted genes that were not used in training.")
        return contrast

    @staticmethod
    def plot(record: pd.DataFrame) -> Any:
        names = [group.capitalize() for group in record["group"]]
        layers = boxes(names, record, [GROUP_COLOURS[group] for group in record["group"]])
        title = "Specificity of the newly predicted genes"
        return finished(layers, title, _ENTROPY_AXIS, "", **named_rows(names))


class EntropyTest:
    """Shows the entropies, above their test."""

    def __init__(self) -> None:
        self._figure = Entropies(250)
        self._verdict = Html(css_classes=["entropy-test"])
        self.layout = stack(self._figure.layout, self._verdict)

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> tuple[Any, str]:
        record = Entropies.compute(snapshot, view)
        if isinstance(record, Needs):
            return record, ""
        if snapshot.model:
            return record, hint("There is no test, since a saved model has no labels to shuffle.")
        if not view.is_ready("by_chance"):
            return record, hint("The test against chance is still running.")
        p = snapshot.entropy_contrast["p_value"].iloc[0]
        verdict = "more" if p <= 0.05 else "not significantly more"
        text = (
            f"The predicted genes are {verdict} specific than those of {SHUFFLES} models that"
            " learnt from shuffled genes of like expression"
        )
        return record, f"<p>{prose(text)} (p = <b>{p_text(p)}</b>).</p>"

    def draw(self, record: tuple[Any, str]) -> None:
        entropies, verdict = record
        self._figure.draw(entropies)
        self._verdict.write(verdict)


class _Bands(NamedTuple):
    """_Bands holds an image of each group's expression, and the names along its axes."""

    image: np.ndarray
    groups: list[str]
    tissues: list[str]
    tissue: str


class Tissues(Figure[_Bands]):
    """Shows each group's expression over the atlas's tissues."""

    help = (
        f"Each band has {_GENES_PER_BAND} evenly spaced genes of a group, with the most specific on"
        " top. A gene is darkest in the tissue where it is highest. Specific genes make one dark"
        " stripe."
    )

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> _Bands | Needs:
        groups = snapshot.tissue_levels
        if not groups:
            return _NO_ATLAS
        tissues = list(next(iter(groups.values())).columns)
        image = np.full((len(groups), _BAND_HEIGHT, len(tissues)), np.nan)
        for band, levels in zip(image, groups.values(), strict=True):
            evenly_spaced = np.arange(_GENES_PER_BAND) * len(levels) // _GENES_PER_BAND
            band[:_GENES_PER_BAND] = levels.iloc[evenly_spaced]
        names = [f"{name.capitalize()} ({len(levels):,})" for name, levels in groups.items()]
        return _Bands(image.reshape(-1, len(tissues)), names, tissues, snapshot.tissue)

    @staticmethod
    def plot(record: _Bands) -> Any:
        n_tissues, n_groups = len(record.tissues), len(record.groups)
        image = hv.Image(record.image, bounds=(0, 0, n_tissues, n_groups)).opts(
            cmap=list(AMOUNT), clim=(0, 1), colorbar=True, clabel="Share of the gene's highest"
        )
        is_few = n_tissues <= _MOST_NAMED_TISSUES
        named = [name for name in record.tissues if is_few or name == record.tissue]
        return finished(
            [image],
            "Expression in each tissue",
            f"The atlas's {n_tissues} tissues",
            "",
            xticks=[(record.tissues.index(name) + 0.5, name) for name in named],
            yticks=[(n_groups - i - 0.5, name) for i, name in enumerate(record.groups)],
            xrotation=90 if is_few else 0,
            show_grid=False,
        )
