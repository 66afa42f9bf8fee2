"""One bicluster: a heatmap for each mark, and its mean profiles against the other loci."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.chart import Chart, Line
from ..components.colours import AMOUNT, GREY
from ..components.image_plot import ImagePlot
from ..components.live import Updates
from ..components.page import stack

_MOST_MARKS, _MOST_ROWS, _GAP = 8, 300, 2


class Selected:
    """The marks lie side by side, on the same x in both plots."""

    def __init__(self) -> None:
        self._heatmap = ImagePlot("", "", "Loci", "Signal", AMOUNT, 185)
        self._profiles = Chart(
            "", "", "Mean signal", 140, tools="", x_range=self._heatmap.figure.x_range
        )
        for plot in (self._heatmap, self._profiles):
            plot.figure.update(min_border_left=56, min_border_right=66)
        self.layout = stack(self._heatmap.pane, self._profiles.pane)

    def updates(
        self,
        snapshot: BiclustersSnapshot,
        name: str,
        loci: np.ndarray,
        has_mark: np.ndarray,
        colours: Sequence[str],
    ) -> Updates:
        tensor, values = snapshot.tensor, snapshot.normalised
        marks = np.argsort(~has_mark, kind="stable")[: max(min(has_mark.sum(), _MOST_MARKS), 5)]
        width = values.shape[2] + _GAP
        own = values[loci][:, marks]
        own = own[np.argsort(np.nan_to_num(own[:, 0]).argmax(axis=1), kind="stable")]
        drawn = np.pad(
            own[:: len(own) // _MOST_ROWS + 1], ((0, 0), (0, 0), (0, _GAP)), constant_values=np.nan
        )
        limits = tuple(np.nanpercentile(own, [2, 99]).tolist()) if own.size else (0, 1)
        lines, ticks = [], {}
        for place, mark in enumerate(marks):
            x = place * width + np.arange(values.shape[2]) + 0.5
            for rows, colour in ((~loci, GREY), (loci, colours[int(mark)])):
                if rows.any():
                    lines.append(Line(x, np.nan_to_num(values[rows, mark]).mean(axis=0), colour))
            ticks[float(x.mean())] = (
                tensor.marks[mark] if has_mark[mark] else f"({tensor.marks[mark]})"
            )
        half = (tensor.positions[1] - tensor.positions[0]) / 2
        span = f"{tensor.positions[0] - half:,.0f} to {tensor.positions[-1] + half:,.0f} bp"
        title = f"Its mean and the other loci's (grey), {span if half > 0.5 else 'by bin'}"
        image = drawn.reshape(len(drawn), len(marks) * width)
        return [
            partial(
                self._heatmap.show,
                image,
                limits,
                None,
                None,
                f"{name}: {loci.sum():,} loci" if name else "",
            ),
            partial(self._profiles.show, lines, title),
            *(
                partial(plot.label_ticks, plot.figure.xaxis[0], ticks)
                for plot in (self._heatmap, self._profiles)
            ),
        ]
