"""This module draws the tabs that put the biclusters in context."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import panel_material_ui as mui
from bokeh.models import DataRange1d

from ...analyses.biclusters.context import EXPRESSION
from ...analyses.biclusters.prior import clustered
from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.bars import Bars
from ..components.boxes import Boxes
from ..components.chart import Chart, Line, Points
from ..components.colours import AMOUNT, BLUE, DIVERGING, GREY, ORANGE
from ..components.controls import FIELD, Field
from ..components.grid_map import GridMap, matrix_cells
from ..components.html import Html, hint, number_text
from ..components.live import Updates
from ..components.page import columns, row, stack
from ..components.result_table import ResultTable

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

    def updates(self, snapshot: BiclustersSnapshot, colours: list[str]) -> Updates:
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
        return [
            partial(self._shares.show, names, lengths, bar_colours),
            partial(self._pairs.show, cells, marks, marks, -limit, limit),
        ]


class Prior:
    """Shows the prior as a clustered heatmap."""

    def __init__(self) -> None:
        self._map = GridMap("", "", "", "Prior", 400, palette=AMOUNT)
        self._note = Html()
        self.layout = stack(self._note, self._map.pane)

    def updates(self, snapshot: BiclustersSnapshot) -> Updates:
        matrix = snapshot.study_prior.matrix
        if matrix is None or snapshot.prior_table is None:
            return [partial(self._note.write, hint("This project has no prior."))]
        table = clustered(snapshot.prior_table, snapshot.tensor.marks)
        marks = list(table)
        note = f"Between this study's marks, the prior is at most {matrix.max():.2f}."
        title = "Seen on one tail, clustered"
        return [
            partial(self._note.write, hint(note)),
            partial(self._map.show, matrix_cells(table), marks, marks, 0, 1, title),
        ]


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

    def updates(self, snapshot: BiclustersSnapshot, variable: str) -> Updates:
        variables = list(snapshot.locus_values.table)
        if variable not in variables:
            variable = variables[0] if variables else ""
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
        return [
            partial(self._variable.show, options=variables, value=variable or None),
            partial(setattr, self._boxes.figure.xaxis[0], "axis_label", variable),
            partial(self._boxes.show, drawn["group"].tolist(), drawn, colours, title),
            partial(self._table.show, tests, note),
            *self._against_expression(snapshot, variable),
        ]

    def _against_expression(self, snapshot: BiclustersSnapshot, variable: str) -> Updates:
        """Plot each bicluster's median against its median expression, if both are known."""
        r = snapshot.value_correlations.set_index("variable")["r"]
        plot = self._medians
        yield partial(setattr, plot.pane, "visible", variable in r)
        if variable in r:
            medians = snapshot.medians
            points = Points(
                medians[variable], medians[EXPRESSION], BLUE, names=medians.index, size=9
            )
            title = f"Each bicluster against its nearest genes: r = {number_text(r[variable])}"
            yield partial(setattr, plot.figure.xaxis[0], "axis_label", f"Median: {variable}")
            yield partial(plot.show, [points], title)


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

    def updates(self, snapshot: BiclustersSnapshot, track: str, mark: str) -> Updates:
        marks = snapshot.tensor.marks
        extra = snapshot.extra
        tracks = list(dict.fromkeys([*extra.marks, *marks])) if extra else list(marks)
        if track not in tracks:
            track = tracks[0]
        if mark not in marks:
            mark = marks[0]
        classes = snapshot.class_profiles(track, mark).items()
        lines = [
            Line(means.index, means, colour, f"{name} ({count:,})")
            for (name, (count, means)), colour in zip(classes, (BLUE, ORANGE, GREY), strict=True)
            if count
        ]
        note = "" if extra else "Set `extra_tracks` to see a track that is not clustered on."
        return [
            partial(self._track.show, options=tracks, value=track),
            partial(self._mark.show, options=marks, value=mark),
            partial(self._chart.show, lines, f"{track} at each class of loci"),
            partial(self._note.write, hint(note)),
        ]
