"""This module draws each bicluster's size over a matrix of its marks."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from bokeh.core.properties import value
from bokeh.models import Range1d

from ...analyses.biclusters.merging import has_mark
from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.colours import BLUE, GREY, ORANGE, RED, mark_colour
from ..components.frame import Needs
from ..components.plot import Plot, put, source
from .selection import NEEDS_BICLUSTER, shown_biclusters

SELECTED = f"{RED}33"
_TITLE = "Biclusters and their marks"
_MOST_BICLUSTERS = 40
_MOST_MARKS = 12
_TICK_STEPS = [step * 10**power for power in range(9) for step in (1, 2, 5)]


class CoverageData(NamedTuple):
    """CoverageData holds the biclusters, their marks, and the name of the one to shade."""

    table: pd.DataFrame
    has_mark: np.ndarray  # bicluster × mark
    marks: Sequence[str]
    chosen: str


class Coverage(Plot):
    """Shows a bar for each bicluster, with its marks below it.

    The bars lie above y = 0, scaled to a height of 1, and the matrix of marks lies below.
    """

    help = (
        "Each column is a bicluster. The squares are its marks, and the bar is the number of loci"
        " at which those marks share one shape. Click a column to select it, which shades it."
    )

    def __init__(self, on_pick: Callable[[str], object] | None = None, height: int = 360) -> None:
        ranges = {"x_range": Range1d(start=0, end=1), "y_range": Range1d(start=-1, end=1)}
        super().__init__(_TITLE, "", "", height, tools="", **ranges)
        plot = self.figure
        plot.xaxis.visible = plot.grid.visible = False
        self._bars = source("x", "top", "chance", "colour", "bicluster", "n_loci", "expected_loci")
        self._marked = source("x")
        self._dots = source("x", "y", "colour")
        full_height = {"x": "x", "width": 1, "bottom": -3, "top": 2, "line_width": 0}
        plot.vbar(color=SELECTED, source=self._marked, **full_height)
        plot.vbar("x", 0.72, "top", color="colour", source=self._bars)
        plot.rect("x", "chance", 0.9, 3, height_units="screen", color=ORANGE, source=self._bars)
        plot.scatter("x", "y", marker="square", size=8, color="colour", source=self._dots)
        columns = plot.vbar(alpha=0, source=self._bars, **full_height)
        square = {"marker": "square", "line_width": 0}
        self._key = self.add_key_of_marks(
            {
                "Significant": square | {"color": BLUE},
                "Not tested": square | {"color": GREY},
                "By chance": {"marker": "dash", "line_color": ORANGE, "line_width": 3},
                "Selected": square | {"color": SELECTED},
            }
        )
        self.hover(
            columns, [("", "@bicluster"), ("Loci", "@n_loci"), ("By chance", "@expected_loci{0.0}")]
        )
        if on_pick:
            self.on_pick(columns, "bicluster", on_pick)

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> CoverageData | Needs:
        table, name = shown_biclusters(snapshot, view)
        if not name:
            return NEEDS_BICLUSTER
        tensor = snapshot.tensor
        return CoverageData(table, has_mark(snapshot.merged, tensor), tensor.marks, name)

    def draw(self, data: CoverageData | Needs) -> None:
        if isinstance(data, Needs):
            self.show(data)
            return
        self.show(self.figure)
        table, has_mark, marks, chosen = data
        self.figure.title.text = _title(len(table), len(marks))
        self._show_key(table["significant"].iloc[:_MOST_BICLUSTERS])
        table, has_mark = table.iloc[:_MOST_BICLUSTERS], has_mark[:_MOST_BICLUSTERS]
        sizes, chance = table["n_loci"].to_numpy(), table["expected_loci"].to_numpy()
        top = max(sizes.max(), np.nanmax(chance, initial=0))
        x = np.arange(len(table)) + 0.5
        bars = {"x": x, "top": sizes / top, "chance": chance / top}
        bars |= {name: table[name] for name in ("bicluster", "n_loci", "expected_loci")}
        put(self._bars, bars | {"colour": np.where(table["significant"].fillna(False), BLUE, GREY)})
        put(self._marked, {"x": x[(table["bicluster"] == chosen).to_numpy()]})

        # The matrix has a row for each of the commonest marks.
        rows = np.sort(np.argsort(-has_mark.sum(axis=0), kind="stable")[:_MOST_MARKS])
        names = [marks[int(mark)] for mark in rows]
        row_height = 0.09 + 0.006 * len(rows)
        ys = -row_height * (np.arange(len(rows)) + 1)
        column, row = np.indices((len(table), len(rows))).reshape(2, -1)
        colours = np.array([mark_colour(name) for name in names])
        colour = np.where(has_mark[:, rows].ravel(), colours[row], "#88888822")
        put(self._dots, {"x": x[column], "y": ys[row], "colour": colour})
        unit = next(tick_step for tick_step in _TICK_STEPS if top <= 4 * tick_step)
        labels = dict(zip(ys.tolist(), names, strict=True))
        labels |= {float(at / top): f"{at:,} loci" for at in range(0, int(top) + 1, unit)}
        self.figure.x_range.end = max(len(table), 6)
        self.figure.y_range.update(start=float(ys[-1] - row_height / 2), end=1.05)
        self.label_ticks(self.figure.yaxis[0], labels)

    def _show_key(self, significant: pd.Series) -> None:
        """List in the key only those colours that some bar has."""
        is_tested = bool(significant.notna().any())
        is_blue = significant.fillna(False)
        self._key["Significant"].visible = bool(is_blue.any())
        self._key["By chance"].visible = is_tested
        self._key["Not tested"].visible = not is_blue.all()
        self._key["Not tested"].label = value("Not significant" if is_tested else "Not tested")


def _title(n_biclusters: int, n_marks: int) -> str:
    """Return the plot's title, which says if any bicluster or mark is left out."""
    limits = []
    if n_biclusters > _MOST_BICLUSTERS:
        limits.append(f"largest {_MOST_BICLUSTERS} of {n_biclusters:,}")
    if n_marks > _MOST_MARKS:
        limits.append(f"{_MOST_MARKS} of {n_marks} marks")
    return f"{_TITLE} ({', '.join(limits)})" if limits else _TITLE
