"""This module plots the scores along the genome."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from bokeh.events import RangesUpdate
from bokeh.models import NumeralTickFormatter, Range1d

from ...analyses.region_selection.layout import Envelope, GenomeAxis
from ...analyses.region_selection.selection import Selected
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ..components.colours import BLUE, GREY, ORANGE, RED
from ..components.frame import TEXT_COLOUR
from ..components.plot import Plot, put, source
from .places import PLOT_HEIGHT, chosen_place

_NARROWEST_NAMED = 0.025  # a chromosome's share of the axis, below which its name would not fit


class GenomeData(NamedTuple):
    """GenomeData holds the columns of scores, the chromosomes, and the place to mark in Mb."""

    columns: dict[str, Any]
    axis: GenomeAxis
    chrom_names: np.ndarray
    marked: float
    title: str


class GenomePlot(Plot):
    """Draws the scores along the chromosomes, laid end to end.

    Only as many columns as fit on a screen are sent, at any zoom.
    """

    help = (
        "The score says how far the signal that the tracks share lies above the background, in"
        " standard deviations of the background. Drag to zoom in, and click to see the tracks at"
        " that place, which the dashed line marks."
    )

    def __init__(
        self,
        on_zoom: Callable[[Any], object] | None = None,
        on_tap: Callable[[float], object] | None = None,
        height: int = PLOT_HEIGHT,  # as high as the tracks, which a report puts beside it
    ) -> None:
        options = {"x_range": Range1d(start=0, end=1), "tools": "xbox_zoom,xpan,xwheel_zoom,reset"}
        super().__init__("Scores", "Position (Mb)", "Score (SDs)", height, **options)
        self._extent = (0.0, 1.0)
        self._columns = source("left", "right", "low", "high", "colour")
        self._marked = source("x")
        self._chroms = source("x", "name", "y")

        plot = self.figure
        plot.toolbar.active_drag = plot.toolbar.tools[0]
        plot.xaxis.formatter = NumeralTickFormatter(format="0,0[.][000]")
        plot.xgrid.visible = False
        plot.yaxis.ticker.desired_num_ticks = 3
        plot.quad(
            "left", "right", "high", "low", color="colour", line_width=0.6, source=self._columns
        )
        plot.vspan("x", line_color=GREY, line_alpha=0.5, source=self._chroms)
        text_style = {"text_font_size": "10px", "text_color": TEXT_COLOUR, "text_baseline": "top"}
        plot.text("x", "y", "name", x_offset=3, source=self._chroms, **text_style)
        plot.vspan("x", line_color=RED, line_dash=[3, 3], source=self._marked)
        self._key = self.add_key(
            {"Enriched": BLUE, "Depleted": ORANGE, "Background": GREY, "Shown in Tracks": RED},
            "right",
        )
        if on_zoom:
            plot.on_event(RangesUpdate, lambda event: on_zoom((event.x0, event.x1)))
        if on_tap:
            self.on_tap(lambda x, y: on_tap(x))

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> GenomeData:
        """Return the scores within the view's `span`, and the middle of its `place`."""
        axis = snapshot.genome_axis
        columns = _columns(snapshot.envelope(view.span), snapshot.used_sigma, snapshot.selected)
        is_wide = np.diff(axis.origins) > _NARROWEST_NAMED * axis.length
        chrom_names = np.where(is_wide, axis.chroms.str.removeprefix("chr"), "")
        extent = "the genome"
        if len(with_bins := _chroms_with_bins(axis)) == 1:
            extent, chrom_names = with_bins[0], np.full(len(chrom_names), "")
        place = chosen_place(snapshot, view)
        marked = axis.origins[place.chrom] + (place.start + place.end) / 2 / 1e6
        title = f"{snapshot.target_mark or 'The signal'} along {extent}"
        return GenomeData(columns, axis, chrom_names, marked, title)

    def draw(self, data: GenomeData) -> None:
        columns, axis, chrom_names, marked, title = data
        start, end = extent = (float(axis.left[0]), axis.length)
        if extent != self._extent:
            self._extent = extent
            self.figure.x_range.update(
                start=start, end=end, reset_start=start, reset_end=end, bounds=extent
            )
        self.figure.title.text = title
        joined = ", chromosomes end to end" if len(_chroms_with_bins(axis)) > 1 else ""
        self.figure.xaxis.axis_label = f"Position (Mb{joined})"
        self._key["Depleted"].visible = ORANGE in columns["colour"]
        put(self._columns, columns)
        top = np.full(len(chrom_names), 1.08 * columns["high"].max(initial=1))
        put(self._chroms, {"x": axis.origins[:-1], "name": chrom_names, "y": top})
        put(self._marked, {"x": [marked]})


def _chroms_with_bins(axis: GenomeAxis) -> list[str]:
    return list(axis.chroms[np.diff(axis.origins) > 0])


def _columns(envelope: Envelope, sigma: float, selected: Selected) -> dict[str, Any]:
    """Return a grey bar for each column, and over it one in colour for its selected bins."""
    bounds = selected.rows.searchsorted(envelope.edges)
    is_hit = np.diff(bounds) > 0
    scores = selected.signed_score[: bounds[-1]]
    highest, lowest = np.zeros((2, len(is_hit)))
    highest[is_hit] = np.maximum.reduceat(scores, bounds[:-1][is_hit])
    lowest[is_hit] = np.minimum.reduceat(scores, bounds[:-1][is_hit])
    is_up, is_down = highest > 0, lowest < 0
    n_up, n_down = is_up.sum(), is_down.sum()
    left, right = envelope.left, envelope.right
    # Each field has the grey parts first, then the enriched, then the depleted.
    parts = {
        "left": [left, left[is_up], left[is_down]],
        "right": [right, right[is_up], right[is_down]],
        "low": [np.minimum(envelope.low / sigma, 0), np.zeros(n_up), lowest[is_down]],
        "high": [np.maximum(envelope.high / sigma, 0), highest[is_up], np.zeros(n_down)],
    }
    columns = {field: np.concatenate(arrays) for field, arrays in parts.items()}
    columns["colour"] = np.repeat([GREY, BLUE, ORANGE], np.array([len(left), n_up, n_down]))
    return columns
