"""`GridMap` colours a value over two lists of names."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from bokeh.models import BasicTicker, ColorBar, FactorRange, LinearColorMapper

from .colours import RED, STRENGTH
from .plot import Plot, put, source

_CELL_COLUMNS = ("x", "y", "value", "id")


def colour_bar(mapper: Any, title: str) -> ColorBar:
    return ColorBar(
        color_mapper=mapper,
        title=title,
        title_text_font_style="normal",
        title_text_font_size="11px",
        major_label_text_font_size="10px",
        ticker=BasicTicker(desired_num_ticks=4),
        title_standoff=8,
        width=9,
        padding=4,
        background_fill_alpha=0,
    )


def matrix_cells(matrix: pd.DataFrame) -> pd.DataFrame:
    """Return a matrix as the table of cells that `MapData` holds."""
    cells = matrix.rename_axis(index="y", columns="x").stack().reset_index(name="value")
    return cells.assign(id=cells["y"] + " and " + cells["x"])


class MapData(NamedTuple):
    """MapData holds cells, with `xs` from left to right and `ys` from top to bottom."""

    cells: pd.DataFrame | None
    xs: Sequence[str]
    ys: Sequence[str]
    low: float = 0  # values below it are grey
    high: float | None = None  # without it, the colours reach to the largest value
    title: str | None = None
    marked: Collection[tuple[str, ...]] = ()  # the (x, y) of the cells to outline


class GridMap(Plot):
    """A heat map of cells, which have the columns `x`, `y`, `value` and `id`.

    A click on a cell calls `on_pick` with its id.
    """

    def __init__(
        self,
        title: str,
        x: str,
        y: str,
        value: str,
        height: int,
        on_pick: Callable[[Any], object] | None = None,
        palette: Sequence[str] = STRENGTH,
    ) -> None:
        ranges = {"x_range": FactorRange(), "y_range": FactorRange()}
        super().__init__(title, x, y, height, tools="", **ranges)
        self._cells = source(*_CELL_COLUMNS)
        self._marked = source("x", "y")
        self._mapper = LinearColorMapper(
            palette=palette, low=0, high=1, nan_color="#8882", low_color="#8884"
        )
        colour = {"field": "value", "transform": self._mapper}
        cells = self.figure.rect(
            "x", "y", 0.94, 0.92, color=colour, line_width=0, source=self._cells
        )
        outline = {"fill_color": None, "line_color": RED, "line_width": 2.5}
        self.figure.rect("x", "y", 1, 1, source=self._marked, **outline)
        self.figure.add_layout(colour_bar(self._mapper, value), "right")
        self.figure.xaxis.major_label_orientation = 0.9
        self.figure.grid.visible = False
        self.hover(cells, [("", "@id"), (value, "@value{0,0[.][00]}")])
        if on_pick:
            self.on_pick(cells, "id", on_pick)

    def draw(self, data: MapData) -> None:
        cells, xs, ys, low, high, title, marked = data
        shown: Any = pd.DataFrame(columns=list(_CELL_COLUMNS)) if cells is None else cells
        if title is not None:
            self.figure.title.text = title
        self.figure.x_range.factors = list(xs)
        self.figure.y_range.factors = list(ys)[::-1]
        if high is None:
            largest = np.nanmax(shown["value"].to_numpy(float), initial=0)
            high = max(float(largest), low + 1)
        self._mapper.update(low=low, high=high)
        put(self._cells, {name: shown[name] for name in _CELL_COLUMNS})
        on_map = [(x, y) for x, y in marked if x in xs and y in ys]
        put(self._marked, {"x": [x for x, _ in on_map], "y": [y for _, y in on_map]})
