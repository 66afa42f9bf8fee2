"""This module draws the slow tabs, which repeat the search over a grid of alpha and beta."""

from collections.abc import Callable
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd
import panel_material_ui as mui

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.stages import BiclustersSnapshot
from ...analyses.biclusters.sweep import ALPHAS, BETAS
from ...analyses.biclusters.tables import ENRICHMENT
from ..components.buttons import button
from ..components.colours import AMOUNT, BLUE, ORANGE, RED
from ..components.fields import FIELD, Field
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.html import Html, hint, p_text
from ..components.layers import heat_map, named_cells
from ..components.page import columns, row, stack
from ..components.result_table import ResultTable, Rows
from .figures import HEIGHT
from .table import TIPS

_MEASURES = {
    "count": "Number of biclusters",
    "coverage": "Share of the loci covered",
    "enrichment": "Enrichment (−log₂ mean p)",
}
_METHOD_COLOURS = {"SS-CoSBI (with the prior)": BLUE, "CoSBI": ORANGE}
_TEST_COLUMNS = {
    "bicluster": "Bicluster",
    "label": "Label",
    "n_loci": "Loci",
    "n_label": "Labelled",
    "q_value": "q",
}
_TEST_TIPS = {
    **ENRICHMENT.columns,
    "bicluster": TIPS["bicluster"],
    "label": "The label that is tested for. Against decoy loci, it is “real”.",
    "q_value": "The false discovery rate of the test that more have the label than chance gives.",
}
_NOT_SEARCHED = Needs(
    "This view needs a search at each pair of thresholds, which has not finished."
)
_NEEDS_LABELS = Needs(
    "This view needs labels for the loci, such as known enhancers. Add Labels under Inputs, or"
    " press “Add decoy loci” under “Overlap with annotation” to test against loci whose signal is"
    " scrambled."
)


class _Grid(NamedTuple):
    """_Grid holds one measure as beta × alpha, and the cell that the sliders are nearest to."""

    measure: str
    values: np.ndarray
    column: int
    row: int


class Thresholds(Figure[_Grid]):
    """Shows one measure of the result at each alpha and beta."""

    help = (
        "The search is repeated at each pair of thresholds. The outlined cell is nearest to the"
        " sliders, and a click on any cell moves them there. Grey cells have no value."
    )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Grid | Needs:
        if view.measure == "enrichment" and snapshot.first_label is None:
            return _NEEDS_LABELS
        if not (view.wait or snapshot.is_computed("sweep")):
            return _NOT_SEARCHED
        sweep = snapshot.sweep
        values = np.full((len(BETAS), len(ALPHAS)), np.nan)
        cells = BETAS.searchsorted(sweep["beta"]), ALPHAS.searchsorted(sweep["alpha"])
        values[cells] = sweep[view.measure]
        step = ALPHAS[1] - ALPHAS[0]
        column = round((snapshot.alpha - ALPHAS[0]) / step)
        row = round((BETAS[-1] - snapshot.beta) / step)
        return _Grid(view.measure, values[::-1], column, row)

    @staticmethod
    def plot(record: _Grid) -> Any:
        measure, values, column, row = record
        alphas, betas = ([f"{value:.2f}" for value in axis] for axis in (ALPHAS, BETAS[::-1]))
        matrix = pd.DataFrame(values, betas, alphas)
        ids = pd.DataFrame([[f"α {alpha}, β {beta}" for alpha in alphas] for beta in betas])
        limits = (0, float(np.nanmax(values, initial=0.01)))
        cells = heat_map(matrix, _MEASURES[measure], AMOUNT, limits, ids)
        corners = (column - 0.5, row - 0.5, column + 0.5, row + 0.5)
        outline = hv.Rectangles([corners], label="The present thresholds")
        outline.opts(fill_alpha=0, line_color=RED, line_width=2.5)
        title = f"{_MEASURES[measure]} at other thresholds"
        x, y = "Likeness of loci (α)", "Likeness of marks (β)"
        return finished([cells, outline], title, x, y, **named_cells(matrix))


class Grid:
    """Shows `Thresholds` beside the menu of its measure. A click on a cell sets alpha and beta."""

    def __init__(self, analysis: Biclusters, on_measure: Callable[[str], object]) -> None:
        def picked(cell: str) -> None:
            alpha, beta = (float(part.split()[1]) for part in cell.split(", "))
            analysis.update(alpha=alpha, beta=beta)

        self._figure = Thresholds(HEIGHT, picked)
        options = {words: measure for measure, words in _MEASURES.items()}
        self._measure = Field(mui.Select(label="Colour by", options=options, **FIELD), on_measure)
        note = hint(
            "Lower thresholds give more and larger biclusters, by chance too. Click a cell to move"
            " both sliders there."
        )
        menu = stack(self._measure.widget, Html(html=note, margin=(0, 6)))
        self.layout = columns((menu, 230), (self._figure.layout, 620))

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> tuple[str, _Grid | Needs]:
        return view.measure, Thresholds.compute(snapshot, view)

    def draw(self, record: tuple[str, _Grid | Needs]) -> None:
        measure, grid = record
        self._measure.show(value=measure)
        self._figure.draw(grid)


class EnrichmentOverGrid(Figure[dict[str, pd.DataFrame]]):
    """Shows the enrichment at each alpha and beta, with the prior and without it."""

    help = (
        "Each dot is a search at one pair of thresholds. Higher dots have biclusters that are"
        " richer in the label. SS-CoSBI favours known pairs of marks, and CoSBI does not."
    )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> dict[str, pd.DataFrame] | Needs:
        if snapshot.first_label is None:
            return _NEEDS_LABELS
        if not (view.wait or snapshot.is_computed("both_sweeps")):
            return _NOT_SEARCHED
        return dict(snapshot.both_sweeps)

    @staticmethod
    def plot(record: dict[str, pd.DataFrame]) -> Any:
        tooltips = [("α", "@alpha{0.00}"), ("β", "@beta{0.00}")]
        layers = [
            hv.Points(sweep, ["count", "enrichment"], ["alpha", "beta"], label=method).opts(
                color=_METHOD_COLOURS[method], size=6, alpha=0.7, hover_tooltips=tooltips
            )
            for method, sweep in record.items()
        ]
        title = "Enrichment at other thresholds"
        return finished(layers, title, _MEASURES["count"], _MEASURES["enrichment"])


class _Enriched(NamedTuple):
    """_Enriched holds what the tab of enrichment draws."""

    note: str  # empty without a label
    has_decoys: bool
    n_decoys: int  # how many the button adds
    tests: Rows
    verdict: str  # markup
    over_grid: dict[str, pd.DataFrame] | Needs


class Enrichment:
    """Shows the biclusters' enrichment in a label, here and over the grid of alpha and beta."""

    def __init__(self, analysis: Biclusters, on_pick: Callable[[str], object]) -> None:
        def toggle() -> None:
            analysis.decoys = self._next_decoys

        self._next_decoys = 0  # what the button sets, so that it does what its label says
        self._decoys = button("Add decoy loci", toggle, variant="outlined")
        self._table = ResultTable(
            "enrichment",
            list(_TEST_COLUMNS),
            on_pick,
            8,
            _TEST_COLUMNS,
            tips=_TEST_TIPS,
            widths={"label": "18%"},
        )
        self._figure = EnrichmentOverGrid(300)
        self._note = Html(align="center", margin=(0, 8))
        self._verdict = Html(css_classes=["verdict"])
        both = columns((stack(self._table.layout, self._verdict), 560), (self._figure.layout, 360))
        self._tests = both.objects[0]
        self.layout = stack(row(self._decoys, self._note, margin=(4, 0, 8, 0)), both)

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Enriched:
        labelled = snapshot.first_label
        note = verdict = ""
        if labelled:
            has_label = labelled.has_label
            note = f"{has_label.sum():,} of {len(has_label):,} loci are “{labelled.label}”."
            if snapshot.study_prior.matrix is not None:
                verdict = (
                    "<p>Does favouring known pairs change the enrichment? The Kolmogorov-Smirnov p"
                    f" is <b>{p_text(snapshot.prior_ks_test)}</b>.</p>"
                )
        test = "The test is hypergeometric."
        if snapshot.decoys:
            test += " The rows for “real” come from a second search, with the decoys."
        return _Enriched(
            note,
            bool(snapshot.decoys),
            len(snapshot.tensor.loci) // 2,
            Rows(snapshot.enrichment, test),
            verdict,
            EnrichmentOverGrid.compute(snapshot, view),
        )

    def draw(self, record: _Enriched) -> None:
        self._next_decoys = 0 if record.has_decoys else record.n_decoys
        self._decoys.label = "Remove decoys" if record.has_decoys else "Add decoy loci"
        self._note.write(hint(record.note))
        self._tests.visible = bool(record.note)
        self._table.draw(record.tests)
        self._verdict.write(record.verdict)
        self._figure.draw(record.over_grid)
