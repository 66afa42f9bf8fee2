"""These are the page's tabs of figures, each of which computes from a snapshot and a `View`.

A tab with a `stage` waits for that slow stage, which the page computes in the background.
"""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
import panel_material_ui as mui

from ...analyses.tissue_specificity.ablation import REPLICATES
from ...analyses.tissue_specificity.chance import SHUFFLES
from ...analyses.tissue_specificity.contrasts import QUANTILES, entropy_contrast
from ...analyses.tissue_specificity.features import CENTRES, NUCLEOSOMES
from ...analyses.tissue_specificity.scoring import importance_table
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.bars import BarData, Bars
from ..components.boxes import BoxData, Boxes
from ..components.chart import Chart, ChartData, Line
from ..components.colours import AMOUNT, BLUE, GREY, SKY, mark_colours
from ..components.fields import FIELD, Field, Menu
from ..components.grid_map import GridMap, MapData
from ..components.html import Html, hint, p_text
from ..components.image_plot import ImageData, ImagePlot
from ..components.page import stack
from ..components.result_table import ResultTable, Rows
from .headline import GROUP_COLOURS
from .view import View

_MOST_TOP_MARKS = 5
_MOST_GAIN_MARKS = 14
_MOST_DROPPED_ALONE = 12
_GENES_PER_BAND = 60
_BAND_GAP = 4  # rows of the image
_MOST_NAMED_TISSUES = 60


class Importance:
    """Shows how often each mark is the first stump, and at which positions its gain lies."""

    def __init__(self, on_mark: Callable[[str], object]) -> None:
        def on_cell(cell_id: str) -> None:
            mark, _, _position = cell_id.partition(" at ")
            on_mark(mark)

        self._bars = Bars("The top feature", "Models", 150)
        self._map = GridMap("Share of the gain", "Nucleosome or part", "", "", 240, on_cell, AMOUNT)
        self.layout = stack(self._bars.pane, self._map.pane)

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> tuple[BarData, MapData]:
        trials = [trial for trial in view.trials if trial.kind == view.kind]  # one at most
        importance = importance_table(trials, snapshot.saved_models)
        importance = importance.loc[importance["promoter_class"].isin([view.promoter_class, "all"])]
        n_top = importance.groupby("mark")["n_top"].sum().nlargest(_MOST_TOP_MARKS)
        top_marks = list(n_top.index)
        marks = list(importance.groupby("mark")["gain"].sum().nlargest(_MOST_GAIN_MARKS).index)
        cells = importance.rename(columns={"position": "x", "mark": "y", "gain": "value"})
        cells["id"] = cells["y"].astype(str) + " at " + cells["x"].astype(str)
        positions = list(dict.fromkeys(snapshot.features_of(view.kind).positions))
        highest = float(importance["gain"].to_numpy().max(initial=0.01))
        bars = BarData(top_marks, n_top.to_numpy(float), mark_colours(top_marks))
        return bars, MapData(cells.loc[cells["y"].isin(marks)], positions, marks, 0, highest)

    def draw(self, record: tuple[BarData, MapData]) -> None:
        top_marks, gains = record
        self._bars.draw(top_marks)
        self._map.draw(gains)


class Profiles:
    """Shows one mark's mean profile in each group of genes, and its correlations with others."""

    def __init__(self, on_mark: Callable[[str], object]) -> None:
        self._mark = Field(mui.Select(label="Mark", **FIELD), on_mark)
        self._chart = Chart("", "From the TSS (bp), or the feature's number", "Level, scaled", 270)
        shown = ["mark", "other_mark", "group", "n_genes", "r"]
        self._table = ResultTable(
            "correlations", shown, rows=6, titles={"n_genes": "Genes", "r": "Median r"}
        )
        self.layout = stack(self._mark.widget, self._chart.pane, self._table.layout)

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> tuple[Menu, ChartData, Rows]:
        profiles = snapshot.profiles(view.promoter_class)
        marks = Menu.of_one(profiles.marks, view.mark)
        mark = marks.chosen
        is_promoter = profiles.positions == NUCLEOSOMES
        x = CENTRES if is_promoter else np.arange(len(profiles.positions))
        bar_spacing = 30 if is_promoter else 0.1  # keeps the groups' error bars apart
        lines = []
        for number, group in enumerate(profiles.groups):
            mean, sd = profiles.summary(group, mark).to_numpy().T
            colour = GROUP_COLOURS[group]
            bar_x = np.repeat(x + (number - 1) * bar_spacing, 3)
            gaps = np.full_like(mean, np.nan)  # a line breaks at NaN
            bar_y = np.column_stack([mean - sd, mean + sd, gaps]).ravel()
            lines += [Line(bar_x, bar_y, f"{colour}55"), Line(x, mean, colour, group)]
        pairs = view.rows_of_class(snapshot.correlations)
        pairs = pairs.loc[(pairs[["mark", "other_mark"]] == mark).any(axis=1)]
        chart = ChartData(lines, f"{mark}: mean ± SD over the genes")
        return marks, chart, Rows(pairs, "Between two marks' profiles in each gene.")

    def draw(self, record: tuple[Menu, ChartData, Rows]) -> None:
        marks, chart, correlations = record
        self._mark.draw(marks)
        self._chart.draw(chart)
        self._table.draw(correlations)


class _Bands(NamedTuple):
    """_Bands holds the image of each group's expression, and the names along its axes."""

    image: ImageData
    tissue_ticks: dict[float, str]
    group_ticks: dict[float, str]


class Level:
    """Shows whether the predicted genes are specific, or only highly expressed."""

    stage = "by_chance"

    def __init__(self) -> None:
        self._boxes = Boxes("", "Entropy H (bits); lower is more specific", 170)
        self._note = Html()
        title = "Expression in each tissue, over the gene's highest"
        self._tissues = ImagePlot(title, "", "", "Level", AMOUNT, 320)
        self._tissues.figure.xaxis.major_label_orientation = np.pi / 2
        self.layout = stack(self._boxes.pane, self._note, self._tissues.pane)

    def compute(
        self, snapshot: TissueSpecificitySnapshot, view: View
    ) -> tuple[BoxData, str, _Bands | None]:
        is_tested = snapshot.is_computed(self.stage)
        by_chance = snapshot.by_chance if is_tested else None
        contrast = entropy_contrast(snapshot.entropy_groups, by_chance)
        groups = contrast["group"].tolist()
        colours = [GROUP_COLOURS["specific"] if group == "predicted" else GREY for group in groups]
        if not groups:
            note = hint("This needs an atlas, and predicted genes that it does not label.")
        elif snapshot.model:
            note = hint("There is no test, since a saved model has no labels to shuffle.")
        else:
            p = p_text(contrast["p_value"].iloc[0]) if is_tested else "not yet tested"
            note = f"<p>Against {SHUFFLES} models of shuffled labels: p <b>{p}</b></p>" + hint(
                "The 'expression' row above is a model of the level alone. 'Match on"
                " expression' takes the level away."
            )
        boxes = BoxData(groups, contrast, colours, "Among the genes with no label")
        return boxes, note, _bands(snapshot.tissue_levels)

    def draw(self, record: tuple[BoxData, str, _Bands | None]) -> None:
        boxes, note, bands = record
        self._boxes.draw(boxes)
        self._note.write(note)
        plot = self._tissues
        plot.pane.visible = bands is not None
        if bands is not None:
            plot.draw(bands.image)
            x_axis = plot.figure.xaxis[0]
            x_axis.major_label_text_font_size = "11px" if len(bands.tissue_ticks) <= 30 else "8px"
            plot.label_ticks(x_axis, bands.tissue_ticks)
            plot.label_ticks(plot.figure.yaxis[0], bands.group_ticks)


def _bands(groups: dict[str, pd.DataFrame]) -> _Bands | None:
    """Lay out each group as a band of the same height, with its most specific genes on top."""
    if not groups:
        return None
    tissues = list(next(iter(groups.values())).columns)
    band_height = _GENES_PER_BAND + _BAND_GAP
    image = np.full((len(groups), band_height, len(tissues)), np.nan)
    for band, levels in zip(image, groups.values(), strict=True):
        evenly_spaced = np.arange(_GENES_PER_BAND) * len(levels) // _GENES_PER_BAND
        band[:_GENES_PER_BAND] = levels.iloc[evenly_spaced]
    step = ceil(len(tissues) / _MOST_NAMED_TISSUES)
    tissue_ticks = {i + 0.5: tissues[i][:18] for i in range(0, len(tissues), step)}
    names = [f"{name} ({len(levels):,})" for name, levels in groups.items()]
    group_ticks = {band_height * (i + 0.5): name for i, name in enumerate(reversed(names))}
    return _Bands(ImageData(image.reshape(-1, len(tissues)), (0, 1)), tissue_ticks, group_ticks)


class Ablation:
    """Shows the AUC with all marks, without each of the strongest, and without several."""

    stage = "ablated"

    def __init__(self) -> None:
        self._bars = Bars(f"AUC without these marks, in {REPLICATES} replicates", "AUC", 380)
        self._note = Html()
        self.layout = stack(self._note, self._bars.pane)

    def compute(self, snapshot: TissueSpecificitySnapshot, view: View) -> tuple[str, BarData]:
        rows = []
        if snapshot.is_computed(self.stage):
            rows = view.rows_of_class(snapshot.ablation).to_dict("records")
        alone = [row for row in rows if row["n_dropped"] == 1]  # the strongest come first
        rows = [row for row in rows if row not in alone[_MOST_DROPPED_ALONE:]]
        names, colours = [], []
        for row in rows:
            if row["n_dropped"] == 0:
                dropped, colour = "none", GREY
            elif row["n_dropped"] == 1:
                dropped, colour = row["dropped"], SKY
            else:
                dropped, colour = f"the top {row['n_dropped']}", BLUE
            names.append(f"{dropped} ({row['auc']:.2f})")
            colours.append(colour)
        note = hint("A saved model cannot be trained again without a mark.")
        bars = BarData(names, np.array([row["auc"] for row in rows]), colours)
        return note if snapshot.model else "", bars

    def draw(self, record: tuple[str, BarData]) -> None:
        note, bars = record
        self._note.write(note)
        self._bars.draw(bars)


class AlongGenes:
    """Shows one track's signal in the exons and introns of specific and housekeeping genes."""

    stage = "body_contrast"

    def __init__(self, on_mark: Callable[[str], object]) -> None:
        self._track = Field(mui.Select(label="Track", **FIELD), on_mark)
        self._boxes = Boxes("", "Mean signal, 5th to 95th percentile", 440)
        self.layout = stack(self._track.widget, self._boxes.pane)

    def compute(
        self, snapshot: TissueSpecificitySnapshot, view: View
    ) -> tuple[Menu | None, BoxData]:
        if not snapshot.is_computed(self.stage):
            no_boxes = pd.DataFrame(columns=list(QUANTILES))
            return None, BoxData([], no_boxes, [], "Not computed yet")
        contrast = snapshot.body_contrast
        tracks = Menu.of_one(contrast["track"].unique().tolist(), view.mark)
        rows = contrast.loc[contrast["track"] == tracks.chosen]
        names = []
        for row in rows.to_dict("records"):
            remark = f"q {row['q_value']:.1g}" if row["group"] == "specific" else "h"
            names.append(f"{row['part']}, {row['length']} ({remark})")
        colours = [GROUP_COLOURS[group] for group in rows["group"]]
        level = "equal expression" if contrast["matched"].any() else "any expression"
        title = f"Specific in orange, by gene length, at {level}"
        return tracks, BoxData(names, rows, colours, title)

    def draw(self, record: tuple[Menu | None, BoxData]) -> None:
        tracks, boxes = record
        if tracks is not None:
            self._track.draw(tracks)
        self._boxes.draw(boxes)
