"""This module draws the figures that say which marks the biclusters have."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from ...analyses.biclusters.prior import clustered
from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.colours import AMOUNT, BLUE, DIVERGING, GREY
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.layers import heat_map, named_cells, named_rows
from ..components.page import columns
from .selection import NEEDS_BICLUSTER

HEIGHT = 340
PRIOR_HEIGHT = 540  # it has up to 27 rows
_MOST_MARKS = 14


class SideBySide:
    """Lays figures side by side, and computes and draws them as one."""

    def __init__(self, *figures: Figure[Any]) -> None:
        self._figures = figures
        self.layout = columns(*((figure.layout, 420) for figure in figures))

    def compute(self, snapshot: BiclustersSnapshot, view: Any) -> list[Any]:
        return [figure.compute(snapshot, view) for figure in self._figures]

    def draw(self, records: list[Any]) -> None:
        for figure, record in zip(self._figures, records, strict=True):
            figure.draw(record)


class _ByMark(NamedTuple):
    """_ByMark holds a table with a row for each of the commonest marks."""

    table: pd.DataFrame
    n_marks: int

    def titled(self, title: str) -> str:
        """Return this title, with a remark if any mark is left out."""
        if len(self.table) == self.n_marks:
            return title
        return f"{title} ({len(self.table)} of {self.n_marks} marks)"


def _commonest(shares: pd.DataFrame) -> np.ndarray:
    return np.sort(np.argsort(-shares["in_biclusters"].to_numpy(), kind="stable")[:_MOST_MARKS])


class MarkShares(Figure[_ByMark]):
    """Shows the share of the loci at which each mark is in a bicluster, and has any signal."""

    help = (
        "A mark with a long grey bar and a short blue one is present at many loci, but seldom has"
        " the shape of another mark."
    )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _ByMark:
        shares, _ = snapshot.frequencies
        return _ByMark(100 * shares.iloc[_commonest(shares)], len(shares))

    @staticmethod
    def plot(record: _ByMark) -> Any:
        rows = np.arange(len(record.table))
        table = record.table.assign(zero=0.0, top=rows - 0.35, bottom=rows + 0.35)
        layers = [
            hv.Rectangles(table, ["zero", "top", column, "bottom"], [], label=label).opts(
                color=colour, line_width=0
            )
            for column, colour, label in (
                ("with_signal", GREY, "Has signal"),
                ("in_biclusters", BLUE, "Is in a bicluster"),
            )
        ]
        title = record.titled("How often each mark is in a bicluster")
        options = named_rows(list(table.index))
        return finished(layers, title, "Share of the loci (%)", "", xlim=(0, 100), **options)


class MarkPairs(Figure[_ByMark]):
    """Shows how much more often each pair of marks is in one bicluster than expected."""

    help = (
        "Red pairs are in one bicluster at more loci than their own shares of the loci would give,"
        " and blue pairs at fewer. Grey pairs are never in one."
    )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _ByMark | Needs:
        if snapshot.described.empty:
            return NEEDS_BICLUSTER
        shares, ratios = snapshot.frequencies
        rows = _commonest(shares)
        table = pd.DataFrame(ratios, shares.index, shares.index).iloc[rows, rows]
        return _ByMark(table, len(shares))

    @staticmethod
    def plot(record: _ByMark) -> Any:
        table = record.table
        limit = float(np.nanmax(np.abs(table.to_numpy()), initial=0.1))
        cells = heat_map(table, "log₁₀ (observed / expected)", DIVERGING, (-limit, limit))
        title = record.titled("Pairs of marks in one bicluster")
        return finished([cells], title, "", "", **named_cells(table))


class Prior(Figure[_ByMark]):
    """Shows the prior as a clustered heat map."""

    help = "Dark cells are pairs of marks that mass spectrometry has seen on one histone tail."

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _ByMark | Needs:
        if snapshot.study_prior.matrix is None or snapshot.prior_table is None:
            return Needs(
                "This view needs a prior, which lists the marks that were seen on one histone"
                " tail. Add one under Inputs."
            )
        table = snapshot.prior_table
        return _ByMark(clustered(table, snapshot.tensor.marks), len(table))

    @staticmethod
    def plot(record: _ByMark) -> Any:
        cells = heat_map(record.table, "Seen together (0 is never)", AMOUNT, (0, 1))
        title = record.titled("Marks seen on one histone tail")
        return finished([cells], title, "", "", height=PRIOR_HEIGHT, **named_cells(record.table))
