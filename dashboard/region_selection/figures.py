"""These tabs show how the component was chosen, and how well the background fits."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...analyses.region_selection.analysis import RegionSelection
from ...analyses.region_selection.cells import LOG_FOLDS
from ...analyses.region_selection.decomposition import Component
from ...analyses.region_selection.null import N_CELLS
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...analyses.region_selection.states import BACKGROUND, HIGH, LOW
from ..components.buttons import button
from ..components.chart import Across, Chart, ChartData, Columns, Line
from ..components.colours import BLUE, DIVERGING, GREY, ORANGE
from ..components.grid_map import GridMap, MapData, matrix_cells
from ..components.html import Html, hint, number_text, table
from ..components.page import columns, row, stack

_HISTOGRAM_TITLE = "Flat if the background is Gaussian"
_FOLD_AXIS = "log₂ fold change"
_MOST_BINS_COUNTED = 300_000
_MOST_VECTORS = 8
_MOST_CORE_SAMPLE_VECTORS = 5
_MOST_CORE_CONDITION_VECTORS = 4
_VECTOR_SETTINGS = ("sample_vector", "condition_vector", "region_vector")
_Charts = tuple[ChartData, ChartData]


class Fit:
    """Shows how the method in use tells signal from background."""

    def __init__(self) -> None:
        self._views = {"model": _States(), "paper": _Sigma()}
        self.layout = stack(*(view.layout for view in self._views.values()))

    def compute(self, snapshot: RegionSelectionSnapshot) -> tuple[str, _Charts]:
        return snapshot.method, self._views[snapshot.method].compute(snapshot)

    def draw(self, record: tuple[str, _Charts]) -> None:
        used_method, charts = record
        for method, view in self._views.items():
            view.layout.visible = method == used_method
        self._views[used_method].draw(*charts)


class _States:
    """Shows the fold change of all bins and of the selected, beside the states that were fitted."""

    def __init__(self) -> None:
        self._bins = Chart("Blue bins are selected", _FOLD_AXIS, "√ bins", 270, tools="")
        self._states = Chart("", _FOLD_AXIS, "√ density", 270, tools="")
        self.layout = columns((self._bins.pane, 250), (self._states.pane, 250))

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot) -> _Charts:
        fit = snapshot.fit
        stride = len(fit.reads) // _MOST_BINS_COUNTED + 1
        rows = snapshot.selected.rows
        folds = np.log2((fit.reads[::stride] + 0.5) / (fit.expected[::stride] + 0.5))
        counts, edges = np.histogram(folds, 40)
        n_selected, _ = np.histogram(folds[rows[rows % stride == 0] // stride], edges)
        bars = [
            Columns(edges, np.sqrt(counts * stride), GREY),
            Columns(edges, np.sqrt(n_selected * stride), BLUE),
        ]
        model = fit.model
        x = (LOG_FOLDS - model.centre) / np.log(2)
        densities = model.priors * model.shares
        is_shown = densities.sum(axis=1) > 1e-6
        curves = [Line(x[is_shown], np.sqrt(densities[is_shown, BACKGROUND].sum(axis=1)), GREY)]
        title = "No state but background"
        if not fit.why_empty:
            low_colour = ORANGE if fit.is_contrast else GREY
            curves.append(Line(x[is_shown], np.sqrt(densities[is_shown, LOW]), low_colour))
            curves.append(Line(x[is_shown], np.sqrt(densities[is_shown, HIGH]), BLUE))
            title = f"Enriched state: {np.exp(model.mean[HIGH] - model.centre):.2g}-fold"
        return ChartData(bars), ChartData(curves, title)

    def draw(self, bins: ChartData, states: ChartData) -> None:
        self._bins.draw(bins)
        self._states.draw(states)


class _Sigma:
    """Shows the histogram of 1 − P, beside the curve whose minimum sets σ."""

    def __init__(self) -> None:
        self._histogram = Chart(_HISTOGRAM_TITLE, "1 − P", "Bins", 270, tools="")
        self._objective = Chart(
            "σ makes it flattest",
            "σ",
            "SD of the histogram",
            270,
            x_axis_type="log",
            y_axis_type="log",
        )
        self.layout = columns((self._histogram.pane, 270), (self._objective.pane, 220))

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot) -> _Charts:
        null = snapshot.null
        sigma = snapshot.used_sigma
        counts = null.histogram(sigma)
        flat_count = len(null.scores) / N_CELLS
        limit = 1.5 * max(counts[:-1].max(), flat_count)  # the last cell would dwarf the rest
        title = _HISTOGRAM_TITLE
        if counts[-1] > limit:
            title = f"Last cell: {counts[-1]:,} bins (cut off)"
        cells = Columns(np.linspace(0, 1, N_CELLS + 1), np.minimum(counts, limit), BLUE)
        is_shown = null.sigmas > 0.05 * min(sigma, null.sigma)
        curve = Line(null.sigmas[is_shown], np.maximum(null.objective[is_shown], 0.1), GREY)
        return (
            ChartData([cells, Across(y=flat_count, colour=GREY)], title),
            ChartData([curve, Across(x=sigma)], f"Best σ: {null.sigma:.3g}"),
        )

    def draw(self, histogram: ChartData, objective: ChartData) -> None:
        self._histogram.draw(histogram)
        self._objective.draw(objective)


class _Vectors(NamedTuple):
    """_Vectors holds what the tab of vectors draws."""

    reason: str
    samples: MapData
    conditions: MapData
    core: MapData


class Vectors:
    """Shows the loadings and the core tensor. A click on a cell chooses its vectors."""

    def __init__(self, analysis: RegionSelection) -> None:
        self._analysis = analysis
        self._samples = self._vector_map("Sample loadings", "Vector", "", ["sample_vector"])
        self._conditions = self._vector_map(
            "Condition loadings", "Vector", "", ["condition_vector"]
        )
        self._core = self._vector_map(
            "Core tensor G", "Sample and condition vectors", "Region vector", _VECTOR_SETTINGS
        )
        self._reason = Html(css_classes=["reason"], align="center")
        auto = button("Auto", lambda: analysis.update(**dict.fromkeys(_VECTOR_SETTINGS)))
        loading_maps = columns((self._samples.pane, 260), (self._conditions.pane, 200))
        self.layout = stack(row(self._reason, auto), loading_maps, self._core.pane)

    def _vector_map(self, title: str, x: str, y: str, settings: Sequence[str]) -> GridMap:
        """Make a heat map whose cells, when clicked, give their numbers to these settings."""
        plot = GridMap(title, x, y, "", 220, partial(self._choose, settings), DIVERGING)
        plot.figure.xaxis.major_label_orientation = 0
        return plot

    def _choose(self, settings: Sequence[str], cell_id: str) -> None:
        """Set the vectors whose numbers end a cell's id, as in '… vector 1, 2, 3'.

        The region vector is unset unless it is among them, so that it follows the others.
        """
        numbers = [int(number) for number in cell_id.rpartition("vector")[2].split(",")]
        chosen = dict(zip(settings, numbers, strict=True))
        self._analysis.update(**({"region_vector": None} | chosen))

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot) -> _Vectors:
        decomposition = snapshot.decomposed
        design = snapshot.design
        chosen = snapshot.component
        return _Vectors(
            f"{chosen.reason} Click to choose another.",
            _loading_map(decomposition.samples, design.samples, chosen.sample),
            _loading_map(decomposition.conditions, design.conditions, chosen.condition),
            _core_map(decomposition.core, chosen),
        )

    def draw(self, record: _Vectors) -> None:
        self._reason.write(hint(record.reason))
        self._samples.draw(record.samples)
        self._conditions.draw(record.conditions)
        self._core.draw(record.core)
        for plot in (self._conditions, self._core):
            plot.pane.visible = len(record.conditions.ys) > 1


def _core_map(core: np.ndarray, chosen: Component) -> MapData:
    """Lay out the core's first corner, with a column for each sample and condition vector."""
    core = core[:_MOST_VECTORS, :_MOST_CORE_SAMPLE_VECTORS, :_MOST_CORE_CONDITION_VECTORS]
    regions, samples, conditions = map(_vector_names, core.shape)
    pairs = [f"{sample}, {condition}" for sample in samples for condition in conditions]
    cells = matrix_cells(pd.DataFrame(core.reshape(len(core), -1), regions, pairs))
    cells["id"] = "sample, condition and region vector " + cells["x"] + ", " + cells["y"]
    limit = float(np.abs(core).max())
    chosen_cell = (f"{chosen.sample + 1}, {chosen.condition + 1}", str(chosen.region + 1))
    return MapData(cells, pairs, regions, -limit, limit, marked=[chosen_cell])


def _vector_names(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def _loading_map(loadings: np.ndarray, names: list[str], chosen: int) -> MapData:
    """Lay out the first vectors' loadings, at least as far as the chosen vector, and mark that."""
    loadings = loadings[:, : max(_MOST_VECTORS, chosen + 1)]
    vectors = _vector_names(loadings.shape[1])
    cells = matrix_cells(pd.DataFrame(loadings, names, vectors))
    cells["id"] = cells["y"] + " in vector " + cells["x"]
    return MapData(cells, vectors, names, -1, 1, marked=[(str(chosen + 1), name) for name in names])


class Checks:
    """Shows how the selection agrees with another caller's peaks, and with mixture models."""

    def __init__(self) -> None:
        self.layout = Html(css_classes=["checks"])

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot) -> str:
        parts = [
            "<h3>Against the peaks</h3>",
            _agreement_html(snapshot.agreement),
            "<h3>Selected bins in each cluster of a mixture</h3>",
            _mixture_html(snapshot.mixture),
        ]
        return "".join(parts)

    def draw(self, html: str) -> None:
        self.layout.write(html)


def _agreement_html(agreement: pd.DataFrame) -> str:
    if agreement.empty:
        return hint("Set `peaks` for precision and recall.")
    (record,) = agreement.to_dict("records")
    counts = [f"{record[name]:,}" for name in ("n_enriched", "n_in_peaks", "n_both")]
    shares = [number_text(record[name]) for name in ("precision", "recall")]
    header = ["", "Enriched", "In peaks", "Both", "Precision", "Recall"]
    return table(header, [["Bins", *counts, *shares]])


def _mixture_html(mixture: pd.DataFrame) -> str:
    rows = []
    for n_gaussians, clusters in mixture.groupby("n_gaussians"):
        cells = [f"{n_gaussians} Gaussians", f"{clusters['bic'].iloc[0]:,.0f}"]
        for n_selected, n_other in zip(clusters["n_selected"], clusters["n_other"], strict=True):
            cells.append(f"{n_selected:,} of {n_selected + n_other:,}")
        rows.append(cells)
    return table(["", "BIC", "Lowest", "2nd", "3rd", "4th"], rows)
