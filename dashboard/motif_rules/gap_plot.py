"""`GapPlot` shows how far apart two motifs lie, over the whole length of the sequences.

It is drawn with HoloViews, since it follows no dragged slider.
"""

from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # registers the backend, without the notebook set-up
import numpy as np
import pandas as pd
import panel as pn

from ...analyses.motif_rules.site_index import Window
from ..components.colours import BLUE, GREY, ORANGE
from ..components.plot import style

_HEIGHT = 190
_BINS = 40  # roughly the most that a histogram has

hv.Store.set_current_backend("bokeh")


class GapPlot:
    """A plot of the gaps in expressing genes and in the others, with the chosen range shaded."""

    def __init__(self, gaps: pd.DataFrame, chosen: Window | None) -> None:
        self._pipe = hv.streams.Pipe(data=(gaps, chosen))
        plot = hv.DynamicMap(lambda data: _histogram(*data), streams=[self._pipe])
        self.pane = pn.pane.HoloViews(
            plot, backend="bokeh", sizing_mode="stretch_width", height=_HEIGHT, margin=0
        )

    def draw(self, gaps: pd.DataFrame, chosen: Window | None) -> None:
        self._pipe.send((gaps, chosen))


def _bin_edges(gaps: pd.DataFrame) -> np.ndarray:
    """Return the edges of bins that cover all gaps, with a round width where one fits."""
    span = int(gaps["gap"].to_numpy().max(initial=0)) + 1
    round_widths = [width for width in (1, 2, 5, 10, 20, 50) if span <= _BINS * width]
    width = round_widths[0] if round_widths else span // _BINS
    return np.arange(0, span + width, width)


def _histogram(gaps: pd.DataFrame, chosen: Window | None) -> Any:
    """Return the two histograms, in which a gene weighs the same however many gaps it has."""
    edges = _bin_edges(gaps)
    layers = []
    for label, expressed, colour in (("Background", False, GREY), ("Group", True, BLUE)):
        group = gaps.loc[gaps["expressed"] == expressed]
        gaps_in_gene = group.groupby("gene")["gap"].transform("size")
        weights = 1 / gaps_in_gene / max(group["gene"].nunique(), 1)
        shares, _ = np.histogram(group["gap"], edges, weights=weights)
        histogram = hv.Histogram(
            (edges, shares), kdims="Gap (bp)", vdims="Share of gaps", label=label
        )
        layers.append(histogram.opts(color=colour, alpha=0.6, line_width=0, framewise=True))
    span = hv.VSpan(*(chosen or (0, 0))).opts(color=ORANGE, alpha=0.2, line_width=0)
    return hv.Overlay([*layers, span]).opts(
        title="Gaps in the whole sequence",
        responsive=True,
        height=_HEIGHT,
        framewise=True,
        shared_axes=False,
        show_legend=False,  # the plot above it has one
        backend_opts={"plot.output_backend": "canvas"},
        default_tools=["box_zoom", "reset"],
        active_tools=["box_zoom"],
        hooks=[lambda plot, _: style(plot.state)],
    )
