"""These functions make the HoloViews layers that the figures of several pages share."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from .colours import RED


def reference_line(x: float | None = None, y: float | None = None, colour: str = RED) -> Any:
    """Return a dashed line that runs across the plot at this x, or else at this y."""
    line = hv.HLine(y) if x is None else hv.VLine(x)
    return line.opts(color=colour, line_width=1.5, line_dash="dashed")


def named_rows(names: Sequence[str]) -> dict[str, Any]:
    """Return the options that name the rows at y = 0, 1, 2 and so on, from the top down."""
    return {
        "yticks": list(enumerate(names)),
        "ylim": (-0.6, len(names) - 0.4),
        "invert_yaxis": True,
    }


def named_cells(matrix: pd.DataFrame) -> dict[str, Any]:
    """Return the options that name the rows and the columns of a `heat_map`."""
    columns = [str(name) for name in matrix.columns]
    longest = max(map(len, columns))
    is_crowded = longest > 4 and longest * len(columns) > 24
    return named_rows([str(name) for name in matrix.index]) | {
        "xticks": list(enumerate(columns)),
        "xlim": (-0.5, len(columns) - 0.5),
        "xrotation": 45 if is_crowded else 0,
        "show_grid": False,
    }


def bars(names: Sequence[str], values: Any, colours: Any) -> Any:
    """Return horizontal bars that start at zero. `named_rows` puts their names on the axis."""
    rows = np.arange(len(names))
    half = min(0.35, 0.1 * len(names))  # so that a lone bar still looks like a bar
    table = pd.DataFrame({"x0": 0.0, "y0": rows - half, "x1": np.asarray(values, float)})
    table = table.assign(y1=rows + half, id=list(names), value=table["x1"], colour=colours)
    return hv.Rectangles(table, vdims=["id", "value", "colour"]).opts(
        color="colour",
        line_width=0,
        xlim=(0, None),
        hover_tooltips=[("", "@id"), ("", "@value{0,0[.][000]}")],
    )


def boxes(names: Sequence[str], quantiles: pd.DataFrame, colours: Any) -> list[Any]:
    """Return horizontal box plots of the columns `low`, `q1`, `median`, `q3` and `high`.

    `named_rows` puts their names on the axis.
    """
    rows = np.arange(len(names))
    table = quantiles.assign(
        row=rows, same_row=rows, top=rows - 0.3, bottom=rows + 0.3, id=list(names), colour=colours
    ).assign(same_median=quantiles["median"])
    whiskers = hv.Segments(table, ["low", "row", "high", "same_row"], "colour")
    middles = hv.Rectangles(table, ["q1", "top", "q3", "bottom"], ["id", "median", "colour"])
    medians = hv.Segments(table, ["median", "top", "same_median", "bottom"], [])
    tooltips = [("", "@id"), ("Median", "@median")]
    return [
        whiskers.opts(color="colour", line_width=1.5),
        middles.opts(color="colour", line_width=0, hover_tooltips=tooltips),
        medians.opts(color="white", line_width=2),
    ]


def heat_map(
    matrix: pd.DataFrame,
    value: str,
    palette: Sequence[str],
    limits: tuple[float, float],
    ids: pd.DataFrame | None = None,
) -> Any:
    """Return a matrix as coloured cells. `named_cells` puts its labels on the axes.

    `value` names the colour bar. `ids` holds each cell's tooltip, which is also what a click on it
    sends. Without it, a cell is known by its row and its column.
    """
    rows, columns = (places.ravel() for places in np.indices(matrix.shape))
    if ids is None:
        names = [f"{row} and {column}" for row in matrix.index for column in matrix.columns]
    else:
        names = ids.to_numpy().ravel()
    # In HoloViews 1.23, `HeatMap` fails on the text columns of pandas 3.
    corners = {"x0": columns - 0.48, "y0": rows - 0.47, "x1": columns + 0.48, "y1": rows + 0.47}
    cells = pd.DataFrame(corners | {"value": matrix.to_numpy(float).ravel(), "id": names})
    return hv.Rectangles(cells, vdims=["value", "id"]).opts(
        color="value",
        line_width=0,
        cmap=list(palette),
        clim=limits,
        clipping_colors={"NaN": "#88888822"},
        colorbar=True,
        clabel=value,
        hover_tooltips=[("", "@id"), (value, "@value{0,0[.][000]}")],
    )
