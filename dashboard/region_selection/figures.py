"""The tabs that show how the component was chosen and how well the null fits."""

from functools import partial
from html import escape

import numpy as np
import pandas as pd

from ...analyses.region_selection.analysis import RegionSelection
from ...analyses.region_selection.null import N_CELLS
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ..components.buttons import button
from ..components.chart import Across, Chart, Columns, Line
from ..components.colours import BLUE, DIVERGING, GREY
from ..components.grid_map import GridMap, matrix_cells
from ..components.html import Html, hint, number_text, table
from ..components.live import Updates
from ..components.page import columns, row, stack

_MOST_VECTORS = 8
_VECTORS = ("sample_vector", "condition_vector", "region_vector")


class Fit:
    def __init__(self) -> None:
        self._histogram = Chart(
            "Flat if the background is Gaussian", "1 − P", "Bins", 270, tools=""
        )
        self._objective = Chart(
            "σ makes it flattest",
            "σ",
            "SD of the histogram",
            270,
            x_axis_type="log",
            y_axis_type="log",
        )
        self.layout = columns((self._histogram.pane, 270), (self._objective.pane, 220))

    def updates(self, snapshot: RegionSelectionSnapshot) -> Updates:
        null, sigma = snapshot.null, snapshot.used_sigma
        counts, even = null.histogram(sigma), len(null.scores) / N_CELLS
        limit = 1.5 * max(counts[:-1].max(), even)
        title = (
            f"Last cell: {counts[-1]:,} bins (cut off)"
            if counts[-1] > limit
            else "Flat if the background is Gaussian"
        )
        cells = Columns(np.linspace(0, 1, N_CELLS + 1), np.minimum(counts, limit), BLUE)
        shown = null.sigmas > 0.05 * min(sigma, null.sigma)
        curve = Line(null.sigmas[shown], np.maximum(null.objective[shown], 0.1), GREY)
        return [
            partial(self._histogram.show, [cells, Across(y=even, colour=GREY)], title),
            partial(self._objective.show, [curve, Across(x=sigma)], f"Best σ: {null.sigma:.3g}"),
        ]


class Vectors:
    def __init__(self, analysis: RegionSelection) -> None:
        def choose(names: tuple[str, ...], cell: str) -> None:
            numbers = [int(word) for word in cell.rpartition("vector")[2].replace(",", " ").split()]
            analysis.update(**dict.fromkeys(_VECTORS[2:]) | dict(zip(names, numbers, strict=False)))

        def loadings(title: str, x: str, y: str, height: int, *names: str) -> GridMap:
            plot = GridMap(title, x, y, "", height, partial(choose, names), DIVERGING)
            plot.figure.xaxis.major_label_orientation = 0
            return plot

        self._samples = loadings("Sample loadings", "Vector", "", 220, "sample_vector")
        self._conditions = loadings("Condition loadings", "Vector", "", 220, "condition_vector")
        self._core = loadings(
            "Core tensor G", "Sample and condition vectors", "Region vector", 220, *_VECTORS
        )
        self._reason = Html(css_classes=["reason"], align="center")
        auto = button("Auto", lambda: analysis.update(**dict.fromkeys(_VECTORS)))
        loading_maps = columns((self._samples.pane, 260), (self._conditions.pane, 200))
        self.layout = stack(row(self._reason, auto), loading_maps, self._core.pane)

    def updates(self, snapshot: RegionSelectionSnapshot) -> Updates:
        found, design, chosen = snapshot.decomposed, snapshot.design, snapshot.component
        yield partial(self._reason.write, hint(f"{chosen.reason} Click to choose another."))
        for plot, matrix, names, vector in (
            (self._samples, found.samples, design.samples, chosen.sample),
            (self._conditions, found.conditions, design.conditions, chosen.condition),
        ):
            frame = pd.DataFrame(matrix, names, [str(i + 1) for i in range(len(matrix))]).iloc[
                :, : max(_MOST_VECTORS, vector + 1)
            ]
            cells = matrix_cells(frame)
            yield partial(
                plot.show,
                cells.assign(id=cells["y"] + " in vector " + cells["x"]),
                list(frame),
                names,
                -1,
                1,
            )
            yield partial(plot.mark, [(str(vector + 1), name) for name in names])
        core = found.core[:_MOST_VECTORS, :5, :4]
        pairs = [f"{j + 1}, {k + 1}" for j in range(core.shape[1]) for k in range(core.shape[2])]
        rows, limit = [str(i + 1) for i in range(len(core))], float(np.abs(core).max())
        cells = matrix_cells(pd.DataFrame(core.reshape(len(core), -1), rows, pairs))
        cells["id"] = "sample, condition and region vector " + cells["x"] + ", " + cells["y"]
        yield partial(self._core.show, cells, pairs, rows, -limit, limit)
        yield partial(
            self._core.mark,
            [(f"{chosen.sample + 1}, {chosen.condition + 1}", str(chosen.region + 1))],
        )
        for plot in (self._conditions, self._core):
            yield partial(setattr, plot.pane, "visible", len(design.conditions) > 1)


class Checks:
    def __init__(self) -> None:
        self.layout = Html(css_classes=["checks"])

    def updates(self, snapshot: RegionSelectionSnapshot) -> Updates:
        parts = ["<h3>Against the peaks</h3>", hint("Set `peaks` for precision and recall.")]
        for found in snapshot.agreement.to_dict("records"):
            counts = [f"{found[name]:,}" for name in ("n_enriched", "n_in_peaks", "n_both")]
            shares = [number_text(found[name]) for name in ("precision", "recall")]
            parts[1] = table(
                ["", "Enriched", "In peaks", "Both", "Precision", "Recall"],
                [["Bins", *counts, *shares]],
            )
        rows = [
            [
                escape(f"{size} Gaussians"),
                f"{own['bic'].iloc[0]:,.0f}",
                *(
                    f"{a:,} of {a + b:,}"
                    for a, b in zip(own["n_selected"], own["n_other"], strict=True)
                ),
            ]
            for size, own in snapshot.mixture.groupby("n_gaussians")
        ]
        parts += [
            "<h3>Selected bins in each cluster of a mixture</h3>",
            table(["", "BIC", "Lowest", "2nd", "3rd", "4th"], rows),
        ]
        return [partial(self.layout.write, "".join(parts))]
