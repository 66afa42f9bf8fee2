"""`Boxes` draws box plots from quantiles that are already computed."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from bokeh.models import FactorRange

from .plot import Plot, put, source

QUANTILES = ("low", "q1", "median", "q3", "high")


class BoxData(NamedTuple):
    """BoxData holds a name, a row of `table` with the `QUANTILES`, and a colour for each box."""

    names: Sequence[str]
    table: pd.DataFrame
    colours: Sequence[str]
    title: str


class Boxes(Plot):
    """Plots named horizontal boxes, each with its whiskers and its median."""

    def __init__(self, title: str, x: str, height: int) -> None:
        super().__init__(title, x, "", height, tools="", y_range=FactorRange())
        self._boxes = source("name", "colour", *QUANTILES)
        self.figure.segment("low", "name", "high", "name", color="colour", source=self._boxes)
        boxes = self.figure.hbar("name", 0.6, "q3", "q1", color="colour", source=self._boxes)
        upright_dash = {"marker": "dash", "angle": 1.5708, "size": 12, "line_width": 2}
        self.figure.scatter("median", "name", color="white", source=self._boxes, **upright_dash)
        self.figure.ygrid.visible = False
        self.hover(boxes, [("", "@name"), ("median", "@median")])

    def draw(self, data: BoxData) -> None:
        names, table, colours, title = data
        self.figure.title.text = title
        self.figure.y_range.factors = list(names)[::-1]
        quantiles = {quantile: table[quantile] for quantile in QUANTILES}
        put(self._boxes, {"name": names, "colour": colours} | quantiles)
