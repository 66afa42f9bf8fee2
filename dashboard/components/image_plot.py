"""`ImagePlot` draws a matrix as an image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bokeh.models import FactorRange, LinearColorMapper, Range1d

from .grid_map import colour_bar
from .plot import Plot, put, source


class ImageData(NamedTuple):
    """ImageData holds a matrix. Its colours run between `limits`, and the x axis over `span`."""

    values: np.ndarray
    limits: tuple[float, float]
    names: Sequence[str] | None = None  # of the rows
    span: tuple[float, float] | None = None
    title: str | None = None


class ImagePlot(Plot):
    """A heat map of a matrix, whose row 0 is at the top. With `named_rows`, rows have names."""

    def __init__(
        self,
        title: str,
        x: str,
        y: str,
        value: str,
        palette: Sequence[str],
        height: int,
        named_rows: bool = False,
    ) -> None:
        rows = FactorRange() if named_rows else Range1d(start=0, end=1)
        ranges = {"x_range": Range1d(start=0, end=1), "y_range": rows}
        super().__init__(title, x, y, height, tools="xbox_zoom,reset", **ranges)
        self._image = source("image", "x", "width", "height")
        self._mapper = LinearColorMapper(palette=palette, low=0, high=1, nan_color="#8882")
        image = self.figure.image(
            "image", "x", 0, "width", "height", color_mapper=self._mapper, source=self._image
        )
        self.figure.add_layout(colour_bar(self._mapper, value), "right")
        self.figure.grid.visible = False
        self.hover(image, [(value, "@image{0.00}")])

    def draw(self, data: ImageData) -> None:
        values, limits, names, span, title = data
        if not values.size:
            values = np.full((max(len(values), 1), 1), np.nan)
        left, right = span or (0, values.shape[1])
        plot = self.figure
        if title is not None:
            plot.title.text = title
        plot.x_range.update(start=left, end=right, reset_start=left, reset_end=right)
        if names is None:
            plot.y_range.update(end=len(values), reset_end=len(values))
        else:
            plot.y_range.factors = list(names)[::-1]
        self._mapper.update(low=limits[0], high=limits[1])
        image = np.ascontiguousarray(values[::-1], np.float32)
        put(
            self._image,
            {"image": [image], "x": [left], "width": [right - left], "height": [len(values)]},
        )
