"""`Chart` plots lines, bars, points and reference lines, each given as a small record."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bokeh.models import ColumnDataSource, DataRange1d, LinearScale, Range1d

from .colours import RED
from .plot import TEXT_COLOUR, Plot, put, source

_TEXT_STYLE = {"text_font_size": "11px", "text_color": TEXT_COLOUR, "text_baseline": "middle"}


class Line(NamedTuple):
    """A line joins its points in the order given."""

    x: Any
    y: Any
    colour: str
    label: str = ""


class Columns(NamedTuple):
    """The columns of a histogram have one more edge than heights."""

    edges: Any
    heights: Any
    colour: str
    label: str = ""


class Points(NamedTuple):
    """Points have one colour and one name for all of them, or one for each."""

    x: Any
    y: Any
    colour: Any
    label: str = ""
    names: Any = ""  # on hover, and for a click
    size: float = 6


class Texts(NamedTuple):
    """Each text is written just to the right of its position."""

    x: Any
    y: Any
    text: Any


class Across(NamedTuple):
    """A dashed reference line runs across the plot at this x, or at this y."""

    x: float = np.nan
    y: float = np.nan
    colour: str = RED


Layer = Line | Columns | Points | Texts | Across


class ChartData(NamedTuple):
    """ChartData holds all that a chart shows. Without a title, the chart keeps its own."""

    layers: Sequence[Layer]
    title: str | None = None


class Chart(Plot):
    """A Chart plots any number of layers. Those with a label are listed in the corner `legend`."""

    def __init__(
        self, title: str, x: str, y: str, height: int, legend: str = "top_right", **options: Any
    ) -> None:
        options.setdefault("x_range", DataRange1d(range_padding=0.03))
        super().__init__(title, x, y, height, **options)
        plot = self.figure

        self._columns = source("left", "right", "top", "colour")
        fill = {"color": "colour", "alpha": 0.65, "line_width": 0}
        plot.quad("left", "right", "top", 0, source=self._columns, **fill)

        self._lines = source("xs", "ys", "colour")
        plot.multi_line("xs", "ys", color="colour", line_width=2, source=self._lines)

        self._points = source("x", "y", "colour", "name", "size")
        self.points = plot.scatter(
            "x", "y", size="size", color="colour", alpha=0.7, line_width=0, source=self._points
        )
        self.hover(self.points, [("", "@name"), (x, "@x"), (y, "@y")])

        self._texts = source("x", "y", "text")
        plot.text("x", "y", "text", x_offset=6, source=self._texts, **_TEXT_STYLE)

        self._across = source("x", "y", "colour")
        dashes = {"line_color": "colour", "line_width": 1.5, "line_dash": [5, 3]}
        plot.vspan("x", source=self._across, **dashes)
        plot.hspan("y", source=self._across, **dashes)

        # Bokeh 3.10 would fit an automatic range to the legend's glyphs too, and stretch it to 1,
        # although they have ranges of their own.
        for axis_range in (plot.x_range, plot.y_range):
            if isinstance(axis_range, DataRange1d):
                axis_range.renderers = list(plot.renderers)
        self._legend = _GlyphLegend(plot, legend, height)

    def draw(self, data: ChartData) -> None:
        """Replace all that is drawn."""
        layers, title = data

        def layers_of(kind: type) -> list[Any]:
            return [layer for layer in layers if isinstance(layer, kind)]

        if title is not None:
            self.figure.title.text = title
        histograms = [
            (columns.edges[:-1], columns.edges[1:], columns.heights, columns.colour)
            for columns in layers_of(Columns)
        ]
        _put_joined(self._columns, histograms)
        scatters = [
            (points.x, points.y, points.colour, points.names, points.size)
            for points in layers_of(Points)
        ]
        _put_joined(self._points, scatters)
        _put_joined(self._texts, layers_of(Texts))
        _put_joined(self._across, layers_of(Across))
        lines = layers_of(Line)
        xs = [np.asarray(line.x, np.float32) for line in lines]
        ys = [np.asarray(line.y, np.float32) for line in lines]
        put(self._lines, {"xs": xs, "ys": ys, "colour": [line.colour for line in lines]})
        self._legend.show([layer for layer in layers if getattr(layer, "label", "")])


class _GlyphLegend:
    """A legend that is drawn as glyphs, on ranges that run from 0 to 1 across the plot.

    In Bokeh 3.10, each change to the size of a real `Legend` lays the whole page out again.
    """

    def __init__(self, plot: Any, corner: str, height: int) -> None:
        plot.extra_x_ranges = {"key": Range1d(start=0, end=1)}
        plot.extra_y_ranges = {"key": Range1d(start=0, end=1)}
        plot.extra_x_scales = {"key": LinearScale()}
        plot.extra_y_scales = {"key": LinearScale()}
        self._is_at_top = corner.startswith("top")
        self._row_height = 16 / (height - 70)  # the title and the x axis take about 70 pixels
        self._entries = source("y", "colour", "label")
        if corner.endswith("left"):
            x = 0.03
            alignment = {"text_align": "left", "x_offset": 8}
        else:
            x = 0.97
            alignment = {"text_align": "right", "x_offset": -8}
        position = {"x": x, "y": "y", "x_range_name": "key", "y_range_name": "key"}
        plot.scatter(marker="square", size=8, color="colour", source=self._entries, **position)
        plot.text(text="label", source=self._entries, **position, **alignment, **_TEXT_STYLE)

    def show(self, layers: Sequence[Any]) -> None:
        from_edge = self._row_height * (np.arange(len(layers)) + 0.7)
        ys = 1 - from_edge if self._is_at_top else from_edge
        entries = [(y, layer.colour, layer.label) for y, layer in zip(ys, layers, strict=True)]
        _put_joined(self._entries, entries)


def _put_joined(target: ColumnDataSource, records: Sequence[Sequence[Any]]) -> None:
    """Fill a source with these records, one after another.

    Each record has a value or an array for each of the source's columns, in their order.
    """
    if not records:
        put(target, {name: [] for name in target.data})
        return
    broadcast = [np.broadcast_arrays(*map(np.atleast_1d, record)) for record in records]
    columns = [np.concatenate(parts) for parts in zip(*broadcast, strict=True)]
    put(target, dict(zip(target.data, columns, strict=True)))
