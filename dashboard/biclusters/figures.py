"""This module draws the tabs that put the biclusters in context."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import panel_material_ui as mui
from bokeh.models import DataRange1d

from ...analyses.biclusters.context import EXPRESSION
from ...analyses.biclusters.prior import clustered
from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.bars import BarData, Bars
from ..components.boxes import BoxData, Boxes
from ..components.chart import Chart, ChartData, Line, Points
from ..components.colours import AMOUNT, BLUE, DIVERGING, GREY, ORANGE, mark_colours
from ..components.fields import FIELD, Field, Menu
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.grid_map import GridMap, MapData, matrix_cells
from ..components.html import Html, hint, number_text
from ..components.layers import heat_map, named_cells
from ..components.page import columns, row, stack
from ..components.result_table import ResultTable, Rows

HEIGHT = 330
_MOST_MARKS = 10
_MOST_BICLUSTER_BOXES = 12
_MOST_MARK_BOXES = 6


class Marks:
    """Shows how often each mark, and each pair of marks, is in a bicluster."""

    def __init__(self) -> None:
        self._shares = Bars("In biclusters", "Share of the loci", HEIGHT)
        self._pairs = GridMap(
            "Pairs: observed over expected", "", "", "log₁₀", HEIGHT, palette=DIVERGING
        )
        self.layout = columns((self._shares.pane, 220), (self._pairs.pane, 300))

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> tuple[BarData, MapData]:
        colours = mark_colours(snapshot.tensor.marks)
        shares, ratios = snapshot.frequencies
        marks = list(shares.index)
        commonest = np.argsort(-shares["in_biclusters"].to_numpy(), kind="stable")[:_MOST_MARKS]
        names, lengths, bar_colours = [], [], []
        for mark in sorted(commonest):
            names += [marks[mark], f"{marks[mark]} has signal"]
            lengths += [shares["in_biclusters"].iloc[mark], shares["with_signal"].iloc[mark]]
            bar_colours += [colours[mark], GREY]
        cells = matrix_cells(pd.DataFrame(ratios, marks, marks))
        limit = float(np.nanmax(np.abs(ratios), initial=0.1))
        return BarData(names, lengths, bar_colours), MapData(cells, marks, marks, -limit, limit)

    def draw(self, record: tuple[BarData, MapData]) -> None:
        shares, pairs = record
        self._shares.draw(shares)
        self._pairs.draw(pairs)


class Prior(Figure[pd.DataFrame]):
    """Shows the prior as a clustered heat map."""

    help = "Dark cells are pairs of marks that mass spectrometry has seen on one histone tail."

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> pd.DataFrame | Needs:
        if snapshot.study_prior.matrix is None or snapshot.prior_table is None:
            return Needs("This view needs a prior. Add one under Inputs.")
        return clustered(snapshot.prior_table, snapshot.tensor.marks)

    @staticmethod
    def plot(record: pd.DataFrame) -> Any:
        cells = heat_map(record, "Prior", AMOUNT, (0, 1))
        return finished([cells], "Marks seen on one histone tail", "", "", **named_cells(record))


class _Values(NamedTuple):
    """_Values holds what the tab of values draws."""

    variables: Menu
    boxes: BoxData
    tests: Rows
    medians: ChartData | None


class Values:
    """Shows one variable in each group of loci, with its tests and its relation to expression."""

    def __init__(self, on_pick: Callable[[str], object]) -> None:
        self._variable = Field(mui.Select(label="Variable", **FIELD), on_pick)
        self._boxes = Boxes("", "", HEIGHT)
        shown = ["group", "n_loci", "median", "median_others", "p_corrected"]
        self._table = ResultTable("value_tests", shown, titles={"n_loci": "Loci"})
        self._medians = Chart(
            "", "", "Median expression (z)", 240, x_range=DataRange1d(range_padding=0.15)
        )
        self.layout = stack(
            self._variable.widget, self._boxes.pane, self._medians.pane, self._table.layout
        )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Values:
        variables = Menu.of_one(list(snapshot.locus_values.table), view.variable)
        variable = variables.chosen
        tests = snapshot.value_tests
        tests = tests.loc[tests["variable"] == variable]
        is_mark = tests["group"].str.startswith("with ").astype(bool)
        drawn = pd.concat(
            [tests.loc[~is_mark][:_MOST_BICLUSTER_BOXES], tests.loc[is_mark][:_MOST_MARK_BOXES]]
        )
        colours = np.where(drawn["p_corrected"] <= snapshot.max_p, BLUE, GREY).tolist()
        if variable:
            title = "5th to 95th percentile; blue differs from the rest"
        else:
            title = "Set expression or values"
        note = "Kolmogorov-Smirnov, corrected by Bonferroni."
        boxes = BoxData(drawn["group"].tolist(), drawn, colours, title)
        return _Values(variables, boxes, Rows(tests, note), _against_expression(snapshot, variable))

    def draw(self, record: _Values) -> None:
        variable = record.variables.chosen or ""
        self._variable.draw(record.variables)
        self._boxes.figure.xaxis[0].axis_label = variable
        self._boxes.draw(record.boxes)
        self._table.draw(record.tests)
        self._medians.pane.visible = record.medians is not None
        if record.medians is not None:
            self._medians.figure.xaxis[0].axis_label = f"Median: {variable}"
            self._medians.draw(record.medians)


def _against_expression(snapshot: BiclustersSnapshot, variable: str) -> ChartData | None:
    """Plot each bicluster's median against its median expression, if both are known."""
    r = snapshot.value_correlations.set_index("variable")["r"]
    if variable not in r:
        return None
    medians = snapshot.medians
    points = Points(medians[variable], medians[EXPRESSION], BLUE, names=medians.index, size=9)
    title = f"Each bicluster against its nearest genes: r = {number_text(r[variable])}"
    return ChartData([points], title)


class _Profiles(NamedTuple):
    """_Profiles holds what the tab of profiles draws."""

    tracks: Menu
    marks: Menu
    chart: ChartData
    note: str


class Profiles:
    """Shows a track's mean profile in the biclusters with a mark, in the others, and in none."""

    def __init__(self, on_track: Callable[[str], object], on_mark: Callable[[str], object]) -> None:
        self._track = Field(mui.Select(label="Track", **FIELD), on_track)
        self._mark = Field(mui.Select(label="Split the biclusters by", **FIELD), on_mark)
        self._chart = Chart(
            "", "From the anchor (bp), or the bin's number", "Mean signal", HEIGHT - 40
        )
        self._note = Html()
        self.layout = stack(
            row(self._track.widget, self._mark.widget), self._chart.pane, self._note
        )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Profiles:
        names = snapshot.tensor.marks
        extra = snapshot.extra
        all_names = list(dict.fromkeys([*extra.marks, *names])) if extra else names
        tracks, marks = Menu.of_one(all_names, view.track), Menu.of_one(names, view.mark)
        classes = snapshot.class_profiles(tracks.chosen, marks.chosen).items()
        lines = [
            Line(means.index, means, colour, f"{name} ({count:,})")
            for (name, (count, means)), colour in zip(classes, (BLUE, ORANGE, GREY), strict=True)
            if count
        ]
        note = "" if extra else "Set `extra_tracks` to see a track that is not clustered on."
        chart = ChartData(lines, f"{tracks.chosen} at each class of loci")
        return _Profiles(tracks, marks, chart, note)

    def draw(self, record: _Profiles) -> None:
        self._track.draw(record.tracks)
        self._mark.draw(record.marks)
        self._chart.draw(record.chart)
        self._note.write(hint(record.note))
