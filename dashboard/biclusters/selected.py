"""This module draws the signals of the selected bicluster."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.chart import Chart, ChartData, Line
from ..components.colours import AMOUNT, GREY
from ..components.image_plot import ImageData, ImagePlot
from ..components.page import stack

_FEWEST_MARKS = 5  # marks from outside the bicluster make up this number
_MOST_MARKS = 8
_MOST_ROWS = 300
_GAP = 2  # bins between one mark and the next


class Signals(NamedTuple):
    """Signals holds both plots of a bicluster, and the marks' names along their shared axis."""

    heatmap: ImageData
    profiles: ChartData
    ticks: dict[float, str]


class Selected:
    """Shows a heatmap of each mark at one bicluster's loci, and their means against the others'.

    The marks lie side by side, on the same x in both plots.
    """

    def __init__(self) -> None:
        self._heatmap = ImagePlot("", "", "Loci", "Signal", AMOUNT, 185)
        self._profiles = Chart(
            "", "", "Mean signal", 140, tools="", x_range=self._heatmap.figure.x_range
        )
        for plot in (self._heatmap, self._profiles):
            plot.figure.update(min_border_left=56, min_border_right=66)
        self.layout = stack(self._heatmap.pane, self._profiles.pane)

    @staticmethod
    def compute(
        snapshot: BiclustersSnapshot,
        name: str,
        has_locus: np.ndarray,
        has_mark: np.ndarray,
        colours: Sequence[str],
    ) -> Signals:
        tensor = snapshot.tensor
        values = snapshot.normalised
        n_bins = values.shape[2]
        n_marks = max(min(has_mark.sum(), _MOST_MARKS), _FEWEST_MARKS)
        marks = np.argsort(~has_mark, kind="stable")[:n_marks]  # the bicluster's marks first
        profiles = values[has_locus][:, marks]
        limits = tuple(np.nanpercentile(profiles, [2, 99]).tolist()) if profiles.size else (0, 1)
        lines, ticks = [], {}
        for place, mark in enumerate(marks):
            x = place * (n_bins + _GAP) + np.arange(n_bins) + 0.5
            for rows, colour in ((~has_locus, GREY), (has_locus, colours[int(mark)])):
                if rows.any():
                    lines.append(Line(x, np.nan_to_num(values[rows, mark]).mean(axis=0), colour))
            label = tensor.marks[mark]
            ticks[float(x.mean())] = label if has_mark[mark] else f"({label})"
        heatmap_title = f"{name}: {has_locus.sum():,} loci" if name else ""
        profiles_title = f"Its mean and the other loci's (grey), {_span(tensor.positions)}"
        heatmap = ImageData(_side_by_side(profiles), limits, title=heatmap_title)
        return Signals(heatmap, ChartData(lines, profiles_title), ticks)

    def draw(self, signals: Signals) -> None:
        self._heatmap.draw(signals.heatmap)
        self._profiles.draw(signals.profiles)
        for plot in (self._heatmap, self._profiles):
            plot.label_ticks(plot.figure.xaxis[0], signals.ticks)


def _side_by_side(profiles: np.ndarray) -> np.ndarray:
    """Turn locus × mark × position into an image, with rows in order of the first mark's peak."""
    peaks = np.nan_to_num(profiles[:, 0]).argmax(axis=1)
    rows = np.argsort(peaks, kind="stable")[:: len(profiles) // _MOST_ROWS + 1]
    padded = np.pad(profiles[rows], ((0, 0), (0, 0), (0, _GAP)), constant_values=np.nan)
    n_rows, n_marks, width = padded.shape
    return padded.reshape(n_rows, n_marks * width)


def _span(positions: np.ndarray) -> str:
    """Say which bases the bins cover, unless they are only numbered."""
    half_bin = (positions[1] - positions[0]) / 2
    if half_bin > 0.5:
        return f"{positions[0] - half_bin:,.0f} to {positions[-1] + half_bin:,.0f} bp"
    return "by bin"
