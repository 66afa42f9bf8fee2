"""This module draws the tabs that compare the biclusters' loci in other values and tracks."""

from collections.abc import Callable
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd
import panel_material_ui as mui

from ...analyses.biclusters.context import EXPRESSION
from ...analyses.biclusters.stages import BiclustersSnapshot
from ...analyses.biclusters.tables import VALUE_TESTS
from ..components.colours import BLUE, GREY, ORANGE
from ..components.fields import FIELD, Field, Menu
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.html import number_text
from ..components.layers import boxes, named_rows
from ..components.page import row, stack
from ..components.result_table import ResultTable, Rows
from .figures import HEIGHT
from .selection import NEEDS_BICLUSTER

_MOST_BICLUSTER_BOXES = 12
_MOST_MARK_BOXES = 6
_BOXES_HEIGHT = 380
_TEST_COLUMNS = {
    "group": "Group of loci",
    "n_loci": "Loci",
    "median": "Median",
    "median_others": "Median of the others",
    "p_corrected": "Corrected p",
}
_NEEDS_VALUES = Needs(
    "This view compares the biclusters in some other measure. Under Inputs, add Expression with"
    " Gene models, Locus values such as methylation, or Tracks to compare."
)


def _variables(snapshot: BiclustersSnapshot, view: Any) -> Menu:
    return Menu.of_one(list(snapshot.locus_values.table), view.variable)


def _tests(snapshot: BiclustersSnapshot, variable: str | None) -> pd.DataFrame:
    return snapshot.value_tests.loc[snapshot.value_tests["variable"] == variable]


class _Groups(NamedTuple):
    """_Groups holds the tests of one variable in the groups that are drawn."""

    variable: str
    tests: pd.DataFrame
    differs: np.ndarray
    n_groups: int


class ValueBoxes(Figure[_Groups]):
    """Shows one variable in each group of loci."""

    help = (
        "A row is a bicluster's loci, or those of all biclusters with one mark. A box holds the"
        " middle half of their values, and its line runs from the 5th percentile to the 95th."
    )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Groups | Needs:
        variable = _variables(snapshot, view).chosen
        if variable is None:
            return _NEEDS_VALUES
        if snapshot.described.empty:
            return NEEDS_BICLUSTER
        tests = _tests(snapshot, variable)
        if tests.empty:
            return Needs("This view needs loci with a value, both in a bicluster and outside it.")
        is_bicluster = tests["group"].isin(snapshot.described["bicluster"])
        of_biclusters, of_marks = tests.loc[is_bicluster], tests.loc[~is_bicluster]
        drawn = pd.concat([of_biclusters[:_MOST_BICLUSTER_BOXES], of_marks[:_MOST_MARK_BOXES]])
        differs = (drawn["p_corrected"] <= snapshot.max_p).to_numpy()
        return _Groups(variable, drawn, differs, len(tests))

    @staticmethod
    def plot(record: _Groups) -> Any:
        variable, tests, differs, n_groups = record
        names = tests["group"].tolist()
        whiskers, middles, medians = boxes(names, tests, np.where(differs, BLUE, GREY))
        labelled = [
            middles.clone(middles.data.loc[rows], label=label).opts(color=colour, clone=True)
            for rows, colour, label in (
                (differs, BLUE, "Differs from the others"),
                (~differs, GREY, "Does not"),
            )
            if rows.any()
        ]
        title = f"Biclusters by {variable}"
        if len(names) < n_groups:
            title += f" ({len(names)} of {n_groups:,} groups)"
        layers = [whiskers, *labelled, medians]
        return finished(layers, title, variable, "", height=_BOXES_HEIGHT, **named_rows(names))


class _Medians(NamedTuple):
    """_Medians holds each bicluster's median of a variable and of expression, and their r."""

    variable: str
    table: pd.DataFrame
    r: float


class AgainstExpression(Figure[_Medians]):
    """Shows each bicluster's median of a variable against its nearest genes' expression."""

    help = "Each dot is a bicluster. They share loci, so the correlation has no p."

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Medians | Needs:
        r = snapshot.value_correlations.set_index("variable")["r"]
        if r.empty:
            return Needs("This view needs Expression, and Locus values or Tracks to compare.")
        variable = Menu.of_one(r.index.tolist(), view.variable).chosen
        medians = snapshot.medians
        table = pd.DataFrame({"x": medians[variable], "y": medians[EXPRESSION]})
        return _Medians(variable, table.rename_axis("bicluster").reset_index(), r[variable])

    @staticmethod
    def plot(record: _Medians) -> Any:
        points = hv.Points(record.table, ["x", "y"], "bicluster").opts(
            color=BLUE, size=9, alpha=0.8, hover_tooltips=[("", "@bicluster")]
        )
        title = f"Expression against {record.variable} (r = {number_text(record.r)})"
        y = "Median expression of the nearest genes (z)"
        return finished([points], title, f"Median of {record.variable}", y)


class Values:
    """Shows one variable in each group of loci, with its tests and its relation to expression."""

    def __init__(self, on_pick: Callable[[str], object]) -> None:
        self._variable = Field(mui.Select(label="Value to compare", **FIELD), on_pick)
        self._boxes = ValueBoxes(_BOXES_HEIGHT)
        self._medians = AgainstExpression(HEIGHT)
        self._table = ResultTable(
            "value_tests", list(_TEST_COLUMNS), titles=_TEST_COLUMNS, tips=VALUE_TESTS.columns
        )
        self.layout = stack(
            self._variable.widget, self._boxes.layout, self._table.layout, self._medians.layout
        )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> tuple[Menu, Any, Rows, Any]:
        variables = _variables(snapshot, view)
        note = "The test is Kolmogorov-Smirnov, with Bonferroni's correction."
        return (
            variables,
            ValueBoxes.compute(snapshot, view),
            Rows(_tests(snapshot, variables.chosen), note),
            AgainstExpression.compute(snapshot, view),
        )

    def draw(self, record: tuple[Menu, Any, Rows, Any]) -> None:
        variables, groups, tests, medians = record
        self._variable.widget.visible = self._table.layout.visible = bool(variables.options)
        self._medians.layout.visible = not isinstance(medians, Needs)
        self._variable.draw(variables)
        self._boxes.draw(groups)
        self._table.draw(tests)
        self._medians.draw(medians)


def _tracks_and_marks(snapshot: BiclustersSnapshot, view: Any) -> tuple[Menu, Menu]:
    marks = snapshot.tensor.marks
    tracks = list(dict.fromkeys([*snapshot.extra.marks, *marks])) if snapshot.extra else marks
    return Menu.of_one(tracks, view.track), Menu.of_one(marks, view.mark)


class _Classes(NamedTuple):
    """_Classes holds each class's number of loci, and a track's mean there by position."""

    track: str
    classes: dict[str, tuple[int, pd.Series]]
    is_in_bases: bool


class MeanProfiles(Figure[_Classes]):
    """Shows a track's mean profile in the biclusters with a mark, in the others, and in none."""

    help = (
        "The loci are split by whether they are in a bicluster that has the chosen mark. To see a"
        " track that is not clustered on, add it under Inputs as one of the Tracks to compare."
    )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Classes:
        tracks, marks = _tracks_and_marks(snapshot, view)
        positions = snapshot.tensor.positions
        classes = snapshot.class_profiles(tracks.chosen, marks.chosen)
        return _Classes(tracks.chosen, classes, bool(positions[1] - positions[0] > 1))

    @staticmethod
    def plot(record: _Classes) -> Any:
        openings = ("In a bicluster", "Only in biclusters", "Loci")
        layers = [
            hv.Curve((means.index, means), label=f"{opening} {name} ({count:,})").opts(color=colour)
            for opening, (name, (count, means)), colour in zip(
                openings, record.classes.items(), (BLUE, ORANGE, GREY), strict=True
            )
            if count
        ]
        x = "Position in the locus (bp)" if record.is_in_bases else "Bin"
        return finished(layers, f"{record.track} at each class of loci", x, "Mean signal")


class Profiles:
    """Shows `MeanProfiles` below the menus that choose its track and its mark."""

    def __init__(self, on_track: Callable[[str], object], on_mark: Callable[[str], object]) -> None:
        self._track = Field(mui.Select(label="Track", **FIELD), on_track)
        self._mark = Field(mui.Select(label="Split the biclusters by", **FIELD), on_mark)
        self._figure = MeanProfiles(HEIGHT)
        self.layout = stack(row(self._track.widget, self._mark.widget), self._figure.layout)

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> tuple[Menu, Menu, _Classes]:
        return *_tracks_and_marks(snapshot, view), MeanProfiles.compute(snapshot, view)

    def draw(self, record: tuple[Menu, Menu, _Classes]) -> None:
        tracks, marks, classes = record
        self._track.draw(tracks)
        self._mark.draw(marks)
        self._figure.draw(classes)
