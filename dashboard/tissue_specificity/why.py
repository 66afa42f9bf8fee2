"""This module explains one gene's score, by the stumps that decide it and by its tracks."""

from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ...analyses.tissue_specificity.boosting import probability
from ...analyses.tissue_specificity.calls import REASONS
from ...analyses.tissue_specificity.features import NUCLEOSOMES
from ...analyses.tissue_specificity.gene_tracks import ISLANDS
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.colours import ORANGE
from ..components.html import Html, hint, number_text, table
from ..components.locus_plot import LocusData, LocusPlot
from ..components.page import stack
from .view import View

_MOST_FEATURES = 10
_MOST_MARKS = 12


class Why:
    """Shows what each feature adds to the chosen gene's log-odds, above the gene's tracks."""

    def __init__(self) -> None:
        self._stumps = Html(css_classes=["why"])
        self._tracks = LocusPlot(330)
        self.layout = stack(self._stumps, self._tracks.pane)

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> tuple[str, LocusData | None]:
        row = view.gene_row
        if row is None:
            return hint("Click a gene to see which stumps decide it, and its tracks."), None
        features = view.of_kind.explain(row)
        gene = view.predictions.loc[row]
        note = f"This is the {view.kind} model of all labelled genes."
        if np.isnan(gene["score"]):
            note = "There is no model for this gene's class of promoter."
        elif snapshot.model:
            note = "This is the saved model."
        elif gene["label"]:
            note += f" Models that never saw this one give it {number_text(gene['score'])}."
        if gene["withheld"]:
            note += f" The gene is not called, because it is {REASONS[gene['withheld']]}."
        html = f"<h3>{escape(gene['name'])}</h3>" + _features_html(features) + hint(note)
        return html, _tracks(snapshot, row, features)

    def draw(self, record: tuple[str, LocusData | None]) -> None:
        html, tracks = record
        self._stumps.write(html)
        self._tracks.pane.visible = tracks is not None
        if tracks is not None:
            self._tracks.draw(tracks)


def _tracks(
    snapshot: TissueSpecificitySnapshot, row: int, features: pd.DataFrame
) -> LocusData | None:
    """Return the tracks of the marks that weigh most, once they are read in the background."""
    tracks = snapshot.gene_tracks(row) if snapshot.is_computed("gene_tracks", row) else None
    if tracks is None:
        return None
    marks_by_weight = list(dict.fromkeys([*features["mark"], *snapshot.all_marks]))
    tracks = replace(tracks, means=tracks.means.drop(columns=marks_by_weight[_MOST_MARKS:]))
    is_grey = [name == ISLANDS for name in tracks.labels]
    title = f"On {tracks.chrom}, each track to its own maximum; exons are shaded"
    return LocusData(tracks, is_grey, tracks.exons.assign(colour=ORANGE), title)


def _features_html(features: pd.DataFrame) -> str:
    """List the features that weigh most, then the sum of the rest, and then the total."""
    rows = [_feature_cells(feature) for feature in features[:_MOST_FEATURES].to_dict("records")]
    rest = features[_MOST_FEATURES:]
    if len(rest):
        rows.append([f"{len(rest)} more features", f"{rest['log_odds'].sum():+.2f}"])
    total = features["log_odds"].sum()
    rows.append(["<b>In all</b>", f"<b>{total:+.2f}, a score of {probability(total):.2f}</b>"])
    return table(["Stumps on", "Log-odds"], rows)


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
