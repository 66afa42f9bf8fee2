"""This module draws the slow tabs, which repeat the search over a grid of alpha and beta."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import panel_material_ui as mui

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.stages import BiclustersSnapshot
from ...analyses.biclusters.sweep import ALPHAS, BETAS
from ..components.buttons import button
from ..components.chart import Chart, ChartData, Points
from ..components.colours import AMOUNT, BLUE, ORANGE
from ..components.fields import FIELD, Field
from ..components.grid_map import GridMap, MapData
from ..components.html import Html, hint, p_text
from ..components.page import row, stack
from ..components.result_table import ResultTable, Rows

_MEASURES = {
    "Biclusters": "count",
    "Coverage": "coverage",
    "Enrichment (−log₂ mean p)": "enrichment",
}

_METHOD_COLOURS = {"SS-CoSBI (with the prior)": BLUE, "CoSBI": ORANGE}
_NOT_SEARCHED = "The grid is not searched yet"


class Grid:
    """Shows one measure of the result at each alpha and beta. A click on a cell sets the two."""

    def __init__(self, analysis: Biclusters, on_measure: Callable[[str], object]) -> None:
        def picked(cell: str) -> None:
            alpha, beta = (float(part.split()[1]) for part in cell.split(", "))
            analysis.update(alpha=alpha, beta=beta)

        self._map = GridMap("", "Alpha", "Beta", "", 320, picked, AMOUNT)
        self._measure = Field(mui.Select(label="Colour by", options=_MEASURES, **FIELD), on_measure)
        self.layout = stack(self._measure.widget, self._map.pane)

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> tuple[str, MapData]:
        if snapshot.is_computed("sweep"):
            sweep = snapshot.sweep
            x = sweep["alpha"].map(_axis_text)
            y = sweep["beta"].map(_axis_text)
            cells = sweep.assign(x=x, y=y, value=sweep[view.measure])
            cells["id"] = "alpha " + x + ", beta " + y
            high = float(np.nanmax(cells["value"], initial=0.01))
            title = "Click a cell to set alpha and beta"
        else:
            cells = high = None
            title = _NOT_SEARCHED
        xs = [_axis_text(alpha) for alpha in ALPHAS]
        ys = [_axis_text(beta) for beta in BETAS[::-1]]
        nearest_cell = tuple(  # the grid has steps of 1 / 20
            _axis_text(round(value * 20) / 20) for value in (snapshot.alpha, snapshot.beta)
        )
        return view.measure, MapData(cells, xs, ys, 0, high, title, [nearest_cell])

    def draw(self, record: tuple[str, MapData]) -> None:
        measure, grid = record
        self._measure.show(value=measure)
        self._map.draw(grid)


def _axis_text(value: float) -> str:
    return f"{value:.2f}"


class _Enriched(NamedTuple):
    """_Enriched holds what the tab of enrichment draws."""

    note: str
    has_decoys: bool
    n_decoys: int  # how many the button adds
    tests: Rows
    verdict: str  # markup
    over_grid: ChartData


class Enrichment:
    """Shows the biclusters' enrichment in a label, here and over the grid of alpha and beta."""

    def __init__(self, analysis: Biclusters, on_pick: Callable[[str], object]) -> None:
        def toggle() -> None:
            analysis.decoys = self._next_decoys

        self._next_decoys = 0  # what the button sets, so that it does what its label says
        self._decoys = button("Add decoy loci", toggle, variant="outlined")
        shown = ["bicluster", "label", "n_loci", "n_label", "q_value"]
        self._table = ResultTable(
            "enrichment", shown, on_pick, 8, {"n_loci": "Loci", "n_label": "Labelled"}
        )
        self._chart = Chart("", "Biclusters at a setting", "−log₂ mean p", 230)
        self._note = Html(align="center")
        self._verdict = Html(css_classes=["verdict"])
        self.layout = stack(
            row(self._note, self._decoys), self._table.layout, self._verdict, self._chart.pane
        )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Enriched:
        labelled = snapshot.first_label
        note = "Without labels, add decoys: loci whose positions are shuffled."
        verdict = title = ""
        layers = []
        if labelled:
            has_label = labelled.has_label
            note = f"{has_label.sum():,} of {len(has_label):,} loci are '{labelled.label}'."
            title = _NOT_SEARCHED
            if snapshot.is_computed("both_sweeps"):
                title = "Enrichment over the grid of alpha and beta"
                layers = _sweep_points(snapshot)
            if snapshot.study_prior.matrix is not None:
                verdict = (
                    "<p>With the prior against without, here: KS p"
                    f" <b>{p_text(snapshot.prior_ks_test)}</b></p>"
                )
        test = "Hypergeometric test."
        if snapshot.decoys:
            test += " The rows for 'real' come from a second search, with the decoys."
        n_decoys = len(snapshot.tensor.loci) // 2
        tests, over_grid = Rows(snapshot.enrichment, test), ChartData(layers, title)
        return _Enriched(note, bool(snapshot.decoys), n_decoys, tests, verdict, over_grid)

    def draw(self, record: _Enriched) -> None:
        self._next_decoys = 0 if record.has_decoys else record.n_decoys
        self._decoys.label = "Remove decoys" if record.has_decoys else "Add decoy loci"
        self._note.write(hint(record.note))
        self._table.draw(record.tests)
        self._verdict.write(record.verdict)
        self._chart.draw(record.over_grid)


def _sweep_points(snapshot: BiclustersSnapshot) -> list[Points]:
    """Return a layer for each method, with a point for each cell of the grid."""
    layers = []
    for method, sweep in snapshot.both_sweeps.items():
        cells = zip(sweep["alpha"], sweep["beta"], strict=True)
        names = [f"alpha {alpha}, beta {beta}" for alpha, beta in cells]
        colour = _METHOD_COLOURS[method]
        layers.append(Points(sweep["count"], sweep["enrichment"], colour, method, names))
    return layers
