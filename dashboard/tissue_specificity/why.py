"""One gene: the stumps that decide it, and its tracks."""

from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ...analyses.tissue_specificity.features import NUCLEOSOMES
from ...analyses.tissue_specificity.gene_tracks import ISLANDS
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.colours import ORANGE
from ..components.html import Html, hint, number_text, table
from ..components.live import Updates
from ..components.locus_plot import LocusPlot
from ..components.page import stack

_MOST_MARKS = 12


def gene_row(view: Any) -> int | None:
    rows = view.predictions.index[(view.predictions[["name", "gene"]] == view.gene).any(axis=1)]
    return int(rows[0]) if len(rows) else None


class Why:
    def __init__(self) -> None:
        self._stumps, self._tracks = Html(css_classes=["why"]), LocusPlot(330)
        self.layout = stack(self._stumps, self._tracks.pane)

    def updates(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Updates:
        row = gene_row(view)
        if row is None:
            note = hint("Click a gene to see which stumps decide it, and its tracks.")
            return [partial(self._stumps.write, note), partial(self._set_visible, False)]
        found, gene = snapshot.explain(row), view.predictions.loc[row]
        lines = [
            [
                escape(
                    f"{_feature(each)} is {each['value']:.3g},"
                    f" {'above' if each['value'] > each['above'] else 'not above'}"
                    f" {each['above']:.3g}"
                ),
                f"{abs(each['log_odds']):.2f} toward"
                f" {'specific' if each['log_odds'] > 0 else 'housekeeping'}",
            ]
            for each in found[:10].to_dict("records")
        ]
        total = found["log_odds"].sum()
        lines += [[f"{len(found) - 10} more features", f"{found['log_odds'][10:].sum():+.2f}"]] * (
            len(found) > 10
        )
        lines.append(
            ["<b>In all</b>", f"<b>{total:+.2f}, a score of {1 / (1 + np.exp(-total)):.2f}</b>"]
        )
        note = (
            "This is the model of all labelled genes."
            + f" Models that never saw this one give it {number_text(gene['score'])}."
            * bool(gene["label"])
        )
        name, stumps = f"<h3>{escape(gene['name'])}</h3>", table(["Stumps on", "Log-odds"], lines)
        return [
            partial(self._stumps.write, name + stumps + hint(note)),
            *self._track_updates(snapshot, row, found),
        ]

    def _track_updates(
        self, snapshot: TissueSpecificitySnapshot, row: int, stumps: pd.DataFrame
    ) -> Updates:
        own = snapshot.gene_tracks(row) if snapshot.is_computed("gene_tracks", row) else None
        yield partial(self._set_visible, own is not None)
        if own is not None:
            by_weight = list(dict.fromkeys([*stumps["mark"], *snapshot.all_marks]))
            own = replace(own, means=own.means.drop(columns=by_weight[_MOST_MARKS:]))
            is_grey = [name == ISLANDS for name in own.labels]
            title = f"On {own.chrom}, each track to its own maximum; exons are shaded"
            yield partial(self._tracks.show, own, is_grey, own.exons.assign(colour=ORANGE), title)

    def _set_visible(self, is_visible: bool) -> None:
        self._tracks.pane.visible = is_visible


def _feature(stump: dict[Any, Any]) -> str:
    place = (
        f"on nucleosome {stump['position']}"
        if stump["position"] in NUCLEOSOMES
        else f"({stump['position']})"
    )
    return f"{stump['mark']} {place}".removesuffix(" ()")
