"""`Bars` plots one horizontal bar for each name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bokeh.models import FactorRange, Range1d

from .plot import Plot, put, source


class BarData(NamedTuple):
    """BarData holds a name, a length and a colour for each bar."""

    names: Sequence[str]
    values: Any
    colours: Sequence[str]


class Bars(Plot):
    """Plots named horizontal bars that start at zero."""

    def __init__(self, title: str, x: str, height: int) -> None:
        ranges = {"x_range": Range1d(start=0, end=1), "y_range": FactorRange()}
        super().__init__(title, x, "", height, tools="", **ranges)
        self._bars = source("name", "value", "colour", "height")
        self.renderer = self.figure.hbar(
            y="name", right="value", height="height", color="colour", source=self._bars
        )
        self.figure.ygrid.visible = False
        self.hover(self.renderer, [("", "@name"), (x, "@value{0,0[.][00]}")])

    def draw(self, data: BarData) -> None:
        """Draw the bars from top to bottom. A name that repeats keeps only its first bar."""
        names, values, colours = data
        _, first_rows = np.unique(np.array(names, dtype=object), return_index=True)
        rows = np.sort(first_rows)
        self.figure.y_range.factors = [names[row] for row in rows[::-1]]
        longest = float(np.nanmax(values, initial=0))
        self.figure.x_range.end = 1.04 * longest if longest else 1
        thickness = min(0.7, 0.2 * len(rows))  # so that a lone bar still looks like a bar
        bars = {
            "name": np.asarray(names)[rows],
            "value": np.asarray(values)[rows],
            "colour": np.asarray(colours)[rows],
            "height": np.full(len(rows), thickness),
        }
        put(self._bars, bars)
