"""Scores along the genome. Only as many columns as fit on a screen are sent, at any zoom."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bokeh.events import RangesUpdate
from bokeh.models import NumeralTickFormatter, Range1d

from ...analyses.region_selection.layout import Envelope
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ..components.colours import BLUE, GREY, ORANGE, RED
from ..components.live import Updates
from ..components.plot import Plot, put, source


class GenomePlot(Plot):
    def __init__(
        self, on_zoom: Callable[[Any], object], on_tap: Callable[[float], object], height: int
    ) -> None:
        title = "Blue is enriched and orange depleted; drag to zoom, click to inspect"
        options = {"x_range": Range1d(start=0, end=1), "tools": "xbox_zoom,xpan,xwheel_zoom,reset"}
        super().__init__(
            title, "Position (Mb, chromosomes end to end)", "Score (u / σ)", height, **options
        )
        plot, self._length = self.figure, 1.0
        plot.toolbar.active_drag = plot.toolbar.tools[0]
        plot.xaxis.formatter, plot.xgrid.visible = NumeralTickFormatter(format="0,0[.][000]"), False
        self._columns, self._marked = source("left", "right", "low", "high", "colour"), source("x")
        plot.quad(
            "left", "right", "high", "low", color="colour", line_width=0.6, source=self._columns
        )
        self._chroms = source("x", "name", "y")
        plot.vspan("x", line_color=GREY, line_alpha=0.5, source=self._chroms)
        look = {"text_font_size": "10px", "text_color": "#808a90", "text_baseline": "top"}
        plot.text("x", "y", "name", x_offset=3, source=self._chroms, **look)
        plot.vspan("x", line_color=RED, line_dash=[3, 3], source=self._marked)
        plot.on_event(RangesUpdate, lambda event: on_zoom((event.x0, event.x1)))
        self.on_tap(lambda x, y: on_tap(x))

    def updates(
        self, snapshot: RegionSelectionSnapshot, span: tuple[float, float] | None, marked: float
    ) -> Updates:
        line, sigma = snapshot.line, snapshot.used_sigma
        cut = np.abs(snapshot.selected.score).min(initial=np.inf)
        is_wide = np.diff(line.origins) > 0.025 * line.length
        chroms = (
            line.origins[:-1],
            np.where(is_wide, snapshot.bins.chroms.str.removeprefix("chr"), ""),
        )
        return [
            partial(self.show, snapshot.envelope(span), sigma, cut, line.length, chroms),
            partial(self.mark, marked),
        ]

    def show(
        self, envelope: Envelope, sigma: float, cut: float, length: float, chroms: tuple[Any, Any]
    ) -> None:
        if length != self._length:
            self._length = length
            self.figure.x_range.update(
                start=0, end=length, reset_start=0, reset_end=length, bounds=(0, length)
            )
        left, right = envelope.left, envelope.right
        low, high = np.minimum(envelope.low / sigma, 0), np.maximum(envelope.high / sigma, 0)
        up, down = high >= cut, low <= -cut
        parts = (
            (left, right, np.maximum(low, -cut), np.minimum(high, cut)),
            (left[up], right[up], np.full(up.sum(), cut), high[up]),
            (left[down], right[down], low[down], np.full(down.sum(), -cut)),
        )
        columns = dict(
            zip(
                ("left", "right", "low", "high"),
                map(np.concatenate, zip(*parts, strict=True)),
                strict=True,
            )
        )
        put(
            self._columns,
            columns | {"colour": np.repeat([GREY, BLUE, ORANGE], [len(part[0]) for part in parts])},
        )
        put(
            self._chroms,
            {"x": chroms[0], "name": chroms[1], "y": np.full(len(chroms[0]), high.max(initial=1))},
        )

    def mark(self, x: float) -> None:
        put(self._marked, {"x": [x]})
