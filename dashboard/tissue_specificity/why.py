"""This module explains one gene's score, by the features that decide it and by its tracks."""

from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ...analyses.tissue_specificity.boosting import probability
from ...analyses.tissue_specificity.features import NUCLEOSOMES
from ...analyses.tissue_specificity.gene_tracks import ISLANDS
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.colours import GREY, ORANGE, mark_colour
from ..components.frame import Needs
from ..components.html import card_title, hint, number_text, table, tipped
from ..components.locus_plot import LocusData, LocusPlot
from .tab import HEIGHT, Words
from .view import View
from .words import KINDS, WITHHELD

_MOST_FEATURES = 8
_MOST_MARKS = 8


class Why(Words):
    """Shows what each feature adds to the chosen gene's log-odds."""

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> str:
        row = view.gene_row
        gene = view.predictions.loc[row]
        title = card_title(f"What decides the score of {gene['name']}")
        if np.isnan(gene["score"]):
            return title + hint("There is no model for this gene's class of promoter.")
        note = f"This is the model of {KINDS[view.kind].lower()}."
        if snapshot.model:
            note = "This is the saved model."
        elif gene["label"]:
            score = number_text(gene["score"])
            note += f" It was trained on this gene; models that were not give it {score}."
        if gene["withheld"]:
            note += f" The gene is not predicted, because it is {WITHHELD[gene['withheld']]}."
        return title + _features_html(view.of_kind.explain(row)) + hint(note)


class GeneTracks(LocusPlot):
    """Plots the tracks of the marks that weigh most in the chosen gene's score."""

    help = (
        "The marks that weigh most in this gene's score are drawn, each up to its own highest value"
        " here. The gene's exons are shaded. Click a row of the table to see another gene."
    )

    def __init__(self) -> None:
        super().__init__(HEIGHT)
        self.add_key({"Exons": f"{ORANGE}44"})

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> LocusData | Needs:
        view = View.of(snapshot, view)
        row = view.gene_row
        if not view.is_ready("gene_tracks", row):
            return Needs("The gene's tracks are being read.")
        tracks = snapshot.gene_tracks(row)
        if tracks is None:
            return Needs("This view needs tracks, and the study has a table of features.")
        by_weight = dict.fromkeys([*view.of_kind.explain(row)["mark"], *snapshot.all_marks])
        marks = [mark for mark in by_weight if mark in tracks.labels]
        others = [label for label in tracks.labels if label not in marks]
        tracks = replace(tracks, means=tracks.means[marks[:_MOST_MARKS] + others])
        subject = f"{_MOST_MARKS} of {len(marks)} marks" if len(marks) > _MOST_MARKS else "Marks"
        title = f"{subject} at {snapshot.study.table['name'][row]}, on {tracks.chrom}"
        colours = [GREY if name == ISLANDS else mark_colour(name) for name in tracks.labels]
        exons = tracks.exons.assign(colour=ORANGE)
        return LocusData(tracks, colours, exons, title, "Signal, each to its own maximum")

    def draw(self, data: LocusData | Needs) -> None:
        if isinstance(data, Needs):
            self.show(data)
        else:
            super().draw(data)
            self.show(self.figure)


def _features_html(features: pd.DataFrame) -> str:
    """List the features that weigh most, then the sum of the rest, and then the total."""
    rows = [_feature_cells(feature) for feature in features[:_MOST_FEATURES].to_dict("records")]
    rest = features[_MOST_FEATURES:]
    if len(rest):
        rows.append([f"{len(rest)} more features", f"{rest['log_odds'].sum():+.2f}"])
    total = features["log_odds"].sum()
    rows.append(["<b>In all</b>", f"<b>{total:+.2f}, a score of {probability(total):.2f}</b>"])
    header = [
        tipped("The model sees that", "A mark's level in this gene, against the model's cut."),
        tipped("Evidence (log-odds)", "What that adds. A sum of 0 is a score of 0.5."),
    ]
    return table(header, rows)


def _feature_cells(feature: dict[Any, Any]) -> list[str]:
    """Say in words how a feature's value compares with its cut, and what that adds."""
    name = _feature_name(feature["mark"], feature["position"])
    relation = "above" if feature["value"] > feature["above"] else "not above"
    side = "specific" if feature["log_odds"] > 0 else "housekeeping"
    return [
        escape(f"{name} is {feature['value']:.3g}, {relation} {feature['above']:.3g}"),
        f"{abs(feature['log_odds']):.2f} toward {side}",
    ]


def _feature_name(mark: str, position: str) -> str:
    if position in NUCLEOSOMES:
        return f"{mark} on nucleosome {position}"
    return f"{mark} ({position})" if position else mark
