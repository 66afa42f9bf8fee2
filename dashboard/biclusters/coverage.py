"""This module draws each bicluster's coverage over a matrix of its marks, as in Figure 3A."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from bokeh.models import Range1d

from ..components.colours import BLUE, GREY, ORANGE, RED
from ..components.plot import Plot, put, source

MOST_BICLUSTERS = 40
_MOST_MARKS = 12
_TICK_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25)  # shares of the loci


class CoverageData(NamedTuple):
    """CoverageData holds the biclusters, their marks, and the name of the one to shade."""

    table: pd.DataFrame
    has_mark: np.ndarray  # bicluster × mark
    marks: Sequence[str]
    colours: Sequence[str]
    chosen: str


class Coverage(Plot):
    """Shows a bar for each bicluster, with its marks below it.

    The bars lie above y = 0, scaled to a height of 1, and the matrix of marks lies below.
    """

    def __init__(self, on_pick: Callable[[str], object], height: int) -> None:
        ranges = {"x_range": Range1d(start=0, end=1), "y_range": Range1d(start=-1, end=1)}
        super().__init__("Coverage", "", "Marks, and share of the loci", height, tools="", **ranges)
        plot = self.figure
        plot.xaxis.visible = plot.grid.visible = False
        self._bars = source("x", "top", "chance", "colour", "bicluster", "n_loci", "expected_loci")
        self._marked = source("x")
        self._dots = source("x", "y", "colour")
        full_height = {"x": "x", "width": 1, "bottom": -2, "top": 2, "line_width": 0}
        plot.vbar(color=RED, alpha=0.16, source=self._marked, **full_height)
        plot.vbar("x", 0.72, "top", color="colour", source=self._bars)
        plot.rect("x", "chance", 0.9, 3, height_units="screen", color=ORANGE, source=self._bars)
        plot.scatter("x", "y", marker="square", size=8, color="colour", source=self._dots)
        columns = plot.vbar(alpha=0, source=self._bars, **full_height)
        self.hover(
            columns, [("", "@bicluster"), ("loci", "@n_loci"), ("by chance", "@expected_loci{0.0}")]
        )
        self.on_pick(columns, "bicluster", on_pick)

    def draw(self, data: CoverageData) -> None:
        table, has_mark, marks, colours, chosen = data
        subject = f"The {MOST_BICLUSTERS} largest" if len(table) > MOST_BICLUSTERS else "Coverage"
        self.figure.title.text = f"{subject}: blue is significant, orange is what chance gives"
        table, has_mark = table.iloc[:MOST_BICLUSTERS], has_mark[:MOST_BICLUSTERS]
        chance = (table["expected_loci"] * table["coverage"] / table["n_loci"]).to_numpy()
        top = max(table["coverage"].to_numpy().max(initial=0.001), np.nanmax(chance, initial=0))
        x = np.arange(len(table)) + 0.5
        bars = {"x": x, "top": table["coverage"] / top, "chance": chance / top}
        bars |= {name: table[name] for name in ("bicluster", "n_loci", "expected_loci")}
        put(self._bars, bars | {"colour": np.where(table["significant"].fillna(False), BLUE, GREY)})
        put(self._marked, {"x": x[(table["bicluster"] == chosen).to_numpy()]})

        # The matrix has a row for each of the commonest marks.
        rows = np.sort(np.argsort(-has_mark.sum(axis=0), kind="stable")[:_MOST_MARKS])
        row_height = 0.1 + 0.008 * len(rows)
        ys = -row_height * (np.arange(len(rows)) + 1)
        column, row = np.indices((len(table), len(rows))).reshape(2, -1)
        colour = np.where(has_mark[:, rows].ravel(), np.array(colours)[rows][row], "#88888822")
        put(self._dots, {"x": x[column], "y": ys[row], "colour": colour})
        unit = next(tick_step for tick_step in _TICK_STEPS if top <= 4 * tick_step)
        labels = {float(y): marks[int(mark)] for y, mark in zip(ys, rows, strict=True)}
        labels |= {float(at / top): f"{100 * at:g}%" for at in np.arange(0, top * 1.001, unit)}
        self.figure.x_range.end = max(len(table), 12)
        self.figure.y_range.update(start=float(ys[-1] - row_height / 2), end=1.05)
        self.label_ticks(self.figure.yaxis[0], labels)
