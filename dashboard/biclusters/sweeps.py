"""The slow tabs, which repeat the search over a grid of alpha and beta."""

from collections.abc import Callable
from functools import partial

import numpy as np
import panel_material_ui as mui

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.stages import BiclustersSnapshot
from ...analyses.biclusters.sweep import ALPHAS, BETAS
from ..components.buttons import button
from ..components.chart import Chart, Points
from ..components.colours import AMOUNT, BLUE, ORANGE
from ..components.controls import FIELD, Field
from ..components.grid_map import GridMap
from ..components.html import Html, hint, p_text
from ..components.live import Updates
from ..components.page import row, stack
from ..components.result_table import ResultTable

_MEASURES = {
    "Biclusters": "count",
    "Coverage": "coverage",
    "Enrichment (−log₂ mean p)": "enrichment",
}


class Grid:
    def __init__(self, analysis: Biclusters, on_measure: Callable[[str], object]) -> None:
        def picked(cell: str) -> None:
            alpha, beta = (float(part.split()[1]) for part in cell.split(", "))
            analysis.update(alpha=alpha, beta=beta)

        self._map = GridMap("", "Alpha", "Beta", "", 320, picked, AMOUNT)
        self._measure = Field(mui.Select(label="Colour by", options=_MEASURES, **FIELD), on_measure)
        self.layout = stack(self._measure.widget, self._map.pane)

    def updates(self, snapshot: BiclustersSnapshot, measure: str) -> Updates:
        xs, ys = ([f"{value:.2f}" for value in axis] for axis in (ALPHAS, BETAS[::-1]))
        cells, title = None, "Searching the grid…"
        if snapshot.is_computed("sweep"):
            cells, title = snapshot.sweep, "Click a cell to set alpha and beta"
            cells = cells.assign(
                x=cells["alpha"].map("{:.2f}".format), y=cells["beta"].map("{:.2f}".format)
            )
            cells = cells.assign(
                value=cells[measure], id="alpha " + cells["x"] + ", beta " + cells["y"]
            )
        here = tuple(f"{round(value * 20) / 20:.2f}" for value in (snapshot.alpha, snapshot.beta))
        high = None if cells is None else float(np.nanmax(cells["value"], initial=0.01))
        return [
            partial(self._map.show, cells, xs, ys, 0, high, title),
            partial(self._map.mark, [here]),
        ]


class Enrichment:
    def __init__(self, analysis: Biclusters, on_pick: Callable[[str], object]) -> None:
        def toggle() -> None:
            analysis.decoys = 0 if analysis.decoys else self._n_decoys

        self._n_decoys, self._decoys = 0, button("Add decoy loci", toggle, variant="outlined")
        shown = ["bicluster", "n_loci", "n_label", "q_value"]
        self._table = ResultTable(
            "enrichment", shown, on_pick, 5, {"n_loci": "Loci", "n_label": "Labelled"}
        )
        self._chart = Chart("", "Biclusters at a setting", "−log₂ mean p", 230)
        self._note, self._verdict = Html(align="center"), Html(css_classes=["verdict"])
        self.layout = stack(
            row(self._note, self._decoys), self._table.layout, self._verdict, self._chart.pane
        )

    def updates(self, snapshot: BiclustersSnapshot, has_sweeps: bool) -> Updates:
        labelled, layers, verdict = snapshot.labelled, [], ""
        note = "Without labels, add decoys: loci whose positions are shuffled."
        if labelled:
            note = (
                f"{labelled.has_label.sum():,} of {len(labelled.has_label):,} loci are"
                f" '{labelled.label}'."
            )
        if labelled and snapshot.own_prior.matrix is not None:
            verdict = (
                "<p>With the prior against without, here: KS p"
                f" <b>{p_text(snapshot.prior_ks_test)}</b></p>"
            )
        if has_sweeps:
            colours = {"SS-CoSBI (with the prior)": BLUE, "CoSBI": ORANGE}
            for name, sweep in snapshot.both_sweeps.items():
                settings = [
                    f"alpha {a}, beta {b}"
                    for a, b in zip(sweep["alpha"], sweep["beta"], strict=True)
                ]
                layers.append(
                    Points(sweep["count"], sweep["enrichment"], colours[name], name, settings)
                )
        title = (
            "Enrichment over the grid of alpha and beta"
            if has_sweeps
            else "Searching the grid…" * bool(labelled)
        )
        return [
            partial(setattr, self, "_n_decoys", len(snapshot.real.loci) // 2),
            partial(
                setattr,
                self._decoys,
                "label",
                "Remove decoys" if snapshot.decoys else "Add decoy loci",
            ),
            partial(self._note.write, hint(note)),
            partial(self._verdict.write, verdict),
            partial(self._table.show, snapshot.enrichment, "Hypergeometric test."),
            partial(self._chart.show, layers, title),
        ]
